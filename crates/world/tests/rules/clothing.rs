use crate::fixture::*;

const TAKE_OFF_BAG: Action = Action::TakeOff { garment: Garment::Backpack };

#[test]
fn inv_11_a_smaller_bag_spills_what_is_out_of_bounds_and_the_old_one_is_stowed() {
    let mut game = Game::with(|content| {
        (kind(content, RUCKSACK).slot, kind(content, RUCKSACK).equippable) = (Slot::Any, true);
    });
    let rucksack = game.give(RUCKSACK, Destination::Page(Hands));
    game.act(Action::Wear { item: rucksack });
    let (inside, astride) = (game.give(CAN, at(Backpack, 1, 1, 0)), game.give(PISTOL, at(Backpack, 1, 0, 0)));
    let pouch = game.give(POUCH, at(Backpack, 5, 5, 0));
    assert_eq!(game.refused(Action::Wear { item: inside }), Refusal::NotClothing);

    assert_eq!(game.act(Action::Wear { item: pouch }).moves.len(), 3);
    assert_eq!(game.player.inventory.page(Backpack).size, size(2, 2));
    assert_eq!((game.worn(), game.on_ground()), (vec![pouch], vec![astride]));
    assert_eq!(game.place_of(inside), Some((Backpack, cell(1, 1, 0))));
    assert_eq!(game.place_of(rucksack), Some((Hands, cell(0, 0, 0))));
}

#[test]
fn inv_11_taking_off_a_bag_spills_it_and_drops_it_if_there_is_no_room() {
    let mut game = Game::new();
    let (rucksack, key) = (game.give(RUCKSACK, Automatic), game.give(KEY, Destination::Page(Backpack)));
    game.fill(Hands);
    game.act(TAKE_OFF_BAG);
    assert_eq!(game.player.inventory.page(Backpack), &Page::default());
    assert_eq!((game.worn(), game.on_ground()), (vec![], vec![rucksack, key]));
    assert_eq!(game.refused(TAKE_OFF_BAG), Refusal::NoSuchItem);
}

#[test]
fn inv_12_death_drops_everything_wide_but_what_vanishes() {
    let mut game = Game::new();
    let dropped = [RIFLE, RUCKSACK, HAT, CAN].map(|asset| game.give(asset, Automatic));
    let key = game.give(KEY, Destination::Page(Backpack));
    let effects = game.act(Action::Die { pvp: true });
    assert_eq!(game.player.inventory, Inventory::default());
    assert_eq!(game.on_ground(), dropped);
    assert!(game.region.items().all(|ground| ground.dropped));
    assert!((0.125..=0.75).contains(&game.spread_from(HOME)));
    assert!(effects.moves.iter().all(|line| line.cause == Cause::Death));
    assert!(effects.moves.iter().any(|line| (line.item, line.to) == (key, Place::Nowhere)));
}

#[test]
fn inv_12_the_dead_can_do_nothing_with_what_they_kept() {
    let keep = DeathLoss { weapons: false, clothes: false, item_chance: 0.0 };
    let mut game = Game::with(|content| content.settings.death_pve = keep);
    let [_, item, other] = [POUCH, POUCH, CAN].map(|asset| game.give(asset, Automatic));
    assert!(game.act(Action::Die { pvp: false }).is_empty());
    let actions = [
        move_to(item, Automatic),
        Action::Swap { first: item, first_rotation: 0, second: other, second_rotation: 0 },
        Action::Merge { item, onto: other },
        Action::Wear { item },
        TAKE_OFF_BAG,
        Action::Die { pvp: false },
        step(grant(new(CAN), Automatic)),
    ];
    assert_eq!(actions.map(|action| game.refused(action)), [Refusal::Dead; 7]);
}

#[test]
fn inv_13_without_losing_clothes_each_item_drops_by_the_chance_for_that_death() {
    for (pvp, keeps_rifle, lost) in [(true, false, 38..39), (false, true, 4..16)] {
        let mut game = Game::with(|content| {
            content.settings.death_pvp = DeathLoss { weapons: true, clothes: false, item_chance: 1.0 };
            content.settings.death_pve = DeathLoss { weapons: false, clothes: false, item_chance: 0.25 };
        });
        let [rifle, rucksack, _] = [RIFLE, RUCKSACK, CAN].map(|asset| game.give(asset, Automatic));
        game.fill(Backpack);
        game.act(Action::Die { pvp });
        assert!(lost.contains(&game.region.len()), "{} lost", game.region.len());
        assert_eq!((game.owned(rifle).is_some(), game.worn()), (keeps_rifle, vec![rucksack]));
    }
}

#[test]
fn inv_13_respawning_restores_the_first_pages_at_a_given_place_or_a_spawn() {
    let mut game =
        Game::with(|content| content.player_spawns = vec![PlayerSpawn { position: Vec3::ONE, yaw: 9.0 }]);
    assert_eq!(game.refused(Action::Respawn { at: None }), Refusal::NotDead);
    let given = Pose { position: HOME, yaw: 1.0 };
    for (at, pose) in [(None, Pose { position: Vec3::ONE, yaw: 9.0 }), (Some(given), given)] {
        game.act(Action::Die { pvp: true });
        game.player.inventory.page_mut(Hands).size = size(0, 0);
        let outside = Some(Pose { position: Vec3::splat(5000.0), yaw: 0.0 });
        assert_eq!(game.refused(Action::Respawn { at: outside }), Refusal::OutsideWorld);
        game.act(Action::Respawn { at });
        assert_eq!(game.player, Player { id: "ann".into(), pose, ..Player::default() });
    }
}

#[test]
fn items_whose_asset_has_gone_are_kept_consumed_and_dropped_by_force() {
    let mut game = Game::new();
    let [rucksack, bottle, nails] = [RUCKSACK, BOTTLE, NAILS].map(|asset| game.give(asset, Automatic));
    let key = game.give(KEY, Destination::Page(Backpack));
    game.import_again(|content| content.catalogue.items.retain(|&asset, _| asset == CAN));
    assert_eq!(game.refused(move_to(bottle, Automatic)), Refusal::UnknownAsset);
    assert_eq!(game.refused(drop_whole(bottle)), Refusal::UnknownAsset);

    let can = game.give(CAN, at(Hands, 0, 1, 0));
    game.act(step(Step::Consume { item: nails, amount: None }));
    game.act(TAKE_OFF_BAG);
    assert_eq!(game.place_of(rucksack), Some((Hands, cell(1, 0, 0))));
    game.act(Action::Die { pvp: false });
    assert_eq!(game.on_ground(), [rucksack, bottle, key, can]);
}

#[test]
fn items_that_overlap_after_an_import_stay_and_can_be_moved_apart() {
    let mut game = Game::new();
    let cans = [at(Hands, 0, 0, 0), at(Hands, 1, 0, 0), at(Hands, 4, 2, 0)].map(|to| game.give(CAN, to));
    game.import_again(|content| kind(content, CAN).size = size(2, 2));
    game.act(move_to(cans[0], Automatic));
    assert_eq!(game.place_of(cans[0]), Some((Hands, cell(3, 0, 0))));
    assert_eq!(game.player.inventory.items().count(), 3);
}
