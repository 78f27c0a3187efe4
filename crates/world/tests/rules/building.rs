use worldkeep_world::limits::Limited;

use crate::base::*;

#[test]
fn placing_uses_up_the_item_and_takes_health_ownership_and_state_from_it() {
    let mut game = Game::base();
    game.player.group = 7;
    for (quality, health) in [(40, 80), (0, 1), (255, 200)] {
        let state = Some(State::from_slice(b"hello"));
        let item = game.give_item(NewItem { quality: Some(quality), state, ..new(SIGN) }, Automatic);
        let effects = game.act(place(item, NEAR));
        let id = effects.entity.unwrap();
        assert_eq!((effects.moves[0].to, effects.moves[0].cause), (Place::Nowhere, Cause::Built));
        assert_eq!(effects.entities, [EntityChange { from: None, ..changed(id, true) }]);
        let plain = Entity::new(id, SIGN, upright(NEAR), Body::Plain { state: b"hello".into() });
        assert_eq!(
            *game.entity(id),
            Entity { health, owner: "ann".into(), group: 7, active: Some(game.now), ..plain }
        );
        assert_eq!(game.owned(item), None);
    }
}

#[test]
fn placing_needs_a_free_player_a_buildable_item_and_a_real_place_in_reach() {
    let mut game = Game::base();
    let (wall, can) = (game.give(WALL, Automatic), game.give(CAN, Automatic));
    assert_eq!(game.refused(place(can, NEAR)), Refusal::WrongKind);
    assert_eq!(game.refused(place(wall, HOME + Vec3::X * 20.01)), Refusal::TooFar);
    let transform = Transform { position: NEAR, rotation: Vec3::NAN };
    assert_eq!(game.refused(Action::Place { item: wall, transform, vehicle: None }), Refusal::OutsideWorld);
    game.player.arrested = true;
    assert_eq!(game.refused(place(wall, NEAR)), Refusal::Arrested);
    game.player.dead = true;
    assert_eq!(game.refused(place(wall, NEAR)), Refusal::Dead);
}

#[test]
fn one_of_a_stack_is_built_and_one_comes_back() {
    let mut game =
        Game::base_with(|content| (kind(content, WALL).stackable, kind(content, WALL).amount) = (true, 5));
    let stack = game.give(WALL, Automatic);
    let id = game.act(place(stack, NEAR)).entity.unwrap();
    let salvaged = game.apply(id, Verb::Salvage).subjects[0];
    assert_eq!([stack, salvaged].map(|item| game.owned(item).unwrap().amount), [4, 1]);
}

#[test]
fn salvage_is_for_the_owner_s_group_and_gives_a_worn_item_and_spills_the_rest() {
    let mut game = Game::base();
    let id = game.open_new(CRATE);
    let can = game.store(id, CAN);
    game.apply(id, Verb::Damage { amount: 49 });
    game.play_as("bob");
    assert_eq!(game.denied(id, Verb::Salvage), Refusal::NoAccess);
    game.apply(id, Verb::SetOwner { owner: "bob".into(), group: 0 });
    assert_eq!(game.denied(id, Verb::Salvage), Refusal::Busy);
    game.apply(id, Verb::SetOwner { owner: "ann".into(), group: 0 });
    game.play_as("ann");
    game.player.pose.position.y = 21.0;
    assert_eq!(game.denied(id, Verb::Salvage), Refusal::TooFar);
    game.player.pose.position = HOME;

    let effects = game.apply(id, Verb::Salvage);
    let item = game.owned(effects.subjects[0]).unwrap();
    assert_eq!((item.asset, item.quality), (CRATE, 75));
    assert_eq!(effects.closed, [closed(id, "ann", CloseReason::Destroyed)]);
    assert_eq!((game.on_ground(), game.entities.get(id), &game.player.open), (vec![can], None, &None));
}

#[test]
fn a_game_server_damages_repairs_and_sets_state_from_anywhere() {
    let mut game = Game::base();
    let (sign, wall) = (game.build(SIGN, NEAR), game.build(WALL, NEAR));
    game.player = Player::default();
    game.apply(sign, Verb::Damage { amount: 199 });
    assert_eq!(game.entity(sign).health, 1);
    game.apply(sign, Verb::Repair { amount: u32::MAX });
    assert_eq!(game.entity(sign).health, 200);
    let state = |bytes| Verb::SetState { state: vec![1; bytes] };
    assert_eq!(game.apply(sign, state(4096)).entities, [changed(sign, true)]);
    assert_eq!(game.denied(sign, state(4097)), Refusal::InventoryTooLarge);
    assert_eq!(game.denied(wall, state(1)), Refusal::WrongKind);
}

#[test]
fn store_3_a_door_moves_for_those_with_access_and_in_reach() {
    let mut game = Game::base();
    let (door, far) = (game.build(DOOR, NEAR), game.build(DOOR, HOME + Vec3::X * 21.0));
    assert_eq!(game.denied(far, Verb::SetDoor { open: true }), Refusal::TooFar);
    assert_eq!(game.denied(door, Verb::SetDoor { open: false }), Refusal::Unchanged);
    assert_eq!(game.apply(door, Verb::SetDoor { open: true }).entities, [changed(door, true)]);
    game.play_as("bob");
    assert_eq!(game.denied(door, Verb::SetDoor { open: false }), Refusal::NoAccess);
    game.import_again(|content| kind(content, DOOR).barricade = None);
    assert_eq!(game.denied(door, Verb::SetDoor { open: false }), Refusal::NoAccess, "it stays locked");
}

#[test]
fn a_full_region_takes_no_more_entities() {
    let mut game = Game::base();
    let van = game.park(Vec3::new(-5.0, 0.0, 64.0), false);
    for id in 1..MAX_ENTITIES_PER_REGION as u64 {
        let sign = Entity::new(EntityId(id << 32), SIGN, upright(HOME), Body::Structure);
        game.entities.insert(&game.map, game.region.id(), sign);
    }
    game.build(SIGN, NEAR);
    assert_eq!(
        game.refused(create(NewKind::Barricade { vehicle: None }, SIGN, NEAR)),
        Refusal::TooManyEntities
    );
    assert_eq!(game.denied(van, Verb::MoveVehicle { transform: upright(HOME) }), Refusal::TooManyEntities);
}

#[test]
fn obj_2_a_map_s_buildables_are_placed_once_and_are_nobody_s_for_ever() {
    let mut game = Game::base_with(|content| {
        (content.settings.arena, content.settings.barricade_decay_seconds) = (true, 1.0);
        storage_kind(content, CRATE).default_items =
            vec![DefaultItem { source: SpawnTarget::Item(CAN), copies: 99, origin: Origin::World }];
        content.buildables = [(CRATE, NEAR), (UNKNOWN, NEAR), (WALL, Vec3::X * 9000.0)]
            .map(|(asset, position)| Buildable::new(asset, position, Vec3::ZERO))
            .into();
    });
    assert_eq!(game.deadline(), Some(0));
    let effects = game.advance(0, 1);
    assert_eq!((effects.entities.len(), effects.moves.len()), (2, 12));
    let [chest, unknown] = [0, 1].map(|index| effects.entities[index].id);
    assert_eq!(game.entity(unknown).body, Body::Plain { state: vec![] });
    game.apply(chest, OPEN);
    assert_eq!(game.denied(chest, Verb::Salvage), Refusal::NoAccess);
    game.import_again(|_| {});
    assert_eq!(game.deadline(), None);
}

fn decaying() -> Game {
    Game::base_with(|content| {
        (content.settings.barricade_decay_seconds, content.settings.structure_decay_seconds) = (100.0, 200.0);
    })
}

#[test]
fn decay_destroys_what_is_unused_within_a_budget_and_spills_it() {
    let mut game = decaying();
    let (chest, sign, wall) = (game.open_new(CRATE), game.build(SIGN, HOME), game.build(WALL, HOME));
    let (can, van) = (game.store(chest, CAN), game.park(HOME, false));
    let gone =
        |effects: Effects| effects.entities.iter().map(|change| (change.id, change.to)).collect::<Vec<_>>();
    assert_eq!(gone(game.advance(99_999, 9)), []);
    assert_eq!(gone(game.advance(100_000, 1)), [(chest, None)]);
    assert_eq!((game.on_ground(), game.deadline()), (vec![can], Some(100_000)));
    assert_eq!(gone(game.advance(100_000, 9)), [(sign, None)]);
    assert_eq!(game.deadline(), Some(200_000));
    game.import_again(|content| content.settings.structure_decay_seconds = 0.0);
    game.advance(1 << 40, 9);
    assert_eq!(game.all_entities().map(|(_, entity)| entity.id).collect::<Vec<_>>(), [wall, van]);
}

#[test]
fn decay_is_held_off_by_use_and_an_owner_s_use_keeps_the_whole_base() {
    let mut game = decaying();
    let ids = [CRATE, DOOR, WALL, SIGN]
        .map(|asset| game.build(asset, HOME + Vec3::X * if asset == CRATE { 5.0 } else { -5.0 }));
    game.apply(ids[3], Verb::SetOwner { owner: "eve".into(), group: 0 });
    let active = |game: &Game| ids.map(|id| game.entity(id).active.unwrap().0);
    game.now = MapTime(50_000);
    game.play_as("bob");
    game.apply(ids[0], OPEN);
    assert_eq!(active(&game), [50_000, 0, 0, 0]);
    game.now = MapTime(70_000);
    game.play_as("ann");
    let effects = game.apply(ids[1], Verb::SetDoor { open: true });
    assert_eq!(effects.entities, [changed(ids[1], true), changed(ids[0], false), changed(ids[2], false)]);
    game.now = MapTime(71_000);
    game.apply(ids[2], Verb::Repair { amount: 1 });
    assert_eq!(active(&game), [70_000, 70_000, 71_000, 0], "a fresh one is not worth a write");
}

#[test]
fn r13_a_raid_s_spill_despawns_at_its_deadline_and_not_before() {
    let mut game = Game::base_with(|content| {
        let locker = storage_kind(content, LOCKER);
        locker.size = size(50, 40);
        locker.default_items =
            vec![DefaultItem { source: SpawnTarget::Item(CAN), copies: 2000, origin: Origin::Craft }];
    });
    let id = game.build(LOCKER, NEAR);
    game.apply(id, Verb::Destroy);
    game.advance(600_000, usize::MAX);
    assert_eq!((game.region.len(), game.deadline()), (2000, Some(600_001)));
    for _ in 0..4 {
        assert_eq!(game.advance(600_001, 500).moves.len(), 500);
    }
    assert!(game.region.is_empty());
}

#[test]
fn world_3_entities_stream_five_regions_wide_cut_at_the_edge() {
    let count = |x, z| RegionId::new(x, z).unwrap().around(ENTITY_RANGE_REGIONS).count();
    assert_eq!([count(30, 30), count(0, 30), count(62, 63)], [25, 15, 12]);
}

#[test]
fn world_6_every_verb_of_a_player_has_a_rate_and_a_game_server_s_need_no_player() {
    let (target, can) = (Game::new().target(EntityId(1)), ItemId(1));
    let verbs = [
        (OPEN, Some(Limited::OpenStorage)),
        (Verb::SetDoor { open: true }, Some(Limited::OpenStorage)),
        (Verb::RotateDisplay { rotation: 0 }, Some(Limited::RotateDisplay)),
        (Verb::SetGenerator { on: true }, Some(Limited::ToggleGenerator)),
        (Verb::Pour { can }, Some(Limited::Move)),
        (Verb::Siphon { can }, Some(Limited::Move)),
        (Verb::Salvage, Some(Limited::Take)),
        (Verb::Destroy, None),
    ];
    for (verb, rate) in verbs {
        let action = Action::Use { target, verb };
        assert_eq!((action.limited(), action.needs_player()), (rate, rate.is_some()));
    }
    let inner = Action::AtContainer { container: target, action: take(can, PAGE_7).into() };
    let rates = [inner, place(can, HOME), Action::Close].map(|action| action.limited());
    assert_eq!(rates, [Some(Limited::Take), Some(Limited::Drop), None]);
    assert!(!step(spawn(new(CAN), HOME, Placement::Exact)).needs_player());
    assert!(step(grant(new(CAN), Automatic)).needs_player());
}

#[test]
fn a_sphere_s_regions_are_those_that_a_search_of_all_would_find() {
    for (x, z) in [(0.0, 0.0), (64.0, 127.9), (-4096.0, 4095.0), (5000.0, -5000.0)] {
        for radius in [0.0, 0.1, 64.0, 300.0, 20_000.0] {
            let centre = Vec3::new(x, 3.0, z);
            let touched =
                RegionId::all().filter(|&region| region.clamp(centre).distance(centre) <= radius + 0.01);
            assert!(Sphere { centre, radius }.regions().eq(touched), "{centre}, {radius}");
        }
    }
}

#[test]
fn inv_11_a_placeholder_garment_gives_the_page_in_its_state_each_time_it_is_worn() {
    let mut game = Game::new();
    assert_eq!(placeholder_garment(Garment::Hat), None);
    let state = Some(State::from_slice(&[7, 4]));
    let item =
        game.give_item(NewItem { state, ..new(placeholder_garment(Garment::Vest).unwrap()) }, Automatic);
    assert_eq!(game.player.inventory.page(Vest).size, size(7, 4));
    game.act(Action::TakeOff { garment: Garment::Vest });
    assert_eq!(game.player.inventory.page(Vest).size, size(0, 0));
    game.act(Action::Wear { item });
    assert_eq!(game.player.inventory.page(Vest).size, size(7, 4));
}
