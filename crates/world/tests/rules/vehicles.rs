use crate::base::*;

const WEST: Vec3 = Vec3::new(-2.0, 0.0, 64.0);

#[test]
fn a_barricade_is_placed_in_its_vehicle_s_frame_and_a_structure_not_at_all() {
    let mut game = Game::base();
    let (van, sign) = (game.park(NEAR, false), game.build(SIGN, NEAR));
    game.apply(van, Verb::MoveVehicle { transform: Transform { position: NEAR, rotation: Vec3::Y * 90.0 } });
    let (lamp, wall) = (game.give(LAMP, Automatic), game.give(WALL, Automatic));
    let (van, sign) = (Some(game.target(van)), Some(game.target(sign)));
    let on = |item, vehicle, position| Action::Place { item, transform: upright(position), vehicle };
    assert_eq!(game.refused(on(wall, van, Vec3::Z)), Refusal::WrongKind);
    assert_eq!(game.refused(on(lamp, sign, Vec3::Z)), Refusal::WrongKind);
    assert_eq!(game.refused(on(lamp, van, Vec3::Z * 20.0)), Refusal::TooFar);
    assert_eq!(game.refused(on(lamp, van, Vec3::NAN)), Refusal::OutsideWorld);
    let id = game.act(on(lamp, van, Vec3::Z * 2.0)).entity.unwrap();
    assert!(game.entities.position_of(id).unwrap().abs_diff_eq(NEAR + Vec3::X * 2.0, 1e-4));
}

#[test]
fn a_vehicle_takes_its_barricades_and_its_lock_across_a_border() {
    let mut game = Game::base();
    let van = game.park(NEAR, true);
    let chest = game.build_on(van, CRATE, Vec3::X * 4.0);
    game.apply(van, OPEN);
    let drive = |to| Verb::MoveVehicle { transform: upright(to) };
    assert_eq!(game.apply(van, drive(HOME)).entities, [changed(van, true)]);
    assert_eq!(game.denied(van, drive(Vec3::X * 5000.0)), Refusal::OutsideWorld);
    assert_eq!(game.denied(chest, drive(HOME)), Refusal::WrongKind);

    let to = Some(game.west.id());
    assert_eq!(
        game.apply(van, drive(WEST)).entities,
        [van, chest].map(|id| EntityChange { to, ..changed(id, true) })
    );
    assert_eq!((game.entities.region_of(chest), game.entities.in_region(game.region.id()).count()), (to, 0));
    game.player.pose.position = WEST;
    game.store(van, CAN);
    assert_eq!(game.player.open.as_ref().unwrap().target, game.target(van));
    game.play_as("bob");
    game.player.pose.position = WEST;
    assert_eq!(game.denied(van, OPEN), Refusal::NoAccess);
}

#[test]
fn store_13_a_destroyed_vehicle_spills_its_trunk_and_all_its_containers() {
    let mut game = Game::base();
    let van = game.park(NEAR, false);
    let chest = game.build_on(van, CRATE, Vec3::X * 4.0);
    game.apply(van, OPEN);
    let in_trunk = game.store(van, CAN);
    game.play_as("bob");
    game.apply(chest, OPEN);
    let in_chest = game.store(chest, CAN);
    assert_eq!(game.denied(van, Verb::Salvage), Refusal::WrongKind);
    let effects = game.apply(van, Verb::Damage { amount: 50 });
    assert_eq!(
        effects.closed,
        [(van, "ann"), (chest, "bob")].map(|(id, who)| closed(id, who, CloseReason::Destroyed))
    );
    assert_eq!((effects.entities.len(), game.all_entities().count()), (2, 0));
    for (item, place) in [(in_trunk, NEAR), (in_chest, NEAR + Vec3::X * 4.0)] {
        assert!(game.region.get(item).unwrap().position.abs_diff_eq(place, 0.75));
    }
}

#[test]
fn a_barricade_may_arrive_before_its_vehicle() {
    let mut game = Game::base();
    let van = game.park(HOME + Vec3::Z, false);
    let (door, chest) = (game.build_on(van, DOOR, Vec3::Y), game.build(CRATE, NEAR));
    let vehicle = game.entities.remove(van).unwrap();
    game.restart();
    assert_eq!(game.entities.position_of(door), None);
    game.apply(chest, OPEN);
    game.act(Action::Close);
    game.entities.insert(&game.map, game.region.id(), vehicle);
    assert_eq!(game.entities.position_of(door), Some(HOME + Vec3::Z + Vec3::Y));
    assert_eq!(game.denied(chest, OPEN), Refusal::NoLineOfSight);
}

#[test]
fn a_vehicle_s_trunk_and_load_are_bounded() {
    let mut game = Game::base();
    let huge = NewKind::Vehicle { trunk: size(256, 1), health: 1, locked: false };
    assert_eq!(game.refused(create(huge, CAN, HOME)), Refusal::BadAmount);
    let van = game.park(HOME, false);
    for _ in 0..MAX_ENTITIES_PER_VEHICLE {
        game.build_on(van, SIGN, Vec3::Y);
    }
    let vehicle = Some(game.target(van));
    assert_eq!(game.refused(create(NewKind::Barricade { vehicle }, SIGN, Vec3::Y)), Refusal::TooManyEntities);
}
