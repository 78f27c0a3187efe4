//! The main job: bots loot and build on a map on two shards, everything is killed, and what they were told stays true.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_bots::record::Entry;
use worldkeep_cluster_tests::{Cluster, corpus, eventually};

use crate::support::{Playing, assert_clean_audit, entities, number};

const BOTS: u32 = 200;
const MIN_CROSSERS: usize = 20;
const ACTIONS_BEFORE: usize = 5_000;
const ACTIONS_AFTER: usize = 6_000;

/// Each test fills a small machine, and side by side they would only starve each other's leases.
static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

async fn on_postgres(map: Option<String>, flags: &[&str]) {
    let _turn = TURN.lock().await;
    let cluster = Cluster::apart(2).await;
    let map = match map {
        Some(map) => map,
        None => cluster.demo_pack().await,
    };
    cluster.import(&[&[map.as_str()], flags].concat()).await;
    survives_sigkill(cluster).await;
}

async fn on_sqlite(flags: &[&str]) {
    let _turn = TURN.lock().await;
    survives_sigkill(Cluster::dev(flags).await).await;
}

async fn survives_sigkill(mut cluster: Cluster) -> Vec<Entry> {
    let mut bots = Playing::start(&cluster, BOTS);
    bots.reach(ACTIONS_BEFORE).await;
    cluster.kill().await;
    let first_holders = holders(&cluster).await;
    cluster.start().await;
    // Each bot waits for one answer at most, so what comes beyond those was decided after the restart.
    let restarted_at = bots.acknowledged() + BOTS as usize;
    bots.reach(restarted_at + ACTIONS_AFTER).await;
    let (report, record) = bots.stop().await;

    assert_eq!(report["recorded"], record.len());
    assert!(number(&report, "errors") >= BOTS.into(), "every bot lost its stream: {report:#}");
    assert!(number(&report, "refused") < number(&report, "acknowledged") / 4, "{report:#}");
    assert!(number(&report, "container_actions") * 3 > number(&report, "acknowledged"), "{report:#}");
    let (before, after) = (&record[..ACTIONS_BEFORE], &record[restarted_at..]);
    for (part, holders) in [(before, first_holders), (after, holders(&cluster).await)] {
        assert!(shard_crossers(part, &holders) >= MIN_CROSSERS, "too few bots crossed a shard border");
    }
    let numbers: BTreeSet<_> = record.iter().map(|entry| (&entry.player, entry.sequence)).collect();
    assert_eq!(numbers.len(), record.len(), "an action was acknowledged twice");
    println!("{report:#}\n{:#}", assert_clean_audit(&cluster, record.len()).await);
    record
}

/// Imports a real server's save, and returns the ids of the entities that it added.
async fn import_v08(cluster: &Cluster) -> BTreeSet<u64> {
    const BARRICADES: usize = 5118;
    let ids = async || entities(cluster).await.iter().map(|entity| entity.id).collect::<BTreeSet<_>>();
    let before = ids().await;
    cluster.run(&["import", "save", &corpus("saves/v08-backup")]).await.success();
    eventually("the save to be served", async || {
        Some(&ids().await - &before).filter(|added| added.len() >= BARRICADES)
    })
    .await
}

/// The lease that holds each region, by its x and z.
async fn holders(cluster: &Cluster) -> BTreeMap<[u32; 2], i64> {
    let sql = "SELECT region, holder FROM regions WHERE holder IS NOT NULL";
    let rows = cluster.database.numbers(sql).await;
    rows.into_iter().map(|row| ([row[0] as u32 / 64, row[0] as u32 % 64], row[1])).collect()
}

/// How many players took, dropped or stored items in the regions of more than one holder.
fn shard_crossers(record: &[Entry], holders: &BTreeMap<[u32; 2], i64>) -> usize {
    let mut visited: BTreeMap<&str, BTreeSet<i64>> = BTreeMap::new();
    for entry in record.iter().filter(|entry| ["take", "drop", "store"].contains(&entry.kind.as_str())) {
        visited.entry(&entry.player).or_default().extend(holders.get(&entry.region));
    }
    let crossers = visited.values().filter(|holders| holders.len() > 1).count();
    println!("{crossers} of {} players crossed a shard border", visited.len());
    crossers
}

#[tokio::test]
async fn lengthy_the_demo_survives_sigkill_on_postgres() {
    on_postgres(None, &[]).await;
}

#[tokio::test]
async fn the_demo_survives_sigkill_on_sqlite() {
    on_sqlite(&[]).await;
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn lengthy_corpus_a_real_save_survives_sigkill_on_postgres() {
    let _turn = TURN.lock().await;
    let cluster = Cluster::apart(2).await;
    cluster.import(&[&cluster.demo_pack().await, "--assets", &corpus("assets/vanilla")]).await;
    let imported = import_v08(&cluster).await;
    let record = survives_sigkill(cluster).await;
    let on_imported =
        record.iter().filter(|entry| entry.container.is_some_and(|id| imported.contains(&id))).count();
    println!("{on_imported} actions were on imported containers");
    assert!(on_imported >= 100);
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn lengthy_corpus_a_real_save_with_no_assets_survives_sigkill_on_sqlite() {
    let _turn = TURN.lock().await;
    let cluster = Cluster::dev(&[]).await;
    import_v08(&cluster).await;
    survives_sigkill(cluster).await;
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn corpus_devons_city_survives_sigkill_on_postgres() {
    on_postgres(Some(corpus("maps/devons-city")), &["--assets", &corpus("assets/vanilla")]).await;
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn lengthy_corpus_wmod_survives_sigkill_on_postgres() {
    on_postgres(Some(corpus("maps/wmod")), &["--assets", &corpus("assets/vanilla")]).await;
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn lengthy_corpus_devons_city_survives_sigkill_on_sqlite() {
    on_sqlite(&["--map", &corpus("maps/devons-city"), "--assets", &corpus("assets/vanilla")]).await;
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn lengthy_corpus_wmod_survives_sigkill_on_sqlite() {
    on_sqlite(&["--map", &corpus("maps/wmod"), "--assets", &corpus("assets/vanilla")]).await;
}
