//! What one generator's toggle costs: on a large map, on a tenth of it, and against recomputing everything.

use std::{
    hint::black_box,
    process::ExitCode,
    time::{Duration, Instant},
};

use glam::Vec3;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use worldkeep_power::coverage::{Coverage, Key, Part};
use worldkeep_world::space::{RegionId, Sphere};

const GENERATORS: usize = 10_000;
const CONSUMERS_PER_GENERATOR: usize = 10;
const SQUARE_METRES_PER_GENERATOR: f32 = 1600.0;
const RANGES: [f32; 3] = [16.0, 32.0, 64.0];
const ROUNDS: usize = 15;
const TOGGLES_PER_ROUND: u32 = 5000;
const MOST_GROWTH: f64 = 2.0;
const LEAST_SAVING: f64 = 50.0;

struct Map {
    coverage: Coverage,
    random: Xoshiro256PlusPlus,
    /// Each with whether it is on.
    generators: Vec<(Key, Sphere, bool)>,
    /// By id.
    consumers: Vec<Vec3>,
    corrections: usize,
}

fn key(id: usize, position: Vec3) -> Key {
    Key { region: RegionId::containing(position).expect("the map fits in the world"), id: id as u64 }
}

impl Map {
    /// A settled square with half of its generators on.
    fn new(generators: usize) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let half = (generators as f32 * SQUARE_METRES_PER_GENERATOR).sqrt() / 2.0;
        let mut place = || {
            let mut within = |most: f32| random.random_range(-most..most);
            Vec3::new(within(half), within(5.0), within(half))
        };
        let consumers: Vec<_> = (0..generators * CONSUMERS_PER_GENERATOR).map(|_| place()).collect();
        let generator = |index| {
            let reach = Sphere { centre: place(), radius: RANGES[index % RANGES.len()] };
            (key(consumers.len() + index, reach.centre), reach, index % 2 == 0)
        };
        let generators: Vec<_> = (0..generators).map(generator).collect();
        let mut coverage = Coverage::default();
        for (id, &position) in consumers.iter().enumerate() {
            coverage.set(key(id, position), Part { generator: None, consumer: Some((position, false)) });
        }
        for &(key, reach, on) in &generators {
            coverage.set(key, Part { generator: on.then_some(reach), consumer: None });
        }
        let mut map = Self { coverage, random, generators, consumers, corrections: 0 };
        map.settle();
        Self { corrections: 0, ..map }
    }

    /// Takes the corrections, and feeds them back as shards would.
    fn settle(&mut self) {
        for correction in self.coverage.corrections(Duration::ZERO, usize::MAX) {
            let consumer = Some((self.consumers[correction.key.id as usize], correction.covered));
            self.coverage.set(correction.key, Part { generator: None, consumer });
            self.corrections += 1;
        }
    }

    /// The mean seconds of a toggle.
    fn time_toggles(&mut self) -> f64 {
        let started = Instant::now();
        for _ in 0..TOGGLES_PER_ROUND {
            let index = self.random.random_range(0..self.generators.len());
            let (key, reach, on) = &mut self.generators[index];
            *on = !*on;
            self.coverage.set(*key, Part { generator: on.then_some(*reach), consumer: None });
            self.settle();
        }
        started.elapsed().as_secs_f64() / f64::from(TOGGLES_PER_ROUND)
    }

    fn time_recomputing(&mut self) -> f64 {
        let started = Instant::now();
        black_box(&mut self.coverage).recompute();
        let seconds = started.elapsed().as_secs_f64();
        assert_eq!(self.coverage.next_due(), None, "the toggles left a consumer wrong");
        seconds
    }

    fn report(&self, seconds: f64) {
        println!(
            "toggle, {} generators and {} consumers: {:.2} µs, {:.1} consumers changed",
            self.generators.len(),
            self.consumers.len(),
            seconds * 1e6,
            self.corrections as f64 / ROUNDS as f64 / f64::from(TOGGLES_PER_ROUND),
        );
    }
}

fn main() -> ExitCode {
    let (mut small, mut large) = (Map::new(GENERATORS / 10), Map::new(GENERATORS));
    // In turns, so that a busy moment of the machine falls on all three.
    let rounds =
        [(); ROUNDS].map(|()| [small.time_toggles(), large.time_toggles(), large.time_recomputing()]);
    let [on_small, on_large, recomputing] = [0, 1, 2].map(|column| {
        let mut seconds = rounds.map(|round| round[column]);
        seconds.sort_by(f64::total_cmp);
        seconds[ROUNDS / 2]
    });
    small.report(on_small);
    large.report(on_large);
    println!("recomputing the large map: {:.2} ms", recomputing * 1e3);
    let (growth, saving) = (on_large / on_small, recomputing / on_large);
    println!("large toggle / small toggle: {growth:.2} (at most {MOST_GROWTH})");
    println!("recomputing / large toggle: {saving:.0} (at least {LEAST_SAVING})");
    if growth <= MOST_GROWTH && saving >= LEAST_SAVING {
        return ExitCode::SUCCESS;
    }
    eprintln!("a ratio misses its target");
    ExitCode::FAILURE
}
