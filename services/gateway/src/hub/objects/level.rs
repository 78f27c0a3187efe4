//! A copy of one map's objects, each encoded once, with its appearance.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use prost::Message;
use rustc_hash::FxHashMap;
use worldkeep_api::{
    internal,
    routes::{Channel, MapId, RegionKey},
    v1,
};
use worldkeep_world::space::RegionId;

use crate::hub::frames;

const OBJECTS_PER_PIECE: usize = 200;

/// What one revision did, ready to be applied. Making it is the costly part, and needs no lock.
pub struct Revision {
    placed: Vec<(u64, RegionId, Bytes)>,
    removed: Vec<u64>,
    versions: Vec<(RegionId, u64)>,
}

impl Revision {
    /// `dress` fills in an object's appearance. To clients, a dormant row is one that is gone.
    pub fn new(change: internal::ObjectChange, dress: impl Fn(&mut v1::LevelObject)) -> Self {
        let (mut placed, mut removed) = (Vec::new(), change.removed);
        for row in change.rows {
            let Some(mut object) = row.object else { continue };
            match RegionId::from_index(row.region).filter(|_| !row.dormant) {
                Some(region) => {
                    dress(&mut object);
                    placed.push((object.id, region, object.encode_to_vec().into()));
                }
                None => removed.push(object.id),
            }
        }
        let version = |row: &internal::ObjectRegion| Some((RegionId::from_index(row.region)?, row.version));
        Self { placed, removed, versions: change.regions.iter().filter_map(version).collect() }
    }
}

/// What clients are to hear of a revision.
#[derive(Default)]
pub struct News {
    /// Regions that only gain come first, so that an object is in its new one before it leaves the old.
    pub changes: Vec<(RegionId, Bytes)>,
    /// The borders that objects crossed: from where, to where.
    pub crossings: BTreeSet<(RegionId, RegionId)>,
    /// Regions whose version did not rise by one, which no change can describe.
    pub jumped: Vec<RegionId>,
}

pub struct Level {
    map: MapId,
    /// The version of the catalogue.
    epoch: u64,
    /// By region index.
    regions: Vec<Region>,
    homes: FxHashMap<u64, RegionId>,
}

#[derive(Default)]
struct Region {
    version: u64,
    objects: BTreeMap<u64, Bytes>,
    /// The events of its snapshot, once a stream has needed them.
    snapshot: Vec<Bytes>,
}

#[derive(Default)]
struct Difference {
    version: Option<u64>,
    removed: Vec<u64>,
    placed: Vec<Bytes>,
}

impl Level {
    /// `whole` places every object.
    pub fn new(map: MapId, epoch: u64, whole: Revision) -> Self {
        let regions = RegionId::all().map(|_| Region::default()).collect();
        let mut level = Self { map, epoch, regions, homes: FxHashMap::default() };
        for (id, region, encoded) in whole.placed {
            level.homes.insert(id, region);
            level.region_mut(region).objects.insert(id, encoded);
        }
        whole.versions.into_iter().for_each(|(region, version)| level.region_mut(region).version = version);
        level
    }

    pub fn at(&self, region: RegionId) -> v1::RegionVersion {
        let channel = Channel { key: RegionKey { map: self.map, region }, layer: v1::Layer::Objects };
        channel.at(self.region(region).version, self.epoch)
    }

    /// Objects are compared too, because a database that went back in time uses its versions again.
    pub fn agrees_with(&self, other: &Self, region: RegionId) -> bool {
        self.at(region) == other.at(region) && self.region(region).objects == other.region(region).objects
    }

    pub fn snapshot(&mut self, id: RegionId) -> &[Bytes] {
        let at = Some(self.at(id));
        let region = self.region_mut(id);
        if region.snapshot.is_empty() {
            let objects: Vec<&Bytes> = region.objects.values().collect();
            let pieces = objects.len().div_ceil(OBJECTS_PER_PIECE).max(1) as u32;
            let mut chunks = objects.chunks(OBJECTS_PER_PIECE);
            region.snapshot.extend((0..pieces).map(|piece| {
                let piece = v1::RegionSnapshot { at, piece, pieces, ..Default::default() };
                frames::object_piece(&piece, chunks.next().unwrap_or_default())
            }));
        }
        &region.snapshot
    }

    /// Costs what the revision changed, whatever the size of the map.
    pub fn apply(&mut self, revision: Revision) -> News {
        let (mut news, mut differences) = (News::default(), BTreeMap::<RegionId, Difference>::new());
        for id in revision.removed {
            if let Some(home) = self.homes.remove(&id) {
                self.region_mut(home).objects.remove(&id);
                differences.entry(home).or_default().removed.push(id);
            }
        }
        for (id, region, encoded) in revision.placed {
            if let Some(before) = self.homes.insert(id, region).filter(|&before| before != region) {
                self.region_mut(before).objects.remove(&id);
                differences.entry(before).or_default().removed.push(id);
                news.crossings.insert((before, region));
            }
            self.region_mut(region).objects.insert(id, encoded.clone());
            differences.entry(region).or_default().placed.push(encoded);
        }
        for (region, version) in revision.versions {
            differences.entry(region).or_default().version = Some(version);
        }
        let mut differences = Vec::from_iter(differences);
        differences.sort_by_key(|(_, difference)| !difference.removed.is_empty());
        for (id, Difference { version, removed, placed }) in differences {
            let region = self.region_mut(id);
            let follows = version == Some(region.version + 1);
            region.version = version.unwrap_or(region.version);
            region.snapshot.clear();
            if follows {
                let change = v1::RegionChange {
                    at: Some(self.at(id)),
                    removed_objects: removed,
                    ..Default::default()
                };
                news.changes.push((id, frames::object_change(&change, &Vec::from_iter(&placed))));
            } else {
                news.jumped.push(id);
            }
        }
        news
    }

    fn region(&self, id: RegionId) -> &Region {
        &self.regions[id.index() as usize]
    }

    fn region_mut(&mut self, id: RegionId) -> &mut Region {
        &mut self.regions[id.index() as usize]
    }
}
