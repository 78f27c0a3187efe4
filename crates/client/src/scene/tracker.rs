//! Turns regions on and off, one a frame, and a large one over several frames (CLIENT-12).

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_world::space::RegionId;

use super::Frame;

#[derive(Default)]
pub struct Tracker {
    regions: BTreeMap<RegionId, Tracked>,
    /// The region that is half turned, and the least id that is not yet.
    turning: Option<(RegionId, u64)>,
}

#[derive(Default)]
struct Tracked {
    ids: BTreeSet<u64>,
    is_on: bool,
    /// An object came in that is otherwise.
    is_mixed: bool,
}

impl Tracker {
    pub fn add_region(&mut self, region: RegionId) {
        self.regions.entry(region).or_default();
    }

    pub fn remove_region(&mut self, region: RegionId) {
        self.regions.remove(&region);
        self.turning.take_if(|(turning, _)| *turning == region);
    }

    /// Says whether the object is on: as its region is, or as `keep` says for one that is in the scene already.
    pub fn insert(&mut self, region: RegionId, id: u64, keep: Option<bool>) -> bool {
        let tracked = self.regions.entry(region).or_default();
        tracked.ids.insert(id);
        tracked.is_mixed |= keep == Some(!tracked.is_on);
        keep.unwrap_or(tracked.is_on)
    }

    pub fn remove(&mut self, region: RegionId, id: u64) {
        if let Some(tracked) = self.regions.get_mut(&region) {
            tracked.ids.remove(&id);
        }
    }

    pub fn is_wholly_on(&self, region: RegionId) -> bool {
        self.regions.get(&region).is_some_and(|tracked| tracked.is_on)
            && self.turning.is_none_or(|(turning, _)| turning != region)
    }

    /// The objects to turn on or off in this frame, for regions within `range` to be on.
    pub fn turn(&mut self, frame: &Frame, range: u32) -> Vec<(u64, bool)> {
        self.turning = self.turning.or_else(|| Some((self.choose(frame, range)?, 0)));
        let Some((region, first)) = self.turning else { return Vec::new() };
        let tracked = &self.regions[&region];
        let mut ids = tracked.ids.range(first..).copied();
        let turned = ids.by_ref().take(frame.view.budget()).map(|id| (id, tracked.is_on)).collect();
        self.turning = ids.next().map(|next| (region, next));
        turned
    }

    /// The nearest region that is not as it should be. One with nothing in it takes no frame.
    fn choose(&mut self, frame: &Frame, range: u32) -> Option<RegionId> {
        let mut nearest = None;
        for (&region, tracked) in &mut self.regions {
            let is_wanted = frame.reach(region) <= range;
            if tracked.ids.is_empty() {
                (tracked.is_on, tracked.is_mixed) = (is_wanted, false);
            } else if tracked.is_on != is_wanted || tracked.is_mixed {
                let candidate = (frame.distance_squared(region).to_bits(), region);
                nearest = Some(nearest.map_or(candidate, |nearest| candidate.min(nearest)));
            }
        }
        let (_, region) = nearest?;
        let tracked = self.regions.get_mut(&region)?;
        (tracked.is_on, tracked.is_mixed) = (frame.reach(region) <= range, false);
        Some(region)
    }
}
