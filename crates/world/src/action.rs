//! What can be asked of the rules.

use glam::Vec3;

use crate::{
    content::{Garment, Origin, Size},
    entity::{Skin, Target, Transform},
    ids::{AssetId, ItemId, PlayerId},
    inventory::{Cell, PageId},
    item::State,
    player::Pose,
    refusal::Refusal,
    space::RegionId,
};

/// The most steps in one [`Action::Transact`].
pub const MAX_STEPS: usize = 1024;
/// No action makes more new items than this.
pub const MAX_NEW_ITEMS: u64 = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// ITEM-7 to ITEM-11. A stackable item taken automatically tops up the stacks of its kind first.
    Take {
        region: RegionId,
        item: ItemId,
        to: Destination,
    },
    /// INV-10. `amount` splits that many off a stack. `landing` is a game server's own landing point.
    Drop {
        item: ItemId,
        amount: Option<u32>,
        landing: Option<Vec3>,
    },
    /// INV-8. `amount` splits that many off a stack.
    Move {
        item: ItemId,
        amount: Option<u32>,
        to: Destination,
    },
    /// INV-9. Each rotation is the one that item has in its new place.
    Swap {
        first: ItemId,
        first_rotation: u8,
        second: ItemId,
        second_rotation: u8,
    },
    /// Moves as much of one stack as fits onto another. An emptied stack's id is retired.
    Merge {
        item: ItemId,
        onto: ItemId,
    },
    /// INV-11.
    Wear {
        item: ItemId,
    },
    /// INV-11.
    TakeOff {
        garment: Garment,
    },
    /// INV-12, INV-13.
    Die {
        pvp: bool,
    },
    /// Brings a dead player back, at `at` or else at one of the map's spawns.
    Respawn {
        at: Option<Pose>,
    },
    SetStatus {
        arrested: Option<bool>,
        hands_busy: Option<bool>,
        group: Option<u64>,
    },
    /// Steps that all happen, in order, or not at all.
    Transact {
        steps: Vec<Step>,
    },
    /// Replaces the player's cosmetics.
    SetSkins {
        skins: Vec<(AssetId, Skin)>,
    },
    /// A take, drop, move, swap, merge or wear whose items may be on page 7, or go there.
    AtContainer {
        container: Target,
        action: Box<Action>,
    },
    /// Builds a carried item, which is used up. On a vehicle, `transform` is in the vehicle's frame.
    Place {
        item: ItemId,
        transform: Transform,
        vehicle: Option<Target>,
    },
    /// A game server makes an entity from nothing.
    Create(NewEntity),
    /// Something that is done to one entity.
    Use {
        target: Target,
        verb: Verb,
    },
    /// Closes whatever the player has open.
    Close,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewEntity {
    pub kind: NewKind,
    pub asset: AssetId,
    pub transform: Transform,
    pub owner: PlayerId,
    pub group: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NewKind {
    /// A barricade or structure of the catalogue, at full health.
    Barricade {
        vehicle: Option<Target>,
    },
    Vehicle {
        trunk: Size,
        health: u32,
        locked: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verb {
    /// STORE-4 to STORE-7, for a container or a trunk.
    Open {
        quick_grab: bool,
    },
    /// STORE-11, STORE-12.
    RotateDisplay {
        rotation: u8,
    },
    SetDoor {
        open: bool,
    },
    /// Undoes one of a door's locks with a carried item (GEN-30).
    Unlock {
        key: ItemId,
    },
    /// A game server's event, which undoes the lock of a door that takes no key (GEN-30).
    ReleaseLock,
    /// POWER-10.
    SetGenerator {
        on: bool,
    },
    /// POWER-13.
    Pour {
        can: ItemId,
    },
    /// POWER-13.
    Siphon {
        can: ItemId,
    },
    /// Its owner or group takes it back as an item.
    Salvage,
    Damage {
        amount: u32,
    },
    Repair {
        amount: u32,
    },
    /// STORE-13. A vehicle takes its barricades with it.
    Destroy,
    /// For a barricade that no rule looks into.
    SetState {
        state: Vec<u8>,
    },
    SetOwner {
        owner: PlayerId,
        group: u64,
    },
    SetPowerOverride {
        powered: Option<bool>,
    },
    MoveVehicle {
        transform: Transform,
    },
}

impl Verb {
    /// The others are a game server's, and need neither a player nor reach.
    pub fn is_a_players(&self) -> bool {
        matches!(
            self,
            Self::Open { .. }
                | Self::RotateDisplay { .. }
                | Self::SetDoor { .. }
                | Self::Unlock { .. }
                | Self::SetGenerator { .. }
                | Self::Pour { .. }
                | Self::Siphon { .. }
                | Self::Salvage
        )
    }
}

impl Action {
    /// Whether a player may ask for it. The others are a game server's.
    pub fn is_a_players(&self) -> bool {
        match self {
            Self::Drop { landing, .. } => landing.is_none(),
            Self::AtContainer { action, .. } => action.is_a_players(),
            Self::Use { verb, .. } => verb.is_a_players(),
            Self::Take { .. } | Self::Move { .. } | Self::Swap { .. } | Self::Merge { .. } => true,
            Self::Wear { .. } | Self::TakeOff { .. } | Self::Place { .. } | Self::Close => true,
            Self::Die { .. } | Self::Respawn { .. } | Self::SetStatus { .. } | Self::SetSkins { .. } => false,
            Self::Transact { .. } | Self::Create(_) => false,
        }
    }

    /// Whether it is about a player. The others may be run with a default [`Player`](crate::player::Player).
    pub fn needs_player(&self) -> bool {
        match self {
            Self::Create(_) => false,
            Self::Use { verb, .. } => verb.is_a_players(),
            Self::Transact { steps } => !steps.iter().all(|step| matches!(step, Step::Spawn { .. })),
            _ => true,
        }
    }

    /// The region whose ground this action may touch, for a player at `pose`.
    pub fn region(&self, pose: Pose) -> Result<Option<RegionId>, Refusal> {
        match self {
            Self::Take { region, .. } => Ok(Some(*region)),
            Self::Drop { landing, .. } => region_at(landing.unwrap_or(pose.position)).map(Some),
            Self::Wear { .. } | Self::TakeOff { .. } | Self::Die { .. } => region_at(pose.position).map(Some),
            Self::Respawn { at: Some(at) } => region_at(at.position).map(|_| None),
            Self::Transact { steps } => region_of_steps(steps, pose),
            Self::AtContainer { container: target, .. }
            | Self::Use { target, .. }
            | Self::Place { vehicle: Some(target), .. }
            | Self::Create(NewEntity { kind: NewKind::Barricade { vehicle: Some(target) }, .. }) => {
                Ok(Some(target.region))
            }
            Self::Place { transform, .. } | Self::Create(NewEntity { transform, .. }) => {
                region_at(transform.position).map(Some)
            }
            Self::SetSkins { .. }
            | Self::Close
            | Self::Move { .. }
            | Self::Swap { .. }
            | Self::Merge { .. }
            | Self::Respawn { at: None }
            | Self::SetStatus { .. } => Ok(None),
        }
    }
}

fn region_at(point: Vec3) -> Result<RegionId, Refusal> {
    RegionId::containing(point).ok_or(Refusal::OutsideWorld)
}

fn region_of_steps(steps: &[Step], pose: Pose) -> Result<Option<RegionId>, Refusal> {
    let mut of_spawns = None;
    let mut may_drop = false;
    for step in steps {
        match step {
            Step::Spawn { position, .. } => {
                let region = region_at(*position)?;
                if *of_spawns.get_or_insert(region) != region {
                    return Err(Refusal::OtherRegion);
                }
            }
            Step::Grant { drop_if_full, .. } => may_drop |= drop_if_full,
            // The item may be a worn bag, whose contents then spill.
            Step::Consume { .. } => may_drop = true,
            Step::Change { .. } => {}
        }
    }
    match of_spawns {
        None if may_drop => region_at(pose.position).map(Some),
        region => Ok(region),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// INV-6.
    Automatic,
    /// The first free place of a page (INV-5).
    Page(PageId),
    /// INV-4.
    Cell(PageId, Cell),
    /// Page 7: at this cell, or else the first free place.
    Container(Option<Cell>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A new item on the ground (ITEM-3 to ITEM-6).
    Spawn { item: NewItem, position: Vec3, placement: Placement, play_effect: bool },
    /// A new item for the player. With `drop_if_full` it is a forced add (INV-7).
    Grant { item: NewItem, to: Destination, drop_if_full: bool },
    /// Destroys a carried or worn item, or takes `amount` from it and destroys it at zero.
    Consume { item: ItemId, amount: Option<u32> },
    /// Sets fields of a carried or worn item.
    Change { item: ItemId, amount: Option<u32>, quality: Option<u8>, state: Option<State> },
}

/// Fields that are `None` follow from the asset and the origin (LOOT-11 to LOOT-13).
#[derive(Clone, Debug, PartialEq)]
pub struct NewItem {
    pub asset: AssetId,
    pub origin: Origin,
    pub amount: Option<u32>,
    pub quality: Option<u8>,
    pub state: Option<State>,
}

/// How a spawned item finds its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Shifted a little, then landed (ITEM-3, ITEM-5).
    Narrow,
    /// Shifted more, then landed.
    Wide,
    /// Exactly at the position.
    Exact,
}
