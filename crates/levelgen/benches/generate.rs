//! What a level costs, as ratios within one run. With `WORLDKEEP_TEST_CORPUS` set, it also compares building
//! real expeditions with reading their tables.

#[path = "../tests/levelgen/shapes.rs"]
mod shapes;

use std::{env, hint::black_box, path::Path, time::Instant};

use worldkeep_formats::layouts::Layouts;

/// Unoptimised, it only shows that it runs.
const ROUNDS: i32 = if cfg!(debug_assertions) { 3 } else { 101 };

fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64() * 1000.0
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() {
    let (small, large) = (shapes::branching(12), shapes::branching(120));
    shapes::build(&small, -1);
    // In turns, so that both sizes meet the same disturbances. Each round has its own seed.
    let time = |expedition, seed| milliseconds(|| shapes::build(expedition, seed));
    let (small, large): (Vec<_>, Vec<_>) =
        (0..ROUNDS).map(|seed| (time(&small, seed), time(&large, seed))).unzip();
    let of_means = large.iter().sum::<f64>() / small.iter().sum::<f64>();
    let (small, large) = (median(small), median(large));
    println!("12 zones {small:.2} ms, 120 zones {large:.2} ms (medians of {ROUNDS} seeds)");
    println!(
        "120 zones / 12 zones: {:.1} by medians, {of_means:.1} by means (target: at most 15)",
        large / small
    );

    let Some(corpus) = env::var_os("WORLDKEEP_TEST_CORPUS") else {
        println!("WORLDKEEP_TEST_CORPUS is not set, so no real expedition is measured");
        return;
    };
    let read = |folder: &str| Layouts::read(&[Path::new(&corpus).join("layouts").join(folder)]).unwrap();
    let reading = median((0..ROUNDS.min(11)).map(|_| milliseconds(|| read("base-game-2023"))).collect());
    let mut builds = Vec::new();
    for layouts in ["base-game-2023", "anarchy", "newbie-guide"].map(read) {
        for expedition in layouts.buildable() {
            let build = || milliseconds(|| shapes::build(expedition, expedition.seeds.build));
            builds.push(median((0..ROUNDS.min(11)).map(|_| build()).collect()));
        }
    }
    let (count, slowest, building) =
        (builds.len(), builds.iter().copied().fold(0.0, f64::max), median(builds));
    println!("reading the base game's tables {reading:.1} ms");
    println!("{count} expeditions: median {building:.2} ms, slowest {slowest:.2} ms");
    println!("median expedition / reading the tables: {:.3} (target: below 1)", building / reading);
}
