//! A batch in one transaction: the lease row, then the writes, the releases and the questions.

mod check;
mod claims;
mod questions;
mod writes;

pub use questions::reserve_ids;
use worldkeep_api::internal::{CommitRequest, CommitResponse, CommitStatus};

use crate::{
    Result, Store,
    database::{Sql, Transaction},
    entities, leases,
};

/// How a batch stands to its lease's last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Next,
    Repeat,
    Stale,
    Revoked,
    Gap,
}

pub async fn commit(store: &Store, batch: &CommitRequest) -> Result<CommitResponse> {
    check::batch(batch)?;
    let bare = |status: CommitStatus| Ok(CommitResponse { status: status.into(), ..Default::default() });
    let mut transaction = store.write().await?;
    let status = match take_turn(store, &mut transaction, batch).await? {
        Turn::Next => {
            let mut statements = writes::rows(batch)?;
            statements.extend(questions::advance_clocks(store, batch));
            transaction.execute_together(statements).await?;
            transaction.execute_together(writes::releases(batch)).await?;
            claims::take(&mut transaction, batch).await?;
            CommitStatus::Committed
        }
        // A repeat takes nothing new. It may be a late copy whose answer nobody reads, and a shard must
        // never hold a region that it has not heard of.
        Turn::Repeat => {
            transaction.execute_together(Vec::from_iter(questions::advance_clocks(store, batch))).await?;
            CommitStatus::AlreadyCommitted
        }
        Turn::Stale => return bare(CommitStatus::AlreadyCommitted),
        Turn::Revoked => return bare(CommitStatus::Revoked),
        Turn::Gap => {
            drop(transaction);
            leases::start_new_timeline(store, batch.lease).await?;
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
    transaction.commit().await?;
    Ok(response)
}

/// Locks the lease, which fences off its revocation, and renews it for the next batch or a repeat.
async fn take_turn(store: &Store, transaction: &mut Transaction, batch: &CommitRequest) -> Result<Turn> {
    let renew_after = |last_batch: u64| {
        Sql::new(
            "UPDATE leases SET last_batch = $2, expires_unix_ms = {now} + $3
             WHERE id = $1 AND last_batch = $4 AND NOT revoked",
        )
        .bind(batch.lease)
        .bind(batch.batch)
        .bind(store.lease_period_ms())
        .bind(last_batch)
    };
    if transaction.execute(renew_after(batch.batch - 1)).await? == 1 {
        return Ok(Turn::Next);
    }
    let lease = Sql::new("SELECT revoked, last_batch FROM leases WHERE id = $1 {lock}").bind(batch.lease);
    let last_batch = match transaction.optional::<(bool, i64)>(lease).await? {
        None => return Ok(Turn::Gap),
        Some((true, _)) => return Ok(Turn::Revoked),
        Some((false, last_batch)) => last_batch as u64,
    };
    let turn = match batch.batch.checked_sub(last_batch) {
        None => return Ok(Turn::Stale),
        Some(0) => Turn::Repeat,
        Some(1) => Turn::Next,
        Some(_) => return Ok(Turn::Gap),
    };
    // Rewriting the row makes the answer to a repeat wait for the standby too.
    transaction.execute(renew_after(last_batch)).await?;
    Ok(turn)
}
