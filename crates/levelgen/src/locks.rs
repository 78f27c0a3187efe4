//! Locks and keys on the zone graph alone (GEN-30, GEN-31).
//!
//! [`Locks::new`] settles all that no seed may change: which keys exist, repairs included, and where each
//! could lie. [`Locks::place`] then draws one placement.

use serde::{Deserialize, Serialize};

use crate::layout::{Candidate, Expedition, Finding, LayerKind, ZoneId};

/// How much of a level its keys can open. Event locks count as open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opens {
    /// Some zone can never be opened.
    Short,
    /// Each zone can be opened, but not all in one run.
    Choice,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyKind {
    /// Fits only the door into this zone.
    Keycard(ZoneId),
    Cell,
    BulkheadKey,
}

/// Why a key exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The lock on this zone's door brings it.
    Lock(ZoneId),
    /// One of this zone's sure cells.
    Pickup(ZoneId),
    /// One of this layer's bulkhead keys.
    Layer(LayerKind),
    /// Added because this zone's door could never open.
    Repair(ZoneId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub kind: KeyKind,
    pub origin: Origin,
    /// Its place among the keys of the same kind and origin. The three together name its random stream.
    pub position: u32,
    /// Everywhere that it could land, under any seed (GEN-33). A zone may be listed twice.
    pub candidates: Vec<Candidate>,
}

/// One door of an opening order. Keys are positions in [`Locks::keys`], and lie in zones opened earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub zone: ZoneId,
    /// The keycard or cell that the door's lock takes.
    pub key: Option<usize>,
    pub bulkhead_key: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Where each of [`Locks::keys`] lies.
    pub keys: Vec<Candidate>,
    /// A run that opens as many zones as it can. The elevator's zone has no step.
    pub order: Vec<Step>,
    /// The zones that this run leaves shut for want of keys. Another run opens each of them.
    pub shut: Vec<ZoneId>,
}

#[derive(Clone, Debug)]
pub struct Locks {
    /// Every keycard, cell and bulkhead key of the level, sure cells and repairs included.
    pub keys: Vec<Key>,
    /// How open the files allow the level to be, before any repair.
    pub opens: Opens,
    /// The repairs, and a note if there are too few keys for one run.
    pub findings: Vec<Finding>,
}

impl Locks {
    /// The expedition must have passed its check. With `strict`, a level that needs a repair is an error.
    pub fn new(_expedition: &Expedition, _strict: bool) -> Result<Self, Box<Finding>> {
        Err(Box::new(Finding::new(crate::layout::Code::BadValue, "locks cannot be solved yet")))
    }

    /// Draws where each key lies. `draw(key, attempt)` gives a number below `key.candidates.len()`.
    pub fn place(&self, mut draw: impl FnMut(&Key, u32) -> usize) -> Placement {
        let keys = self.keys.iter().map(|key| key.candidates[draw(key, 0)]).collect();
        Placement { keys, order: Vec::new(), shut: Vec::new() }
    }
}
