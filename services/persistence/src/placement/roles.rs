//! Which shards serve a map, and which only keep its content loaded.

use std::collections::BTreeSet;

use worldkeep_api::{
    routes::{LeaseId, MapId},
    v1::MapInfo,
};

use super::{CURVE, Placement};

/// A live lease.
#[derive(Clone, Debug, Default)]
pub struct Shard {
    pub lease: LeaseId,
    /// Empty for a shard of the pool.
    pub map: String,
    pub draining: bool,
    pub ready_maps: BTreeSet<MapId>,
}

#[derive(Debug)]
pub struct Roles {
    /// Those that get regions, oldest first.
    pub serving: Vec<LeaseId>,
    /// Those that are warming or drained, in order of id.
    pub standing_by: Vec<LeaseId>,
}

impl Roles {
    /// `shards` are oldest first.
    pub fn of(map: &MapInfo, shards: &[Shard], before: &Placement) -> Self {
        let own = |shard: &Shard| shard.map == map.name;
        let pooled = |shard: &Shard| shard.map.is_empty();
        let ready = |shard: &Shard| shard.ready_maps.contains(&map.id);
        let served = |shard: &Shard| before.run_of(shard.lease).is_some();
        let has_own = shards.iter().any(|shard| own(shard) && !shard.draining);
        let wanted = |shard: &Shard| !shard.draining && if has_own { own(shard) } else { pooled(shard) };
        let has_wanted = shards.iter().any(wanted);
        // The first of these that any shard meets chooses who serves.
        let choices: [&dyn Fn(&Shard) -> bool; 6] = [
            &|shard| wanted(shard) && ready(shard),
            &|shard| pooled(shard) && !shard.draining && ready(shard),
            &|shard| shard.draining && served(shard) && (ready(shard) || !has_wanted),
            &wanted,
            &own,
            &pooled,
        ];
        let leases = |test: &dyn Fn(&Shard) -> bool| -> Vec<LeaseId> {
            shards.iter().filter(|shard| test(shard)).map(|shard| shard.lease).collect()
        };
        let mut serving = choices.into_iter().map(leases).find(|found| !found.is_empty()).unwrap_or_default();
        serving.truncate(CURVE.len());
        let drained =
            |shard: &Shard| shard.draining && (served(shard) || before.standing_by.contains(&shard.lease));
        let mut standing_by =
            leases(&|shard| (wanted(shard) || drained(shard)) && !serving.contains(&shard.lease));
        standing_by.sort_unstable();
        Self { serving, standing_by }
    }

    /// Whether a shard starts or stops serving, so that the curve must be cut again.
    pub fn differ_from(&self, before: &Placement) -> bool {
        self.serving.len() != before.runs.len()
            || self.serving.iter().any(|&lease| before.run_of(lease).is_none())
    }

    /// The same runs, with these shards standing by, and without the pins that have ended.
    pub fn applied_to(&self, before: &Placement, shards: &[Shard]) -> Placement {
        let mut pins = before.pins.clone();
        pins.retain(|_, lease| {
            self.serving.contains(lease)
                && shards.iter().any(|shard| shard.lease == *lease && !shard.draining)
        });
        Placement { runs: before.runs.clone(), standing_by: self.standing_by.clone(), pins }
    }
}
