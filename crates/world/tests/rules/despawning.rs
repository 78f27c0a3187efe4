use crate::fixture::*;

fn game_with(items: impl IntoIterator<Item = GroundItem>) -> Game {
    let game = Game::new();
    Game { region: Region::new(game.region.id(), Timers::default(), items), ..game }
}

fn removed(id: u64) -> GroundChange {
    GroundChange::Removed { item: ItemId(id), play_effect: false }
}

#[test]
fn item_12_an_item_goes_once_it_is_older_than_the_life_of_its_kind() {
    let mut game = game_with([stored_can(1, HOME, 0, false), stored_can(2, HOME, 1000, true)]);
    for (id, last_moment) in [(2, 601_000), (1, 900_000)] {
        assert!(game.advance(last_moment, 10).is_empty());
        assert_eq!(game.deadline(), Some(last_moment + 1));
        let effects = game.advance(last_moment + 1, 10);
        assert_eq!(effects.ground, [removed(id)]);
        assert_eq!((effects.moves[0].cause, effects.moves[0].number), (Cause::Despawned, 2));
    }
    assert_eq!(game.deadline(), None);
}

#[test]
fn item_12_a_changed_life_applies_to_items_that_are_there_already() {
    let mut game = game_with([stored_can(1, HOME, 0, false), stored_can(2, HOME, 0, true)]);
    game.import_again(|content| content.settings.loot.despawn_natural_seconds = 0.7);
    assert_eq!(game.deadline(), Some(701));
    assert_eq!(game.advance(701, 10).ground, [removed(1)]);
}

#[test]
fn item_13_a_turn_despawns_the_oldest_items_up_to_its_budget() {
    let mut game = game_with((1..=3).map(|id| stored_can(id, HOME, 10 - id, true)));
    assert_eq!(game.advance(700_000, 2).ground, [removed(3), removed(2)]);
    assert!(game.deadline().unwrap() <= 700_000);
    assert_eq!(game.advance(700_000, 2).ground, [removed(1)]);
}

#[test]
fn r13_a_pile_of_2000_among_3000_occupied_regions_goes_on_time() {
    let mut game = Game::new();
    let spills = Action::Transact { steps: vec![spawn(new(CAN), HOME, Placement::Wide); 1000] };
    game.act(spills.clone());
    game.act(spills);
    let others = RegionId::all().filter(|&id| id != game.region.id()).take(2999).zip(10_000..);
    let mut regions: Vec<_> = others
        .map(|(region, id)| {
            Region::new(region, Timers::default(), [stored_can(id, region.centre(), 0, true)])
        })
        .chain([game.region.clone()])
        .collect();

    // Work goes on for as long as a deadline is due, so none of it waits for the clock.
    let mut settle = |now| {
        let mut context = Context {
            map: &game.map,
            now: MapTime(now),
            rng: &mut game.rng,
            ids: &mut game.ids,
            entities: &mut game.entities,
            hooks: &mut worldkeep_world::hooks::NoHooks,
        };
        let mut turns = 0;
        for region in &mut regions {
            while region.next_deadline(&game.map, context.entities).is_some_and(|due| due.0 <= now) {
                assert!((1..=250).contains(&region.advance(&mut context, 250).moves.len()));
                turns += 1;
            }
        }
        (turns, regions.iter().map(Region::len).sum::<usize>())
    };
    assert_eq!(settle(600_000), (0, 4999));
    assert_eq!(settle(600_001), (2999 + 8, 0));
}

#[test]
fn item_14_on_an_arena_nothing_comes_or_goes_by_itself() {
    let mut game = Game::with(|content| {
        add_loot(content, 10, 1.0);
        content.settings.arena = true;
    });
    let can = game.lay(new(CAN), HOME);
    assert_eq!(game.deadline(), None);
    assert!(game.advance(10_000_000, 10).is_empty());
    assert_eq!(game.on_ground(), [can]);
}

#[test]
fn item_15_clearing_a_region_is_one_event_and_a_ledger_line_for_each_item() {
    let mut game = game_with([stored_can(1, HOME, 0, false), stored_can(2, HOME, 0, true)]);
    let effects = game.region.clear(None);
    assert_eq!(effects.ground, [GroundChange::Cleared { items: vec![ItemId(1), ItemId(2)] }]);
    let lines: Vec<_> = effects.moves.iter().map(|line| (line.cause, line.to, line.amount)).collect();
    assert_eq!(lines, [(Cause::Cleared, Place::Nowhere, 0); 2]);
    assert_eq!((game.region.len(), game.deadline()), (0, None));
    assert_eq!(game.region.clear(None), Effects::default());
}

#[test]
fn item_16_clearing_a_sphere_takes_what_is_inside_or_on_it_even_across_a_border() {
    let places = [Vec3::new(2.0, 0.0, 9.0), Vec3::new(0.0, 4.0, 9.0), Vec3::new(0.0, 4.01, 9.0), HOME];
    let mut game = game_with(places.into_iter().zip(1..).map(|(place, id)| stored_can(id, place, 0, true)));
    let sphere = Sphere { centre: Vec3::new(-3.0, 0.0, 9.0), radius: 5.0 };
    assert_eq!(sphere.regions().collect::<Vec<_>>(), [RegionId::new(31, 32).unwrap(), game.region.id()]);
    assert_eq!(game.region.clear(Some(sphere)).ground, [removed(2), removed(1)]);
    for radius in [5.0, -500.0, f32::NAN] {
        assert_eq!(game.region.clear(Some(Sphere { radius, ..sphere })), Effects::default());
    }
    assert_eq!(game.region.clear(Some(Sphere { radius: f32::INFINITY, ..sphere })).ground.len(), 2);
}
