//! One map's barricades, structures and vehicles on one shard, found by id, region, deadline or place.

mod links;
mod locks;
mod roster;
mod space;

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, Vec3};

pub use self::locks::LOCK_PERIOD;
use self::{locks::Locks, space::Presence};
pub(crate) use self::{roster::Roster, space::Space};
use crate::{
    Map,
    effects::{CloseReason, Closed, EntityChange},
    entity::{Body, Entity},
    ids::EntityId,
    space::RegionId,
    time::MapTime,
};

pub const MAX_ENTITIES_PER_REGION: usize = 65_535;
pub const MAX_ENTITIES_PER_VEHICLE: usize = 1024;

/// The entities of the regions that a shard holds, and outlines of their neighbours. Rules see them all,
/// but change only those in the region of the action.
#[derive(Clone, Debug, Default)]
pub struct Entities {
    slots: BTreeMap<EntityId, Box<Slot>>,
    rosters: BTreeMap<RegionId, Roster>,
    /// A vehicle, which may not be here yet, and a barricade on it.
    cargo: BTreeSet<(EntityId, EntityId)>,
    /// A level object, and an entity that is linked to it.
    links: BTreeSet<(u64, EntityId)>,
    space: Space,
    locks: Locks,
}

#[derive(Clone, Debug)]
struct Slot {
    entity: Entity,
    region: RegionId,
    /// Kept, because the content that it was worked out from may have been replaced since.
    runs_dry_at: Option<MapTime>,
    /// Whether it is a consumer on a vehicle whose power no rule has worked out yet.
    is_unwired: bool,
    /// Whether it may have to follow its level object.
    is_behind: bool,
}

impl Entities {
    /// Adds an entity, or replaces the one with its id. A vehicle may come before or after its barricades,
    /// whose power the region's next upkeep checks (POWER-5).
    pub fn insert(&mut self, map: &Map, region: RegionId, entity: Entity) {
        let is_unwired = entity.vehicle.is_some() && map.needs_power(&entity);
        self.store(map, region, entity, is_unwired);
    }

    /// Removes just this one, and its lock without notice. A vehicle's barricades stay, with no position.
    pub fn remove(&mut self, id: EntityId) -> Option<Entity> {
        let entity = self.unlist(id)?.entity;
        self.locks.remove(id);
        for id in self.cargo_ids(id).into_iter().chain([id]) {
            self.space.set(id, None);
        }
        Some(entity)
    }

    /// Forgets a region. Its locks lapse.
    pub fn remove_region(&mut self, region: RegionId) -> Vec<Closed> {
        let ids: Vec<_> = self.in_region(region).map(|entity| entity.id).collect();
        let closed = ids.iter().filter_map(|&id| self.closing(id, CloseReason::Lapsed)).collect();
        for id in ids {
            self.remove(id);
        }
        closed
    }

    /// Works out shapes, deadlines and links again, for a new map. Locks stay.
    pub fn reindex(&mut self, map: &Map) {
        let old = std::mem::take(self);
        self.locks = old.locks;
        for slot in old.slots.into_values() {
            self.insert(map, slot.region, slot.entity);
        }
    }

    pub fn get(&self, id: EntityId) -> Option<&Entity> {
        self.slots.get(&id).map(|slot| &slot.entity)
    }

    pub fn region_of(&self, id: EntityId) -> Option<RegionId> {
        self.slots.get(&id).map(|slot| slot.region)
    }

    /// By rising id.
    pub fn in_region(&self, region: RegionId) -> impl Iterator<Item = &Entity> {
        self.roster(region).into_iter().flat_map(Roster::members).filter_map(|id| self.get(id))
    }

    /// The barricades on a vehicle, by rising id.
    pub fn on_vehicle(&self, vehicle: EntityId) -> impl Iterator<Item = &Entity> {
        let pairs = self.cargo.range((vehicle, EntityId(0))..=(vehicle, EntityId(u64::MAX)));
        pairs.filter_map(|&(_, id)| self.get(id))
    }

    /// Its place in the world. A barricade whose vehicle is not here has none.
    pub fn position_of(&self, id: EntityId) -> Option<Vec3> {
        Some(self.frame_of(self.get(id)?)?.translation.as_vec3())
    }

    /// Takes the power service's word on a consumer in the world. The rules wire those on vehicles.
    pub fn set_covered(&mut self, map: &Map, id: EntityId, covered: bool) -> Option<EntityChange> {
        let Slot { entity, region, .. } = self.slots.get_mut(&id)?.as_mut();
        if entity.covered == covered || entity.vehicle.is_some() || !map.needs_power(entity) {
            return None;
        }
        entity.covered = covered;
        let region = Some(*region);
        self.locate(map, id);
        Some(EntityChange { id, from: region, to: region, visible: true })
    }

    pub(crate) fn roster(&self, region: RegionId) -> Option<&Roster> {
        self.rosters.get(&region)
    }

    pub(crate) fn count_in(&self, region: RegionId) -> usize {
        self.roster(region).map_or(0, |roster| roster.members().len())
    }

    pub(crate) fn space(&self) -> &Space {
        &self.space
    }

    /// From the entity's own frame to the world's.
    pub(crate) fn frame_of(&self, entity: &Entity) -> Option<DAffine3> {
        let own = entity.transform.frame();
        entity.vehicle.map_or(Some(own), |vehicle| Some(self.get(vehicle)?.transform.frame() * own))
    }

    /// Stores what a rule has made or changed.
    pub(crate) fn put(&mut self, map: &Map, region: RegionId, entity: Entity) {
        let is_unwired = self.slots.get(&entity.id).is_some_and(|slot| slot.is_unwired);
        self.store(map, region, entity, is_unwired);
    }

    /// Files an entity under another region.
    pub(crate) fn transfer(&mut self, id: EntityId, region: RegionId) {
        if let Some(slot) = self.unlist(id) {
            self.list(Slot { region, ..slot });
        }
    }

    /// Notes that the power of a vehicle's barricades is up to date.
    pub(crate) fn mark_wired(&mut self, vehicle: EntityId) {
        for id in self.cargo_ids(vehicle) {
            if self.slots[&id].is_unwired
                && let Some(slot) = self.unlist(id)
            {
                self.list(Slot { is_unwired: false, ..slot });
            }
        }
    }

    fn store(&mut self, map: &Map, region: RegionId, entity: Entity, is_unwired: bool) {
        let id = entity.id;
        let has_moved = self.unlist(id).is_none_or(|old| old.entity.transform != entity.transform);
        let runs_dry_at = match (&entity.body, map.catalogue().generator(entity.asset)) {
            (Body::Generator(generator), Some(kind)) => generator.runs_dry_at(kind),
            _ => None,
        };
        let is_behind = self.is_behind(map, region, &entity);
        self.list(Slot { entity, region, runs_dry_at, is_unwired, is_behind });
        self.locate(map, id);
        if has_moved {
            self.cargo_ids(id).into_iter().for_each(|id| self.locate(map, id));
        }
    }

    fn cargo_ids(&self, vehicle: EntityId) -> Vec<EntityId> {
        self.on_vehicle(vehicle).map(|entity| entity.id).collect()
    }

    fn list(&mut self, slot: Slot) {
        self.rosters.entry(slot.region).or_default().add(&slot);
        self.cargo.extend(slot.entity.vehicle.map(|vehicle| (vehicle, slot.entity.id)));
        self.links.extend(slot.entity.link.map(|link| (link.object, slot.entity.id)));
        self.slots.insert(slot.entity.id, Box::new(slot));
    }

    fn unlist(&mut self, id: EntityId) -> Option<Slot> {
        let slot = self.slots.remove(&id)?;
        let roster = self.rosters.get_mut(&slot.region).expect("every entity is on its region's roster");
        roster.remove(&slot);
        if roster.members().len() == 0 {
            self.rosters.remove(&slot.region);
        }
        if let Some(vehicle) = slot.entity.vehicle {
            self.cargo.remove(&(vehicle, id));
        }
        if let Some(link) = slot.entity.link {
            self.links.remove(&(link.object, id));
        }
        Some(*slot)
    }

    fn locate(&mut self, map: &Map, id: EntityId) {
        let presence = self
            .get(id)
            .and_then(|entity| Presence::of(entity, map.kind_of(entity)?, self.frame_of(entity)?));
        self.space.set(id, presence);
    }
}
