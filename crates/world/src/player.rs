//! A player, as the rules see one.

use glam::Vec3;

use crate::inventory::Inventory;

/// Where a player's feet are, and which way they face.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    pub position: Vec3,
    /// Degrees: 0 faces +z, 90 faces +x.
    pub yaw: f32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Player {
    pub pose: Pose,
    pub dead: bool,
    pub arrested: bool,
    /// Holding or selecting something, which leaves no hand for the pickup gesture (ITEM-10).
    pub hands_busy: bool,
    /// 0 is no group.
    pub group: u64,
    /// How many items they have taken from the ground (ITEM-10).
    pub items_found: u64,
    pub inventory: Inventory,
}
