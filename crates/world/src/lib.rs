//! The rules of a Worldkeep world.
//!
//! Nothing here knows of I/O, clocks, protobuf or SQL. A rule takes the state, the time and a seeded
//! generator, and returns what it changed, so a ten-minute despawn is an instant test.

pub mod action;
pub mod content;
pub mod effects;
pub mod ids;
pub mod inventory;
pub mod item;
pub mod player;
pub mod refusal;
pub mod region;
pub mod space;
pub mod time;

pub use glam::{Quat, Vec3};

/// The generator behind every random choice. Its sequence for a seed is the same on all platforms.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;
