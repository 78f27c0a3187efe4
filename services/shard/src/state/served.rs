//! What a shard has of one map.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use rand::Rng as _;
use worldkeep_api::{
    internal,
    routes::{MapId, RegionKey},
    v1,
};
use worldkeep_hooks::Script;
use worldkeep_world::{
    Context, Map,
    entities::Entities,
    entity::Entity,
    hooks::{Hooks, NoHooks},
    ids::{EntityId, PlayerId},
    region::Region,
    space::RegionId,
    time::MapTime,
};

use super::{Shard, containers::Viewer, holding::Claims, subscriptions::Published};
use crate::clock::MapClock;

pub struct ServedMap {
    /// `None` until the content and the level objects have loaded. No region is claimed before.
    pub map: Option<Map>,
    pub clock: MapClock,
    pub regions: BTreeMap<RegionId, HeldRegion>,
    /// Those of `regions`, and read-only outlines of those of `neighbours`.
    pub entities: Entities,
    /// Other shards' regions that border on held ones.
    pub neighbours: BTreeSet<RegionId>,
    /// Regions that reflect a newer revision of the level objects than `map` has.
    pub ahead: BTreeSet<RegionId>,
    /// When each region next has work.
    pub deadlines: BTreeSet<(MapTime, RegionId)>,
    /// Where to say that a player's container has closed.
    pub viewers: BTreeMap<PlayerId, Viewer>,
    pub claims: Claims,
    script: Option<Script>,
    /// What `script` was made from.
    hooks: Option<internal::Hooks>,
}

pub struct HeldRegion {
    pub region: Region,
    pub epoch: u64,
    /// By `v1::Layer`.
    pub layers: [Published; 2],
    /// Its row, as last loaded or written.
    pub stored: internal::RegionRow,
    /// Its entry in `deadlines`.
    pub deadline: Option<MapTime>,
}

impl ServedMap {
    pub fn new(lease_period: Duration) -> Self {
        Self {
            map: None,
            clock: MapClock::new(lease_period),
            regions: BTreeMap::new(),
            entities: Entities::default(),
            neighbours: BTreeSet::new(),
            ahead: BTreeSet::new(),
            deadlines: BTreeSet::new(),
            viewers: BTreeMap::new(),
            claims: Claims::default(),
            script: None,
            hooks: None,
        }
    }

    /// Brings a region's entry in `deadlines` up to date.
    pub fn schedule(&mut self, id: RegionId) {
        let (Some(map), Some(held)) = (&self.map, self.regions.get_mut(&id)) else { return };
        let deadline = held.region.next_deadline(map, &self.entities);
        let previous = std::mem::replace(&mut held.deadline, deadline);
        if previous != deadline {
            previous.map(|time| self.deadlines.remove(&(time, id)));
            self.deadlines.extend(deadline.map(|time| (time, id)));
        }
    }

    /// Looks a region over, once it or the map has loaded.
    pub fn review(&mut self, id: RegionId) {
        let (Some(map), Some(held)) = (&self.map, self.regions.get_mut(&id)) else { return };
        held.region.recheck_fixtures(map);
        self.ahead.extend(held.region.is_ahead_of(map).then_some(id));
        self.schedule(id);
    }

    /// The held region that an entity is in. An outline is in none.
    pub fn holding(&self, id: EntityId) -> Option<RegionId> {
        self.entities.region_of(id).filter(|region| self.regions.contains_key(region))
    }

    pub fn insert(&mut self, region: RegionId, entity: Entity) {
        if entity.is_vehicle() && self.regions.contains_key(&region) {
            // An outline of what it once carried must not ride on, and be written as if it were real.
            let carried = self.entities.on_vehicle(entity.id).map(|carried| carried.id);
            for outline in carried.filter(|&id| self.holding(id).is_none()).collect::<Vec<_>>() {
                self.entities.remove(outline);
            }
        }
        self.entities.insert(self.map.as_ref().expect("entities come after the content"), region, entity);
    }

    pub fn show(&self, entity: &Entity) -> v1::Entity {
        v1::Entity::new(
            entity,
            &self.map.as_ref().expect("entities come after the content").content().catalogue,
        )
    }
}

impl Shard {
    pub(super) fn served(&mut self, map: MapId) -> &mut ServedMap {
        self.maps.get_mut(&map).expect("a map is kept while anything of it is held or on the way")
    }

    pub(super) fn held(&mut self, key: RegionKey) -> Option<&mut HeldRegion> {
        self.maps.get_mut(&key.map)?.regions.get_mut(&key.region)
    }

    /// Gives a rule what it needs of a map whose content is loaded.
    pub(super) fn run_rule<T>(
        &mut self,
        map: MapId,
        region: Option<RegionId>,
        rule: impl FnOnce(&mut Context, Option<&mut Region>) -> T,
    ) -> T {
        let served = self.maps.get_mut(&map).expect("rules run on served maps");
        let _span;
        let hooks: &mut dyn Hooks = match &mut served.script {
            Some(script) => {
                _span = tracing::warn_span!("hooks", map).entered();
                script.refill();
                script
            }
            None => &mut NoHooks,
        };
        let mut context = Context {
            map: served.map.as_ref().expect("rules run on loaded content"),
            now: served.clock.time(self.now),
            rng: &mut self.rng,
            ids: &mut self.ids,
            entities: &mut served.entities,
            hooks,
        };
        rule(
            &mut context,
            region.and_then(|region| served.regions.get_mut(&region)).map(|held| &mut held.region),
        )
    }

    /// Swaps in the script that the routes name, between two actions. `afresh` does so even if it is the same.
    pub(super) fn load_hooks(&mut self, id: MapId, afresh: bool) {
        let hooks = self.routes.maps.get(&id).and_then(|route| route.hooks.as_ref());
        let Some(served) = self.maps.get_mut(&id).filter(|served| afresh || served.hooks.as_ref() != hooks)
        else {
            return;
        };
        let Some(map) = &served.map else { return };
        served.hooks = hooks.cloned();
        let load = |hooks: &internal::Hooks| {
            Script::new(&hooks.script, hooks.allow_on_error, &map.content().catalogue, self.rng.random())
        };
        match hooks.map(load).transpose() {
            Ok(script) => served.script = script,
            Err(error) => {
                tracing::error!("the hooks of map {id} do not load, so those before them stay: {error}")
            }
        }
    }
}
