//! The real maps, against the values of an independent reader.

use glam::Vec3;
use serde_json::{Value, json};
use worldkeep_formats::{
    LoadOptions, load,
    map::{MapFolder, ObjectRecord, Placed, TableRecord},
    report::MapReport,
};
use worldkeep_world::{
    content::{LootSource, SpawnTarget, Terrain},
    space::{RegionId, Volume},
};

use crate::support::{corpus, expected};

fn each_map(check: impl Fn(&str, &MapFolder, &Value)) {
    let maps = expected("maps");
    assert!(maps.as_object().unwrap().len() >= 9);
    for (name, expected) in maps.as_object().unwrap() {
        check(name, &MapFolder::read(&corpus("maps").join(name)).unwrap(), expected);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn counts_versions_and_settings_match() {
    each_map(|name, map, expected| {
        let report = json!(MapReport::read(&map.dir, &LoadOptions::default()).unwrap());
        assert_eq!(report["counts"], expected["counts"], "{name}");
        assert_eq!(report["versions"], expected["versions"], "{name}");
        for key in ["version", "size", "type"] {
            assert_eq!(report["level"][key], expected["level"][key], "{name}");
        }
        assert_eq!(json!(map.level.map(|level| level.size.metres())), expected["level"]["metres"], "{name}");
        assert_eq!(map.config.has_global_electricity, expected["config"]["has_global_electricity"], "{name}");
        assert_eq!(map.config.use_legacy_ground, expected["config"]["use_legacy_ground"], "{name}");
        assert_eq!(
            json!(map.objects.as_ref().unwrap().next_instance_id),
            expected["next_instance_id"],
            "{name}"
        );
        let misplaced = |placed: &&Placed<ObjectRecord>| {
            RegionId::containing(placed.record.position) != Some(placed.cell)
        };
        let oddities = &expected["oddities"]["objects"];
        assert_eq!(
            map.object_records().iter().filter(misplaced).count(),
            oddities["in_wrong_region"],
            "{name}"
        );
    });
}

#[test]
#[ignore = "needs the corpus"]
fn first_and_last_records_match() {
    each_map(|name, map, expected| {
        let region = |cell: RegionId| [cell.x(), cell.z()];
        let spots = json!({
            "object": ends(map.object_records(), object),
            "buildable": ends(map.buildable_records(), |Placed { cell, record }| json!({
                "region": region(*cell), "position": record.position, "rotation": record.rotation, "item_id": record.item_id,
            })),
            "loot_table": ends(map.table_records(), table),
            "item_spawn": ends(map.jar_records(), |Placed { cell, record }| json!({
                "region": region(*cell), "table": record.table, "position": record.position,
            })),
            "player_spawn": ends(map.player_records(), |record| json!({
                "position": record.position, "yaw": record.yaw, "alternate": record.alternate,
            })),
            "safezone": ends(&map.safezones().collect::<Vec<_>>(), |(_, volume)| match volume {
                Volume::Sphere(sphere) => json!({ "shape": "sphere", "centre": sphere.centre, "size": Vec3::splat(sphere.radius * 2.0) }),
                Volume::Box(shape) => json!({ "shape": "box", "centre": shape.centre, "size": shape.size, "rotation_xyzw": shape.rotation }),
            }),
        });
        for (key, ours) in spots.as_object().unwrap() {
            let tolerance = if key == "safezone" { 1e-4 } else { 0.0 };
            assert_within(ours, &expected["spots"][key], tolerance, &format!("{name} {key}"));
        }
    });
}

fn ends<T>(records: &[T], describe: impl Fn(&T) -> Value) -> Option<Value> {
    Some(json!({ "first": describe(records.first()?), "last": describe(records.last()?) }))
}

fn object(Placed { cell, record }: &Placed<ObjectRecord>) -> Value {
    json!({
        "region": [cell.x(), cell.z()], "position": record.position, "rotation": record.rotation, "scale": record.scale,
        "legacy_id": record.legacy_id, "name": record.name.as_deref().map(String::from_utf8_lossy),
        "guid": record.guid.map(|guid| guid.simple().to_string()), "origin": record.origin,
        "instance_id": record.instance_id, "palette_guid": record.palette.map(|guid| guid.simple().to_string()),
        "material_index": record.material_index, "culling_allowed": record.culling_allowed.map(|byte| byte != 0),
    })
}

fn table(table: &TableRecord) -> Value {
    let tiers = table
        .tiers
        .iter()
        .map(|tier| json!({ "name": tier.name, "chance": tier.chance, "item_ids": tier.item_ids }));
    json!({ "colour": table.colour, "name": table.name, "spawn_asset_id": table.spawn_asset_id, "tiers": tiers.collect::<Vec<_>>() })
}

/// Every value of ours is theirs too, with numbers compared as `f32`.
fn assert_within(ours: &Value, theirs: &Value, tolerance: f32, place: &str) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(_)) => {
            ours.iter().for_each(|(key, value)| {
                assert_within(value, &theirs[key], tolerance, &format!("{place}.{key}"))
            });
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_within(ours, theirs, tolerance, place));
        }
        (Value::Number(_), Value::Number(_)) => {
            assert!((float(ours) - float(theirs)).abs() <= tolerance, "{place}: {ours} is not {theirs}");
        }
        _ => assert_eq!(ours, theirs, "{place}"),
    }
}

fn float(value: &Value) -> f32 {
    value.as_f64().unwrap() as f32
}

#[test]
#[ignore = "needs the corpus"]
fn terrain_heights_match() {
    each_map(|name, map, expected| {
        let (expected, terrain) = (&expected["terrain"], Terrain { grids: map.ground.grids.clone() });
        assert_eq!(json!(map.ground.kind), expected["kind"], "{name}");
        if map.level.is_none() {
            // The other reader gives up without a size. We take it from the pictures, and the spawn bears that out.
            let spawn = map.player_records()[0].position;
            let ground = terrain.height_at(spawn.x, spawn.z).unwrap();
            return assert!((ground - spawn.y).abs() < 1.0, "{name}: {ground} under {spawn}");
        }
        assert_eq!(terrain.grids.len(), expected["grids"], "{name}");
        for spot in expected["spots"].as_array().unwrap() {
            assert_within(
                &json!(terrain.height_at(float(&spot["x"]), float(&spot["z"]))),
                &spot["terrain_y"],
                0.001,
                name,
            );
        }
        let items = map.jar_records().iter().map(|placed| placed.record.position);
        assert_eq!(heights_over(&terrain, items), expected["item_spawns"], "{name}");
        let players = map.player_records().iter().map(|record| record.position);
        assert_eq!(heights_over(&terrain, players), expected["player_spawns"], "{name}");
    });
}

fn heights_over(terrain: &Terrain, points: impl Iterator<Item = Vec3>) -> Value {
    let gaps: Vec<f32> =
        points.filter_map(|point| Some(point.y - terrain.height_at(point.x, point.z)?)).collect();
    let count = |test: fn(f32) -> bool| gaps.iter().filter(|&&gap| test(gap)).count();
    json!({
        "over_terrain": gaps.len(), "within_1m": count(|gap| gap.abs() <= 1.0),
        "higher": count(|gap| gap > 1.0), "lower": count(|gap| gap < -1.0),
    })
}

#[test]
#[ignore = "needs the corpus"]
fn every_map_imports_whole_with_and_without_assets() {
    let all = ["vanilla", "mod-polaris", "mod-polaris-addon"].map(|root| corpus("assets").join(root));
    each_map(|name, map, expected| {
        for assets in [Vec::new(), all.to_vec()] {
            let loaded = load(&map.dir, &LoadOptions { assets, ..LoadOptions::default() }).unwrap();
            let (content, counts) = (loaded.content, &expected["counts"]);
            content.check().unwrap();
            assert_eq!(content.set_aside, [], "{name}");
            assert_eq!(content.objects.len(), counts["objects"], "{name}");
            assert_eq!(content.buildables.len(), counts["buildables"], "{name}");
            assert_eq!(content.loot_points.len(), counts["item_spawn_points"], "{name}");
            assert_eq!(content.player_spawns.len(), counts["player_spawns"], "{name}");
            assert_eq!(content.safezones.len(), counts["safezones"], "{name}");
            assert!(loaded.warnings.len() < 20, "{name}: {:#?}", loaded.warnings);
        }
    });
}

#[test]
#[ignore = "needs the corpus"]
fn loot_9_a_real_map_rolls_the_spawn_assets_that_it_names() {
    let options = LoadOptions { assets: vec![corpus("assets/vanilla")], ..LoadOptions::default() };
    let content = load(&corpus("maps/wmod"), &options).unwrap().content;
    assert!(
        content
            .loot_tables
            .iter()
            .all(|table| matches!(table.source, LootSource::Spawn(SpawnTarget::Table(_))))
    );
    assert!(!content.places.is_empty());
}
