//! How soon things happen, on a paused clock and with several replicas.

use std::time::Duration;

use futures::future::join_all;
use tokio::time::{self, Instant};
use worldkeep_api::internal::*;
use worldkeep_persistence::{Config, DEFAULT_LEASE_PERIOD};
use worldkeep_runtime::peers::{PersistenceClient, ROUTES_INTERVAL};

use crate::{
    cluster::{Shard, config},
    rows::*,
    simulated::replicas,
};

async fn join(client: &PersistenceClient, lease: u64) -> Shard {
    client.clone().join(JoinRequest { lease, address: lease.to_string(), map: String::new() }).await.unwrap();
    Shard { lease, batch: 0, client: client.clone() }
}

async fn poll(client: &PersistenceClient, known_version: u64, wait_ms: u64) -> Option<Routes> {
    client.clone().get_routes(GetRoutesRequest { known_version, wait_ms }).await.unwrap().into_inner().routes
}

async fn version(client: &PersistenceClient) -> u64 {
    poll(client, 0, 0).await.unwrap().version
}

#[tokio::test(start_paused = true)]
async fn a_change_is_heard_at_once_by_bulletin_and_otherwise_by_the_next_poll() {
    let shared = config();
    let clients = replicas([shared.clone(), shared, config()]).await;
    let known = version(&clients[0]).await;
    let wait = async |client| poll(client, known, 5000).await.map(|_| Instant::now()).unwrap();
    let change = async {
        time::sleep(Duration::from_millis(1050)).await;
        join(&clients[0], 1).await;
        Instant::now()
    };
    let (heard, changed) = tokio::join!(join_all(clients.iter().map(wait)), change);
    assert_eq!(heard[..2], [changed, changed]);
    assert!(heard[2] > changed && heard[2] <= changed + ROUTES_INTERVAL);
}

#[tokio::test(start_paused = true)]
async fn a_replica_never_answers_newer_routes_with_older_and_waits_five_seconds_at_most() {
    let [first, second] = replicas([config(), config()]).await;
    version(&second).await;
    join(&first, 1).await;
    let (newer, asked) = (version(&first).await, Instant::now());
    assert_eq!(poll(&second, newer, u64::MAX).await, None);
    assert_eq!(asked.elapsed(), Duration::from_secs(5));
}

#[tokio::test(start_paused = true)]
async fn a_silent_shard_is_revoked_the_moment_that_its_lease_expires() {
    let [client] = replicas([Config { lease_period: DEFAULT_LEASE_PERIOD, ..config() }]).await;
    for lease in 1..=3 {
        time::sleep(Duration::from_millis(70 * lease)).await;
        join(&client, lease).await;
        let joined = Instant::now();
        assert_eq!(poll(&client, version(&client).await, 5000).await.unwrap().shards, []);
        assert_eq!(joined.elapsed(), DEFAULT_LEASE_PERIOD + Duration::from_millis(1));
    }
}

#[tokio::test(start_paused = true)]
async fn three_replicas_split_a_crowd_once_and_its_load_fades() {
    let mut clients = replicas([config(), config(), config()]).await;
    let mut shards = [join(&clients[0], 1).await, join(&clients[1], 2).await];
    shards[0].commit(reporting(&[])).await;
    shards[1].commit(reporting(&[])).await;
    let mut versions = vec![version(&clients[2]).await];
    for _ in 0..60 {
        for shard in &mut shards {
            shard.commit(reporting(&[130, 131, 194, 195].map(|region| (region, 25)))).await;
        }
        time::sleep(Duration::from_millis(500)).await;
        versions.push(version(&clients[2]).await);
    }
    versions.dedup();
    assert_eq!(versions.len(), 2);

    let mut rates = async || {
        let status = clients[0].get_status(GetStatusRequest {}).await.unwrap().into_inner().status.unwrap();
        status.maps[0].shares.iter().map(|share| share.actions_per_second.round()).collect::<Vec<_>>()
    };
    assert_eq!(rates().await, [200.0, 200.0]);
    time::sleep(Duration::from_secs(8)).await;
    assert_eq!(rates().await, [0.0, 0.0]);
}
