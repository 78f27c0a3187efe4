//! Where a map's own script has a say. The rules ask; what answers is not their business.
//!
//! A hook gets the action's draft of the player's and the entity's hook data, so what it writes there is
//! kept only if the action is.

use glam::Vec3;

use crate::{
    action::Destination,
    content::Size,
    effects::Cause,
    entity::{Entity, Transform},
    ids::{AssetId, PlayerId},
    inventory::PageId,
    item::Item,
    player::Player,
    refusal::Refusal,
    space::RegionId,
    time::MapTime,
};

/// The most virtual storages of one player.
pub const MAX_VIRTUAL_STORAGES: usize = 16;
pub const MAX_VIRTUAL_NAME_BYTES: usize = 64;
/// The most cells along one side of a virtual storage.
pub const MAX_VIRTUAL_SIDE: u16 = 255;

/// The action is refused with [`Refusal::Vetoed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Veto;

impl From<Veto> for Refusal {
    fn from(_: Veto) -> Self {
        Self::Vetoed
    }
}

/// Who and what a hook is asked about. It may change their `hook_data`, and nothing else of them.
pub struct Scene<'a> {
    pub now: MapTime,
    /// `None` for loot, timers and a game server's own actions.
    pub player: Option<&'a mut Player>,
    /// The container or barricade that the action is about, if any.
    pub entity: Option<&'a mut Entity>,
}

/// One end of an item's move.
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Ground(Vec3),
    Page(PageId),
    Worn,
    /// The scene's entity.
    Container,
    /// The player's virtual storage of this name.
    Virtual(String),
}

/// A barricade that is about to be placed. A hook may change all but the asset.
#[derive(Clone, Debug, PartialEq)]
pub struct Placing {
    pub asset: AssetId,
    pub transform: Transform,
    pub owner: PlayerId,
    pub group: u64,
}

/// Storage that lives in the player's record, opened in place of a container.
#[derive(Clone, Debug, PartialEq)]
pub struct VirtualStorage {
    pub name: String,
    pub size: Size,
}

/// Each method's default is what happens with no script.
pub trait Hooks {
    /// HOOK-1: before an item reaches the ground, by a drop, a spill, a spawn, a fill or a respawn.
    fn before_spawn(
        &mut self,
        _scene: Scene,
        _item: &Item,
        _cause: Cause,
        _position: &mut Vec3,
    ) -> Result<(), Veto> {
        Ok(())
    }

    /// HOOK-2: before a take, after the distance test.
    fn before_take(
        &mut self,
        _scene: Scene,
        _item: &Item,
        _region: RegionId,
        _to: Destination,
    ) -> Result<(), Veto> {
        Ok(())
    }

    /// HOOK-5: before a container opens or is quick-grabbed, after the access test.
    fn before_open(&mut self, _scene: Scene, _quick_grab: bool) -> Result<Option<VirtualStorage>, Veto> {
        Ok(None)
    }

    /// Whether [`Self::state_rebuilt`] wants to be called. Packing the bytes is not free.
    fn wants_state(&self) -> bool {
        false
    }

    /// HOOK-6: a container has changed, and these are its packed bytes.
    fn state_rebuilt(&mut self, _scene: Scene, _packed: &[u8]) {}

    /// HOOK-7: whether a manual drop may happen. `allowed` is what the asset says.
    fn before_drop(&mut self, _scene: Scene, _item: &Item, allowed: bool) -> Result<bool, Veto> {
        Ok(allowed)
    }

    /// HOOK-7: before a barricade or structure is placed.
    fn before_place(&mut self, _scene: Scene, _placing: &mut Placing) -> Result<(), Veto> {
        Ok(())
    }

    /// HOOK-8: once for each item that a player's action moves, by whatever path.
    fn before_move(&mut self, _scene: Scene, _item: &Item, _from: &End, _to: &End) -> Result<(), Veto> {
        Ok(())
    }
}

/// HOOK-1: where the item goes. A point that is no point is ignored, and any other is held in the region.
pub(crate) fn ask_to_spawn(
    hooks: &mut dyn Hooks,
    scene: Scene,
    item: &Item,
    cause: Cause,
    position: Vec3,
    region: RegionId,
) -> Result<Vec3, Veto> {
    let mut moved = position;
    hooks.before_spawn(scene, item, cause, &mut moved)?;
    Ok(region.clamp(if moved.is_finite() { moved } else { position }))
}

/// A map with no script.
pub struct NoHooks;

impl Hooks for NoHooks {}
