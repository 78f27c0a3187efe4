use worldkeep_world::packed::pack_state;

use crate::base::*;

fn generator(game: &Game, id: EntityId) -> Generator {
    let Body::Generator(stored) = game.entity(id).body else { panic!("no generator") };
    stored.at(game.map.content().catalogue.generator(GENERATOR).unwrap(), game.now)
}

fn fuel_in(game: &Game, can: ItemId) -> u16 {
    u16::from_le_bytes(game.owned(can).unwrap().state[..].try_into().unwrap())
}

fn switch(on: bool) -> Verb {
    Verb::SetGenerator { on }
}

/// A van with a generator, and a lamp beside it.
fn camper(game: &mut Game) -> [EntityId; 3] {
    let van = game.park(NEAR, false);
    [van, game.build_on(van, GENERATOR, Vec3::ZERO), game.build_on(van, LAMP, Vec3::X)]
}

#[test]
fn power_1_a_generator_starts_off_and_empty_and_packs_as_three_bytes() {
    let mut game = Game::base_with(|content| generator_kind(content).capacity = 400);
    let id = game.build(GENERATOR, NEAR);
    let packed = |game: &Game| pack_state(game.entity(id), &game.map.content().catalogue, game.now).unwrap();
    assert_eq!(packed(&game), [0, 0, 0]);
    game.start(id, 260);
    game.now = MapTime(4000);
    assert_eq!(packed(&game), [1, 2, 1]);
}

#[test]
fn power_2_fuel_stays_between_empty_and_the_capacity() {
    let mut game = Game::base();
    let id = game.build(GENERATOR, NEAR);
    game.start(id, 500);
    assert_eq!(generator(&game, id).fuel, 100);
    game.now = MapTime(u64::MAX);
    assert_eq!(generator(&game, id).fuel, 0);
}

#[test]
fn power_3_switching_and_siphoning_neither_gain_nor_lose_fuel() {
    let mut game = Game::base();
    let id = game.build(GENERATOR, NEAR);
    game.start(id, 10);
    let can = game.give_fuel(0);
    for _ in 0..9 {
        game.now.0 += 700;
        game.apply(id, switch(false));
        game.apply(id, Verb::Siphon { can });
        game.now.0 += 60_000;
        game.apply(id, Verb::Pour { can });
        game.apply(id, switch(true));
    }
    assert_eq!(generator(&game, id).fuel, 7);
    assert_eq!(game.deadline(), Some(game.now.0 + 20_000 - 9 * 700));
}

#[test]
fn power_3_a_burn_time_of_zero_or_less_never_burns() {
    for seconds in [0.0, -1.0] {
        let mut game = Game::base_with(|content| generator_kind(content).seconds_per_unit = seconds);
        let id = game.build(GENERATOR, NEAR);
        game.start(id, 10);
        game.now = MapTime(1 << 40);
        assert_eq!((generator(&game, id).fuel, game.deadline()), (10, None));
    }
}

#[test]
fn power_4_and_r17_power_ends_with_the_fuel_across_a_restart_and_returns_with_more() {
    let mut game = Game::base();
    let [_, id, lamp] = camper(&mut game);
    game.start(id, 10);
    game.now = MapTime(7000);
    game.restart();
    assert_eq!(game.advance(19_999, 9).entities, []);
    assert_eq!((generator(&game, id).fuel, game.entity(lamp).covered), (1, true));
    assert_eq!(game.advance(20_000, 9).entities, [changed(id, true), changed(lamp, true)]);
    assert_eq!((game.entity(lamp).covered, game.deadline()), (false, None));

    game.now = MapTime(90_000);
    let can = game.give_fuel(500);
    game.apply(id, Verb::Pour { can });
    assert_eq!((fuel_in(&game, can), game.entity(lamp).covered), (400, true));
    assert_eq!(game.deadline(), Some(290_000));
}

#[test]
fn power_5_a_vehicle_is_rewired_on_a_toggle_a_change_of_fuel_and_a_load() {
    let mut game = Game::base();
    let [_, id, lamp] = camper(&mut game);
    game.start(id, 10);
    let can = game.give_fuel(0);
    let steps = [
        (switch(false), false),
        (switch(true), true),
        (Verb::Siphon { can }, false),
        (Verb::Pour { can }, true),
    ];
    for (verb, covered) in steps {
        assert_eq!(game.apply(id, verb).entities, [changed(id, true), changed(lamp, true)]);
        assert_eq!(game.entity(lamp).covered, covered);
    }
    let imported = Entity { covered: false, ..game.entity(lamp).clone() };
    game.entities.insert(&game.map, game.region.id(), imported);
    assert_eq!(game.advance(0, 9).entities, [changed(lamp, true)]);
    assert_eq!((game.entity(lamp).covered, game.deadline()), (true, Some(20_000)));
}

#[test]
fn power_6_and_power_12_a_new_consumer_is_covered_strictly_within_the_range() {
    let mut game = Game::base();
    let [van, id, _] = camper(&mut game);
    game.start(id, 10);
    let built =
        [(LAMP, 15.99), (LAMP, 16.0), (SIGN, 1.0)].map(|(asset, x)| game.build_on(van, asset, Vec3::X * x));
    assert_eq!(built.map(|id| game.entity(id).covered), [true, false, false]);
}

#[test]
fn power_7_and_power_11_a_consumer_goes_dark_only_when_its_last_generator_is_gone() {
    let mut game = Game::base();
    let [van, first, lamp] = camper(&mut game);
    let second = game.build_on(van, GENERATOR, Vec3::Y);
    game.start(first, 10);
    game.start(second, 10);
    assert_eq!(game.apply(first, switch(false)).entities, [changed(first, true)]);
    assert!(game.apply(second, Verb::Destroy).entities.contains(&changed(lamp, true)));
    assert!(!game.entity(lamp).covered);
}

#[test]
fn power_8_vehicles_and_the_world_do_not_power_each_other() {
    let mut game = Game::base();
    let ([_, aboard, own], [_, _, neighbour]) = (camper(&mut game), camper(&mut game));
    let (outside, lamp) = (game.build(GENERATOR, NEAR), game.build(LAMP, NEAR));
    game.start(outside, 10);
    game.start(aboard, 10);
    assert_eq!([own, neighbour, lamp].map(|id| game.entity(id).covered), [true, false, false]);
    let told = [neighbour, outside, lamp, lamp].map(|id| game.entities.set_covered(&game.map, id, true));
    assert_eq!(told, [None, None, Some(changed(lamp, true)), None]);
}

#[test]
fn power_9_global_electricity_covers_every_consumer_and_generators_still_burn() {
    let mut game = Game::base_with(|content| content.settings.global_electricity = true);
    let ([_, id, aboard], lamp) = (camper(&mut game), game.build(LAMP, NEAR));
    game.start(id, 1);
    assert_eq!(game.advance(2000, 9).entities, [changed(id, true)]);
    assert_eq!([aboard, lamp, id].map(|id| game.entity(id).covered), [true, true, false]);
    game.import_again(|content| content.settings.global_electricity = false);
    assert_eq!(game.advance(2000, 9).entities, [changed(aboard, true)]);
}

#[test]
fn power_10_anybody_alive_and_in_reach_may_ask_for_the_other_state() {
    let mut game = Game::base();
    let (id, far) =
        (game.build(GENERATOR, HOME + Vec3::X * 20.0), game.build(GENERATOR, HOME + Vec3::X * 20.01));
    game.play_as("bob");
    assert_eq!(game.denied(far, switch(true)), Refusal::TooFar);
    assert_eq!(game.apply(id, switch(true)).entities, [changed(id, true)]);
    assert_eq!(game.denied(id, switch(true)), Refusal::Unchanged);
    game.player.dead = true;
    assert_eq!(game.denied(id, switch(false)), Refusal::Dead);
}

#[test]
fn power_13_pouring_and_siphoning_move_what_fits_within_seven_metres_of_the_eyes() {
    let mut game = Game::base();
    let [id, far] = [7.0, 7.01].map(|x| game.build(GENERATOR, HOME + Vec3::new(x, 1.75, 0.0)));
    let (small, large, beans) = (game.give_fuel(30), game.give_fuel(490), game.give(CAN, Automatic));
    assert_eq!(game.denied(far, Verb::Pour { can: small }), Refusal::TooFar);
    assert_eq!(game.denied(id, Verb::Pour { can: beans }), Refusal::WrongKind);
    let steps = [
        (Verb::Pour { can: small }, [30, 0, 490]),
        (Verb::Siphon { can: large }, [20, 0, 500]),
        (Verb::Pour { can: large }, [100, 0, 420]),
        (Verb::Siphon { can: small }, [0, 100, 420]),
    ];
    for (verb, fuel) in steps {
        game.apply(id, verb.clone());
        assert_eq!([generator(&game, id).fuel, fuel_in(&game, small), fuel_in(&game, large)], fuel);
        assert_eq!(game.denied(id, verb), Refusal::Unchanged);
    }
}

#[test]
fn power_13_an_old_can_has_one_byte_and_a_throwaway_can_goes_once_it_is_empty() {
    let mut game = Game::base_with(|content| {
        kind(content, JERRYCAN).fuel_can.as_mut().unwrap().used_up_by_pouring = true
    });
    let [first, second] = [(); 2].map(|()| game.build(GENERATOR, NEAR));
    let can = game.give_item(NewItem { state: Some(State::from_slice(&[150])), ..new(JERRYCAN) }, Automatic);
    game.apply(first, Verb::Pour { can });
    assert_eq!(fuel_in(&game, can), 50);
    game.apply(second, Verb::Pour { can });
    assert_eq!((game.owned(can), generator(&game, second).fuel), (None, 50));
}

#[test]
fn a_salvaged_generator_keeps_its_whole_units_of_fuel() {
    let mut game = Game::base();
    let id = game.build(GENERATOR, NEAR);
    game.start(id, 10);
    game.now = MapTime(3000);
    let item = game.apply(id, Verb::Salvage).subjects[0];
    let rebuilt = game.act(place(item, NEAR)).entity.unwrap();
    assert_eq!(generator(&game, rebuilt), Generator { on: false, fuel: 8, burned_ms: 0, as_of: game.now });
}

#[test]
fn loot_3_a_radiator_blocks_loot_within_24_metres_across_a_border_while_it_has_power() {
    let filled_with = |covered, powered| {
        let mut game = Game::base_with(|content| add_loot(content, 10, 1.0));
        let id = game.build(RADIATOR, Vec3::X * -3.0);
        game.entities.set_covered(&game.map, id, covered);
        game.apply(id, Verb::SetPowerOverride { powered });
        game.advance(0, 9);
        game.advance(200_000, 9);
        game.region.len()
    };
    let cases = [(true, None), (false, None), (true, Some(false)), (false, Some(true))];
    assert_eq!(cases.map(|(covered, powered)| filled_with(covered, powered)), [3, 10, 10, 3]);
    let mut game = Game::base();
    let sign = game.build(SIGN, NEAR);
    assert_eq!(game.denied(sign, Verb::SetPowerOverride { powered: Some(true) }), Refusal::WrongKind);
}
