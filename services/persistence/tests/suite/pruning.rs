//! Old ledger rows go, and the audit stays as strict.

use std::time::Duration;

use worldkeep_api::internal::CommitRequest;
use worldkeep_persistence::Config;

use crate::{
    audit::{assert_edits_are_found, faults, play},
    cluster::{Cluster, config, eventually},
    rows::*,
};

on_both_databases!(
    pruned_actions_are_unverifiable_and_later_ones_checked,
    rows_changed_by_hand_are_found_with_no_ledger_left,
    the_totals_catch_an_item_deleted_with_its_history,
    a_row_that_cannot_be_read_is_never_pruned,
);

/// Ages the rows up to an id, and waits until `left` remain.
pub async fn prune_through(cluster: &mut Cluster, id: u64, left: i64) {
    cluster.place.by_hand(&format!("UPDATE ledger SET written_unix_ms = 0 WHERE id <= {id}")).await;
    cluster.restart(Config { ledger_retention: Some(Duration::from_secs(3600)), ..config() }).await;
    eventually("old rows are pruned", async || {
        cluster.place.number("SELECT COUNT(*) FROM ledger").await == left
    })
    .await;
}

async fn pruned_actions_are_unverifiable_and_later_ones_checked(mut cluster: Cluster) {
    play(&cluster).await;
    prune_through(&mut cluster, 2, 2).await;
    let report = cluster.audit(&[told("ann", 1, &[1]), told("ann", 2, &[2]), told("ann", 3, &[3])]).await;
    assert_eq!((report.items, report.created, report.destroyed), (5, 6, 1));
    assert_eq!((report.unverifiable_actions, report.checked_actions, report.ledger_actions), (1, 2, 1));
    assert_eq!(faults(&report), [0, 0, 1]);
}

async fn rows_changed_by_hand_are_found_with_no_ledger_left(mut cluster: Cluster) {
    play(&cluster).await;
    prune_through(&mut cluster, 1, 3).await;
    prune_through(&mut cluster, 4, 0).await;
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM pruned_items").await, 5);
    assert_edits_are_found(&cluster).await;
}

async fn the_totals_catch_an_item_deleted_with_its_history(mut cluster: Cluster) {
    play(&cluster).await;
    prune_through(&mut cluster, 4, 0).await;
    cluster
        .place
        .by_hand("DELETE FROM ground_items WHERE id = 3; DELETE FROM pruned_items WHERE id = 3")
        .await;
    assert_eq!(faults(&cluster.audit(&[]).await), [0, 1, 0]);
}

async fn a_row_that_cannot_be_read_is_never_pruned(mut cluster: Cluster) {
    let mut shard = play(&cluster).await;
    shard.commit(CommitRequest { ledger: vec![0xff].into(), ..Default::default() }).await;
    shard.commit(making([7])).await;
    prune_through(&mut cluster, 6, 2).await;
    assert!(cluster.audit(&[]).await.findings[0].contains("ledger row 5"));
}
