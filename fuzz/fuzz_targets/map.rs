//! A map folder: its binary files, hierarchy, config, ground and pictures. Its objects are written again.

#![no_main]

use libfuzzer_sys::fuzz_target;
use worldkeep_formats::{export, map};
use worldkeep_fuzz::{
    accepted,
    bundle::{self, Files},
    made_up::{self, GUID, HERE},
    seeds::{self, folder},
};

fuzz_target!(init: seeds::plant_folders(samples()), |input: &[u8]| {
    let files = bundle::unpack(input);
    let Some(content) = accepted(bundle::write(&files).load()) else { return };
    let objects: Vec<_> = content.map_objects().collect();
    let (level_files, catalogue) = (&content.level_files, &content.catalogue);
    let level = export::Level { files: level_files, catalogue, counter: None, objects: &objects };
    // A pack adds objects, and the loader finds it in any letter case.
    if files.keys().any(|path| path.eq_ignore_ascii_case("world.toml")) {
        return;
    }
    for file in export::write(level, export::Options::default()).expect("what was read can be written").files {
        let is_same = files.get(file.path).is_none_or(|bytes| *bytes == file.bytes);
        assert!(is_same, "{} is not written as it was read", file.path);
    }
    let newest = export::Options { newest_version: true, drop_missing: false, keep_going: true };
    let written = export::write(level, newest).expect("it leaves out what does not fit").files;
    if !written.is_empty() {
        let written: Files = written.into_iter().map(|file| (file.path.to_owned(), file.bytes)).collect();
        map::MapFolder::read(bundle::write(&written).path()).expect("what was written can be read");
    }
});

fn samples() -> Vec<Files> {
    let level = made_up::level(0, 0);
    let mut all = vec![made_up::map_files().into_iter().map(|(path, bytes)| (path.into(), bytes)).collect()];
    for version in 1..=12 {
        let records =
            [(224, 7), (0, 0), (225, 9)].map(|(asset, id)| made_up::object(version, HERE, asset, id));
        all.push(folder([(map::OBJECTS, &made_up::objects(version, &records))]));
    }
    all.extend((1..=9).map(|version| folder([(map::NODES, &made_up::nodes(version))])));
    all.extend((1..=4).map(|version| {
        folder([
            (map::TABLES, &made_up::tables(version, &[(0, &[(0.5, &[107, 108]), (0.5, &[9])]), (3, &[])])),
            (map::JARS, &made_up::jars(version, &[(0, HERE), (1, HERE)])),
            (map::PLAYERS, &made_up::players(version, HERE)),
        ])
    }));
    for picture in seeds::pictures() {
        all.push(folder([(map::LEVEL, &level), ("Chart.png", &picture)]));
        all.push(folder([
            (map::LEVEL, &level),
            ("Terrain/Heights.dat", &[0, 1]),
            ("Terrain/Heightmap.png", &picture),
            ("Terrain/Heightmap2.png", &seeds::pictures()[0]),
        ]));
    }
    let wide = seeds::picture([4100, 2], png::ColorType::Grayscale, png::BitDepth::One);
    all.push(folder([(map::LEVEL, &level), ("Map.png", &wide)]));
    let pose = "'Position' { 'X' '1' 'Y' '2' 'Z' '3' } 'Rotation' { 'X' '0' 'Y' '0' 'Z' '0' 'W' '1' } \
                'Scale' { 'X' '9' 'Y' '9' 'Z' '9' }";
    let hierarchy = made_up::hierarchy(&[
        ("SafezoneVolume", &format!("{pose} 'Shape' 'Sphere'")),
        ("CartographyVolume", pose),
        ("LocationDevkitNode", &format!("{pose} 'LocationName' 'Ashby'")),
        ("DevkitHierarchyWorldObject", &format!("{pose} 'GUID' '{GUID}'")),
        ("Landscape", "'Tiles' [ { 'Coord' { 'X' '0' 'Y' '-1' } } ]"),
    ]);
    let config = br#"{"Use_Legacy_Ground": false, "Mode_Config_Overrides": {"Items.Spawn_Chance": 0.5}}"#;
    all.push(folder([(map::HIERARCHY, hierarchy.as_bytes()), (map::CONFIG, config)]));
    all.push(folder([
        (map::HIERARCHY, hierarchy.as_bytes()),
        (map::CONFIG, config),
        ("Landscape/Heightmaps/Tile_0_-1_Source.heightmap", &[0; 257 * 257 * 2]),
    ]));
    for mut files in seeds::real("maps", |path| Some(path.to_owned())) {
        files.entry(map::LEVEL.into()).or_insert(level.clone());
        all.push(files);
    }
    all
}
