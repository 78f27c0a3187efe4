//! Which shard should hold which regions. Nothing here does I/O.
//!
//! [`Roles`] says who serves a map, [`cut`] shares the curve among them, and [`rebalance`] says when load
//! alone is a reason to do that again.

mod balance;
mod curve;
mod cuts;
mod load;
mod pool;
mod roles;

use std::{collections::BTreeMap, ops::Range};

pub use balance::{Pause, is_busy, is_lopsided, rebalance};
pub use curve::CURVE;
pub use cuts::cut;
pub use load::{Load, Loot, MEMORY_MS, Weights};
pub use pool::Pool;
pub use roles::{Roles, Shard};
use worldkeep_api::routes::LeaseId;
use worldkeep_world::space::RegionId;

/// A stretch of [`CURVE`], and who should hold it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub lease: LeaseId,
    pub curve: Range<usize>,
}

/// That of one map.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// In order. None is empty, and together they are the whole curve, if there are any.
    pub runs: Vec<Run>,
    /// Shards that keep the content loaded and get no regions, in order of id.
    pub standing_by: Vec<LeaseId>,
    /// Regions that go to a shard with a run, whoever's run they are in.
    pub pins: BTreeMap<RegionId, LeaseId>,
}

impl Placement {
    pub fn run_of(&self, lease: LeaseId) -> Option<&Run> {
        self.runs.iter().find(|run| run.lease == lease)
    }

    pub fn pinned_to(&self, lease: LeaseId) -> impl Iterator<Item = RegionId> {
        self.pins.iter().filter(move |&(_, &holder)| holder == lease).map(|(&region, _)| region)
    }

    /// All that the shard of `run` should hold.
    pub fn regions(&self, run: &Run) -> impl Iterator<Item = RegionId> {
        let free = CURVE[run.curve.clone()].iter().copied().filter(|region| !self.pins.contains_key(region));
        free.chain(self.pinned_to(run.lease))
    }

    /// The sum of `amounts` for the shard of each run.
    pub fn totals(&self, amounts: &BTreeMap<RegionId, f64>) -> Vec<f64> {
        let mut totals = vec![0.0; self.runs.len()];
        for (&region, amount) in amounts {
            let run = match self.pins.get(&region) {
                Some(&lease) => self.runs.iter().position(|run| run.lease == lease),
                None => Some(self.runs.partition_point(|run| run.curve.end <= curve::position(region))),
            };
            if let Some(total) = run.and_then(|run| totals.get_mut(run)) {
                *total += amount;
            }
        }
        totals
    }
}

#[cfg(test)]
mod tests;
