use std::time::Duration;

use worldkeep_world::limits::{Limited, RateLimiter, SpeedLimiter};

use crate::fixture::*;

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[test]
fn world_1_regions_are_128_metres_and_the_far_edge_is_outside() {
    let region = |x, z| RegionId::containing(Vec3::new(x, 0.0, z)).map(|region| (region.x(), region.z()));
    assert_eq!(region(-4096.0, 0.0), Some((0, 32)));
    assert_eq!(region(127.9, 128.0), Some((32, 33)));
    assert_eq!(region(4096f32.next_down(), -0.01), Some((63, 31)));
    for outside in [4096.0, -4096.01, f32::NAN, f32::INFINITY] {
        assert_eq!((region(outside, 0.0), region(0.0, outside)), (None, None));
    }
}

#[test]
fn world_2_items_stream_within_three_by_three_regions_cut_at_the_edge() {
    let around = |x, z| -> Vec<_> {
        RegionId::new(x, z)
            .unwrap()
            .around(ITEM_RANGE_REGIONS)
            .map(|region| (region.x(), region.z()))
            .collect()
    };
    assert_eq!(around(5, 8), [(4, 7), (4, 8), (4, 9), (5, 7), (5, 8), (5, 9), (6, 7), (6, 8), (6, 9)]);
    assert_eq!(around(0, 63), [(0, 62), (0, 63), (1, 62), (1, 63)]);
}

#[test]
fn world_5_a_loaded_region_keeps_its_items_and_is_not_filled_again() {
    let mut game = Game::with(|content| add_loot(content, 10, 0.5));
    game.advance(40_000, 100);
    let before = game.region.clone();
    game.region = Region::new(before.id(), before.timers(), before.items().cloned());
    assert!(game.advance(50_000, 100).is_empty());
    assert_eq!((game.region.len(), &game.region), (5, &before));
}

#[test]
fn world_6_each_kind_allows_a_second_s_worth_at_once_and_then_its_rate() {
    use Limited::*;
    let mut limiter = RateLimiter::default();
    let rates = [
        (Take, 10),
        (Move, 10),
        (Swap, 10),
        (Drop, 10),
        (OpenStorage, 4),
        (RotateDisplay, 2),
        (ToggleGenerator, 2),
    ];
    for (kind, rate) in rates {
        let mut allowed_at = |now| (0..50).filter(|_| limiter.check(kind, millis(now), 1.0).is_ok()).count();
        assert_eq!(allowed_at(0), rate);
        assert_eq!((1..=5000).map(&mut allowed_at).sum::<usize>(), 5 * rate);
        assert_eq!(allowed_at(60_000), rate, "a long pause saves up no more than one burst");
    }
}

#[test]
fn world_6_the_wait_is_enough_and_a_scale_multiplies_the_rate() {
    for (scale, burst, wait_millis) in [(1.0, 10, 100), (2.5, 25, 40), (0.03125, 1, 3200)] {
        let mut limiter = RateLimiter::default();
        assert!((0..burst).all(|_| limiter.check(Limited::Take, millis(0), scale).is_ok()));
        let wait = limiter.check(Limited::Take, millis(0), scale).unwrap_err();
        assert_eq!(wait.as_millis(), wait_millis);
        assert!(limiter.check(Limited::Take, wait - millis(1), scale).is_err());
        assert_eq!(limiter.check(Limited::Take, wait, scale), Ok(()));
    }
    let mut limiter = RateLimiter::default();
    assert!((0..1000).all(|_| limiter.check(Limited::Take, millis(0), f32::INFINITY).is_ok()));
}

#[test]
fn world_6_merging_and_dressing_count_as_moves() {
    let item = ItemId(1);
    for action in
        [Action::Merge { item, onto: item }, Action::Wear { item }, Action::TakeOff { garment: Garment::Hat }]
    {
        assert_eq!(action.limited(), Some(Limited::Move));
    }
    assert_eq!(take(item, Automatic).limited(), Some(Limited::Take));
    assert_eq!(drop_whole(item).limited(), Some(Limited::Drop));
    assert_eq!(Action::Die { pvp: true }.limited(), None);
}

#[test]
fn many_small_steps_gain_only_the_one_second_of_slack() {
    let mut limiter = SpeedLimiter::new(millis(0));
    let steps =
        (0..=10_000).filter(|&now| limiter.check(Vec3::ZERO, Vec3::X * 0.25, millis(now), 10.0)).count();
    assert!((439..=440).contains(&steps), "{steps} steps of 0.25 m in 10 s at 10 m/s");
}

#[test]
fn reports_at_full_speed_pass_when_they_come_late_or_in_bunches() {
    let mut limiter = SpeedLimiter::new(millis(0));
    assert!((0..100).all(|step| limiter.check(Vec3::ZERO, Vec3::X, millis((step / 9 + 1) * 900), 10.0)));
    assert!(limiter.check(Vec3::ZERO, Vec3::X * 300.0, millis(41_000), 10.0));
    assert!(!limiter.check(Vec3::ZERO, Vec3::X * 11.0, millis(41_000), 10.0));
}

#[test]
fn falling_is_free_but_climbing_and_nonsense_are_not() {
    let allowed = |to| SpeedLimiter::new(millis(0)).check(Vec3::ZERO, to, millis(0), 10.0);
    assert!(allowed(Vec3::new(5.0, -500.0, 0.0)));
    for to in [Vec3::Y * 11.0, Vec3::new(11.0, -500.0, 0.0), Vec3::NAN, Vec3::new(0.0, f32::NAN, 0.0)] {
        assert!(!allowed(to), "{to}");
    }
}
