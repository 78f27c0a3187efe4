//! What a simulator needs of `sqlite::memory:`, on a paused runtime.

use std::time::Duration;

use futures::future::join_all;
use tokio::time;
use worldkeep_api::internal::*;
use worldkeep_persistence::{Config, DEFAULT_LEASE_PERIOD};

use crate::{
    cluster::{Shard, config},
    rows::*,
    simulated::replicas,
};

/// Three shards commit once a second, and the first stops after five. Returns all that they were told.
async fn run() -> (Vec<Vec<CommitResponse>>, GetRoutesResponse, AuditResponse) {
    let settings = Config {
        lease_period: DEFAULT_LEASE_PERIOD,
        ledger_retention: Some(Duration::from_secs(2)),
        ..config()
    };
    let [mut client] = replicas([settings]).await;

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
