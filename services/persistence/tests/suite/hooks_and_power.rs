//! What the routes say of a map's hooks and of its power service.

use std::time::Duration;

use tonic::{Code, Status};
use worldkeep_api::internal::*;
use worldkeep_persistence::Config;

use crate::{
    cluster::{Cluster, LONG_PERIOD, config, eventually},
    rows::*,
};

on_both_databases!(
    hooks_change_the_routes_only_when_they_differ,
    hooks_that_cannot_be_stored_are_refused,
    a_lead_is_kept_until_it_expires_or_its_address_is_taken,
    racing_replicas_agree_on_one_lead,
    an_expired_lead_with_no_taker_leaves_the_routes,
    a_sole_cluster_starts_with_no_leads,
);

const EXPIRE: &str = "UPDATE power_leads SET expires_unix_ms = 0 WHERE map_id = 1";

fn script(script: &str, allow_on_error: bool) -> Option<Hooks> {
    Some(Hooks { script: script.into(), allow_on_error })
}

async fn set_hooks(cluster: &Cluster, map_id: u32, hooks: Option<Hooks>) -> Result<(), Status> {
    cluster.client().set_hooks(SetHooksRequest { map_id, hooks }).await.map(drop)
}

async fn lead(cluster: &Cluster, replica: u64, address: &str) -> Result<u64, Status> {
    let lead = Some(PowerLead { replica, address: address.into() });
    Ok(cluster.client().lead_power(LeadPowerRequest { lead }).await?.into_inner().lease_period_ms)
}

/// The replica of each map, or 0.
async fn leaders(cluster: &Cluster) -> Vec<u64> {
    cluster.routes().await.maps.into_iter().map(|map| map.power.unwrap_or_default().replica).collect()
}

async fn hooks_change_the_routes_only_when_they_differ(cluster: Cluster) {
    for hooks in
        [script("return 'é' -- $1 {now}", false), script("return {}", false), script("return {}", true), None]
    {
        let before = cluster.routes().await.version;
        set_hooks(&cluster, MAP, hooks.clone()).await.unwrap();
        let routes = cluster.routes().await;
        assert!(routes.version != before && routes.maps[0].hooks == hooks);
        set_hooks(&cluster, MAP, hooks).await.unwrap();
        assert_eq!(cluster.routes().await, routes);
    }
}

async fn hooks_that_cannot_be_stored_are_refused(cluster: Cluster) {
    let before = cluster.routes().await;
    let too_long = " ".repeat((256 << 10) + 1);
    for (map, text, code) in [(9, "x", Code::NotFound), (MAP, &too_long, Code::InvalidArgument)] {
        assert_eq!(set_hooks(&cluster, map, script(text, false)).await.unwrap_err().code(), code);
    }
    assert_eq!(cluster.routes().await, before);
}

async fn a_lead_is_kept_until_it_expires_or_its_address_is_taken(cluster: Cluster) {
    assert_eq!(lead(&cluster, 1, "").await.unwrap_err().code(), Code::InvalidArgument);
    assert_eq!(lead(&cluster, u64::MAX, "a:1").await.unwrap(), LONG_PERIOD.as_millis() as u64);
    let routes = cluster.routes().await;
    assert_eq!(routes.maps[0].power, Some(PowerLead { replica: u64::MAX, address: "a:1".into() }));
    cluster.place.by_hand(EXPIRE).await;
    lead(&cluster, u64::MAX, "a:1").await.unwrap();
    lead(&cluster, 2, "b:1").await.unwrap();
    assert_eq!(cluster.routes().await, routes);

    cluster.import("desert", &content(&[])).await.unwrap();
    lead(&cluster, 2, "b:1").await.unwrap();
    assert_eq!(leaders(&cluster).await, [u64::MAX, 2]);
    let before = cluster.routes().await.version;
    lead(&cluster, 3, "a:1").await.unwrap();
    assert_eq!(leaders(&cluster).await, [3, 2]);
    assert_ne!(cluster.routes().await.version, before);
    cluster.place.by_hand(EXPIRE).await;
    lead(&cluster, 2, "b:1").await.unwrap();
    assert_eq!(leaders(&cluster).await, [2, 2]);
}

async fn racing_replicas_agree_on_one_lead(cluster: Cluster) {
    let seen_by = async |replica| {
        lead(&cluster, replica, &format!("power-{replica}:1")).await.unwrap();
        leaders(&cluster).await[0]
    };
    let seen = futures::future::join_all((1..=4).map(seen_by)).await;
    assert!(seen[0] != 0 && seen == [seen[0]; 4], "{seen:?}");
}

async fn an_expired_lead_with_no_taker_leaves_the_routes(mut cluster: Cluster) {
    cluster.import("desert", &content(&[])).await.unwrap();
    lead(&cluster, 1, "a:1").await.unwrap();
    let before = cluster.routes().await.version;
    cluster.place.by_hand(EXPIRE).await;
    cluster.restart(Config { lease_period: Duration::from_millis(1500), ..config() }).await;
    eventually("the lead ends", async || leaders(&cluster).await == [0, 1]).await;
    assert_ne!(cluster.routes().await.version, before);
}

async fn a_sole_cluster_starts_with_no_leads(mut cluster: Cluster) {
    lead(&cluster, 1, "a:1").await.unwrap();
    cluster.restart(Config { sole_cluster: true, ..config() }).await;
    assert_eq!(leaders(&cluster).await, [0]);
}
