mod balance;
mod cuts;
mod roles;

use std::collections::BTreeSet;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::*;

type Rates = BTreeMap<RegionId, f64>;

fn replanned(before: &Placement, serving: &[LeaseId], weights: &Weights) -> Placement {
    Placement { runs: cut(serving, before, weights), ..before.clone() }
}

/// Shards 1 to `shards` join one after another.
fn grown(shards: u64, weights: &Weights) -> Placement {
    let join = |before, count| replanned(&before, &Vec::from_iter(1..=count), weights);
    (1..=shards).fold(Placement::default(), join)
}

fn weights_of(rates: &Rates) -> Weights {
    Weights::new(&Loot::new(), &Load { rates: rates.clone(), ..Default::default() })
}

/// `total` actions a second, unevenly over about `regions` regions.
fn scattered(random: &mut Random, regions: usize, total: f64) -> Rates {
    let mut rates = Rates::new();
    for _ in 0..regions {
        rates.insert(CURVE[random.random_range(0..CURVE.len())], random.random_range(0.2..1.0));
    }
    let sum: f64 = rates.values().sum();
    rates.into_iter().map(|(region, rate)| (region, rate * total / sum)).collect()
}

/// Each shard's part of the whole.
fn parts(placement: &Placement, rates: &Rates) -> Vec<f64> {
    placement.totals(rates).iter().map(|total| total / rates.values().sum::<f64>()).collect()
}

fn holders(placement: &Placement) -> BTreeMap<RegionId, LeaseId> {
    placement.runs.iter().flat_map(|run| placement.regions(run).map(|region| (region, run.lease))).collect()
}

#[test]
fn the_curve_visits_each_region_once_by_single_steps() {
    assert!(BTreeSet::from_iter(CURVE.iter().copied()).into_iter().eq(RegionId::all()));
    for pair in CURVE.windows(2) {
        assert_eq!(pair[0].x().abs_diff(pair[1].x()) + pair[0].z().abs_diff(pair[1].z()), 1);
    }
}

/// `regions.curve` stores these positions, so another curve needs a migration.
#[test]
fn the_curve_is_the_one_in_databases() {
    let corners = [0, 1, 1365, 2730, 4095].map(|position| (CURVE[position].x(), CURVE[position].z()));
    assert_eq!(corners, [(0, 0), (1, 0), (0, 63), (63, 63), (63, 0)]);
}
