//! Importing and exporting saves.

use tonic::{Code, Status};
use worldkeep_api::{internal::*, v1};
use worldkeep_saves::File;

use crate::{audit::faults, cluster::Cluster, pruning::prune_through, rows::*, save_files::*};

on_both_databases!(
    an_imported_save_reaches_a_shard_and_audits_clean,
    a_repeat_is_refused_with_its_file_and_time,
    two_racing_imports_of_one_save_give_one_success,
    players_who_exist_are_refused_or_set_aside,
    a_damaged_file_is_refused_or_set_aside,
    an_upload_that_makes_no_sense_is_refused,
    an_export_has_the_map_and_its_players_only,
    an_export_names_what_it_cannot_write,
);

const WRITTEN_ROWS: &str = "SELECT (SELECT COUNT(*) FROM entities) + (SELECT COUNT(*) FROM ledger)
    + (SELECT COUNT(*) FROM imported_files) + (SELECT COUNT(*) FROM set_aside)
    + (SELECT COUNT(*) FROM players WHERE holder IS NULL)";

async fn furnished(cluster: Cluster) -> Cluster {
    cluster.import("island", &crates_and_beans()).await.unwrap();
    cluster
}

fn save(crates: u16) -> [File; 3] {
    [barricades(crates), inventory(1, 3), inventory(2, 1)]
}

fn counts(barricades: u64, players: u64, items: u64) -> Option<v1::SaveCounts> {
    Some(v1::SaveCounts { barricades, players, items, ..Default::default() })
}

fn assert_refused(status: Status, code: Code, words: &str) {
    assert!(status.code() == code && status.message().contains(words), "{words}: {status:?}");
}

async fn assert_sound(cluster: &Cluster, items: u64) {
    let report = cluster.audit(&[]).await;
    assert_eq!((faults(&report), report.items, report.ledger_actions), ([0; 3], items, 0), "{report:?}");
}

async fn an_imported_save_reaches_a_shard_and_audits_clean(cluster: Cluster) {
    let mut cluster = furnished(cluster).await;
    let mut shard = cluster.join(1).await;
    let wanting_ids = CommitRequest { wanted_ids: 10, ..Default::default() };
    let before = shard.commit(wanting_ids.clone()).await.first_id;
    assert_eq!(cluster.import_save(&save(3000), false).await.unwrap().counts, counts(3000, 2, 6004));
    assert_sound(&cluster, 6004).await;

    let answer = shard
        .commit(CommitRequest { claimed_regions: set(&[REGION]), wants_arrivals: true, ..wanting_ids })
        .await;
    assert_eq!(answer.arrivals.len(), 3000);
    assert!(answer.arrivals.iter().all(|row| (before + 10..answer.first_id).contains(&row.id)));
    assert!(
        matches!(shard.claim(&player(1)).await, claimed_record::State::Held(record) if !record.is_empty())
    );
    prune_through(&mut cluster, 100, 0).await;
    assert_sound(&cluster, 6004).await;
}

async fn a_repeat_is_refused_with_its_file_and_time(cluster: Cluster) {
    let cluster = furnished(cluster).await;
    cluster.import_save(&[barricades(2)], false).await.unwrap();
    cluster.place.by_hand("UPDATE imported_files SET imported_unix_ms = 86400000").await;
    let written = cluster.place.number(WRITTEN_ROWS).await;
    let refusal = cluster.import_save(&save(2), true).await.unwrap_err();
    assert_refused(
        refusal,
        Code::AlreadyExists,
        "Barricades.dat\" was imported into this map already, at 1970-01-02T",
    );
    assert_eq!(cluster.place.number(WRITTEN_ROWS).await, written);

    cluster.import("desert", &crates_and_beans()).await.unwrap();
    let mut pieces = save_pieces(&[barricades(2)], false);
    pieces[0].map = "desert".into();
    cluster.import_save_pieces(pieces).await.unwrap();
    assert_sound(&cluster, 8).await;
}

async fn two_racing_imports_of_one_save_give_one_success(cluster: Cluster) {
    let (cluster, files) = (furnished(cluster).await, [barricades(2000)]);
    match tokio::join!(cluster.import_save(&files, true), cluster.import_save(&files, true)) {
        (Ok(_), Err(status)) | (Err(status), Ok(_)) => {
            assert_refused(status, Code::AlreadyExists, "Barricades.dat")
        }
        answers => panic!("{answers:?}"),
    }
    assert_sound(&cluster, 4000).await;
}

async fn players_who_exist_are_refused_or_set_aside(cluster: Cluster) {
    let cluster = furnished(cluster).await;
    cluster.join(1).await.claim(&player(1)).await;
    assert_refused(cluster.import_save(&save(2), false).await.unwrap_err(), Code::AlreadyExists, &player(1));
    assert_eq!(cluster.place.number(WRITTEN_ROWS).await, 0);

    // This one wears a backpack, for which the import makes a placeholder.
    let mut files = save(2);
    let backpack = files[1].bytes.len() - 12;
    files[1].bytes[backpack..][..2].copy_from_slice(&[4, 4]);
    let report = cluster.import_save(&files, true).await.unwrap();
    assert_eq!(report.counts, counts(2, 1, 5));
    assert!(report.warnings.iter().any(|text| text.contains(&player(1)) && text.contains("set aside")));
    let kept = format!(
        "SELECT COUNT(*) FROM set_aside WHERE player = '{}' AND length(body) > 0 AND length(entries) > 0",
        player(1)
    );
    assert_eq!(cluster.place.number(&kept).await, 1);
    assert_sound(&cluster, 5).await;
}

async fn a_damaged_file_is_refused_or_set_aside(cluster: Cluster) {
    let (cluster, mut files) = (furnished(cluster).await, save(2));
    files[2].bytes.truncate(12);
    assert_refused(cluster.import_save(&files, false).await.unwrap_err(), Code::InvalidArgument, &player(2));
    assert_eq!(cluster.place.number(WRITTEN_ROWS).await, 0);

    assert_eq!(cluster.import_save(&files, true).await.unwrap().counts.unwrap().items, 7);
    let kept = format!("SELECT byte_offset + length(body) FROM set_aside WHERE path = '{}'", files[2].path);
    assert_eq!(cluster.place.number(&kept).await, 12);
    assert_sound(&cluster, 7).await;
}

async fn an_upload_that_makes_no_sense_is_refused(cluster: Cluster) {
    type Edit = fn(&mut Vec<v1::ImportSaveRequest>);
    let cluster = furnished(cluster).await;
    let edits: [(Edit, _, _); 7] = [
        (Vec::clear, Code::InvalidArgument, "empty"),
        (|pieces| pieces[0].total_bytes = u64::MAX, Code::InvalidArgument, "limit"),
        (|pieces| pieces[0].total_bytes += 1, Code::InvalidArgument, "ended after"),
        (|pieces| pieces[0].total_bytes -= 1, Code::InvalidArgument, "longer"),
        (|pieces| pieces.swap(2, 3), Code::InvalidArgument, "follow each other"),
        (|pieces| pieces[1].piece.as_mut().unwrap().path.clear(), Code::InvalidArgument, "path"),
        (|pieces| pieces[0].map = "atlantis".into(), Code::NotFound, "atlantis"),
    ];
    for (edit, code, words) in edits {
        let mut pieces = save_pieces(&save(2), true);
        edit(&mut pieces);
        assert_refused(cluster.import_save_pieces(pieces).await.unwrap_err(), code, words);
    }
    assert_eq!(cluster.place.number(WRITTEN_ROWS).await, 0);
}

async fn an_export_has_the_map_and_its_players_only(cluster: Cluster) {
    let cluster = furnished(cluster).await;
    cluster.import_save(&save(5000), false).await.unwrap();
    let (mut shard, traveller) = (cluster.join(1).await, player(3));
    shard.commit(claiming(&["@server", &traveller])).await;
    let records = vec![record("@server", &[]), RecordRow { map_id: MAP + 1, ..record(&traveller, &[]) }];
    let entities = vec![EntityRow { map_id: MAP + 1, ..container(1 << 40, &[]) }];
    shard.commit(CommitRequest { records, entities, ..Default::default() }).await;

    let (files, last) = cluster.export_save("island", false).await.unwrap();
    assert_eq!((last.counts, last.warnings), (counts(5000, 2, 10_004), vec![]));
    let original = inventory(1, 3);
    assert!(files.iter().any(|file| file.path == original.path && file.bytes == original.bytes));
    let other = furnished(Cluster::on_sqlite().await).await;
    assert_eq!(other.import_save(&files, false).await.unwrap().counts, last.counts);
    assert_refused(cluster.export_save("atlantis", false).await.err().unwrap(), Code::NotFound, "atlantis");
}

async fn an_export_names_what_it_cannot_write(cluster: Cluster) {
    let cluster = furnished(cluster).await;
    let garbled = EntityRow { body: vec![0xff; 9].into(), ..container(4711, &[]) };
    cluster.join(1).await.commit(writing([garbled])).await;
    assert_refused(
        cluster.export_save("island", false).await.err().unwrap(),
        Code::FailedPrecondition,
        "4711",
    );
    let (_, last) = cluster.export_save("island", true).await.unwrap();
    assert!(last.warnings.iter().any(|text| text.contains("4711")), "{last:?}");
}
