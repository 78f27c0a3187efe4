//! A cluster with replicas survives faults, and grows and shrinks under load.

use std::time::Duration;

use tokio::{sync::Mutex, time::Instant};
use worldkeep_cluster_tests::trial::{Crowd, Probe, Rig, Shape, crash, scale};

const SEED: u64 = 1;
/// As much as a debug build on two cores serves with ease.
const PACE: Duration = Duration::from_secs(2);
/// Several times as long as the placement takes to act on a load.
const PACING_TIME: Duration = Duration::from_secs(12);
const CROSSINGS: i64 = 100;

/// Each test fills a small machine, and side by side they would only starve each other's leases.
static TURN: Mutex<()> = Mutex::const_new(());

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn play_resumes_after_each_kind_of_fault_and_nothing_is_lost() {
    let _turn = TURN.lock().await;
    crash::run(SEED, Duration::ZERO).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn lengthy_four_shards_share_a_steady_crowd_and_come_and_go_unnoticed() {
    let _turn = TURN.lock().await;
    let mut rig = Rig::start(scale::SHAPE).await;
    let mut crowd = Crowd::start(&mut rig, scale::BOTS, PACE, SEED).await;
    let window = scale::out_and_back(&mut rig, &crowd).await;
    crowd.stop_and_audit(&mut rig).await;
    println!("{window:?}, in percent {:.1?}\n{:#?}", window.shares(), crowd.reports());

    assert_eq!(crowd.total(|report| report.reconnections), 0);
    assert_eq!(crowd.total(|report| report.errors), 0);
    assert!(crowd.total(|report| report.refused) * 4 < crowd.total(|report| report.acknowledged));
    assert_eq!(window.shares().len(), scale::MOST_SHARDS);
    assert!(window.shares().iter().all(|share| (15.0..=35.0).contains(share)));
    assert!(!window.has_moves, "a steady world moved regions");
}

#[tokio::test]
async fn a_player_pacing_on_a_border_moves_no_region() {
    let _turn = TURN.lock().await;
    let mut rig = Rig::start(Shape { shards: 2, ..scale::SHAPE }).await;
    let [west, east] = rig.shard_border().await;
    let mut probe = Probe::new(&rig, west).await;
    let (begun, regions, records) = (Instant::now(), rig.region_epochs().await, rig.record_epochs().await);
    let mut crossings = 0;
    while crossings < CROSSINGS || begun.elapsed() < PACING_TIME {
        probe.visit(west, 0.99).await;
        probe.visit(east, 0.01).await;
        crossings += 2;
    }
    rig.wait_until_placed().await;

    assert_eq!(rig.region_epochs().await, regions, "regions moved during {crossings} crossings");
    assert!(rig.record_epochs().await - records >= crossings - 1, "the player's record did not follow");
}
