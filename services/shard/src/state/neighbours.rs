//! What rules must see across a shard's border: walls that block sight, and radiators that block loot.

use std::collections::BTreeSet;

use worldkeep_api::routes::{MapId, RegionKey};
use worldkeep_runtime::feed::Update;
use worldkeep_world::{ids::EntityId, space::RegionId};

use super::{Output, Shard};

impl Shard {
    /// The held regions of a map have changed, and with them its border.
    pub(super) fn follow_neighbours(&mut self, map: MapId) {
        let extent = self.routes.maps.get(&map).map(|route| route.extent).unwrap_or_default();
        let served = self.served(map);
        let around = served
            .regions
            .keys()
            .flat_map(|region| region.around(1))
            .filter(|&region| extent.contains(region));
        let border: BTreeSet<RegionId> =
            around.filter(|region| !served.regions.contains_key(region)).collect();
        for &region in served.neighbours.difference(&border) {
            served.entities.remove_region(region);
        }
        served.neighbours = border;
        self.follow_borders();
    }

    pub(super) fn follow_borders(&mut self) {
        let borders = self.maps.iter().flat_map(|(&map, served)| {
            served.neighbours.iter().map(move |&region| RegionKey { map, region })
        });
        self.outputs.push_back(Output::Follow(self.routes.clone(), borders.collect()));
    }

    pub fn handle_neighbour(&mut self, update: Update) {
        let region = update.key.region;
        let Some(served) =
            self.maps.get_mut(&update.key.map).filter(|served| served.neighbours.contains(&region))
        else {
            return;
        };
        if update.whole {
            served.entities.remove_region(region);
        }
        for id in update.removed.into_iter().map(EntityId) {
            if served.entities.region_of(id) == Some(region) {
                served.entities.remove(id);
            }
        }
        for outline in update.entities.iter().filter_map(|entity| entity.outline().ok()) {
            // A vehicle may have arrived here before the neighbour's last word on it.
            if [Some(outline.id), outline.vehicle]
                .into_iter()
                .flatten()
                .all(|id| served.holding(id).is_none())
            {
                served.insert(region, outline);
            }
        }
    }
}
