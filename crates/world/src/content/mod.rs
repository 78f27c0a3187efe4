//! What a map is made of: its catalogue, loot, terrain and settings.
//!
//! [`Content`] is stored with the map through serde, so the names of these fields and variants are a
//! stored format: a new field needs a default, and none may be renamed.

mod appearance;
mod catalogue;
mod check;
mod fittings;
mod from_above;
mod level;
mod level_files;
mod level_items;
mod loot;
mod objects;
mod placeholders;
mod settings;
mod terrain;

use std::collections::BTreeMap;

pub use appearance::*;
pub use catalogue::*;
pub use check::*;
pub use fittings::*;
pub use from_above::*;
pub use level::*;
pub use level_files::*;
pub use level_items::*;
pub use loot::*;
pub use objects::*;
pub use placeholders::*;
use serde::{Deserialize, Serialize};
pub use settings::*;
pub use terrain::*;

use crate::space::{OrientedBox, Volume};

/// Everything an import stores. A map folder and a world pack both load into this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    pub settings: Settings,
    pub catalogue: Catalogue,
    pub loot_tables: Vec<LootTable>,
    pub loot_points: Vec<LootPoint>,
    pub player_spawns: Vec<PlayerSpawn>,
    pub places: Vec<NamedPlace>,
    pub safezones: Vec<Volume>,
    /// Solid shapes that items land on and that block sight.
    pub boxes: Vec<OrientedBox>,
    pub objects: Vec<LevelObject>,
    pub buildables: Vec<Buildable>,
    /// By the id of their buildable.
    pub furnishings: BTreeMap<u64, Furnishing>,
    pub loose_items: Vec<LooseItem>,
    pub level_files: LevelFiles,
    pub terrain: Terrain,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
    /// Odd records of the source, which take no part in play.
    pub set_aside: Vec<SetAside>,
}

impl Content {
    /// Where players start on a map with no spawns.
    pub fn middle(&self) -> PlayerSpawn {
        PlayerSpawn { position: glam::Vec3::Y * self.terrain.height_at(0.0, 0.0).unwrap_or(0.0), yaw: 0.0 }
    }
}

/// A record that could not be used, kept so that nothing is lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetAside {
    pub file: String,
    /// The record and its values, for people.
    pub record: String,
    pub cause: String,
}
