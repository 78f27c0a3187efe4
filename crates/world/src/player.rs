//! A player, as the rules see one.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::{
    effects::{Cause, Effects, Place},
    entities::Entities,
    entity::{Skin, Target},
    ids::{AssetId, PlayerId},
    inventory::{Inventory, Page},
};

/// The most [`Player::skins`].
pub const MAX_SKINS: usize = 256;
const EYE_HEIGHT_METRES: f32 = 1.75;

/// Where a player's feet are, and which way they face.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    pub position: Vec3,
    /// Degrees: 0 faces +z, 90 faces +x.
    pub yaw: f32,
}

impl Pose {
    pub fn eyes(&self) -> Vec3 {
        self.position + Vec3::Y * EYE_HEIGHT_METRES
    }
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

impl Player {
    /// Their page 7, unless its lock is no longer theirs.
    pub fn container<'a>(&'a self, entities: &'a Entities) -> Option<&'a Page> {
        let Open { target, virtual_storage, .. } = self.open.as_ref()?;
        match virtual_storage {
            Some(name) => self.virtual_storage.get(name),
            None => {
                entities.get(target.id)?.contents().filter(|_| entities.opener(target.id) == Some(&self.id))
            }
        }
    }

    /// What a wipe does: destroys all that they have, and leaves them alive and free. Their group and
    /// cosmetics belong to the game, not to a world, and stay.
    pub fn start_afresh(&mut self) -> Effects {
        let mut effects = Effects::default();
        let stored = self.virtual_storage.values().flat_map(|page| &page.items).map(|placed| &placed.item);
        for item in self.inventory.items().chain(stored) {
            effects.record(&mut item.clone(), item.amount, Place::Player, Place::Nowhere, Cause::MapEnded);
        }
        let Self { id, pose, group, skins, .. } = std::mem::take(self);
        *self = Self { id, pose, group, skins, ..Self::default() };
        effects
    }

    /// About how large all their items are when encoded.
    pub fn estimated_bytes(&self) -> usize {
        self.inventory.estimated_bytes()
            + self.virtual_storage.values().map(Page::estimated_bytes).sum::<usize>()
    }
}

/// What is on a player's page 7.
#[derive(Clone, Debug, PartialEq)]
pub struct Open {
    pub target: Target,
    pub is_trunk: bool,
    /// The virtual storage that a hook opened in the target's place. It takes no lock.
    pub virtual_storage: Option<String>,
}
