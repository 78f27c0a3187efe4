//! The regions of one layer: how their snapshots, changes and resumptions follow each other.

use std::{collections::BTreeMap, mem};

use super::{Gap, follows};
use crate::v1::{self, event::Kind};

/// A map's id, and a region's x and z.
pub(super) type Key = (u32, u32, u32);

/// What a layer holds of one region. `fill` and `change` say whether the event followed from it.
pub(super) trait Contents {
    fn empty(at: v1::RegionVersion) -> Self;
    fn version(&self) -> v1::RegionVersion;
    fn set_version(&mut self, at: v1::RegionVersion);
    fn fill(&mut self, piece: v1::RegionSnapshot) -> bool;
    fn change(&mut self, change: v1::RegionChange) -> bool;
}

#[derive(Clone, Debug)]
pub(super) struct Layer<R> {
    whole: BTreeMap<Key, R>,
    /// Snapshots that lack pieces, each with the number of the next.
    arriving: BTreeMap<Key, (u32, R)>,
    /// Regions that are held, but that the stream has not confirmed.
    suspended: BTreeMap<Key, R>,
}

impl<R> Default for Layer<R> {
    fn default() -> Self {
        Self { whole: BTreeMap::new(), arriving: BTreeMap::new(), suspended: BTreeMap::new() }
    }
}

impl<R: Contents> Layer<R> {
    pub fn get(&self, map_id: u32, region: v1::Region) -> Option<&R> {
        self.whole.get(&(map_id, region.x, region.z))
    }

    pub fn get_mut(&mut self, key: Key) -> Option<&mut R> {
        self.whole.get_mut(&key)
    }

    pub fn is_suspended(&self, key: Key) -> bool {
        self.suspended.contains_key(&key)
    }

    pub fn all(&self) -> impl ExactSizeIterator<Item = &R> {
        self.whole.values()
    }

    pub fn versions(&self) -> impl Iterator<Item = v1::RegionVersion> {
        self.whole.values().chain(self.suspended.values()).map(R::version)
    }

    pub fn suspend(&mut self) {
        if !self.whole.is_empty() {
            self.suspended = mem::take(&mut self.whole);
        }
        self.arriving.clear();
    }

    /// Suspends the regions that are shown, and keeps those that were suspended on the same maps.
    pub fn suspend_and_keep(&mut self) {
        let shows = |map| self.whole.range((map, 0, 0)..=(map, u32::MAX, u32::MAX)).next().is_some();
        self.suspended.retain(|&(map, ..), _| self.whole.is_empty() || shows(map));
        self.suspended.append(&mut self.whole);
        self.arriving.clear();
    }

    /// Suspends one region.
    pub fn set_aside(&mut self, key: Key) {
        self.suspended.extend(self.whole.remove_entry(&key));
    }

    /// Applies an event about the region `at`.
    pub fn apply(&mut self, at: v1::RegionVersion, event: Kind) -> Result<(), Gap> {
        let followed = match event {
            Kind::RegionSnapshot(piece) => self.add_piece(at, piece),
            Kind::RegionChange(change) => self
                .confirm(at)
                .is_some_and(|(held, region)| follows(held, at.version) && region.change(change)),
            Kind::RegionResumed(_) => self.confirm(at).is_some_and(|(held, _)| held == at.version),
            Kind::RegionLeft(_) => {
                self.forget(key(&at));
                true
            }
            _ => true,
        };
        if followed {
            return Ok(());
        }
        self.forget(key(&at));
        Err(Gap::Region(at))
    }

    fn forget(&mut self, key: Key) {
        self.whole.remove(&key);
        self.arriving.remove(&key);
        self.suspended.remove(&key);
    }

    fn add_piece(&mut self, at: v1::RegionVersion, piece: v1::RegionSnapshot) -> bool {
        let (number, count) = (piece.piece, piece.pieces);
        let begun = self.arriving.remove(&key(&at));
        self.forget(key(&at));
        let mut region = match begun {
            _ if number == 0 => R::empty(at),
            Some((next, region)) if next == number && region.version() == at => region,
            _ => return false,
        };
        if number >= count || !region.fill(piece) {
            return false;
        }
        if number + 1 == count {
            self.whole.insert(key(&at), region);
        } else {
            self.arriving.insert(key(&at), (number + 1, region));
        }
        true
    }

    /// Puts the region at `at`, and returns it with the version that it had.
    fn confirm(&mut self, at: v1::RegionVersion) -> Option<(u64, &mut R)> {
        self.whole.extend(self.suspended.remove_entry(&key(&at)));
        let region = self.whole.get_mut(&key(&at))?;
        let held = region.version().version;
        region.set_version(at);
        Some((held, region))
    }
}

pub(super) fn key(at: &v1::RegionVersion) -> Key {
    let region = at.region.unwrap_or_default();
    (at.map_id, region.x, region.z)
}
