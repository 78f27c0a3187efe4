//! Row locks, session settings and lost connections, which SQLite does not have.

use std::time::Duration;

use futures::future::join_all;
use sqlx::{Connection, PgConnection};
use tonic::Code;
use worldkeep_api::internal::{claimed_record::State, *};
use worldkeep_persistence::Config;
use worldkeep_runtime::{Host, Live, peers};

use crate::{
    cluster::{Cluster, Place, config, eventually},
    rows::*,
};

const WAITING: &str =
    "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

/// Holds the locks of a statement until it is dropped.
async fn lock(cluster: &Cluster, statement: &'static str) -> PgConnection {
    let mut connection = PgConnection::connect(&cluster.place.url).await.unwrap();
    sqlx::raw_sql("BEGIN").execute(&mut connection).await.unwrap();
    sqlx::raw_sql(statement).execute(&mut connection).await.unwrap();
    connection
}

/// Wipes the island. Once that waits for one of the `held` locks, their holder runs `last`.
async fn wipe_behind(cluster: &Cluster, mut held: PgConnection, last: &'static str) {
    let mut maps = peers::maps(&Host::new(Live), &config().secret, &cluster.address);
    let way = Some(end_map_request::Way::WipeKeepingInventories(true));
    let request = EndMapRequest { map_id: MAP, name: "island".into(), subject: "olga".into(), way };
    let waiting = "SELECT COUNT(*) FROM pg_stat_activity
                   WHERE datname = current_database() AND wait_event_type = 'Lock' AND backend_xid IS NOT NULL";
    let release = async {
        eventually("the wipe to wait", async || cluster.place.number(waiting).await > 0).await;
        sqlx::raw_sql(last).execute(&mut held).await.unwrap();
    };
    let (wiped, ()) = futures::future::join(maps.end_map(request), release).await;
    wiped.unwrap();
}

#[tokio::test]
async fn hooks_that_are_set_during_a_wipe_go_to_the_new_map() {
    let cluster = Cluster::on_postgres().await;
    let held = lock(&cluster, "SELECT FROM cluster FOR UPDATE").await;
    let set = "INSERT INTO hooks (map_id, script, allow_on_error) SELECT id, '--', FALSE FROM maps; COMMIT";
    wipe_behind(&cluster, held, set).await;
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM hooks JOIN maps ON id = map_id").await, 1);
}

#[tokio::test]
async fn a_home_and_its_instance_end_at_once_without_a_deadlock() {
    let cluster = Cluster::on_postgres().await;
    let dive = cluster.import("dive", &content(&[])).await.unwrap().id;
    let instance = format!(
        "INSERT INTO instances VALUES ({dive}, {MAP}, 0, 0, 600000, 0, '', '', '', 1, '', 0, 0, 0, 0, 0, 0, '')"
    );
    cluster.place.by_hand(&instance).await;
    // The locks of the instance's own ending, in its order.
    let held = lock(&cluster, "SELECT FROM maps WHERE name = 'dive' FOR UPDATE").await;
    wipe_behind(&cluster, held, "SELECT FROM cluster FOR UPDATE; COMMIT").await;
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM endings").await, 2);
}

#[tokio::test]
async fn a_commit_skips_the_rows_that_others_have_locked() {
    let cluster = Cluster::on_postgres().await;
    let mut shard = cluster.join(1).await;
    shard.claim("ann").await;
    shard.commit(releasing("ann", 0)).await;
    let time_ms = shard.clock().await;

    let _locks = lock(
        &cluster,
        "UPDATE players SET version = 5; SELECT FROM regions FOR UPDATE; SELECT FROM map_clocks FOR UPDATE",
    )
    .await;
    let answer = shard
        .commit(CommitRequest { claimed_regions: set(&[REGION]), clocks: vec![MAP], ..claiming(&["ann"]) })
        .await;
    assert_eq!(answer.records[0].state, Some(State::Elsewhere(0)));
    assert_eq!((answer.regions, answer.clocks), (vec![], vec![MapClock { map_id: MAP, time_ms }]));
}

#[tokio::test]
async fn a_report_waits_neither_for_another_of_its_region_nor_for_replanning() {
    let cluster = Cluster::on_postgres().await;
    let (mut first, mut second) = (cluster.join(1).await, cluster.join(2).await);
    first.commit(reporting(&[(REGION, 1)])).await;
    second.commit(reporting(&[(REGION, 1)])).await;
    let _locks = lock(
        &cluster,
        "SELECT FROM cluster FOR UPDATE; SELECT FROM leases WHERE id = 1 FOR UPDATE; DELETE FROM load_reports;
         DELETE FROM placements",
    )
    .await;
    second.commit(reporting(&[(REGION, 1)])).await;
}

#[tokio::test]
async fn readiness_that_could_not_be_noted_is_noted_with_the_next_report() {
    let cluster = Cluster::on_postgres().await;
    let mut shard = cluster.join(1).await;
    let noted = async || cluster.place.number("SELECT COUNT(*) FROM leases WHERE ready_maps = '1'").await;
    cluster.place.by_hand("ALTER TABLE placements RENAME TO away").await;
    shard.commit(reporting(&[])).await;
    assert_eq!(noted().await, 0);
    cluster.place.by_hand("ALTER TABLE away RENAME TO placements").await;
    shard.commit(reporting(&[])).await;
    assert_eq!(noted().await, 1);
}

#[tokio::test]
async fn a_commit_that_waits_too_long_for_a_lock_can_be_retried() {
    let mut cluster = Cluster::on_postgres().await;
    cluster.join(1).await;
    cluster.restart(Config { lease_period: Duration::from_secs(3), ..config() }).await;
    let (mut shard, batch) = (cluster.shard(1, 0), CommitRequest { wanted_ids: 1, ..making([1]) });

    let counter = lock(&cluster, "SELECT FROM counters FOR UPDATE").await;
    assert_eq!(shard.send_next(batch.clone()).await.unwrap_err().code(), Code::Unavailable);
    counter.close().await.unwrap();
    assert_eq!(shard.commit(batch).await.first_id, 1);
}

#[tokio::test]
async fn a_commit_that_its_caller_abandons_rolls_back() {
    let cluster = Cluster::on_postgres().await;
    let mut shard = cluster.join(1).await;
    let counter = lock(&cluster, "SELECT FROM counters FOR UPDATE").await;
    tokio::select! {
        answer = shard.send_next(CommitRequest { wanted_ids: 1, ..making([1]) }) => panic!("no wait: {answer:?}"),
        () = eventually("the commit waits", async || cluster.place.number(WAITING).await == 1) => {}
    }
    // The connection carries frames in order, so the service has heard of the cancellation after this call.
    cluster.routes().await;
    counter.close().await.unwrap();
    shard.commit(making([2])).await;
    assert_eq!(cluster.ground_ids().await, [2]);
}

#[tokio::test]
async fn a_batch_that_only_writes_is_one_statement_on_the_connection_of_the_last() {
    let cluster = Cluster::on_postgres().await;
    let mut shard = cluster.join(1).await;
    let watch = "ALTER TABLE ledger ADD backend INT, ADD is_whole BOOLEAN;
        ALTER TABLE ledger ALTER backend SET DEFAULT pg_backend_pid(),
            ALTER is_whole SET DEFAULT current_query() LIKE '%UPDATE leases%INSERT INTO ledger%'";
    cluster.place.by_hand(watch).await;
    for item in 1..=5 {
        shard.commit(making([item])).await;
    }
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM ledger WHERE is_whole").await, 5);
    assert_eq!(cluster.place.number("SELECT COUNT(DISTINCT backend) FROM ledger").await, 1);
}

#[tokio::test]
async fn a_batch_that_waits_behind_the_revocation_of_its_lease_writes_nothing() {
    let cluster = Cluster::on_postgres().await;
    let shard = cluster.join(1).await;
    let mut revoking = lock(&cluster, "UPDATE leases SET revoked = TRUE").await;
    let revoke = async {
        eventually("the commit waits", async || cluster.place.number(WAITING).await == 1).await;
        sqlx::raw_sql("COMMIT").execute(&mut revoking).await.unwrap();
    };
    let (answer, ()) = futures::future::join(shard.send_next(making([1])), revoke).await;
    assert_eq!(answer.unwrap().status(), CommitStatus::Revoked);
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM ground_items").await, 0);
}

#[tokio::test]
async fn more_shards_than_there_are_lanes_commit_together() {
    let cluster = Cluster::on_postgres().await;
    let mut shards = join_all((1..=12).map(|lease| cluster.join(lease))).await;
    let leases = lock(&cluster, "SELECT FROM leases FOR UPDATE").await;
    let release = async {
        eventually("all commits wait", async || cluster.place.number(WAITING).await == 12).await;
        leases.close().await.unwrap();
    };
    let commits = join_all(shards.iter_mut().zip(1..).map(|(shard, item)| shard.commit(making([item]))));
    futures::future::join(commits, release).await;
    assert_eq!(cluster.ground_ids().await, Vec::from_iter(1..=12));
}

async fn cut_connections(place: &Place) {
    let cut = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'worldkeep'";
    place.by_hand(cut).await;
}

#[tokio::test]
async fn the_first_commit_after_every_connection_died_succeeds() {
    let cluster = Cluster::on_postgres().await;
    let mut shards = join_all((1..=5).map(|lease| cluster.join(lease))).await;
    join_all(shards.iter_mut().zip(1..).map(|(shard, item)| shard.commit(making([item])))).await;
    cut_connections(&cluster.place).await;
    shards[0].commit(making([6])).await;
}

#[tokio::test]
async fn commits_are_synchronous_whatever_the_server_prefers() {
    let cluster = Cluster::on_postgres().await;
    let mut shard = cluster.join(1).await;
    cluster.place.by_hand("ALTER TABLE ledger ADD setting TEXT DEFAULT NULL; ALTER TABLE ledger ALTER setting SET DEFAULT current_setting('synchronous_commit')").await;
    for (preferred, used) in [("off", "on"), ("remote_apply", "remote_apply")] {
        let prefer =
            format!("'ALTER DATABASE ' || current_database() || ' SET synchronous_commit = {preferred}'");
        cluster.place.by_hand(&format!("DO $$ BEGIN EXECUTE {prefer}; END $$")).await;
        cut_connections(&cluster.place).await;
        // The first may find its connection dead, and go the long way, as one that wants ids does.
        for wanted_ids in [0, 0, 1] {
            shard.commit(CommitRequest { wanted_ids, ..making([shard.batch + 1]) }).await;
        }
        assert_eq!(
            cluster.place.number(&format!("SELECT COUNT(*) FROM ledger WHERE setting = '{used}'")).await,
            3
        );
    }
}
