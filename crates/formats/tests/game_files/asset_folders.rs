//! Finding, identifying and linking text assets.

use glam::Vec3;
use worldkeep_formats::assets::Assets;
use worldkeep_world::{
    content::{DefaultItem, ItemKind, Origin, Role, Span, SpawnTarget},
    ids::AssetId,
    space::{Volume, rotation_of},
};

use crate::support::*;

fn load(roots: &[&Folder]) -> Assets {
    Assets::load(&roots.iter().map(|root| root.path().to_owned()).collect::<Vec<_>>()).unwrap()
}

fn item(name: &str, keys: &str) -> ItemKind {
    load(&[Folder::new().asset(name, 1, &format!("ID 1;{keys}"))])
        .catalogue
        .items
        .remove(&AssetId(1))
        .unwrap()
}

fn entries(assets: &Assets, id: u16) -> Vec<(SpawnTarget, u32)> {
    let table = &assets.catalogue.spawn_tables[assets.tables[&id] as usize];
    table.entries.iter().map(|entry| (entry.target, entry.weight)).collect()
}

#[test]
fn a_folder_gives_its_namesake_or_else_every_asset_file() {
    let root = Folder::new();
    let files = [
        "A/a.ASSET",
        "A/A.dat",
        "A/Other.asset",
        "B/B.dat",
        "B/Asset.dat",
        "C/One.asset",
        "C/Two.asset",
        "C/Three.dat",
    ];
    for (id, name) in (1..).zip(files) {
        root.write(name, format!("Type Food\nID {id}"));
    }
    root.write("B/english.dat", "\u{feff}Name Beans \r\n");
    let items = load(&[&root]).catalogue.items;
    let names: Vec<_> = items.iter().map(|(id, kind)| (id.0, kind.name.as_str())).collect();
    assert_eq!(names, [(1, "a"), (4, "Beans"), (6, "One"), (7, "Two")]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_a_loop_is_read_once() {
    let (root, elsewhere) = (Folder::new(), Folder::new());
    elsewhere.asset("Can", 1, "Type Food;ID 1");
    std::os::unix::fs::symlink(elsewhere.path(), root.path().join("mods")).unwrap();
    std::os::unix::fs::symlink(root.path(), elsewhere.path().join("Can/back")).unwrap();
    std::os::unix::fs::symlink("self", root.path().join("self")).unwrap();
    assert_eq!(load(&[&root]).counts.files["asset files"], 1);
    assert_fails(Assets::load(&[root.path().join("missing")]), "missing", "cannot be read");
}

#[test]
fn metadata_and_class_names_identify_an_asset() {
    let root = Folder::new();
    root.write("P.asset", format!("Metadata\n{{\nGUID {GUID}\nType A.MaterialPaletteAsset, B\n}}\nAsset\n{{\nMaterials\n[\na\nb\n]\n}}"));
    root.asset("Gun", 1, "Type A.ItemGunAsset, B;Asset;{;ID 4;}").asset("Alias", 2, "Type Redirector");
    let assets = load(&[&root]);
    assert_eq!(assets.catalogue.palettes[&GUID.parse().unwrap()], 2);
    assert_eq!(assets.catalogue.items[&AssetId(4)].category, "gun");
    assert_eq!(assets.counts.files["other kinds"], 1);
}

#[test]
fn a_mod_takes_over_a_guid_and_an_id_separately() {
    let (vanilla, modded) = (Folder::new(), Folder::new());
    vanilla.asset("LosesId", 1, "Type Food;ID 1").asset("LosesGuid", 2, "Type Food;ID 2").asset(
        "LosesBoth",
        3,
        "Type Food;ID 3",
    );
    let by_guid = format!("Table_0_GUID {:032x};Table_1_GUID {:032x}", 1, 2);
    vanilla.asset(
        "Table",
        4,
        &format!("Type Spawn;ID 1;Tables 4;{by_guid};Table_2_Asset_ID 1;Table_3_Asset_ID 2"),
    );
    modded.asset("TakesId", 5, "Type Hat;ID 1").asset("TakesGuid", 2, "Type Hat;ID 6").asset(
        "TakesBoth",
        3,
        "Type Hat;ID 3",
    );
    let assets = load(&[&vanilla, &modded]);
    let name = |(target, _)| match target {
        SpawnTarget::Item(id) => assets.catalogue.items[&id].name.as_str(),
        _ => "no item",
    };
    assert_eq!(
        entries(&assets, 1).into_iter().map(name).collect::<Vec<_>>(),
        ["LosesId", "TakesGuid", "TakesId", "LosesGuid"]
    );
    assert_eq!(assets.counts.items, 5);
    assert!(assets.catalogue.items[&AssetId(2)].guid.is_nil());
}

#[test]
fn an_item_with_only_a_guid_keeps_its_id_when_others_are_added() {
    let root = Folder::new();
    let id_of_m = || *load(&[&root]).catalogue.items.iter().find(|(_, kind)| kind.name == "M").unwrap().0;
    root.asset("M", 77, "Type Food");
    let alone = id_of_m();
    root.asset("A", 76, "Type Food");
    assert!(alone.0 > u16::MAX.into() && id_of_m() == alone);
}

#[test]
fn loot_9_roots_append_and_the_first_override_zeroes_what_came_before() {
    let root = Folder::new();
    let list = "Tables;[;{;LegacyAssetId 9;Weight 5;};{;LegacyAssetId 9;};{;Weight 3;};]";
    root.asset("A", 1, &format!("Type Spawn;ID 1;{list}"))
        .asset("B", 2, "Type Spawn;Roots 2;Root_0_Spawn_ID 1;Root_0_Weight 7;Root_1_Spawn_ID 99")
        .asset("C", 3, "Type Spawn;Roots 1;Root_0_Spawn_ID 1;Root_0_Override")
        .asset(
            "D",
            4,
            "Type Spawn;Roots;[;{;LegacySpawnId 1;Weight 4;};{;LegacySpawnId 1;IsOverride true;Weight 2;};]",
        );
    let table = SpawnTarget::Table;
    assert_eq!(
        entries(&load(&[&root]), 1),
        [(SpawnTarget::Nothing, 0), (table(1), 0), (table(2), 1), (table(3), 4), (table(3), 2)]
    );
}

#[test]
fn new_items_start_with_their_state() {
    let root = Folder::new();
    let gun =
        format!("Type Gun;ID 1;Sight 5;Barrel 258;Magazine {:032x};Ammo_Max 30;Safety;Bursts 3;Semi", 2);
    root.asset("Gun", 1, &gun).asset("Clip", 2, "Type Magazine;ID 6");
    assert_eq!(
        load(&[&root]).catalogue.items[&AssetId(1)].state,
        [5, 0, 0, 0, 0, 0, 2, 1, 6, 0, 30, 1, 1, 100, 100, 100, 100, 100]
    );
    for (keys, state, admin_state) in [
        ("Type Fuel;Fuel 500", vec![0, 0], Some(vec![244, 1])),
        ("Type Fuel;Fuel 500;Always_Spawn_Full true", vec![244, 1], None),
        ("Type Refill", vec![0], Some(vec![1])),
        ("Type Melee;Light", vec![1], None),
        ("Type Glasses;Vision Military", vec![1], None),
        ("Type Glasses;Vision None", vec![], None),
        ("Type Tank;Build Tank;Resource 5", vec![0, 0], Some(vec![5, 0])),
        ("Type Storage;Build Storage", vec![0; 17], None),
        ("Type Storage;Build Storage_Wall;Display", vec![0; 21], None),
        ("Type Generator;Build Generator", vec![0; 3], None),
    ] {
        let kind = item("Thing", keys);
        assert_eq!((kind.state, kind.admin_state), (state, admin_state), "{keys}");
    }
}

#[test]
fn values_out_of_range_take_their_defaults_and_are_not_clamped() {
    let kind = item("Bag", "Type Backpack;Size_X 300;Size_Y 0;Quality_Max lots;Width 5;Height 5;Pro false");
    assert_eq!((kind.size.width, kind.size.height, kind.loot_quality), (1, 1, Span { min: 10, max: 0 }));
    assert!(kind.pro && kind.clothing.unwrap().page.width == 0);
}

#[test]
fn a_container_lists_its_default_items() {
    let stock = "Default_Contained_Items;[;{;Asset 1;Amount 2000000000;Origin Admin;};{;Amount 1;};]";
    let kind = item("Box", &format!("Type Storage;Build Storage;Storage_X 3;{stock}"));
    let Role::Storage(storage) = kind.barricade.unwrap().role else { panic!("a container") };
    assert_eq!(
        storage.default_items,
        [DefaultItem { source: SpawnTarget::Item(AssetId(1)), copies: 3, origin: Origin::Admin }]
    );
}

#[test]
fn a_door_fills_the_hole_of_an_upright_doorway() {
    let solid_at = |kind: ItemKind, pitch: f32, point: Vec3| {
        let local = rotation_of(Vec3::X * pitch).inverse() * point;
        kind.barricade.unwrap().boxes.into_iter().any(|shape| Volume::Box(shape).contains(local))
    };
    let wall = |name, point| solid_at(item(name, "Type Structure;Construct Wall"), 270.0, point);
    let (door_pivot, knee) = (Vec3::Y * -0.675, Vec3::new(0.8, -1.5, 0.0));
    assert!(wall("Wall_Pine", knee) && !wall("Wall_Pine", Vec3::Z));
    assert!(
        !wall("Doorway_Pine", knee)
            && wall("Doorway_Pine", Vec3::Y * 1.5)
            && wall("Doorway_Pine", Vec3::X * 2.9)
    );
    assert!(solid_at(item("Door", "Type Barricade;Build Door"), 0.0, knee - door_pivot));
    assert!(solid_at(item("Roof", "Type Structure;Construct Roof"), 270.0, Vec3::new(2.9, 0.2, -2.9)));
}

#[test]
fn odd_assets_warn_and_the_map_still_loads() {
    let root = Folder::new();
    root.asset("Zero", 0, "Type Food").asset("Untyped", 1, "ID 1").asset("Unbuilt", 2, "Type Barricade;ID 2");
    root.asset("Deep", 3, &format!("Type Food;A;{}", "[;".repeat(100_000)));
    root.asset("Power", 4, "Type Generator;ID 4;Build Generator;Burn NaN;Wirerange -3;Range 1e99");
    root.asset("Table", 5, "Type Spawn;Tables 2000000000;Table_0_Weight -4").asset(
        "Far",
        6,
        "Type Large;LOD Mesh;LOD_Bias 3e38",
    );
    let loaded = Folder::map().load_with(&[&root]);
    assert_eq!(loaded.content.catalogue.items.keys().collect::<Vec<_>>(), [&AssetId(4)]);
    for words in [
        "GUID: is malformed",
        "Type: is missing",
        "Build: is missing",
        "limit of 64",
        "`NaN`",
        "`-3`",
        "`1e99`",
        "-4 is negative",
        "more entries than",
    ] {
        assert_warns(&loaded.warnings, words);
    }
}

#[test]
fn a_flood_of_warnings_is_cut_short() {
    let root = Folder::new();
    for number in 0..150 {
        root.asset(&number.to_string(), 0, "");
    }
    let warnings = load(&[&root]).warnings;
    assert_eq!(warnings.len(), 101);
    assert_warns(&warnings, "50 more warnings");
}
