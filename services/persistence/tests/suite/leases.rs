//! Joining, expiry and placement.

use std::time::Duration;

use tokio::time::{self, Instant};
use tonic::Code;
use worldkeep_api::internal::{persistence_service_client::PersistenceServiceClient, *};
use worldkeep_persistence::Config;
use worldkeep_runtime::{Live, Platform};

use crate::{
    cluster::{Cluster, config, eventually},
    rows::*,
};

on_both_databases!(
    joining_revokes_older_leases_at_the_address_once,
    a_join_that_makes_no_sense_is_refused,
    routes_are_sent_only_when_they_changed,
    a_map_goes_to_its_own_shards_or_else_the_pool,
    two_shards_split_a_town,
    a_sole_cluster_starts_with_no_leases,
    holders_get_a_full_period_after_a_start,
    holders_get_a_full_period_after_an_outage,
    a_caller_without_a_token_is_refused,
);

const SHORT_PERIOD: Duration = Duration::from_millis(1500);

async fn joining_revokes_older_leases_at_the_address_once(cluster: Cluster) {
    cluster.join_at(9, "a:1", "").await;
    cluster.join_at(8, "b:1", "").await;
    cluster.join_at(7, "a:1", "").await;
    let routes = cluster.routes().await;
    assert_eq!(cluster.live_leases().await, [8, 7]);

    cluster.join_at(9, "a:1", "").await;
    cluster.join_at(7, "a:1", "").await;
    cluster.leave(404).await;
    assert_eq!(cluster.routes().await, routes);
}

async fn a_join_that_makes_no_sense_is_refused(cluster: Cluster) {
    for (lease, address, map) in
        [(0, "a:1", ""), (1 << 63, "a:1", ""), (1, "", ""), (1, "a\0", ""), (1, "a:1", "a b")]
    {
        let request = JoinRequest { lease, address: address.into(), map: map.into() };
        assert_eq!(cluster.client().join(request).await.unwrap_err().code(), Code::InvalidArgument);
    }
    assert!(cluster.live_leases().await.is_empty());
}

async fn routes_are_sent_only_when_they_changed(cluster: Cluster) {
    let request = GetRoutesRequest { known_version: cluster.routes().await.version, wait_ms: 0 };
    let changed = async || cluster.client().get_routes(request).await.unwrap().into_inner().routes.is_some();
    assert!(!changed().await);
    cluster.import("island", &content(&[])).await.unwrap();
    assert!(changed().await);
}

async fn a_map_goes_to_its_own_shards_or_else_the_pool(cluster: Cluster) {
    let servers = async || {
        let leases = |map: &MapRoute| map.shares.iter().map(|share| share.lease).collect::<Vec<_>>();
        cluster.routes().await.maps.iter().map(leases).collect::<Vec<_>>()
    };
    cluster.join_at(5, "a:1", "desert").await;
    assert_eq!(servers().await, [[0; 0]]);
    cluster.join(4).await;
    cluster.join(3).await;
    cluster.import("desert", &content(&[])).await.unwrap();
    assert_eq!(servers().await, [vec![4, 3], vec![5]]);
    cluster.leave(5).await;
    assert_eq!(servers().await, [[4, 3], [4, 3]]);
}

async fn two_shards_split_a_town(cluster: Cluster) {
    let town = [130, 131, 194, 195];
    cluster.join(1).await;
    cluster.join(2).await;
    cluster.import("island", &content(&town.map(|region| (region, 30)))).await.unwrap();
    let shares = cluster.routes().await.maps.remove(0).shares;
    let in_town = |share: &Share| town.iter().filter(|region| share.regions.contains(region)).count();
    assert_eq!(shares.iter().map(in_town).collect::<Vec<_>>(), [2, 2]);
}

async fn a_sole_cluster_starts_with_no_leases(mut cluster: Cluster) {
    cluster.join(1).await;
    let before = cluster.routes().await;
    cluster.restart(config()).await;
    assert_eq!(cluster.routes().await, before);
    cluster.restart(Config { sole_cluster: true, ..config() }).await;
    let after = cluster.routes().await;
    assert_eq!((after.shards, after.timeline), (vec![], before.timeline));
}

/// Lease 1 has long expired, and lease 2 will not.
async fn join_one_dead_and_one_alive(cluster: &Cluster) {
    cluster.join(1).await;
    cluster.join(2).await;
    cluster.place.by_hand("UPDATE leases SET expires_unix_ms = 0 WHERE id = 1").await;
}

/// A slow machine can only make the revocation later, so this cannot fail by chance.
async fn assert_revoked_a_period_after(cluster: &Cluster, contact: Instant) {
    eventually("the dead lease is revoked", async || cluster.live_leases().await == [2]).await;
    assert!(contact.elapsed() >= SHORT_PERIOD);
    assert_eq!(cluster.routes().await.maps[0].shares[0].regions.len(), 4096);
}

async fn holders_get_a_full_period_after_a_start(mut cluster: Cluster) {
    join_one_dead_and_one_alive(&cluster).await;
    let started = Instant::now();
    cluster.restart(Config { lease_period: SHORT_PERIOD, ..config() }).await;
    assert_revoked_a_period_after(&cluster, started).await;
}

async fn holders_get_a_full_period_after_an_outage(mut cluster: Cluster) {
    cluster.join(1).await;
    cluster.join(2).await;
    cluster.restart(Config { lease_period: SHORT_PERIOD, ..config() }).await;
    time::sleep(SHORT_PERIOD * 5 / 4).await;

    cluster
        .place
        .by_hand("ALTER TABLE leases RENAME TO away; UPDATE away SET expires_unix_ms = 0 WHERE id = 1")
        .await;
    assert_eq!(cluster.shard(1, 0).send_next(making([1])).await.unwrap_err().code(), Code::Unavailable);
    time::sleep(SHORT_PERIOD / 2).await;
    let back = Instant::now();
    cluster.place.by_hand("ALTER TABLE away RENAME TO leases").await;
    assert_revoked_a_period_after(&cluster, back).await;
}

async fn a_caller_without_a_token_is_refused(cluster: Cluster) {
    let mut stranger = PersistenceServiceClient::new(Live.connect(&cluster.address));
    assert_eq!(
        stranger.get_routes(GetRoutesRequest::default()).await.unwrap_err().code(),
        Code::Unauthenticated
    );
}
