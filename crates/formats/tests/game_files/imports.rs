//! From a sound map to content: odd records, unknown assets, and files as people save them.

use glam::Vec3;
use worldkeep_formats::{LoadOptions, load, map, report::MapReport};
use worldkeep_world::{
    content::{LootSource, SpawnTarget, Tier},
    ids::AssetId,
};

use crate::support::*;

const NAN: [f32; 3] = [0.0, f32::NAN, 0.0];
const OUTSIDE: [f32; 3] = [4096.0, 0.0, 0.0];

fn tier(chance: f32, items: &[u32]) -> LootSource {
    LootSource::Tiers(vec![Tier { chance, items: items.iter().copied().map(AssetId).collect() }])
}

#[test]
fn odd_records_are_set_aside_and_the_rest_is_kept() {
    let folder = Folder::map();
    folder.write(map::JARS, jars(4, &[(0, NAN), (0, NAN), (0, OUTSIDE), (1, HERE), (0, HERE)]));
    folder.write(map::OBJECTS, objects(12, &[object(12, NAN, 1, 1), object(12, HERE, 1, 2)]));
    folder.write(map::BUILDABLES, [vec![12], grid(&[buildable(OUTSIDE, 328)])].concat());
    folder.write(map::PLAYERS, players(4, NAN));
    folder.write(map::TABLES, tables(4, &[(0, &[(f32::NAN, &[1]), (-0.5, &[1]), (0.5, &[2])])]));
    folder.write(
        map::HIERARCHY,
        hierarchy(&[("SafezoneVolume", "'Shape' 'Sphere' 'Scale' { 'X' 'wide' 'Y' '2' }")]),
    );
    folder.write("Terrain/Heights.dat", [1, 1]);
    folder.write(
        "Terrain/Heightmap.png",
        picture(65, |column, _| if column == 0 { f32::NAN } else { 0.5 }.to_le_bytes()),
    );
    let loaded = folder.load().unwrap();
    let content = &loaded.content;
    assert_eq!((content.loot_points.len(), content.objects.len(), content.set_aside.len()), (1, 1, 10));
    assert_eq!(content.loot_tables[0].source, tier(0.5, &[2]));
    assert_warns(
        &loaded.warnings,
        "Jars.dat: loot point 0 at [0, NaN, 0], table 0: a number is NaN or infinite; set aside, with 1 more",
    );
    assert_warns(&loaded.warnings, "its loot table is missing");
    assert_warns(&loaded.warnings, "65 heights are not numbers");
    assert_eq!(MapReport::read(folder.path(), &LoadOptions::default()).unwrap().counts.item_spawn_points, 5);
}

#[test]
fn repeated_ids_and_hierarchy_objects_get_ids_above_all_others() {
    let folder = Folder::map();
    folder.write(map::OBJECTS, objects(12, &[0, 60, 60].map(|id| object(12, HERE, 1, id))));
    let keys = format!("'GUID' '{GUID}' 'Rotation' {{ 'Y' '0.70710678' 'W' '7.0710678E-01' }}");
    folder.write(map::HIERARCHY, hierarchy(&[("DevkitHierarchyWorldObject", &keys)]));
    let loaded = folder.load().unwrap();
    assert_eq!(loaded.content.objects.iter().map(|object| object.id).collect::<Vec<_>>(), [0, 60, 61, 62]);
    assert!(loaded.content.objects[3].rotation.abs_diff_eq(Vec3::Y * 90.0, 0.01));
    assert_warns(&loaded.warnings, "repeated instance ids");
}

#[test]
fn the_hierarchy_gives_turned_safezones_and_replaces_the_nodes_names() {
    let folder = Folder::map();
    let zone = "'Scale' { 'X' '-20' 'Y' '2' 'Z' '2' } 'Rotation' { 'Y' '1' 'W' '1' }";
    folder.write(
        map::HIERARCHY,
        hierarchy(&[("SafezoneVolume", zone), ("LocationDevkitNode", "'LocationName' ' Quay'")]),
    );
    let content = folder.load().unwrap().content;
    assert_eq!([Vec3::Z, Vec3::X].map(|axis| content.safezones[0].contains(axis * 9.0)), [true, false]);
    assert_eq!(content.places.iter().map(|place| &place.name).collect::<Vec<_>>(), ["Quay"]);
}

#[test]
fn without_assets_the_tiers_roll_placeholders() {
    let folder = Folder::map();
    folder.write(map::TABLES, tables(4, &[(331, &[(1.0, &[107])]), (0, &[])]));
    let loaded = folder.load().unwrap();
    assert_eq!(loaded.content.catalogue.items[&AssetId(107)].name, "Item 107");
    assert_eq!(loaded.content.loot_tables[0].source, tier(1.0, &[107]));
    assert_warns(&loaded.warnings, "--assets");
    assert_warns(&loaded.warnings, "empty loot tables, whose points give nothing: 1 `Farm`");
}

#[test]
fn loot_9_a_spawn_asset_wins_over_tiers_and_unknown_assets_are_listed() {
    let (folder, assets) = (Folder::map(), Folder::new());
    assets.asset("Can", 1, "Type Food;ID 107").asset(
        "Loot",
        2,
        "Type Spawn;ID 331;Tables 1;Table_0_Asset_ID 5",
    );
    let tiers: &[(f32, &[u16])] = &[(0.5, &[107, 108]), (0.5, &[109])];
    folder.write(map::TABLES, tables(4, &[(331, tiers), (332, tiers), (0, tiers)]));
    let content = folder.load_with(&[&assets]).content;
    let sources: Vec<_> = content.loot_tables.into_iter().map(|table| table.source).collect();
    assert_eq!(
        sources,
        [
            LootSource::Spawn(SpawnTarget::Table(0)),
            LootSource::Spawn(SpawnTarget::Nothing),
            tier(0.5, &[107])
        ]
    );
    assert_eq!((content.objects.len(), content.buildables.len()), (1, 1));

    let options = LoadOptions { assets: vec![assets.path().into()], ..LoadOptions::default() };
    let unknown = serde_json::json!(MapReport::read(folder.path(), &options).unwrap().unknown);
    let listed = serde_json::json!({ "loot_items": ["108", "109", "5"], "spawn_assets": ["332"], "objects": [GUID], "buildables": ["328"] });
    assert_eq!(unknown, listed);
}

#[test]
fn the_maps_own_assets_load_after_the_first_root_and_before_the_rest() {
    let (folder, vanilla, modded) = (Folder::map(), Folder::new(), Folder::new());
    vanilla.asset("A", 1, "Type Food;ID 1").asset("B", 2, "Type Food;ID 2");
    folder.asset("Bundles/A", 1, "Type Hat;ID 1").asset("Bundles/B", 2, "Type Hat;ID 2");
    modded.asset("B", 2, "Type Gun;ID 2");
    let items = folder.load_with(&[&vanilla, &modded]).content.catalogue.items;
    assert_eq!(items.values().map(|kind| &kind.category).collect::<Vec<_>>(), ["hat", "gun"]);
}

#[test]
fn a_map_saved_on_windows_reads_like_a_clean_one() {
    let (clean, windows) = (Folder::map(), Folder::new());
    let zones = hierarchy(&[("SafezoneVolume", "")]);
    clean.write(map::HIERARCHY, &zones);
    clean.write(map::CONFIG, r#"{"Has_Global_Electricity": true}"#);
    for (name, bytes) in map_files() {
        windows.write(&name.to_uppercase(), bytes);
    }
    windows.write("level.HIERARCHY", format!("\u{feff}{}", zones.replace('\n', "\r\n")));
    let config = "\u{feff}{\r\n// lights\r\n\"has_global_electricity\": true,\r\n}";
    windows.write("config.json", config.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let content = windows.load().unwrap().content;
    assert!(content.settings.global_electricity && content.safezones.len() == 1);
    assert_eq!(content, clean.load().unwrap().content);
}

#[test]
fn a_pack_beside_the_map_and_then_a_named_one_extend_it() {
    let (folder, extra) = (Folder::map(), Folder::new());
    folder.write("world.toml", "format = 1\n[settings]\narena = true\nglobal_electricity = true");
    extra.write("world.toml", "format = 1\n[settings]\narena = false");
    let content =
        load(folder.path(), &LoadOptions { extra_pack: Some(extra.path().into()), ..LoadOptions::default() })
            .unwrap()
            .content;
    assert!(content.settings.global_electricity && !content.settings.arena && content.loot_points.len() == 1);
    assert_eq!(MapReport::read(extra.path(), &LoadOptions::default()).unwrap().kind, "pack");
}

#[test]
fn names_from_a_file_cannot_drive_a_terminal() {
    let folder = Folder::map();
    folder.write(map::TABLES, b"\x04\x01rgb\x04\x1b[2J\0\0\0");
    assert_warns(&folder.load().unwrap().warnings, r"`\u{1b}[2J`");
}
