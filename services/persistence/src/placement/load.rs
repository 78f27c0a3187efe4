//! What a region weighs.

use std::collections::BTreeMap;

use worldkeep_world::space::{REGION_COUNT, RegionId};

use super::{CURVE, curve::position};

/// An action fades out of the rate over this long.
pub const MEMORY_MS: i64 = 8000;
/// It fades in too, or the rate would jump with each report.
const FADE_IN_MS: i64 = 1000;
const SPELL_MS: i64 = 2000;
const SPELLS: usize = 3;
/// The actions a second that a map is assumed to have on top of those measured, spread like its loot.
const ASSUMED_RATE: f64 = 5.0;
/// A region counts 1, and each of its loot points as much as a whole empty map: players go where loot is.
const LOOT_POINT_WEIGHT: f64 = REGION_COUNT as f64;

/// How many loot points each region has, if it has any.
pub type Loot = BTreeMap<RegionId, u32>;

/// The recent actions on one map.
#[derive(Debug, Default)]
pub struct Load {
    /// Actions a second.
    pub rates: BTreeMap<RegionId, f64>,
    /// The actions in each of the last few spells of time.
    pub spells: [BTreeMap<RegionId, f64>; SPELLS],
}

impl Load {
    pub fn add(&mut self, region: RegionId, actions: u32, age_ms: i64) {
        if !(0..MEMORY_MS).contains(&age_ms) {
            return;
        }
        let fading_in = age_ms as f64 / FADE_IN_MS as f64;
        let fading_out = (MEMORY_MS - age_ms) as f64 / (MEMORY_MS - FADE_IN_MS) as f64;
        // The two slopes make a triangle, whose area is half of its base.
        let seconds = MEMORY_MS as f64 / 2000.0;
        *self.rates.entry(region).or_default() += f64::from(actions) * fading_in.min(fading_out) / seconds;
        if let Some(spell) = self.spells.get_mut((age_ms / SPELL_MS) as usize) {
            *spell.entry(region).or_default() += f64::from(actions);
        }
    }
}

/// Each region's, in the order of the curve. All are above 0.
pub struct Weights(pub(super) Vec<f64>);

impl Weights {
    pub fn even() -> Self {
        Self(vec![1.0; CURVE.len()])
    }

    pub fn new(loot: &Loot, load: &Load) -> Self {
        let points: f64 = loot.values().copied().map(f64::from).sum();
        let unit = ASSUMED_RATE / (CURVE.len() as f64 + points * LOOT_POINT_WEIGHT);
        let mut weights = vec![unit; CURVE.len()];
        for (&region, &points) in loot {
            weights[position(region)] += f64::from(points) * LOOT_POINT_WEIGHT * unit;
        }
        for (&region, rate) in &load.rates {
            weights[position(region)] += rate;
        }
        Self(weights)
    }
}
