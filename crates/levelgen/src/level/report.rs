//! What an author should know of a build, and how to play through it.

use serde::{Deserialize, Serialize};

/// One step of the opening order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opening {
    pub door: u32,
    /// The zone behind the door.
    pub zone: u32,
    /// The items that this step uses. Each lies in the first zone, or in one that an earlier step opened.
    pub items: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// How often the whole level was begun (GEN-28).
    pub level_attempts: u32,
    /// How often each zone was begun in the last of those, by zone id. More than 1 means rebuilt.
    pub zone_attempts: Vec<u32>,
    /// The steps spent on rooms, undone ones included.
    pub room_steps: u32,
    pub notes: Vec<Note>,
}

impl Report {
    pub(crate) fn note(&mut self, code: NoteCode, zone: Option<usize>, message: String) {
        self.notes.push(Note { code, zone: zone.map(|zone| zone as u32), message });
    }
}

/// A place where the level differs from what the files wish for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub code: NoteCode,
    pub zone: Option<u32>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoteCode {
    /// The entrance faces another way than `StartExpansion` asks (GEN-24).
    EntranceMoved,
    /// The zone was undone to make way for another (GEN-28).
    ZoneRebuilt,
    /// A keycard was added in this zone (GEN-31).
    KeycardAdded,
    /// A cell was added in this zone (GEN-31).
    CellAdded,
    /// A bulkhead key was added in this zone (GEN-31).
    BulkheadKeyAdded,
    /// The keys are too few to open every zone in one run (GEN-31).
    TooFewKeys,
    /// Objects stand on free floor, since the zone's markers ran out (GEN-32).
    MarkersRanOut,
    /// Something in the files is not built.
    Skipped,
}
