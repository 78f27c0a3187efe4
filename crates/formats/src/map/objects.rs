//! `Objects.dat` and `Buildables.dat`, with all that it takes to write them back byte for byte.

use glam::Vec3;
use uuid::Uuid;

use super::grid::{Placed, read_grid};
use crate::{Error, cursor::Cursor};

pub const NEWEST_VERSION: u8 = 12;
pub const FIRST_VERSION_WITH_IDS: u8 = 9;

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectsFile {
    pub version: u8,
    pub owner: Option<u64>,
    /// The editor's counter. Real ids may be above it.
    pub next_instance_id: Option<u32>,
    /// In file order, blanks included.
    pub records: Vec<Placed<ObjectRecord>>,
    /// What follows the version byte in version 0.
    pub unread: Vec<u8>,
}

/// A field is `None` where the file's version lacks it.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectRecord {
    pub position: Vec3,
    pub rotation: Vec3,
    pub scale: Option<Vec3>,
    pub legacy_id: u16,
    pub name: Option<Vec<u8>>,
    pub guid: Option<Uuid>,
    pub origin: Option<u8>,
    pub instance_id: Option<u32>,
    pub palette: Option<Uuid>,
    pub material_index: Option<i32>,
    /// Any byte but 0 is true.
    pub culling_allowed: Option<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BuildablesFile {
    pub version: u8,
    /// In file order, blanks included.
    pub records: Vec<Placed<BuildableRecord>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BuildableRecord {
    pub position: Vec3,
    pub rotation: Vec3,
    pub item_id: u16,
}

impl ObjectsFile {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        let version = cursor.version(0..=NEWEST_VERSION)?;
        let owner = cursor.when(version == 2, |cursor| cursor.u64("the owner"))?;
        let next_instance_id =
            cursor.when(version >= FIRST_VERSION_WITH_IDS, |cursor| cursor.u32("the next instance id"))?;
        let (records, unread) = if version == 0 {
            (Vec::new(), cursor.bytes(cursor.remaining(), "the rest")?.to_vec())
        } else {
            (read_grid(cursor, |cursor| ObjectRecord::read(cursor, version))?, Vec::new())
        };
        Ok(Self { version, owner, next_instance_id, records, unread })
    }
}

impl ObjectRecord {
    pub(crate) fn read(cursor: &mut Cursor<'_>, version: u8) -> Result<Self, Error> {
        Ok(Self {
            position: cursor.vec3("an object's position")?,
            rotation: cursor.vec3("an object's rotation")?,
            scale: cursor.when(version >= 4, |cursor| cursor.vec3("an object's scale"))?,
            legacy_id: cursor.u16("an object's asset id")?,
            name: cursor
                .when(matches!(version, 6..=9), |cursor| cursor.blob("an object's name").map(Vec::from))?,
            guid: cursor.when(version >= 8, |cursor| cursor.guid("an object's GUID"))?,
            origin: cursor.when(version >= 7, |cursor| cursor.u8("an object's origin"))?,
            instance_id: cursor
                .when(version >= FIRST_VERSION_WITH_IDS, |cursor| cursor.u32("an object's instance id"))?,
            palette: cursor.when(version >= 11, |cursor| cursor.guid("an object's palette"))?,
            material_index: cursor.when(version >= 11, |cursor| cursor.i32("an object's material"))?,
            culling_allowed: cursor.when(version >= 12, |cursor| cursor.u8("an object's culling flag"))?,
        })
    }

    /// Writes the fields that `version` has, with defaults for those that the record lacks.
    pub(crate) fn write(&self, out: &mut Vec<u8>, version: u8) {
        put_vec3(out, self.position);
        put_vec3(out, self.rotation);
        if version >= 4 {
            put_vec3(out, self.scale.unwrap_or(Vec3::ONE));
        }
        out.extend(self.legacy_id.to_le_bytes());
        if matches!(version, 6..=9) {
            let name = self.name.as_deref().unwrap_or_default();
            let length = u8::try_from(name.len()).unwrap_or(u8::MAX);
            out.push(length);
            out.extend(&name[..usize::from(length)]);
        }
        if version >= 8 {
            put_guid(out, self.guid.unwrap_or_default());
        }
        if version >= 7 {
            out.push(self.origin.unwrap_or(0));
        }
        if version >= FIRST_VERSION_WITH_IDS {
            out.extend(self.instance_id.unwrap_or(0).to_le_bytes());
        }
        if version >= 11 {
            put_guid(out, self.palette.unwrap_or_default());
            out.extend(self.material_index.unwrap_or(-1).to_le_bytes());
        }
        if version >= 12 {
            out.push(self.culling_allowed.unwrap_or(1));
        }
    }

    /// A blank fills a place in its cell, and is no object.
    pub fn is_blank(&self) -> bool {
        self.legacy_id == 0 && self.guid.unwrap_or_default().is_nil()
    }
}

impl BuildablesFile {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        let version = cursor.version(1..=NEWEST_VERSION)?;
        Ok(Self { version, records: read_grid(cursor, BuildableRecord::read)? })
    }
}

impl BuildableRecord {
    pub(crate) fn read(cursor: &mut Cursor<'_>) -> Result<Self, Error> {
        Ok(Self {
            position: cursor.vec3("a buildable's position")?,
            rotation: cursor.vec3("a buildable's rotation")?,
            item_id: cursor.u16("a buildable's item id")?,
        })
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        put_vec3(out, self.position);
        put_vec3(out, self.rotation);
        out.extend(self.item_id.to_le_bytes());
    }

    pub fn is_blank(&self) -> bool {
        self.item_id == 0
    }
}

fn put_vec3(out: &mut Vec<u8>, vector: Vec3) {
    out.extend(vector.to_array().map(f32::to_le_bytes).as_flattened());
}

fn put_guid(out: &mut Vec<u8>, guid: Uuid) {
    out.extend(16_u16.to_le_bytes());
    out.extend(guid.to_bytes_le());
}
