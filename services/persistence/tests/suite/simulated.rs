//! Replicas on `sqlite::memory:` and a paused runtime, where time passes only when all is still.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::future::BoxFuture;
use tokio::time::Instant;
use tower::ServiceExt;
use worldkeep_persistence::{Config, Database};
use worldkeep_runtime::{
    Host, Platform, Transport,
    peers::{self, PersistenceClient},
};

use crate::rows::{content, pieces};

struct Simulated {
    service: Arc<OnceLock<tonic::service::Routes>>,
    started: Instant,
    draws: AtomicU64,
}

impl Platform for Simulated {
    fn connect(&self, _: &str) -> Transport {
        Transport::new(ServiceExt::<tonic::codegen::http::Request<tonic::body::Body>>::map_err(
            self.service.get().unwrap().clone(),
            |never| match never {},
        ))
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) {
        tokio::spawn(task);
    }

    fn compute(&self, work: Box<dyn FnOnce() + Send>) {
        tokio::spawn(async { work() });
    }

    fn since_unix_epoch(&self) -> Duration {
        Duration::from_secs(1 << 30) + self.started.elapsed()
    }

    fn random(&self) -> u64 {
        self.draws.fetch_add(2, Ordering::Relaxed)
    }
}

/// One replica for each config, on one database with one map.
pub async fn replicas<const N: usize>(configs: [Config; N]) -> [PersistenceClient; N] {
    let (started, mut clients) = (Instant::now(), Vec::new());
    let host_for =
        |service, first_draw: u64| Host::new(Simulated { service, started, draws: first_draw.into() });
    let database = Database::open("sqlite::memory:", &host_for(Arc::default(), 2)).await.unwrap();
    for (number, config) in (1..).zip(configs) {
        let (service, secret) = (Arc::new(OnceLock::new()), config.secret.clone());
        let host = host_for(service.clone(), number << 32);
        service
            .set(worldkeep_persistence::start(host.clone(), database.clone(), config).await.unwrap())
            .unwrap();
        clients.push(peers::persistence(&host, &secret, ""));
    }
    clients[0].import_map(futures::stream::iter(pieces("island", &content(&[])))).await.unwrap();
    std::array::from_fn(|index| clients[index].clone())
}
