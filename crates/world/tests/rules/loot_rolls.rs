use std::collections::BTreeSet;

use SpawnTarget::{Nothing, Table};

use crate::fixture::*;

const ROLLS: u32 = 1600;

/// What the loot points give, each rolled once.
fn loot(edit: impl FnOnce(&mut Content)) -> Vec<Item> {
    let mut game = Game::with(|content| {
        add_loot(content, ROLLS, 1.0);
        edit(content);
    });
    game.advance(0, 0);
    game.region.items().map(|ground| ground.item.clone()).collect()
}

#[track_caller]
fn assert_share(items: &[Item], share: f32, counts: impl Fn(&Item) -> bool) {
    let found = items.iter().filter(|item| counts(item)).count() as f32 / ROLLS as f32;
    assert!((found - share).abs() < 0.04, "{found} is not about {share}");
}

fn values<T: Ord>(items: &[Item], of: impl Fn(&Item) -> T) -> Vec<T> {
    items.iter().map(of).collect::<BTreeSet<_>>().into_iter().collect()
}

fn from_tables(tables: Vec<Vec<(SpawnTarget, u32)>>) -> Vec<Item> {
    loot(|content| {
        let entry = |(target, weight)| SpawnEntry { target, weight };
        let table = |entries: Vec<_>| SpawnTable { entries: entries.into_iter().map(entry).collect() };
        content.catalogue.spawn_tables = tables.into_iter().map(table).collect();
        content.loot_tables[0].source = LootSource::Spawn(Table(0));
    })
}

fn from_tiers(tiers: &[(f32, &[AssetId])]) -> Vec<Item> {
    let tiers = tiers.iter().map(|&(chance, items)| Tier { chance, items: items.into() }).collect();
    loot(|content| content.loot_tables[0].source = LootSource::Tiers(tiers))
}

#[test]
fn loot_9_spawn_tables_nest_and_choose_by_weights_of_any_size() {
    let [can, hat, key] = [CAN, HAT, KEY].map(SpawnTarget::Item);
    let items = from_tables(vec![
        vec![(key, 0), (can, 2_000_000_000), (Table(1), 4_000_000_000), (Nothing, 2_000_000_000)],
        vec![(key, 0), (hat, 0)],
    ]);
    assert_eq!(values(&items, |item| item.asset), [CAN, HAT]);
    assert_share(&items, 0.25, |item| item.asset == CAN);
    assert_share(&items, 0.5, |item| item.asset == HAT);
}

#[test]
fn loot_9_an_empty_table_a_cycle_or_more_than_32_choices_give_nothing() {
    let chain = |length: u32| {
        from_tables(
            (1..length).map(Table).chain([SpawnTarget::Item(CAN)]).map(|next| vec![(next, 1)]).collect(),
        )
    };
    assert_eq!((chain(32).len(), chain(33).len()), (ROLLS as usize, 0));
    assert_eq!(from_tables(vec![vec![]]), []);
    assert_eq!(from_tables(vec![vec![(Table(0), 1)]]), []);
}

#[test]
fn loot_10_tiers_are_tried_rarest_first_and_what_is_left_over_is_shared_evenly() {
    let items = from_tiers(&[(0.9, &[CAN]), (0.4, &[HAT, KEY])]);
    assert_share(&items, 0.6, |item| item.asset == CAN);
    assert_share(&items, 0.2, |item| item.asset == KEY);
    assert_share(&from_tiers(&[(0.4, &[CAN]), (0.0, &[])]), 0.7, |_| true);
    assert_eq!(from_tiers(&[]), []);
}

#[test]
fn loot_11_an_amount_is_full_or_scaled_from_its_range_by_the_settings_of_its_class() {
    let rolled = |loot_class, min, max| {
        loot(|content| {
            let loot_amount = Span { min, max };
            *kind(content, CAN) = ItemKind { amount: 30, loot_amount, loot_class, ..ItemKind::default() };
            content.settings.loot.magazine_amount = Roll { full_chance: 0.25, multiplier: 0.5 };
            content.settings.loot.other_amount = Roll { full_chance: 0.0, multiplier: 1.0 };
        })
    };
    let magazines = rolled(LootClass::Magazine, 3, 7);
    assert_eq!(values(&magazines, |item| item.amount), [2, 3, 4, 30]);
    assert_share(&magazines, 0.25, |item| item.amount == 30);
    assert_eq!(values(&rolled(LootClass::Other, 0, 3), |item| item.amount), [1, 2, 3]);
    assert_eq!(values(&rolled(LootClass::Other, 9, 2), |item| item.amount), [9]);
}

#[test]
fn loot_11_a_stack_never_spawns_above_its_size() {
    let items = loot(|content| {
        let loot_amount = Span { min: 4, max: 9 };
        *kind(content, CAN) = ItemKind { amount: 5, stackable: true, loot_amount, ..ItemKind::default() };
    });
    assert_eq!(values(&items, |item| item.amount), [4, 5]);
}

#[test]
fn loot_12_quality_is_full_or_scaled_from_its_range_unless_a_setting_keeps_it_full() {
    let qualities = |edit: fn(&mut LootSettings)| {
        let items = loot(|content| {
            kind(content, CAN).loot_quality = Span { min: 49, max: 51 };
            kind(content, CAN).loot_class = LootClass::Food;
            edit(&mut content.settings.loot);
        });
        values(&items, |item| item.quality)
    };
    assert_eq!(qualities(|settings| settings.full_quality.water = true), [49, 50, 51, 100]);
    assert_eq!(qualities(|settings| settings.quality = Roll { full_chance: 0.0, multiplier: 0.5 }), [25, 26]);
    assert_eq!(
        qualities(|settings| settings.quality = Roll { full_chance: 0.0, multiplier: 2.0 }),
        [98, 100]
    );
    assert_eq!(qualities(|settings| settings.full_quality.food = true), [100]);
    assert_eq!(qualities(|settings| settings.durability = false), [100]);
}

fn make_cans_guns(content: &mut Content) {
    let gun = Some(Gun { rounds: Span { min: 0, max: 8 } });
    let (state, admin_state) = (vec![0; 18], Some(vec![1; 18]));
    *kind(content, CAN) = ItemKind { gun, state, admin_state, amount: 3, ..ItemKind::default() };
}

#[test]
fn loot_13_a_gun_s_rounds_are_rolled_and_may_be_none() {
    assert_eq!(values(&loot(make_cans_guns), |item| item.state[Gun::ROUNDS_OFFSET]), [0, 1, 2, 8]);
}

#[test]
fn loot_13_items_of_other_origins_are_full() {
    let mut game = Game::with(make_cans_guns);
    for (origin, first_byte) in [(Origin::Admin, 1), (Origin::Craft, 0), (Origin::Nature, 0)] {
        let id = game.give_item(NewItem { origin, ..new(CAN) }, Automatic);
        let Item { amount, quality, state, .. } = game.owned(id).unwrap();
        assert_eq!((*amount, *quality, state[Gun::ROUNDS_OFFSET], state[0]), (3, 100, 8, first_byte));
    }
}
