//! Layouts of regular shapes, for tests and the benchmark.

use worldkeep_levelgen::{
    Options, generate,
    kit::Kit,
    layout::{Coverage, Expedition, PerResource, Spot, Supply, Zone},
    level::Level,
};

/// `count` furnished zones of coverage 30, where zone `i` hangs from zone `parent(i)`.
pub fn tree(count: usize, parent: impl Fn(usize) -> usize) -> Expedition {
    let supply = Supply { multiplier: 1000, ..Supply::default() };
    let zone = |id: usize| {
        let mut zone = Zone {
            index: id as u32,
            alias: 100 + id as i32,
            parent: (id > 0).then(|| parent(id)),
            coverage: Coverage { min: 30, max: 30 },
            terminals: vec![Spot::default()],
            resources: PerResource {
                health: supply,
                weapon_ammo: supply,
                tool_ammo: supply,
                ..Default::default()
            },
            ..Zone::default()
        };
        zone.counts.ground_spawners = 10;
        zone
    };
    Expedition::new("shape", (0..count).map(zone).collect())
}

/// Every zone has two children, as far as the zones go.
pub fn branching(count: usize) -> Expedition {
    tree(count, |id| (id - 1) / 2)
}

#[track_caller]
pub fn build(expedition: &Expedition, seed: i32) -> Level {
    let mut options = Options::of(expedition);
    options.seeds.build = seed;
    match generate(expedition, Kit::built_in(), options) {
        Ok(level) => level,
        Err(error) => panic!("{} with seed {seed}: {error}", expedition.id),
    }
}
