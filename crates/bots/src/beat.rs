//! Where each bot walks: to and fro across a region border, with loot at either end where there is any.
//!
//! The API hides which shard holds what. But placement cuts a Hilbert curve into runs of equal loot, so the
//! more loot lies along the curve between two neighbouring regions, the likelier shards meet there.

use std::collections::BTreeMap;

use glam::Vec3;
use rand::{Rng as _, distr::weighted::WeightedIndex, seq::IndexedRandom};
use worldkeep_world::space::{REGION_COUNT, REGION_METRES, REGIONS_PER_SIDE, RegionId, WORLD_HALF_METRES};

use crate::Rng;

/// Loot further than this from a border is not worth the walk.
const NEAR_METRES: f32 = REGION_METRES / 2.0;
/// How far past a border a beat goes where no loot draws it.
const BEYOND_METRES: f32 = 16.0;
/// How much rather a bot goes to a stretch with loot than to a bare one.
const LOOT_PREFERENCE: f64 = 24.0;
const HALF_SIDE: i32 = REGIONS_PER_SIDE as i32 / 2;
/// The indices of x and z in a point.
const AXES: [usize; 2] = [0, 2];

/// Two points in different regions.
pub(crate) type Beat = [Vec3; 2];

/// One region's length of a border.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stretch {
    /// The axis that crosses it.
    axis: usize,
    /// Where on that axis it is, in regions from the middle.
    line: i32,
    /// Where along the line it starts, in regions from the middle.
    start: i32,
}

impl Stretch {
    fn nearest(point: Vec3, axis: usize) -> Self {
        let regions = point / REGION_METRES;
        Self { axis, line: regions[axis].round() as i32, start: regions[2 - axis].floor() as i32 }
    }

    fn all() -> impl Iterator<Item = Self> {
        let lines =
            AXES.into_iter().flat_map(|axis| (1 - HALF_SIDE..HALF_SIDE).map(move |line| (axis, line)));
        lines.flat_map(|(axis, line)| (-HALF_SIDE..HALF_SIDE).map(move |start| Self { axis, line, start }))
    }

    /// The positions along the curve of the regions on either side.
    fn sides(self) -> [usize; 2] {
        [self.line - 1, self.line].map(|across| {
            let (x, z) = if self.axis == 0 { (across, self.start) } else { (self.start, across) };
            curve_position((x + HALF_SIDE) as u32, (z + HALF_SIDE) as u32)
        })
    }

    fn metres(self) -> f32 {
        self.line as f32 * REGION_METRES
    }

    fn beat(self, loot: &[Vec3], rng: &mut Rng) -> Beat {
        let mut bare = Vec3::ZERO;
        bare[self.axis] = self.metres() + BEYOND_METRES;
        bare[2 - self.axis] = (self.start as f32 + rng.random_range(0.01..0.99)) * REGION_METRES;
        self.beat_from(loot.choose(rng).copied().unwrap_or(bare), loot)
    }

    fn beat_from(self, from: Vec3, loot: &[Vec3]) -> Beat {
        let is_high = |point: Vec3| point[self.axis] >= self.metres();
        let mut beyond = from;
        beyond[self.axis] = self.metres() + if is_high(from) { -BEYOND_METRES } else { BEYOND_METRES };
        let across = loot.iter().copied().filter(|&point| {
            is_high(point) != is_high(from) && (point[self.axis] - self.metres()).abs() >= BEYOND_METRES / 2.0
        });
        let nearest = across.min_by(|a, b| a.distance_squared(beyond).total_cmp(&b.distance_squared(beyond)));
        [from, nearest.filter(|point| point.distance(beyond) < NEAR_METRES).unwrap_or(beyond)]
    }
}

/// A beat for each of `count` bots: a third wherever there is loot, and the rest where shards likely meet.
pub(crate) fn plan(loot: &[Vec3], count: usize, rng: &mut Rng) -> Vec<Beat> {
    let mut near: BTreeMap<Stretch, Vec<Vec3>> = BTreeMap::new();
    for (&point, axis) in loot.iter().flat_map(|point| AXES.map(|axis| (point, axis))) {
        let stretch = Stretch::nearest(point, axis);
        if stretch.metres().abs() < WORLD_HALF_METRES {
            near.entry(stretch).or_default().push(point);
        }
    }
    let (stretches, looted): (Vec<_>, Vec<_>) = (Stretch::all().collect(), near.keys().copied().collect());
    let before = weight_before(loot);
    let promise = stretches.iter().map(|stretch| {
        let [one, other] = stretch.sides().map(|position| before[position]);
        (one - other).powi(2) * if near.contains_key(stretch) { LOOT_PREFERENCE } else { 1.0 }
    });
    let likely = WeightedIndex::new(promise).expect("every region weighs something");
    let beat = |bot: usize| {
        let at_loot = looted.choose(rng).filter(|_| bot.is_multiple_of(3)).copied();
        let stretch = at_loot.unwrap_or_else(|| stretches[rng.sample(&likely)]);
        stretch.beat(near.get(&stretch).map_or(&[], Vec::as_slice), rng)
    };
    (0..count).map(beat).collect()
}

/// A beat from `site` across the nearest border.
pub(crate) fn from_site(site: Vec3) -> Beat {
    let inner = |axis| {
        let stretch = Stretch::nearest(site, axis);
        Stretch { line: stretch.line.clamp(1 - HALF_SIDE, HALF_SIDE - 1), ..stretch }
    };
    let [one, other] = AXES.map(inner);
    let apart = |stretch: Stretch| (site[stretch.axis] - stretch.metres()).abs();
    (if apart(one) < apart(other) { one } else { other }).beat_from(site, &[])
}

/// For each position along the curve, the loot before it. All bare regions together count as one item.
fn weight_before(loot: &[Vec3]) -> Vec<f64> {
    let mut weights = vec![f64::from(REGION_COUNT).recip(); REGION_COUNT.into()];
    for region in loot.iter().copied().filter_map(RegionId::containing) {
        weights[curve_position(region.x(), region.z())] += 1.0;
    }
    weights.into_iter().scan(0.0, |sum, weight| Some(std::mem::replace(sum, *sum + weight))).collect()
}

fn curve_position(mut x: u32, mut z: u32) -> usize {
    (0..REGIONS_PER_SIDE.ilog2()).rev().fold(0, |position, level| {
        let half = 1 << level;
        let quarter;
        (quarter, x, z) = match (x >= half, z >= half) {
            (false, false) => (0, z, x),
            (false, true) => (1, x, z - half),
            (true, true) => (2, x - half, z - half),
            (true, false) => (3, half - 1 - z, 2 * half - 1 - x),
        };
        position * 4 + quarter
    })
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn every_beat_crosses_a_border_wherever_the_loot_is() {
        let corner = Vec3::new(4095.0, 9.0, -4096.0);
        for loot in [vec![], vec![corner], vec![Vec3::ZERO], vec![Vec3::new(900.0, 5.0, 700.0), corner]] {
            let beats = plan(&loot, 60, &mut Rng::seed_from_u64(1));
            for [from, to] in beats.into_iter().chain(loot.iter().copied().map(from_site)) {
                assert_ne!(RegionId::containing(from).unwrap(), RegionId::containing(to).unwrap());
            }
        }
    }

    #[test]
    fn a_beat_joins_loot_on_both_sides() {
        let loot = [Vec3::new(620.0, 5.0, 4070.0), Vec3::new(660.0, 7.0, 4080.0)];
        let beat = plan(&loot, 1, &mut Rng::seed_from_u64(1))[0];
        assert!(loot.iter().all(|point| beat.contains(point)), "{beat:?}");
    }
}
