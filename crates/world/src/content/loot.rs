//! Loot tables, and the points where they are rolled.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::ids::AssetId;

/// A weighted choice among items and other tables (LOOT-9).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpawnTable {
    pub entries: Vec<SpawnEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpawnEntry {
    pub target: SpawnTarget,
    pub weight: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpawnTarget {
    Item(AssetId),
    /// An index into the catalogue's spawn tables.
    Table(u32),
    /// A missing target, which keeps its share of the odds.
    Nothing,
}

/// What a loot point rolls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LootTable {
    pub name: String,
    pub source: LootSource,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LootSource {
    /// LOOT-9.
    Spawn(SpawnTarget),
    /// LOOT-10. Unknown items, and tiers left empty without them, are gone already.
    Tiers(Vec<Tier>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tier {
    /// This tier's own share, from 0 to 1.
    pub chance: f32,
    pub items: Vec<AssetId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LootPoint {
    pub position: Vec3,
    /// An index into the map's loot tables.
    pub table: u32,
}
