//! The first statement of every commit: it fences the lease, renews it and notes what its shard reports.

use worldkeep_api::internal::{CommitRequest, Report};

use crate::{
    Result, Store,
    database::{Sql, Transaction},
    leases,
};

/// How a batch stands to its lease's last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Next,
    Repeat,
    Stale,
    Revoked,
    Gap,
}

/// Locks the lease, which fences off its revocation, and renews it for the next batch or a repeat.
/// Also returns the batch's ready maps, if they are not those that the placement knows.
pub async fn take_turn(
    store: &Store,
    transaction: &mut Transaction,
    batch: &CommitRequest,
) -> Result<(Turn, Option<String>)> {
    let news = |(known,): (String,)| {
        let reported = batch.report.as_ref().map(|report| leases::ready_text(&report.ready_maps));
        reported.filter(|reported| *reported != known)
    };
    let report = batch.report.as_ref();
    if let Some(known) = transaction.optional(renew(store, batch, batch.batch - 1, report)).await? {
        return Ok((Turn::Next, news(known)));
    }
    let lease = Sql::new("SELECT revoked, last_batch FROM leases WHERE id = $1 {lock}").bind(batch.lease);
    let last_batch = match transaction.optional::<(bool, i64)>(lease).await? {
        None => return Ok((Turn::Gap, None)),
        Some((true, _)) => return Ok((Turn::Revoked, None)),
        Some((false, last_batch)) => last_batch as u64,
    };
    let (turn, report) = match batch.batch.checked_sub(last_batch) {
        None => return Ok((Turn::Stale, None)),
        Some(0) => (Turn::Repeat, None),
        Some(1) => (Turn::Next, report),
        Some(_) => return Ok((Turn::Gap, None)),
    };
    // Rewriting the row makes the answer to a repeat wait for the standby too.
    Ok((turn, news(transaction.one(renew(store, batch, last_batch, report)).await?)))
}

/// For a batch with no report. It fails unless the turn is [`Turn::Next`].
pub fn take_next_turn(store: &Store, batch: &CommitRequest) -> Sql<'static> {
    Sql::new(
        "UPDATE leases SET last_batch = $2, expires_unix_ms = {now} + $3
         WHERE id = $1 AND last_batch = $2 - 1 AND NOT revoked",
    )
    .bind(batch.lease)
    .bind(batch.batch)
    .bind(store.lease_period_ms())
    .each_row_or("it is not this batch's turn")
}

fn renew(store: &Store, batch: &CommitRequest, last_batch: u64, report: Option<&Report>) -> Sql<'static> {
    let for_lease = |text| {
        Sql::new(text).bind(batch.lease).bind(batch.batch).bind(store.lease_period_ms()).bind(last_batch)
    };
    let Some(report) = report else {
        return for_lease(
            "UPDATE leases SET last_batch = $2, expires_unix_ms = {now} + $3
             WHERE id = $1 AND last_batch = $4 AND NOT revoked RETURNING ready_maps",
        );
    };
    for_lease(
        "UPDATE leases SET last_batch = $2, expires_unix_ms = {now} + $3,
             records = $5, actions = $6, commit_lag_us = $7, earlier_commit_lag_us = commit_lag_us,
             last_ending = $8
         WHERE id = $1 AND last_batch = $4 AND NOT revoked RETURNING ready_maps",
    )
    .bind(report.records)
    .bind(report.actions)
    .bind((report.commit_lag_ms.max(0.0) * 1000.0).round() as i64)
    .bind(report.last_ending)
}
