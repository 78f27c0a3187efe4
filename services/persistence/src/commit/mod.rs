//! A batch in one transaction: the lease row, then the writes, the releases and the questions.

mod check;
mod claims;
mod questions;
mod renewal;
mod writes;

pub use questions::reserve_ids;
use tokio::time::Instant;
use tonic::Code;
use worldkeep_api::internal::{CommitRequest, CommitResponse, CommitStatus};
use worldkeep_runtime::telemetry::{self, Spans, metrics::persistence as metrics};

use self::renewal::Turn;
use crate::{Planner, Result, entities, leases, loads};

pub async fn commit(planner: &Planner, batch: &CommitRequest) -> Result<CommitResponse> {
    let (began, spans) = (Instant::now(), Spans::resume("persistence.commit", &batch.traces));
    let answer = telemetry::within(spans.first(), write(planner, batch, &spans)).await;
    match &answer {
        Ok(_) => metrics::COMMIT_TIME.observe_time(began.elapsed()),
        Err(_) => metrics::COMMIT_FAILURES.add(1),
    }
    for span in spans.iter() {
        span.note("worldkeep.batch", batch.batch as i64);
        match &answer {
            Ok(response) => span.note("worldkeep.commit.status", response.status().as_str_name()),
            Err(status) => span.fail(status.message()),
        }
        span.scope(|| tracing::debug!(lease = batch.lease, batch = batch.batch, "answered a batch"));
    }
    answer
}

async fn write(planner: &Planner, batch: &CommitRequest, spans: &Spans) -> Result<CommitResponse> {
    check::batch(batch)?;
    // If that fails, the long way finds out why. It is safe even if the batch has committed after all.
    if only_writes(batch) && write_at_once(planner, batch, spans).await.is_ok() {
        return bare(CommitStatus::Committed);
    }
    match transact(planner, batch, spans).await {
        // A row that someone put in behind the shard's back must not make a batch impossible, so it is replaced.
        Err(status) if status.code() == Code::InvalidArgument && !batch.ground_added.is_empty() => {
            let mut replacing = batch.clone();
            replacing.ground.append(&mut replacing.ground_added);
            transact(planner, &replacing, spans).await
        }
        answer => answer,
    }
}

/// Whether it needs no answer but that it has committed, as most batches of a busy shard do.
fn only_writes(batch: &CommitRequest) -> bool {
    // Every field is named, so that a new one cannot be overlooked.
    let CommitRequest {
        lease: _,
        batch: _,
        traces: _,
        ground: _,
        ground_added: _,
        ground_removed: _,
        entities: _,
        entities_removed: _,
        damaged: _,
        regions: _,
        records: _,
        keys: _,
        ledger: _,
        released_records: _,
        released_regions,
        claimed_regions,
        claimed_records,
        wanted_keys,
        clocks,
        wanted_ids: 0,
        wants_arrivals: false,
        report: None,
    } = batch
    else {
        return false;
    };
    let hand_overs = released_regions.len() + claimed_regions.len() + claimed_records.len();
    hand_overs + wanted_keys.len() + clocks.len() == 0
}

async fn write_at_once(planner: &Planner, batch: &CommitRequest, spans: &Spans) -> Result<()> {
    let _stage = spans.child("database.at_once");
    let fence = renewal::take_next_turn(planner, batch);
    planner.database.write_at_once(planner.lease_period, fence, writes::rows(batch)?).await
}

fn bare(status: CommitStatus) -> Result<CommitResponse> {
    Ok(CommitResponse { status: status.into(), ..Default::default() })
}

async fn transact(planner: &Planner, batch: &CommitRequest, spans: &Spans) -> Result<CommitResponse> {
    let (began, stage) = (Instant::now(), spans.child("database.begin"));
    let mut transaction = planner.write().await?;
    metrics::BEGIN_TIME.observe_time(began.elapsed());
    drop(stage);
    let stage = spans.child("database.statements");
    let (turn, readiness) = renewal::take_turn(planner, &mut transaction, batch).await?;
    let status = match turn {
        Turn::Next => {
            let loads = loads::encode(batch);
            let mut statements = writes::rows(batch)?;
            statements.extend(loads.as_deref().map(|loads| loads::insert(batch, loads)));
            statements.extend(questions::advance_clocks(planner, batch));
            transaction.execute_together(statements).await?;
            transaction.execute(writes::release_regions(batch)).await?;
            claims::take(&mut transaction, batch).await?;
            CommitStatus::Committed
        }
        // A repeat takes nothing new. It may be a late copy whose answer nobody reads, and a shard must
        // never hold a region that it has not heard of.
        Turn::Repeat => {
            transaction.execute_together(Vec::from_iter(questions::advance_clocks(planner, batch))).await?;
            CommitStatus::AlreadyCommitted
        }
        Turn::Stale => return bare(CommitStatus::AlreadyCommitted),
        Turn::Revoked => return bare(CommitStatus::Revoked),
        Turn::Gap => {
            drop(transaction);
            leases::start_new_timeline(planner, batch.lease).await?;
            return bare(CommitStatus::Gap);
        }
    };
    let regions = claims::held_regions(&mut transaction, batch).await?;
    let (arrivals, more_arrivals) = match batch.wants_arrivals {
        true => entities::arrivals(&mut transaction, batch.lease).await?,
        false => (Vec::new(), false),
    };
    let response = CommitResponse {
        status: status.into(),
        records: claims::record_holders(&mut transaction, batch).await?,
        keys: questions::keys(&mut transaction, batch).await?,
        clocks: questions::clocks(&mut transaction, batch, &regions).await?,
        // Last, because other shards wait for the counter until this transaction ends.
        first_id: reserve_ids(&mut transaction, batch.wanted_ids).await?,
        regions,
        arrivals,
        more_arrivals,
    };
    drop(stage);
    let (began, stage) = (Instant::now(), spans.child("database.flush"));
    transaction.commit().await?;
    metrics::FLUSH_TIME.observe_time(began.elapsed());
    drop(stage);
    // Apart from the batch, because replanning locks the cluster before any lease. If it fails, the next
    // report differs again.
    if let Some(ready_maps) = readiness
        && let Err(status) = leases::set_ready(planner, batch, &ready_maps).await
    {
        tracing::warn!(lease = batch.lease, "cannot note a shard's ready maps yet: {}", status.message());
    }
    Ok(response)
}
