use std::time::Duration;

use worldkeep_api::internal::EntityRow;
use worldkeep_formats::save::{Buildings, Container, Layer, Record};
use worldkeep_saves::{Error, Export, Rows, read, write};
use worldkeep_world::{
    entity::{Body, Entity, Link},
    inventory::Page,
};

use crate::support::*;

fn export(rows: &Rows, keep_going: bool) -> Result<Export, Error> {
    write(&game(), "isle", &rows.entities, &rows.records, NOW, UNIX, keep_going)
}

fn records(export: &Export) -> Vec<Record> {
    let file = Buildings::read(Layer::Barricades, &export.files[0].bytes).unwrap();
    file.records().map(|(.., record)| record.clone()).collect()
}

fn changed_crate(change: impl FnOnce(&mut Entity)) -> Rows {
    let mut rows = import(vec![barricades(16, vec![crate_of(vec![item(PLANK, 0)])])]);
    let mut entity = entities(&rows).remove(0);
    change(&mut entity);
    rows.entities[0] = EntityRow::new(1, rows.entities[0].region, false, &entity);
    rows
}

#[track_caller]
fn assert_loses(rows: &Rows, words: &str) -> Export {
    let error = export(rows, false).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
    let export = export(rows, true).unwrap();
    assert_says(&export.warnings, words);
    export
}

#[test]
fn a_save_comes_out_as_a_servers_folder_with_unique_instance_ids() {
    let mut tailed = crate_of(Vec::new());
    tailed.state.push(42);
    let rows =
        import(vec![barricades(16, vec![tailed.clone(), tailed.clone()]), inventory("7_0", Vec::new())]);
    let export = export(&rows, false).unwrap();
    let paths: Vec<_> = export.files.iter().map(|file| (&*file.path, file.bytes[0])).collect();
    let player = "Players/7_0/isle/Player/Inventory.dat";
    assert_eq!(paths, [("Level/isle/Barricades.dat", 19), ("Level/isle/Structures.dat", 9), (player, 5)]);
    let written: Vec<_> =
        records(&export).into_iter().map(|it| (it.instance_id, it.owner, it.state)).collect();
    assert_eq!(written, [(Some(7), 11, tailed.state.clone()), (Some(8), 11, tailed.state)]);
    assert_eq!(export.warnings, [""; 0]);
}

#[test]
fn a_new_owner_is_written_in_the_record_and_the_lock() {
    let record = records(&export(&changed_crate(|it| it.owner = "44_1".into()), false).unwrap()).remove(0);
    assert_eq!((record.owner, Container::read(&record.state, 19, false).owner), (44, 44));
}

#[test]
fn fuel_and_idle_time_are_those_of_the_moment() {
    let rows = import(vec![barricades(16, vec![record(GENERATOR, vec![1, 100, 0])])]);
    for (decay_seconds, last_active) in [(0.0, UNIX), (600.0, UNIX - 30)] {
        let mut content = game();
        content.settings.barricade_decay_seconds = decay_seconds;
        let export =
            write(&content, "isle", &rows.entities, &[], NOW + Duration::from_secs(30), UNIX, false).unwrap();
        let record = records(&export).remove(0);
        assert_eq!(
            (export.counts.fuel, record.state, record.last_active),
            (70, vec![1, 70, 0], Some(last_active))
        );
    }
}

#[test]
fn an_undecoded_state_holds_the_file_to_its_own_form() {
    for (version, written) in [(5, 7), (8, 8), (9, 9), (11, 12), (13, 16)] {
        let export =
            export(&import(vec![barricades(version, vec![record(UNKNOWN, vec![1; 30])])]), false).unwrap();
        assert_eq!((export.files[0].bytes[0], &records(&export)[0].state), (written, &vec![1; 30]));
        assert_says(&export.warnings, &format!("is version {written}, for the sake of records of unknown"));
    }
}

#[test]
fn of_two_saves_that_share_no_version_the_larger_is_kept() {
    let mut rows = import(vec![barricades(16, vec![record(UNKNOWN, Vec::new()); 2])]);
    let newer = barricades(19, vec![by_guid(UNKNOWN, record(0, Vec::new()))]);
    rows.entities.extend(read(vec![newer], &game(), false).unwrap().into_rows(1, 2000, NOW).entities);
    assert_eq!(assert_loses(&rows, "a GUID and no id (1): entity 2000").counts.barricades, 2);
}

#[test]
fn what_a_container_has_no_room_for_is_named() {
    type Change = fn(&mut Page);
    let cases: [(Change, &str, u64); 4] = [
        (|page| page.items = vec![page.items[0].clone(); 256], "after the 255th", 255),
        (|page| page.items[0].item.amount = 300, "above 255 (1): 45 of item 1001", 1),
        (|page| page.items[0].item.asset = OWN, "no id in the game", 0),
        (|page| page.items[0].item.state = vec![0; 256].into(), "a state or a cell", 0),
    ];
    for (change, words, items) in cases {
        let rows = changed_crate(|entity| change(entity.contents_mut().unwrap()));
        assert_eq!(assert_loses(&rows, words).counts.items, items);
    }
    assert_eq!(assert_loses(&changed_crate(|it| it.asset = OWN), "the game lacks").counts.barricades, 0);
}

#[test]
fn a_damaged_row_is_named_and_spares_the_rest() {
    let mut rows = import(vec![barricades(16, vec![crate_of(vec![item(PLANK, 0)]); 3])]);
    rows.entities[0].storage.truncate(5);
    rows.entities[1].body.truncate(5);
    assert_loses(&rows, "damaged containers (1): entity 1000");
    let counts = assert_loses(&rows, "damaged entities (1): entity 1002").counts;
    assert_eq!((counts.barricades, counts.items), (2, 1));
}

#[test]
fn a_player_with_no_steam_id_gets_no_file() {
    let mut rows = import(vec![inventory("7_0", vec![item(PLANK, 0)])]);
    for player in ["../bot", "7_0", "+7"] {
        rows.records[0].player = player.to_owned();
        assert_eq!(assert_loses(&rows, "no Steam id").files.len(), 2);
    }
}

#[test]
fn a_packs_own_crate_stops_an_export_only_while_the_games_items_are_in_it() {
    let link = Some(Link { object: 1 << 32, revision: 1, changed: true });
    let stocked = changed_crate(|it| (it.asset, it.link) = (OWN, link));
    let empty = changed_crate(|it| {
        (it.asset, it.link) = (OWN, link);
        it.contents_mut().unwrap().items.clear();
    });
    assert_says(&export(&empty, false).unwrap().warnings, "the pack itself places");
    assert!(export(&stocked, false).unwrap_err().to_string().contains("the game lacks (1)"));
}

#[test]
fn power_12_a_fixture_is_no_part_of_a_save() {
    let exported = export(&changed_crate(|it| it.body = Body::Fixture), false).unwrap();
    assert_eq!((exported.counts.barricades, exported.warnings), (0, Vec::new()));
}
