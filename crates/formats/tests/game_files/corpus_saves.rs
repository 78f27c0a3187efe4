//! Real saves, against values that were worked out apart from this crate.

use std::fs;

use serde_json::{Value, json};
use worldkeep_formats::{
    assets::Assets,
    save::{
        AssetRef, BuildingCounts, Buildings, Container, Directory, Generator, GridItem, Inventory, Layer,
        Record, SaveReport,
    },
};
use worldkeep_world::content::{Catalogue, Role};

use crate::support::{corpus, expected};

fn catalogue() -> Catalogue {
    let roots = ["vanilla", "mod-polaris", "mod-polaris-addon"].map(|root| corpus("assets").join(root));
    Assets::load(&roots).unwrap().catalogue
}

fn layer_of(name: &str) -> Option<Layer> {
    Layer::BOTH.into_iter().find(|layer| name.ends_with(layer.file_name()))
}

fn bytes_of(name: &str) -> Vec<u8> {
    fs::read(corpus("saves").join(name)).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn every_file_has_the_expected_counts_and_is_written_back_byte_for_byte() {
    let (expected, catalogue) = (expected("saves"), catalogue());
    let files = expected["files"].as_object().unwrap();
    assert!(files.len() > 100);
    for (name, wanted) in files {
        let bytes = bytes_of(name);
        let mut found = json!(SaveReport::read(&corpus("saves").join(name), &[]).unwrap());
        let written = if let Some(layer) = layer_of(name) {
            let file = Buildings::read(layer, &bytes).unwrap();
            let counts = json!(BuildingCounts::of(&file, &catalogue));
            found.as_object_mut().unwrap().extend(counts.as_object().unwrap().clone());
            file.write()
        } else {
            Inventory::read(&bytes).unwrap().write()
        };
        assert!(written.unwrap() == bytes, "{name}");
        found.as_object_mut().unwrap().retain(|_, value| value.as_u64().is_some_and(|count| count > 0));
        assert_eq!(&found, wanted, "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_spot_has_the_expected_values() {
    let (expected, catalogue) = (expected("saves"), catalogue());
    let directory = Directory::new(&catalogue);
    for (spot, wanted) in expected["spots"].as_object().unwrap() {
        let name = spot.split_once(": ").unwrap().0;
        let Some(layer) = layer_of(name) else {
            let pages = Inventory::read(&bytes_of(name)).unwrap().pages.into_iter();
            let pages = pages
                .map(|page| json!({"width": page.width, "height": page.height, "items": items(&page.items)}));
            assert_eq!(&pages.collect::<Value>(), wanted, "{spot}");
            continue;
        };
        let file = Buildings::read(layer, &bytes_of(name)).unwrap();
        let number = |value: &Value| value.as_u64().unwrap() as usize;
        let list = if let Some(index) = wanted.get("vehicle_index") {
            let vehicle = &file.vehicles[number(index)];
            assert_eq!(
                json!([vehicle.instance_id, vehicle.part]),
                json!([wanted["vehicle_id"], wanted["part"]])
            );
            &vehicle.records
        } else {
            &file.regions[number(&wanted["region"][0]) * 64 + number(&wanted["region"][1])]
        };
        let record = &list[number(&wanted["index"])];
        let role = directory.kind_of(record, layer).map(|kind| &kind.role);
        for (key, value) in fields(record, role, file.version).as_object().unwrap() {
            assert_eq!(value, &wanted[key], "{key} of {spot}");
        }
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn items(items: &[GridItem]) -> Value {
    let item = |GridItem { x, y, rotation, id, amount, quality, state }: &_| json!({"x": x, "y": y, "rot": rotation, "id": id, "amount": amount, "quality": quality, "state": hex(state)});
    items.iter().map(item).collect()
}

fn fields(record: &Record, role: Option<&Role>, version: u8) -> Value {
    let rounded = |vector: glam::Vec3| vector.to_array().map(|part| (f64::from(part) * 1e3).round() / 1e3);
    let decoded = match role {
        Some(Role::Storage(kind)) => container(Container::read(&record.state, version, kind.display)),
        Some(Role::Generator(_)) => {
            let Generator { on, fuel, .. } = Generator::read(&record.state);
            json!({"on": on, "fuel": fuel})
        }
        _ => Value::Null,
    };
    json!({
        "asset": match record.asset { AssetRef::Id(id) => json!(id), guid => json!(guid.to_string()) },
        "instance_id": record.instance_id, "health": record.health, "state": hex(&record.state),
        "position": rounded(record.position), "angles": rounded(record.angles),
        "owner": record.owner.to_string(), "group": record.group.to_string(),
        "active_at": record.last_active, "build": record.build, "decoded": decoded,
    })
}

fn container(state: Container) -> Value {
    let display = state.display.map(|shown| {
        json!({
            "skin": shown.skin, "mythic": shown.mythic, "rotation": shown.rotation,
            "tags": hex(&shown.tags), "props": hex(&shown.properties),
        })
    });
    json!({
        "owner": state.owner.to_string(), "group": state.group.to_string(), "items": items(&state.items),
        "display": display, "tail": hex(&state.tail), "missing": state.missing,
    })
}
