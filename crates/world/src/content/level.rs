//! The points that a map's author marked.

use glam::Vec3;
use serde::{Deserialize, Serialize};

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
