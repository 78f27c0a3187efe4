use crate::fixture::*;

fn swap(first: ItemId, first_rotation: u8, second: ItemId, second_rotation: u8) -> Action {
    Action::Swap { first, first_rotation, second, second_rotation }
}

fn with_huge_rucksack() -> Game {
    let mut game = Game::with(|content| {
        kind(content, RUCKSACK).clothing.as_mut().unwrap().page = size(MAX_PAGE_SIDE, MAX_PAGE_SIDE);
        kind(content, BOTTLE).size = size(100, 255);
    });
    game.give(RUCKSACK, Automatic);
    game
}

#[test]
fn inv_1_a_new_player_has_two_holsters_and_hands_and_garments_give_the_rest() {
    let sizes = Inventory::default().pages.map(|page| (page.size.width, page.size.height));
    assert_eq!(sizes, [(1, 1), (1, 1), (5, 3), (0, 0), (0, 0), (0, 0), (0, 0)]);
    let garments = [Garment::Backpack, Garment::Vest, Garment::Shirt, Garment::Pants, Garment::Hat];
    let numbers = garments.map(|garment| PageId::of_garment(garment).map(|page| page as u8));
    assert_eq!(numbers, [Some(3), Some(4), Some(5), Some(6), None]);
}

#[test]
fn inv_2_a_holster_holds_one_item_of_any_size_and_of_its_slots() {
    let slots = [
        (Slot::Primary, [true, false]),
        (Slot::Secondary, [true, true]),
        (Slot::Any, [true, true]),
        (Slot::Tertiary, [false, false]),
        (Slot::None, [false, false]),
    ];
    for (slot, accepted) in slots {
        let mut game = Game::with(|content| kind(content, RIFLE).slot = slot);
        for (holster, accepted) in [Primary, Secondary].into_iter().zip(accepted) {
            if accepted {
                let rifle = game.give(RIFLE, at(holster, 3, 3, 1));
                assert_eq!(game.place_of(rifle), Some((holster, cell(0, 0, 0))));
            }
            let refusal = game.refused(step(grant(new(RIFLE), Destination::Page(holster))));
            assert_eq!(refusal, if accepted { Refusal::NoSpace } else { Refusal::WrongSlot });
        }
        game.give(RIFLE, Destination::Page(Hands));
    }
}

#[test]
fn inv_3_an_item_covers_its_size_turned_when_its_rotation_is_odd() {
    for (rotation, covered, free) in
        [(0, (1, 2), (2, 1)), (1, (2, 1), (1, 2)), (2, (1, 2), (2, 1)), (3, (2, 1), (1, 2))]
    {
        let mut game = Game::new();
        game.give(BOTTLE, at(Hands, 1, 1, rotation));
        assert_eq!(game.refused(step(grant(new(CAN), at(Hands, covered.0, covered.1, 0)))), Refusal::NoSpace);
        game.give(CAN, at(Hands, free.0, free.1, 0));
    }
}

#[test]
fn inv_4_placing_needs_a_real_asset_and_cells_inside_the_page() {
    let mut game = Game::new();
    let mut refused = |asset, to| game.refused(step(grant(new(asset), to)));
    assert_eq!(refused(UNKNOWN, Automatic), Refusal::UnknownAsset);
    assert_eq!(refused(COSMETIC, Automatic), Refusal::Cosmetic);
    for to in
        [at(Hands, 2, 0, 0), at(Hands, 0, 0, 1), at(Hands, u16::MAX, u16::MAX, 0), Destination::Page(Vest)]
    {
        assert_eq!(refused(RIFLE, to), Refusal::NoSpace);
    }
}

#[test]
fn inv_4_a_page_holds_as_many_items_as_it_has_cells() {
    let mut game =
        Game::with(|content| kind(content, RUCKSACK).clothing.as_mut().unwrap().page = size(20, 20));
    game.give(RUCKSACK, Automatic);
    game.fill(Backpack);
    assert_eq!(game.player.inventory.page(Backpack).items.len(), 400);
}

#[test]
fn inv_4_an_inventory_stops_growing_at_a_mebibyte() {
    let mut game = with_huge_rucksack();
    let heavy = NewItem { state: Some(vec![0; MAX_STATE_BYTES].into()), ..new(CAN) };
    let grants = (0..978).map(|index| grant(heavy.clone(), at(Backpack, index % 256, index / 256, 0)));
    let can = game.act(Action::Transact { steps: grants.collect() }).subjects[0];
    assert_eq!(game.refused(step(grant(heavy.clone(), Automatic))), Refusal::InventoryTooLarge);
    let forced = game.act(step(Step::Grant { item: heavy, to: Automatic, drop_if_full: true }));
    assert_eq!(game.on_ground(), forced.subjects);
    game.act(move_to(can, Destination::Page(Hands)));
}

#[test]
fn inv_5_a_search_goes_row_by_row_and_turns_the_item_only_when_it_must() {
    let mut game = Game::new();
    game.give(CAN, at(Hands, 1, 0, 0));
    let cells = [(0, 0, 0), (2, 0, 0), (3, 0, 0), (4, 0, 0), (1, 1, 0), (2, 2, 1)];
    for (x, y, rotation) in cells {
        let bottle = game.give(BOTTLE, Destination::Page(Hands));
        assert_eq!(game.place_of(bottle), Some((Hands, cell(x, y, rotation))));
    }
    assert_eq!(game.refused(step(grant(new(BOTTLE), Destination::Page(Hands)))), Refusal::NoSpace);
}

#[test]
fn inv_5_a_search_reaches_the_last_cells_of_the_largest_page() {
    let mut game = with_huge_rucksack();
    game.give(CAN, at(Backpack, 55, 100, 0));
    game.give(CAN, at(Backpack, 255, 0, 0));
    for (x, y) in [(56, 0), (156, 1)] {
        let bottle = game.give(BOTTLE, Destination::Page(Backpack));
        assert_eq!(game.place_of(bottle), Some((Backpack, cell(x, y, 0))));
    }
}

#[test]
fn inv_6_an_item_is_holstered_or_worn_if_it_can_be_and_else_put_on_the_first_page_with_room() {
    let mut game = Game::new();
    let page_of_new = |game: &mut Game, asset| {
        let item = game.give(asset, Automatic);
        game.place_of(item).map(|(page, _)| page)
    };
    let pages = [PISTOL, PISTOL, PISTOL, JACKET, POUCH, POUCH].map(|asset| page_of_new(&mut game, asset));
    assert_eq!(pages, [Some(Secondary), Some(Primary), Some(Hands), None, None, Some(Hands)]);
    assert_eq!(game.worn().len(), 2);
    for (full, next) in [(Hands, Backpack), (Backpack, Shirt)] {
        game.fill(full);
        assert_eq!(page_of_new(&mut game, CAN), Some(next));
    }
    let mut game = Game::with(|content| kind(content, PISTOL).equippable = false);
    assert_eq!(page_of_new(&mut game, PISTOL), Some(Hands));
}

#[test]
fn inv_7_a_forced_add_drops_wide_at_the_player_what_does_not_fit() {
    let mut game = Game::new();
    let forced = Step::Grant { item: new(CAN), to: Automatic, drop_if_full: true };
    game.act(Action::Transact { steps: vec![forced; 115] });
    assert_eq!(game.player.inventory.items().count(), 15);
    assert_eq!(game.region.items().filter(|ground| ground.dropped).count(), 100);
    assert!((0.7..=0.75).contains(&game.spread_from(HOME)));
}

#[test]
fn inv_8_a_move_counts_its_own_cells_as_free_and_puts_the_item_last() {
    let mut game = Game::new();
    let (rifle, can) = (game.give(RIFLE, at(Hands, 0, 0, 0)), game.give(CAN, at(Hands, 0, 2, 0)));
    game.act(move_to(rifle, at(Hands, 1, 1, 0)));
    let order: Vec<_> = game.player.inventory.items().map(|item| (item.id, item.moves)).collect();
    assert_eq!(order, [(can, 1), (rifle, 2)]);
    assert_eq!(game.refused(move_to(rifle, at(Hands, 0, 1, 0))), Refusal::NoSpace);
    assert_eq!(game.refused(move_to(rifle, at(Secondary, 0, 0, 0))), Refusal::WrongSlot);
    game.act(move_to(rifle, Destination::Page(Primary)));
    assert_eq!(game.place_of(rifle), Some((Primary, cell(0, 0, 0))));
}

#[test]
fn inv_9_a_swap_puts_each_item_at_the_other_s_corner() {
    let mut game = Game::new();
    let (rifle, pistol) = (game.give(RIFLE, Automatic), game.give(PISTOL, at(Hands, 1, 1, 0)));
    let can = game.give(CAN, at(Hands, 0, 0, 0));
    assert_eq!(game.refused(swap(rifle, 0, rifle, 0)), Refusal::SameItem);
    assert_eq!(game.refused(swap(rifle, 0, can, 0)), Refusal::NoSpace);
    assert_eq!(game.refused(swap(can, 0, rifle, 0)), Refusal::WrongSlot);
    assert_eq!(game.refused(swap(rifle, 1, pistol, 0)), Refusal::NoSpace);
    game.act(swap(rifle, 2, pistol, 1));
    assert_eq!(game.place_of(rifle), Some((Hands, cell(1, 1, 2))));
    assert_eq!(game.place_of(pistol), Some((Primary, cell(0, 0, 0))));
}

#[test]
fn inv_9_a_swap_frees_only_the_other_s_cells_and_never_overlaps_the_two() {
    let mut game = Game::new();
    let (can, pistol) = (game.give(CAN, at(Hands, 0, 0, 0)), game.give(PISTOL, at(Hands, 1, 0, 0)));
    assert_eq!(game.refused(swap(can, 0, pistol, 0)), Refusal::NoSpace);
    game.act(step(Step::Consume { item: can, amount: None }));
    let bottle = game.give(BOTTLE, at(Hands, 0, 1, 0));
    assert_eq!(game.refused(swap(bottle, 0, pistol, 0)), Refusal::NoSpace, "both would cover (1, 1)");
    game.act(swap(bottle, 1, pistol, 1));
}
