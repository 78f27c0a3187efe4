//! The entities that follow level objects, and which of them are behind.

use super::{Entities, Slot};
use crate::{Map, entity::Entity, ids::EntityId, space::RegionId};

impl Entities {
    /// Notes what a change to a level object means for its entities. Returns their regions.
    pub fn recheck(&mut self, map: &Map, object: u64) -> Vec<RegionId> {
        let ids: Vec<_> = self.linked_to(object).map(|(_, entity)| entity.id).collect();
        let mut regions = Vec::new();
        for id in ids {
            let slot = self.unlist(id).expect("only listed entities are linked");
            regions.push(slot.region);
            let is_behind = self.is_behind(map, slot.region, &slot.entity);
            self.list(Slot { is_behind, ..slot });
        }
        regions
    }

    pub(crate) fn linked_to(&self, object: u64) -> impl Iterator<Item = (RegionId, &Entity)> {
        let pairs = self.links.range((object, EntityId(0))..=(object, EntityId(u64::MAX)));
        pairs.map(|(_, id)| &self.slots[id]).map(|slot| (slot.region, &slot.entity))
    }

    /// Another fixture of the same object. A region makes one that is missing, which may only be on its way.
    pub(crate) fn twin_of(&self, map: &Map, region: RegionId, entity: &Entity) -> Option<&Entity> {
        let is_known = |entity: &Entity| entity.link.is_some_and(|link| link.revision <= map.revision());
        let link = entity.link.filter(|_| entity.is_fixture() && is_known(entity))?;
        self.linked_to(link.object)
            .find(|&(at, other)| at == region && other.id != entity.id && is_known(other))
            .map(|(_, twin)| twin)
    }

    pub(super) fn is_behind(&self, map: &Map, region: RegionId, entity: &Entity) -> bool {
        map.level().step_for(entity).is_some() || self.twin_of(map, region, entity).is_some()
    }
}
