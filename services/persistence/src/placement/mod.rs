//! Which shard should hold which regions. Nothing here does I/O.

use std::{ops::Range, sync::LazyLock};

use worldkeep_api::routes::LeaseId;
use worldkeep_world::space::{REGION_COUNT, REGIONS_PER_SIDE, RegionId};

/// A region weighs 1, and each of its loot points as much as a whole empty map: players go where loot is.
const LOOT_POINT_WEIGHT: u64 = REGION_COUNT as u64;

/// Every region, along a Hilbert curve, so that any run of them is one compact area.
pub static CURVE: LazyLock<Vec<RegionId>> =
    LazyLock::new(|| (0..REGION_COUNT.into()).map(along_curve).collect());

fn along_curve(mut position: u32) -> RegionId {
    let (mut x, mut z) = (0, 0);
    for side in (0..REGIONS_PER_SIDE.ilog2()).map(|level| 1 << level) {
        // Puts the square so far into one quadrant of a square twice its size, turned so that the ends meet.
        (x, z) = match position % 4 {
            0 => (z, x),
            1 => (x, z + side),
            2 => (x + side, z + side),
            _ => (2 * side - 1 - z, side - 1 - x),
        };
        position /= 4;
    }
    RegionId::new(x, z).expect("the curve stays in the grid")
}

/// A live lease.
pub struct Shard {
    pub lease: LeaseId,
    /// Empty for a shard of the pool.
    pub map: String,
}

/// A stretch of [`CURVE`], and who should hold it.
#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    pub lease: LeaseId,
    pub curve: Range<usize>,
}

/// Shares a map among the shards that name it, or else the pool, in runs of about equal weight.
/// `shards` are oldest first.
pub fn plan(map: &str, shards: &[Shard], loot_points: impl Fn(RegionId) -> u32) -> Vec<Run> {
    let wanted = if shards.iter().any(|shard| shard.map == map) { map } else { "" };
    let servers: Vec<_> = shards.iter().filter(|shard| shard.map == wanted).take(CURVE.len()).collect();
    let weights: Vec<_> =
        CURVE.iter().map(|&region| 1 + u64::from(loot_points(region)) * LOOT_POINT_WEIGHT).collect();
    let mut start = 0;
    let mut runs = Vec::new();
    for (index, shard) in servers.iter().enumerate() {
        let end = start + first_share(&weights[start..], servers.len() - index);
        runs.push(Run { lease: shard.lease, curve: start..end });
        start = end;
    }
    runs
}

/// How many of `weights` come nearest to one of `shares` equal parts, leaving at least one for each part.
fn first_share(weights: &[u64], shares: usize) -> usize {
    let target = weights.iter().sum::<u64>() / shares as u64;
    let mut taken = 0;
    let fitting = weights.iter().take_while(|&&weight| {
        taken += weight;
        taken - weight.div_ceil(2) < target
    });
    fitting.count().clamp(1, weights.len() + 1 - shares)
}

#[cfg(test)]
mod tests;
