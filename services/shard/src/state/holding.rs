//! Takes and lets go of regions, as the placement says.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use worldkeep_api::{
    internal::{self, notice},
    routes::{MapId, RegionKey},
};
use worldkeep_world::{
    Map,
    item::GroundItem,
    region::{Region, Timers},
    space::RegionId,
    time::MapTime,
};

use super::{Origin, Output, Shard};
use crate::clock::MapClock;

/// How soon to claim again a region that its last holder has not let go of yet.
const CLAIM_INTERVAL: Duration = Duration::from_millis(50);

/// A map that this shard has, or is to have, regions of.
pub struct ServedMap {
    /// `None` until the content has loaded. No region is claimed before.
    pub map: Option<Map>,
    pub clock: MapClock,
    pub regions: BTreeMap<RegionId, HeldRegion>,
    /// When each region next has work.
    pub deadlines: BTreeSet<(MapTime, RegionId)>,
    content_version: u64,
    loading_content: bool,
    /// Held in the database, with their items on the way.
    loading: BTreeSet<RegionId>,
    /// Whether what is held may differ from the placement.
    unsettled: bool,
    /// `None` while a claim is on its way.
    next_claim: Option<Duration>,
}

pub struct HeldRegion {
    pub region: Region,
    pub version: u64,
    pub epoch: u64,
    pub subscribers: Vec<Origin>,
    /// Its entry in `deadlines`.
    deadline: Option<MapTime>,
}

pub struct LoadedRegion {
    pub id: RegionId,
    pub row: internal::RegionRow,
    pub items: Vec<GroundItem>,
}

impl ServedMap {
    fn new(lease_period: Duration) -> Self {
        Self {
            map: None,
            clock: MapClock::new(lease_period),
            regions: BTreeMap::new(),
            deadlines: BTreeSet::new(),
            content_version: 0,
            loading_content: false,
            loading: BTreeSet::new(),
            unsettled: true,
            next_claim: Some(Duration::ZERO),
        }
    }

    /// Brings a region's entry in `deadlines` up to date.
    pub fn schedule(&mut self, id: RegionId) {
        let (Some(map), Some(held)) = (&self.map, self.regions.get_mut(&id)) else { return };
        let deadline = held.region.next_deadline(map);
        let previous = std::mem::replace(&mut held.deadline, deadline);
        if previous != deadline {
            previous.map(|time| self.deadlines.remove(&(time, id)));
            self.deadlines.extend(deadline.map(|time| (time, id)));
        }
    }
}

impl Shard {
    /// New routes: starts on maps that are new here, and on new versions of their content.
    pub(super) fn note_placement(&mut self) {
        for (&id, route) in &self.routes.maps {
            let placed = |region| self.routes.holder(RegionKey { map: id, region }) == Some(self.lease);
            if !self.maps.contains_key(&id) && !RegionId::all().any(placed) {
                continue;
            }
            let served = self.maps.entry(id).or_insert_with(|| ServedMap::new(self.lease_period));
            served.unsettled = true;
            if !served.loading_content && served.content_version < route.info.content_version {
                served.loading_content = true;
                self.outputs.push_back(Output::LoadContent(id));
            }
        }
    }

    pub(super) fn follow_placement(&mut self) {
        let due =
            |served: &ServedMap| served.unsettled && served.next_claim.is_some_and(|time| time <= self.now);
        let maps: Vec<MapId> =
            self.maps.iter().filter(|(_, served)| due(served)).map(|(&id, _)| id).collect();
        for map in maps {
            self.settle(map);
        }
    }

    fn settle(&mut self, map_id: MapId) {
        let Some(served) = self.maps.get_mut(&map_id).filter(|served| served.map.is_some()) else { return };
        let (mut wanted, mut released) = (Vec::new(), Vec::new());
        for region in RegionId::all() {
            let key = RegionKey { map: map_id, region };
            if self.routes.holder(key) == Some(self.lease) {
                if !served.regions.contains_key(&region) && !served.loading.contains(&region) {
                    wanted.push(region.index());
                }
            } else if let Some(held) = served.regions.remove(&region) {
                held.deadline.map(|time| served.deadlines.remove(&(time, region)));
                released.push(region.index());
                for subscriber in held.subscribers {
                    self.batch.notify(subscriber, notice::Kind::RegionGone(key.at(held.version, held.epoch)));
                }
            }
        }
        if !released.is_empty() {
            self.batch.ask().released_regions.push(internal::RegionSet { map_id, regions: released });
        }
        served.unsettled = !wanted.is_empty();
        if !wanted.is_empty() {
            served.next_claim = None;
            self.batch.ask().claimed_regions.push(internal::RegionSet { map_id, regions: wanted });
        } else if served.regions.is_empty() && served.loading.is_empty() && !served.loading_content {
            self.maps.remove(&map_id);
        }
    }

    pub(super) fn handle_claimed_regions(&mut self, maps: &[MapId], rows: Vec<internal::RegionRow>) {
        for &id in maps {
            let served = self.maps.get_mut(&id).expect("a map is kept while its claim is on the way");
            served.next_claim = Some(self.now + CLAIM_INTERVAL);
            let won: Vec<_> = rows.iter().filter(|row| row.map_id == id).copied().collect();
            if !won.is_empty() {
                served.loading.extend(won.iter().filter_map(|row| RegionId::from_index(row.region)));
                self.outputs.push_back(Output::LoadGround(id, won));
            }
        }
    }

    pub fn handle_ground(&mut self, map: MapId, regions: Vec<LoadedRegion>) {
        let served = self.maps.get_mut(&map).expect("a map is kept while its regions load");
        for LoadedRegion { id, row, items } in regions {
            let timers = Timers { filled: row.filled, last_respawn: MapTime(row.last_respawn_ms) };
            let region = Region::new(id, timers, items);
            let held = HeldRegion {
                region,
                version: row.version,
                epoch: row.epoch,
                subscribers: Vec::new(),
                deadline: None,
            };
            assert!(
                served.loading.remove(&id) && served.regions.insert(id, held).is_none(),
                "a region loaded twice"
            );
            served.clock.not_before(MapTime(row.time_ms));
            served.schedule(id);
        }
        // The placement may have changed meanwhile.
        served.unsettled = true;
    }

    pub fn handle_content(&mut self, id: MapId, version: u64, map: Map) {
        let served = self.maps.get_mut(&id).expect("a map is kept while its content loads");
        (served.map, served.content_version, served.loading_content) = (Some(map), version, false);
        for region in RegionId::all() {
            served.schedule(region);
        }
        self.note_placement();
        self.follow_placement();
    }
}
