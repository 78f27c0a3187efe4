//! A player, as the rules see one.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::{
    entity::{Skin, Target},
    ids::{AssetId, PlayerId},
    inventory::{Inventory, Page},
};

/// Where a player's feet are, and which way they face.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    pub position: Vec3,
    /// Degrees: 0 faces +z, 90 faces +x.
    pub yaw: f32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Player {
    /// Empty when a game server acts for no player.
    pub id: PlayerId,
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
    /// What they last opened. Its lock may have lapsed since.
    pub open: Option<Open>,
    /// By the asset whose skins an item uses (STORE-10).
    pub skins: BTreeMap<AssetId, Skin>,
    /// Storage that hooks have opened for them, by name.
    pub virtual_storage: BTreeMap<String, Page>,
    pub hook_data: Vec<u8>,
}

/// What is on a player's page 7.
#[derive(Clone, Debug, PartialEq)]
pub struct Open {
    pub target: Target,
    pub is_trunk: bool,
    /// The virtual storage that a hook opened in the target's place. It takes no lock.
    pub virtual_storage: Option<String>,
}
