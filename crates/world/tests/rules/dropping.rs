use crate::fixture::*;

#[test]
fn item_1_a_ground_item_has_its_fields_a_place_a_time_and_a_mark() {
    let mut game = Game::new();
    game.now = MapTime(77);
    let state = State::from_slice(&[1, 2]);
    let position = HOME + Vec3::Y * 9.0;
    let id = game.lay(NewItem { quality: Some(40), state: Some(state.clone()), ..nails(7) }, position);
    let item = Item { id, asset: NAILS, amount: 7, quality: 40, state, moves: 1 };
    assert_eq!(game.region.get(id), Some(&GroundItem { item, position, since: MapTime(77), dropped: true }));
}

#[test]
fn item_2_ids_rise_across_blocks_and_a_refused_spawn_uses_none() {
    let mut game = Game::new();
    game.ids = IdPool::default();
    game.ids.add_block(1..3);
    game.ids.add_block(100..10_000);
    let spawns = |assets: [AssetId; 2]| Action::Transact {
        steps: assets.map(|asset| spawn(new(asset), HOME, Placement::Wide)).into(),
    };
    assert_eq!(game.lay(new(CAN), HOME), ItemId(1));
    game.region.clear(None);
    game.refused(spawns([CAN, UNKNOWN]));
    assert_eq!(game.act(spawns([CAN, CAN])).subjects, [ItemId(2), ItemId(100)]);
}

#[test]
fn item_3_a_drop_is_shifted_within_a_narrow_or_a_wide_square() {
    for (placement, metres) in [(Placement::Narrow, 0.125), (Placement::Wide, 0.75)] {
        let mut game = Game::new();
        game.act(Action::Transact { steps: vec![spawn(new(CAN), HOME, placement); 400] });
        assert!((metres * 0.95..=metres).contains(&game.spread_from(HOME)));
        for (east, north) in [(false, false), (false, true), (true, false), (true, true)] {
            let in_quarter = |at: &Vec3| (at.x > HOME.x, at.z > HOME.z) == (east, north);
            assert!(game.region.items().map(|ground| ground.position).filter(in_quarter).count() > 70);
        }
    }
}

#[test]
fn item_3_a_drop_at_a_border_stays_in_the_region_of_the_action() {
    for corner in [Vec3::ZERO, Vec3::new(-4096.0, 0.0, 4095.99)] {
        let mut game = Game::new();
        game.region = Region::new(RegionId::containing(corner).unwrap(), Timers::default(), []);
        game.act(Action::Transact { steps: vec![spawn(new(CAN), corner, Placement::Wide); 50] });
        let inside = |ground: &&GroundItem| RegionId::containing(ground.position) == Some(game.region.id());
        assert_eq!(game.region.items().filter(inside).count(), 50);
    }
}

#[test]
fn item_4_nothing_is_made_outside_the_world_or_of_an_unknown_or_cosmetic_asset() {
    let mut game = Game::new();
    let mut refused = |asset, position| game.refused(step(spawn(new(asset), position, Placement::Narrow)));
    assert_eq!(refused(CAN, Vec3::X * 4096.0), Refusal::OutsideWorld);
    assert_eq!(refused(CAN, HOME.with_y(f32::NAN)), Refusal::OutsideWorld);
    assert_eq!(refused(UNKNOWN, HOME), Refusal::UnknownAsset);
    assert_eq!(refused(COSMETIC, HOME), Refusal::Cosmetic);
}

#[test]
fn item_6_a_spawn_joins_its_region_and_is_announced_with_its_flag() {
    let mut game = Game::new();
    for play_effect in [true, false] {
        let placement = Placement::Exact;
        let effects = game.act(step(Step::Spawn { item: new(CAN), position: HOME, placement, play_effect }));
        let item = game.region.get(effects.subjects[0]).unwrap().clone();
        assert_eq!(effects.ground, [GroundChange::Added { item, play_effect }]);
    }
}

#[test]
fn inv_10_a_drop_by_hand_lands_half_a_metre_ahead_with_its_effect() {
    for (yaw, ahead) in [(0.0, Vec3::Z), (90.0, Vec3::X), (180.0, Vec3::NEG_Z), (f32::NAN, Vec3::ZERO)] {
        let mut game = Game::new();
        game.player.pose.yaw = yaw;
        let can = game.give(CAN, Automatic);
        let effects = game.act(drop_whole(can));
        let item = game.region.get(can).unwrap().clone();
        assert!(item.dropped && game.owned(can).is_none());
        assert!(game.spread_from(HOME + ahead * 0.5) <= 0.1251);
        assert_eq!(effects.moves[0].cause, Cause::Dropped);
        assert_eq!(effects.ground, [GroundChange::Added { item, play_effect: true }]);
    }
}

#[test]
fn inv_10_some_items_and_the_dead_cannot_drop() {
    let mut game = Game::new();
    let (key, can) = (game.give(KEY, Automatic), game.give(CAN, Automatic));
    assert_eq!(game.refused(drop_whole(key)), Refusal::DropForbidden);
    assert_eq!(game.refused(drop_whole(ItemId(99))), Refusal::NoSuchItem);
    game.player.dead = true;
    assert_eq!(game.refused(drop_whole(can)), Refusal::Dead);
}

#[test]
fn inv_10_a_game_server_s_landing_point_is_used_as_it_is() {
    let mut game = Game::new();
    let item = game.give(CAN, Automatic);
    game.player.pose.position = Vec3::splat(-500.0);
    let landing = HOME + Vec3::Y * 3.0;
    game.act(Action::Drop { item, amount: None, landing: Some(landing) });
    assert_eq!(game.region.get(item).unwrap().position, landing);
}
