//! The layer of level objects, whose regions are kept when they leave and never share an object.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Gap,
    layer::{Contents, Layer, key},
};
use crate::v1::{self, event::Kind};

/// All of a region's level objects and buildables at one version.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectRegion {
    at: v1::RegionVersion,
    objects: BTreeMap<u64, Arc<v1::LevelObject>>,
}

impl ObjectRegion {
    /// Which region this is, and its version.
    pub fn at(&self) -> v1::RegionVersion {
        self.at
    }

    /// What stands in it, in order of id.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = &v1::LevelObject> {
        self.shared().map(Arc::as_ref)
    }

    /// The object with this id.
    pub fn object(&self, id: u64) -> Option<&v1::LevelObject> {
        self.objects.get(&id).map(Arc::as_ref)
    }

    /// An object that has not changed is the same allocation.
    pub(crate) fn shared(&self) -> impl ExactSizeIterator<Item = &Arc<v1::LevelObject>> {
        self.objects.values()
    }
}

impl Contents for ObjectRegion {
    fn empty(at: v1::RegionVersion) -> Self {
        Self { at, objects: BTreeMap::new() }
    }

    fn version(&self) -> v1::RegionVersion {
        self.at
    }

    fn set_version(&mut self, at: v1::RegionVersion) {
        self.at = at;
    }

    fn fill(&mut self, piece: v1::RegionSnapshot) -> bool {
        piece.objects.into_iter().all(|object| self.objects.insert(object.id, object.into()).is_none())
    }

    /// One that is removed may be gone already, because its new region was heard from first.
    fn change(&mut self, change: v1::RegionChange) -> bool {
        for id in change.removed_objects {
            self.objects.remove(&id);
        }
        self.objects.extend(change.objects.into_iter().map(|object| (object.id, object.into())));
        true
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Objects {
    pub regions: Layer<ObjectRegion>,
    /// Where each object of each map was last seen.
    homes: BTreeMap<(u32, u64), v1::Region>,
}

impl Objects {
    pub fn get(&self, map_id: u32, id: u64) -> Option<&v1::LevelObject> {
        self.regions.get(map_id, *self.homes.get(&(map_id, id))?)?.object(id)
    }

    pub fn suspend(&mut self) {
        self.regions.suspend_and_keep();
        self.homes.clear();
    }

    pub fn apply(&mut self, at: v1::RegionVersion, event: Kind) -> Result<(), Gap> {
        let (map, here) = (at.map_id, at.region.unwrap_or_default());
        let changed = match &event {
            Kind::RegionLeft(_) => {
                self.regions.set_aside(key(&at));
                return Ok(());
            }
            Kind::RegionChange(change) => {
                for &id in &change.removed_objects {
                    if self.homes.get(&(map, id)) == Some(&here) {
                        self.homes.remove(&(map, id));
                    }
                }
                Some(change.objects.iter().map(|object| object.id).collect())
            }
            _ => None,
        };
        self.regions.apply(at, event)?;
        let all = || Some(self.regions.get(map, here)?.objects.keys().copied().collect::<Vec<_>>());
        for id in changed.or_else(all).unwrap_or_default() {
            let before = self.homes.insert((map, id), here).filter(|&before| before != here);
            if let Some(region) = before.and_then(|before| self.regions.get_mut((map, before.x, before.z))) {
                region.objects.remove(&id);
            }
        }
        Ok(())
    }
}
