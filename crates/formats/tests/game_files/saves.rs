//! Save files in versions that no real file is at hand for, damaged ones, and folders of them.

use glam::{Quat, Vec3};
use proptest::{prelude::*, test_runner::RngSeed};
use worldkeep_formats::{
    LoadOptions, load_demo,
    save::{
        AssetRef, Buildings, Container, Directory, Inventory, Layer, SaveReport, find_files,
        placement_angles, true_angles,
    },
};
use worldkeep_world::{
    content::{FOREIGN_ASSET_BASE, Role, SpawnTarget},
    ids::AssetId,
    space::rotation_of,
};

use crate::support::*;

/// The region of [`HERE`].
const REGION: usize = 32 * 64 + 32;

/// A file with two like records at [`HERE`], field by field, each with the versions that have it.
fn file(layer: Layer, version: u8) -> Vec<u8> {
    let join = |fields: &[([u8; 2], [u8; 2], &[u8])]| -> Vec<u8> {
        let range = |[first, last]: [u8; 2]| (first..=last).contains(&version);
        let present =
            fields.iter().filter(|field| range(if layer == Layer::Barricades { field.0 } else { field.1 }));
        present.flat_map(|field| field.2.to_vec()).collect()
    };
    let (all, never) = ([1, 99], [0, 0]);
    let record = join(&[
        ([1, 16], [1, 7], &[7, 0]),
        ([17, 99], [8, 99], &[&[16, 0][..], &[9; 16]].concat()),
        ([15, 99], [7, 99], &[5, 0, 0, 0]),
        (all, all, &[44, 1]),
        (all, never, &[1, 0, 77]),
        (all, all, &floats(&HERE)),
        ([3, 18], [5, 8], &[135]),
        ([1, 18], [1, 8], &[200]),
        ([4, 18], [5, 8], &[3]),
        ([19, 99], [9, 99], &floats(&[f32::from_bits(0x7fa0_0001), 400.0, -0.0])),
        ([5, 99], [3, 99], &[1; 16]),
        ([6, 99], [4, 99], &[2; 4]),
        ([18, 99], never, &[6]),
    ]);
    join(&[
        (all, all, &[version]),
        ([7, 99], [4, 99], &[1, 2, 3, 4]),
        ([15, 99], [7, 99], &[5, 0, 0, 0]),
        (
            all,
            all,
            &[vec![0; 2 * REGION], vec![2, 0], record.repeat(2), vec![0; 2 * (4095 - REGION)]].concat(),
        ),
        ([2, 99], never, &[1, 0]),
        ([14, 99], never, &[8, 0, 0, 0]),
        ([16, 99], never, &[1]),
        ([2, 99], never, &[&[1, 0][..], &record].concat()),
    ])
}

#[test]
fn every_version_is_read_and_written_back() {
    for layer in Layer::BOTH {
        for version in 1..=layer.newest() {
            let bytes = file(layer, version);
            let read = Buildings::read(layer, &bytes).unwrap();
            assert!(read.write().unwrap() == bytes, "{layer:?} {version}");
            let found: Vec<_> =
                read.records().map(|(.., it)| (it.health, it.position, it.angles.y)).collect();
            let count = usize::from(layer == Layer::Barricades) * (2 + usize::from(version > 1))
                + usize::from(layer == Layer::Structures && version > 1) * 2;
            assert_eq!(found, vec![(300, Vec3::from(HERE), 400.0); count], "{layer:?} {version}");
        }
    }
}

#[test]
fn items_of_old_inventories_and_containers_have_no_rotation() {
    let item = [2, 1, 15, 0, 3, 90, 1, 8];
    let bytes = [&[4, 5, 3, 1][..], &item, &[0; 18]].concat();
    let inventory = Inventory::read(&bytes).unwrap();
    assert_eq!(inventory.write().unwrap(), bytes);
    let state = [&[0; 16][..], &[1], &item].concat();
    let container = Container::read(&state, 7, false);
    assert_eq!(container.items, inventory.pages[0].items);
    assert_eq!(container.write(7).unwrap(), state);
    assert_eq!(container.write(19).unwrap()[17..], [2, 1, 0, 15, 0, 3, 90, 1, 8]);
}

#[test]
fn a_file_cut_anywhere_names_the_place_and_keeps_the_whole_records_before_it() {
    let bytes = file(Layer::Barricades, 19);
    let whole = Buildings::read(Layer::Barricades, &bytes).unwrap();
    let records = || whole.records().map(|(.., record)| record);
    for length in (0..12).chain(records().flat_map(|record| record.span.clone())) {
        let salvaged = Buildings::salvage(Layer::Barricades, &bytes[..length]);
        let damage = salvaged.damage.unwrap();
        assert!((length - salvaged.rest.len()..=length).contains(&damage.offset));
        assert_eq!(salvaged.sound.records().count(), records().filter(|it| it.span.end <= length).count());
    }
    let second = whole.regions[REGION][1].span.start;
    let damage = Buildings::read(Layer::Barricades, &bytes[..second + 19]).unwrap_err().to_string();
    assert!(
        damage.starts_with(&format!("offset {}: record 1 of region (32, 32): ", second + 18)),
        "{damage}"
    );
}

#[test]
fn a_wrong_count_does_not_make_records_of_what_follows() {
    let mut bytes = file(Layer::Barricades, 8);
    let end = Buildings::read(Layer::Barricades, &bytes).unwrap().regions[REGION][1].span.end;
    bytes[5 + 2 * REGION] = 50;
    let salvaged = Buildings::salvage(Layer::Barricades, &bytes);
    assert_eq!((salvaged.sound.records().count(), salvaged.rest), (2, &bytes[end..]));
    assert!(salvaged.damage.unwrap().cause.contains(&format!("from offset {end} on")));
}

#[test]
fn a_file_is_told_by_its_name_in_any_case() {
    let folder = Folder::new();
    let read = |name, bytes: &[u8]| SaveReport::read(&folder.write(name, bytes), &[]);
    let report = serde_json::json!(read("STRUCTURES.dat~", &file(Layer::Structures, 9)).unwrap());
    assert_eq!([&report["in_world"], &report["storages"]], [2, 0]);
    assert_fails(read("Vehicles.dat", &[1]), "Vehicles.dat", "kind is unknown");
    assert_fails(read("Inventory.dat", &[6]), "Inventory.dat", "offset 0: the header: version 6 is newer");
    assert_fails(read("Barricades.dat", &[0; 9000]), "Barricades.dat", "version 0 is older");
}

#[test]
fn a_level_is_chosen_by_flag_or_by_the_name_of_the_map() {
    let folder = Folder::new();
    for name in [
        "level/A6 Polaris/barricades.DAT",
        "level/A6 Polaris/Structures.dat~",
        "level/PEI/Barricades.dat",
        "PLAYERS/7_1/a6 polaris/player/inventory.dat",
        "PLAYERS/8_0/PEI/Player/Inventory.dat",
        "PLAYERS/8_0 - Copy/PEI/Player/Inventory.dat",
    ] {
        folder.write(name, [1]);
    }
    let mut warnings = Vec::new();
    let found = find_files(folder.path(), None, "a6-polaris", &mut warnings).unwrap();
    let names: Vec<_> = found.iter().map(|file| file.name.as_str()).collect();
    assert_eq!(names, ["Barricades.dat", "Players/7_1/Inventory.dat"]);
    assert_warns(&warnings, "is a backup");
    assert_warns(&warnings, "is not named");
    let find = |level| find_files(folder.path(), level, "demo", &mut Vec::new());
    assert_eq!(find(Some("pei")).unwrap()[1].name, "Players/8_0/Inventory.dat");
    assert!(find(None).unwrap_err().cause.contains("choose one with --level"));
    assert!(find(Some("Mars")).unwrap_err().cause.contains("no level \"Mars\""));
}

#[test]
fn a_flat_folder_is_measured_before_it_is_read() {
    let folder = Folder::new();
    let find = || find_files(folder.path(), None, "demo", &mut Vec::new());
    assert!(find().unwrap_err().cause.contains("holds no save"));
    let path = folder.write("structures.dat", [1, 2]);
    assert_eq!(find().unwrap()[0].bytes, 2);
    std::fs::File::create(path).unwrap().set_len(1 << 30).unwrap();
    assert!(find().unwrap_err().cause.contains("the limit is"));
}

#[test]
fn the_games_items_join_a_pack_clear_of_its_own() {
    let root = Folder::new();
    root.asset("Rifle", 1, "Type Gun;ID 4");
    root.asset("Table", 0xab, "Type Spawn;ID 9;Tables 1;Table_0_Asset_ID 4;Table_0_Weight 1");
    root.asset("Box", 3, "Type Storage;ID 5;Build Storage;Default_Contained_Items;[;{;Asset 000000000000000000000000000000ab;};]");
    let own = load_demo(&LoadOptions::default()).unwrap().content.catalogue;
    let options = LoadOptions { assets: vec![root.path().to_owned()], ..LoadOptions::default() };
    let both = load_demo(&options).unwrap().content.catalogue;
    let rifle = AssetId(FOREIGN_ASSET_BASE + 4);
    assert_eq!(both.items[&AssetId(4)], own.items[&AssetId(4)]);
    assert_eq!((both.items[&rifle].legacy_id, both.items[&rifle].skin_lookup), (4, rifle));
    let role = &both.items[&AssetId(FOREIGN_ASSET_BASE + 5)].barricade.as_ref().unwrap().role;
    let Role::Storage(storage) = role else { panic!("{role:?}") };
    let table = own.spawn_tables.len();
    assert_eq!(storage.default_items[0].source, SpawnTarget::Table(table as u32));
    assert_eq!(both.spawn_tables[table].entries[0].target, SpawnTarget::Item(rifle));
    for directory in [Directory::new(&own), Directory::new(&both)] {
        assert_eq!(directory.id_of(AssetRef::Id(4)), rifle);
        assert_eq!([rifle, AssetId(4)].map(|asset| directory.legacy_id(asset)), [Some(4), None]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn placement_angles_become_the_same_rotation_and_back(steps in prop::array::uniform3(0..12_u8), is_door: bool) {
        let placed = Vec3::from_array(steps.map(|step| f32::from(step) * 30.0));
        let [x, y, z] = (placed - Vec3::X * if is_door { 0.0 } else { 90.0 }).to_array().map(f32::to_radians);
        let wanted = Quat::from_rotation_y(y) * Quat::from_rotation_x(x) * Quat::from_rotation_y(z);
        let angles = true_angles(placed, is_door);
        for found in [angles, true_angles(placement_angles(angles, is_door), is_door)] {
            prop_assert!(rotation_of(found).dot(wanted).abs() > 0.99999, "{found}");
        }
    }

    #[test]
    fn a_garbled_file_is_refused_or_written_back_as_it_is(version in 1..=19_u8, at in 4100..4300_usize, byte: u8) {
        let mut bytes = file(Layer::Barricades, version);
        bytes[at + 60] = byte;
        match Buildings::read(Layer::Barricades, &bytes) {
            Ok(read) => prop_assert!(read.write().unwrap() == bytes),
            Err(damage) => prop_assert!(damage.offset <= bytes.len()),
        }
    }
}
