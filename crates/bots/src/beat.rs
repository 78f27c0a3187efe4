//! Where each bot walks: to and fro across a region border, with loot at either end where there is any.
//!
//! The API hides which shard holds what. But placement cuts a space-filling curve into runs, and such a
//! curve fills one quarter of the map before the next, so shards meet above all on the two middle lines.

use std::collections::BTreeMap;

use glam::Vec3;
use rand::{Rng as _, seq::IndexedRandom};
use worldkeep_world::space::{REGION_METRES, WORLD_HALF_METRES};

use crate::Rng;

/// Loot further than this from a border is not worth the walk.
const NEAR_METRES: f32 = REGION_METRES / 2.0;
/// How far past a border a beat goes where no loot draws it.
const BEYOND_METRES: f32 = 16.0;
/// Bots are spread over at least this many stretches of a middle line, if need be without loot.
const MIN_MIDDLE_STRETCHES: i32 = 8;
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

    fn metres(self) -> f32 {
        self.line as f32 * REGION_METRES
    }

    fn beat(self, loot: &[Vec3], rng: &mut Rng) -> Beat {
        let mut bare = Vec3::ZERO;
        bare[self.axis] = self.metres() + BEYOND_METRES;
        bare[2 - self.axis] = (self.start as f32 + rng.random_range(0.01..0.99)) * REGION_METRES;
        let from = loot.choose(rng).copied().unwrap_or(bare);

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

/// A beat for each of `count` bots: a third on each middle line, and a third wherever there is loot.
pub(crate) fn plan(loot: &[Vec3], count: usize, rng: &mut Rng) -> Vec<Beat> {
    let mut near: BTreeMap<Stretch, Vec<Vec3>> = BTreeMap::new();
    for (&point, axis) in loot.iter().flat_map(|point| AXES.map(|axis| (point, axis))) {
        let stretch = Stretch::nearest(point, axis);
        if stretch.metres().abs() < WORLD_HALF_METRES {
            near.entry(stretch).or_default().push(point);
        }
    }
    let middle = AXES.map(|axis| {
        let mut stretches: Vec<_> = near.keys().copied().filter(|s| (s.axis, s.line) == (axis, 0)).collect();
        let bare =
            (0..MIN_MIDDLE_STRETCHES).map(|n| Stretch { axis, line: 0, start: n - MIN_MIDDLE_STRETCHES / 2 });
        let wanted = (MIN_MIDDLE_STRETCHES as usize).saturating_sub(stretches.len());
        stretches.extend(bare.filter(|stretch| !near.contains_key(stretch)).take(wanted));
        stretches
    });
    let anywhere: Vec<_> = near.keys().copied().collect();
    let beat = |bot: usize| {
        let in_turn = |stretches: &Vec<Stretch>| stretches[bot / 3 % stretches.len()];
        let stretch = match bot % 3 {
            0 => anywhere.choose(rng).copied().unwrap_or_else(|| in_turn(&middle[bot % 2])),
            line => in_turn(&middle[line - 1]),
        };
        stretch.beat(near.get(&stretch).map_or(&[], Vec::as_slice), rng)
    };
    (0..count).map(beat).collect()
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use worldkeep_world::space::RegionId;

    use super::*;

    #[test]
    fn every_beat_crosses_a_border_and_a_third_cross_each_middle_line_wherever_the_loot_is() {
        let corner = Vec3::new(4095.0, 9.0, -4096.0);
        for loot in [vec![], vec![corner], vec![Vec3::ZERO], vec![Vec3::new(900.0, 5.0, 700.0), corner]] {
            let beats = plan(&loot, 60, &mut Rng::seed_from_u64(1));
            for [from, to] in &beats {
                assert_ne!(RegionId::containing(*from).unwrap(), RegionId::containing(*to).unwrap());
            }
            for axis in AXES {
                let crossing = beats.iter().filter(|[from, to]| (from[axis] < 0.0) != (to[axis] < 0.0));
                assert!(crossing.count() >= 20);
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
