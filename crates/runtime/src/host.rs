//! The seam between a service and the machine that it runs on.
//!
//! A service gets its connections, tasks, wall clock and randomness from a [`Host`], and all other time
//! from `tokio::time`. A simulator can so run the production code, and replay a seed.

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;
use tonic::{Status, body::Body};
use tower::util::BoxCloneSyncService;

/// Carries gRPC calls to one address.
pub type Transport = BoxCloneSyncService<http::Request<Body>, http::Response<Body>, Status>;

pub trait Platform: Send + Sync + 'static {
    /// Connects on first use, and again after a failure.
    fn connect(&self, address: &str) -> Transport;
    /// Runs a task until it ends or the process does.
    fn spawn(&self, task: BoxFuture<'static, ()>);
    /// Runs long work that never waits, away from the tasks that must stay prompt.
    fn compute(&self, work: Box<dyn FnOnce() + Send>);
    /// The wall clock, which may jump and may differ between machines.
    fn since_unix_epoch(&self) -> Duration;
    fn random(&self) -> u64;
}

#[derive(Clone)]
pub struct Host(Arc<dyn Platform>);

impl Host {
    pub fn new(platform: impl Platform) -> Self {
        Self(Arc::new(platform))
    }

    pub fn connect(&self, address: &str) -> Transport {
        self.0.connect(address)
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(Box::pin(task));
    }

    /// The result of long work that never waits.
    pub async fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let (done, result) = tokio::sync::oneshot::channel();
        self.0.compute(Box::new(move || drop(done.send(work()))));
        match result.await {
            Ok(value) => value,
            // The work was dropped unfinished, so the process is ending.
            Err(_) => std::future::pending().await,
        }
    }

    pub fn since_unix_epoch(&self) -> Duration {
        self.0.since_unix_epoch()
    }

    pub fn random(&self) -> u64 {
        self.0.random()
    }

    /// A random id from 1 to 2^63 - 1, which a database's signed integers can hold.
    pub fn random_id(&self) -> u64 {
        (self.random() >> 1).max(1)
    }
}
