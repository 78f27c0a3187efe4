//! The audit of containers, trunks, virtual storage and what was set aside.

use prost::Message;
use worldkeep_api::{internal::*, stored, v1};

use crate::{
    audit::faults,
    cluster::{Cluster, Shard},
    pruning::prune_through,
    rows::*,
};

on_both_databases!(
    a_container_copied_or_deleted_by_hand_is_found,
    virtual_storage_is_with_its_player,
    a_damaged_block_is_missing_until_it_is_set_aside,
    items_put_in_after_a_block_was_set_aside_can_go_missing,
    a_block_is_set_aside_with_no_ledger_left,
);

fn made_in(kind: ledger_place::Kind, item: u64) -> LedgerMove {
    LedgerMove { to: Some(LedgerPlace { kind: Some(kind) }), ..made(item) }
}

fn stocking(id: u64, items: &[u64]) -> CommitRequest {
    let moves = items.iter().map(|&item| made_in(ledger_place::Kind::Container(id), item)).collect();
    CommitRequest { entities: vec![container(id, items)], ..logging(entry("", 0, moves)) }
}

/// Container 100 has the items 1 and 2. 101 is arriving with 3, and 102 has no place and holds 4.
async fn stock(cluster: &Cluster) -> Shard {
    let mut shard = cluster.join(1).await;
    shard.commit(stocking(100, &[1, 2])).await;
    let arriving = vec![EntityRow { arriving: true, ..container(101, &[3]) }];
    shard.commit(CommitRequest { entities: arriving, ..stocking(101, &[3]) }).await;
    let placeless = vec![EntityRow { region: stored::PLACELESS, ..container(102, &[4]) }];
    shard.commit(CommitRequest { entities: placeless, ..stocking(102, &[4]) }).await;
    shard
}

fn garbled() -> EntityRow {
    EntityRow { storage: vec![0xff; 9].into(), ..container(100, &[]) }
}

fn setting_aside(batch: CommitRequest) -> CommitRequest {
    let row = EntityRow { position: Some(v1::Vector { x: f32::NAN, y: 1.0, z: 2.0 }), ..garbled() };
    CommitRequest { damaged: vec![DamagedRow { row: Some(row), cause: "a bad sum".into() }], ..batch }
}

/// The faults, and the items that are set aside.
async fn verdict(cluster: &Cluster) -> ([u64; 3], u64) {
    let report = cluster.audit(&[]).await;
    (faults(&report), report.set_aside)
}

async fn a_container_copied_or_deleted_by_hand_is_found(mut cluster: Cluster) {
    stock(&cluster).await;
    cluster.place.by_hand("CREATE TABLE kept AS SELECT * FROM entities").await;
    let copy = "INSERT INTO entities
        SELECT 99, map_id, region, arriving, asset, vehicle, owner, x, y, z, body, storage FROM entities WHERE id = 100";
    let edits = [
        (copy, [2, 0, 0], "also in container 99 "),
        ("DELETE FROM entities WHERE id = 100", [0, 2, 0], "container 100 "),
        ("DELETE FROM entities WHERE id > 100", [0, 2, 0], "container 101 "),
        ("UPDATE entities SET id = 99 WHERE id = 102", [0, 1, 0], "container 102 "),
    ];
    for (pruned, left) in [(0, 3), (3, 0)] {
        prune_through(&mut cluster, pruned, left).await;
        let report = cluster.audit(&[]).await;
        assert_eq!((report.items, report.findings), (4, vec![]));
        for (edit, expected, named) in edits {
            cluster.place.by_hand(edit).await;
            let report = cluster.audit(&[]).await;
            assert!(faults(&report) == expected && report.findings[0].contains(named), "{edit}: {report:?}");
            cluster.place.by_hand("DELETE FROM entities; INSERT INTO entities SELECT * FROM kept").await;
        }
    }
}

async fn virtual_storage_is_with_its_player(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    shard.claim("ann").await;
    let vault = VirtualStorage { name: "vault".into(), block: Some((&page(&[1])).into()) };
    let stored =
        StoredRecord { format: stored::RECORD_FORMAT, virtual_storage: vec![vault], ..Default::default() };
    let records = vec![RecordRow { record: stored.encode_to_vec().into(), ..record("ann", &[]) }];
    let ledger = logging(entry("ann", 1, vec![made_in(ledger_place::Kind::Player(true), 1)]));
    shard.commit(CommitRequest { records, ..ledger }).await;
    assert_eq!(verdict(&cluster).await, ([0; 3], 0));
    shard.commit(CommitRequest { records: vec![record("ann", &[])], ..Default::default() }).await;
    assert_eq!(verdict(&cluster).await, ([0, 1, 0], 0));
}

async fn a_damaged_block_is_missing_until_it_is_set_aside(cluster: Cluster) {
    let mut shard = stock(&cluster).await;
    shard.commit(writing([garbled()])).await;
    let report = cluster.audit(&[]).await;
    assert!(faults(&report) == [0, 2, 0] && report.findings[0].contains("100 cannot be read"), "{report:?}");

    let batch = setting_aside(CommitRequest { entities_removed: vec![100], ..Default::default() });
    shard.commit(batch.clone()).await;
    shard.send(shard.batch, batch).await.unwrap();
    let report = cluster.audit(&[]).await;
    assert_eq!((faults(&report), report.items, report.set_aside), ([0; 3], 2, 2));
    assert_eq!(report.findings, ["container 100 was set aside with the items [1, 2]"]);
    let kept = "SELECT CAST(SUM(length(body) + length(storage)) AS BIGINT) FROM set_aside
        WHERE entity = 100 AND cause = 'a bad sum'";
    assert_eq!(cluster.place.number(kept).await, garbled().body.len() as i64 + 9);
}

async fn items_put_in_after_a_block_was_set_aside_can_go_missing(mut cluster: Cluster) {
    stock(&cluster).await.commit(setting_aside(stocking(100, &[5]))).await;
    assert_eq!(verdict(&cluster).await, ([0; 3], 2));
    cluster.place.by_hand("DELETE FROM entities WHERE id = 100").await;
    assert_eq!(verdict(&cluster).await, ([0, 1, 0], 2));
    prune_through(&mut cluster, 4, 0).await;
    assert_eq!(verdict(&cluster).await, ([0, 1, 0], 2));
}

async fn a_block_is_set_aside_with_no_ledger_left(mut cluster: Cluster) {
    let batches = stock(&cluster).await.batch;
    prune_through(&mut cluster, 3, 0).await;
    cluster.shard(1, batches).commit(setting_aside(stocking(100, &[5]))).await;
    assert_eq!(verdict(&cluster).await, ([0; 3], 2));
}
