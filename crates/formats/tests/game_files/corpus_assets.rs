//! The real assets and server configs, against the values of an independent reader.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use uuid::Uuid;
use worldkeep_formats::{LoadOptions, assets::Assets, load};
use worldkeep_world::{
    content::{BarricadeKind, Catalogue, Role, SpawnTarget},
    ids::AssetId,
};

use crate::support::{Folder, corpus, expected};

fn load_roots(load: &Value) -> Assets {
    let roots: Vec<_> =
        list(&load["roots"]).map(|root| corpus("assets").join(root.as_str().unwrap())).collect();
    Assets::load(&roots).unwrap()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    let list = value.as_array().unwrap();
    assert!(!list.is_empty());
    list.iter()
}

fn guid(value: &Value) -> Uuid {
    value.as_str().unwrap().parse().unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn the_counts_of_each_load_match() {
    for load in list(&expected("assets")["loads"]) {
        let mut ours = json!(load_roots(load).counts);
        ours["roots"] = load["roots"].clone();
        assert_eq!(&ours, load);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn items_objects_and_palettes_match() {
    let expected = expected("assets");
    let catalogue = load_roots(&expected["loads"][1]).catalogue;
    for item in list(&expected["items"]) {
        let kind = &catalogue.items[&AssetId(item["id"].as_u64().unwrap() as u32)];
        let ours = json!({
            "guid": kind.guid.simple().to_string(), "name": kind.name, "type": kind.category,
            "size": [kind.size.width, kind.size.height], "amount": kind.amount,
            "count": [kind.loot_amount.min, kind.loot_amount.max], "quality": [kind.loot_quality.min, kind.loot_quality.max],
            "pro": kind.pro, "slot": kind.slot, "skin_lookup_id": kind.skin_lookup,
            "bag": kind.clothing.map(|clothing| [clothing.page.width, clothing.page.height]),
            "fuel": kind.fuel_can.map(|can| can.capacity), "barricade": kind.barricade.as_ref().map(barricade),
        });
        // An item with no English name is named after its file.
        for (key, value) in
            ours.as_object().unwrap().iter().filter(|(key, _)| *key != "name" || item["name"] != "")
        {
            assert_eq!(value, &item[key], "{key} of {}", item["file"]);
        }
    }
    for object in list(&expected["objects"]) {
        let kind = catalogue.objects.iter().find(|kind| kind.guid == guid(&object["guid"])).unwrap();
        assert_eq!(kind.legacy_id, object["id"]);
        assert_eq!(kind.needs_power, object["power"] != "none");
        assert_eq!(json!(kind.palette.map(|guid| guid.simple().to_string())), object["palette"]);
    }
    for palette in list(&expected["palettes"]) {
        assert_eq!(catalogue.palettes[&guid(&palette["guid"])], palette["materials"]);
    }
}

fn barricade(kind: &BarricadeKind) -> Value {
    let builds = BTreeMap::from([
        (6, "storage"),
        (12, "generator"),
        (13, "spot"),
        (20, "storage_wall"),
        (27, "sentry"),
    ]);
    let mut value = json!({
        "build": builds[&kind.build.unwrap()], "health": kind.health, "range": kind.range, "locked": kind.locked,
        "needs_power": kind.needs_power, "storage": null, "generator": null,
    });
    if let Role::Storage(storage) = &kind.role {
        value["storage"] = json!({
            "width": storage.size.width, "height": storage.size.height, "display": storage.display,
            "close_when_outside_range": storage.closes_out_of_range, "can_players_open": storage.players_can_open,
            "delete_items_on_destroy": storage.deletes_items_on_destroy, "default_items": storage.default_items,
        });
    }
    if let Role::Generator(generator) = kind.role {
        value["generator"] = json!({ "capacity": generator.capacity, "wirerange": generator.wire_range, "burn": generator.seconds_per_unit });
    }
    value
}

#[test]
#[ignore = "needs the corpus"]
fn loot_9_the_odds_of_linked_tables_match() {
    let expected = expected("assets");
    for (load, key) in list(&expected["loads"]).zip(["odds_vanilla", "odds_all_roots"]) {
        let assets = load_roots(load);
        for table in list(&expected[key]) {
            let index = assets.tables[&(table["id"].as_u64().unwrap() as u16)];
            assert_eq!(
                assets.catalogue.spawn_tables[index as usize].entries.len(),
                table["entries"],
                "{table}"
            );
            let mut odds = BTreeMap::new();
            add_odds(&assets.catalogue, SpawnTarget::Table(index), 1.0, &mut odds);
            assert_eq!(odds.len(), table["outcomes"], "{table}");
            for (item, chance) in table["likeliest"].as_object().unwrap() {
                assert!(
                    (odds[&item.parse().unwrap()] - chance.as_f64().unwrap()).abs() < 1e-8,
                    "{item} of {table}"
                );
            }
        }
    }
}

fn add_odds(catalogue: &Catalogue, target: SpawnTarget, share: f64, odds: &mut BTreeMap<u32, f64>) {
    match target {
        SpawnTarget::Nothing => *odds.entry(0).or_default() += share,
        SpawnTarget::Item(id) => *odds.entry(id.0).or_default() += share,
        SpawnTarget::Table(index) => {
            let entries = &catalogue.spawn_tables[index as usize].entries;
            let total: f64 = entries.iter().map(|entry| f64::from(entry.weight)).sum();
            for entry in entries.iter().filter(|entry| entry.weight > 0) {
                add_odds(catalogue, entry.target, share * f64::from(entry.weight) / total, odds);
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_server_configs_are_read_without_a_warning() {
    let loot = |file: &str| {
        let options =
            LoadOptions { server_config: Some(corpus("saves").join(file)), ..LoadOptions::default() };
        let loaded = load(Folder::map().path(), &options).unwrap();
        assert!(
            loaded.warnings.iter().all(|warning| !warning.file.ends_with(file)),
            "{:#?}",
            loaded.warnings
        );
        loaded.content.settings.loot
    };
    let [old, _, _, new] = [
        "v11-russia/Config.json",
        "v16-russia/Config.json",
        "v18-arid/Config.json",
        "v19-polaris/Config.txt",
    ]
    .map(loot);
    assert_eq!((old.spawn_chance, old.respawn_seconds, old.quality.multiplier), (0.55, 45.0, 1.5));
    assert_eq!(
        (new.despawn_dropped_seconds, new.respawn_seconds, new.other_amount.multiplier),
        (1000.0, 100.0, 0.885)
    );
}
