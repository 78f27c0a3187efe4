//! Editing a map's objects and buildables, with undo and redo (OBJ-4 to OBJ-11).
//!
//! A rule gets the map's counters and only the rows that it names, so its cost does not follow the map's
//! size. It returns the rows to write, or a refusal and nothing else.

mod check;
mod draft;
mod edit;
mod history;
mod refusal;
mod replay;

use std::collections::{BTreeMap, BTreeSet};

pub use draft::{Facts, Step, apply};
pub use edit::*;
pub use history::*;
pub use refusal::*;
pub use replay::{Direction, replay};
use serde::{Deserialize, Serialize};

use crate::{
    content::{MAX_RECORDS, MapObject},
    space::RegionId,
};

/// The most objects and buildables that edits can give a map.
pub const MAX_OBJECTS: u64 = MAX_RECORDS as u64;

/// What a map's edits share. Only `objects` ever falls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub revision: u64,
    /// How many objects and buildables there are.
    pub objects: u64,
    /// Above every id that an object has had (OBJ-4).
    pub next_object_id: u64,
    pub next_buildable_id: u64,
    /// How often something has gone to the end of a region's list (OBJ-8).
    pub placings: u64,
}

/// All that an undo puts back. This and [`Change`] are stored through serde.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub object: MapObject,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversion: Option<Conversion>,
    /// Its conversion was undone, so it is not in the map. It stays so that the structure is given back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dormant: bool,
}

impl From<MapObject> for Entry {
    fn from(object: MapObject) -> Self {
        Self { object, conversion: None, dormant: false }
    }
}

/// The structure that a buildable was made from, and whose it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversion {
    pub entity: u64,
    pub owner: String,
    pub group: u64,
}

/// When and where something was added or put back. A buildable gets one barricade for each birth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Birth {
    pub revision: u64,
    pub region: Option<RegionId>,
    /// It takes over a structure, and places nothing if that is gone.
    pub adopt_only: bool,
}

/// What is known of one id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub id: u64,
    /// The revision in which it last changed.
    pub version: u64,
    /// Who changed it last; empty for an import.
    pub editor: String,
    /// Whose edit gave it this value. After an undo, that is not the last editor.
    pub author: String,
    pub birth: Birth,
    /// `None` once it is removed.
    pub entry: Option<Entry>,
}

pub type Rows = BTreeMap<u64, Row>;

impl Row {
    /// The object, if it is in the map.
    pub fn object(&self) -> Option<&MapObject> {
        present(self.entry.as_ref())
    }
}

fn present(entry: Option<&Entry>) -> Option<&MapObject> {
    entry.filter(|entry| !entry.dormant).map(|entry| &entry.object)
}

/// What one step did to one id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub id: u64,
    pub before: Option<Entry>,
    /// The [`Row::author`] of `before`.
    pub author_before: String,
    pub after: Option<Entry>,
}

/// One revision of a map's objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub counters: Counters,
    /// Each once, in order of id.
    pub rows: Vec<Row>,
    /// Those in which something appears, changes or disappears.
    pub regions: BTreeSet<RegionId>,
}

impl Revision {
    /// `counters` are those of the new revision, except for their count of objects.
    fn new(mut counters: Counters, known: &Rows, rows: Vec<Row>) -> Self {
        let mut regions = BTreeSet::new();
        for row in &rows {
            let (before, after) = (known.get(&row.id).and_then(Row::object), row.object());
            counters.objects =
                (counters.objects + u64::from(after.is_some())).saturating_sub(before.is_some().into());
            regions.extend(before.into_iter().chain(after).filter_map(MapObject::region));
        }
        Self { counters, rows, regions }
    }
}
