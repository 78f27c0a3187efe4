//! A small game, and saves of it.

use uuid::Uuid;
use worldkeep_formats::save::{self, AssetRef, Buildings, Container, GridItem, Layer, Record};
use worldkeep_saves::{File, Rows, read};
use worldkeep_world::{
    Vec3,
    content::{BarricadeKind, Content, GeneratorKind, ItemKind, Role, Size, StorageKind},
    entity::Entity,
    ids::AssetId,
    space::RegionId,
    time::MapTime,
};

pub const FIRST_ID: u64 = 1000;
pub const NOW: MapTime = MapTime(5000);
pub const UNIX: u32 = 1_800_000_000;
pub const PLANK: u16 = 1;
pub const CRATE: u16 = 2;
pub const GENERATOR: u16 = 3;
pub const UNKNOWN: u16 = 99;
/// An item of a pack that was laid over the game's map.
pub const OWN: AssetId = AssetId(50);

pub fn game() -> Content {
    let storage = Role::Storage(StorageKind {
        size: Size { width: 2, height: 2 },
        display: false,
        closes_out_of_range: false,
        players_can_open: true,
        deletes_items_on_destroy: false,
        default_items: Vec::new(),
    });
    let generator = Role::Generator(GeneratorKind { capacity: 500, wire_range: 8.0, seconds_per_unit: 1.0 });
    let mut content = Content::default();
    for (legacy_id, role) in [(PLANK, None), (CRATE, Some(storage)), (GENERATOR, Some(generator))] {
        let kind = ItemKind {
            legacy_id,
            guid: Uuid::from_u128(legacy_id.into()),
            size: Size { width: 2, height: 1 },
            barricade: role.map(|role| BarricadeKind { role, build: Some(6), ..BarricadeKind::default() }),
            ..ItemKind::default()
        };
        content.catalogue.items.insert(AssetId(legacy_id.into()), kind);
    }
    content.catalogue.items.insert(OWN, ItemKind::default());
    content
}

pub fn item(id: u16, x: u8) -> GridItem {
    GridItem { id, x, amount: 1, quality: 70, ..GridItem::default() }
}

pub fn record(id: u16, state: Vec<u8>) -> Record {
    Record {
        span: 0..0,
        asset: AssetRef::Id(id),
        instance_id: Some(7),
        health: 100,
        state,
        position: Vec3::new(1.5, 2.0, -0.0),
        angles: Vec3::ZERO,
        owner: 11,
        group: 0,
        last_active: Some(1),
        build: Some(6),
    }
}

pub fn by_guid(guid: u16, record: Record) -> Record {
    Record { asset: AssetRef::Guid(Uuid::from_u128(guid.into())), ..record }
}

pub fn crate_of(items: Vec<GridItem>) -> Record {
    record(CRATE, Container { owner: 22, group: 33, items, ..Container::default() }.write(16).unwrap())
}

pub fn barricades(version: u8, records: Vec<Record>) -> File {
    let mut file = Buildings::new(Layer::Barricades, version);
    file.regions[RegionId::containing(Vec3::ZERO).unwrap().index() as usize] = records;
    File { path: "Barricades.dat".to_owned(), bytes: file.write().unwrap() }
}

/// A character with a backpack, which holds `items`.
pub fn inventory(folder: &str, items: Vec<GridItem>) -> File {
    let mut pages = vec![save::Page::default(); 7];
    pages[3] = save::Page { width: 6, height: 4, items };
    let bytes = save::Inventory { version: 5, pages, unread: Vec::new() }.write().unwrap();
    File { path: format!("Players/{folder}/Inventory.dat"), bytes }
}

pub fn import(files: Vec<File>) -> Rows {
    read(files, &game(), false).unwrap().into_rows(1, FIRST_ID, NOW)
}

pub fn entities(rows: &Rows) -> Vec<Entity> {
    rows.entities.iter().map(|row| row.decode().unwrap()).collect()
}

#[track_caller]
pub fn assert_says(lines: &[String], words: &str) {
    assert!(lines.iter().any(|line| line.contains(words)), "nothing says {words:?}: {lines:#?}");
}
