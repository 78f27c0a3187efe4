//! Regions and records have one holder.

use bytes::Bytes;
use futures::future::join_all;
use worldkeep_api::internal::{claimed_record::State, *};

use crate::{
    cluster::{Cluster, Shard},
    rows::*,
};

on_both_databases!(
    a_record_is_made_only_when_asked,
    a_record_goes_to_the_lease_that_its_release_names,
    a_batch_releases_only_the_records_that_it_names,
    a_record_released_to_no_live_lease_stays_claimable,
    an_expired_lease_keeps_what_it_holds_until_it_is_revoked,
    a_claim_sees_the_writes_of_its_own_batch,
    racing_claims_give_each_record_one_holder,
    records_passed_around_at_speed_lose_no_write,
    a_region_moves_only_by_placement_and_release,
    a_late_copy_of_a_batch_takes_nothing_new,
);

const EMPTY: State = State::Held(Bytes::new());

async fn a_record_is_made_only_when_asked(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    let mut batch = claiming(&["zed", "ann", "zed"]);
    batch.claimed_records[1].create = false;
    let answers = shard.commit(batch).await.records;
    let answers: Vec<_> =
        answers.iter().map(|answer| (&*answer.player, answer.state.clone().unwrap())).collect();
    assert_eq!(answers, [("zed", EMPTY), ("ann", State::Unknown(true)), ("zed", EMPTY)]);
}

async fn a_record_goes_to_the_lease_that_its_release_names(cluster: Cluster) {
    let (mut first, mut next, mut third) =
        (cluster.join(1).await, cluster.join(2).await, cluster.join(3).await);
    first.claim("ann").await;
    assert_eq!(next.claim("ann").await, State::Elsewhere(1));
    first.commit(CommitRequest { records: vec![record("ann", &[7])], ..releasing("ann", 2) }).await;

    assert_eq!(third.claim("ann").await, State::Elsewhere(2));
    assert_eq!(first.claim("ann").await, State::Elsewhere(2));
    assert_eq!(next.claim("ann").await, State::Held(record("ann", &[7]).record));
    assert_eq!(cluster.place.number("SELECT epoch FROM players").await, 2);
}

async fn a_batch_releases_only_the_records_that_it_names(cluster: Cluster) {
    let (mut first, mut next) = (cluster.join(1).await, cluster.join(2).await);
    first.commit(claiming(&["ann", "bob", "cat"])).await;
    let records = vec![record("ann", &[7]), record("bob", &[8])];
    let released_records =
        [releasing("bob", 2).released_records, releasing("cat", 2).released_records].concat();
    first.commit(CommitRequest { records, released_records, ..Default::default() }).await;

    assert_eq!(next.claim("ann").await, State::Elsewhere(1));
    assert_eq!(next.claim("bob").await, State::Held(record("bob", &[8]).record));
    assert_eq!(next.claim("cat").await, EMPTY);
}

async fn a_record_released_to_no_live_lease_stays_claimable(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    cluster.join(2).await;
    cluster.leave(2).await;
    shard.claim("ann").await;
    for heir in [0, 2, 404, u64::MAX] {
        shard.commit(releasing("ann", heir)).await;
        assert_eq!(shard.claim("ann").await, EMPTY, "released to {heir}");
    }
}

async fn an_expired_lease_keeps_what_it_holds_until_it_is_revoked(cluster: Cluster) {
    let (mut slow, mut other) = (cluster.join(1).await, cluster.join(2).await);
    slow.claim("ann").await;
    cluster.place.by_hand("UPDATE leases SET expires_unix_ms = 0").await;
    assert_eq!(other.claim("ann").await, State::Elsewhere(1));
    slow.commit(CommitRequest { records: vec![record("ann", &[7])], ..Default::default() }).await;
    cluster.leave(1).await;
    assert_eq!(other.claim("ann").await, State::Held(record("ann", &[7]).record));
}

async fn a_claim_sees_the_writes_of_its_own_batch(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    shard.claim("ann").await;
    let answer =
        shard.commit(CommitRequest { records: vec![record("ann", &[7])], ..claiming(&["ann"]) }).await;
    assert_eq!(answer.records[0].state, Some(State::Held(record("ann", &[7]).record)));
}

async fn racing_claims_give_each_record_one_holder(cluster: Cluster) {
    let names: Vec<_> = (0..300).map(|number| format!("player {number}")).collect();
    // The first round makes the rows, and the others take them from revoked leases.
    for round in 0..4 {
        let mut shards = join_all((1..=4).map(|number| cluster.join(round * 10 + number))).await;
        let answers = join_all(shards.iter_mut().map(async |shard| {
            let mut names: Vec<_> = names.iter().map(String::as_str).collect();
            names.rotate_left(shard.lease as usize % 10 * 70);
            shard.commit(claiming(&names)).await.records
        }))
        .await;
        let held = answers.concat().into_iter().filter(|answer| answer.state == Some(EMPTY));
        let (mut held, mut all): (Vec<_>, _) = (held.map(|answer| answer.player).collect(), names.clone());
        held.sort();
        all.sort();
        assert_eq!(held, all);
        join_all(shards.iter().map(|shard| cluster.leave(shard.lease))).await;
    }
}

/// Each shard adds one to a count in whichever records it gets, while it claims the others.
async fn records_passed_around_at_speed_lose_no_write(cluster: Cluster) {
    const PLAYERS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
    let play = async |mut shard: Shard| {
        let (mut held, mut added) = (Vec::<RecordRow>::new(), 0);
        for turn in 0..=60 {
            let wanted =
                PLAYERS.into_iter().filter(|name| turn < 60 && held.iter().all(|row| row.player != *name));
            let mut batch = claiming(&wanted.collect::<Vec<_>>());
            batch.released_records =
                held.iter().flat_map(|row| releasing(&row.player, 0).released_records).collect();
            added += held.len() as i64;
            batch.records = std::mem::take(&mut held);
            for ClaimedRecord { player, state } in shard.commit(batch).await.records {
                if let Some(State::Held(count)) = state {
                    held.push(RecordRow {
                        player,
                        record: vec![0; count.len() + 1].into(),
                        ..Default::default()
                    });
                }
            }
        }
        added
    };
    let shards = join_all((1..=4).map(|lease| cluster.join(lease))).await;
    let added: i64 = join_all(shards.into_iter().map(play)).await.iter().sum();
    assert!(added > 0);
    assert_eq!(cluster.place.number("SELECT CAST(SUM(length(record)) AS BIGINT) FROM players").await, added);
}

async fn a_region_moves_only_by_placement_and_release(cluster: Cluster) {
    let all = Vec::from_iter(0..4096);
    let mut old = cluster.join(1).await;
    assert_eq!(old.claim_regions(&all).await.len(), 4096);
    let mut new = cluster.join(2).await;
    let mut moved = cluster.routes().await.maps.remove(0).shares.remove(1).regions;
    moved.sort_unstable();
    assert_eq!(new.claim_regions(&all).await, []);
    assert_eq!(old.claim_regions(&moved[..1]).await[0].epoch, 1, "a holder keeps a region until it lets go");

    old.commit(CommitRequest { released_regions: set(&all), ..Default::default() }).await;
    assert_eq!(old.claim_regions(&moved).await, []);
    let taken = new.claim_regions(&all).await;
    assert!(taken.iter().map(|row| row.region).eq(moved.iter().copied()));
    assert!(taken[0].epoch > 1);

    cluster.leave(2).await;
    assert!(old.claim_regions(&moved).await[0].epoch > taken[0].epoch);
}

async fn a_late_copy_of_a_batch_takes_nothing_new(cluster: Cluster) {
    let mut holder = cluster.join(1).await;
    holder.commit(CommitRequest { claimed_regions: set(&[REGION]), ..claiming(&["ann"]) }).await;
    let mut asker = cluster.join(2).await;
    let batch = CommitRequest { claimed_regions: set(&[REGION]), ..claiming(&["ann"]) };
    asker.commit(batch.clone()).await;
    cluster.leave(1).await;

    let copy = asker.send(1, batch.clone()).await.unwrap();
    assert_eq!((copy.regions.len(), &copy.records[0].state), (0, &Some(State::Elsewhere(0))));
    let next = asker.commit(batch).await;
    assert_eq!((next.regions.len(), &next.records[0].state), (1, &Some(EMPTY)));
}
