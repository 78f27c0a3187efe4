//! Layouts that are hard to fit, or cannot be (GEN-27, GEN-28).

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus;
use worldkeep_levelgen::{
    BuildError, Options, generate,
    kit::{Kit, Role},
    layout::{
        Altitude, Coverage, CustomTile, Direction, Expansion, Expedition, Spot, SubComplex, TileRole, Zone,
        limits,
    },
    level::{NoteCode, ThingKind, WORLD_REACH},
    step_budget,
};

use crate::shapes::{branching, build, tree};

#[test]
fn gen_27_deep_wide_and_bushy_trees_fit_in_a_few_steps_a_zone() {
    let scattered = |id: usize| id * 7919 % 1009 % id;
    for (name, expedition) in [
        ("chain", tree(120, |id| id - 1)),
        ("two children each", branching(120)),
        ("three children each", tree(120, |id| (id - 1) / 3)),
        ("five children each", tree(120, |id| (id - 1) / 5)),
        ("scattered", tree(120, scattered)),
        ("comb", tree(120, |id| (id - 1) / 4 * 4)),
        ("star", tree(21, |_| 0)),
        ("the most zones", branching(limits::ZONES)),
    ] {
        for seed in 0..2 {
            let steps = build(&expedition, seed).report.room_steps as usize;
            assert!(steps < 40 * expedition.zones.len(), "{name} with seed {seed} took {steps} steps");
        }
    }
}

#[test]
fn gen_27_a_tiny_zone_grows_connectors_for_children_that_all_wish_for_one_side() {
    let mut expedition = tree(8, |id| usize::from(id > 1));
    expedition.zones[1].coverage = Coverage { min: 1, max: 2 };
    for zone in &mut expedition.zones[2..] {
        zone.start_direction = Some(Direction::Backward);
        zone.custom_tile = Some(CustomTile { path: "dead_end".into(), role: Some(TileRole::Exit) });
    }
    for seed in 0..10 {
        let level = build(&expedition, seed);
        assert!(level.zones[1].coverage < 2 + 32);
        assert!(level.areas.iter().any(|area| area.zone == 1 && area.coverage == 0));
        assert!(level.report.notes.iter().any(|note| note.code == NoteCode::EntranceMoved));
    }
}

#[test]
fn gen_28_a_tight_grid_is_filled_by_rebuilding_which_is_reported() {
    let mut expedition = branching(20);
    expedition.grid.size = 6;
    let levels: Vec<_> = (0..6).map(|seed| build(&expedition, seed)).collect();
    let mut rebuilt = 0;
    for level in &levels {
        assert!(level.tiles.iter().flat_map(|tile| tile.cells.concat()).all(|at| (-3..3).contains(&at)));
        for note in level.report.notes.iter().filter(|note| note.code == NoteCode::ZoneRebuilt) {
            assert!(level.report.zone_attempts[note.zone.unwrap() as usize] > 1);
            rebuilt += 1;
        }
    }
    assert!(rebuilt > 0);
}

#[track_caller]
fn refusal(expedition: &Expedition) -> (String, String) {
    match generate(expedition, Kit::built_in(), Options::default()) {
        Err(BuildError::NoRoom { zone, cause, steps }) => {
            assert!(steps <= step_budget(expedition.zones.len()));
            (zone, cause)
        }
        other => panic!("{:?}", other.map(|level| level.report)),
    }
}

#[test]
fn gen_28_a_layout_that_cannot_fit_fails_within_its_budget_and_names_the_zone() {
    let mut one_cell = branching(2);
    one_cell.grid.size = 1;
    one_cell.zones[0].coverage.min = 1;
    one_cell.zones[1].custom_tile = Some(CustomTile { path: "reactor".into(), role: None });
    let (zone, cause) = refusal(&one_cell);
    assert!(zone == "main:1" && cause.contains("1 by 1 cells"), "{zone}: {cause}");

    let mut too_large = tree(4, |id| id - 1);
    too_large.grid.size = 3;
    too_large.zones[2].coverage = Coverage { min: 800, max: 800 };
    let (zone, cause) = refusal(&too_large);
    assert!(zone == "main:2" && cause.contains("of 800"), "{zone}: {cause}");

    let (_, cause) = refusal(&tree(200, |_| 0));
    assert!(cause.contains("main:0 has no way out left"), "{cause}");

    let mut crowded = branching(40);
    crowded.grid.size = 3;
    refusal(&crowded);
}

#[test]
fn gen_25_a_large_zone_makes_do_with_26_areas() {
    let mut expedition = branching(3);
    expedition.zones[1].coverage = Coverage { min: 300, max: 300 };
    assert!((0..5).all(|seed| (300..332).contains(&build(&expedition, seed).zones[1].coverage)));
}

#[test]
fn gen_32_a_tiny_zone_grows_until_it_holds_all_its_objects() {
    let mut expedition = branching(2);
    expedition.zones[1].coverage = Coverage { min: 0, max: 0 };
    expedition.zones[1].terminals = vec![Spot::default(); limits::OBJECTS];
    for seed in 0..10 {
        let level = build(&expedition, seed);
        let here = level.things.iter().filter(|thing| thing.zone == 1);
        assert_eq!(
            here.filter(|thing| matches!(thing.kind, ThingKind::Terminal { .. })).count(),
            limits::OBJECTS
        );
        assert!(
            level
                .report
                .notes
                .iter()
                .any(|note| (note.code, note.zone) == (NoteCode::MarkersRanOut, Some(1)))
        );
    }
}

#[test]
fn gen_35_a_level_that_heads_one_way_stays_inside_a_world() {
    let mut expedition = tree(100, |id| id - 1);
    expedition.grid.size = limits::GRID;
    for zone in &mut expedition.zones {
        (zone.start_direction, zone.expansion) = (Some(Direction::Forward), Expansion::Forward);
        zone.coverage = Coverage { min: 80, max: 80 };
    }
    let furthest = build(&expedition, 1).floors.iter().map(|floor| floor.bounds.max.z).max().unwrap();
    assert!((WORLD_REACH - 20_000..WORLD_REACH).contains(&furthest), "{furthest}");
}

/// A layout whose zones ask for whatever is awkward, in any combination.
fn awkward(seed: u64) -> Expedition {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut expedition = branching(random.random_range(1..30));
    let hubs = random.random_range(3..30);
    for (id, zone) in expedition.zones.iter_mut().enumerate() {
        let min = *[0, 1, 3, 20, 33, 64, 180].choose(random).unwrap();
        zone.coverage = Coverage { min, max: min + random.random_range(0..2) * 15 };
        zone.parent = (id > 0).then(|| random.random_range(0..id.min(hubs)));
        zone.start_direction =
            *[None, Some(Direction::Backward), Some(Direction::Left)].choose(random).unwrap();
        zone.expansion =
            *[Expansion::Collapsed, Expansion::Backward, Expansion::Random].choose(random).unwrap();
        zone.altitude = *[Altitude::Low, Altitude::High, Altitude::Ascending].choose(random).unwrap();
        zone.subcomplex =
            *[SubComplex::Transition, SubComplex::Floodways, SubComplex::All].choose(random).unwrap();
        zone.fixed_rotation = random.random();
        zone.resources.health.multiplier = random.random_range(0..20_000);
        let role = *[None, Some(TileRole::Exit)].choose(random).unwrap();
        zone.custom_tile = random.random_bool(0.3).then(|| CustomTile { path: "custom".into(), role });
    }
    expedition
}

#[test]
fn gen_39_awkward_layouts_fit_even_if_custom_tiles_are_dead_ends_that_cannot_turn() {
    let mut stiff = Kit::built_in().clone();
    for tile in stiff.tiles.iter_mut().filter(|tile| [Role::Exit, Role::Objective].contains(&tile.role)) {
        tile.plugs.truncate(1);
        tile.turns = vec![0];
    }
    for seed in 0..20 {
        let expedition = awkward(seed);
        for kit in [Kit::built_in(), &stiff] {
            let level = generate(&expedition, kit, Options::default());
            let level = level.unwrap_or_else(|error| panic!("layout {seed}: {error}"));
            for (built, Zone { coverage, custom_tile, .. }) in level.zones.iter().zip(&expedition.zones) {
                let most = if custom_tile.is_some() { u32::MAX } else { coverage.max + 32 };
                assert!((coverage.min..most).contains(&built.coverage), "layout {seed}: {built:?}");
            }
        }
    }
}
