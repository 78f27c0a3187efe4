use std::collections::BTreeSet;

use super::*;

fn pool(shards: u64) -> Vec<Shard> {
    (1..=shards).map(|lease| Shard { lease, map: String::new() }).collect()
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

#[test]
fn every_shard_gets_a_run_and_the_runs_cover_the_map() {
    let maps: [fn(RegionId) -> u32; 4] = [
        |_| 0,
        |region| region.index() * 7919 % 13,
        |region| if region == CURVE[0] { 10_000 } else { 0 },
        |region| if region == CURVE[4095] { 10_000 } else { 0 },
    ];
    for (loot_points, shards) in
        maps.into_iter().flat_map(|map| [1, 2, 3, 7, 100].map(|shards| (map, shards)))
    {
        let runs = plan("island", &pool(shards), loot_points);
        assert!(runs.iter().map(|run| run.lease).eq(1..=shards));
        assert!(runs.iter().all(|run| !run.curve.is_empty()));
        assert!(runs.into_iter().flat_map(|run| run.curve).eq(0..CURVE.len()));
    }
}

#[test]
fn loot_is_shared_evenly_to_within_a_region() {
    let loot_points = |region: RegionId| {
        if region.x() / 8 == 3 && region.z() / 8 == 4 { 10 + region.index() % 30 } else { 0 }
    };
    let total: u32 = RegionId::all().map(loot_points).sum();
    for shards in 2..=8 {
        for run in plan("island", &pool(shards.into()), loot_points) {
            let share: u32 = CURVE[run.curve].iter().copied().map(loot_points).sum();
            assert!(share.abs_diff(total / shards) < 40, "{share} of {total} for one of {shards}");
        }
    }
}
