//! Made-up layout tables: how folders combine, and each finding.

use serde_json::{Value, json};
use worldkeep_formats::layouts::Layouts;
use worldkeep_levelgen::layout::{Code, DoorKind, Expedition, Lock, Resource, TileRole};

use crate::support::{Folder, assert_fails};

const LAYOUTS: &str = "GameData_LevelLayoutDataBlock_bin.json";

fn zone(index: u32, parent: u32) -> Value {
    json!({"LocalIndex": index, "BuildFromLocalIndex": parent})
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn locked(index: u32, parent: u32, puzzle: u32, candidates: &[u32]) -> Value {
    let candidates: Vec<_> = candidates.iter().map(|zone| json!({"LocalIndex": zone})).collect();
    let lock = json!({"PuzzleType": puzzle, "PlacementCount": 1, "ZonePlacementData": candidates});
    with(zone(index, parent), json!({"ProgressionPuzzleToEnter": lock}))
}

fn table(blocks: Value) -> String {
    json!({"Blocks": blocks}).to_string()
}

/// `1/A1` has `zones` as layout 7, and `more` keys. `1/A2` has the sound layout 8.
fn folder(zones: Value, more: Value) -> Folder {
    let folder = Folder::new();
    let sound = json!({"persistentID": 8, "ZoneAliasStart": 50, "Zones": [zone(0, 0), zone(1, 0)]});
    folder.write(LAYOUTS, table(json!([{"persistentID": 7, "Zones": zones}, sound])));
    let first = with(json!({"Enabled": true, "LevelLayoutData": 7}), more);
    let tier = json!([first, {"Enabled": true, "LevelLayoutData": 8}]);
    folder.write("RundownDataBlock.json", table(json!([{"persistentID": 1, "TierA": tier}])));
    folder
}

fn read(folder: &Folder) -> Layouts {
    Layouts::read(&[folder.path()]).unwrap()
}

fn first(layouts: &Layouts) -> &Expedition {
    layouts.entries[0].result().unwrap()
}

fn ids(layouts: &Layouts) -> Vec<&str> {
    layouts.buildable().map(|expedition| &*expedition.id).collect()
}

#[test]
fn a_fault_names_its_file_block_and_zone_and_stops_only_its_own_expedition() {
    let second = |more| json!([zone(0, 0), with(zone(1, 0), more)]);
    for (zones, code, at, words) in [
        (json!([]), Code::NoZones, None, "no zones"),
        (json!([zone(0, 0), zone(1, 9)]), Code::MissingParent, Some(1), "zone 9"),
        (json!([zone(0, 0), zone(1, 1)]), Code::ParentCycle, Some(1), "leads back"),
        (json!([zone(0, 0), zone(3, 1), zone(1, 2), zone(2, 1)]), Code::ParentCycle, Some(1), "zone 2"),
        (json!([zone(0, 0), zone(2, 0), zone(2, 0)]), Code::DuplicateIndex, Some(2), "two zones"),
        (json!("many"), Code::BadValue, None, "`Zones` must be a list"),
        (json!([zone(0, 0), 5]), Code::BadValue, None, "entry 2"),
        (second(json!({"CoverageMinMax": 30})), Code::BadValue, Some(1), "must be an object, not `30`"),
        (second(json!({"CoverageMinMax": {"x": "big"}})), Code::BadValue, Some(1), "`CoverageMinMax.x`"),
        (second(json!({"SubComplex": "Moon"})), Code::BadValue, Some(1), "DigSite"),
        (second(json!({"StartExpansion": 5})), Code::BadValue, Some(1), "0 to 4"),
        (second(json!({"SubSeed": 1_u64 << 31})), Code::BadValue, Some(1), "32 bits"),
        (second(json!({"CoverageMinMax": {"x": 1e30, "y": 1e30}})), Code::OverLimit, Some(1), "800"),
        ((0..257).map(|index| zone(index, 0)).collect(), Code::OverLimit, None, "256"),
    ] {
        let layouts = read(&folder(zones, json!({})));
        let fault = layouts.entries[0].result().unwrap_err();
        assert_eq!((fault.code, fault.block.as_deref(), fault.zone), (code, Some("7"), at), "{fault}");
        assert!(fault.file.as_ref().unwrap().ends_with(LAYOUTS) && fault.message.contains(words), "{fault}");
        assert_eq!(ids(&layouts), ["1/A2"]);
    }
}

#[test]
fn a_faulty_expedition_leaves_its_neighbour_alone() {
    let from = |layer: &str, zone: u32| json!({"SecondaryLayerEnabled": true, "SecondaryLayout": 8, "BuildSecondaryFrom": {"LayerType": layer, "Zone": zone}});
    for (more, code) in [
        (json!({"LevelLayoutData": 9}), Code::MissingLayout),
        (json!({"Seeds": {"BuildSeed": []}}), Code::BadValue),
        (from("MainLayer", 4), Code::BadBuildFrom),
        (from("SecondaryLayer", 0), Code::BadBuildFrom),
        (from("ThirdLayer", 0), Code::BadBuildFrom),
    ] {
        let layouts = read(&folder(json!([zone(0, 0)]), more));
        let fault = layouts.entries[0].result().unwrap_err();
        assert_eq!((fault.code, fault.expedition.as_deref()), (code, Some("1/A1")), "{fault}");
        assert_eq!(ids(&layouts), ["1/A2"]);
    }
}

#[test]
fn odd_keys_and_coverage_are_mended_with_a_warning() {
    let inverted = with(zone(2, 1), json!({"CoverageMinMax": {"x": 30, "y": 20.0}}));
    let zones = json!([
        locked(0, 9, 1, &[]),
        locked(1, 0, 1, &[2, 9, 3]),
        inverted,
        locked(3, 0, 2, &[3]),
        locked(4, 3, 1, &[])
    ]);
    let layouts = read(&folder(zones, json!({})));
    let found: Vec<_> =
        layouts.findings.iter().map(|finding| (finding.code, finding.zone.unwrap())).collect();
    let wanted = [
        (Code::KeyZoneMissing, 1),
        (Code::KeyBehindOwnDoor, 1),
        (Code::CoverageInverted, 2),
        (Code::CellBehindOwnDoor, 3),
        (Code::NoKeyPlacement, 4),
    ];
    assert_eq!(found, wanted);
    let zones = &first(&layouts).zones;
    assert_eq!((&zones[0].lock, zones[2].coverage.max), (&Lock::None, 30));
    for door in [1, 4] {
        assert!(
            matches!(&zones[door].lock, Lock::Keycard { candidates } if candidates.len() == 1 && candidates[0].zone == 3)
        );
    }
}

#[test]
fn the_first_entry_is_the_entrance_and_parents_come_first() {
    let zones = json!([zone(5, 3), zone(30, 3), with(zone(3, 5), json!({"AliasOverride": 0}))]);
    let data = json!({"ZoneAliasStart": 10, "ZonesWithBulkheadEntrance": [5, "Zone_3"], "BulkheadDoorControllerPlacements": [{"ZoneIndex": 30}]});
    let more = json!({"MainLayerData": data, "ThirdLayerEnabled": true, "ThirdLayout": 8, "BuildThirdFrom": {"Zone": 30}});
    let layouts = read(&folder(zones, more));
    let level = first(&layouts);
    let shape: Vec<_> = (level.zones.iter().enumerate())
        .map(|(id, zone)| {
            (zone.alias, zone.parent, zone.door == DoorKind::Bulkhead, level.needs_bulkhead_key(id))
        })
        .collect();
    let main = [(15, None, false, false), (0, Some(0), true, false), (40, Some(1), false, false)];
    assert_eq!(shape, [&main[..], &[(50, Some(2), true, true), (51, Some(3), false, false)]].concat());
}

#[test]
fn optional_tables_apply_and_a_missing_block_only_warns() {
    let only = json!({"HealthMulti": 1.5, "WeaponAmmoMulti": 1, "BigPickupDistributionInZone": 3, "CustomGeomorph": "a/B"});
    let references = json!({"Expedition": {"ExpeditionBalance": 2, "ComplexResourceData": "set"}});
    let folder = folder(json!([with(zone(0, 0), only)]), references);
    let spawns = json!([{"ItemID": 131}, {"ItemID": 133}, {"ItemID": 131}]);
    folder.write(
        "BigPickupDistributionDataBlock.json",
        table(json!([{"persistentID": 3, "SpawnsPerZone": 3, "SpawnData": spawns}])),
    );
    let set = json!({"datablock": "ComplexResourceSetDataBlock", "persistentID": "set", "CustomGeomorphs_Exit_1x1": [{"Prefab": "A/b"}]});
    folder.write("PartialData/set.json", set.to_string());
    let balance = |id: u32, health: Value| {
        folder.write(
            "ExpeditionBalanceDataBlock.json",
            table(json!([{"persistentID": id, "HealthPerZone": health}])),
        );
        read(&folder)
    };

    let layouts = balance(2, json!(2));
    let level = first(&layouts);
    assert_eq!([Resource::Health, Resource::WeaponAmmo].map(|resource| level.uses(0, resource)), [15, 4]);
    assert_eq!(
        (level.zones[0].sure_cells, level.zones[0].custom_tile.as_ref().unwrap().role),
        (2, Some(TileRole::Exit))
    );
    let layouts = balance(9, json!(2));
    assert_eq!(
        (layouts.findings[0].code, first(&layouts).uses(0, Resource::Health)),
        (Code::MissingBlock, 8)
    );
    assert_eq!(ids(&balance(2, json!("plenty"))), ["1/A2"]);
}

#[test]
fn later_folders_and_partial_data_win() {
    let base = folder(json!([zone(0, 0)]), json!({"LevelLayoutData": "Own"}));
    let block = |id: Value, zones: u32| json!({"datablock": "LevelLayout", "persistentID": id, "Zones": (0..zones).map(|index| zone(index, 0)).collect::<Value>()});
    let changes = Folder::new();
    changes.write("PartialData/a/own.json", json!([block(json!("Own"), 2), block(json!(8), 5)]).to_string());
    changes.write("PartialData/b.json", block(json!("Own"), 3).to_string());
    changes.write("PartialData/_draft.json", block(json!("Own"), 4).to_string());
    changes.write("PartialData/text.json", json!({"datablock": "Text", "persistentID": []}).to_string());
    let sizes = || {
        let layouts = Layouts::read(&[base.path(), changes.path()]).unwrap();
        assert_eq!(layouts.findings, []);
        (
            layouts.totals.counts.layouts,
            layouts.buildable().map(|level| level.zones.len()).collect::<Vec<_>>(),
        )
    };
    assert_eq!(sizes(), (3, vec![3, 5]));
    changes.write("levellayoutdatablock.json", "{}");
    assert_eq!(sizes(), (2, vec![3, 5]));
}

#[test]
fn a_name_may_be_escaped_and_an_empty_file_is_reported() {
    let folder = folder(json!([zone(0, 0)]), json!({}));
    let rundown = r#"{"datablock": "Rundown", "persistentID": 1,
        "TierA": [{"LevelLayoutData": 7, "Descriptive": {"PublicName": "Caf\u00e9 \ud83d\ude00"}}]}"#;
    folder.write("PartialData/rundown.json", rundown);
    folder.write("PartialData/shelved.json", "// {}");
    assert_eq!(first(&read(&folder)).name, "Café 😀");
    folder.write("PartialData/shelved.json", "\n");
    assert_fails(Layouts::read(&[folder.path()]), "shelved.json", "is empty");
}

#[test]
fn an_unreadable_file_fails_the_load_only_if_nothing_can_be_built() {
    let folder = folder(json!([zone(0, 0)]), json!({"LevelLayoutData": "Own"}));
    folder.write("PartialData/own.json", "{\n\"Zones\": [\n}");
    let layouts = read(&folder);
    let fault = layouts.entries[0].result().unwrap_err();
    assert_eq!((fault.code, fault.line, ids(&layouts)), (Code::BadFile, Some(3), vec!["1/A2"]));

    for (text, words) in [
        ("{\"Blocks\": [", "not valid JSON"),
        ("", "is empty"),
        ("[]", "not a table"),
        (&"[".repeat(9999), "nested"),
    ] {
        let file = folder.write(LAYOUTS, text);
        assert_fails(Layouts::read(&[folder.path()]), LAYOUTS, words);
        assert_fails(Layouts::read(&[file]), LAYOUTS, "give its folder");
    }
    assert_fails(Layouts::read(&[folder.path().join("none")]), "none", "cannot be read");
    assert_fails(Layouts::read(&[Folder::new().path()]), "", "holds no layouts");
}
