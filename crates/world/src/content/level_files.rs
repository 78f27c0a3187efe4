//! What it takes, besides the objects themselves, to write a map's files again byte for byte.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::LevelObject;
use crate::space::RegionId;

/// Where a record stands in its file. Records are written by cell, then by `order`, then by id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileSlot {
    /// The index of the cell it was read from, which need not be the region of its position. Without one, it
    /// is written in that region.
    pub cell: Option<u16>,
    /// An import counts the file's records from 0, so its orders are below [`Self::FIRST_NEW_ORDER`].
    pub order: u64,
}

impl FileSlot {
    pub const FIRST_NEW_ORDER: u64 = 1 << 32;

    /// The end of its region's list (OBJ-8), for one that was added or crossed a border. `count` must rise
    /// from one call to the next.
    pub fn last(count: u64) -> Self {
        Self { cell: None, order: Self::FIRST_NEW_ORDER.saturating_add(count) }
    }

    /// The cell of a record with this slot at `position`.
    pub fn cell_at(self, position: Vec3) -> Option<RegionId> {
        self.cell.map_or_else(|| RegionId::containing(position), |cell| RegionId::from_index(cell.into()))
    }
}

/// What an object's record held that its other fields do not. No rule reads it, and no edit changes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AsRead {
    /// The asset's name, in versions 6 to 9.
    #[serde(with = "serde_bytes")]
    pub name: Vec<u8>,
    /// Its id in the file, if an earlier record had the same.
    pub repeated_id: Option<u32>,
    /// An origin byte above 2.
    pub odd_origin: Option<u8>,
    /// A culling byte above 1.
    pub odd_culling: Option<u8>,
    /// It is from `Level.hierarchy`, which is never written.
    pub from_hierarchy: bool,
}

/// The files that a map's objects came from. It belongs with those objects: replace both, or neither.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LevelFiles {
    /// `Level/Objects.dat`, if the map had it.
    pub objects: Option<LevelFile>,
    /// `Level/Buildables.dat`, if the map had it.
    pub buildables: Option<LevelFile>,
    /// The objects of `Level.hierarchy` as they were imported, so that an export can tell what was edited.
    pub hierarchy: Vec<LevelObject>,
    /// One more than the last id that a world pack gave; 0 if it placed no object.
    pub counter_of_pack: u32,
}

impl LevelFiles {
    /// The file's counter (OBJ-4), or what it would be in a version without one. Real ids may be above it.
    pub fn counter(&self) -> u32 {
        self.objects.as_ref().map_or(1, |file| file.counter).max(self.counter_of_pack)
    }

    /// The ids of records that are written back but are no objects. A new object must not take one.
    pub fn reserved_ids(&self) -> impl Iterator<Item = u32> {
        self.objects.iter().flat_map(|file| &file.kept).filter_map(|record| record.id)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LevelFile {
    pub version: u8,
    /// In version 2 of `Objects.dat`.
    pub owner: u64,
    /// Of `Objects.dat`. Before version 9, one more than the number of its records.
    pub counter: u32,
    /// Its blanks, and the records that were set aside.
    pub kept: Vec<KeptRecord>,
    /// What follows the version byte in version 0, which nothing reads.
    #[serde(with = "serde_bytes")]
    pub unread: Vec<u8>,
}

/// A record that takes no part in play.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptRecord {
    pub slot: FileSlot,
    /// Its instance id, stated or implied. A blank or a buildable has none.
    pub id: Option<u32>,
    /// As in the file, so that no encoding can change a NaN.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}
