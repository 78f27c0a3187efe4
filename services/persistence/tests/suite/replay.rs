//! What a simulator needs of `sqlite::memory:`, on a paused runtime.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::future::{BoxFuture, join_all};
use tokio::time::{self, Instant};
use tower::ServiceExt;
use worldkeep_api::internal::*;
use worldkeep_persistence::{Config, DEFAULT_LEASE_PERIOD, Database};
use worldkeep_runtime::{Host, Platform, Transport, peers};

use crate::{
    cluster::{Shard, config},
    rows::*,
};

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

/// Three shards commit once a second, and the first stops after five. Returns all that they were told.
async fn run() -> (Vec<Vec<CommitResponse>>, GetRoutesResponse, AuditResponse) {
    let service = Arc::new(OnceLock::new());
    let host = Host::new(Simulated { service: service.clone(), started: Instant::now(), draws: 2.into() });
    let database = Database::open("sqlite::memory:", &host).await.unwrap();
    let settings = Config {
        lease_period: DEFAULT_LEASE_PERIOD,
        ledger_retention: Some(Duration::from_secs(2)),
        ..config()
    };
    service.set(worldkeep_persistence::start(host.clone(), database, settings).await.unwrap()).unwrap();
    let mut client = peers::persistence(&host, &config().secret, "");
    client.import_map(futures::stream::iter(pieces("island", &content(&[])))).await.unwrap();

    let play = async |lease| {
        let (mut shard, mut answers) = (Shard { lease, batch: 0, client: client.clone() }, Vec::new());
        shard
            .client
            .join(JoinRequest { lease, address: lease.to_string(), map: String::new() })
            .await
            .unwrap();
        for second in 0..if lease == 1 { 5 } else { 12 } {
            let refused = CommitRequest { released_regions: set(&[0]), ..making([999]) };
            shard.send_next(refused).await.unwrap_err();
            let questions = CommitRequest { wanted_ids: lease, clocks: vec![MAP], ..claiming(&["ann"]) };
            let CommitRequest { ground, ledger, .. } = making([lease * 100 + second]);
            answers.push(shard.commit(CommitRequest { ground, ledger, ..questions }).await);
            time::sleep(Duration::from_secs(1)).await;
        }
        answers
    };
    let answers = join_all((1..=3).map(play)).await;
    let routes = client.get_routes(GetRoutesRequest::default()).await.unwrap().into_inner();
    let audit = client.audit(futures::stream::iter([AuditRequest { actions: vec![], last: true }])).await;
    (answers, routes, audit.unwrap().into_inner())
}

#[test]
fn two_runs_in_memory_give_the_same_answers() {
    let replay = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .unwrap()
            .block_on(run())
    };
    let first = replay();
    assert_eq!(first, replay());

    let (answers, routes, audit) = first;
    assert_eq!(answers[2][11].clocks[0].time_ms, 11_000, "no time passes while SQLite works");
    assert_eq!(routes.routes.unwrap().shards.iter().map(|shard| shard.lease).collect::<Vec<_>>(), [2, 3]);
    let report = audit.report.unwrap();
    assert_eq!((report.items, report.findings), (5 + 12 + 12, vec![]));
}
