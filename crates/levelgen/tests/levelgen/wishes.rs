//! What a layout wishes for shows in the level (GEN-24 to GEN-26, GEN-32, GEN-33).

use std::collections::BTreeSet;

use worldkeep_levelgen::{
    Options, generate,
    kit::{Kit, Role, Tile},
    layout::{
        Altitude, Coverage, CustomTile, Direction, Expansion, Expedition, StartPosition, SubComplex,
        TileRole, Weights,
    },
    level::{Area, Door, Facing, ItemKind, Level, NoteCode, ThingKind},
};

use crate::shapes::{branching, build};

const SEEDS: i32 = 20;

/// Two zones, large enough for their wishes to show.
fn pair() -> Expedition {
    let mut expedition = branching(2);
    expedition.zones.iter_mut().for_each(|zone| zone.coverage = Coverage { min: 120, max: 140 });
    expedition
}

fn total(expedition: &Expedition, measure: impl Fn(&Level) -> i32) -> i32 {
    (0..SEEDS).map(|seed| measure(&build(expedition, seed))).sum()
}

fn entrance(level: &Level) -> &Door {
    level.doors.iter().find(|door| door.zones == [0, 1]).unwrap()
}

fn second_zone(level: &Level) -> impl Iterator<Item = &Area> {
    level.areas.iter().filter(|area| area.zone == 1)
}

fn kit_tile(level: &Level, area: &Area) -> &'static Tile {
    Kit::built_in().tiles.iter().find(|tile| tile.id == level.tiles[area.tile as usize].kit_tile).unwrap()
}

#[test]
fn gen_24_an_entrance_faces_the_wished_way_or_is_reported() {
    let mut expedition = pair();
    for (direction, facing) in [Direction::Forward, Direction::Right, Direction::Backward, Direction::Left]
        .into_iter()
        .zip(Facing::ALL)
    {
        expedition.zones[1].start_direction = Some(direction);
        let granted = total(&expedition, |level| {
            let is_reported = level.report.notes.iter().any(|note| note.code == NoteCode::EntranceMoved);
            assert_eq!(is_reported, entrance(level).facing != facing);
            i32::from(!is_reported)
        });
        assert!(granted >= SEEDS * 3 / 4, "{direction:?}: {granted}");
    }
}

#[test]
fn gen_24_start_position_chooses_the_part_of_the_parent() {
    let mut expedition = pair();
    let positions = [StartPosition::Start, StartPosition::Between, StartPosition::Furthest];
    let along = [0, 500, 1000].map(StartPosition::Along);
    for positions in [positions, along] {
        let letters = positions.map(|position| {
            expedition.zones[1].start_position = position;
            total(&expedition, |level| entrance(level).areas[0] as i32)
        });
        assert!(letters.is_sorted_by(|a, b| a < b), "{positions:?}: {letters:?}");
    }
}

#[test]
fn gen_25_a_zone_grows_the_way_that_it_is_told() {
    let mut expedition = pair();
    let mut reach = |expansion, measure: fn(i32, i32) -> i32| {
        expedition.zones[1].expansion = expansion;
        total(&expedition, |level| {
            let door = entrance(level).bounds.base();
            let offsets =
                second_zone(level).map(|area| measure(area.position.x - door.x, area.position.z - door.z));
            offsets.max().unwrap()
        })
    };
    assert!(reach(Expansion::Forward, |_, z| z) > 2 * reach(Expansion::Backward, |_, z| z));
    assert!(reach(Expansion::Left, |x, _| -x) > 2 * reach(Expansion::Right, |x, _| -x));
    let distance = |x: i32, z: i32| x.abs() + z.abs();
    assert!(reach(Expansion::Spread, distance) > reach(Expansion::Collapsed, distance) * 5 / 4);
}

#[test]
fn gen_25_tiles_keep_to_the_theme_and_heights_change_at_plugs_with_stairs() {
    let mut expedition = pair();
    expedition.zones[1].subcomplex = SubComplex::Lab;
    expedition.zones[1].altitude_change_chance = 1000;
    let step = Kit::built_in().height_step * 100;
    for (altitude, expected) in [
        (Altitude::High, &[step][..]),
        (Altitude::LowHigh, &[-step, step]),
        (Altitude::Unchanged, &[0]),
        (Altitude::Descending, &[-step, 0]),
    ] {
        expedition.zones[1].altitude = altitude;
        let mut heights = BTreeSet::new();
        for level in (0..SEEDS).map(|seed| build(&expedition, seed)) {
            let height = |area: u32| level.tiles[level.areas[area as usize].tile as usize].position.y;
            heights.extend(second_zone(&level).map(|area| height(area.id)));
            for door in &level.doors {
                let has_stairs = level.stairs.iter().any(|stairs| stairs.door == door.id);
                assert_eq!(has_stairs, height(door.areas[0]) != height(door.areas[1]));
            }
            let shared = level.areas[entrance(&level).areas[0] as usize].tile;
            for area in second_zone(&level).filter(|area| area.tile != shared && area.coverage > 0) {
                let themes = &kit_tile(&level, area).subcomplexes;
                assert!(themes.is_empty() || themes.contains(&SubComplex::Lab), "{themes:?}");
            }
        }
        assert_eq!(heights, expected.iter().copied().collect(), "{altitude:?}");
    }
}

#[test]
fn gen_26_a_custom_tile_is_always_built_whole_even_in_a_tiny_zone_with_children() {
    for (zone, path, listed, role) in [
        (1, "geo_64x64_mining_exit_01.prefab", None, Role::Exit),
        (1, "unheard_of", Some(TileRole::Exit), Role::Exit),
        (1, "unheard_of", None, Role::Objective),
        (0, "unheard_of", None, Role::Objective),
    ] {
        let mut expedition = branching(5);
        expedition.zones[zone].coverage = Coverage { min: 1, max: 3 };
        expedition.zones[zone].custom_tile = Some(CustomTile { path: path.into(), role: listed });
        for level in (0..5).map(|seed| build(&expedition, seed)) {
            assert_eq!(level.zones[zone].custom_tile.as_deref(), Some(path));
            let areas: Vec<_> =
                level.areas.iter().filter(|area| kit_tile(&level, area).role == role).collect();
            let tile = kit_tile(&level, areas[0]);
            let fixed = tile.areas.iter().filter(|area| area.selector.is_none()).count();
            assert_eq!(areas.len(), fixed + tile.selectors.len());
            assert!(areas.iter().all(|area| area.zone as usize == zone));
        }
    }
}

#[test]
fn gen_32_weights_choose_the_depth_of_an_object() {
    let mut expedition = pair();
    let depths = [[1000, 0, 0], [0, 1000, 0], [0, 0, 1000]].map(|[start, middle, end]| {
        expedition.zones[1].terminals[0].weights = Weights { start, middle, end };
        total(&expedition, |level| {
            let mut terminals =
                level.things.iter().filter(|thing| matches!(thing.kind, ThingKind::Terminal { .. }));
            (terminals.next_back().unwrap().area - entrance(level).areas[1]) as i32
        })
    });
    assert!(depths.is_sorted_by(|a, b| a < b), "{depths:?}");
}

#[test]
fn gen_33_every_session_gets_all_its_uses_into_the_same_containers() {
    let mut expedition = branching(1);
    expedition.zones[0].resources.health.multiplier = 20_000;
    expedition.balance.reuse_container_chance = 1000;
    let things = build(&expedition, 0).things;
    for session in 0..SEEDS {
        let mut options = Options::default();
        options.seeds.session = session;
        let level = generate(&expedition, Kit::built_in(), options).unwrap();
        assert!(level.things == things);
        let health = level.items.iter().filter(|item| item.kind == ItemKind::Health);
        assert_eq!(health.map(|item| item.uses).sum::<u32>(), 100);
        let held = |thing| level.items.iter().filter(|item| item.container == thing).count();
        assert_eq!(level.items.iter().map(|item| held(item.container)).max(), Some(4));
    }
}
