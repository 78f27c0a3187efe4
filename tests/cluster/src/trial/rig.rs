//! The cluster of a trial.

use std::time::Duration;

use sqlx::PgPool;
use tempfile::TempDir;
use worldkeep_client::{Client, v1};

use super::servers::{Postgres, Redis};
use crate::{Finished, Process, Proxy, Role, client, eventually, free_address};

/// Of the gateway, of persistence and of power.
const REPLICAS: usize = 2;
const STATUS_TIMEOUT: Duration = Duration::from_secs(2);
/// Lets a probe act without a pause. Bots keep to their own pace.
const RATE_SCALE: &str = "1000";

#[derive(Clone, Copy)]
pub struct Shape {
    pub shards: usize,
    pub lease_period: Duration,
    /// Whether links go through proxies, at which they can be broken.
    pub proxied: bool,
}

/// One process, which keeps its addresses when it is started again.
pub struct Service {
    /// Where it listens.
    pub listen: String,
    /// Where others reach it.
    pub address: String,
    /// The proxy before it, if it has one.
    pub inbound: Vec<Proxy>,
    /// The proxies between it and persistence, or Postgres.
    pub outbound: Vec<Proxy>,
    args: Vec<String>,
    process: Option<Process>,
}

impl Service {
    fn new(kind: &str) -> Self {
        let listen = free_address();
        let args = [kind, "--listen", &listen].map(str::to_owned).into();
        Self { address: listen.clone(), listen, inbound: vec![], outbound: vec![], args, process: None }
    }

    fn flag(&mut self, name: &str, value: &str) {
        self.args.extend([name, value].map(str::to_owned));
    }

    pub async fn start(&mut self) {
        self.process.insert(Process::with_secret(&self.args)).ready().await;
    }

    /// SIGKILL.
    pub async fn kill(&mut self) {
        self.take_process().kill().await;
    }

    /// SIGTERM, which must end it in good order.
    pub async fn stop(&mut self) {
        self.take_process().stop().await.success();
    }

    pub fn signal(&self, name: &str) {
        self.process.as_ref().expect("the service was started").signal(name);
    }

    fn take_process(&mut self) -> Process {
        self.assert_running();
        self.process.take().expect("the service was started")
    }

    fn assert_running(&mut self) {
        let is_running = self.process.as_mut().is_none_or(Process::is_running);
        assert!(is_running, "the {} on {} ended by itself", self.args[0], self.listen);
    }
}

/// Serves the demo map.
pub struct Rig {
    pub shape: Shape,
    pub gateways: Vec<Service>,
    pub shards: Vec<Service>,
    pub power: Vec<Service>,
    pub persistence: Vec<Service>,
    pub redis: Redis,
    pub postgres: Postgres,
    /// At the first gateway, with no proxy between.
    pub operator: Client,
    pub(super) pool: PgPool,
    scratch: TempDir,
}

impl Rig {
    pub async fn start(shape: Shape) -> Self {
        let (postgres, redis) = tokio::join!(Postgres::new(), Redis::new());
        let replicas = |kind| -> Vec<_> { (0..REPLICAS).map(|_| Service::new(kind)).collect() };
        let [mut persistence, mut gateways, mut power] = ["persistence", "gateway", "power"].map(replicas);
        for service in &mut persistence {
            let address = shape.route(postgres.database.address(), &mut service.outbound).await;
            service.flag("--database-url", &postgres.database.through(&address).url);
            service.flag("--redis-url", &redis.url());
            service.flag("--lease-period", &format!("{}ms", shape.lease_period.as_millis()));
        }
        for service in &mut gateways {
            service.address = shape.route(&service.listen, &mut service.inbound).await;
            service.flag("--redis-url", &redis.url());
            service.flag("--rate-scale", RATE_SCALE);
        }
        let doors: Vec<_> = persistence.iter().map(|replica| replica.address.as_str()).collect();
        gateways.iter_mut().chain(&mut power).for_each(|user| user.flag("--persistence", &doors.join(",")));
        for service in persistence.iter_mut().chain(&mut gateways).chain(&mut power) {
            service.start().await;
        }
        let operator = client(&gateways[0].listen, "trial", Role::Operator).await;
        let (pool, scratch) =
            (PgPool::connect_lazy(&postgres.database.url).unwrap(), TempDir::new().unwrap());
        let shards = Vec::new();
        let mut rig =
            Self { shape, gateways, shards, power, persistence, redis, postgres, operator, pool, scratch };
        for _ in 0..shape.shards {
            rig.add_shard().await;
        }
        rig.import_demo().await;
        rig
    }

    async fn import_demo(&mut self) {
        self.wait_for("persistence to answer", |_| true).await;
        crate::run(&["init", &self.path("demo")]).await.success();
        self.run(&["import", "map", &self.path("demo")]).await.success();
        self.wait_until_placed().await;
        for gateway in &self.gateways {
            let world = client(&gateway.listen, "trial", Role::Operator).await.world();
            eventually("each gateway to list the map", async || {
                world.clone().list_maps(v1::ListMapsRequest {}).await.ok()?.into_inner().maps.pop()
            })
            .await;
        }
    }

    pub async fn add_shard(&mut self) {
        let (mut shard, mut doors) = (Service::new("shard"), Vec::new());
        for replica in &self.persistence {
            doors.push(self.shape.route(&replica.address, &mut shard.outbound).await);
        }
        shard.flag("--persistence", &doors.join(","));
        shard.address = self.shape.route(&shard.listen, &mut shard.inbound).await;
        shard.flag("--advertise", &shard.address.clone());
        shard.start().await;
        self.shards.push(shard);
    }

    /// Fails if anything has ended that the trial did not end.
    pub fn assert_running(&mut self) {
        let kinds = [&mut self.gateways, &mut self.shards, &mut self.power, &mut self.persistence];
        kinds.into_iter().flatten().for_each(Service::assert_running);
        self.postgres.assert_running();
        self.redis.assert_running();
    }

    /// The first status that `is_wanted`.
    pub async fn wait_for(
        &mut self,
        what: &str,
        mut is_wanted: impl FnMut(&v1::GetStatusResponse) -> bool,
    ) -> v1::GetStatusResponse {
        let mut admin = self.operator.admin();
        eventually(what, async || {
            self.assert_running();
            let reply = tokio::time::timeout(STATUS_TIMEOUT, admin.get_status(v1::GetStatusRequest {})).await;
            let wanted =
                reply.ok().and_then(Result::ok).map(tonic::Response::into_inner).filter(&mut is_wanted);
            if wanted.is_none() {
                // A status costs the database several queries.
                tokio::time::sleep(STATUS_TIMEOUT / 20).await;
            }
            wanted
        })
        .await
    }

    /// Runs a command against the first gateway.
    pub async fn run(&self, args: &[&str]) -> Finished {
        Process::with_secret(&[args, &["--addr", &self.gateways[0].listen]].concat()).finish().await
    }

    /// A path in the scratch folder.
    pub fn path(&self, name: &str) -> String {
        self.scratch.path().join(name).display().to_string()
    }
}

impl Shape {
    /// The address by which to reach `target`. If that is a new proxy's, it is added to `proxies`.
    async fn route(self, target: &str, proxies: &mut Vec<Proxy>) -> String {
        if !self.proxied {
            return target.to_owned();
        }
        proxies.push_mut(Proxy::to(target).await).address.clone()
    }
}
