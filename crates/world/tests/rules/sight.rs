use crate::base::*;

fn sees(game: &mut Game, id: EntityId, feet: Vec3) -> bool {
    game.player.pose.position = feet;
    let outcome = game.run(&Action::Use { target: game.target(id), verb: OPEN }).map(drop);
    game.act(Action::Close);
    assert!(matches!(outcome, Ok(()) | Err(Refusal::NoLineOfSight)), "{outcome:?}");
    outcome.is_ok()
}

/// Level ground around home, with a ridge along x at z = 66.
fn ground(level: f32, ridge: f32) -> Terrain {
    let heights = (0..81).map(|sample| if sample / 9 == 5 { ridge } else { level }).collect();
    Terrain {
        grids: vec![HeightGrid { min_x: 56.0, min_z: 56.0, spacing: 2.0, columns: 9, rows: 9, heights }],
    }
}

#[test]
fn store_4_a_hill_hides_a_container_but_the_ground_that_it_is_sunk_in_does_not() {
    let beyond = HOME + Vec3::Z * 6.0;
    let cases = [
        (0.0, 0.0, true),
        (0.0, 1.0, true),
        (0.0, 1.5, false),
        (0.6, 0.6, true),
        (1.5, 1.5, false),
        (9.0, 9.0, true),
    ];
    for (level, ridge, seen) in cases {
        let mut game = Game::base_with(|content| content.terrain = ground(level, ridge));
        let id = game.build(LOCKER, beyond);
        assert_eq!(sees(&mut game, id, HOME), seen, "ground at {level}, ridge at {ridge}");
    }
}

#[test]
fn store_4_a_turned_box_of_the_map_blocks_only_where_it_is() {
    let rotation = Quat::from_rotation_y(45_f32.to_radians());
    let wall = OrientedBox { rotation, ..block(HOME, [10.0, 9.0, 0.2]) };
    let mut game = Game::base_with(|content| content.boxes = vec![wall]);
    let id = game.build(LOCKER, HOME + Vec3::new(2.0, 0.0, 2.0));
    assert!(sees(&mut game, id, HOME + Vec3::new(3.0, 0.0, -2.0)));
    assert!(!sees(&mut game, id, HOME + Vec3::new(2.0, 0.0, -3.0)));
    assert!(sees(&mut game, id, HOME), "a box around the eyes blocks nothing");
}

#[test]
fn store_4_a_container_on_a_wall_or_in_a_floor_is_seen_from_the_room_alone() {
    let mut game =
        Game::base_with(|content| content.boxes = vec![block(HOME + Vec3::Y * 10.0, [20.0, 0.5, 20.0])]);
    game.build(WALL, NEAR + Vec3::Y);
    for depth in [-0.05, 0.0, 0.1] {
        let hung = game.build(RACK, NEAR + Vec3::new(0.0, 1.0, depth - 0.25));
        assert!(sees(&mut game, hung, HOME));
        assert!(sees(&mut game, hung, NEAR + Vec3::new(8.0, 0.0, -0.5)), "from along the wall");
        assert!(!sees(&mut game, hung, NEAR + Vec3::Z));
    }
    for (asset, height) in [(LOCKER, 10.0), (LOCKER, 10.25), (CRATE, 10.0), (CRATE, 10.25)] {
        let upstairs = game.build(asset, NEAR.with_y(height));
        assert!(sees(&mut game, upstairs, HOME.with_y(10.25)));
        assert!(!sees(&mut game, upstairs, HOME.with_y(6.0)));
    }
}

#[test]
fn store_4_a_crate_is_seen_over_the_one_in_front_of_it() {
    let mut game = Game::base();
    game.build(CRATE, NEAR);
    let (behind, hidden) =
        (game.build(CRATE, NEAR + Vec3::Z * 1.1), game.build(LOCKER, NEAR + Vec3::Z * 0.7));
    assert!(sees(&mut game, behind, HOME));
    assert!(!sees(&mut game, hidden, HOME));
}

#[test]
fn store_4_a_door_in_the_next_region_blocks_until_it_is_opened() {
    let mut game = Game::base();
    let (id, door) =
        (game.build(CRATE, Vec3::new(1.0, 0.0, 67.0)), game.build(DOOR, Vec3::new(-1.0, 1.0, 65.0)));
    let feet = Vec3::new(-1.0, 0.0, 62.0);
    assert!(!sees(&mut game, id, feet));
    game.apply(door, Verb::SetDoor { open: true });
    assert!(sees(&mut game, id, feet));
    game.apply(door, Verb::SetDoor { open: false });
    assert!(!sees(&mut game, id, feet));
    game.entities.remove_region(game.west.id());
    assert!(sees(&mut game, id, feet));
}

#[test]
fn store_4_a_vehicle_blocks_nothing_but_its_barricades_do_wherever_it_goes() {
    let mut game = Game::base();
    let (id, van) = (game.build(CRATE, NEAR), game.park(HOME + Vec3::Z, false));
    assert!(sees(&mut game, id, HOME));
    game.build_on(van, DOOR, Vec3::Y);
    assert!(!sees(&mut game, id, HOME));
    game.apply(van, Verb::MoveVehicle { transform: upright(HOME - Vec3::Z) });
    assert!(sees(&mut game, id, HOME));
}

#[test]
fn store_4_new_content_changes_what_blocks() {
    let mut game = Game::base();
    let id = game.build(CRATE, NEAR);
    game.build(WALL, HOME + Vec3::Z);
    assert!(!sees(&mut game, id, HOME));
    game.import_again(|content| kind(content, WALL).barricade = None);
    assert!(sees(&mut game, id, HOME));
}

#[test]
fn item_5_a_drop_lands_on_a_barricade_but_not_on_one_that_is_being_destroyed() {
    let mut game = Game::base_with(|content| {
        content.terrain = ground(0.0, 0.0);
        kind(content, CRATE).barricade.as_mut().unwrap().boxes = vec![block(Vec3::ZERO, [3.0, 1.0, 3.0])];
    });
    let id = game.build(CRATE, NEAR.with_y(0.5));
    let on_top = game.act(step(spawn(new(CAN), NEAR.with_y(5.0), Placement::Narrow))).subjects[0];
    game.apply(id, OPEN);
    let spilled = game.store(id, CAN);
    game.apply(id, Verb::Destroy);
    assert_eq!([on_top, spilled].map(|item| game.region.get(item).unwrap().position.y), [1.0, 0.0]);
}

#[test]
fn store_4_walls_in_one_spot_or_at_absurd_places_come_and_go_without_a_trace() {
    let mut game = Game::base();
    let (id, between) = (game.build(CRATE, NEAR), HOME + Vec3::Z);
    let places = [between, between, HOME.with_y(f32::MAX), Vec3::MIN, Vec3::NAN, Vec3::INFINITY];
    let walls = || (1000..1600).map(EntityId);
    for _ in 0..2 {
        for (wall, &place) in walls().zip(places.iter().cycle()) {
            let wall = Entity::new(wall, WALL, upright(place), Body::Structure);
            game.entities.insert(&game.map, game.region.id(), wall);
        }
        assert!(!sees(&mut game, id, HOME));
        assert_eq!(walls().filter_map(|wall| game.entities.remove(wall)).count(), 600);
        assert!(sees(&mut game, id, HOME));
    }
}
