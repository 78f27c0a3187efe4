//! Each status of a commit, its writes, and its keys, ids and clocks.

use futures::future::join_all;
use tonic::Code;
use worldkeep_api::internal::{claimed_record::State, *};

use crate::{
    cluster::{Cluster, LONG_PERIOD},
    rows::*,
};

on_both_databases!(
    a_batch_is_read_back_as_written,
    an_added_item_replaces_a_row_that_its_shard_did_not_know_of,
    a_repeated_batch_applies_once,
    copies_of_a_batch_that_race_apply_once,
    a_stale_batch_changes_and_claims_nothing,
    r04_a_revoked_writer_writes_nothing,
    a_commit_that_races_its_revocation_is_all_or_nothing,
    a_skipped_batch_revokes_every_lease,
    an_unknown_lease_starts_one_new_timeline,
    a_batch_that_can_never_succeed_leaves_no_trace,
    keys_are_found_by_player_and_key,
    blocks_of_ids_never_overlap,
    the_clock_follows_the_database_by_at_most_a_period,
    the_clock_stands_still_while_nobody_serves,
    ground_is_paged_by_rows_and_by_bytes,
);

async fn a_batch_is_read_back_as_written(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    let awkward = "o'; DROP TABLE players; -- {rows} $1 \"é\\";
    shard.claim(awkward).await;
    shard.claim_regions(&[REGION]).await;
    let region = RegionRow {
        map_id: MAP,
        region: REGION,
        version: 9,
        epoch: 1,
        filled: true,
        last_respawn_ms: 5,
        time_ms: 6,
        entities_version: 7,
        built_revision: 3,
        built_next_id: 1 << 32,
    };
    let (regions, records) = (vec![RegionRow { epoch: 99, ..region }], vec![record(awkward, &[4])]);
    shard.commit(CommitRequest { regions, records, ..making([1, 2, i64::MAX as u64]) }).await;
    let replaced = GroundRow { moves: 3, ..ground(2) };
    shard
        .commit(CommitRequest {
            ground: vec![replaced.clone()],
            ground_removed: vec![1, 50],
            ..Default::default()
        })
        .await;

    assert_eq!(cluster.ground_pages(&[REGION]).await, [[replaced, ground(i64::MAX as u64)]]);
    assert_eq!(shard.claim_regions(&[REGION]).await, [region]);
    assert_eq!(shard.claim(awkward).await, State::Held(record(awkward, &[4]).record));
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM ledger").await, 1);
}

async fn an_added_item_replaces_a_row_that_its_shard_did_not_know_of(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    shard.commit(CommitRequest { ground_added: vec![ground(1)], ..Default::default() }).await;
    let added = vec![GroundRow { moves: 3, ..ground(1) }, ground(2)];
    shard.commit(CommitRequest { ground_added: added.clone(), ..Default::default() }).await;
    assert_eq!(cluster.ground_pages(&[REGION]).await, [added]);
}

async fn a_repeated_batch_applies_once(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    shard.claim("ann").await;
    let batch = CommitRequest {
        keys: vec![key("ann", "gift", b"done")],
        wanted_keys: vec![key("ann", "gift", b"")],
        released_records: releasing("ann", 0).released_records,
        claimed_records: claiming(&["bob"]).claimed_records,
        claimed_regions: set(&[REGION]),
        ..making([1])
    };
    let first = shard.commit(batch.clone()).await;
    cluster.place.by_hand("DELETE FROM ground_items; UPDATE leases SET expires_unix_ms = 0").await;

    let again = shard.send(shard.batch, batch).await.unwrap();
    assert_eq!(again, CommitResponse { status: CommitStatus::AlreadyCommitted.into(), ..first });
    assert_eq!((again.regions.len(), again.keys.len(), again.clocks.len()), (1, 1, 1));
    assert!(cluster.ground_ids().await.is_empty());
    assert_ne!(cluster.place.number("SELECT expires_unix_ms FROM leases").await, 0);
}

async fn copies_of_a_batch_that_race_apply_once(cluster: Cluster) {
    let shard = cluster.join(1).await;
    for batch in 1..=10 {
        let answers = join_all((0..4).map(|_| shard.send(batch, making([batch])))).await;
        let count =
            |status| answers.iter().filter(|answer| answer.as_ref().unwrap().status() == status).count();
        assert_eq!((count(CommitStatus::Committed), count(CommitStatus::AlreadyCommitted)), (1, 3));
    }
    assert_eq!(cluster.audit(&[]).await.created, 10);
}

async fn a_stale_batch_changes_and_claims_nothing(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    let first = CommitRequest { wanted_ids: 10, ..claiming(&["ann"]) };
    shard.commit(first.clone()).await;
    shard.commit(releasing("ann", 0)).await;

    let late = shard.send(1, first).await.unwrap();
    assert_eq!(late, CommitResponse { status: CommitStatus::AlreadyCommitted.into(), ..Default::default() });
    assert_eq!(cluster.join(2).await.claim("ann").await, State::Held([].as_slice().into()));
    assert_eq!(shard.commit(CommitRequest { wanted_ids: 1, ..Default::default() }).await.first_id, 11);
}

async fn r04_a_revoked_writer_writes_nothing(cluster: Cluster) {
    let (mut paused, mut heir) = (cluster.join(1).await, cluster.join(2).await);
    paused.commit(CommitRequest { claimed_records: claiming(&["ann"]).claimed_records, ..making([1]) }).await;
    cluster.leave(1).await;
    heir.claim("bob").await;
    heir.commit(taking("bob", 1, &[1])).await;
    let timeline = cluster.routes().await.timeline;

    for batch in [1, 2, 9] {
        assert_eq!(paused.send(batch, taking("ann", 1, &[1])).await.unwrap().status(), CommitStatus::Revoked);
    }
    assert_eq!(heir.claim("ann").await, State::Held([].as_slice().into()));
    let report = cluster.audit(&[]).await;
    assert_eq!((report.items, report.findings), (1, vec![]));
    assert_eq!(cluster.routes().await.timeline, timeline);
}

async fn a_commit_that_races_its_revocation_is_all_or_nothing(cluster: Cluster) {
    let mut committed = Vec::new();
    for lease in 1..=20 {
        let shard = cluster.join(lease).await;
        let commit_until_revoked = async {
            for (batch, item) in (1..).zip(lease * 100_000..) {
                match shard.send(batch, making([item])).await.unwrap().status() {
                    CommitStatus::Committed => committed.push(item),
                    other => return assert_eq!(other, CommitStatus::Revoked),
                }
            }
        };
        let revoke_and_load = async {
            cluster.leave(lease).await;
            cluster.ground_ids().await
        };
        let ((), loaded) = tokio::join!(commit_until_revoked, revoke_and_load);
        assert_eq!(loaded, committed, "what is loaded after a revocation is final");
    }
    assert_eq!(cluster.audit(&[]).await.created, committed.len() as u64);
}

async fn a_skipped_batch_revokes_every_lease(cluster: Cluster) {
    let (ahead, other) = (cluster.join(1).await, cluster.join(2).await);
    let before = cluster.routes().await;
    let (first, second) = tokio::join!(ahead.send(2, making([1])), other.send(5, making([2])));
    assert!([first, second].map(|answer| answer.unwrap().status()).contains(&CommitStatus::Gap));

    let after = cluster.routes().await;
    assert!(after.shards.is_empty() && after.maps[0].shares.is_empty());
    assert!(after.timeline != before.timeline && after.version != before.version);
    assert!(cluster.ground_ids().await.is_empty());
}

async fn an_unknown_lease_starts_one_new_timeline(cluster: Cluster) {
    let (other, unknown) = (cluster.join(1).await, cluster.shard(2, 0));
    assert_eq!(unknown.send_next(making([1])).await.unwrap().status(), CommitStatus::Gap);
    assert_eq!(other.send_next(making([2])).await.unwrap().status(), CommitStatus::Revoked);

    cluster.join(3).await;
    let recovered = cluster.routes().await;
    assert_eq!(unknown.send_next(making([1])).await.unwrap().status(), CommitStatus::Revoked);
    assert_eq!(cluster.routes().await, recovered);
}

async fn a_batch_that_can_never_succeed_leaves_no_trace(cluster: Cluster) {
    let (mut shard, mut other) = (cluster.join(1).await, cluster.join(2).await);
    other.claim("bob").await;
    shard.commit(CommitRequest { keys: vec![key("ann", "used", b"")], ..Default::default() }).await;
    let mut not_a_number = ground(2);
    not_a_number.ground.as_mut().unwrap().position.as_mut().unwrap().y = f32::NAN;
    let impossible = [
        CommitRequest { records: vec![record("bob", &[])], ..making([1]) },
        CommitRequest { records: vec![record("nobody", &[])], ..making([1]) },
        CommitRequest { regions: vec![RegionRow { map_id: MAP, ..Default::default() }], ..making([1]) },
        CommitRequest { released_regions: set(&[REGION]), ..making([1]) },
        CommitRequest { released_records: releasing("bob", 1).released_records, ..making([1]) },
        CommitRequest { keys: vec![key("ann", "used", b"")], ..making([1]) },
        CommitRequest { keys: vec![key("ann", "a\0b", b"")], ..making([1]) },
        CommitRequest { keys: vec![key("ann", &"k".repeat(9000), b"")], ..making([1]) },
        CommitRequest { ground_removed: vec![1], ..making([1]) },
        CommitRequest { ground: vec![ground(1), not_a_number], ..making([1]) },
        CommitRequest { ground: vec![ground(1), GroundRow::default()], ..making([1]) },
        CommitRequest { wanted_ids: u64::MAX, ..making([1]) },
        making([1, 1]),
        making([1, 1 << 63]),
    ];
    for batch in impossible {
        let status = shard.send_next(batch.clone()).await.unwrap_err();
        assert_eq!(status.code(), Code::InvalidArgument, "{status} for {batch:?}");
    }
    assert_eq!(shard.send(0, making([1])).await.unwrap_err().code(), Code::InvalidArgument);
    assert_eq!(cluster.audit(&[]).await, Default::default());
    shard.commit(making([1])).await;
}

async fn keys_are_found_by_player_and_key(cluster: Cluster) {
    let keys = vec![key("ann", "a", b"1"), key("ann", "b", b"2"), key("bob", "a", b"3")];
    cluster.join(1).await.commit(CommitRequest { keys: keys.clone(), ..Default::default() }).await;
    let wanted_keys = vec![key("bob", "a", b""), key("bob", "b", b""), key("ann", "b", b"")];
    let found = cluster.join(2).await.commit(CommitRequest { wanted_keys, ..Default::default() }).await.keys;
    assert_eq!(found, keys[1..]);
}

async fn blocks_of_ids_never_overlap(cluster: Cluster) {
    let reserve = async |lease| {
        let (mut shard, mut firsts) = (cluster.join(lease).await, Vec::new());
        for _ in 0..5 {
            firsts.push(shard.commit(CommitRequest { wanted_ids: 100, ..Default::default() }).await.first_id);
        }
        firsts
    };
    let mut firsts = join_all((1..=4).map(reserve)).await.concat();
    firsts.sort_unstable();
    assert_eq!(firsts, Vec::from_iter((1..2000).step_by(100)));
}

async fn the_clock_follows_the_database_by_at_most_a_period(cluster: Cluster) {
    let (mut shard, period) = (cluster.join(1).await, LONG_PERIOD.as_millis() as u64);
    let mut after_waiting = async |ms: i64| {
        let before = shard.clock().await;
        cluster
            .place
            .by_hand(&format!("UPDATE map_clocks SET advanced_unix_ms = advanced_unix_ms - ({ms})"))
            .await;
        shard.clock().await - before
    };
    assert!((100_000..period).contains(&after_waiting(100_000).await));
    assert_eq!(after_waiting(86_400_000).await, period);
    assert_eq!(after_waiting(-86_400_000).await, 0, "the database's clock was set back");
    assert!((100_000..period).contains(&after_waiting(100_000).await));
}

async fn the_clock_stands_still_while_nobody_serves(cluster: Cluster) {
    let wait = "UPDATE map_clocks SET advanced_unix_ms = advanced_unix_ms - 500000";
    cluster.join(1).await.clock().await;
    cluster.place.by_hand(&format!("{wait}; UPDATE leases SET expires_unix_ms = 0")).await;
    assert!(cluster.join(2).await.clock().await < 500_000);

    cluster.place.by_hand(wait).await;
    assert!(cluster.join(3).await.clock().await >= 500_000, "a shard that joins a served map loses no time");
}

async fn ground_is_paged_by_rows_and_by_bytes(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    let small = (1..=10_000).map(|id| GroundRow { region: [9, 3, 4, 5][id as usize % 4], ..ground(id) });
    let large = (20_001..=22_500).map(|id| {
        let mut row = ground(id);
        row.ground.as_mut().unwrap().item.as_mut().unwrap().state = vec![1; 1024].into();
        row
    });
    let mut written: Vec<_> =
        small.chain(large).chain([GroundRow { map_id: 2, region: 3, ..ground(30_000) }]).collect();
    shard.commit(CommitRequest { ground: written.clone(), ..Default::default() }).await;
    written.sort_by_key(|row| (row.region, id_of(row)));

    for (regions, page_count) in [(&[9, 4, 3, 4000, 3][..], 2), (&[REGION], 3), (&[], 1)] {
        let pages = cluster.ground_pages(regions).await;
        let expected = written.iter().filter(|row| row.map_id == MAP && regions.contains(&row.region));
        assert!(pages.concat().iter().eq(expected), "regions {regions:?}");
        assert_eq!(pages.len(), page_count);
    }
}
