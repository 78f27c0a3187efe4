use std::ops::ControlFlow;

use worldkeep_world::{
    Map,
    content::{FixedItem, ItemKind, LevelItem, Lock},
    ids::AssetId,
};

use super::*;
use crate::{Choices, Plan};

fn built_in(seed: i32) -> Level {
    let choices = Choices { build_seed: Some(seed), ..Choices::default() };
    Plan::read(&choices).unwrap().generate(|_| ControlFlow::Continue(())).unwrap()
}

fn items(content: &Content) -> impl Iterator<Item = &FixedItem> {
    let stored = content.furnishings.values().flat_map(|furnishing| &furnishing.items);
    stored.chain(content.loose_items.iter().map(|loose| &loose.item))
}

#[test]
fn the_built_in_level_is_a_small_map_whose_items_its_home_knows() {
    let level = built_in(0);
    let mut home = Content::default();
    home.catalogue.items.insert(AssetId(7), ItemKind { name: "Rope".into(), ..Default::default() });
    let instance = Map::new(content(&level, &home.clone().into(), 1)).unwrap();
    let (instance, home) = (instance.content(), Map::new(home).unwrap());

    let portable = instance.catalogue.items.iter().filter(|(_, kind)| !kind.pro);
    assert!(portable.eq(&home.content().catalogue.items));
    let extent = extent(&level);
    assert!(extent.count() < 256, "{extent:?}");
    assert!(!instance.player_spawns.is_empty());
    let spawns = instance.player_spawns.iter().map(|spawn| spawn.position);
    for point in spawns.chain(instance.map_objects().map(|object| object.position())) {
        assert!(extent.contains(RegionId::containing(point).unwrap()), "{point}");
    }
}

#[test]
fn gen_35_every_item_and_zone_is_there_once_by_its_name() {
    for level in (1..4).map(built_in) {
        let content = content(&level, &Home::default(), 1);
        let name =
            |item: &FixedItem| str::from_utf8(&item.state).unwrap().split('#').next().unwrap().to_owned();
        let mut made = Vec::from_iter(items(&content).map(|item| (name(item), item.amount)));
        let mut wanted = Vec::from_iter(level.items.iter().map(|item| (item.name.clone(), item.uses)));
        made.sort();
        wanted.sort();
        assert_eq!(made, wanted);
        for zone in &level.zones {
            let name = format!("ZONE_{}", zone.alias);
            assert_eq!(content.places.iter().filter(|place| place.name == name).count(), 1);
        }
    }
}

#[test]
fn gen_30_a_keycard_fits_one_door_of_one_instance() {
    let level = built_in(0);
    let [first, second] = [1, 2].map(|mark| content(&level, &Home::default(), mark));
    let keycard = items(&first).find(|item| item.asset == LevelItem::Keycard.asset()).unwrap();
    let doors_of = |content: &Content| {
        let locks = content.furnishings.values().flat_map(|furnishing| &furnishing.fitting.locks);
        let keys = locks.filter_map(Lock::key).filter(|key| key.asset == keycard.asset);
        keys.filter(|key| key.state.is_empty() || key.state == keycard.state).count()
    };
    assert_eq!([doors_of(&first), doors_of(&second)], [1, 0]);
}
