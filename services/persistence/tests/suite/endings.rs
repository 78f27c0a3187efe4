//! The ending of a map: what it waits for, and what it leaves.

use worldkeep_api::{internal::*, v1};
use worldkeep_runtime::{Host, Live, peers};

use crate::{
    audit::faults,
    cluster::{Cluster, config, eventually},
    rows::*,
};

on_both_databases!(
    rows_stay_until_no_live_lease_can_write_them,
    every_container_is_emptied_or_set_aside_a_page_at_a_time,
    players_on_their_way_to_a_map_that_ends_go_on_to_its_successor,
);

fn maps(cluster: &Cluster) -> peers::MapClient {
    peers::maps(&Host::new(Live), &config().secret, &cluster.address)
}

async fn end(cluster: &Cluster, map_id: u32, name: &str, way: end_map_request::Way) -> v1::MapEnding {
    let request = EndMapRequest { map_id, name: name.into(), subject: "olga".into(), way: Some(way) };
    maps(cluster).end_map(request).await.unwrap().into_inner().ending.unwrap()
}

async fn delete_island(cluster: &Cluster) -> v1::MapEnding {
    end(cluster, MAP, "island", end_map_request::Way::MoveTo(String::new())).await
}

async fn evacuees(cluster: &Cluster, lease: u64) -> Vec<String> {
    let request = ListEvacueesRequest { lease, map_id: MAP, after: String::new() };
    maps(cluster).list_evacuees(request).await.unwrap().into_inner().players
}

async fn rows_stay_until_no_live_lease_can_write_them(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    shard.claim_regions(&[REGION]).await;
    shard.claim("ann").await;
    shard.commit(making([1, 2])).await;
    shard.commit(taking("ann", 1, &[1])).await;
    let ending = delete_island(&cluster).await;
    assert_eq!((ending.players, ending.waiting_players, ending.finished), (1, 1, false));
    let routes = cluster.routes().await;
    assert_eq!((routes.maps.len(), routes.endings.len()), (0, 1));

    // The shard has not heard yet, and what it acknowledges must still count.
    let regions = "SELECT COUNT(*) FROM regions";
    eventually("the free regions to go", async || cluster.place.number(regions).await == 1).await;
    shard.commit(making([3])).await;
    assert!(shard.claim_regions(&[REGION + 1]).await.is_empty());
    assert_eq!(cluster.ground_ids().await, [2, 3]);
    shard.commit(CommitRequest { released_regions: set(&[REGION]), ..Default::default() }).await;
    let swept = "SELECT COUNT(*) FROM endings WHERE swept";
    eventually("the rows to go", async || cluster.place.number(swept).await == 1).await;
    let audit = cluster.audit(&[told("ann", 1, &[1])]).await;
    assert_eq!((audit.items, audit.destroyed, audit.findings), (1, 2, vec![]));

    let mut unaware = cluster.join(2).await;
    assert_eq!((evacuees(&cluster, 1).await, evacuees(&cluster, 2).await), (vec!["ann".to_owned()], vec![]));
    let report = Some(Report { last_ending: routes.endings[0].number, ..Default::default() });
    let records = vec![RecordRow { map_id: 0, ..record("ann", &[1]) }];
    shard.commit(CommitRequest { records, report: report.clone(), ..Default::default() }).await;
    // Time for several looks, in which it must not finish.
    tokio::time::sleep(std::time::Duration::from_millis(400)).await;
    assert!(!delete_island(&cluster).await.finished);
    unaware.commit(CommitRequest { report, ..Default::default() }).await;
    eventually("the ending to finish", async || delete_island(&cluster).await.finished).await;
    assert_eq!(cluster.routes().await.endings, []);
    assert_eq!(cluster.import("island", &content(&[])).await.unwrap().id, MAP + 1);
}

async fn every_container_is_emptied_or_set_aside_a_page_at_a_time(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    shard.commit(making(1000..4000)).await;
    let places = [(100, REGION, false), (101, REGION, true), (102, 4096, true), (103, REGION, false)];
    for (id, region, arriving) in places {
        let to = Some(LedgerPlace { kind: Some(ledger_place::Kind::Container(id)) });
        let stocked = logging(entry("", 0, vec![LedgerMove { to, ..made(id + 100) }]));
        let entities = vec![EntityRow { region, arriving, ..container(id, &[id + 100]) }];
        shard.commit(CommitRequest { entities, ..stocked }).await;
    }
    cluster.place.by_hand("UPDATE entities SET storage = body WHERE id = 103").await;
    cluster.leave(1).await;
    eventually("the ending to finish", async || delete_island(&cluster).await.finished).await;

    assert_eq!(delete_island(&cluster).await.destroyed_items, 3003);
    let audit = cluster.audit(&[]).await;
    assert_eq!((faults(&audit), audit.items, audit.set_aside), (Default::default(), 0, 1));
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM entities").await, 0);
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM ledger WHERE lease IS NULL").await, 2 + 3);
}

async fn players_on_their_way_to_a_map_that_ends_go_on_to_its_successor(cluster: Cluster) {
    let _never_reports = cluster.join(1).await;
    let reef = cluster.import("reef", &content(&[])).await.unwrap();
    assert_eq!(delete_island(&cluster).await.successor, Some(reef.clone()));
    let wipe = end(&cluster, reef.id, "reef", end_map_request::Way::WipeKeepingInventories(false)).await;
    let new_reef = wipe.successor.unwrap().id;
    let endings = cluster.routes().await.endings;
    let fates =
        endings.iter().map(|ending| (ending.map_id, ending.successor, ending.strips, ending.spawns.len()));
    assert_eq!(Vec::from_iter(fates), [(MAP, new_reef, true, 1), (reef.id, new_reef, true, 1)]);
}
