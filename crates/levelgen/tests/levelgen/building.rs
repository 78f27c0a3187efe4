//! The builder, and what every level is made of.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_formats::layouts::Layouts;
use worldkeep_levelgen::{
    Batch, BuildError, Builder, Options,
    kit::{Kit, Role},
    layout::{DoorKind as PlannedDoor, Expedition, Layer as PlannedLayer, LayerKind, Lock},
    level::{DoorKind, Layer, Level, NoteCode, Point, ThingKind, WallKind},
    measure::{measure_tree, planned_tree},
};

use crate::shapes::{branching, build, tree};

pub fn example() -> Expedition {
    Layouts::example().buildable().next().unwrap().clone()
}

fn builder(expedition: &Expedition) -> Builder<'_> {
    Builder::new(expedition, Kit::built_in(), Options::of(expedition)).unwrap()
}

#[test]
fn gen_5_gen_8_gen_21_jobs_run_one_a_step_in_the_order_of_their_batches() {
    let expedition = example();
    let mut builder = builder(&expedition);
    let mut seen = vec![builder.progress()];
    while builder.step().unwrap() {
        seen.push(builder.progress());
    }
    assert!(
        seen.is_sorted_by_key(|progress| progress.batch)
            && seen.is_sorted_by_key(|progress| progress.percent)
    );
    assert!(seen[0].percent == 0 && seen.last().unwrap().percent < 100 && builder.progress().percent == 100);
    let batches: BTreeSet<_> = seen.iter().map(|progress| progress.batch).collect();
    assert_eq!(batches.len(), Batch::Check as usize + 1);

    assert_eq!(builder.step(), Ok(false));
    let level = builder.finish().unwrap();
    let jobs = |batch| seen.iter().filter(|progress| progress.batch == batch).count();
    assert_eq!(jobs(Batch::Zones), level.report.room_steps as usize + 1);
    assert_eq!(jobs(Batch::FunctionMarkers), level.zones.len());
}

#[test]
fn gen_6_gen_36_builders_that_take_turns_at_any_pace_give_equal_bytes() {
    let (expedition, other) = (example(), branching(5));
    let expected = build(&expedition, expedition.seeds.build).to_bytes();
    for jobs_per_tick in [1, 7, 100] {
        let mut builders = [builder(&expedition), builder(&other)];
        while builders[0].progress().percent < 100 {
            for builder in &mut builders {
                for _ in 0..jobs_per_tick {
                    builder.step().unwrap();
                }
            }
        }
        let [first, _] = builders;
        assert!(first.finish().unwrap().to_bytes() == expected, "{jobs_per_tick} jobs a tick");
    }
    assert!(serde_json::from_slice::<Level>(&expected).unwrap().to_bytes() == expected);
}

#[test]
fn gen_21_a_build_can_be_cancelled_in_any_batch() {
    let expedition = branching(3);
    for batch in 0..=Batch::Check as usize {
        let mut builder = builder(&expedition);
        while (builder.progress().batch as usize) < batch {
            builder.step().unwrap();
        }
        let progress = builder.progress();
        builder.cancel();
        assert_eq!((builder.step(), builder.progress()), (Err(BuildError::Cancelled), progress));
        assert_eq!(builder.finish(), Err(BuildError::Cancelled));
    }
}

#[test]
fn gen_1_gen_2_gen_3_lettered_areas_fill_tiles_on_a_grid_and_doors_join_them() {
    let level = build(&example(), 1);
    for zone in &level.zones {
        let letters: String =
            level.areas.iter().filter(|area| area.zone == zone.id).map(|area| area.letter).collect();
        assert!(!letters.is_empty() && "ABCDEFGHIJKLMNOPQRSTUVWXYZ".starts_with(&letters), "{letters}");
    }
    assert_eq!(level.cell_size, 6400);
    for floor in &level.floors {
        let middle = floor.bounds.base();
        let cell = [middle.x, middle.z].map(|at| (at + 3200).div_euclid(6400));
        assert!(level.tiles[level.areas[floor.area as usize].tile as usize].cells.contains(&cell));
    }
    let mut kinds = BTreeSet::new();
    for door in &level.doors {
        let [near, far] = door.areas.map(|area| &level.areas[area as usize]);
        assert_eq!(door.kind.separates_zones(), near.zone != far.zone);
        assert!(near.zone == far.zone || far.letter == 'A');
        kinds.insert((near.tile == far.tile, near.zone == far.zone));
    }
    assert!(kinds.len() >= 3, "gates and plugs, within and between zones: {kinds:?}");
}

#[test]
fn gen_4_gen_10_gen_11_further_layers_hang_behind_bulkheads_from_the_zones_named() {
    let mut expedition = tree(5, |id| [0, 0, 1, 2, 0][id]);
    for (id, kind, index) in
        [(2, LayerKind::Secondary, 0), (3, LayerKind::Secondary, 1), (4, LayerKind::Third, 0)]
    {
        (expedition.zones[id].layer, expedition.zones[id].index) = (kind, index);
        if index == 0 {
            expedition.zones[id].door = PlannedDoor::Bulkhead;
            expedition.layers.push(PlannedLayer { kind, ..PlannedLayer::default() });
        }
    }
    let level = build(&expedition, 1);
    let layers: Vec<_> = level.zones.iter().map(|zone| zone.layer).collect();
    assert_eq!(layers, [Layer::Main, Layer::Main, Layer::Secondary, Layer::Secondary, Layer::Third]);
    let bulkheads = level.doors.iter().filter(|door| door.kind == DoorKind::Bulkhead);
    assert_eq!(bulkheads.map(|door| door.zones).collect::<Vec<_>>(), [[1, 2], [0, 4]]);
}

#[test]
fn gen_13_gen_14_gen_15_gen_17_the_elevator_stands_at_the_origin_and_faces_forward() {
    let kit = Kit::built_in();
    let (mut drawn, mut yaws) = (BTreeSet::new(), BTreeSet::new());
    for seed in 0..16 {
        let level = build(&branching(3), seed);
        let elevator = &level.tiles[0];
        assert_eq!(
            (level.floor.as_str(), elevator.position, elevator.yaw),
            ("1st floor", Point::default(), 0)
        );
        let starts = level.things.iter().filter(|thing| thing.kind == ThingKind::PlayerStart);
        assert_eq!(starts.map(|thing| thing.area).collect::<Vec<_>>(), [0; 4]);
        drawn.insert(elevator.kit_tile.clone());
        yaws.extend(level.tiles.iter().map(|tile| tile.yaw));
    }
    let elevators = kit.tiles.iter().filter(|tile| tile.role == Role::Elevator);
    assert_eq!(drawn, elevators.map(|tile| tile.id.clone()).collect());
    assert_eq!(yaws, BTreeSet::from([0, 90, 180, 270]));
}

#[test]
fn gen_16_gen_18_a_selector_never_builds_two_of_its_areas_and_the_seed_chooses() {
    let kit = Kit::built_in();
    let mut chosen: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for seed in 0..8 {
        let level = build(&branching(30), seed);
        let mut used = BTreeSet::new();
        for area in &level.areas {
            let tile =
                kit.tiles.iter().find(|tile| tile.id == level.tiles[area.tile as usize].kit_tile).unwrap();
            if let Some(selector) =
                tile.areas.iter().find(|other| other.id == area.kit_area).unwrap().selector
            {
                assert!(used.insert((area.tile, selector)), "seed {seed}, {area:?}");
                chosen.entry((&tile.id, selector)).or_default().insert(area.kit_area.clone());
            }
        }
    }
    assert!(chosen.values().any(|areas| areas.len() > 1), "{chosen:?}");
}

#[test]
fn gen_19_gen_20_gen_29_each_plug_of_a_built_area_is_a_link_or_a_cap() {
    let (kit, level) = (Kit::built_in(), build(&example(), 2));
    for area in &level.areas {
        let tile = kit.tiles.iter().find(|tile| tile.id == level.tiles[area.tile as usize].kit_tile).unwrap();
        let plugs = tile.plugs.iter().filter(|plug| tile.areas[plug.area].id == area.kit_area).count();
        let links = level.doors.iter().filter(|door| door.areas.contains(&area.id)).map(|door| door.bounds);
        let caps = level.walls.iter().filter(|wall| wall.area == area.id && wall.kind == WallKind::Cap);
        let is_mid_side = |at: Point| {
            let [x, z] = [at.x, at.z].map(|at| (at + 3200).rem_euclid(6400));
            [(x, z), (z, x)].iter().any(|&(along, across)| along == 3200 && !(26..6375).contains(&across))
        };
        let filled = links.chain(caps.map(|cap| cap.bounds)).filter(|bounds| is_mid_side(bounds.base()));
        assert_eq!(filled.count(), plugs, "{area:?}");
    }
}

#[test]
fn gen_31_a_missing_cell_is_added_and_reported_unless_the_build_is_strict() {
    let mut expedition = branching(2);
    expedition.zones[1].lock = Lock::Cell { cells: 0, candidates: Vec::new() };
    let level = build(&expedition, 1);
    assert!(level.report.notes.iter().any(|note| (note.code, note.zone) == (NoteCode::CellAdded, Some(0))));
    let step = &level.opening_order[0];
    let generator = level.doors[step.door as usize].generator.unwrap();
    assert_eq!((level.items[step.items[0] as usize].zone, level.things[generator as usize].zone), (0, 0));

    let strict = Builder::new(&expedition, Kit::built_in(), Options { strict: true, ..Options::default() });
    assert!(matches!(strict, Err(BuildError::Layout(finding)) if finding.zone == Some(1)));
}

#[test]
fn gen_37_the_tree_is_measured_and_not_echoed() {
    let expedition = tree(3, |id| id - 1);
    let sound = build(&expedition, 1);
    assert_eq!(measure_tree(&sound), Ok(planned_tree(&expedition)));
    let entrance = sound.doors.iter().position(|door| door.zones == [1, 2]).unwrap();
    let measured = |change: &dyn Fn(&mut Level)| {
        let mut level = sound.clone();
        change(&mut level);
        measure_tree(&level).map_err(|fault| fault.to_string())
    };
    let wall_up = |level: &mut Level, door: usize| {
        let door = level.doors.remove(door);
        level.walls.push(level.walls[0]);
        level.walls[0].bounds = door.bounds;
    };
    assert_eq!(measured(&|level| level.doors[entrance].zones = [0, 2]), Ok(planned_tree(&expedition)));
    let open = measured(&|level| level.doors[entrance].kind = DoorKind::Weak);
    assert_eq!(open.unwrap_err(), "zone main:2 is open to another zone");
    assert_eq!(measured(&|level| wall_up(level, entrance)).unwrap_err(), "zone main:2 cannot be reached");
    let split = measured(&|level| {
        while let Some(door) = level.doors.iter().position(|door| !door.kind.separates_zones()) {
            wall_up(level, door);
        }
    });
    assert!(split.unwrap_err().ends_with("is in pieces"));
}
