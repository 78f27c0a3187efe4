//! What is built or parked in the world: barricades, structures and vehicles.

use glam::{DAffine3, Vec3};

use crate::{
    content::{Fitting, Lock},
    ids::{AssetId, EntityId, PlayerId},
    inventory::Page,
    item::Item,
    player::Player,
    space::{RegionId, rotation_of},
    time::MapTime,
};

/// The most state bytes that a barricade can carry.
pub const MAX_ENTITY_STATE_BYTES: usize = 4096;
/// The most that hooks can keep on one player or entity.
pub const MAX_HOOK_DATA_BYTES: usize = 4096;
/// The most cells along one side of a trunk.
pub const MAX_TRUNK_SIDE: u16 = 255;
/// The longest tags or properties of a [`Skin`].
pub const MAX_SKIN_TEXT_BYTES: usize = 255;

#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub id: EntityId,
    /// The item that it was built from. A vehicle's is a number of the game's, outside the catalogue.
    pub asset: AssetId,
    /// The vehicle that carries it. Its transform is then in the vehicle's frame.
    pub vehicle: Option<EntityId>,
    pub transform: Transform,
    pub health: u32,
    /// Empty for nobody.
    pub owner: PlayerId,
    /// 0 is no group.
    pub group: u64,
    /// When it was last used, from which it decays. `None` never decays.
    pub active: Option<MapTime>,
    pub body: Body,
    /// Whether a live generator, or global electricity, reaches it. Only consumers have this set.
    pub covered: bool,
    /// An operator's word on its power, whatever covers it.
    pub power_override: Option<bool>,
    pub hook_data: Vec<u8>,
    /// What a save said of it that no rule reads, kept for an export.
    pub provenance: Vec<u8>,
    /// Set if it stands for one of the map's buildables, or is a fixture.
    pub link: Option<Link>,
    /// Set if it is a fixed part of its level.
    pub fitting: Option<Box<Fitting>>,
}

/// Ties an entity to the level object that it follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub object: u64,
    /// The version of the object that it last followed.
    pub revision: u64,
    /// A player or game server has changed it or its contents, so edits leave it alone for good.
    pub changed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transform {
    pub position: Vec3,
    /// Euler angles in degrees.
    pub rotation: Vec3,
}

impl Transform {
    pub(crate) fn frame(&self) -> DAffine3 {
        let rotation = rotation_of(self.rotation).as_dquat().normalize();
        DAffine3::from_rotation_translation(rotation, self.position.as_dvec3())
    }
}

/// What an entity is. It is set when the entity is made, and outlasts changes to its asset.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// A barricade that no rule looks into.
    Plain {
        state: Vec<u8>,
    },
    Structure,
    Door {
        open: bool,
    },
    Storage(Storage),
    Generator(Generator),
    Vehicle(Vehicle),
    /// Carries the power of a level object (POWER-12), and is nothing else. Its asset means nothing.
    Fixture,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Storage {
    pub page: Page,
    /// Present if it shows its first item (STORE-9).
    pub display: Option<Display>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Display {
    pub skin: Skin,
    /// x * 16 + y * 4 + z, in quarter turns (STORE-11).
    pub rotation: u8,
}

/// How a player's cosmetics dress one kind of item (STORE-10).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Skin {
    pub id: u16,
    pub mythic: u16,
    /// At most 255 bytes each.
    pub tags: String,
    pub properties: String,
}

/// Fuel is computed from the time, so a running generator needs no ticks (POWER-3).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Generator {
    pub on: bool,
    /// The fuel at `as_of`.
    pub fuel: u16,
    /// How much of the next unit had burned by `as_of`, in milliseconds.
    pub burned_ms: u64,
    pub as_of: MapTime,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vehicle {
    pub trunk: Page,
    /// Whether only its owner and group may open the trunk.
    pub locked: bool,
}

/// An entity, and the region in which to look for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub region: RegionId,
    pub id: EntityId,
}

impl Entity {
    /// A new ownerless entity with no health, which never decays.
    pub fn new(id: EntityId, asset: AssetId, transform: Transform, body: Body) -> Self {
        Self {
            id,
            asset,
            vehicle: None,
            transform,
            health: 0,
            owner: PlayerId::default(),
            group: 0,
            active: None,
            body,
            covered: false,
            power_override: None,
            hook_data: Vec::new(),
            provenance: Vec::new(),
            link: None,
            fitting: None,
        }
    }

    pub fn is_powered(&self) -> bool {
        self.power_override.unwrap_or(self.covered)
    }

    pub fn is_vehicle(&self) -> bool {
        matches!(self.body, Body::Vehicle(_))
    }

    pub fn is_fixture(&self) -> bool {
        matches!(self.body, Body::Fixture)
    }

    /// Whether its asset is an item of the catalogue.
    pub fn is_built(&self) -> bool {
        !self.is_vehicle() && !self.is_fixture()
    }

    /// The id of the buildable that it stands for.
    pub fn buildable(&self) -> Option<u64> {
        self.link.filter(|_| self.is_built()).map(|link| link.object)
    }

    /// What still keeps a door shut (GEN-30).
    pub fn locks(&self) -> &[Lock] {
        self.fitting.as_ref().map_or(&[], |fitting| &fitting.locks)
    }

    /// Whether the two agree in all that a player can change. Power and use are not part of that.
    pub(crate) fn is_in_state_of(&self, other: &Self) -> bool {
        (self.health, &self.owner, self.group, &self.body, self.locks())
            == (other.health, &other.owner, other.group, &other.body, other.locks())
    }

    /// What a display shows (STORE-9).
    pub fn shown_item(&self) -> Option<&Item> {
        match &self.body {
            Body::Storage(Storage { page, display: Some(_) }) => {
                page.items.first().map(|placed| &placed.item)
            }
            _ => None,
        }
    }

    /// Whether the player is its owner or in its group. Nobody is the owner of what is nobody's.
    pub(crate) fn belongs_to(&self, player: &Player) -> bool {
        (!self.owner.is_empty() && self.owner == player.id) || (self.group != 0 && self.group == player.group)
    }

    /// Vehicles never decay.
    pub(crate) fn decays_from(&self) -> Option<MapTime> {
        self.active.filter(|_| !self.is_vehicle())
    }

    /// Whether onlookers would see no difference (STORE-9).
    pub(crate) fn looks_like(&self, other: &Self) -> bool {
        fn shown(entity: &Entity) -> Option<(AssetId, u32, u8, &[u8])> {
            entity.shown_item().map(|item| (item.asset, item.amount, item.quality, &*item.state))
        }
        let outside = |entity: &Self| {
            (entity.transform, entity.health, entity.group, entity.covered, entity.power_override)
        };
        let same_body = match (&self.body, &other.body) {
            (Body::Storage(a), Body::Storage(b)) => a.display == b.display && shown(self) == shown(other),
            (Body::Vehicle(a), Body::Vehicle(b)) => a.locked == b.locked,
            (a, b) => a == b,
        };
        same_body
            && self.owner == other.owner
            && self.fitting == other.fitting
            && self.buildable() == other.buildable()
            && outside(self) == outside(other)
    }

    /// A container's grid, or a vehicle's trunk.
    pub fn contents(&self) -> Option<&Page> {
        match &self.body {
            Body::Storage(Storage { page, .. }) | Body::Vehicle(Vehicle { trunk: page, .. }) => Some(page),
            _ => None,
        }
    }

    pub fn contents_mut(&mut self) -> Option<&mut Page> {
        match &mut self.body {
            Body::Storage(Storage { page, .. }) | Body::Vehicle(Vehicle { trunk: page, .. }) => Some(page),
            _ => None,
        }
    }
}
