//! A broken file stops the load, and the error names the file and the place.

use std::{fs, path::Path};

use proptest::{prelude::*, test_runner::RngSeed};
use worldkeep_formats::{
    LoadOptions, Place, load,
    map::{self, MapFolder},
};

use crate::support::*;

const HEIGHTMAP: &str = "Terrain/Heightmap.png";

fn sample_hierarchy() -> String {
    hierarchy(&[("SafezoneVolume", r"'Note' 'a \' é' 'Position' { 'X' '1' } 'Shape' 'Sphere'")])
}

#[test]
fn a_binary_file_cut_at_any_length_fails_at_an_offset() {
    for (name, bytes) in map_files().into_iter().chain([(HEIGHTMAP, picture(9, |x, _| [x as u8; 4]))]) {
        let folder = Folder::new();
        folder.write(map::LEVEL, level(0, 0));
        let file = fs::File::options().write(true).open(folder.write(name, &bytes)).unwrap();
        for length in (0..bytes.len()).rev() {
            file.set_len(length as u64).unwrap();
            let error = MapFolder::read(folder.path()).unwrap_err();
            assert!(error.file.ends_with(name) && error.cause.contains("truncated"), "{length}: {error}");
            assert!(matches!(error.place, Place::Offset(offset) if offset <= length), "{length}: {error}");
        }
    }
}

#[test]
fn a_hierarchy_cut_at_any_length_fails_at_a_line() {
    let (folder, text) = (Folder::new(), sample_hierarchy());
    for length in 0..text.len() {
        folder.write(map::HIERARCHY, &text.as_bytes()[..length]);
        assert_fails(folder.load(), map::HIERARCHY, ": line ");
    }
}

#[test]
fn a_newer_version_and_trailing_bytes_are_refused() {
    for (name, mut bytes) in map_files() {
        let folder = Folder::new();
        folder.write(name, [&bytes[..], &[0]].concat());
        assert_fails(folder.load(), name, &format!("offset {}: 1 bytes follow", bytes.len()));
        bytes[0] += 1;
        folder.write(name, &bytes);
        assert_fails(folder.load(), name, &format!("offset 0: version {} is newer", bytes[0]));
    }
}

#[test]
fn impossible_values_are_named() {
    let mut bad_guid = objects(12, &[object(12, HERE, 224, 7)]);
    bad_guid[5 + CELL * 2 + 2 + 38] = 17;
    for (name, bytes, words) in [
        (map::LEVEL, level(5, 0), "offset 9: the map's size is 5"),
        (map::LEVEL, level(0, 3), "offset 10: the map's type is 3"),
        (map::NODES, [vec![9, 1], floats(&HERE), vec![7]].concat(), "offset 14: a node's kind is 7"),
        (map::OBJECTS, bad_guid, "GUID has length 17"),
        (map::JARS, [vec![4], vec![0xff; 9000]].concat(), "truncated or garbled"),
        (map::HIERARCHY, br#""Items" [ } ]"#.to_vec(), "found `}`"),
        (map::HIERARCHY, format!("\"Items\" {}", "[".repeat(100_000)).into(), "limit of 64"),
    ] {
        let folder = Folder::map();
        folder.write(name, bytes);
        assert_fails(folder.load(), name, words);
    }
}

#[test]
fn a_short_tile_is_refused() {
    let (folder, tile) = (Folder::map(), "Landscape/Heightmaps/Tile_0_0_Source.heightmap");
    folder.write("Terrain/TerrainWasAutoConverted.txt", "");
    folder.write(map::HIERARCHY, hierarchy(&[("Landscape", "'Tiles' [ { 'Coord' { 'X' '0' 'Y' '0' } } ]")]));
    folder.write(tile, [0; 1000]);
    assert_fails(folder.load(), tile, "needs 132098 bytes and 1000 are left");
}

#[test]
fn a_huge_file_or_picture_is_refused_before_it_is_read() {
    let folder = Folder::map();
    let mut bomb = Vec::new();
    drop(png::Encoder::new(&mut bomb, 1 << 30, 1 << 30).write_header().unwrap());
    folder.write(HEIGHTMAP, bomb);
    assert_fails(folder.load(), HEIGHTMAP, "limit of 1025 pixels");
    fs::File::create(folder.path().join(map::OBJECTS)).unwrap().set_len(1 << 32).unwrap();
    assert_fails(folder.load(), map::OBJECTS, "larger than the limit");
}

#[test]
fn a_folder_that_is_no_map_says_so() {
    let folder = Folder::new();
    folder.write("notes.txt", "");
    assert_fails(folder.load(), "", "neither a map folder");
    assert_fails(load(Path::new("no/such/map"), &LoadOptions::default()), "no/such/map", "cannot be read");
    folder.write("Level.dat/inside", "");
    assert_fails(folder.load(), map::LEVEL, "not a regular file");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_garbled_file_loads_or_is_named(which in 0..10_usize, edits in prop::collection::vec(any::<(usize, u8)>(), 1..6)) {
        let others = [
            (map::HIERARCHY, sample_hierarchy().into_bytes()),
            (map::CONFIG, br#"{"a": ["\u00e9\ud83d\ude00", -1.5e3], /* b */ "Mode_Config_Overrides": {"Items.Spawn_Chance": 0.5,}}"#.to_vec()),
            (HEIGHTMAP, picture(65, |x, _| [x as u8; 4])),
        ];
        let (name, mut bytes) = map_files().into_iter().chain(others).nth(which).unwrap();
        for (at, byte) in edits {
            // Most of a grid is empty cells, so aim at its one record.
            let at = if bytes.len() > 8192 { CELL * 2 + at % 100 } else { at % bytes.len() };
            bytes[at] = byte;
        }
        let folder = Folder::map();
        folder.write(name, bytes);
        if let Err(error) = folder.load() {
            prop_assert!(error.file.ends_with(name) && error.place != Place::Whole, "{error}");
        }
    }
}
