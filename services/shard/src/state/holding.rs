//! Takes and lets go of regions, as the placement says.

use std::{collections::BTreeSet, time::Duration};

use worldkeep_api::{
    internal::{self, notice},
    routes::{Channel, MapId, RegionKey},
};
use worldkeep_runtime::telemetry::metrics::shard as metrics;
use worldkeep_world::{
    Map,
    item::GroundItem,
    level::Built,
    region::{Region, Timers},
    space::RegionId,
    time::MapTime,
};

use super::{
    Output, Shard,
    served::{HeldRegion, ServedMap},
    subscriptions::Published,
};

/// How soon to claim again a region that its last holder has not let go of yet.
const CLAIM_INTERVAL: Duration = Duration::from_millis(50);

/// What is on its way for one map.
#[derive(Default)]
pub struct Claims {
    content_version: u64,
    loading_content: bool,
    /// Held in the database, with their items and entities on the way.
    loading: BTreeSet<RegionId>,
    /// Whether what is held is known to match the placement.
    settled: bool,
    claiming: bool,
    not_before: Duration,
}

impl ServedMap {
    /// The map has ended. False if it can be forgotten at once; else `settle` does that.
    pub(super) fn wind_up(&mut self) -> bool {
        (self.claims.settled, self.claims.loading_content) = (false, false);
        self.map.is_some()
    }
}

pub struct LoadedRegion {
    pub id: RegionId,
    pub row: internal::RegionRow,
    pub items: Vec<GroundItem>,
    pub entities: Vec<internal::EntityRow>,
}

impl Shard {
    /// New routes: starts on maps that are new here, and on new versions of their content and hooks.
    pub(super) fn note_placement(&mut self) {
        let routes = self.routes.clone();
        for (&id, route) in &routes.maps {
            if !self.maps.contains_key(&id) && !route.shares.contains_key(&self.lease) {
                continue;
            }
            let claims = &mut self.maps.entry(id).or_insert_with(|| ServedMap::new(self.lease_period)).claims;
            claims.settled = false;
            if !claims.loading_content && claims.content_version < route.info.content_version {
                claims.loading_content = true;
                self.outputs.push_back(Output::LoadContent(id));
            }
            self.load_hooks(id, false);
        }
    }

    pub(super) fn claim_at_once(&mut self) {
        self.maps.values_mut().for_each(|served| served.claims.not_before = Duration::ZERO);
        self.follow_placement();
    }

    pub(super) fn follow_placement(&mut self) {
        let due = |ServedMap { map, claims, .. }: &ServedMap| {
            map.is_some() && !claims.settled && !claims.claiming && claims.not_before <= self.now
        };
        let maps: Vec<MapId> =
            self.maps.iter().filter(|(_, served)| due(served)).map(|(&id, _)| id).collect();
        for map in maps {
            self.settle(map);
        }
    }

    fn settle(&mut self, map_id: MapId) {
        let (mut wanted, mut released, mut heirs) = (Vec::new(), Vec::new(), BTreeSet::new());
        let extent = self.routes.maps.get(&map_id).map(|route| route.extent).unwrap_or_default();
        for region in extent.regions() {
            let key = RegionKey { map: map_id, region };
            let placed = self.routes.holder(key) == Some(self.lease);
            let served = self.served(map_id);
            match (placed, served.regions.contains_key(&region)) {
                (true, false) if !served.claims.loading.contains(&region) => wanted.push(region.index()),
                (false, true) => {
                    self.let_go(key);
                    released.push(region.index());
                    heirs.extend(self.routes.holder(key));
                }
                _ => {}
            }
        }
        if !released.is_empty() {
            self.batch.ask().released_regions.push(internal::RegionSet { map_id, regions: released });
            for address in heirs.iter().filter_map(|heir| self.routes.shards.get(heir)) {
                self.batch.after_commit(Output::Nudge(address.clone()));
            }
            self.follow_neighbours(map_id);
        }
        let has_share =
            self.routes.maps.get(&map_id).is_some_and(|route| route.shares.contains_key(&self.lease));
        let not_before = self.now + CLAIM_INTERVAL;
        let ServedMap { claims, regions, .. } = self.served(map_id);
        (claims.settled, claims.claiming) = (wanted.is_empty(), !wanted.is_empty());
        if !wanted.is_empty() {
            claims.not_before = not_before;
            self.batch.ask().claimed_regions.push(internal::RegionSet { map_id, regions: wanted });
        } else if !has_share && regions.is_empty() && claims.loading.is_empty() && !claims.loading_content {
            self.maps.remove(&map_id);
            self.outputs.push_back(Output::ForgetMap(map_id));
            self.report_soon();
        }
    }

    fn let_go(&mut self, key: RegionKey) {
        self.unlock_region(key);
        let served = self.served(key.map);
        let held = served.regions.remove(&key.region).expect("only a held region is released");
        held.deadline.map(|time| served.deadlines.remove(&(time, key.region)));
        // Its entities stay as outlines, so that a wall does not vanish until the next holder speaks.
        served.neighbours.insert(key.region);
        for (layer, published) in Channel::LAYERS.into_iter().zip(held.layers) {
            let at = Channel { key, layer }.at(published.version, held.epoch);
            published
                .subscribers
                .into_iter()
                .for_each(|subscriber| self.batch.notify(subscriber, notice::Kind::RegionGone(at)));
        }
    }

    pub(super) fn handle_claimed_regions(&mut self, maps: &[MapId], rows: Vec<internal::RegionRow>) {
        for &id in maps {
            let claims = &mut self.served(id).claims;
            claims.claiming = false;
            let won: Vec<_> = rows.iter().filter(|row| row.map_id == id).copied().collect();
            if !won.is_empty() {
                claims.loading.extend(won.iter().filter_map(|row| RegionId::from_index(row.region)));
                self.outputs.push_back(Output::LoadRegions(id, won));
            }
        }
        if !maps.is_empty() {
            // A nudge may have come while the claim was on its way.
            self.follow_placement();
        }
    }

    pub fn handle_regions(&mut self, map: MapId, regions: Vec<LoadedRegion>) {
        metrics::REGION_MOVES.add(regions.len() as u64);
        for LoadedRegion { id, row, items, entities } in regions {
            let built = Built { revision: row.built_revision, next_id: row.built_next_id };
            let timers = Timers { filled: row.filled, built, last_respawn: MapTime(row.last_respawn_ms) };
            let layers = [row.version, row.entities_version]
                .map(|version| Published { version, ..Default::default() });
            let held = HeldRegion {
                region: Region::new(id, timers, items),
                epoch: row.epoch,
                layers,
                stored: row,
                deadline: None,
            };
            let served = self.served(map);
            assert!(
                served.claims.loading.remove(&id) && served.regions.insert(id, held).is_none(),
                "a region loaded twice"
            );
            served.clock.not_before(MapTime(row.time_ms));
            served.neighbours.remove(&id);
            served.entities.remove_region(id);
            self.load_entities(RegionKey { map, region: id }, entities);
            self.served(map).review(id);
        }
        // The placement may have changed meanwhile.
        self.served(map).claims.settled = false;
        self.follow_neighbours(map);
        self.look_for_arrivals();
    }

    pub fn handle_content(&mut self, id: MapId, version: u64, map: Map) {
        if !self.routes.maps.contains_key(&id) {
            return;
        }
        let served = self.served(id);
        served.entities.reindex(&map);
        (served.map, served.claims.content_version, served.claims.loading_content) =
            (Some(map), version, false);
        RegionId::all().for_each(|region| served.review(region));
        self.load_hooks(id, true);
        self.report_soon();
        self.note_placement();
        self.follow_placement();
    }
}
