use super::*;

fn order(placement: &Placement) -> Vec<LeaseId> {
    placement.runs.iter().map(|run| run.lease).collect()
}

/// The part of the load that has another holder.
fn moved(before: &Placement, after: &Placement, rates: &Rates) -> f64 {
    let (before, after) = (holders(before), holders(after));
    let moved = rates.iter().filter(|(region, _)| before[region] != after[region]);
    moved.map(|(_, rate)| rate).sum::<f64>() / rates.values().sum::<f64>()
}

fn assert_covers(placement: &Placement, serving: &[LeaseId]) {
    assert_eq!(BTreeSet::from_iter(order(placement)), BTreeSet::from_iter(serving.iter().copied()));
    assert!(placement.runs.iter().all(|run| !run.curve.is_empty()));
    assert!(placement.runs.iter().flat_map(|run| run.curve.clone()).eq(0..CURVE.len()));
    assert_eq!(placement.runs.iter().flat_map(|run| placement.regions(run)).count(), CURVE.len());
}

#[test]
fn whoever_comes_and_goes_the_runs_cover_the_map_and_keep_their_order() {
    for seed in 0..20 {
        let mut random = Random::seed_from_u64(seed);
        let (mut placement, mut serving) = (Placement::default(), Vec::new());
        for step in 1..20 {
            serving.retain(|_| random.random_bool(0.8));
            serving.extend((0..random.random_range(1..3)).map(|number| step * 10 + number));
            let regions = [0, 1, 3, 200][random.random_range(0..4)];
            let rates = scattered(&mut random, regions, 1000.0);
            placement.pins.retain(|_, lease| serving.contains(lease));
            placement.pins.extend(rates.keys().take(seed as usize % 3).map(|&region| (region, serving[0])));
            let after = replanned(&placement, &serving, &weights_of(&rates));
            assert_covers(&after, &serving);
            let among = |one: &Placement, other: &Placement| {
                Vec::from_iter(order(one).into_iter().filter(|&lease| other.run_of(lease).is_some()))
            };
            assert_eq!(among(&after, &placement), among(&placement, &after), "seed {seed}");
            placement = after;
        }
    }
}

#[test]
fn all_the_weight_at_one_end_still_leaves_a_run_for_each_of_many() {
    for (end, shards) in [0, 4095].into_iter().flat_map(|end| [2, 3, 100].map(|shards| (end, shards))) {
        let (serving, weights) = (Vec::from_iter(1..=shards), weights_of(&Rates::from([(CURVE[end], 1e12)])));
        assert_covers(&replanned(&Placement::default(), &serving, &weights), &serving);
    }
}

#[test]
fn with_no_load_loot_is_shared_evenly() {
    let town = RegionId::all().filter(|region| region.x() / 8 == 3 && region.z() / 8 == 4);
    let loot: Loot = town.map(|region| (region, 10 + region.index() % 30)).collect();
    let points: Rates = loot.iter().map(|(&region, &points)| (region, points.into())).collect();
    for shards in 2..=8 {
        for part in parts(&grown(shards, &Weights::new(&loot, &Load::default())), &points) {
            assert!((part * shards as f64 - 1.0).abs() < 0.2, "{part} for one of {shards}");
        }
    }
}

#[test]
fn a_join_or_a_leave_ends_balanced_and_moves_no_more_than_that_takes() {
    for seed in 0..60 {
        let mut random = Random::seed_from_u64(seed);
        let (rates, shards) = (scattered(&mut random, 400, 1000.0), random.random_range(2..8));
        let weights = weights_of(&rates);
        let before = grown(shards, &weights);
        let leaver = random.random_range(1..=shards);
        // With exact shares, a newcomer in the middle moves at most a half, and so does a leaver at an end.
        for serving in
            [Vec::from_iter(1..=shards + 1), (1..=shards).filter(|&lease| lease != leaver).collect()]
        {
            let (after, count) = (replanned(&before, &serving, &weights), serving.len() as f64);
            assert!(parts(&after, &rates).iter().all(|part| (part * count - 1.0).abs() < 0.2), "seed {seed}");
            let most = if serving.len() > 2 && serving.len() as u64 > shards { 0.37 } else { 0.53 };
            assert!(moved(&before, &after, &rates) < most, "seed {seed}");
        }
    }
}

#[test]
fn a_newcomer_goes_in_beside_the_busy_shard_and_far_borders_stay() {
    let before = grown(4, &Weights::even());
    for busy in 0..4 {
        let rate = |index| if index == busy { 2.0 } else { 1.0 };
        let runs = before.runs.iter().enumerate();
        let rates: Rates = runs
            .flat_map(|(index, run)| before.regions(run).map(move |region| (region, rate(index))))
            .collect();
        let after = replanned(&before, &[1, 2, 3, 4, 5], &weights_of(&rates));
        let unchanged = before.runs.iter().filter(|run| after.runs.contains(run)).count();
        assert_eq!(unchanged, 3, "{after:?}");
        assert!(moved(&before, &after, &rates) < 0.21);
    }
}

#[test]
fn cutting_again_with_the_same_load_moves_nothing() {
    for seed in 0..30 {
        let weights = weights_of(&scattered(&mut Random::seed_from_u64(seed), 100, 1000.0));
        let before = grown(4, &weights);
        assert_eq!(replanned(&before, &[1, 2, 3, 4], &weights), before, "seed {seed}");
    }
}

#[test]
fn a_hot_region_gets_a_shard_and_the_others_share_the_rest() {
    let mut rates: Rates = (0..300).map(|step| (CURVE[step * 10], 1.0)).collect();
    rates.insert(CURVE[4000], 700.0);
    let parts = parts(&grown(4, &weights_of(&rates)), &rates);
    assert!(parts[3] < 0.72 && parts[..3].iter().all(|part| (0.06..0.14).contains(part)), "{parts:?}");
}

#[test]
fn pinned_load_counts_for_its_shard() {
    let rates: Rates = (0..100).map(|step| (CURVE[step * 40], 10.0)).collect();
    let pins = rates.keys().take(30).map(|&region| (region, 2)).collect();
    let after = replanned(&Placement { pins, ..Default::default() }, &[1, 2], &weights_of(&rates));
    assert!(parts(&after, &rates).iter().all(|part| (part - 0.5).abs() < 0.02));
    assert!(after.pins.keys().all(|region| holders(&after)[region] == 2));
}

#[test]
fn five_hundred_players_in_the_demos_towns_give_each_of_four_shards_a_fair_part() {
    let points = worldkeep_formats::pack::demo().content.loot_points;
    let regions: Vec<_> = points.iter().filter_map(|point| RegionId::containing(point.position)).collect();
    for seed in 0..30 {
        let (mut random, mut rates) = (Random::seed_from_u64(seed), Rates::new());
        for _ in 0..500 {
            *rates.entry(regions[random.random_range(0..regions.len())]).or_default() += 1.0;
        }
        let parts = parts(&grown(4, &weights_of(&rates)), &rates);
        let miss = parts.iter().map(|part| (part - 0.25).abs()).fold(0.0, f64::max);
        let least = least_miss_of_four(&rates);
        assert!(miss < 0.1 && miss < (least + 0.025).max(0.05), "seed {seed}: {parts:?}, at best {least}");
    }
}

/// How far from a quarter the worst of four runs must be, by trying every cutting.
fn least_miss_of_four(rates: &Rates) -> f64 {
    fn least(parts: &[f64], runs: usize) -> f64 {
        let miss = |length: usize| (parts[..length].iter().sum::<f64>() - 0.25).abs();
        match runs {
            1 => miss(parts.len()),
            _ => (0..=parts.len())
                .map(|length| miss(length).max(least(&parts[length..], runs - 1)))
                .fold(1.0, f64::min),
        }
    }
    let total: f64 = rates.values().sum();
    least(&Vec::from_iter(CURVE.iter().filter_map(|region| Some(rates.get(region)? / total))), 4)
}
