//! The power service: which consumers generators reach.
//!
//! [`coverage`] decides everything and does no I/O. `replica` feeds it the maps that this process leads, and
//! tells shards what it finds.

pub mod coverage;
mod map;
mod replica;
mod service;

use tokio::sync::mpsc;
use tonic::service::{Routes, interceptor::InterceptedService};
use worldkeep_api::internal::power_service_server::PowerServiceServer;
use worldkeep_runtime::{
    Host,
    auth::{OnlyServices, Secret},
};

pub use worldkeep_api::internal::power_service_server::SERVICE_NAME;

/// When it is full, callers of `GetPower` wait.
const QUESTION_CAPACITY: usize = 256;

#[derive(Clone, Debug)]
pub struct Config {
    pub secret: Secret,
    /// The address of persistence.
    pub persistence: String,
    /// The address at which gateways reach this replica.
    pub advertise: String,
}

/// Starts a replica, which leads the maps that no other does. It runs until the routes are dropped.
pub fn start(host: Host, config: Config) -> Routes {
    let (questions, inbox) = mpsc::channel(QUESTION_CAPACITY);
    let server = PowerServiceServer::new(service::Service(questions));
    let guard = OnlyServices(host.clone(), config.secret.clone());
    host.spawn(replica::run(host.clone(), config, inbox));
    Routes::new(InterceptedService::new(server, guard))
}
