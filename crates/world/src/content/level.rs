//! What a map's author placed.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::ids::AssetId;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayerSpawn {
    pub position: Vec3,
    /// Degrees: 0 faces +z, 90 faces +x.
    pub yaw: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedPlace {
    pub name: String,
    pub position: Vec3,
}

/// A building or prop. Its kind is found by GUID, else by legacy id, and may be unknown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LevelObject {
    pub id: u32,
    pub guid: Uuid,
    pub legacy_id: u16,
    pub position: Vec3,
    /// Euler angles in degrees.
    pub rotation: Vec3,
    pub scale: Vec3,
}

/// A barricade or structure that a new world starts with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buildable {
    pub asset: AssetId,
    pub position: Vec3,
    /// Euler angles in degrees.
    pub rotation: Vec3,
}
