//! Ends idle instances, and takes every ending to its close. Every replica runs this.

use std::{sync::Arc, time::Duration};

use tokio::{sync::Notify, time};
use tonic::Status;
use worldkeep_api::routes::MapId;
use worldkeep_runtime::peers::Outage;

use super::{
    ending::{self, Order, Way},
    evacuation, instances,
    sweep::{self, Swept},
};
use crate::{Planner, Result, database::Sql, replanning::Replanning};

/// Between pages, so that a large map leaves room for commits.
const BREATH: Duration = Duration::from_millis(5);
/// While an ending waits for shards.
const RECHECK: Duration = Duration::from_millis(100);
const INTERVAL: Duration = Duration::from_secs(1);
const STEP_TIMEOUT: Duration = Duration::from_secs(30);
const TASK: &str = "end maps";

pub async fn run(planner: Planner, begun: Arc<Notify>) {
    let mut outage = Outage::default();
    loop {
        let pause = match look(&planner).await {
            Ok(pause) => {
                outage.ended(TASK);
                pause
            }
            Err(status) => {
                outage.failed(TASK, &status);
                INTERVAL
            }
        };
        let _ = time::timeout(pause, begun.notified()).await;
    }
}

/// One step of each, so that neither a large map nor a failing one holds up the others. Returns how soon to
/// look again.
async fn look(planner: &Planner) -> Result<Duration> {
    let mut pause: Result<Duration> = Ok(INTERVAL);
    let mut note = |next: Result<Duration>| pause = pause.clone().and_then(|pause| Ok(pause.min(next?)));
    for (map, name) in bounded(instances::expired(planner)).await? {
        let order = Order { map, name, subject: String::new(), way: Way::Expire };
        note(bounded(ending::begin(planner, &order)).await.map(|()| RECHECK));
    }
    let open = Sql::new("SELECT number, map_id, swept FROM endings WHERE NOT finished ORDER BY number");
    let open: Vec<(i64, i64, bool)> =
        bounded(async { planner.database.read().await?.query(open).await }).await?;
    for (number, map, swept) in open {
        note(bounded(step(planner, number, map as MapId, swept)).await);
    }
    pause
}

async fn bounded<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let done = time::timeout(STEP_TIMEOUT, work).await;
    done.unwrap_or_else(|_| Err(Status::unavailable("the database does not answer")))
}

async fn step(planner: &Planner, number: i64, map: MapId, swept: bool) -> Result<Duration> {
    if !swept {
        return Ok(if sweep::step(planner, map).await? == Swept::Nothing { RECHECK } else { BREATH });
    }
    let mut reader = planner.database.read().await?;
    if !evacuation::is_complete(&mut reader, number, map).await? {
        return Ok(RECHECK);
    }
    drop(reader);
    let mut change = Replanning::begin(planner).await?;
    let close = Sql::new("UPDATE endings SET finished = TRUE WHERE number = $1 AND NOT finished");
    let closed = change.execute(close.bind(number)).await?;
    change.commit_in_place(closed).await?;
    if closed > 0 {
        tracing::info!(id = map, "an ended map's players are moved, and its rows removed");
    }
    Ok(INTERVAL)
}
