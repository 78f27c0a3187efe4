//! What metrics are made of. An update is one or two relaxed atomic additions, and never allocates.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

const BOUNDS: usize = 14;
const MAX_LABEL_VALUES: usize = 128;

pub struct Metric {
    pub name: &'static str,
    pub help: &'static str,
    pub read: fn() -> Reading,
}

pub enum Reading {
    Counter(f64),
    /// The label's name, and the count for each of its values.
    Counters(&'static str, Vec<(String, u64)>),
    Gauge(f64),
    /// Each count is of what lies above the bound before and up to its own. The last has no bound.
    Histogram {
        bounds: Vec<f64>,
        counts: Vec<u64>,
        sum: f64,
    },
}

pub struct Counter(AtomicU64);

impl Counter {
    pub(super) const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn add(&self, count: u64) {
        self.0.fetch_add(count, Relaxed);
    }

    pub(super) fn read(&self) -> Reading {
        Reading::Counter(self.0.load(Relaxed) as f64)
    }
}

/// Counters by a label whose values are numbered in the code, so that no user can add one.
pub struct Counters {
    label: &'static str,
    value: fn(i32) -> Option<String>,
    counts: [AtomicU64; MAX_LABEL_VALUES],
}

impl Counters {
    pub(super) const fn new(label: &'static str, value: fn(i32) -> Option<String>) -> Self {
        Self { label, value, counts: [const { AtomicU64::new(0) }; _] }
    }

    pub fn add(&self, number: i32, count: u64) {
        if let Some(counter) = self.counts.get(number as usize) {
            counter.fetch_add(count, Relaxed);
        }
    }

    pub(super) fn read(&self) -> Reading {
        let named = |(number, count): (i32, &AtomicU64)| Some(((self.value)(number)?, count.load(Relaxed)));
        Reading::Counters(self.label, (0..).zip(&self.counts).filter_map(named).collect())
    }
}

/// The sum of its [`Share`]s, since one process may run several of a service.
pub struct Gauge(AtomicU64);

impl Gauge {
    pub(super) const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn share(&'static self) -> Share {
        Share { gauge: self, value: 0 }
    }

    pub(super) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub(super) fn read(&self) -> Reading {
        Reading::Gauge(self.get() as f64)
    }
}

/// One owner's part of a gauge. It leaves the gauge when it is dropped.
pub struct Share {
    gauge: &'static Gauge,
    value: u64,
}

impl Share {
    pub fn set(&mut self, value: usize) {
        let before = std::mem::replace(&mut self.value, value as u64);
        self.gauge.0.fetch_add(self.value.wrapping_sub(before), Relaxed);
    }

    #[must_use]
    pub fn with(mut self, value: usize) -> Self {
        self.set(value);
        self
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}

pub struct Histogram {
    bounds: [u64; BOUNDS],
    /// How many of what is observed make one of what is shown.
    per_unit: f64,
    counts: [AtomicU64; BOUNDS + 1],
    sum: AtomicU64,
}

impl Histogram {
    const fn new(bounds: [u64; BOUNDS], per_unit: f64) -> Self {
        Self { bounds, per_unit, counts: [const { AtomicU64::new(0) }; _], sum: AtomicU64::new(0) }
    }

    /// From half a millisecond to the ten seconds for which a gateway holds an action.
    pub(super) const fn of_times() -> Self {
        let micros = [
            500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000,
            2_500_000, 5_000_000, 10_000_000,
        ];
        Self::new(micros, 1e6)
    }

    /// Each bound is twice the one before.
    pub(super) const fn doubling_from(first: u64) -> Self {
        let (mut bounds, mut index) = ([first; BOUNDS], 0);
        while index < BOUNDS {
            bounds[index] <<= index;
            index += 1;
        }
        Self::new(bounds, 1.0)
    }

    pub fn observe(&self, value: u64) {
        self.counts[self.bounds.partition_point(|&bound| bound < value)].fetch_add(1, Relaxed);
        self.sum.fetch_add(value, Relaxed);
    }

    pub fn observe_time(&self, time: Duration) {
        self.observe(time.as_micros() as u64);
    }

    pub(super) fn read(&self) -> Reading {
        Reading::Histogram {
            bounds: self.bounds.iter().map(|&bound| bound as f64 / self.per_unit).collect(),
            counts: self.counts.iter().map(|count| count.load(Relaxed)).collect(),
            sum: self.sum.load(Relaxed) as f64 / self.per_unit,
        }
    }
}

/// A metric that is worked out when it is read.
pub struct Probe(pub(super) fn() -> Reading);

impl Probe {
    pub(super) fn read(&self) -> Reading {
        self.0()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gauge_is_the_sum_of_the_shares_that_live() {
        static GAUGE: Gauge = Gauge::new();
        let (mut first, second) = (GAUGE.share().with(5), GAUGE.share().with(3));
        first.set(2);
        assert_eq!(GAUGE.get(), 5);
        drop(second);
        assert_eq!(GAUGE.get(), 2);
    }
}
