use crate::fixture::*;

fn amounts(game: &Game) -> Vec<u32> {
    game.player.inventory.items().filter(|item| item.asset == NAILS).map(|item| item.amount).collect()
}

#[test]
fn inv_3_only_stackable_items_of_one_kind_and_state_merge() {
    let mut game = Game::with(|content| kind(content, CAN).amount = 10);
    let [can, other_can] =
        [3, 4].map(|amount| game.give_item(NewItem { amount: Some(amount), ..new(CAN) }, Automatic));
    let plain = game.give_item(nails(1), Automatic);
    let marked = game.give_item(NewItem { state: Some(State::from_slice(&[1])), ..nails(1) }, Automatic);
    for (item, onto) in [(can, other_can), (plain, can), (plain, marked)] {
        assert_eq!(game.refused(Action::Merge { item, onto }), Refusal::NotStackable);
    }
    assert_eq!(game.refused(Action::Merge { item: plain, onto: plain }), Refusal::SameItem);
    assert_eq!(
        game.refused(Action::Move { item: can, amount: Some(1), to: Automatic }),
        Refusal::NotStackable
    );
    let found = game.lay(NewItem { amount: Some(1), ..new(CAN) }, HOME);
    assert_eq!(game.act(take(found, Automatic)).moves.len(), 1);
}

#[test]
fn inv_3_splitting_makes_an_id_unless_it_takes_the_whole_stack() {
    let mut game = Game::new();
    let item = game.give_item(nails(30), Automatic);
    let split = |amount| Action::Move { item, amount: Some(amount), to: Automatic };
    assert_eq!([0, 31].map(|amount| game.refused(split(amount))), [Refusal::BadAmount; 2]);
    assert_eq!(
        game.refused(Action::Move { item, amount: Some(5), to: at(Hands, 0, 0, 0) }),
        Refusal::NoSpace
    );
    assert_eq!(game.act(split(30)).subjects, [item]);
    assert_eq!(game.act(split(10)).subjects, [ItemId(2)]);
    assert_eq!(game.act(Action::Drop { item, amount: Some(5), landing: None }).subjects, [ItemId(3)]);
    assert_eq!(amounts(&game), [15, 10]);
    assert_eq!(
        game.region.get(ItemId(3)).map(|ground| (ground.item.amount, ground.item.moves)),
        Some((5, 1))
    );
}

#[test]
fn inv_3_merging_moves_what_fits_averages_quality_and_retires_an_empty_stack() {
    let mut game = Game::new();
    let [item, first, second] = [(15, 10), (20, 100), (1, 10)].map(|(amount, quality)| {
        game.give_item(NewItem { quality: Some(quality), ..nails(amount) }, Automatic)
    });
    game.act(Action::Merge { item, onto: first });
    assert_eq!((amounts(&game), game.owned(first).unwrap().quality), (vec![5, 30, 1], 70));
    assert_eq!(game.refused(Action::Merge { item, onto: first }), Refusal::NoSpace);
    game.act(Action::Merge { item, onto: second });
    assert_eq!((amounts(&game), game.owned(item)), (vec![30, 6], None));
}

#[test]
fn inv_3_an_automatic_take_tops_up_stacks_and_all_of_it_must_fit() {
    let mut game = Game::new();
    let can = game.give(CAN, Automatic);
    game.give_item(nails(25), Automatic);
    game.give_item(nails(20), Automatic);
    game.fill(Hands);
    let [few, many] = [7, 9].map(|amount| game.lay(nails(amount), HOME));
    game.act(take(few, Automatic));
    assert_eq!((amounts(&game), game.on_ground()), (vec![30, 22], vec![many]));
    assert_eq!(game.refused(take(many, Automatic)), Refusal::NoSpace);
    game.act(step(Step::Consume { item: can, amount: None }));
    game.act(take(many, Automatic));
    assert_eq!(amounts(&game), [30, 30, 1]);
}
