//! The entities of one region, in the orders in which timers want them.

use std::collections::BTreeSet;

use super::Slot;
use crate::{
    entity::Body,
    ids::{EntityId, PlayerId},
    time::MapTime,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Roster {
    members: BTreeSet<EntityId>,
    /// Barricades, then structures. The key is last use and not decay, so that new settings apply.
    by_use: [BTreeSet<(MapTime, EntityId)>; 2],
    by_owner: BTreeSet<(PlayerId, MapTime, EntityId)>,
    running_dry: BTreeSet<(MapTime, EntityId)>,
    unwired: BTreeSet<EntityId>,
    behind: BTreeSet<EntityId>,
}

impl Roster {
    pub fn members(&self) -> impl ExactSizeIterator<Item = EntityId> {
        self.members.iter().copied()
    }

    /// The structure or barricade that has gone unused longest, and since when.
    pub fn longest_unused(&self, structure: bool) -> Option<(MapTime, EntityId)> {
        self.by_use[usize::from(structure)].first().copied()
    }

    /// What `owner` has not used since `time`, longest unused first.
    pub fn unused_since(&self, owner: &PlayerId, time: MapTime) -> impl Iterator<Item = EntityId> {
        let key = |time| (owner.clone(), time, EntityId(0));
        self.by_owner.range(key(MapTime(0))..key(time)).map(|&(.., id)| id)
    }

    pub fn next_to_run_dry(&self) -> Option<(MapTime, EntityId)> {
        self.running_dry.first().copied()
    }

    pub fn next_unwired(&self) -> Option<EntityId> {
        self.unwired.first().copied()
    }

    pub fn next_behind(&self) -> Option<EntityId> {
        self.behind.first().copied()
    }

    pub(super) fn add(&mut self, Slot { entity, runs_dry_at, is_unwired, is_behind, .. }: &Slot) {
        self.members.insert(entity.id);
        self.unwired.extend(is_unwired.then_some(entity.id));
        self.behind.extend(is_behind.then_some(entity.id));
        self.running_dry.extend(runs_dry_at.map(|at| (at, entity.id)));
        if let Some(active) = entity.decays_from() {
            self.by_use[usize::from(entity.body == Body::Structure)].insert((active, entity.id));
            self.by_owner.insert((entity.owner.clone(), active, entity.id));
        }
    }

    pub(super) fn remove(&mut self, Slot { entity, runs_dry_at, .. }: &Slot) {
        self.members.remove(&entity.id);
        self.unwired.remove(&entity.id);
        self.behind.remove(&entity.id);
        if let Some(at) = *runs_dry_at {
            self.running_dry.remove(&(at, entity.id));
        }
        if let Some(active) = entity.decays_from() {
            self.by_use[usize::from(entity.body == Body::Structure)].remove(&(active, entity.id));
            self.by_owner.remove(&(entity.owner.clone(), active, entity.id));
        }
    }
}
