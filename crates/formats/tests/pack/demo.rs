//! What the README, the bots and a newcomer rely on in the demo.

use std::collections::BTreeSet;

use worldkeep_formats::pack;
use worldkeep_world::{
    Vec3,
    content::*,
    space::{OrientedBox, RegionId, Volume, rotation_of},
};

/// Everything that `target` can give; `None` stands for no item.
fn outcomes(catalogue: &Catalogue, target: SpawnTarget) -> Vec<Option<&ItemKind>> {
    match target {
        SpawnTarget::Item(id) => vec![Some(&catalogue.items[&id])],
        SpawnTarget::Nothing => vec![None],
        SpawnTarget::Table(index) => {
            let entries = &catalogue.spawn_tables[index as usize].entries;
            entries.iter().flat_map(|entry| outcomes(catalogue, entry.target)).collect()
        }
    }
}

fn gives<'a>(content: &'a Content, table: &LootTable) -> Vec<Option<&'a ItemKind>> {
    let LootSource::Spawn(target) = table.source else { panic!("a pack has no tiers") };
    outcomes(&content.catalogue, target)
}

#[test]
fn the_demo_is_clean_and_its_loot_is_spread_over_the_island() {
    let demo = pack::demo();
    assert_eq!(demo.warnings, []);
    assert_eq!(demo.content.check(), Ok(()));
    assert!(pack::demo_files().iter().all(|(_, bytes)| bytes.len() < 150_000));
    let points: Vec<_> = demo.content.loot_points.iter().map(|point| point.position).collect();
    assert!(points.len() >= 1500, "{}", points.len());
    let regions: BTreeSet<_> = points.iter().map(|&point| RegionId::containing(point).unwrap()).collect();
    assert!(regions.len() >= 40, "{}", regions.len());
    for signs in [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]] {
        let in_quarter = points.iter().filter(|point| [point.x.signum(), point.z.signum()] == signs).count();
        assert!(in_quarter >= 200, "{signs:?}: {in_quarter}");
    }
}

#[test]
fn no_loot_is_under_the_sea_buried_or_inside_a_box() {
    let content = pack::demo().content;
    let (mut boxes, index) = (content.boxes.clone(), ObjectIndex::new(&content.catalogue));
    assert!(content.objects.len() >= 80, "{}", content.objects.len());
    for object in &content.objects {
        let turn = rotation_of(object.rotation);
        boxes.extend(index.kind_of(&content.catalogue, object).unwrap().boxes.iter().map(|own| {
            OrientedBox { centre: object.position + turn * own.centre, rotation: turn * own.rotation, ..*own }
        }));
    }
    for LootPoint { position, .. } in &content.loot_points {
        let ground = content.terrain.height_at(position.x, position.z).unwrap();
        assert!(position.y > 0.0 && position.y > ground - 0.01, "{position} is below {ground} or the sea");
        let above = *position + Vec3::Y * 0.02;
        let mut near = boxes.iter().filter(|shape| (shape.centre.x - above.x).abs() < 50.0);
        assert!(!near.any(|&shape| Volume::Box(shape).contains(above)), "{position} is in a box");
    }
}

#[test]
fn a_newcomer_stands_on_land_within_reach_of_small_items() {
    let content = pack::demo().content;
    assert!(content.player_spawns.len() >= 4);
    let is_small =
        |kind: Option<&ItemKind>| kind.is_some_and(|kind| kind.size.width.max(kind.size.height) <= 2);
    for PlayerSpawn { position, .. } in &content.player_spawns {
        assert!(position.y > 1.0 && content.terrain.height_at(position.x, position.z) == Some(position.y));
        let usable = content.loot_points.iter().filter(|point| {
            point.position.distance(*position) <= 10.0
                && !content.safezones.iter().any(|zone| zone.contains(point.position))
                && gives(&content, &content.loot_tables[point.table as usize]).into_iter().all(is_small)
        });
        assert!(usable.count() >= 18, "at {position}");
    }
}

#[test]
fn every_item_that_players_can_place_or_use_can_be_found() {
    let content = pack::demo().content;
    let found: Vec<_> =
        content.loot_tables.iter().flat_map(|table| gives(&content, table)).flatten().collect();
    let missing = content.catalogue.items.values().filter(|kind| !found.contains(kind));
    assert_eq!(missing.map(|kind| kind.name.as_str()).collect::<Vec<_>>(), ["Supply Chest"]);
}

#[test]
fn the_demo_has_a_crate_a_locker_a_display_and_three_generators() {
    let content = pack::demo().content;
    let (mut containers, mut generators) = (Vec::new(), Vec::new());
    for barricade in content.catalogue.items.values().filter_map(|kind| kind.barricade.as_ref()) {
        match &barricade.role {
            Role::Storage(kind) => {
                containers.push((kind.size.width, kind.size.height, barricade.locked, kind.display));
            }
            Role::Generator(kind) => generators.push((kind.capacity, kind.seconds_per_unit)),
            Role::Radiator => assert!(barricade.needs_power),
            _ => {}
        }
    }
    assert_eq!(containers[..3], [(4, 3, false, false), (6, 6, true, false), (5, 2, false, true)]);
    assert_eq!(generators, [(100, 2.0), (500, 1.5), (2000, 1.0)]);
}
