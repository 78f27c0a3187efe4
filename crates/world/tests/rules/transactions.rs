use crate::fixture::*;

#[test]
fn crafting_happens_whole_or_not_at_all() {
    let mut game = Game::new();
    let (stack, can) = (game.give_item(nails(10), Automatic), game.give(CAN, Automatic));
    game.fill(Hands);
    let craft = |product| Action::Transact {
        steps: vec![
            Step::Consume { item: stack, amount: Some(4) },
            spawn(new(CAN), HOME, Placement::Wide),
            Step::Consume { item: can, amount: Some(1) },
            grant(new(product), Automatic),
        ],
    };
    assert_eq!(game.refused(craft(BOTTLE)), Refusal::NoSpace);
    let made = game.act(craft(KEY)).subjects;
    assert_eq!((game.owned(stack).unwrap().amount, game.owned(can)), (6, None));
    assert_eq!((game.on_ground(), game.place_of(made[1])), (vec![made[0]], Some((Hands, cell(1, 0, 0)))));
}

#[test]
fn a_change_sets_only_the_fields_it_names_even_on_a_worn_item() {
    let mut game = Game::new();
    let item = game.give(HAT, Automatic);
    let state = State::from_slice(&[7]);
    game.act(step(Step::Change { item, amount: None, quality: Some(3), state: None }));
    game.act(step(Step::Change { item, amount: Some(0), quality: None, state: Some(state.clone()) }));
    assert_eq!(
        game.owned(item),
        Some(&Item { id: item, asset: HAT, amount: 0, quality: 3, state, moves: 3 })
    );
}

#[test]
fn consuming_a_worn_bag_spills_its_contents() {
    let mut game = Game::new();
    let (item, can) = (game.give(RUCKSACK, Automatic), game.give(CAN, Destination::Page(Backpack)));
    game.act(step(Step::Consume { item, amount: None }));
    assert_eq!((game.on_ground(), game.player.inventory), (vec![can], Inventory::default()));
}

#[test]
fn amounts_state_and_steps_beyond_their_limits_are_refused() {
    let mut game = Game::new();
    let item = game.give_item(nails(10), Automatic);
    let change = |amount, state| Step::Change { item, amount, quality: None, state };
    for amount in [0, 31] {
        for bad in [
            grant(nails(amount), Automatic),
            change(Some(amount), None),
            Step::Consume { item, amount: Some(amount) },
        ] {
            assert_eq!(game.refused(step(bad)), Refusal::BadAmount);
        }
    }
    assert_eq!(
        game.refused(step(change(None, Some(vec![0; MAX_STATE_BYTES + 1].into())))),
        Refusal::InventoryTooLarge
    );
    assert_eq!(
        game.refused(Action::Transact { steps: vec![change(None, None); MAX_STEPS + 1] }),
        Refusal::BadAmount
    );
}

#[test]
fn a_transaction_runs_in_the_region_of_its_spawns_or_else_where_it_may_drop() {
    let pose = Pose { position: HOME, yaw: 0.0 };
    let region = |steps: &[Step]| Action::Transact { steps: steps.into() }.region(pose);
    let away = Vec3::splat(-900.0);
    let [here, there] = [HOME, away].map(|position| spawn(new(CAN), position, Placement::Wide));
    let forced = Step::Grant { item: new(CAN), to: Automatic, drop_if_full: true };
    assert_eq!(region(&[grant(new(CAN), Automatic)]), Ok(None));
    assert_eq!(region(std::slice::from_ref(&forced)), Ok(RegionId::containing(HOME)));
    assert_eq!(region(&[forced, there.clone()]), Ok(RegionId::containing(away)));
    assert_eq!(region(&[here, there]), Err(Refusal::OtherRegion));
}

#[test]
fn a_player_outside_the_world_can_rearrange_but_not_drop() {
    let mut game = Game::new();
    let can = game.give(CAN, Automatic);
    game.player.pose.position = Vec3::splat(9000.0);
    assert_eq!(game.refused(drop_whole(can)), Refusal::OutsideWorld);
    game.act(move_to(can, at(Hands, 1, 1, 0)));
}
