//! Starts services in this process, and stops them.

use std::{net::SocketAddr, pin::pin, time::Duration};

use anyhow::{Context, anyhow};
use futures::future::join_all;
use tokio::{task::JoinSet, time};
use tonic::service::Routes;
use worldkeep_api::{INTERNAL_DESCRIPTORS, PUBLIC_DESCRIPTORS, internal};
use worldkeep_persistence::{Database, OpenError};
use worldkeep_runtime::{
    Host,
    auth::{OnlyServices, Secret},
    bulletin::Bulletin,
    grpc,
    jwks::Jwks,
    serve, shutdown,
};

use super::{Browsers, Periods, PlayerLimits, Port, Security};

/// How long a shard may take to commit what is pending. Nothing that was acknowledged depends on it.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
/// How long it may take before that to hand its regions over.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);
const DATABASE_RETRY_INTERVAL: Duration = Duration::from_millis(500);
const PERSISTENCE_SERVICES: [&str; 5] = [
    worldkeep_persistence::SERVICE_NAME,
    internal::history_service_server::SERVICE_NAME,
    internal::level_service_server::SERVICE_NAME,
    internal::map_service_server::SERVICE_NAME,
    internal::moderation_service_server::SERVICE_NAME,
];

/// The services of this process. Each method that starts one returns where it listens.
pub struct Services {
    pub host: Host,
    pub secret: Secret,
    pub bulletin: Bulletin,
    servers: JoinSet<anyhow::Error>,
    shards: Vec<worldkeep_shard::Handle>,
    /// Whether other shards outlive this process, to take its regions when it is asked to stop.
    pub drains: bool,
}

impl Services {
    /// Serves what `start` starts, until a signal or a failure.
    pub async fn run(
        security: &Security,
        start: impl AsyncFnOnce(&mut Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut services = Self {
            host: security.host(),
            secret: security.secret.clone(),
            bulletin: Bulletin::local(),
            servers: JoinSet::new(),
            shards: Vec::new(),
            drains: false,
        };
        let signal = pin!(shutdown::requested()?);
        let serving = async {
            start(&mut services).await?;
            Err(services.servers.join_next().await.context("no service was started")??)
        };
        let outcome = tokio::select! {
            outcome = serving => outcome,
            () = signal => Ok(()),
        };
        // The servers go on meanwhile: the shards need persistence, and owe replies.
        let second_signal = shutdown::requested()?;
        tokio::select! {
            biased;
            has_left = services.stop_shards(services.drains && outcome.is_ok()) => if !has_left {
                tracing::warn!("stopping without giving up the lease, which will expire");
            },
            () = second_signal => tracing::warn!("stopping at a second signal; the lease will expire"),
        }
        outcome
    }

    /// Whether all gave up their leases in time.
    async fn stop_shards(&self, drain: bool) -> bool {
        if drain {
            tracing::info!("draining before it stops; another signal ends it at once");
            let stopped = join_all(self.shards.iter().map(|shard| shard.stop()));
            time::timeout(DRAIN_TIMEOUT + STOP_TIMEOUT, stopped).await.is_ok()
        } else {
            time::timeout(STOP_TIMEOUT, join_all(self.shards.iter().map(|shard| shard.halt()))).await.is_ok()
        }
    }

    pub fn gateway(
        &mut self,
        port: Port,
        persistence: String,
        limits: &PlayerLimits,
        browsers: &Browsers,
        jwks: Option<Jwks>,
        trust_loopback: bool,
    ) -> SocketAddr {
        let &PlayerLimits { rate_scale, max_speed, logins_per_minute } = limits;
        let (secret, bulletin) = (self.secret.clone(), self.bulletin.clone());
        let config = worldkeep_gateway::Config {
            secret,
            jwks,
            persistence,
            trust_loopback,
            rate_scale,
            max_speed,
            logins_per_minute,
            bulletin,
        };
        let routes = worldkeep_gateway::start(self.host.clone(), config);
        let (Port { listener, address }, origins) = (port, browsers.allow_origin.clone());
        self.servers.spawn(async move {
            match grpc(routes, PUBLIC_DESCRIPTORS, &worldkeep_gateway::SERVICE_NAMES).await {
                Ok(grpc) => match worldkeep_web::serve(listener, grpc, origins).await {},
                Err(error) => anyhow!(error).context(format!("cannot serve {address}")),
            }
        });
        address
    }

    pub fn shard(
        &mut self,
        port: Port,
        persistence: String,
        advertise: Option<String>,
        map: Option<String>,
    ) -> SocketAddr {
        let advertise = advertise.unwrap_or_else(|| port.address.to_string());
        let config = worldkeep_shard::Config { secret: self.secret.clone(), persistence, advertise, map };
        let (routes, handle) = worldkeep_shard::start(self.host.clone(), config);
        self.shards.push(handle);
        self.serve(port, routes, &[worldkeep_shard::SERVICE_NAME])
    }

    pub fn power(&mut self, port: Port, persistence: String, advertise: Option<String>) -> SocketAddr {
        let advertise = advertise.unwrap_or_else(|| port.address.to_string());
        let config = worldkeep_power::Config { secret: self.secret.clone(), persistence, advertise };
        let routes = worldkeep_power::start(self.host.clone(), config);
        self.serve(port, routes, &[worldkeep_power::SERVICE_NAME])
    }

    pub async fn persistence(
        &mut self,
        port: Port,
        database: Database,
        periods: &Periods,
        sole_cluster: bool,
    ) -> anyhow::Result<SocketAddr> {
        let &Periods { lease_period, ledger_retention, max_instances } = periods;
        let (secret, bulletin) = (self.secret.clone(), self.bulletin.clone());
        let config = worldkeep_persistence::Config {
            secret,
            lease_period,
            ledger_retention,
            sole_cluster,
            bulletin,
            max_instances,
        };
        let routes = worldkeep_persistence::start(self.host.clone(), database, config).await?;
        Ok(self.serve(port, routes, &PERSISTENCE_SERVICES))
    }

    /// Waits while a database server is away. A fault that waiting cannot mend is an error.
    pub async fn wait_for_database(&self, url: &str) -> anyhow::Result<Database> {
        let mut logged = String::new();
        loop {
            match Database::open(url, &self.host).await {
                Err(error @ OpenError::Unreachable { .. }) if !url.starts_with("sqlite:") => {
                    if std::mem::replace(&mut logged, error.to_string()) != logged {
                        tracing::warn!("waiting for the database: {error}");
                    }
                }
                opened => return opened.context("cannot open the database"),
            }
            time::sleep(DATABASE_RETRY_INTERVAL).await;
        }
    }

    fn serve(&mut self, port: Port, routes: Routes, names: &'static [&str]) -> SocketAddr {
        let (Port { listener, address }, guard) =
            (port, OnlyServices(self.host.clone(), self.secret.clone()));
        self.servers.spawn(async move {
            let ended = serve(listener, guard, routes, INTERNAL_DESCRIPTORS, names).await;
            ended
                .map_or_else(|error| anyhow!(error), |()| anyhow!("the port closed"))
                .context(format!("cannot serve {address}"))
        });
        address
    }
}
