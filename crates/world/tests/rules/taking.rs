use crate::fixture::*;

#[test]
fn item_7_a_take_needs_a_free_living_player_and_an_item_of_that_region() {
    let mut game = Game::new();
    let item = game.lay(new(CAN), HOME);
    assert_eq!(game.refused(take(ItemId(99), Automatic)), Refusal::NoSuchItem);
    let region = RegionId::new(0, 0).unwrap();
    assert_eq!(game.refused(Action::Take { region, item, to: Automatic }), Refusal::OtherRegion);
    game.act(Action::SetStatus { arrested: Some(true), hands_busy: None, group: None });
    assert_eq!(game.refused(take(item, Automatic)), Refusal::Arrested);
    game.act(Action::Die { pvp: false });
    assert_eq!(game.refused(take(item, Automatic)), Refusal::Dead);
}

#[test]
fn item_8_a_take_reaches_twenty_metres_even_through_a_wall() {
    let wall = OrientedBox {
        centre: HOME + Vec3::X * 5.0,
        size: Vec3::new(1.0, 99.0, 99.0),
        rotation: Quat::IDENTITY,
    };
    let mut game = Game::with(|content| content.boxes = vec![wall]);
    let near = game.lay(new(CAN), HOME + Vec3::new(12.0, 16.0, 0.0));
    let far = game.lay(new(CAN), HOME + Vec3::new(12.0, 16.01, 0.0));
    assert_eq!(game.refused(take(far, Automatic)), Refusal::TooFar);
    game.act(take(near, Automatic));
    assert_eq!(game.on_ground(), [far]);
}

#[test]
fn item_9_a_take_goes_where_it_is_told_or_finds_its_own_place() {
    let mut game = Game::new();
    let destinations = [
        (Automatic, (Secondary, cell(0, 0, 0))),
        (at(Hands, 4, 1, 1), (Hands, cell(4, 1, 1))),
        (Destination::Page(Hands), (Hands, cell(0, 0, 0))),
    ];
    for (to, place) in destinations {
        let pistol = game.lay(new(PISTOL), HOME);
        game.act(take(pistol, to));
        assert_eq!(game.place_of(pistol), Some(place));
    }
}

#[test]
fn item_10_a_take_is_announced_counted_and_gestured_unless_hands_are_busy() {
    let mut game = Game::new();
    for (hands_busy, found) in [(false, 1), (true, 2)] {
        game.act(Action::SetStatus { arrested: None, hands_busy: Some(hands_busy), group: None });
        let item = game.lay(new(CAN), HOME);
        let (from, to, cause) = (Place::Ground(HOME), Place::Player, Cause::Taken);
        let expected = Effects {
            moves: vec![ItemMove {
                item,
                number: 2,
                asset: CAN,
                amount_before: 1,
                amount: 1,
                from,
                to,
                cause,
            }],
            ground: vec![GroundChange::Removed { item, play_effect: true }],
            subjects: vec![item],
            pickup_gesture: !hands_busy,
            ..Effects::default()
        };
        assert_eq!(game.act(take(item, Automatic)), expected);
        assert_eq!(game.player.items_found, found);
        assert_eq!(game.refused(take(item, Automatic)), Refusal::NoSuchItem);
    }
}

#[test]
fn item_11_an_item_that_does_not_fit_stays_on_the_ground() {
    let mut game = Game::new();
    game.fill(Hands);
    let can = game.lay(new(CAN), HOME);
    assert_eq!(game.refused(take(can, Automatic)), Refusal::NoSpace);
    assert_eq!(game.on_ground(), [can]);
}
