use crate::base::*;

#[test]
fn store_1_a_container_s_grid_is_page_7_of_its_opener() {
    let mut game = Game::base();
    let id = game.build(CRATE, NEAR);
    let rifle = game.give(RIFLE, Automatic);
    assert_eq!(game.try_at(id, move_to(rifle, PAGE_7)), Err(Refusal::NotOpen));
    game.apply(id, OPEN);
    assert_eq!(game.player.container(&game.entities).unwrap().size, size(4, 3));

    let to = |x, y| Destination::Container(Some(cell(x, y, 0)));
    assert_eq!(game.try_at(id, move_to(rifle, to(1, 0))), Err(Refusal::NoSpace));
    let effects = game.act_at(id, move_to(rifle, to(0, 1)));
    assert_eq!((effects.moves[0].from, effects.moves[0].to), (Place::Player, Place::Container(id)));
    assert_eq!(effects.entities, [changed(id, false)]);
    assert_eq!((game.inside(id), game.owned(rifle)), (vec![rifle], None));
}

#[test]
fn inv_1_page_7_is_invisible_to_an_action_that_does_not_name_the_container() {
    let mut game = Game::base();
    let id = game.open_new(CRATE);
    let (stored, held) = (game.store(id, CAN), game.give(CAN, Automatic));
    assert_eq!(game.refused(move_to(stored, Automatic)), Refusal::NoSuchItem);
    assert_eq!(game.refused(move_to(held, PAGE_7)), Refusal::NotOpen);
    assert_eq!(game.refused(step(grant(new(CAN), PAGE_7))), Refusal::NotOpen);
    assert_eq!(game.try_at(id, Action::Die { pvp: true }), Err(Refusal::WrongKind));
    let other = game.build(CRATE, NEAR);
    assert_eq!(game.try_at(other, move_to(held, PAGE_7)), Err(Refusal::NotOpen));
    game.fill(Hands);
    assert_eq!(game.try_at(id, move_to(stored, Automatic)), Err(Refusal::NoSpace), "INV-6");
}

#[test]
fn inv_8_stacks_split_merge_swap_and_are_worn_across_page_7() {
    let mut game = Game::base();
    let id = game.open_new(CRATE);
    let stack = game.give_item(nails(30), Automatic);
    let ten = game.act_at(id, Action::Move { item: stack, amount: Some(10), to: PAGE_7 }).subjects[0];
    assert_eq!((game.inside(id), game.owned(stack).unwrap().amount), (vec![ten], 20));
    game.act_at(id, Action::Merge { item: stack, onto: ten });
    assert_eq!(game.entity(id).contents().unwrap().items[0].item.amount, 30);

    let hat = game.give(HAT, Destination::Page(Hands));
    game.act_at(id, Action::Swap { first: hat, first_rotation: 0, second: ten, second_rotation: 0 });
    assert_eq!((game.inside(id), game.place_of(ten)), (vec![hat], Some((Hands, cell(0, 0, 0)))));
    game.act_at(id, Action::Wear { item: hat });
    assert_eq!((game.inside(id), game.worn()), (vec![], vec![hat]));
}

#[test]
fn across_a_border_drops_stay_in_the_container_s_region_and_takes_are_refused() {
    let mut game = Game::base();
    let id = game.build(CRATE, Vec3::new(1.0, 0.0, 64.0));
    game.player.pose.position.x = -3.0;
    game.apply(id, OPEN);
    let (first, second) = (game.store(id, CAN), game.store(id, CAN));
    game.act_at(id, drop_whole(first));
    game.act_at(id, Action::Drop { item: second, amount: None, landing: Some(game.player.pose.position) });
    assert!(game.region.items().all(|ground| (0.0..0.01).contains(&ground.position.x)));
    assert_eq!(game.on_ground(), [first, second]);
    let item = game.lay(new(CAN), game.player.pose.position);
    let take = Action::Take { region: game.west.id(), item, to: PAGE_7 };
    assert_eq!(game.try_at(id, take), Err(Refusal::OtherRegion));
    let target = Target { region: game.west.id(), id };
    assert_eq!(game.refused(Action::Use { target, verb: Verb::Destroy }), Refusal::NoSuchEntity);
}

#[test]
fn store_3_a_locked_container_opens_for_its_owner_and_group_and_for_one_at_a_time() {
    let mut game = Game::base();
    let id = game.build(LOCKER, NEAR);
    game.play_as("bob");
    assert_eq!(game.denied(id, OPEN), Refusal::NoAccess, "group 0 is no group");
    game.apply(id, Verb::SetOwner { owner: "ann".into(), group: 7 });
    game.player.group = 8;
    assert_eq!(game.denied(id, OPEN), Refusal::NoAccess);
    game.player.group = 7;
    game.apply(id, OPEN);
    game.play_as("ann");
    assert_eq!(game.denied(id, OPEN), Refusal::Busy);
    game.play_as("bob");
    assert_eq!(game.act(Action::Close).closed, [closed(id, "bob", CloseReason::Released)]);
    assert_eq!(game.act(Action::Close), Effects::default());
    game.play_as("ann");
    game.apply(id, OPEN);
    game.player.open = None;
    assert_eq!(game.apply(id, OPEN).closed, [], "her own lock is not in her way");
}

#[test]
fn store_4_and_store_6_each_check_has_its_own_refusal_in_order() {
    let mut game = Game::base_with(|content| storage_kind(content, LOCKER).players_can_open = false);
    let (id, wall) = (game.build(LOCKER, NEAR), game.build(WALL, HOME + Vec3::Z));
    let van = game.park(HOME - Vec3::Z, false);
    game.play_as("bob");
    game.apply(van, OPEN);
    game.player.pose.position.z = NEAR.z - 20.01;
    (game.player.dead, game.player.arrested) = (true, true);

    assert_eq!(game.denied(EntityId(999), OPEN), Refusal::NoSuchEntity);
    assert_eq!(game.denied(wall, OPEN), Refusal::WrongKind);
    assert_eq!(game.denied(id, OPEN), Refusal::CannotBeOpened);
    game.import_again(|content| storage_kind(content, LOCKER).players_can_open = true);
    assert_eq!(game.denied(id, OPEN), Refusal::Dead);
    game.player.dead = false;
    assert_eq!(game.denied(id, OPEN), Refusal::UsingTrunk);
    game.act(Action::Close);
    assert_eq!(game.denied(id, OPEN), Refusal::Arrested);
    game.player.arrested = false;
    assert_eq!(game.denied(id, OPEN), Refusal::TooFar);
    game.player.pose.position.z = NEAR.z - 20.0;
    assert_eq!(game.denied(id, OPEN), Refusal::NoLineOfSight);
    game.apply(wall, Verb::Destroy);
    assert_eq!(game.denied(id, OPEN), Refusal::NoAccess);
}

#[test]
fn store_5_and_inv_12_the_open_container_closes_before_another_opens_or_the_player_dies() {
    let mut game = Game::base();
    let (far, locked) = (game.build(CRATE, HOME + Vec3::X * 30.0), game.build(LOCKER, HOME - Vec3::Z));
    game.play_as("bob");
    game.open_new(CRATE);
    assert_eq!(game.denied(far, OPEN), Refusal::TooFar);
    assert_eq!(game.denied(locked, OPEN), Refusal::CloseFirst);
    assert_eq!(game.refused(Action::Die { pvp: true }), Refusal::CloseFirst);
    game.act(Action::Close);
    assert_eq!(game.denied(locked, OPEN), Refusal::NoAccess);
    game.act(Action::Die { pvp: true });
}

#[test]
fn store_8_some_containers_and_all_trunks_close_beyond_twenty_metres() {
    let mut game = Game::base_with(|content| storage_kind(content, LOCKER).closes_out_of_range = true);
    let far = NEAR + Vec3::X * 20.01;
    let (locker, van, chest) = (game.build(LOCKER, NEAR), game.park(NEAR, false), game.build(CRATE, HOME));
    for (id, closes) in [(locker, true), (van, true), (chest, false)] {
        game.player.pose.position = HOME;
        game.apply(id, OPEN);
        let can = game.store(id, CAN);
        assert_eq!(game.renew(id, "ann", NEAR + Vec3::X * 20.0), Ok(()));
        game.player.pose.position = far;
        assert_eq!(game.try_at(id, move_to(can, Automatic)).err(), closes.then_some(Refusal::TooFar));
        assert_eq!(game.renew(id, "ann", far).err(), closes.then_some(CloseReason::OutOfRange));
        assert_eq!(game.player.container(&game.entities).is_none(), closes);
        game.act(Action::Close);
    }
}

#[test]
fn store_8_an_opener_who_has_walked_off_blocks_nobody() {
    let mut game = Game::base();
    let id = game.open_new(CRATE);
    let can = game.store(id, CAN);
    game.renew(id, "ann", NEAR + Vec3::X * 21.0).unwrap();
    game.play_as("bob");
    assert_eq!(game.apply(id, OPEN).closed, [closed(id, "ann", CloseReason::OutOfRange)]);
    game.play_as("ann");
    assert_eq!(game.try_at(id, move_to(can, Automatic)), Err(Refusal::NotOpen));
    assert_eq!(game.renew(id, "ann", HOME), Err(CloseReason::Lapsed));
    assert_eq!(game.act(Action::Close).closed, []);
    assert!(!game.entities.release(id, "ann"));
    assert!(game.entities.release(id, "bob"));
    assert_eq!(game.entities.opener(id), None);
}

#[test]
fn store_8_a_lock_lapses_three_seconds_after_its_last_use_or_with_its_region() {
    let mut game = Game::base();
    let id = game.open_new(CRATE);
    game.now = MapTime(2999);
    let can = game.store(id, CAN);
    game.now = MapTime(5000);
    game.renew(id, "ann", HOME).unwrap();
    assert_eq!(game.entities.expire(MapTime(7999)), []);
    game.now = MapTime(8000);
    assert_eq!(game.try_at(id, move_to(can, Automatic)), Err(Refusal::NotOpen));
    let lapsed = |player| [closed(id, player, CloseReason::Lapsed)];
    assert_eq!(game.entities.clone().expire(game.now), lapsed("ann"));
    game.play_as("bob");
    assert_eq!(game.apply(id, OPEN).closed, lapsed("ann"));
    assert_eq!(game.entities.remove_region(game.region.id()), lapsed("bob"));
    assert_eq!((game.entities.get(id), game.entities.opener(id)), (None, None));
}

#[test]
fn store_13_and_r07_destruction_spills_everything_and_closes_with_notice() {
    let mut game = Game::base();
    let id = game.build(CRATE, NEAR + Vec3::Y * 0.01);
    game.apply(id, OPEN);
    let cans = [(); 5].map(|()| game.store(id, CAN));
    game.act_at(id, move_to(cans[0], Automatic));
    let effects = game.apply(id, Verb::Damage { amount: 200 });
    assert_eq!(effects.closed, [closed(id, "ann", CloseReason::Destroyed)]);
    assert_eq!(effects.entities, [EntityChange { to: None, ..changed(id, true) }]);
    assert!(
        effects.moves.iter().all(|line| (line.from, line.cause) == (Place::Container(id), Cause::Spilled))
    );
    for change in &effects.ground {
        assert!(matches!(change, GroundChange::Added { item, play_effect: false } if item.dropped));
    }
    assert_eq!(game.on_ground(), cans[1..]);
    assert!((0.2..=0.75).contains(&game.spread_from(NEAR)));
    assert_eq!(game.try_at(id, move_to(cans[1], Automatic)), Err(Refusal::NoSuchEntity));
}

#[test]
fn store_13_only_a_kind_that_says_so_deletes_its_items() {
    let mut game = Game::base_with(|content| storage_kind(content, LOCKER).deletes_items_on_destroy = true);
    let mut destroy_with_a_can = |forget_kinds| {
        let id = game.open_new(LOCKER);
        game.store(id, CAN);
        game.act(Action::Close);
        if forget_kinds {
            game.import_again(|content| content.catalogue.items.clear());
        }
        game.apply(id, Verb::Destroy).moves[0].to
    };
    assert_eq!(destroy_with_a_can(false), Place::Nowhere);
    assert!(matches!(destroy_with_a_can(true), Place::Ground(_)));
}

#[test]
fn store_14_default_items_come_once_and_only_those_that_fit() {
    let mut game = Game::base_with(|content| {
        let entries = [CAN, NAILS].map(|asset| SpawnEntry { target: SpawnTarget::Item(asset), weight: 1 });
        content.catalogue.spawn_tables = vec![SpawnTable { entries: entries.into() }];
        let sources = [
            (SpawnTarget::Item(RIFLE), 2),
            (SpawnTarget::Item(UNKNOWN), 1),
            (SpawnTarget::Table(0), u32::MAX),
        ];
        storage_kind(content, CRATE).default_items =
            sources.map(|(source, copies)| DefaultItem { source, copies, origin: Origin::Craft }).into();
    });
    for _ in 0..10 {
        let ids = game.ids.remaining();
        let effects = game.act(create(NewKind::Barricade { vehicle: None }, CRATE, NEAR));
        let assets: Vec<_> = effects.moves.iter().map(|line| line.asset).collect();
        assert!(assets == [RIFLE, CAN, CAN, CAN, CAN] || assets == [RIFLE, NAILS, NAILS, NAILS, NAILS]);
        assert_eq!(ids - game.ids.remaining(), 6);
        game.restart();
        assert_eq!(game.inside(effects.entity.unwrap()).len(), 5);
    }
}

#[test]
fn store_14_one_action_makes_a_bounded_number_of_items() {
    let mut game = Game::base_with(|content| {
        let locker = storage_kind(content, LOCKER);
        locker.size = size(65, 64);
        locker.default_items =
            vec![DefaultItem { source: SpawnTarget::Item(CAN), copies: 5000, origin: Origin::Craft }];
    });
    let id = game.build(LOCKER, NEAR);
    assert_eq!(game.inside(id).len() as u64, MAX_NEW_ITEMS - 1);
}

#[test]
fn r19_a_locker_holds_four_hundred_items_and_the_next_stays_with_the_player() {
    let mut game = Game::base_with(|content| storage_kind(content, LOCKER).size = size(20, 20));
    let id = game.open_new(LOCKER);
    let cans: Vec<_> = (0..400).map(|_| game.store(id, CAN)).collect();
    let extra = game.give(CAN, Automatic);
    assert_eq!(game.try_at(id, move_to(extra, PAGE_7)), Err(Refusal::NoSpace));
    assert!(game.owned(extra).is_some());
    assert_eq!(game.inside(id), cans);
    assert_eq!(game.entity(id).contents().unwrap().items[399].cell, cell(19, 19, 0));
}

#[test]
fn a_container_stops_growing_at_the_byte_limit() {
    let mut game = Game::base_with(|content| {
        kind(content, CAN).state = vec![0; MAX_STATE_BYTES];
        let locker = storage_kind(content, LOCKER);
        locker.size = size(40, 40);
        locker.default_items =
            vec![DefaultItem { source: SpawnTarget::Item(CAN), copies: 1600, origin: Origin::Craft }];
    });
    let id = game.open_new(LOCKER);
    assert_eq!(game.inside(id).len(), MAX_INVENTORY_BYTES / (48 + MAX_STATE_BYTES));
    let extra = game.give(CAN, Automatic);
    assert_eq!(game.try_at(id, move_to(extra, PAGE_7)), Err(Refusal::InventoryTooLarge));
    game.act_at(id, move_to(game.inside(id)[0], Automatic));
    game.act_at(id, move_to(extra, PAGE_7));
}
