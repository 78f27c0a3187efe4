//! A pack laid over a map.

use std::path::PathBuf;

use uuid::Uuid;
use worldkeep_formats::{LoadOptions, Loaded, pack};
use worldkeep_world::{Vec3, content::*, ids::AssetId};

use crate::{assert_near, folder, load};

fn map() -> Loaded {
    let mut map = load(
        "settings = { arena = true, loot.quality.multiplier = 3 }
        ground.height = 7
        items.crate = { id = 366, barricade.boxes = [{ at = [0, 0], size = [1, 1, 1] }] }
        loot.theirs.crate = 1
        layout.loot_points = [{ at = [0, 0], loot = 'theirs' }]",
    )
    .unwrap();
    let kind =
        |guid, legacy_id| ObjectKind { guid: Uuid::from_u128(guid), legacy_id, ..ObjectKind::default() };
    map.content.catalogue.objects = vec![kind(0xa, 0), kind(0xb, 12), kind(0xc, 13)];
    let (position, rotation, scale) = (Vec3::ZERO, Vec3::ZERO, Vec3::ONE);
    map.content.objects = vec![LevelObject {
        id: 1,
        guid: Uuid::nil(),
        legacy_id: 99,
        position,
        rotation,
        scale,
        ..LevelObject::default()
    }];
    map
}

fn extended(body: &str) -> Loaded {
    let mut map = map();
    pack::extend(&mut map, folder(body).path()).unwrap();
    map
}

#[test]
fn only_the_stated_settings_change() {
    let mut expected = map();
    expected.content.settings.loot.quality.full_chance = 1.0;
    assert_eq!(extended("settings.loot.quality.full_chance = 1"), expected);
}

#[test]
fn added_loot_can_use_the_items_tables_and_ground_of_the_map() {
    let Loaded { content, warnings } = extended(
        "items.coin.id = 70000
        loot.ours = { 366 = 1, coin = 2 }
        layout.loot_points = [{ at = [5, 5], loot = 'ours' }, { at = [6, 6], loot = 'theirs' }]
        layout.buildables = [{ item = 366, at = [1, 1] }]",
    );
    assert_eq!(warnings, []);
    assert_eq!(content.loot_points.iter().map(|point| point.table).collect::<Vec<_>>(), [0, 1, 0]);
    assert_eq!(content.loot_tables[1].source, LootSource::Spawn(SpawnTarget::Table(1)));
    let targets: Vec<_> =
        content.catalogue.spawn_tables[1].entries.iter().map(|entry| entry.target).collect();
    assert_eq!(targets, [366, 70_000].map(|id| SpawnTarget::Item(AssetId(id))));
    assert_near(content.buildables[0].position, [1.0, 7.0, 1.0]);
}

#[test]
fn objects_get_boxes_by_guid_or_legacy_id_and_barricades_by_id() {
    let content = extended(
        "[object_boxes]
        0000000000000000000000000000000A = [{ at = [0, 0], size = [1, 1, 1] }]
        12 = [{ at = [0, 0], size = [2, 1, 1] }]
        99 = [{ at = [0, 0], size = [3, 1, 1] }]
        500 = []
        [barricade_boxes]
        366 = [{ at = [0, 0], size = [4, 1, 1] }]
        367 = []",
    )
    .content;
    let widths =
        content.catalogue.objects.iter().map(|kind| (kind.legacy_id, kind.boxes.first().map(|b| b.size.x)));
    assert_eq!(widths.collect::<Vec<_>>(), [(0, Some(1.0)), (12, Some(2.0)), (13, None), (99, Some(3.0))]);
    let boxes = &content.catalogue.items[&AssetId(366)].barricade.as_ref().unwrap().boxes;
    assert_eq!((boxes.len(), boxes[0].size.x), (1, 4.0));
    let causes: Vec<_> = content.set_aside.iter().map(|aside| aside.cause.as_str()).collect();
    assert_eq!(causes, ["the map has no such object", "the map has no such barricade"]);
}

#[test]
fn a_refused_pack_leaves_the_map_as_it_was() {
    let mut loaded = map();
    let error = pack::extend(&mut loaded, folder("settings.arena = false\nitems.mine.id = 366").path());
    assert!(error.unwrap_err().cause.contains("id 366 is already the map's"));
    assert_eq!(loaded, map());
}

#[test]
#[ignore = "needs the corpus"]
fn a_corpus_map_gains_boxes_and_loot_on_its_own_ground() {
    let corpus = PathBuf::from(std::env::var_os("WORLDKEEP_TEST_CORPUS").expect("run tests/run"));
    let options = LoadOptions { assets: vec![corpus.join("assets/vanilla")], ..LoadOptions::default() };
    let mut loaded = worldkeep_formats::load(&corpus.join("maps/devons-city"), &options).unwrap();
    let before = loaded.clone();
    let (point, object) = (before.content.loot_points[0], before.content.objects[0].legacy_id);
    let (Vec3 { x, z, .. }, table) = (point.position, &before.content.loot_tables[point.table as usize].name);
    let body = format!(
        "object_boxes.{object} = [{{ at = [0, 0], size = [1, 1, 1] }}]
        layout.loot_points = [{{ at = [{x}, {z}], loot = {table:?} }}]"
    );
    pack::extend(&mut loaded, folder(&body).path()).unwrap();

    let Loaded { content, warnings } = loaded;
    assert_eq!((warnings, &content.settings), (before.warnings, &before.content.settings));
    assert_eq!(content.loot_points.len(), before.content.loot_points.len() + 1);
    let added = content.loot_points.last().unwrap();
    assert_eq!((added.table, Some(added.position.y)), (point.table, content.terrain.height_at(x, z)));
    assert!(content.catalogue.objects.iter().any(|kind| kind.legacy_id == object && kind.boxes.len() == 1));
}
