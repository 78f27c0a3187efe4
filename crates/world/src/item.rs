//! One item, and an item on the ground.

use glam::Vec3;
use smallvec::SmallVec;

use crate::{
    ids::{AssetId, ItemId},
    time::MapTime,
};

/// The most state an item can carry.
pub const MAX_STATE_BYTES: usize = 1024;

/// Bytes that only the game gives a meaning. A gun's 18 fit without an allocation.
pub type State = SmallVec<[u8; 24]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub id: ItemId,
    pub asset: AssetId,
    pub amount: u32,
    pub quality: u8,
    pub state: State,
    /// How many ledger moves name this item: 1 once it is created.
    pub moves: u32,
}

impl Item {
    /// About how large the item and its cell are when encoded.
    pub fn estimated_bytes(&self) -> usize {
        48 + self.state.len()
    }
}

/// ITEM-1.
#[derive(Clone, Debug, PartialEq)]
pub struct GroundItem {
    pub item: Item,
    pub position: Vec3,
    /// When it reached the ground.
    pub since: MapTime,
    /// Put here by a player or game server, not by a loot point.
    pub dropped: bool,
}
