//! Moves regions from busy shards to idle ones. Every replica runs this.
//!
//! It remembers nothing, and decides from the database without a lock. Its plan is written only if the routes
//! are still those that it started from, so of several replicas that decide together, one acts.

use std::time::Duration;

use tokio::time;
use tonic::Status;
use worldkeep_runtime::peers::Outage;

use crate::{
    Planner, Result,
    loads::{self, Reports},
    placement,
    plans::{self, Plan},
    replanning::Replanning,
    routes,
};

const INTERVAL: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(10);
const TASK: &str = "balance the load";

pub async fn run(planner: Planner) {
    let mut outage = Outage::default();
    loop {
        time::sleep(INTERVAL).await;
        let looked = time::timeout(TIMEOUT, look(&planner)).await;
        match looked.unwrap_or_else(|_| Err(Status::unavailable("the database does not answer"))) {
            Ok(()) => outage.ended(TASK),
            Err(status) => outage.failed(TASK, &status),
        }
    }
}

async fn look(planner: &Planner) -> Result<()> {
    let reports = Reports::read(&mut planner.database.read().await?).await?;
    if reports.loads.values().any(placement::is_busy) {
        balance(planner, &reports).await?;
    }
    if reports.need_pruning { loads::prune(planner).await } else { Ok(()) }
}

async fn balance(planner: &Planner, reports: &Reports) -> Result<()> {
    let mut reader = planner.database.read().await?;
    let version = routes::version(&mut reader).await?;
    let mut moves = Vec::new();
    for (map, before) in plans::read(&mut reader).await? {
        if let Some(load) = reports.loads.get(&map)
            && let Some(pause) = before.pause.next(reports.unix_ms)
            && placement::is_lopsided(&before.placement, load)
            && let Some(placement) =
                placement::rebalance(&before.placement, load, &plans::loot(&mut reader, map).await?)
        {
            moves.push((map, before, Plan { placement, pause }));
        }
    }
    drop(reader);
    if moves.is_empty() {
        return Ok(());
    }
    let mut change = Replanning::begin(planner).await?;
    if change.version != version {
        return change.commit_unchanged().await;
    }
    for (map, before, after) in &moves {
        plans::write(change.transaction(), *map, before, after).await?;
    }
    change.commit_in_place(moves.len() as u64).await?;
    moves.iter().for_each(|(map, ..)| tracing::info!(map, "moved regions to balance the load"));
    Ok(())
}
