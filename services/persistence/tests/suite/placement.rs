//! Reports, warming, draining, pins, the status and the long poll.

use tonic::Code;
use worldkeep_api::{internal::*, v1};

use crate::{
    cluster::{Cluster, Shard, eventually},
    rows::*,
};

on_both_databases!(
    a_newcomer_gets_regions_with_the_report_that_it_is_ready,
    the_pool_keeps_a_map_until_its_own_shard_is_ready,
    a_drained_shard_has_regions_only_while_it_is_the_last,
    a_pinned_region_can_be_claimed_only_by_its_shard,
    a_pin_ends_with_draining_or_its_lease,
    a_move_that_cannot_be_made_is_refused,
    the_status_has_what_shards_hold_and_report,
    the_status_shows_a_swap_that_changes_no_count,
    a_repeated_report_counts_once_and_old_ones_are_deleted,
    a_crowd_is_split_and_stays_so_after_a_shard_ends,
    a_long_poll_brings_a_change_or_says_that_the_database_is_away,
);

async fn ready(cluster: &Cluster, lease: u64) -> Shard {
    let mut shard = cluster.join(lease).await;
    shard.commit(reporting(&[])).await;
    shard
}

async fn sizes(cluster: &Cluster) -> Vec<(u64, usize)> {
    cluster.routes().await.maps[0].shares.iter().map(|share| (share.lease, share.regions.len())).collect()
}

async fn drain(cluster: &Cluster, lease: u64, undo: bool) -> Result<(), Code> {
    cluster.client().drain(DrainRequest { lease, undo }).await.map(drop).map_err(|status| status.code())
}

async fn pin(cluster: &Cluster, map_id: u32, region: u32, lease: u64) -> Result<(), Code> {
    let request = MoveRegionRequest { map_id, region, lease };
    cluster.client().move_region(request).await.map(drop).map_err(|status| status.code())
}

async fn status(cluster: &Cluster) -> v1::GetStatusResponse {
    cluster.client().get_status(GetStatusRequest {}).await.unwrap().into_inner().status.unwrap()
}

async fn a_newcomer_gets_regions_with_the_report_that_it_is_ready(cluster: Cluster) {
    ready(&cluster, 1).await;
    let mut new = cluster.join(2).await;
    assert_eq!(sizes(&cluster).await, [(1, 4096), (2, 0)]);
    assert_eq!(new.claim_regions(&[0, 4032]).await, []);
    new.commit(reporting(&[])).await;
    let routes = cluster.routes().await;
    assert_eq!(sizes(&cluster).await, [(1, 2048), (2, 2048)]);
    new.commit(reporting(&[])).await;
    new.commit(CommitRequest::default()).await;
    assert_eq!(cluster.routes().await, routes);
}

async fn the_pool_keeps_a_map_until_its_own_shard_is_ready(cluster: Cluster) {
    ready(&cluster, 1).await;
    let mut own = cluster.join_at(2, "own:1", "island").await;
    assert_eq!(sizes(&cluster).await, [(1, 4096), (2, 0)]);
    own.commit(reporting(&[])).await;
    assert_eq!(sizes(&cluster).await, [(2, 4096)]);
}

async fn a_drained_shard_has_regions_only_while_it_is_the_last(cluster: Cluster) {
    ready(&cluster, 1).await;
    drain(&cluster, 1, false).await.unwrap();
    let mut next = cluster.join(2).await;
    assert_eq!(sizes(&cluster).await, [(1, 4096), (2, 0)]);
    next.commit(reporting(&[])).await;
    assert_eq!(sizes(&cluster).await, [(2, 4096), (1, 0)]);

    let routes = cluster.routes().await;
    assert!(routes.shards.iter().map(|shard| shard.draining).eq([true, false]));
    drain(&cluster, 1, false).await.unwrap();
    assert_eq!(cluster.routes().await, routes);
    drain(&cluster, 1, true).await.unwrap();
    assert_eq!(sizes(&cluster).await, [(2, 2048), (1, 2048)]);
    cluster.leave(1).await;
    for unknown in [0, 1, 404] {
        assert_eq!(drain(&cluster, unknown, false).await, Err(Code::NotFound));
    }
}

async fn a_pinned_region_can_be_claimed_only_by_its_shard(cluster: Cluster) {
    let (mut first, mut second) = (ready(&cluster, 1).await, ready(&cluster, 2).await);
    pin(&cluster, MAP, 0, 2).await.unwrap();
    assert_eq!(sizes(&cluster).await, [(1, 2047), (2, 2049)]);
    assert_eq!(first.claim_regions(&[0]).await, []);
    assert!(second.claim_regions(&[0, 1]).await.iter().map(|row| row.region).eq([0]));

    pin(&cluster, MAP, 0, 0).await.unwrap();
    second.commit(CommitRequest { released_regions: set(&[0]), ..Default::default() }).await;
    assert_eq!(second.claim_regions(&[0]).await, []);
    assert_eq!(first.claim_regions(&[0]).await.len(), 1);
}

async fn a_pin_ends_with_draining_or_its_lease(cluster: Cluster) {
    let pins = async || cluster.place.number("SELECT COUNT(*) FROM pins").await;
    for lease in 1..=3 {
        ready(&cluster, lease).await;
        pin(&cluster, MAP, lease as u32, lease).await.unwrap();
    }
    assert_eq!(pins().await, 3);
    cluster.leave(1).await;
    drain(&cluster, 2, false).await.unwrap();
    assert_eq!((pins().await, sizes(&cluster).await), (1, vec![(3, 4096), (2, 0)]));
    drain(&cluster, 3, false).await.unwrap();
    assert_eq!((pins().await, sizes(&cluster).await), (0, vec![(3, 4096), (2, 0)]));
}

async fn a_move_that_cannot_be_made_is_refused(cluster: Cluster) {
    ready(&cluster, 1).await;
    ready(&cluster, 2).await;
    drain(&cluster, 2, false).await.unwrap();
    cluster.join(3).await;
    cluster.join_at(4, "other:1", "desert").await;
    let routes = cluster.routes().await;
    for draining_warming_or_elsewhere in 2..=4 {
        assert_eq!(pin(&cluster, MAP, 0, draining_warming_or_elsewhere).await, Err(Code::FailedPrecondition));
    }
    assert_eq!(pin(&cluster, MAP, 0, 404).await, Err(Code::NotFound));
    assert_eq!(pin(&cluster, 404, 0, 1).await, Err(Code::NotFound));
    assert_eq!(pin(&cluster, MAP, 4096, 1).await, Err(Code::InvalidArgument));
    assert_eq!(cluster.routes().await, routes);
}

async fn the_status_has_what_shards_hold_and_report(cluster: Cluster) {
    let mut first = ready(&cluster, 1).await;
    first.claim_regions(&[0, 1, 2]).await;
    ready(&cluster, 2).await.claim_regions(&[4032]).await;
    pin(&cluster, MAP, 1, 1).await.unwrap();
    cluster.leave(2).await;
    cluster.join(3).await;
    for commit_lag_ms in [90.0, 7.5, f64::NAN] {
        let report =
            Report { ready_maps: vec![MAP], records: 4, actions: 9, commit_lag_ms, ..Default::default() };
        first.commit(CommitRequest { report: Some(report), ..Default::default() }).await;
    }
    cluster.place.by_hand("UPDATE leases SET expires_unix_ms = expires_unix_ms - 100000 WHERE id = 3").await;

    let v1::GetStatusResponse { maps, shards, .. } = status(&cluster).await;
    let pinned = vec![v1::Region { x: 0, z: 1 }];
    let serving =
        v1::ShareStatus { shard: 1, regions: 3, planned_regions: 4096, actions_per_second: 0.0, pinned };
    assert_eq!(maps[0].shares, [serving, v1::ShareStatus { shard: 3, ..Default::default() }]);
    assert_eq!(maps[0].unserved_regions, 4093);
    assert_eq!((shards[0].records, shards[0].actions, shards[0].commit_lag_ms), (4, 9, 7.5));
    assert!(shards[0].silent_ms < 100_000 && shards[1].silent_ms >= 100_000);
}

async fn the_status_shows_a_swap_that_changes_no_count(cluster: Cluster) {
    let (mut first, mut second) = (ready(&cluster, 1).await, ready(&cluster, 2).await);
    let all = Vec::from_iter(0..4096);
    let (firsts, seconds) = (first.claim_regions(&all).await, second.claim_regions(&all).await);
    let before = status(&cluster).await.maps.remove(0);
    assert_eq!((before.unserved_regions, before.misplaced_regions), (0, 0));

    pin(&cluster, MAP, firsts[0].region, 2).await.unwrap();
    pin(&cluster, MAP, seconds[0].region, 1).await.unwrap();
    let during = status(&cluster).await.maps.remove(0);
    assert!(during.shares.iter().all(|share| share.regions == share.planned_regions));
    assert_eq!(during.misplaced_regions, 2);
}

async fn a_repeated_report_counts_once_and_old_ones_are_deleted(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    let batch = reporting(&[(REGION, 5), (REGION, u32::MAX), (4096, 1)]);
    shard.commit(batch.clone()).await;
    assert_eq!(shard.send(1, batch).await.unwrap().status(), CommitStatus::AlreadyCommitted);
    let reports = async || cluster.place.number("SELECT COUNT(*) FROM load_reports").await;
    assert_eq!(reports().await, 1);
    cluster.place.by_hand("UPDATE load_reports SET written_unix_ms = written_unix_ms - 60000").await;
    assert_eq!(status(&cluster).await.maps[0].shares[0].actions_per_second, 0.0);
    eventually("the report is deleted", async || reports().await == 0).await;
}

async fn a_crowd_is_split_and_stays_so_after_a_shard_ends(cluster: Cluster) {
    let town = [130, 131, 194, 195];
    let mut first = ready(&cluster, 1).await;
    ready(&cluster, 2).await;
    let in_town = async || {
        let count = |share: &Share| town.iter().filter(|region| share.regions.contains(region)).count();
        cluster.routes().await.maps[0].shares.iter().map(count).collect::<Vec<_>>()
    };
    assert_eq!(in_town().await, [4, 0]);
    eventually("the town is split", async || {
        first.commit(reporting(&town.map(|region| (region, 50)))).await;
        in_town().await == [2, 2]
    })
    .await;
    cluster.leave(1).await;
    ready(&cluster, 3).await;
    assert_eq!(in_town().await, [2, 2]);
}

async fn a_long_poll_brings_a_change_or_says_that_the_database_is_away(cluster: Cluster) {
    let poll = async |known_version| loop {
        let answer = cluster.client().get_routes(GetRoutesRequest { known_version, wait_ms: 5000 }).await?;
        if let Some(routes) = answer.into_inner().routes {
            return Ok::<_, tonic::Status>(routes);
        }
    };
    let (routes, _) = tokio::join!(poll(cluster.routes().await.version), cluster.join(1));
    let routes = routes.unwrap();
    assert_eq!(routes.shards.len(), 1);

    let (cut_off, ()) =
        tokio::join!(poll(routes.version), cluster.place.by_hand("ALTER TABLE cluster RENAME TO away"));
    assert_eq!(cut_off.unwrap_err().code(), Code::Unavailable);
    assert_eq!(poll(routes.version).await.unwrap_err().code(), Code::Unavailable);
    cluster.place.by_hand("ALTER TABLE away RENAME TO cluster").await;
    assert_eq!(cluster.routes().await, routes);
}
