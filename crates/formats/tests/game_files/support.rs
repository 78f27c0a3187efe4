//! Writes made-up files, and finds the corpus.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use serde_json::Value;
use tempfile::TempDir;
use worldkeep_formats::{Error, LoadOptions, Loaded, Warning, load, map};

pub const HERE: [f32; 3] = [10.0, 20.0, 30.0];
/// The cell of region (3, 5), which is not the region of [`HERE`].
pub const CELL: usize = 3 * 64 + 5;
pub const GUID: &str = "00112233445566778899aabbccddeeff";

pub fn corpus(path: &str) -> PathBuf {
    PathBuf::from(env::var_os("WORLDKEEP_TEST_CORPUS").expect("WORLDKEEP_TEST_CORPUS names the corpus"))
        .join(path)
}

pub fn expected(folder: &str) -> Value {
    serde_json::from_slice(&fs::read(corpus(folder).join("expected.json")).unwrap()).unwrap()
}

#[track_caller]
pub fn assert_warns(warnings: &[Warning], words: &str) {
    let count = warnings.iter().filter(|warning| warning.to_string().contains(words)).count();
    assert_eq!(count, 1, "one warning should say {words:?}: {warnings:#?}");
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, Error>, file: &str, words: &str) {
    let error = result.err().unwrap_or_else(|| panic!("{file} should fail with {words:?}"));
    assert!(error.file.ends_with(file) && error.to_string().contains(words), "{file}, {words:?}: {error}");
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A small map with one record in each file, in the newest versions.
    pub fn map() -> Self {
        let folder = Self::new();
        for (name, bytes) in map_files() {
            folder.write(name, bytes);
        }
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Writes an asset whose GUID is the number `guid`. Semicolons stand for line ends.
    pub fn asset(&self, name: &str, guid: u128, keys: &str) -> &Self {
        self.write(&format!("{name}/Asset.dat"), format!("GUID {guid:032x};{keys}").replace(';', "\n"));
        self
    }

    pub fn load(&self) -> Result<Loaded, Error> {
        load(self.path(), &LoadOptions::default())
    }

    pub fn load_with(&self, assets: &[&Folder]) -> Loaded {
        let assets = assets.iter().map(|folder| folder.path().to_owned()).collect();
        load(self.path(), &LoadOptions { assets, ..LoadOptions::default() }).unwrap()
    }
}

pub fn map_files() -> [(&'static str, Vec<u8>); 7] {
    [
        (map::LEVEL, level(0, 0)),
        (map::OBJECTS, objects(12, &[object(12, HERE, 224, 7)])),
        (map::BUILDABLES, [vec![12], grid(&[buildable(HERE, 328)])].concat()),
        (map::TABLES, tables(4, &[(0, &[(1.0, &[107, 108])])])),
        (map::JARS, jars(4, &[(0, HERE)])),
        (map::PLAYERS, players(4, HERE)),
        (map::NODES, nodes(9)),
    ]
}

pub fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn only(present: bool, bytes: impl Into<Vec<u8>>) -> Vec<u8> {
    if present { bytes.into() } else { Vec::new() }
}

fn header(version: u8) -> Vec<u8> {
    [vec![version], only(version == 2, 77_u64.to_le_bytes())].concat()
}

pub fn grid(records: &[Vec<u8>]) -> Vec<u8> {
    [
        vec![0; CELL * 2],
        (records.len() as u16).to_le_bytes().into(),
        records.concat(),
        vec![0; (4095 - CELL) * 2],
    ]
    .concat()
}

pub fn level(size: u8, kind: u8) -> Vec<u8> {
    [header(2), vec![size, kind]].concat()
}

pub fn objects(version: u8, records: &[Vec<u8>]) -> Vec<u8> {
    [header(version), only(version >= 9, 50_u32.to_le_bytes()), grid(records)].concat()
}

/// With legacy id 0 it is a blank.
pub fn object(version: u8, position: [f32; 3], legacy_id: u16, instance_id: u32) -> Vec<u8> {
    let nil = [vec![16], vec![0; 17]].concat();
    let guid = b"\x10\x00\x33\x22\x11\x00\x55\x44\x77\x66\x88\x99\xaa\xbb\xcc\xdd\xee\xff".to_vec();
    [
        floats(&position),
        floats(&[270.0, -0.0, 725.0]),
        only(version >= 4, floats(&[1.0, -2.0, 0.0])),
        legacy_id.to_le_bytes().into(),
        only((6..=9).contains(&version), b"\x03H\xffm"),
        only(version >= 8, if legacy_id == 0 { nil.clone() } else { guid }),
        only(version >= 7, [2]),
        only(version >= 9, instance_id.to_le_bytes()),
        only(version >= 11, [nil, (-1_i32).to_le_bytes().into()].concat()),
        only(version >= 12, [9]),
    ]
    .concat()
}

pub fn buildable(position: [f32; 3], item: u16) -> Vec<u8> {
    [floats(&position), floats(&[270.0, 90.0, 0.0]), item.to_le_bytes().into()].concat()
}

/// A spawn asset id, and tiers of a chance and item ids.
pub type Table<'a> = (u16, &'a [(f32, &'a [u16])]);

pub fn tables(version: u8, tables: &[Table<'_>]) -> Vec<u8> {
    let mut bytes = [header(version), vec![tables.len() as u8]].concat();
    for (spawn_asset, tiers) in tables {
        bytes.extend(
            [
                b"\x01\x02\x03\x04Farm".to_vec(),
                only(version >= 4, spawn_asset.to_le_bytes()),
                vec![tiers.len() as u8],
            ]
            .concat(),
        );
        for (chance, items) in *tiers {
            bytes.extend([b"\x04Rare".to_vec(), floats(&[*chance]), vec![items.len() as u8]].concat());
            bytes.extend(items.iter().flat_map(|id| id.to_le_bytes()));
        }
    }
    bytes
}

pub fn jars(version: u8, points: &[(u8, [f32; 3])]) -> Vec<u8> {
    let records: Vec<_> =
        points.iter().map(|(table, position)| [vec![*table], floats(position)].concat()).collect();
    [vec![version], grid(&records)].concat()
}

pub fn players(version: u8, position: [f32; 3]) -> Vec<u8> {
    [header(version), vec![1], floats(&position), vec![135], only(version >= 4, [1])].concat()
}

/// One node of each kind, the place name last. The safezone is by height in version 2 only.
pub fn nodes(version: u8) -> Vec<u8> {
    let payloads = [
        [vec![1], floats(&[0.5]), only(version >= 2, [u8::from(version == 2)]), only(version >= 5, [1, 1])]
            .concat(),
        [vec![2], vec![9; 4 + 2 + 4]].concat(),
        [vec![3], vec![9; 4]].concat(),
        [vec![4], vec![9; 4], only(version >= 7, [9])].concat(),
        [vec![5], vec![9; 2]].concat(),
        [
            vec![6],
            only(version >= 3, [9]),
            vec![9; 4],
            only(version >= 3, [9; 12]),
            vec![9; 3],
            only(version >= 4, [9]),
        ]
        .concat(),
        b"\x00\x05Ashby".to_vec(),
    ];
    [vec![version, 7], payloads.map(|payload| [floats(&HERE), payload].concat()).concat()].concat()
}

/// Each item is a class and its keys. Apostrophes stand for quotes.
pub fn hierarchy(items: &[(&str, &str)]) -> String {
    let entry = |(class, keys): &(&str, &str)| {
        format!("{{\n'Type' 'A.B.{class}, Assembly, Version=0.0'\n'Item' {{ {keys} }}\n}}\n")
    };
    format!("'Items'\n[\n{}]", items.iter().map(entry).collect::<String>()).replace('\'', "\"")
}

/// An RGBA picture, from a function of column and row.
pub fn picture(side: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, side, side);
    encoder.set_color(png::ColorType::Rgba);
    let data: Vec<u8> = (0..side * side).flat_map(|index| pixel(index % side, index / side)).collect();
    encoder.write_header().unwrap().write_image_data(&data).unwrap();
    bytes
}
