use crate::base::*;

const MACHINE: Vec3 = Vec3::new(-30.0, 0.0, 64.0);
const BEHIND: Vec3 = Vec3::new(64.0, 0.0, 70.0);

fn keycard(state: &str) -> Lock {
    Lock::Key(Key { asset: KEY, state: state.into(), used_up: false, site: None })
}

/// Takes any item of the asset, in the region to the west of the door's.
fn fed(asset: AssetId) -> Lock {
    let site = Some(NamedPlace { name: "GENERATOR_1".into(), position: MACHINE });
    Lock::Key(Key { asset, state: Vec::new(), used_up: true, site })
}

fn can(name: &str) -> FixedItem {
    FixedItem { asset: CAN, amount: 3, state: name.into() }
}

fn furnish(content: &mut Content, asset: AssetId, position: Vec3, furnishing: Furnishing) {
    content.furnishings.insert(FIRST_BUILDABLE_ID + content.buildables.len() as u64, furnishing);
    content.buildables.push(Buildable::new(asset, position, Vec3::ZERO));
}

/// A door ahead of the player, with a crate and a loose can behind it.
fn level(locks: Vec<Lock>, edit: impl FnOnce(&mut Content)) -> (Game, EntityId, EntityId) {
    let mut game = Game::base_with(|content| {
        content.settings =
            Settings { arena: true, indoors: true, barricade_decay_seconds: 1.0, ..Settings::default() };
        kind(content, DOOR).barricade.as_mut().unwrap().locked = false;
        let fitting = Fitting { locks, ..Fitting::default() };
        furnish(content, DOOR, NEAR, Furnishing { fitting, items: Vec::new() });
        furnish(content, CRATE, BEHIND, Furnishing { items: vec![can("A"), can("B")], ..Default::default() });
        content.loose_items.push(LooseItem { item: can("C"), position: BEHIND + Vec3::X * 2.0 });
        edit(content);
    });
    assert_eq!(game.advance(0, 100).moves.len(), 3);
    let of = |asset| game.all_entities().find(|(_, entity)| entity.asset == asset).unwrap().1.id;
    let (door, locker) = (of(DOOR), of(CRATE));
    (game, door, locker)
}

fn give_key(game: &mut Game, state: &str) -> ItemId {
    game.give_item(NewItem { state: Some(State::from_slice(state.as_bytes())), ..new(KEY) }, Automatic)
}

fn is_open(game: &Game, door: EntityId) -> bool {
    game.entity(door).body == Body::Door { open: true }
}

#[test]
fn gen_30_a_door_with_no_lock_opens_for_anyone_who_sees_it_and_hides_things_until_then() {
    let (mut game, door, locker) = level(Vec::new(), |_| {});
    let loose = game.on_ground()[0];
    assert_eq!(game.denied(locker, OPEN), Refusal::NoLineOfSight);
    assert_eq!(game.refused(take(loose, Automatic)), Refusal::NoLineOfSight);
    let wall = game.build(WALL, HOME + Vec3::new(0.0, 1.0, 1.0));
    assert_eq!(game.denied(door, Verb::SetDoor { open: true }), Refusal::NoLineOfSight);
    game.apply(wall, Verb::Destroy);
    game.apply(door, Verb::SetDoor { open: true });
    game.act(take(loose, Automatic));
    game.apply(locker, OPEN);
}

#[test]
fn gen_30_only_its_own_keycard_opens_a_door_and_is_kept() {
    let (mut game, door, locker) = level(vec![keycard("KEY_1#a")], |_| {});
    assert_eq!(game.denied(door, Verb::SetDoor { open: true }), Refusal::DoorLocked);
    assert_eq!(game.denied(door, Verb::ReleaseLock), Refusal::Unchanged);
    for other in ["KEY_2#a", "KEY_1#b", ""] {
        let key = give_key(&mut game, other);
        assert_eq!(game.denied(door, Verb::Unlock { key }), Refusal::WrongKey);
    }
    assert_eq!(game.denied(door, Verb::Unlock { key: ItemId(999) }), Refusal::NoSuchItem);
    let key = give_key(&mut game, "KEY_1#a");
    assert_eq!(game.denied(locker, Verb::Unlock { key }), Refusal::WrongKind);
    game.player.pose.position = HOME - Vec3::Z * 30.0;
    assert_eq!(game.denied(door, Verb::Unlock { key }), Refusal::TooFar);
    game.player.pose.position = HOME;

    assert_eq!(game.apply(door, Verb::Unlock { key }).entities, [changed(door, true)]);
    assert!(is_open(&game, door) && game.owned(key).is_some());
    game.apply(door, Verb::SetDoor { open: false });
    assert_eq!(game.denied(door, Verb::Unlock { key }), Refusal::Unchanged);
    game.apply(door, Verb::SetDoor { open: true });
}

#[test]
fn gen_30_each_cell_is_used_up_with_its_lock_at_a_machine_in_another_region() {
    let (mut game, door, _) = level(vec![fed(CAN), fed(CAN), fed(NAILS), Lock::Event], |_| {});
    let [first, second, third] = [(); 3].map(|()| game.give(CAN, Automatic));
    let stack = game.give_item(nails(5), Automatic);
    assert_eq!(game.denied(door, Verb::Unlock { key: first }), Refusal::TooFar);
    game.player.pose.position = MACHINE + Vec3::X;
    for key in [first, second] {
        let effects = game.apply(door, Verb::Unlock { key });
        let moves = Vec::from_iter(effects.moves.iter().map(|moved| (moved.item, moved.to, moved.cause)));
        assert_eq!(moves, [(key, Place::Nowhere, Cause::Consumed)]);
        assert_eq!(effects.entities, [changed(door, true)]);
        assert_eq!(game.denied(door, Verb::Unlock { key }), Refusal::NoSuchItem);
    }
    assert_eq!(game.denied(door, Verb::Unlock { key: third }), Refusal::WrongKey);
    game.apply(door, Verb::Unlock { key: stack });
    assert_eq!(game.owned(stack).unwrap().amount, 4);
    assert!(!is_open(&game, door) && game.entity(door).locks() == [Lock::Event]);
    assert!(!Verb::ReleaseLock.is_a_players());
    game.apply(door, Verb::ReleaseLock);
    assert!(is_open(&game, door));
}

#[test]
fn gen_30_a_machine_is_out_of_reach_behind_a_door_that_this_shard_does_not_hold() {
    let between =
        |content: &mut Content| furnish(content, DOOR, MACHINE + Vec3::Z * 2.0, Furnishing::default());
    let (mut game, door, _) = level(vec![fed(CAN)], between);
    assert_eq!(game.entities.in_region(game.west.id()).count(), 0);
    let key = game.give(CAN, Automatic);
    game.player.pose.position = MACHINE + Vec3::Z * 4.0;
    assert_eq!(game.denied(door, Verb::Unlock { key }), Refusal::NoLineOfSight);
    game.player.pose.position = MACHINE + Vec3::Z;
    game.apply(door, Verb::Unlock { key });
}

#[test]
fn gen_30_fittings_cannot_be_harmed_and_their_items_are_made_once() {
    let (mut game, door, locker) = level(Vec::new(), |_| {});
    let held = game.entity(locker).contents().unwrap().items.iter();
    let held = Vec::from_iter(held.map(|placed| (placed.item.amount, placed.item.state.to_vec())));
    assert_eq!(held, [(3, b"A".to_vec()), (3, b"B".to_vec())]);
    for verb in [Verb::Salvage, Verb::Damage { amount: 1 }, Verb::SetOwner { owner: "ann".into(), group: 0 }]
    {
        for id in [door, locker] {
            assert_eq!(game.denied(id, verb.clone()), Refusal::WrongKind);
        }
    }
    assert_eq!((game.advance(u32::MAX.into(), 100), game.region.len()), (Effects::default(), 1));

    game.apply(door, Verb::SetDoor { open: true });
    game.act(take(game.on_ground()[0], Automatic));
    game.restart();
    game.region = Region::new(game.region.id(), game.region.timers(), []);
    assert_eq!((game.deadline(), game.advance(u64::from(u32::MAX) * 2, 100)), (None, Effects::default()));
}

#[test]
fn item_5_indoors_an_item_lands_below_height_0() {
    let cellar = |content: &mut Content| content.boxes.push(block(HOME.with_y(-8.5), [4.0, 1.0, 4.0]));
    let (mut game, ..) = level(Vec::new(), cellar);
    let item = game.act(step(spawn(new(CAN), HOME.with_y(-5.0), Placement::Narrow))).subjects[0];
    assert_eq!(game.region.get(item).unwrap().position.y, -8.0);
}
