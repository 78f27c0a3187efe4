use worldkeep_api::{
    internal::Cause,
    stored::{PLACELESS, decode_record},
};
use worldkeep_saves::{File, read};
use worldkeep_world::{
    Vec3,
    content::{FOREIGN_ASSET_BASE, Size},
    entity::Body,
    inventory::PageId,
};

use crate::support::*;

#[test]
fn every_id_is_used_once_and_every_item_enters_the_ledger() {
    let files =
        vec![inventory("76_2", vec![item(PLANK, 0)]), barricades(16, vec![crate_of(vec![item(PLANK, 0)])])];
    let save = read(files, &game(), false).unwrap();
    assert_eq!((save.ids_needed(), save.fingerprints().len(), save.fingerprints()[0].1.len()), (4, 1, 64));
    let rows = save.into_rows(1, FIRST_ID, NOW);
    let moves =
        rows.ledger.iter().flat_map(|entry| entry.moves.iter().map(move |step| (&*entry.player, step)));
    let moves: Vec<_> = moves.map(|(player, step)| (player, step.item, step.number, step.cause())).collect();
    let imported = |player, item| (player, item, 1, Cause::Imported);
    assert_eq!(moves, [imported("", 1001), imported("76_2", 1003), imported("76_2", 1002)]);
    let container = &entities(&rows)[0];
    assert_eq!(
        (container.id.0, &*container.owner, container.group, container.active),
        (1000, "22", 33, Some(NOW))
    );
    assert_eq!(container.transform.position.z.to_bits(), (-0.0_f32).to_bits());
    let stored = decode_record(rows.records[0].record.clone()).unwrap().unwrap();
    let inventory = stored.player("76_2").unwrap().inventory;
    assert_eq!((inventory.worn.len(), &inventory.worn[0].item.state[..]), (1, &[6, 4][..]));
    assert_eq!(inventory.page(PageId::Backpack).items[0].item.id.0, 1002);
    assert_eq!(inventory.page(PageId::Hands).size, Size { width: 5, height: 3 });
}

#[test]
fn odd_records_are_kept_and_reported() {
    let mut lost = record(GENERATOR, vec![1, 9, 0]);
    lost.position = Vec3::NAN;
    let crowded = crate_of(vec![item(PLANK, 0), item(PLANK, 1), item(OWN.0 as u16, 4)]);
    let rows = import(vec![barricades(16, vec![crowded, record(UNKNOWN, vec![5]), lost])]);
    let entities = entities(&rows);
    let page = entities[0].contents().unwrap();
    assert_eq!((page.size.width, page.items[2].item.asset.0), (5, FOREIGN_ASSET_BASE + OWN.0));
    assert_eq!((entities[1].asset.0, &entities[1].body), (99, &Body::Plain { state: vec![5] }));
    assert_eq!((rows.entities[2].region, rows.counts.fuel), (PLACELESS, 9));
    for words in ["overlap", "made larger", "before importing the save (1): 99", "outside the world"] {
        assert_says(&rows.warnings, words);
    }
}

#[test]
fn a_record_of_another_build_keeps_its_bytes() {
    let mut record = by_guid(CRATE, record(CRATE, vec![1, 2]));
    record.build = Some(9);
    let rows = import(vec![barricades(19, vec![record])]);
    assert_eq!(entities(&rows)[0].body, Body::Plain { state: vec![1, 2] });
    assert_says(&rows.warnings, "another kind or build");
}

#[test]
fn damage_refuses_the_save_unless_it_is_set_aside() {
    let mut file = barricades(16, vec![crate_of(Vec::new()), crate_of(Vec::new())]);
    let second = 9 + 2 * 2081 + 62;
    file.bytes.truncate(second + 3);
    let error = read(vec![file.clone()], &game(), false).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("Barricades.dat: offset {}: record 1 of region (32, 32)", second + 2)),
        "{error}"
    );
    let rows = read(vec![file.clone()], &game(), true).unwrap().into_rows(1, FIRST_ID, NOW);
    assert_eq!((rows.counts.barricades, rows.aside[0].offset), (1, second as u64));
    assert_eq!(rows.aside[0].bytes, file.bytes[second..]);
    assert_says(&rows.warnings, "set aside");
}

#[test]
fn a_container_that_promises_more_items_than_it_has_invents_none() {
    let mut record = crate_of(vec![item(PLANK, 0)]);
    record.state[16] = 200;
    let files = vec![barricades(16, vec![record, crate_of(Vec::new())])];
    assert!(
        read(files.clone(), &game(), false).unwrap_err().to_string().contains("after 1 of its 200 items")
    );
    let rows = read(files, &game(), true).unwrap().into_rows(1, FIRST_ID, NOW);
    assert_eq!((rows.counts.barricades, rows.counts.items, rows.aside.len()), (2, 1, 1));
}

#[test]
fn a_stray_or_repeated_path_is_refused() {
    let named = |path: &str| File { path: path.to_owned(), ..inventory("7_0", Vec::new()) };
    for path in ["Vehicles.dat", "Players/07_0/Inventory.dat", "Players/7/Inventory.dat", "\u{1b}[2J"] {
        let error = read(vec![named(path)], &game(), true).unwrap_err().to_string();
        assert!(error.contains("must be") && !error.contains('\u{1b}'), "{error}");
    }
    let twice = vec![inventory("7_0", Vec::new()); 2];
    assert!(read(twice, &game(), true).unwrap_err().to_string().contains("twice"));
}
