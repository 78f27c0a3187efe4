use worldkeep_world::hooks::{End, Placing, VirtualStorage};

use crate::{base::*, script::Asked};

const HANDS: End = End::Page(Hands);

fn stash(name: &str, side: u16) -> Option<VirtualStorage> {
    Some(VirtualStorage { name: name.into(), size: size(side, side) })
}

#[test]
fn hook_1_a_moved_spawn_is_stored_where_it_went_inside_its_region() {
    let mut game = Game::base_with(|content| add_loot(content, 1, 1.0));
    let cases = [(Vec3::Y, HOME + Vec3::Y), (Vec3::X * 500.0, HOME.with_x(127.999)), (Vec3::NAN, HOME)];
    for (shift, position) in cases {
        game.script.shift = shift;
        let item = game.lay(new(CAN), HOME);
        assert!(game.region.get(item).unwrap().position.abs_diff_eq(position, 1e-3));
    }
    game.script.shift = Vec3::Y;
    assert_eq!(game.advance(0, 9).moves[0].to, Place::Ground(Vec3::Y));
    assert_eq!(
        (game.script.asked.last(), &game.script.scene),
        (Some(&Asked::Spawn(CAN, Cause::Loot)), &(None, None))
    );
}

#[test]
fn hook_1_a_veto_refuses_a_drop_or_spawn_and_uses_up_a_loot_point() {
    let mut game = Game::base_with(|content| add_loot(content, 4, 0.5));
    game.script.veto = Some(|asked| matches!(asked, Asked::Spawn(..)));
    let can = game.give(CAN, Automatic);
    assert_eq!(game.refused(drop_whole(can)), Refusal::Vetoed);
    assert_eq!(game.refused(step(spawn(new(CAN), HOME, Placement::Wide))), Refusal::Vetoed);
    game.script.asked.clear();
    let ids = game.ids.remaining();
    game.advance(0, 9);
    assert_eq!(game.script.asked.len(), 4);
    game.advance(200_000, 9);
    assert_eq!(
        (game.region.len(), game.ids.remaining(), game.region.timers().last_respawn),
        (0, ids, MapTime(0))
    );
}

#[test]
fn hook_1_a_veto_stops_neither_a_death_nor_a_spill() {
    let mut game = Game::base();
    let id = game.open_new(CRATE);
    let cans = [game.store(id, CAN), game.give(CAN, Automatic)];
    game.act(Action::Close);
    game.script = crate::script::Script { veto: Some(|_| true), shift: Vec3::X * 30.0, ..Default::default() };
    game.apply(id, Verb::Destroy);
    game.act(Action::Die { pvp: true });
    assert_eq!(game.script.asked, [Asked::Spawn(CAN, Cause::Spilled), Asked::Spawn(CAN, Cause::Death)]);
    assert!(game.on_ground() == cans && game.spread_from(HOME) < 4.0);
}

#[test]
fn hook_2_a_take_is_put_to_the_hook_after_the_distance_test() {
    let mut game = Game::new();
    let (near, far) = (game.lay(new(CAN), HOME), game.lay(new(CAN), HOME + Vec3::X * 21.0));
    game.script.asked.clear();
    game.script.veto = Some(|_| true);
    assert_eq!(game.refused(take(far, Automatic)), Refusal::TooFar);
    assert_eq!(game.refused(take(near, Automatic)), Refusal::Vetoed);
    assert_eq!(game.script.asked, [Asked::Take(near, game.region.id(), Automatic)]);
    assert_eq!(game.script.scene, (Some("ann".into()), None));
}

#[test]
fn hook_5_an_open_is_put_to_the_hook_after_the_access_test() {
    let mut game = Game::base();
    let id = game.build(RACK, NEAR);
    game.script.veto = Some(|_| true);
    assert_eq!([OPEN, GRAB].map(|verb| game.denied(id, verb)), [Refusal::Vetoed; 2]);
    game.play_as("bob");
    assert_eq!(game.denied(id, OPEN), Refusal::NoAccess);
    assert_eq!(game.script.asked, [false, true].map(|quick_grab| Asked::Open { quick_grab }));
    assert_eq!(game.script.scene, (Some("ann".into()), Some(id)));
}

#[test]
fn hook_5_virtual_storage_is_the_player_s_own_takes_no_lock_and_outlives_them() {
    let mut game = Game::base();
    game.script.virtual_storage = stash("bank", 2);
    let id = game.open_new(CRATE);
    let can = game.give(CAN, Automatic);
    let effects = game.act_at(id, move_to(can, Destination::Container(Some(cell(1, 1, 0)))));
    assert_eq!((effects.moves[0].to, effects.entities), (Place::Player, vec![]));
    assert_eq!(game.script.moves(), [Asked::Move(CAN, HANDS, End::Virtual("bank".into()))]);
    assert_eq!((game.inside(id), game.entities.opener(id)), (vec![], None));
    game.player.pose.position.y = 21.0;
    assert_eq!(game.try_at(id, move_to(can, Automatic)), Err(Refusal::TooFar));

    game.act(Action::Close);
    game.act(Action::Die { pvp: true });
    game.act(Action::Respawn { at: Some(Pose { position: HOME, yaw: 0.0 }) });
    game.script.virtual_storage = stash("bank", 1);
    game.apply(id, OPEN);
    let page = game.player.container(&game.entities).unwrap();
    assert_eq!((page.size, page.items[0].item.id), (size(2, 2), can), "it never shrinks past an item");
}

#[test]
fn hook_5_virtual_storage_is_bounded() {
    let mut game = Game::base();
    let id = game.build(CRATE, NEAR);
    for bad in [stash("", 1), stash(&"x".repeat(65), 1), stash("wide", 256)] {
        game.script.virtual_storage = bad;
        assert_eq!(game.denied(id, OPEN), Refusal::Vetoed);
    }
    for number in 0..16 {
        game.script.virtual_storage = stash(&number.to_string(), 1);
        game.apply(id, OPEN);
        game.store(id, CAN);
        game.act(Action::Close);
    }
    game.script.virtual_storage = stash("one more", 1);
    assert_eq!(game.denied(id, OPEN), Refusal::InventoryTooLarge);
    assert_eq!(game.player.estimated_bytes(), 16 * 48);
}

#[test]
fn hook_6_gets_the_bytes_of_each_change_to_a_container_if_it_wants_them() {
    let mut game = Game::base();
    let states = |game: &mut Game| {
        let asked = game.script.asked.drain(..);
        asked
            .filter_map(|asked| if let Asked::State(bytes) = asked { Some(bytes.len()) } else { None })
            .collect::<Vec<_>>()
    };
    let id = game.open_new(CRATE);
    game.store(id, CAN);
    assert_eq!(states(&mut game), [0; 0]);
    game.script.wants_state = true;
    game.store(id, CAN);
    game.apply(id, Verb::Damage { amount: 1 });
    game.build(SIGN, NEAR);
    game.build(RACK, NEAR);
    assert_eq!(states(&mut game), [17 + 2 * 8, 24]);
}

#[test]
fn hook_7_overrules_the_asset_on_manual_drops() {
    let mut game = Game::new();
    let (key, can) = (game.give(KEY, Automatic), game.give(CAN, Automatic));
    game.script.allow_drop = Some(false);
    assert_eq!(game.refused(drop_whole(can)), Refusal::DropForbidden);
    game.script.allow_drop = Some(true);
    game.act(drop_whole(key));
    assert_eq!(game.script.asked[..2], [true, false].map(|allowed| Asked::Drop { allowed }));
    game.script.veto = Some(|asked| matches!(asked, Asked::Drop { .. }));
    assert_eq!(game.refused(drop_whole(can)), Refusal::Vetoed);
}

#[test]
fn hook_7_may_veto_move_or_give_away_a_barricade() {
    let mut game = Game::base();
    let item = game.give(SIGN, Automatic);
    game.script.veto = Some(|_| true);
    assert_eq!(game.refused(place(item, NEAR)), Refusal::Vetoed);
    let placing = Placing { asset: SIGN, transform: upright(NEAR), owner: "ann".into(), group: 0 };
    assert_eq!(game.script.asked, [Asked::Place(placing)]);
    (game.script.veto, game.script.shift) = (None, Vec3::X * 70.0);
    assert_eq!(game.refused(place(item, NEAR)), Refusal::OtherRegion);
    (game.script.shift, game.script.new_owner) = (Vec3::X * 30.0, Some(("bob".into(), 9)));
    let id = game.act(place(item, NEAR)).entity.unwrap();
    let sign = game.entity(id);
    assert_eq!((sign.transform.position, &*sign.owner, sign.group), (NEAR + Vec3::X * 30.0, "bob", 9));
}

#[test]
fn hook_8_and_r23_every_way_into_a_locker_asks_once_and_a_veto_changes_nothing() {
    let mut game = Game::base();
    let id = game.open_new(LOCKER);
    let (can, stored) = (game.store(id, CAN), game.give_item(nails(5), Automatic));
    game.act_at(id, move_to(stored, PAGE_7));
    let (held, lying) = (game.give_item(nails(9), Automatic), game.lay(nails(9), HOME));
    game.script.veto = Some(|asked| matches!(asked, Asked::Move(NAILS, _, End::Container)));
    let into = |from| Asked::Move(NAILS, from, End::Container);
    let paths = [
        (move_to(held, PAGE_7), vec![into(HANDS)]),
        (Action::Move { item: held, amount: Some(2), to: PAGE_7 }, vec![into(HANDS)]),
        (Action::Merge { item: held, onto: stored }, vec![into(HANDS)]),
        (take(lying, PAGE_7), vec![into(End::Ground(HOME))]),
        (
            Action::Swap { first: can, first_rotation: 0, second: held, second_rotation: 0 },
            vec![Asked::Move(CAN, End::Container, HANDS), into(HANDS)],
        ),
    ];
    game.script.moves();
    for (action, asked) in paths {
        assert_eq!(game.try_at(id, action), Err(Refusal::Vetoed));
        assert_eq!(game.script.moves(), asked);
        assert_eq!(game.script.scene, (Some("ann".into()), Some(id)));
    }
}

#[test]
fn hook_8_is_asked_about_grabs_clothes_top_ups_and_drops_but_not_spills() {
    let mut game = Game::base();
    let id = game.open_new(RACK);
    let pouch = game.store(id, POUCH);
    game.act(Action::Close);
    let (rucksack, stack) =
        (game.give(RUCKSACK, Destination::Page(Hands)), game.give_item(nails(5), Automatic));
    let lying = game.lay(nails(30), HOME);
    game.script.moves();
    game.apply(id, GRAB);
    game.act(Action::Wear { item: rucksack });
    game.give(CAN, Destination::Page(Backpack));
    game.act(Action::TakeOff { garment: Garment::Backpack });
    game.act(take(lying, Automatic));
    game.act(Action::Drop { item: stack, amount: None, landing: Some(NEAR) });
    let expected = [
        Asked::Move(POUCH, End::Container, End::Worn),
        Asked::Move(RUCKSACK, HANDS, End::Worn),
        Asked::Move(POUCH, End::Worn, HANDS),
        Asked::Move(RUCKSACK, End::Worn, HANDS),
        Asked::Move(NAILS, End::Ground(HOME), HANDS),
        Asked::Move(NAILS, HANDS, End::Ground(NEAR)),
    ];
    assert_eq!(game.script.moves(), expected);
    assert!(game.owned(pouch).is_some());
}

#[test]
fn a_hook_s_data_is_kept_with_the_action_and_only_then() {
    let mut game = Game::base();
    let id = game.build(CRATE, NEAR);
    game.script.keeps_tally = true;
    game.script.veto = Some(|_| true);
    game.denied(id, OPEN);
    game.script.veto = None;
    assert_eq!(game.apply(id, OPEN).entities, [changed(id, false)]);
    assert_eq!([&game.player.hook_data, &game.entity(id).hook_data], [&[1]; 2]);
}
