//! The rules of a Worldkeep world.
//!
//! Nothing here knows of I/O, clocks, protobuf or SQL. A rule takes the state, the time and a seeded
//! generator, and returns what it changed, so a ten-minute despawn is an instant test.

pub mod action;
pub mod content;
pub mod editing;
pub mod effects;
pub mod entities;
pub mod entity;
mod fuel;
mod grid;
pub mod hooks;
pub mod ids;
pub mod inventory;
pub mod item;
pub mod level;
pub mod limits;
mod loot;
mod map;
pub mod packed;
pub mod player;
pub mod refusal;
pub mod region;
mod rules;
pub mod space;
pub mod time;

pub use content::InvalidContent;
pub use glam::{Quat, Vec3};
pub use map::Map;
pub use rules::{act, confiscation};
pub use uuid::Uuid;

/// The generator behind every random choice. Its sequence for a seed is the same on all platforms.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// What a rule needs besides the state that it changes.
pub struct Context<'a> {
    pub map: &'a Map,
    pub now: time::MapTime,
    pub rng: &'a mut Rng,
    pub ids: &'a mut ids::IdPool,
    pub entities: &'a mut entities::Entities,
    pub hooks: &'a mut dyn hooks::Hooks,
}
