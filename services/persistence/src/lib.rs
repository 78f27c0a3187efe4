//! Persistence: the only door to the database. Commits, leases, placement, content, level objects, the ledger
//! and its audit.
//!
//! A replica keeps nothing in memory that matters, so any number can serve one Postgres database.
//!
//! Nothing deadlocks, because locks are taken in one order. A commit locks its own lease, then rows that
//! the lease holds, then the id counter, and skips any other row that is locked. Whatever changes the
//! routes locks the `cluster` row, then leases, plans, hooks or leads, and nothing that a commit waits for.
//! An import locks its map's row, and makes players in the order in which a commit does.
//! An edit locks its map's level, as an import of the map does, and nothing that a commit waits for.
//! An ending locks its map's row, those of its instances, its level and the `cluster` row, in that order.

mod audit;
mod balancer;
mod commit;
mod content;
mod database;
mod downloads;
mod entities;
mod ground;
mod history;
mod hooks;
mod leases;
mod ledger;
mod level;
mod loads;
mod maps;
mod moderation;
mod pins;
mod placement;
mod plans;
mod power;
mod prune;
mod replanning;
mod restored;
mod route_watch;
mod routes;
mod saves;
mod service;
mod set_aside;
mod status;
mod supervisor;

use std::{ops::Deref, time::Duration};

pub use database::{Access, Database, OpenError, backup, simulated};
pub use restored::finish_restore;
use tonic::{
    Status,
    service::{Routes, interceptor::InterceptedService},
};
use worldkeep_api::{
    MAX_INTERNAL_MESSAGE_BYTES,
    internal::{
        history_service_server::HistoryServiceServer,
        level_service_server::LevelServiceServer,
        map_service_server::MapServiceServer,
        moderation_service_server::ModerationServiceServer,
        persistence_service_server::{self, PersistenceServiceServer},
    },
};
use worldkeep_runtime::{
    Host,
    auth::{OnlyServices, Secret},
    bulletin::Bulletin,
};

use crate::{database::Transaction, level::LevelWatch, route_watch::RouteWatch, service::Service};

pub const SERVICE_NAME: &str = persistence_service_server::SERVICE_NAME;
pub const DEFAULT_LEASE_PERIOD: Duration = Duration::from_secs(3);
pub const DEFAULT_MAX_INSTANCES: u32 = 64;
const MIN_LEASE_PERIOD: Duration = Duration::from_millis(100);
const MAX_LEASE_PERIOD: Duration = Duration::from_secs(3600);

type Result<T, E = Status> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Config {
    pub secret: Secret,
    /// How long a lease lasts without a commit. Every replica must have the same.
    pub lease_period: Duration,
    /// How long ledger rows are kept; for ever if `None`.
    pub ledger_retention: Option<Duration>,
    /// No other process uses the database, so its leases and leads are dead, and are ended at start.
    pub sole_cluster: bool,
    /// Tells other replicas at once that the routes have changed.
    pub bulletin: Bulletin,
    /// How many instances the cluster may have at once.
    pub max_instances: u32,
}

impl Config {
    pub fn new(secret: Secret) -> Self {
        Self {
            secret,
            lease_period: DEFAULT_LEASE_PERIOD,
            ledger_retention: None,
            sole_cluster: false,
            bulletin: Bulletin::local(),
            max_instances: DEFAULT_MAX_INSTANCES,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the lease period must be from {MIN_LEASE_PERIOD:?} to {MAX_LEASE_PERIOD:?}, not {0:?}")]
    LeasePeriod(Duration),
    #[error("cannot start persistence: {}", .0.message())]
    Database(Status),
}

/// Starts the service's tasks on `host`, and returns its gRPC routes.
pub async fn start(host: Host, database: Database, config: Config) -> Result<Routes, StartError> {
    if !(MIN_LEASE_PERIOD..=MAX_LEASE_PERIOD).contains(&config.lease_period) {
        return Err(StartError::LeasePeriod(config.lease_period));
    }
    let routes = RouteWatch::start(&host, database.clone(), config.bulletin);
    let store = Store { host: host.clone(), database, lease_period: config.lease_period };
    let planner = Planner { store: store.clone(), routes };
    let origin = store.database.origin().await.map_err(StartError::Database)?;
    routes::create(&store, origin.as_deref().unwrap_or_default()).await.map_err(StartError::Database)?;
    if let Some(origin) = origin {
        restored::notice(&planner, &origin).await.map_err(StartError::Database)?;
    }
    if config.sole_cluster {
        leases::revoke_all(&planner).await.map_err(StartError::Database)?;
        power::end_expired(&planner, i64::MAX).await.map_err(StartError::Database)?;
    }
    host.spawn(supervisor::run(planner.clone()));
    host.spawn(balancer::run(planner.clone()));
    if let Some(retention) = config.ledger_retention {
        host.spawn(prune::run(store.clone(), retention));
    }
    let history_server = HistoryServiceServer::new(history::Service::start(store.clone()));
    let moderation_server = ModerationServiceServer::new(moderation::Service(store.clone()));
    let levels = LevelWatch::start(&store);
    let map_server = MapServiceServer::new(maps::Service::start(planner.clone(), config.max_instances))
        .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES);
    let server = PersistenceServiceServer::new(Service::new(planner, levels.clone()))
        .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES);
    let level_server = LevelServiceServer::new(level::Service::new(store, levels))
        .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES);
    let only_services = || OnlyServices(host.clone(), config.secret.clone());
    Ok(Routes::new(InterceptedService::new(server, only_services()))
        .add_service(InterceptedService::new(history_server, only_services()))
        .add_service(InterceptedService::new(moderation_server, only_services()))
        .add_service(InterceptedService::new(map_server, only_services()))
        .add_service(InterceptedService::new(level_server, only_services())))
}

/// What every part of the service works with.
#[derive(Clone)]
struct Store {
    host: Host,
    database: Database,
    lease_period: Duration,
}

impl Store {
    async fn write(&self) -> Result<Transaction> {
        self.database.write(self.lease_period).await
    }

    fn lease_period_ms(&self) -> i64 {
        self.lease_period.as_millis() as i64
    }
}

/// The store, for the parts that may change the routes, and so must wake those who wait for them.
#[derive(Clone)]
struct Planner {
    store: Store,
    routes: RouteWatch,
}

impl Deref for Planner {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}
