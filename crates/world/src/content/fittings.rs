//! What sets one of a map's buildables apart from others of its kind: a name, locks and contents (GEN-30).

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::NamedPlace;
use crate::{
    ids::{AssetId, ItemId},
    item::{Item, State},
    loot::FULL_QUALITY,
};

pub const MAX_NAME_BYTES: usize = 128;
/// The most locks on one door.
pub const MAX_LOCKS: usize = 16;
/// The most fixed items in one container, and the most loose ones in one region.
pub const MAX_FURNISHED_ITEMS: usize = 900;

/// What a buildable's entity is made with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Furnishing {
    pub fitting: Fitting,
    /// For a container.
    pub items: Vec<FixedItem>,
}

/// Marks an entity as a fixed part of its level, which nobody can damage, salvage or own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fitting {
    pub name: String,
    /// The named place that it is in, or the two that a door joins.
    pub places: Vec<String>,
    /// A door loses each as it is undone.
    pub locks: Vec<Lock>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lock {
    /// Only a game server undoes it.
    Event,
    Key(Key),
}

impl Lock {
    pub fn key(&self) -> Option<&Key> {
        match self {
            Self::Event => None,
            Self::Key(key) => Some(key),
        }
    }
}

/// What fits a lock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub asset: AssetId,
    /// The state that the item must have. If empty, any will do.
    #[serde(with = "serde_bytes")]
    pub state: Vec<u8>,
    pub used_up: bool,
    /// The machine that takes the item, if the door itself does not.
    pub site: Option<NamedPlace>,
}

impl Key {
    pub(crate) fn is_met_by(&self, item: &Item) -> bool {
        item.asset == self.asset && (self.state.is_empty() || self.state[..] == item.state[..])
    }
}

/// An item of which nothing is rolled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FixedItem {
    pub asset: AssetId,
    pub amount: u32,
    #[serde(with = "serde_bytes")]
    pub state: Vec<u8>,
}

impl FixedItem {
    pub(crate) fn make(&self, id: ItemId) -> Item {
        let state = State::from_slice(&self.state);
        Item { id, asset: self.asset, amount: self.amount, quality: FULL_QUALITY, state, moves: 0 }
    }
}

/// An item that is laid on the ground once, even in an arena.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LooseItem {
    pub item: FixedItem,
    pub position: Vec3,
}
