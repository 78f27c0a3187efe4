use std::collections::VecDeque;

use super::*;

const REPORT_MS: i64 = 500;

/// Runs the balancer over noisy reports of `rates_at(second)`. Returns when it moved regions, and the end.
fn play(
    mut placement: Placement,
    seconds: i64,
    seed: u64,
    rates_at: impl Fn(i64) -> Rates,
) -> (Vec<i64>, Placement) {
    let (mut random, mut pause) = (Random::seed_from_u64(seed), Pause::shortest(0));
    let (mut reports, mut moves) = (VecDeque::new(), Vec::new());
    for now_ms in (0..seconds * 1000).step_by(REPORT_MS as usize) {
        for (region, rate) in rates_at(now_ms / 1000) {
            // The gaps between independent actions are exponential.
            let (mut left, mut actions) = (rate * REPORT_MS as f64 / 1000.0, 0);
            while left > 0.0 {
                left += random.random::<f64>().ln();
                actions += u32::from(left > 0.0);
            }
            reports.push_back((now_ms, region, actions));
        }
        if now_ms % 1000 != 0 {
            continue;
        }
        reports.retain(|&(at_ms, _, actions)| actions > 0 && now_ms - at_ms < MEMORY_MS);
        let mut load = Load::default();
        reports.iter().for_each(|&(at_ms, region, actions)| load.add(region, actions, now_ms - at_ms));
        if let Some(next) = pause.next(now_ms)
            && is_lopsided(&placement, &load)
            && let Some(after) = rebalance(&placement, &load, &Loot::new())
        {
            (placement, pause) = (after, next);
            moves.push(now_ms / 1000);
        }
    }
    (moves, placement)
}

fn crowd(first: usize, regions: usize, rate: f64) -> Rates {
    CURVE[first..first + regions].iter().map(|&region| (region, rate)).collect()
}

#[test]
fn a_steady_rate_is_measured_whenever_the_reports_came() {
    for (interval_ms, phase_ms) in [(500, 0), (500, 499), (1000, 1), (1000, 600)] {
        let mut load = Load::default();
        (0..40).for_each(|report| load.add(CURVE[0], interval_ms as u32, phase_ms + report * interval_ms));
        assert!((load.rates[&CURVE[0]] - 1000.0).abs() < 1.0, "{:?}", load.rates);
    }
}

#[test]
fn a_steady_world_moves_nothing_however_noisy() {
    for (seed, total) in (0..12).zip([30.0, 80.0, 200.0, 1000.0].into_iter().cycle()) {
        let rates = scattered(&mut Random::seed_from_u64(seed), 60, total);
        let (moves, _) = play(grown(2 + seed / 4, &weights_of(&rates)), 300, seed, |_| rates.clone());
        assert_eq!(moves, [0; 0], "seed {seed}");
    }
}

#[test]
fn a_crowd_in_one_town_is_split_within_seconds_and_then_left_alone() {
    for (seed, regions) in (0..12).zip([4, 8, 12].into_iter().cycle()) {
        let town = crowd(100 + seed as usize * 300, regions, 480.0 / regions as f64);
        let (moves, end) = play(grown(4, &Weights::even()), 60, seed, |_| town.clone());
        assert!(matches!(moves[..], [..=6]), "seed {seed}: {moves:?}");
        assert!(parts(&end, &town).iter().all(|part| (0.2..0.3).contains(part)), "seed {seed}");
    }
}

#[test]
fn a_few_players_a_short_rush_or_one_hot_region_move_nothing() {
    let worlds: [fn(i64) -> Rates; 3] = [
        |_| crowd(100, 4, 3.0),
        |second| crowd(100, 4, if second % 10 < 3 { 500.0 } else { 0.0 }),
        |_| crowd(100, 1, 2000.0),
    ];
    for world in worlds {
        assert_eq!(play(grown(4, &Weights::even()), 60, 1, world).0, [0; 0]);
    }
}

#[test]
fn a_player_pacing_on_a_border_moves_nothing() {
    for (pace, rate, others) in [(1, 5.0, 0.0), (10, 5.0, 5.0), (1, 200.0, 5.0), (10, 200.0, 0.0)] {
        let world = |second: i64| {
            let mut rates = crowd(2047 + (second / pace % 2) as usize, 1, rate);
            rates.extend(crowd(1000, 10, others).into_iter().chain(crowd(3000, 10, others)));
            rates
        };
        assert_eq!(play(grown(2, &Weights::even()), 120, 1, world).0, [0; 0], "{pace} {rate} {others}");
    }
}

#[test]
fn a_crowd_that_swings_between_towns_is_followed_ever_more_seldom() {
    let world = |second: i64| crowd(if second / 10 % 2 == 0 { 100 } else { 3000 }, 8, 40.0);
    let (moves, _) = play(grown(2, &Weights::even()), 400, 1, world);
    assert!(moves.len() > 5 && moves[4..].windows(2).all(|pair| pair[1] - pair[0] >= 64), "{moves:?}");
}

#[test]
fn calm_or_a_clock_that_is_set_back_ends_a_long_pause() {
    let long = Pause { from_unix_ms: 1_000_000, length_ms: 64_000 };
    assert_eq!(long.next(1_063_000), None);
    assert_eq!(long.next(1_128_000), Some(Pause::shortest(1_128_000)));
    assert_eq!(long.next(0), Some(Pause::shortest(0)));
}
