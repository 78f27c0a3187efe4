use worldkeep_world::packed::*;

use crate::base::*;

fn display(game: &Game, id: EntityId) -> Display {
    let Body::Storage(Storage { display: Some(display), .. }) = &game.entity(id).body else {
        panic!("no display")
    };
    display.clone()
}

fn gold() -> Skin {
    Skin { id: 0x0102, mythic: 3, tags: "t".into(), properties: "pq".into() }
}

fn pack(game: &Game, id: EntityId) -> Result<Vec<u8>, PackError> {
    pack_state(game.entity(id), &game.map.content().catalogue, game.now)
}

#[test]
fn store_2_a_container_packs_as_the_game_s_bytes() {
    let mut game = Game::base_with(|content| {
        (kind(content, PISTOL).legacy_id, kind(content, PISTOL).state) = (0x0161, vec![9, 8]);
    });
    let plain = game.build(CRATE, HOME);
    assert_eq!(pack(&game, plain).unwrap(), [0; 17]);

    game.act(Action::SetSkins { skins: vec![(PISTOL, gold())] });
    let id = game.open_new(RACK);
    let pistol = game.give(PISTOL, Automatic);
    game.act_at(id, move_to(pistol, Destination::Container(Some(cell(2, 1, 1)))));
    game.apply(id, Verb::RotateDisplay { rotation: 27 });
    game.apply(id, Verb::SetOwner { owner: "513_2".into(), group: 7 });
    let expected: [&[u8]; 4] = [
        &[1, 2, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0],
        &[1],
        &[2, 1, 1, 0x61, 1, 1, 100, 2, 9, 8],
        &[2, 1, 3, 0, 1, b't', 2, b'p', b'q', 27],
    ];
    assert_eq!(pack(&game, id).unwrap(), expected.concat());
}

#[test]
fn store_2_packing_names_what_does_not_fit() {
    let mut game = Game::base();
    let id = game.open_new(CRATE);
    let item = game.store(id, CAN);
    let error_after = |edit: fn(&mut Vec<Placed>)| {
        let mut entity = game.entity(id).clone();
        edit(&mut entity.contents_mut().unwrap().items);
        pack_state(&entity, &Catalogue::default(), game.now).unwrap_err()
    };
    assert_eq!(error_after(|items| *items = vec![items[0].clone(); 256]), PackError::TooManyItems(256));
    let amount = PackError::ItemField { item, field: "amount", value: 256 };
    assert_eq!(error_after(|items| items[0].item.amount = 256), amount);
    let asset = AssetId(70_000);
    assert_eq!(
        error_after(|items| items[0].item.asset = AssetId(70_000)),
        PackError::NoLegacyId { item, asset }
    );
}

#[test]
fn store_2_owners_and_assets_have_the_game_s_numbers() {
    let owners = ["123", "123_2", "ann", "+123", "123_x", "", "99999999999999999999"];
    assert_eq!(owners.map(owner_number), [123, 123, 0, 0, 0, 0, 0]);
    let assets = [5, 65_536, FOREIGN_ASSET_BASE + 363, FOREIGN_ASSET_BASE + 65_536];
    assert_eq!(
        assets.map(|id| legacy_id(AssetId(id), &Catalogue::default())),
        [Some(5), None, Some(363), None]
    );
}

#[test]
fn store_7_a_quick_grab_takes_a_display_s_first_item_and_opens_nothing() {
    let mut game = Game::base();
    game.act(Action::SetSkins { skins: vec![(CAN, gold())] });
    let id = game.open_new(RACK);
    let (first, second) = (game.store(id, CAN), game.store(id, CAN));
    game.act(Action::Close);
    assert_eq!(game.apply(id, GRAB).entities, [changed(id, true)]);
    assert!(game.owned(first).is_some() && game.player.open.is_none() && game.entities.opener(id).is_none());
    assert_eq!(display(&game, id).skin, Skin::default());
    game.fill(Hands);
    game.apply(id, GRAB);
    assert_eq!(game.on_ground(), [second]);
    assert_eq!(game.denied(id, GRAB), Refusal::NoSuchItem);

    let plain = game.build(CRATE, NEAR);
    game.apply(plain, GRAB);
    assert!(game.player.container(&game.entities).is_some());
}

#[test]
fn store_9_onlookers_see_a_change_only_when_the_first_item_changes() {
    let mut game = Game::base();
    let id = game.open_new(RACK);
    let (pistol, can) = (game.give(PISTOL, Automatic), game.give(CAN, Automatic));
    let steps =
        [(pistol, PAGE_7, true, pistol), (can, PAGE_7, false, pistol), (pistol, Automatic, true, can)];
    for (item, to, visible, shown) in steps {
        assert_eq!(game.act_at(id, move_to(item, to)).entities, [changed(id, visible)]);
        assert_eq!(game.entity(id).shown_item().unwrap().id, shown);
    }
}

#[test]
fn store_10_the_skin_is_that_of_whoever_changed_the_first_item() {
    let mut game = Game::base_with(|content| kind(content, PISTOL).skin_lookup = RIFLE);
    game.act(Action::SetSkins { skins: vec![(RIFLE, gold())] });
    let id = game.open_new(RACK);
    let pistol = game.store(id, PISTOL);
    game.act(Action::SetSkins { skins: vec![] });
    game.store(id, CAN);
    assert_eq!(display(&game, id).skin, gold());
    game.act_at(id, move_to(pistol, Automatic));
    assert_eq!(display(&game, id).skin, Skin::default());
    let long = Skin { tags: "x".repeat(256), ..gold() };
    assert_eq!(game.refused(Action::SetSkins { skins: vec![(CAN, long)] }), Refusal::BadAmount);
}

#[test]
fn store_11_a_rotation_is_six_bits() {
    let mut game = Game::base();
    let id = game.build(RACK, NEAR);
    game.apply(id, Verb::RotateDisplay { rotation: 63 });
    assert_eq!(game.denied(id, Verb::RotateDisplay { rotation: 64 }), Refusal::BadAmount);
    assert_eq!(display(&game, id).rotation, 63);
}

#[test]
fn store_12_rotating_needs_life_reach_a_display_and_access_but_not_the_lock() {
    let mut game = Game::base();
    let (id, plain) = (game.open_new(RACK), game.build(CRATE, NEAR));
    let turn = || Verb::RotateDisplay { rotation: 5 };
    game.apply(id, Verb::SetOwner { owner: "ann".into(), group: 7 });
    game.play_as("bob");
    (game.player.dead, game.player.pose.position.y) = (true, 20.0);
    assert_eq!(game.denied(id, turn()), Refusal::Dead);
    game.player.dead = false;
    assert_eq!(game.denied(id, turn()), Refusal::TooFar);
    game.player.pose.position = HOME;
    assert_eq!(game.denied(plain, turn()), Refusal::WrongKind);
    assert_eq!(game.denied(id, turn()), Refusal::NoAccess);
    game.player.group = 7;
    assert_eq!(game.apply(id, turn()).entities, [changed(id, true)]);
}
