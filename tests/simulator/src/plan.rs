//! What a seed includes. Runs that each leave some things out find more than runs that all have everything.

use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{faults::Fault, script::Deed};

#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    pub lease_period: Duration,
    pub shards: usize,
    /// Power needs all 4,096 regions to be served, which costs several times as much as the island alone.
    pub power_replicas: usize,
    pub players: usize,
    /// How many actions a client may have unanswered.
    pub in_flight: usize,
    /// The longest pause between a client's actions.
    pub think: Duration,
    pub deeds: Vec<Deed>,
    pub faults: Vec<Fault>,
    /// How long faults go on.
    pub storm: Duration,
    /// Whether the operator confiscates and returns items.
    pub confiscations: bool,
    /// Whether the operator kicks and bans. A run must wait for its bans to end, so few have them.
    pub dismissals: bool,
}

impl Plan {
    pub fn new(seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let lease_ms = if rng.random_ratio(1, 50) { 3000 } else { rng.random_range(450..900) };
        Self {
            seed,
            lease_period: Duration::from_millis(lease_ms),
            shards: rng.random_range(2..=3),
            power_replicas: if rng.random_ratio(1, 25) { rng.random_range(1..=2) } else { 0 },
            players: rng.random_range(2..=3),
            in_flight: rng.random_range(1..=6),
            think: Duration::from_millis(rng.random_range(lease_ms / 6..lease_ms / 2)),
            deeds: some_of(&Deed::ALL, 0.7, &mut rng),
            faults: some_of(&Fault::ALL, 0.5, &mut rng),
            storm: Duration::from_millis(rng.random_range(2 * lease_ms..5 * lease_ms)),
            confiscations: rng.random_ratio(2, 5),
            dismissals: rng.random_ratio(1, 4),
        }
    }

    /// For a set of seeds that is too small to leave the operator's powers to chance.
    pub fn with_powers(seed: u64) -> Self {
        Self { confiscations: true, dismissals: seed % 2 == 1, ..Self::new(seed) }
    }
}

/// At least one.
fn some_of<T: Copy>(all: &[T], chance: f64, rng: &mut impl Rng) -> Vec<T> {
    let sure = rng.random_range(0..all.len());
    (0..all.len()).filter(|&index| index == sure || rng.random_bool(chance)).map(|index| all[index]).collect()
}
