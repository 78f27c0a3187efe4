use std::collections::BTreeSet;

use crate::fixture::*;

fn filled(points: u32, spawn_chance: f32, edit: impl FnOnce(&mut Content)) -> Game {
    let mut game = Game::with(|content| {
        add_loot(content, points, spawn_chance);
        edit(content);
    });
    game.advance(0, 100);
    game
}

fn block_loot(content: &mut Content, radius: f32) {
    content.settings.safezones_block_loot = true;
    content.safezones = vec![Volume::Sphere(Sphere { centre: Vec3::ZERO, radius })];
}

#[test]
fn loot_1_a_region_with_loot_points_is_filled_at_once_and_only_once() {
    let mut game = Game::with(|content| add_loot(content, 10, 0.5));
    assert_eq!((game.map.loot_points_in(game.region.id()), game.deadline()), (10, Some(0)));
    assert_eq!(game.advance(5, 0).moves.len(), 5);
    assert!(game.region.timers().filled && game.advance(6, 100).is_empty());
    assert_eq!(Game::new().deadline(), None);
}

#[test]
fn loot_2_filling_rounds_up_and_uses_no_point_twice() {
    for (points, chance, items) in
        [(10, 0.35, 4), (100, 0.6, 60), (1, 0.01, 1), (9, 7.0, 9), (9, 0.0, 0), (9, -1.0, 0)]
    {
        let game = filled(points, chance, |_| {});
        let places: BTreeSet<_> = game.region.items().map(|ground| ground.position.to_string()).collect();
        assert_eq!((game.region.len(), places.len()), (items, items), "{points} × {chance}");
    }
}

#[test]
fn loot_3_points_in_a_safezone_count_but_are_not_used_if_the_map_says_so() {
    // The points lie at 0, 3, ... 27 m, and the one at 15 m is on the zone's surface.
    let game = filled(10, 0.5, |content| block_loot(content, 15.0));
    assert_eq!(game.region.items().filter(|ground| ground.position.x >= 15.0).count(), 5);
    assert_eq!(filled(10, 1.0, |content| block_loot(content, 15.0)).region.len(), 5);
    let game = filled(10, 1.0, |content| {
        block_loot(content, 15.0);
        content.settings.safezones_block_loot = false;
    });
    assert_eq!(game.region.len(), 10);
}

#[test]
fn loot_3_filling_has_no_spacing_and_an_empty_roll_uses_up_its_point() {
    for target in [SpawnTarget::Nothing, SpawnTarget::Item(COSMETIC), SpawnTarget::Item(UNKNOWN)] {
        let game = filled(0, 0.5, |content| {
            content.loot_tables.push(LootTable { name: "empty".into(), source: LootSource::Spawn(target) });
            content.loot_points =
                [0, 0, 0, 1, 1, 1, 1, 1].map(|table| LootPoint { position: HOME, table }).into();
        });
        assert_eq!(game.on_ground(), [1, 2, 3].map(ItemId));
    }
}

#[test]
fn loot_4_filling_again_replaces_natural_items_and_keeps_dropped_ones() {
    let mut game = Game::with(|content| add_loot(content, 4, 0.5));
    let items = [stored_can(50, HOME, 0, false), stored_can(51, HOME, 0, true)];
    game.region = Region::new(game.region.id(), Timers::default(), items);
    game.advance(0, 100);
    assert_eq!(game.on_ground(), [1, 2, 51].map(ItemId));
}

#[test]
fn loot_5_a_region_respawns_when_more_than_the_respawn_time_has_passed() {
    let mut game = filled(1, 1.0, |_| {});
    game.region.clear(None);
    assert!(game.advance(100_000, 100).is_empty());
    assert_eq!(game.advance(100_001, 100).moves.len(), 1);
    game.region.clear(None);
    assert_eq!(game.deadline(), Some(200_002));
}

#[test]
fn loot_5_failed_attempts_leave_the_timer_and_wait_a_second_but_an_empty_roll_resets_it() {
    let mut game = filled(4, 1.0, |content| block_loot(content, 99.0));
    assert!(game.advance(200_000, 100).is_empty());
    assert_eq!((game.region.timers().last_respawn, game.deadline()), (MapTime(0), Some(201_000)));

    let mut game = filled(4, 1.0, |content| content.loot_tables[0].source = LootSource::Tiers(Vec::new()));
    assert!(game.advance(200_000, 100).is_empty());
    assert_eq!(game.region.timers().last_respawn, MapTime(200_000));
}

#[test]
fn loot_6_attempts_are_the_rounded_down_target_less_all_items_present() {
    let mut game = filled(1000, 0.0055, |_| {});
    game.region.clear(None);
    game.lay(new(CAN), HOME.with_y(50.0));
    game.lay(new(CAN), HOME.with_y(50.0));
    assert_eq!(game.advance(100_001, 100).moves.len(), 3);
}

#[test]
fn loot_6_points_are_drawn_with_replacement() {
    let mut game = filled(1000, 1.0, |_| {});
    game.region.clear(None);
    // A point that is drawn again is crowded, which leaves 1 - 1/e of them in use.
    assert!((590..675).contains(&game.advance(100_001, 100).moves.len()));
}

#[test]
fn loot_7_an_attempt_is_lost_closer_than_two_metres_to_an_item() {
    for (offset, spawns) in [(Vec3::X * 1.99, 0), (Vec3::NEG_ONE, 0), (Vec3::Z * 2.0, 1), (Vec3::Y * 2.0, 1)]
    {
        let mut game =
            filled(0, 1.0, |content| content.loot_points = vec![LootPoint { position: HOME, table: 0 }; 5]);
        game.region.clear(None);
        game.lay(new(CAN), HOME + offset);
        let effects = game.advance(100_001, 100);
        assert_eq!(effects.ground.len(), spawns, "{offset}");
        for change in effects.ground {
            let GroundChange::Added { item, play_effect: false } = change else { panic!("{change:?}") };
            assert_eq!((item.position, item.dropped), (HOME, false));
        }
    }
}

#[test]
fn loot_8_timers_start_at_the_fill_and_a_full_region_waits_for_an_item_to_leave() {
    let mut game = Game::with(|content| add_loot(content, 2, 1.0));
    game.advance(7000, 100);
    assert_eq!(game.deadline(), Some(907_001), "only the despawn is due");
    game.region.clear(Some(Sphere { centre: Vec3::ZERO, radius: 1.0 }));
    assert_eq!(game.deadline(), Some(107_001));
}

#[test]
fn loot_8_times_of_zero_do_not_make_a_region_spin() {
    let mut game = filled(5, 1.0, |content| {
        content.settings.loot.respawn_seconds = 0.0;
        content.settings.loot.despawn_natural_seconds = 0.0;
    });
    let mut turns = 0;
    while let Some(due) = game.deadline().filter(|&due| due < 10_000) {
        assert!(due > game.now.0);
        game.advance(due, 100);
        turns += 1;
    }
    assert_eq!(turns, 19, "a despawn and a respawn each second");
}
