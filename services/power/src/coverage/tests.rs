use rand::{Rng, SeedableRng, seq::IteratorRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

/// A coverage, and shards that do as it says.
#[derive(Default)]
struct World {
    coverage: Coverage,
    parts: BTreeMap<Key, Part>,
    now: Duration,
}

fn key(id: u64) -> Key {
    Key { region: RegionId::from_index(id as u32 % 5).unwrap(), id }
}

fn east(x: f32) -> Vec3 {
    Vec3::new(x, 0.0, 0.0)
}

fn generator(centre: Vec3, radius: f32) -> Part {
    Part { generator: Some(Sphere { centre, radius }), consumer: None }
}

fn lamp(position: Vec3) -> Part {
    Part { generator: None, consumer: Some((position, false)) }
}

impl World {
    fn with(parts: impl IntoIterator<Item = Part>) -> Self {
        let mut world = Self::default();
        (1..).zip(parts).for_each(|(id, part)| world.set(id, part));
        world
    }

    fn set(&mut self, id: u64, part: Part) {
        self.parts.insert(key(id), part);
        self.coverage.set(key(id), part);
    }

    fn obey(&mut self, Correction { key, covered }: Correction) {
        let part = self.parts.get_mut(&key).unwrap();
        let (_, shown) = part.consumer.as_mut().expect("only a consumer is corrected");
        assert_ne!(std::mem::replace(shown, covered), covered, "{key:?} needed no correction");
        self.coverage.set(key, *part);
    }

    /// The ids of the covered consumers, once nothing is left to correct.
    fn lit(&mut self) -> Vec<u64> {
        while let Some(due) = self.coverage.next_due() {
            self.now = self.now.max(due);
            self.coverage.corrections(self.now, 7).into_iter().for_each(|correction| self.obey(correction));
        }
        let lit = self.parts.iter().filter(|(_, part)| matches!(part.consumer, Some((_, true))));
        lit.map(|(key, _)| key.id).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The generators that reach a point, nearest first, by asking every one.
    fn brute_force(&self, point: Vec3) -> Vec<Key> {
        let all = self.parts.iter().filter_map(|(&key, part)| Some((key, part.generator?)));
        let mut found: Vec<_> = all
            .map(|(key, reach)| ((point - reach.centre).length_squared(), reach.radius, key))
            .filter(|(squared, range, _)| *squared < range * range)
            .collect();
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        found.into_iter().map(|(_, _, key)| key).collect()
    }
}

#[test]
fn power_6_the_range_is_a_sphere_without_its_surface() {
    let places = [east(15.99), east(16.0), Vec3::new(0.0, -15.9, 0.0), Vec3::new(12.0, 12.0, 0.0)];
    let mut world = World::with(places.map(lamp));
    world.set(9, generator(Vec3::ZERO, 16.0));
    assert_eq!(world.lit(), [1, 3]);
}

#[test]
fn power_7_a_consumer_keeps_power_while_another_generator_reaches_it() {
    let mut world = World::with([
        lamp(east(-5.0)),
        lamp(east(5.0)),
        generator(east(0.0), 8.0),
        generator(east(10.0), 8.0),
    ]);
    assert_eq!(world.lit(), [1, 2]);
    world.set(3, Part::default());
    assert_eq!(world.coverage.corrections(world.now, 9), [Correction { key: key(1), covered: false }]);
    assert_eq!(world.lit(), [2]);
    world.set(4, Part::default());
    assert_eq!(world.lit(), [0; 0]);
}

#[test]
fn power_9_global_electricity_covers_all_and_generators_wire_nothing() {
    let mut world = World::with([lamp(east(1.0)), lamp(east(900.0)), generator(Vec3::ZERO, 8.0)]);
    world.coverage.set_global(true);
    assert_eq!(world.lit(), [1, 2]);
    assert_eq!(world.coverage.generators_at(Vec3::ZERO), []);
    world.set(3, Part::default());
    assert_eq!(world.coverage.next_due(), None);
    world.set(3, generator(Vec3::ZERO, 8.0));
    world.coverage.set_global(false);
    assert_eq!(world.lit(), [1]);
}

#[test]
fn power_12_a_consumer_gets_its_power_when_it_appears_at_any_range() {
    let mut world = World::with([generator(east(-4000.0), 256.0), generator(east(3000.0), 2000.0)]);
    for (id, x) in [(3, -3745.0), (4, -3743.0), (5, 1001.0), (6, 999.0)] {
        world.set(id, lamp(east(x)));
    }
    assert_eq!(world.lit(), [3, 5]);
}

#[test]
fn absurd_ranges_follow_the_rule_and_come_off_again() {
    let ranges: [(f32, &[u64]); 7] = [
        (f32::INFINITY, &[1, 2]),
        (f32::NEG_INFINITY, &[1, 2]),
        (f32::MAX, &[1, 2]),
        (1e9, &[1, 2]),
        (-8.0, &[1]),
        (0.0, &[]),
        (f32::NAN, &[]),
    ];
    let mut world = World::with([Vec3::ZERO, Vec3::splat(4095.0), Vec3::NAN, Vec3::INFINITY].map(lamp));
    for (range, lit) in ranges {
        // Enough to split the tree's nodes.
        (10..30).for_each(|id| world.set(id, generator(Vec3::ZERO, range)));
        assert_eq!(world.lit(), lit, "{range}");
        (10..30).for_each(|id| world.set(id, generator(Vec3::NAN, range)));
        assert_eq!(world.lit(), [0; 0], "{range}");
    }
}

#[test]
fn a_correction_that_does_not_show_is_repeated_but_holds_up_no_new_one() {
    let mut world = World::with([lamp(east(1.0)), generator(Vec3::ZERO, 8.0)]);
    let on = |id| [Correction { key: key(id), covered: true }];
    assert_eq!(world.coverage.corrections(Duration::ZERO, 9), on(1));
    world.set(1, lamp(east(1.0)));
    assert_eq!(world.coverage.corrections(REPEAT_DELAY / 2, 9), []);
    world.set(3, lamp(east(2.0)));
    assert_eq!(world.coverage.corrections(REPEAT_DELAY, 1), on(3));
    assert_eq!(world.coverage.corrections(REPEAT_DELAY, 1), on(1));
}

#[test]
fn a_correction_that_lands_after_its_cause_has_gone_is_undone() {
    let mut world = World::with([lamp(east(1.0)), generator(Vec3::ZERO, 8.0)]);
    let late = world.coverage.corrections(world.now, 9);
    world.set(2, Part::default());
    world.obey(late[0]);
    assert_eq!(world.coverage.corrections(world.now, 9), [Correction { key: key(1), covered: false }]);
}

#[test]
fn a_change_to_the_whole_map_is_taken_a_batch_at_a_time() {
    let mut world = World::with((0..100).map(|x| lamp(east(x as f32))));
    world.coverage.set_global(true);
    for turn in 1..=10 {
        assert_eq!(world.coverage.corrections(world.now, 10).len(), 10);
        assert_eq!(world.coverage.verdicts.due.len(), turn * 10);
    }
    assert_eq!(world.coverage.next_due(), Some(REPEAT_DELAY));
}

/// Whole metres, so that many consumers lie exactly on a generator's surface or a cell's border.
fn random_point(random: &mut impl Rng, around: Vec3) -> Vec3 {
    let mut metres = |most: i32| random.random_range(-most..=most) as f32;
    around + Vec3::new(metres(12) * 8.0, metres(1) * 8.0, metres(60))
}

fn random_part(random: &mut impl Rng, around: Vec3) -> Part {
    let position = random_point(random, around);
    let radius = if random.random_ratio(1, 60) { 300.0 } else { random.random_range(0..6) as f32 * 8.0 };
    Part {
        generator: random.random_ratio(1, 4).then_some(Sphere { centre: position, radius }),
        consumer: random.random_ratio(2, 3).then(|| (position, random.random())),
    }
}

fn random_step(world: &mut World, random: &mut impl Rng, around: Vec3) {
    let id = random.random_range(0..120);
    match random.random_range(0..100) {
        0 => world.coverage.set_global(!world.coverage.is_global() && random.random()),
        1 => world.coverage.recompute(),
        2..5 => {
            let region = key(id).region;
            world.parts.retain(|key, _| key.region != region || random.random());
            world.parts.insert(key(id), random_part(random, around));
            let parts = world.parts.range(Key::all_in(region)).map(|(key, &part)| (key.id, part));
            world.coverage.replace(region, parts);
        }
        5..20 => {
            world.now += REPEAT_DELAY / 3;
            let sent = world.coverage.corrections(world.now, 8);
            // The others are lost.
            sent.into_iter().choose_multiple(random, 4).into_iter().for_each(|sent| world.obey(sent));
        }
        20..30 => world.set(id, Part::default()),
        30..50 => {
            let part = world.parts.get(&key(id)).copied().unwrap_or_default();
            let centre = part.consumer.map_or(around, |(position, _)| position);
            let generator = part.generator.xor(Some(Sphere { centre, radius: 24.0 }));
            world.set(id, Part { generator, ..part });
        }
        _ => world.set(id, random_part(random, around)),
    }
}

#[test]
fn any_history_ends_as_brute_force_says() {
    let (mut covered, mut uncovered) = (0, 0);
    for seed in 0..24 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        // The corners straddle the edge of the world.
        let around = Vec3::splat([0.0, 4096.0, -4096.0][seed as usize % 3]);
        let mut world = World::default();
        for round in 0..30 {
            (0..40).for_each(|_| random_step(&mut world, &mut random, around));
            let (lit, global) = (world.lit(), world.coverage.is_global());
            for (key, (position, _)) in
                world.parts.iter().filter_map(|(key, part)| Some((key, part.consumer?)))
            {
                let generators = if global { Vec::new() } else { world.brute_force(position) };
                let expected = global || !generators.is_empty();
                assert_eq!(lit.contains(&key.id), expected, "seed {seed}, round {round}, {key:?}");
                assert_eq!(world.coverage.generators_at(position), generators, "seed {seed}, round {round}");
                *(if expected { &mut covered } else { &mut uncovered }) += 1;
            }
        }
    }
    assert!(covered > 2000 && uncovered > 2000, "a lopsided trial: {covered} and {uncovered}");
}
