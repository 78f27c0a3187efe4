//! A checkpoint and a dump of Postgres, under a crowd.

use std::{fs, time::Duration};

use tokio::{
    process::Command,
    time::{self, Instant},
};

use super::{Crowd, Latencies, Rig, Shape, servers::installed};
use crate::{Cluster, Database, Process};

pub const BOTS: usize = 200;
pub const OBJECTS: usize = 100_000;
const SHAPE: Shape = Shape { shards: 2, lease_period: Duration::from_secs(3), proxied: false };
const PACE: Duration = Duration::from_millis(500);
const OBJECTS_PER_ROW: usize = 100;
const ISLAND_METRES: f32 = 1600.0;
/// Under the sea's floor, where they are in no bot's way.
const DEPTH_METRES: f32 = 100.0;
const DUMP: &str = "world.dump";
/// What had been acknowledged when the dump began.
const RECORD: &str = "before-the-dump";

pub struct World {
    pub rig: Rig,
    crowd: Crowd,
}

impl World {
    /// The demo with `objects` more, once every bot has played on it.
    pub async fn start(bots: usize, objects: usize) -> Self {
        let mut rig = Rig::start(SHAPE).await;
        let manifest = rig.path("demo/world.toml");
        fs::write(&manifest, with_objects(&fs::read_to_string(&manifest).unwrap(), objects)).unwrap();
        rig.run(&["import", "map", &rig.path("demo")]).await.success();
        rig.wait_until_placed().await;
        let crowd = Crowd::start(&mut rig, bots, PACE, 10).await;
        Self { rig, crowd }
    }

    /// Those of the actions that are acknowledged in this `time`.
    pub async fn play(&self, time: Duration) -> Latencies {
        let before = self.crowd.latencies();
        time::sleep(time).await;
        self.crowd.latencies().since(&before)
    }

    /// Takes a checkpoint and a dump, and asserts that no bot noticed. Returns how long they took, and the
    /// latencies of the actions that were acknowledged meanwhile.
    pub async fn back_up(&mut self) -> (Duration, Latencies) {
        let troubles = |crowd: &Crowd| crowd.total(|report| report.errors + report.reconnections);
        let database = self.rig.postgres.database.clone();
        let (troubles_before, leases) = (troubles(&self.crowd), live_leases(&database).await);
        fs::write(self.rig.path(RECORD), self.crowd.record_so_far()).unwrap();

        let (begun, before) = (Instant::now(), self.crowd.latencies());
        database.execute("CHECKPOINT").await;
        tool("pg_dump", &["--format=custom", "--file", &self.rig.path(DUMP), "--dbname", &database.url])
            .await;
        let measured = (begun.elapsed(), self.crowd.latencies().since(&before));

        self.crowd.wait_until_served(&mut self.rig, Instant::now(), 100).await;
        assert_eq!(troubles(&self.crowd), troubles_before, "a bot was dropped");
        assert_eq!(live_leases(&database).await, leases, "a shard lost its lease");
        measured
    }

    /// Audits the world. Then serves its last dump, and asserts that this is sound and has all that was
    /// acknowledged before it.
    pub async fn stop_and_restore(&mut self) -> Cluster {
        self.crowd.stop_and_audit(&mut self.rig).await;
        let original = &self.rig.postgres.database;
        original.execute("CREATE DATABASE restored").await;
        let url = format!("{}/restored", original.url.rsplit_once('/').unwrap().0);
        let flags =
            ["--single-transaction", "--no-owner", "--no-acl", "--dbname", &url, &self.rig.path(DUMP)];
        tool("pg_restore", &flags).await;
        let mut cluster = Cluster::dev(&["--database-url", &url]).await;
        cluster.database = Database { url };
        let record = self.rig.path(RECORD);
        let audit = cluster.run(&["audit", "--json", "--record", &record]).await.success().json();
        for key in ["duplicated", "missing", "set_aside", "lost_actions", "unverifiable_actions"] {
            assert_eq!(audit[key], 0, "{audit:#}");
        }
        assert_eq!(
            audit["checked_actions"],
            fs::read_to_string(record).unwrap().lines().count(),
            "{audit:#}"
        );
        cluster
    }

    /// Waits until the bots have moved items this often.
    pub async fn reach(&self, recorded: u64) {
        let has_reached = async || (self.crowd.total(|report| report.recorded) >= recorded).then_some(());
        crate::eventually("the bots to move items", has_reached).await;
    }
}

async fn live_leases(database: &Database) -> Vec<Vec<i64>> {
    database.numbers("SELECT id FROM leases WHERE NOT revoked ORDER BY id").await
}

/// Runs a client of the server's own version.
async fn tool(name: &str, args: &[&str]) {
    Process::spawn(Command::new(installed("initdb").with_file_name(name)).args(args))
        .finish()
        .await
        .success();
}

/// The demo's manifest with rows of towers, which cover the island evenly.
fn with_objects(demo: &str, objects: usize) -> String {
    let spread = |index: usize, count: usize| (index as f32 / count as f32 - 0.5) * ISLAND_METRES;
    let rows = objects.div_ceil(OBJECTS_PER_ROW);
    let tower = |index| format!("{{ object = \"tower\", at = [{}, 0, 0] }},", spread(index, OBJECTS_PER_ROW));
    let row =
        |index| format!("{{ prefab = \"towers\", at = [0, -{DEPTH_METRES}, {}] }},", spread(index, rows));
    let (towers, rows): (String, String) =
        ((0..OBJECTS_PER_ROW).map(tower).collect(), (0..rows).map(row).collect());
    let (before, after) =
        demo.split_once("[layout]\nprefabs = [").expect("the demo's layout starts with prefabs");
    format!("{before}[prefabs.towers]\nobjects = [{towers}]\n\n[layout]\nprefabs = [{rows}{after}")
}
