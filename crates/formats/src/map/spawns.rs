//! The `Spawns` folder: loot tables, loot points ("jars") and player spawns.

use glam::Vec3;

use super::grid::{Placed, read_grid};
use crate::{Error, cursor::Cursor};

#[derive(Clone, Debug, PartialEq)]
pub struct TablesFile {
    pub version: u8,
    pub records: Vec<TableRecord>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableRecord {
    pub colour: [u8; 3],
    pub name: String,
    /// 0 means that the tiers are used.
    pub spawn_asset_id: u16,
    pub tiers: Vec<TierRecord>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TierRecord {
    pub name: String,
    pub chance: f32,
    pub item_ids: Vec<u16>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JarsFile {
    pub version: u8,
    pub records: Vec<Placed<JarRecord>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JarRecord {
    pub table: u8,
    pub position: Vec3,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlayersFile {
    pub version: u8,
    pub records: Vec<PlayerRecord>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlayerRecord {
    pub position: Vec3,
    /// Degrees.
    pub yaw: u16,
    pub alternate: bool,
}

impl TablesFile {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        let version = version_and_owner(cursor)?;
        let records = cursor.list("the table count", |cursor| {
            Ok(TableRecord {
                colour: cursor.array("a table's colour")?,
                name: cursor.string("a table's name")?,
                spawn_asset_id: cursor
                    .when(version >= 4, |cursor| cursor.u16("a table's spawn asset"))?
                    .unwrap_or(0),
                tiers: cursor.list("a table's tier count", TierRecord::read)?,
            })
        })?;
        Ok(Self { version, records })
    }
}

impl TierRecord {
    fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        Ok(Self {
            name: cursor.string("a tier's name")?,
            chance: cursor.f32("a tier's chance")?,
            item_ids: cursor.list("a tier's item count", |cursor| cursor.u16("a tier's item id"))?,
        })
    }
}

impl JarsFile {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        let version = cursor.version(1..=4)?;
        let records = read_grid(cursor, |cursor| {
            Ok(JarRecord {
                table: cursor.u8("a loot point's table")?,
                position: cursor.vec3("a loot point's position")?,
            })
        })?;
        Ok(Self { version, records })
    }
}

impl PlayersFile {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        let version = version_and_owner(cursor)?;
        let records = cursor.list("the spawn count", |cursor| {
            Ok(PlayerRecord {
                position: cursor.vec3("a spawn's position")?,
                yaw: u16::from(cursor.u8("a spawn's yaw")?) * 2,
                alternate: cursor
                    .when(version >= 4, |cursor| cursor.bool("a spawn's alternate flag"))?
                    .unwrap_or(false),
            })
        })?;
        Ok(Self { version, records })
    }
}

fn version_and_owner(cursor: &mut Cursor<'_>) -> Result<u8, Error> {
    let version = cursor.version(1..=4)?;
    cursor.when(version == 2, |cursor| cursor.u64("the owner"))?;
    Ok(version)
}
