//! A finished level (GEN-35): plain data that previews, tests and maps read.
//!
//! Lengths are whole centimetres. `x` points right, `z` forward and `y` up. The origin is the middle of the
//! elevator's tile, and nothing lies further out than [`WORLD_REACH`].
//!
//! Zones, tiles, areas, doors, things and items each have an `id`, which is their index in their list.

mod contents;
mod report;
mod rooms;
mod space;

pub use contents::{Item, ItemKind, Latch, Thing, ThingKind};
pub use report::{Note, NoteCode, Opening, Report};
pub use rooms::{Area, Door, DoorKind, Floor, Layer, Lock, Stairs, Tile, Wall, WallKind, Zone};
pub use space::{Bounds, Facing, Point};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Goes up whenever equal inputs would give another level.
pub const GENERATOR_VERSION: u32 = 1;

/// The version of a level's JSON form.
pub const LEVEL_FORMAT: u32 = 1;

/// Centimetres in a metre.
pub const METRE: i32 = 100;

/// How far a level may reach from the origin along `x` and `z`.
pub const WORLD_REACH: i32 = 4096 * METRE;

/// Everything that the generator built.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Level {
    /// [`LEVEL_FORMAT`].
    pub format: u32,
    /// [`GENERATOR_VERSION`].
    pub generator_version: u32,
    /// The expedition's id, such as `41/B1`.
    pub expedition: String,
    /// The expedition's display name.
    pub name: String,
    /// The floor's name (GEN-15).
    pub floor: String,
    pub kit_name: String,
    pub kit_hash: String,
    pub seeds: Seeds,
    /// The side of a grid cell. Cell `[0, 0]` is centred on the origin.
    pub cell_size: i32,
    /// Main layer first, each layer in the order of its file.
    pub zones: Vec<Zone>,
    pub tiles: Vec<Tile>,
    pub areas: Vec<Area>,
    /// Where one can stand. Floors never overlap in plan, and two that touch are joined unless a wall or a
    /// door stands between them.
    pub floors: Vec<Floor>,
    pub walls: Vec<Wall>,
    /// Every link between two areas, open arches included.
    pub doors: Vec<Door>,
    pub stairs: Vec<Stairs>,
    /// Function objects, then props, then lights.
    pub things: Vec<Thing>,
    pub items: Vec<Item>,
    /// An order in which the zones' doors can be opened. Where keys are too few for all, it leaves some out.
    pub opening_order: Vec<Opening>,
    pub report: Report,
}

impl Level {
    /// The canonical bytes: compact JSON, with fields in the order of their declaration.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a level holds only strings, integers and lists")
    }

    /// The SHA-256 of the canonical bytes, in hexadecimal.
    pub fn hash(&self) -> String {
        format!("{:x}", Sha256::digest(self.to_bytes()))
    }
}

/// The seeds of one build (GEN-7, GEN-9). GEN-42 says what each may move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seeds {
    /// BuildSeed: rooms, doors and names.
    pub build: i32,
    pub function_marker_offset: i32,
    pub standard_marker_offset: i32,
    pub light_offset: i32,
    /// HostIDSeed: only [`Thing::look`].
    pub host: i32,
    /// SessionSeed: which items lie where.
    pub session: i32,
}
