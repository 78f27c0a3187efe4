//! The shard: runs the rules on the regions and records that it holds.
//!
//! `state` decides everything and does no I/O. `tenure` feeds it, and carries out what it asks, for the
//! length of one lease.

mod clock;
mod jobs;
mod maps;
mod record;
mod senders;
mod service;
mod state;
mod tenure;

use tokio::sync::{mpsc, oneshot};
use tonic::service::{Routes, interceptor::InterceptedService};
use worldkeep_api::{MAX_INTERNAL_MESSAGE_BYTES, internal::shard_service_server::ShardServiceServer};
use worldkeep_runtime::{
    Host,
    auth::{OnlyServices, Secret},
};

pub use worldkeep_api::internal::shard_service_server::SERVICE_NAME;

/// When it is full, gateways' links wait, and the wait spreads back to their clients.
const INBOX_CAPACITY: usize = 256;

#[derive(Clone, Debug)]
pub struct Config {
    pub secret: Secret,
    /// The address of persistence.
    pub persistence: String,
    /// The address at which gateways and other shards reach this one.
    pub advertise: String,
    /// The map to serve. With none, the shard serves any map that has no shards of its own.
    pub map: Option<String>,
}

/// A running shard.
pub struct Handle(mpsc::Sender<tenure::Call>);

impl Handle {
    /// Hands the regions to the other shards while it goes on serving, and then halts.
    pub async fn stop(&self) {
        self.end(true).await;
    }

    /// Commits what is pending, and gives up the lease so that other shards need not wait it out.
    pub async fn halt(&self) {
        self.end(false).await;
    }

    async fn end(&self, drain: bool) {
        let (done, stopped) = oneshot::channel();
        if self.0.send(tenure::Call::Stop { drain, done }).await.is_ok() {
            let _ = stopped.await;
        }
    }
}

/// Starts a shard, which joins the cluster as soon as persistence answers.
pub fn start(host: Host, config: Config) -> (Routes, Handle) {
    let (calls, inbox) = mpsc::channel(INBOX_CAPACITY);
    let server = ShardServiceServer::new(service::Service::new(host.clone(), calls.clone()))
        .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES);
    let routes =
        Routes::new(InterceptedService::new(server, OnlyServices(host.clone(), config.secret.clone())));
    host.spawn(tenure::run(host.clone(), config, inbox));
    (routes, Handle(calls))
}
