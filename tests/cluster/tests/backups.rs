//! Backups of a world that is being played, and what a restore makes of them.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::Value;
use sha2::{Digest, Sha256};
use worldkeep_cluster_tests::{
    Cluster, Database, Finished, Role, SECRET, run,
    trial::backup::{BOTS, OBJECTS, World},
};

use crate::support::{Playing, assert_clean_audit, held, read_record, take_nearest};

const NEWER: &str = "has schema version 999, but this version of Worldkeep knows up to";
const FROM_THE_FUTURE: &str =
    "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
     SELECT 999, 'later', success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
/// A backup's mark, format and checksum.
const SEAL_BYTES: usize = 52;

async fn one(database: &Database, sql: &str) -> i64 {
    database.numbers(sql).await[0][0]
}

async fn timeline(database: &Database) -> i64 {
    one(database, "SELECT timeline FROM cluster").await
}

async fn next_item_id(database: &Database) -> i64 {
    one(database, "SELECT next_id FROM counters WHERE name = 'items'").await
}

/// No client of the original can resume on the copy, and none of its item ids is given again.
async fn assert_starts_afresh(restored: &Database, original: &Database) {
    assert_ne!(timeline(restored).await, timeline(original).await);
    assert!(next_item_id(restored).await > next_item_id(original).await + 1_000_000);
}

async fn r10(bots: usize, objects: usize) {
    let mut world = World::start(bots, objects).await;
    world.reach(bots as u64).await;
    world.back_up().await;
    let mut restored = world.stop_and_restore().await;
    let database = restored.database.clone();
    assert!(one(&database, "SELECT COUNT(*) FROM level_objects").await > objects as i64);
    assert_starts_afresh(&database, &world.rig.postgres.database).await;
    take_nearest(&restored.client("server", Role::GameServer).await, "ann").await;

    let first = timeline(&database).await;
    restored.restart(0).await;
    assert_eq!(timeline(&database).await, first, "a restart is no restore");
    restored.kill().await;
    run(&["restore", "--finish", "--database-url", &database.url]).await.success();
    assert_ne!(timeline(&database).await, first);
    assert_eq!(one(&database, "SELECT COUNT(*) FROM leases WHERE NOT revoked").await, 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn r10_a_dump_drops_nobody_and_is_served_afresh() {
    r10(8, 1000).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn lengthy_r10_a_dump_of_100_000_objects_drops_none_of_200_bots() {
    r10(BOTS, OBJECTS).await;
}

/// The rows of every table, counted.
async fn assert_same_tables(sqlite: &Database, postgres: &Database) {
    let schema = include_str!("../../../migrations/postgres/0001_world.sql");
    for table in schema.split("CREATE TABLE ").skip(1).filter_map(|rest| rest.split(' ').next()) {
        let count = format!("SELECT COUNT(*) FROM {table}");
        assert_eq!(one(postgres, &count).await, one(sqlite, &count).await, "{table}");
    }
}

async fn histories(cluster: &Cluster, items: &[u64]) -> Vec<Value> {
    let mut all = Vec::new();
    for item in items {
        let history = cluster.run(&["history", "--json", "--item", &item.to_string()]).await.success().json();
        assert_ne!(history["moves"][0], Value::Null, "{history:#}");
        all.push(history);
    }
    all
}

#[tokio::test]
async fn a_dev_world_is_backed_up_under_bots_and_restored_to_a_folder_and_into_postgres() {
    let mut original = Cluster::dev(&[]).await;
    let (data, file, record) =
        (original.path("data"), original.path("backup"), original.path("record.jsonl"));
    let taken = take_nearest(&original.client("server", Role::GameServer).await, "ann").await;
    let mut bots = Playing::start(&original, 6);
    bots.reach(40).await;
    let before = bots.acknowledged();
    run(&["backup", &file, "--data-dir", &data]).await.success();
    bots.reach(bots.acknowledged() + 20).await;
    let (report, entries) = bots.stop().await;
    assert_eq!(report["errors"], 0, "{report:#}");
    assert_clean_audit(&original, entries.len()).await;
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    run(&["restore", &file, "--data-dir", &data]).await.failure("another `worldkeep dev`");
    let history = histories(&original, &[taken]).await;
    original.kill().await;

    let (folder, postgres) = (original.path("restored"), Database::postgres().await);
    let sqlite = Database::of_dev(Path::new(&folder));
    run(&["restore", &file, "--data-dir", &folder]).await.success();
    run(&["restore", &file, "--database-url", &postgres.url]).await.success();
    assert_same_tables(&sqlite, &postgres).await;
    run(&["restore", &file, "--database-url", &postgres.url]).await.failure("is not empty");

    let early: String = fs::read_to_string(&record).unwrap().split_inclusive('\n').take(before).collect();
    let moved: Vec<_> =
        read_record(&record).iter().take(before).step_by(10).map(|entry| entry.items[0]).collect();
    let mut seen = Vec::new();
    for database in [sqlite, postgres] {
        let restored = Cluster::dev(&["--database-url", &database.url]).await;
        fs::write(restored.path("record.jsonl"), &early).unwrap();
        assert_starts_afresh(&database, &original.database).await;
        assert_eq!(histories(&restored, &[taken]).await, history);
        seen.push(histories(&restored, &moved).await);
        let server = restored.client("server", Role::GameServer).await;
        assert_eq!(held(&server, "ann").await, [taken]);
        // It takes new rows, and indexes them.
        let new = take_nearest(&server, "bob").await;
        assert_eq!(histories(&restored, &[new]).await[0]["moves"][0]["to"]["player"], "bob");
        assert_clean_audit(&restored, before).await;
    }
    assert_eq!(seen[0], seen[1]);
}

async fn serve(url: &str) -> Finished {
    run(&["persistence", "--listen", "127.0.0.1:0", "--secret", SECRET, "--database-url", url]).await
}

/// What a later version would write of this database.
fn sealed(sqlite: &[u8], format: u32) -> Vec<u8> {
    [sqlite, b"worldkeep backup", &format.to_le_bytes(), &Sha256::digest(sqlite)].concat()
}

#[tokio::test]
async fn what_cannot_be_backed_up_restored_or_served_is_refused_and_changes_nothing() {
    let mut cluster = Cluster::dev(&[]).await;
    cluster.kill().await;
    let [data, file, bad, new] = ["data", "backup", "bad", "new"].map(|name| cluster.path(name));
    run(&["backup", &file, "--database-url", &cluster.database.url]).await.success();
    let (sound, postgres) = (fs::read(&file).unwrap(), Database::postgres().await);
    run(&["backup", &file, "--data-dir", &data]).await.failure("exists already");
    run(&["backup", &bad, "--data-dir", &new]).await.failure("world.sqlite: No such file");
    run(&["backup", &bad, "--database-url", &format!("sqlite://{data}/lock")])
        .await
        .failure("holds no world");
    run(&["backup", &bad, "--database-url", &postgres.url]).await.failure("pg_dump");
    run(&["restore", &file, "--data-dir", &data]).await.failure("exists already");
    run(&["restore", "--finish", "--data-dir", &new]).await.failure("does not exist");
    assert!(fs::read(&file).unwrap() == sound && !Path::new(&bad).exists());

    let body = &sound[..sound.len() - SEAL_BYTES];
    fs::write(&bad, body).unwrap();
    let future = Database { url: format!("sqlite://{bad}") };
    future.execute(FROM_THE_FUTURE).await;
    serve(&future.url).await.failure(NEWER);
    run(&["backup", &new, "--database-url", &future.url]).await.failure(NEWER);
    // Moves what is in its log into the file.
    future.execute("PRAGMA wal_checkpoint(TRUNCATE)").await;
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    let faulty = cluster.path("faulty");
    for (bytes, cause) in [
        (Vec::new(), "not a file of `worldkeep backup`"),
        (b"PGDMP, as pg_dump's files start".to_vec(), "not a file of `worldkeep backup`"),
        (sound[..sound.len() / 2].to_vec(), "truncated"),
        (sound[..sound.len() - 1].to_vec(), "truncated"),
        (flipped, "damaged"),
        (sealed(body, 2), "backup format 2"),
        (sealed(&fs::read(&bad).unwrap(), 1), NEWER),
    ] {
        fs::write(&faulty, bytes).unwrap();
        run(&["restore", &faulty, "--data-dir", &new]).await.failure(cause);
        run(&["restore", &faulty, "--database-url", &postgres.url]).await.failure(cause);
    }
    assert_eq!(fs::read_dir(&new).unwrap().count(), 1, "only the lock is left");
    assert_eq!(one(&postgres, "SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'public'").await, 0);
    fs::write(format!("{new}/world.sqlite-wal"), "of another world").unwrap();
    run(&["restore", &file, "--data-dir", &new]).await.failure("world.sqlite-wal exists already");

    run(&["restore", "--finish", "--database-url", &postgres.url]).await.failure("holds no world");
    // The last table fails, and takes all the others with it.
    postgres.execute("ALTER TABLE pruned_items ADD more BIGINT").await;
    run(&["restore", &file, "--database-url", &postgres.url]).await.failure("pruned_items has other columns");
    assert_eq!(one(&postgres, "SELECT COUNT(*) FROM maps").await, 0);
    postgres.execute(FROM_THE_FUTURE).await;
    serve(&postgres.url).await.failure(NEWER);
    run(&["restore", &file, "--database-url", &postgres.url]).await.failure(NEWER);
}

#[tokio::test]
async fn completions_name_commands_and_flags_in_every_shell() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = run(&["completions", shell]).await.success().stdout;
        assert!(["move-region", "data-dir", "config"].iter().all(|word| script.contains(word)), "{shell}");
    }
}
