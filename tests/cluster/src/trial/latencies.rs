//! The latencies of a stretch of play.

use std::collections::BTreeMap;

/// How many actions took each time, in microseconds.
#[derive(Default)]
pub struct Latencies(BTreeMap<u64, u64>);

impl Latencies {
    pub fn add(&mut self, more: impl IntoIterator<Item = (u64, u64)>) {
        more.into_iter().for_each(|(time, count)| *self.0.entry(time).or_default() += count);
    }

    /// Without those that an `earlier` look at the same run had.
    pub fn since(mut self, earlier: &Self) -> Self {
        self.0.iter_mut().for_each(|(time, count)| *count -= earlier.0.get(time).unwrap_or(&0));
        self
    }

    pub fn count(&self) -> u64 {
        self.0.values().sum()
    }

    /// NaN if there were no actions.
    pub fn quantile_ms(&self, quantile: f64) -> f64 {
        let (rank, mut seen) = ((quantile * self.count() as f64).ceil().max(1.0) as u64, 0);
        let reached = self.0.iter().find(|&(_, count)| {
            seen += count;
            seen >= rank
        });
        reached.map_or(f64::NAN, |(&time, _)| time as f64 / 1000.0)
    }
}

impl IntoIterator for Latencies {
    type Item = (u64, u64);
    type IntoIter = std::collections::btree_map::IntoIter<u64, u64>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
