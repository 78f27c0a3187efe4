//! Worldkeep as it is deployed: each service a process, with tokens, Redis, traces and metrics.

mod client;
mod http2;
mod populate;
mod seating;
mod stream;

use std::{fs, time::Duration};

use futures::{StreamExt, stream::iter};
use tempfile::TempDir;
use tokio::time::{Instant, sleep};
use worldkeep_client::{Client, v1};
use worldkeep_cluster_tests::{Database, Process, Role, eventually, free_address};

pub use self::{client::Pace, populate::World, seating::Seating};
use crate::{
    layout::{Kind, Layout},
    run::Run,
    servers::Servers,
    usage::Processes,
};

/// Multiplies each player's limits of 10 takes and 10 drops a second.
pub const RATE_SCALE: &str = "1000";
const SHARD_NAMES: [&str; 2] = ["shard", "second_shard"];
/// How many calls are in flight while a run is set up.
const CALLS_AT_ONCE: usize = 256;

pub struct Cluster<'a> {
    pub database: Database,
    servers: &'a Servers,
    layout: Layout,
    address: String,
    persistence: String,
    services: Vec<(&'static str, Process)>,
    operator: Client,
}

impl<'a> Cluster<'a> {
    /// It has one shard for each side of the layout's groups.
    pub async fn start(servers: &'a Servers, layout: Layout) -> Self {
        let (database, address, persistence) = (servers.new_database().await, free_address(), free_address());
        let (url, redis) = (&database.url, servers.redis.url());
        let flags = ["persistence", "--listen", &persistence, "--database-url", url, "--redis-url", &redis];
        let mut services = vec![("persistence", serve(servers, &flags).await)];
        let flags = ["gateway", "--listen", &address, "--persistence", &persistence, "--redis-url", &redis];
        services
            .push(("gateway", serve(servers, &[&flags[..], &["--rate-scale", RATE_SCALE]].concat()).await));
        services.push(("power", serve(servers, &["power", "--persistence", &persistence]).await));
        let operator = worldkeep_cluster_tests::client(&address, "bench", Role::Operator).await;
        let mut cluster = Self { database, servers, layout, address, persistence, services, operator };
        for name in &SHARD_NAMES[..layout.sides()] {
            cluster.add_shard(name).await;
        }
        cluster.import().await;
        cluster
    }

    async fn add_shard(&mut self, name: &'static str) {
        self.services.push((name, serve(self.servers, &["shard", "--persistence", &self.persistence]).await));
    }

    async fn command(&self, args: &[&str]) -> worldkeep_cluster_tests::Finished {
        Process::with_secret(&[args, &["--addr", &self.address]].concat()).finish().await.success()
    }

    async fn wait_for(
        &self,
        what: &str,
        is_wanted: impl Fn(&v1::GetStatusResponse) -> bool,
    ) -> v1::GetStatusResponse {
        eventually(what, async || {
            let status = self.operator.admin().get_status(v1::GetStatusRequest {}).await;
            status.ok().map(|status| status.into_inner()).filter(&is_wanted)
        })
        .await
    }

    async fn import(&self) {
        let folder = TempDir::new().unwrap();
        let pack = folder.path().join("bench");
        fs::create_dir(&pack).unwrap();
        fs::write(pack.join("world.toml"), include_str!("world.toml")).unwrap();
        self.wait_for("persistence to answer", |_| true).await;
        self.command(&["import", "map", pack.to_str().unwrap()]).await;
        let status = self.wait_until_placed().await;
        if self.layout.kind == Kind::OnBorders {
            for plot in 0..self.layout.plots() {
                let (region, shard) = (Some(self.layout.region(plot)), status.shards[plot % 2].id);
                let request = v1::MoveRegionRequest { map: "bench".into(), region, shard };
                self.operator.admin().move_region(request).await.unwrap();
            }
            self.wait_until_placed().await;
        }
        eventually("the gateway to know the map", async || {
            self.operator.world().list_maps(v1::ListMapsRequest {}).await.ok()?.into_inner().maps.pop()
        })
        .await;
    }

    async fn wait_until_placed(&self) -> v1::GetStatusResponse {
        let has_arrived = |share: &v1::ShareStatus| share.regions > 0;
        let is_placed = |map: &v1::MapStatus| {
            map.shares.len() == self.layout.sides()
                && map.shares.iter().all(has_arrived)
                && map.unserved_regions + map.misplaced_regions == 0
        };
        self.wait_for("the shards to hold the map", |status| status.maps.iter().any(is_placed)).await
    }

    pub fn processes(&self) -> Processes {
        let services = self.services.iter().map(|(name, process)| (*name, process.id()));
        Processes::new(
            services.chain([("postgres", self.servers.postgres.id()), ("redis", self.servers.redis.id())]),
        )
    }

    /// How often records have changed hands.
    pub async fn hand_overs(&self) -> f64 {
        self.database.numbers("SELECT SUM(epoch - 1)::BIGINT FROM players").await[0][0] as f64
    }

    /// Kills the shard, and times a new one from its start until it has answered for every plot.
    pub async fn time_start_up(&mut self) -> Duration {
        self.services.pop().expect("the shard is started last").1.kill().await;
        self.wait_for("the lease to end", |status| status.shards.is_empty()).await;
        sleep(Duration::from_millis(300)).await;
        let began = Instant::now();
        self.add_shard(SHARD_NAMES[0]).await;
        let reach = async |plot| {
            // Clearing a point in the air takes nothing, but needs the region's items.
            let centre = Some(v1::Vector { y: 1000.0, ..self.layout.point(plot, 0) });
            let area = Some(v1::clear_request::Area::Sphere(v1::Sphere { centre, radius: 1.0 }));
            let request = v1::ClearRequest { map: String::new(), area };
            eventually("a plot to be served", async || {
                self.operator.world().clear(request.clone()).await.ok()
            })
            .await;
        };
        iter(0..self.layout.plots()).for_each_concurrent(CALLS_AT_ONCE, reach).await;
        began.elapsed()
    }

    /// The world must be sound, and hold just what the players were told.
    pub async fn audit(mut self, run: &Run, world: &World) {
        assert!(self.services.iter_mut().all(|(_, process)| process.is_running()), "a service has ended");
        let audit = self.command(&["audit", "--json"]).await.json();
        let on_ground = self.database.numbers("SELECT COUNT(*) FROM ground_items").await[0][0];
        let found =
            [audit["items"].as_u64(), audit["ledger_actions"].as_u64(), u64::try_from(on_ground).ok()];
        let told =
            [self.layout.items as u64, world.spawns + run.item_moves(), run.work.borrow().on_ground() as u64];
        assert_eq!(
            found,
            told.map(Some),
            "the items, the ledger's actions and the items on the ground: {audit}"
        );
    }
}

/// Starts a service with its telemetry on.
async fn serve(servers: &Servers, args: &[&str]) -> Process {
    let telemetry = ["--otlp-endpoint", &servers.collector_url, "--metrics-listen", "127.0.0.1:0"];
    let mut process = Process::with_secret(&[args, &telemetry].concat());
    process.ready().await;
    process
}
