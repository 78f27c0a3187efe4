//! The audit passes a sound world, and fails each kind of unsound one.

use tonic::Code;
use worldkeep_api::{internal::*, v1};

use crate::{
    cluster::{Cluster, Shard},
    rows::*,
};

on_both_databases!(
    a_sound_world_is_counted,
    rows_changed_by_hand_are_found,
    an_item_in_two_places_is_duplicated,
    what_cannot_be_read_is_a_finding,
    an_acknowledged_action_must_be_in_the_ledger,
    an_action_that_ran_twice_is_duplicated,
    moves_must_follow_each_other,
    splits_must_balance,
    an_audit_during_play_sees_one_moment,
    a_large_world_is_read_in_pages,
    a_record_cut_short_is_refused,
);

/// Items 1 and 2 are with ann, 3 to 5 are on the ground, and 6 is gone.
pub async fn play(cluster: &Cluster) -> Shard {
    let mut shard = cluster.join(1).await;
    shard
        .commit(CommitRequest { claimed_records: claiming(&["ann", "bob"]).claimed_records, ..making(1..=6) })
        .await;
    shard.commit(taking("ann", 1, &[1])).await;
    shard.commit(taking("ann", 2, &[1, 2])).await;
    shard
        .commit(CommitRequest { ground_removed: vec![6], ..logging(entry("", 0, vec![despawned(6)])) })
        .await;
    shard
}

/// Duplicated, missing and lost.
pub fn faults(report: &v1::AuditResponse) -> [u64; 3] {
    [report.duplicated, report.missing, report.lost_actions]
}

/// Spoils the world of [`play`] in one way after another, and checks that the audit notices each.
pub async fn assert_edits_are_found(cluster: &Cluster) {
    let copy = "INSERT INTO ground_items
        SELECT 99, map_id, region, x, y, z, asset, amount, quality, state, dropped, since_ms, moves
        FROM ground_items WHERE id = 3";
    let edits = [
        (copy, [1, 0, 0], "item 99 "),
        ("DELETE FROM ground_items WHERE id = 4", [0, 1, 0], "item 4 "),
        ("UPDATE ground_items SET id = 99 WHERE id = 4", [1, 1, 0], "item 99 "),
        ("UPDATE ground_items SET id = 6 WHERE id = 4", [1, 1, 0], "item 6 "),
        ("UPDATE ground_items SET amount = 6 WHERE id = 5", [1, 0, 0], "item 5 "),
        ("UPDATE ground_items SET amount = 4 WHERE id = 5", [0, 1, 0], "item 5 "),
        ("UPDATE ground_items SET x = 100 WHERE id = 5", [0, 1, 0], "item 5 "),
        ("UPDATE ground_items SET asset = 11 WHERE id = 5", [0, 1, 0], "item 5 "),
        ("UPDATE ground_items SET moves = 2 WHERE id = 5", [0, 1, 0], "item 5 "),
        ("DELETE FROM players WHERE player = 'ann'", [0, 2, 0], "item 1 "),
        (
            "INSERT INTO players (player, record) SELECT 'al', record FROM players WHERE player = 'ann'",
            [2, 0, 0],
            "\"al\"",
        ),
    ];
    let keep = "CREATE TABLE kept_ground AS SELECT * FROM ground_items; CREATE TABLE kept_players AS SELECT * FROM players";
    let undo = "DELETE FROM ground_items; INSERT INTO ground_items SELECT * FROM kept_ground;
        DELETE FROM players; INSERT INTO players SELECT * FROM kept_players";
    cluster.place.by_hand(keep).await;
    for (edit, expected, named) in edits {
        cluster.place.by_hand(edit).await;
        let report = cluster.audit(&[]).await;
        assert!(faults(&report) == expected && report.findings[0].contains(named), "{edit}: {report:?}");
        cluster.place.by_hand(undo).await;
    }
    assert_eq!(faults(&cluster.audit(&[]).await), [0; 3]);
}

async fn a_sound_world_is_counted(cluster: Cluster) {
    play(&cluster).await;
    let expected = v1::AuditResponse {
        items: 5,
        created: 6,
        destroyed: 1,
        checked_actions: 2,
        ledger_actions: 2,
        ledger_transactions: 2,
        ..Default::default()
    };
    assert_eq!(cluster.audit(&[told("ann", 2, &[2]), told("ann", 1, &[1])]).await, expected);
}

async fn rows_changed_by_hand_are_found(cluster: Cluster) {
    play(&cluster).await;
    assert_edits_are_found(&cluster).await;
}

async fn an_item_in_two_places_is_duplicated(cluster: Cluster) {
    play(&cluster).await.commit(CommitRequest { ground: vec![ground(1)], ..Default::default() }).await;
    assert_eq!(faults(&cluster.audit(&[]).await), [1, 0, 0]);
}

async fn what_cannot_be_read_is_a_finding(cluster: Cluster) {
    let mut shard = play(&cluster).await;
    let garbled = RecordRow { record: vec![0xff; 3].into(), ..record("ann", &[]) };
    shard.commit(CommitRequest { records: vec![garbled], ..Default::default() }).await;
    let report = cluster.audit(&[]).await;
    assert!(
        faults(&report) == [0, 2, 0] && report.findings[0].contains("\"ann\" cannot be read"),
        "{report:?}"
    );

    shard
        .commit(CommitRequest {
            records: vec![record("ann", &[1, 2])],
            ledger: vec![0xff].into(),
            ..making([7])
        })
        .await;
    let report = cluster.audit(&[]).await;
    assert!(faults(&report) == [0, 2, 0] && report.findings[0].contains("ledger row 5"), "{report:?}");
}

async fn an_acknowledged_action_must_be_in_the_ledger(cluster: Cluster) {
    play(&cluster).await.commit(taking("bob", 0, &[3])).await;
    let found = [told("ann", 1, &[1]), told("ann", 1, &[1]), told("ann", 2, &[]), told("bob", 0, &[3])];
    let report = cluster.audit(&found).await;
    assert_eq!((report.checked_actions, faults(&report)), (4, [0; 3]));

    let by_server = v1::AcknowledgedAction { sender: "server".into(), ..told("ann", 1, &[1]) };
    let others = [told("ann", 3, &[]), told("ann", 1, &[2]), told("ann", 1, &[1, 2]), told("bob", 1, &[1])];
    for lost in others.into_iter().chain([told("bob", 0, &[4]), by_server]) {
        assert_eq!(faults(&cluster.audit(std::slice::from_ref(&lost)).await), [0, 0, 1], "{lost:?}");
    }
}

async fn an_action_that_ran_twice_is_duplicated(cluster: Cluster) {
    let mut shard = play(&cluster).await;
    shard.commit(taking("bob", 0, &[3])).await;
    shard.commit(taking("bob", 0, &[3, 4])).await;
    assert_eq!(faults(&cluster.audit(&[]).await), [0; 3]);
    shard.commit(taking("ann", 1, &[1, 2, 5])).await;
    assert_eq!(faults(&cluster.audit(&[]).await), [1, 0, 0]);
}

async fn moves_must_follow_each_other(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    let histories = [
        (vec![made(1), LedgerMove { number: 3, ..despawned(1) }], [0, 1, 0]),
        (vec![made(1), taken(1), despawned(1)], [1, 0, 0]),
        (vec![made(1), taken(1), LedgerMove { number: 3, ..despawned(1) }], [1, 0, 0]),
        (vec![made(1), LedgerMove { amount_before: AMOUNT + 1, ..despawned(1) }], [1, 0, 0]),
        (vec![made(1), made(1), despawned(1)], [1, 0, 0]),
        (vec![made(1), despawned(1), despawned(1)], [1, 0, 0]),
    ];
    for (moves, expected) in histories {
        shard.commit(logging(entry("ann", 0, moves))).await;
        let report = cluster.audit(&[]).await;
        assert_eq!(faults(&report), expected, "{report:?}");
        cluster.place.by_hand("DELETE FROM ledger").await;
    }
}

async fn splits_must_balance(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    for (left, expected) in [(2, [0; 3]), (3, [1, 0, 0]), (1, [0, 1, 0])] {
        let cause = Cause::Split.into();
        let moves = vec![
            made(1),
            LedgerMove { amount: left, to: made(1).to, cause, ..taken(1) },
            LedgerMove { amount: 3, cause, ..made(2) },
            LedgerMove { number: 3, amount_before: left, ..despawned(1) },
            LedgerMove { amount_before: 3, ..despawned(2) },
        ];
        shard.commit(logging(entry("ann", 0, moves))).await;
        assert_eq!(faults(&cluster.audit(&[]).await), expected);
        cluster.place.by_hand("DELETE FROM ledger").await;
    }
}

async fn an_audit_during_play_sees_one_moment(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    shard.claim("ann").await;
    let play = async {
        for item in 1.. {
            shard.commit(making([item])).await;
            shard.commit(taking("ann", item, &Vec::from_iter(1..=item))).await;
        }
    };
    let audits = async {
        let mut items = 0;
        while items < 40 {
            let report = cluster.audit(&[]).await;
            assert_eq!(report.findings, [""; 0]);
            items = report.items;
        }
    };
    tokio::select! { () = play => unreachable!("play never ends"), () = audits => {} }
}

async fn a_large_world_is_read_in_pages(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    for first in (1..40_000).step_by(10_000) {
        shard.commit(making(first..first + 10_000)).await;
    }
    let names: Vec<_> = (1..=300).map(|number| format!("Player {number}")).collect();
    shard.commit(claiming(&names.iter().map(String::as_str).collect::<Vec<_>>())).await;
    let records = names.iter().zip(1..).map(|(name, item)| record(name, &[item])).collect();
    let entries = names.iter().zip(1..).map(|(name, item)| entry(name, 1, vec![taken(item)])).collect();
    let ledger = worldkeep_api::stored::encode_ledger(entries);
    shard
        .commit(CommitRequest { records, ledger, ground_removed: (1..=300).collect(), ..Default::default() })
        .await;
    let report = cluster.audit(&[]).await;
    assert_eq!((report.items, report.ledger_actions, report.ledger_transactions), (40_000, 300, 1));
    assert_eq!(faults(&report), [0; 3]);

    cluster.place.by_hand("DELETE FROM ground_items WHERE id > 39000").await;
    let report = cluster.audit(&[]).await;
    assert_eq!((faults(&report), report.findings.len()), ([0, 1000, 0], 100));
}

async fn a_record_cut_short_is_refused(cluster: Cluster) {
    let pieces = futures::stream::iter([AuditRequest { actions: vec![told("ann", 1, &[1])], last: false }]);
    assert_eq!(cluster.client().audit(pieces).await.unwrap_err().code(), Code::InvalidArgument);
}
