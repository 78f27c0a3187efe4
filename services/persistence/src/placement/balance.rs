//! When load alone is a reason to move regions.

use super::{Load, Loot, Placement, Weights, cut};

/// The actions a second below which no shard needs relief.
const BUSY_RATE: f64 = 20.0;
/// How far a shard may be from the mean, as a part of it.
const TOLERANCE: f64 = 0.25;
/// A shard may also be this many standard deviations from the mean, which chance alone hardly ever does.
const DEVIATIONS: f64 = 4.0;
/// A rate is as noisy as a plain count over this long.
const SECONDS_IN_A_RATE: f64 = 6.0;
/// The most of the imbalance that a new plan may leave.
const WORTHWHILE: f64 = 0.75;
const SHORTEST_PAUSE_MS: i64 = 4000;
const LONGEST_PAUSE_MS: i64 = 64_000;
/// After this long with no new plan, the pause is the shortest again.
const CALM_MS: i64 = 2 * LONGEST_PAUSE_MS;

/// The time after a plan in which load moves nothing. It doubles while plans follow each other, so that load
/// which swings to and fro is soon left alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pause {
    pub from_unix_ms: i64,
    pub length_ms: i64,
}

impl Pause {
    pub fn shortest(unix_ms: i64) -> Self {
        Self { from_unix_ms: unix_ms, length_ms: SHORTEST_PAUSE_MS }
    }

    /// The pause after a plan made at `unix_ms`, or `None` if it is too early for one.
    pub fn next(self, unix_ms: i64) -> Option<Self> {
        // The database's clock may have been set back.
        match (unix_ms - self.from_unix_ms).abs() {
            passed if passed < self.length_ms => None,
            passed if passed >= CALM_MS => Some(Self::shortest(unix_ms)),
            _ => Some(Self { from_unix_ms: unix_ms, length_ms: (2 * self.length_ms).min(LONGEST_PAUSE_MS) }),
        }
    }
}

/// If not, the map is not lopsided, however it is placed.
pub fn is_busy(load: &Load) -> bool {
    load.rates.values().sum::<f64>() >= BUSY_RATE
}

pub fn is_lopsided(placement: &Placement, load: &Load) -> bool {
    let rates = placement.totals(&load.rates);
    let mean = mean(&rates);
    let allowed = (TOLERANCE * mean).max(DEVIATIONS * (mean / SECONDS_IN_A_RATE).sqrt());
    rates.iter().any(|&rate| rate >= BUSY_RATE) && rates.iter().any(|rate| (rate - mean).abs() > allowed)
}

/// For a lopsided placement, one that would have been clearly better in each of the last spells.
pub fn rebalance(before: &Placement, load: &Load, loot: &Loot) -> Option<Placement> {
    let serving: Vec<_> = before.runs.iter().map(|run| run.lease).collect();
    let after = Placement { runs: cut(&serving, before, &Weights::new(loot, load)), ..before.clone() };
    let spells = load
        .spells
        .each_ref()
        .map(|spell| (imbalance(&before.totals(spell)), imbalance(&after.totals(spell))));
    // A short rush may touch every spell, but it is mostly in one.
    let worst = spells.iter().map(|&(old, _)| old).fold(0.0, f64::max);
    spells.iter().all(|&(old, new)| old > worst / 2.0 && new < WORTHWHILE * old).then_some(after)
}

fn mean(amounts: &[f64]) -> f64 {
    amounts.iter().sum::<f64>() / amounts.len() as f64
}

/// The distance from equal amounts.
fn imbalance(amounts: &[f64]) -> f64 {
    let mean = mean(amounts);
    amounts.iter().map(|amount| (amount - mean).powi(2)).sum::<f64>().sqrt()
}
