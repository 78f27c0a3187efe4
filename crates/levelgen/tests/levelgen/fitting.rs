//! Layouts that are hard to fit, or cannot be (GEN-27, GEN-28).

use worldkeep_levelgen::{
    BuildError, Options, generate,
    kit::Kit,
    layout::{Coverage, CustomTile, Direction, Expansion, Expedition, Spot, TileRole, limits},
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
        for seed in 0..3 {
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
    let mut expedition = branching(15);
    expedition.grid.size = 6;
    let levels: Vec<_> = (0..10).map(|seed| build(&expedition, seed)).collect();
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

    let mut crowded = branching(100);
    crowded.grid.size = 5;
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
