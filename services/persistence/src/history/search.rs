//! Reads one page of history.

use std::ops::RangeInclusive;

use worldkeep_api::v1;

use super::{
    candidates::Candidates,
    moves::{self, Columns},
    query::{Mark, Query},
    subject::Subject,
};
use crate::{
    Result, Store,
    database::{Sql, Transaction},
};

const ROWS_PER_READ: usize = 32;
/// A page ends early once it has read this much of the ledger.
const MAX_READ_BYTES: usize = 64 << 20;
/// How far the times of ledger rows may be out of the order of their ids.
const DISORDER_MS: i64 = 2000;

pub async fn page(store: &Store, query: Query) -> Result<v1::GetHistoryResponse> {
    let mut snapshot = store.database.snapshot().await?;
    let mut candidates = Candidates::new(query.subject.terms(), rows_in_time(&mut snapshot, &query).await?);
    let (mut found, mut bytes, mut next) = (Vec::new(), 0, None);
    while found.len() <= query.limit && next.is_none() {
        let ids = candidates.next(&mut snapshot, ROWS_PER_READ).await?;
        let Some(&row) = ids.last() else {
            found.extend(moves::matching(&query, last_pruned_move(&mut snapshot, &query).await?)?);
            break;
        };
        let rows = Sql::new(
            "SELECT id, written_unix_ms, entries FROM ledger
             WHERE id {in}($1) AND written_unix_ms BETWEEN $2 AND $3 ORDER BY id DESC",
        );
        let rows: Vec<Columns> =
            snapshot.query(rows.bind(ids).bind(*query.unix_ms.start()).bind(*query.unix_ms.end())).await?;
        bytes += rows.iter().map(|(.., entries)| entries.len()).sum::<usize>();
        next = (bytes >= MAX_READ_BYTES).then_some(Mark { row, index: 0 });
        let query = query.clone();
        found.extend(store.host.compute(move || moves::matching(&query, rows)).await?);
    }
    if found.len() > query.limit {
        found.truncate(query.limit);
        next = found.last().map(|(mark, _)| *mark);
    }
    let pruned = Sql::new("SELECT through_unix_ms FROM pruned_totals WHERE id = 1");
    Ok(v1::GetHistoryResponse {
        moves: found.into_iter().map(|(_, step)| step).collect(),
        next_page: next.map(|mark| mark.to_string()).unwrap_or_default(),
        pruned_until_unix_ms: snapshot.one::<(i64,)>(pruned).await?.0 as u64,
    })
}

/// Pruning keeps one move of each item that exists, so its history still says where it is.
async fn last_pruned_move(snapshot: &mut Transaction, query: &Query) -> Result<Vec<Columns>> {
    let Subject::Item(id) = query.subject else { return Ok(Vec::new()) };
    let sql = Sql::new(
        "SELECT ledger_row, written_unix_ms, last_entry FROM pruned_items
         WHERE id = $1 AND written_unix_ms BETWEEN $2 AND $3",
    );
    snapshot.query(sql.bind(id).bind(*query.unix_ms.start()).bind(*query.unix_ms.end())).await
}

/// The ids outside which no row can be on the page.
async fn rows_in_time(snapshot: &mut Transaction, query: &Query) -> Result<RangeInclusive<i64>> {
    let first = match *query.unix_ms.start() {
        0 => 0,
        since => row_at(snapshot, since - DISORDER_MS).await?,
    };
    let last = match *query.unix_ms.end() {
        i64::MAX => i64::MAX,
        until => row_at(snapshot, until.saturating_add(DISORDER_MS)).await?,
    };
    Ok(first..=last.min(query.before.row))
}

/// The id from which rows were written at this time or later. Bisection spares commits an index of times.
async fn row_at(snapshot: &mut Transaction, unix_ms: i64) -> Result<i64> {
    let (last,): (Option<i64>,) = snapshot.one(Sql::new("SELECT MAX(id) FROM ledger")).await?;
    let (mut low, mut high) = (0, last.map_or(0, |last| last + 1));
    while low < high {
        let middle = low + (high - low) / 2;
        let next = Sql::new("SELECT id, written_unix_ms FROM ledger WHERE id >= $1 ORDER BY id LIMIT 1");
        match snapshot.optional::<(i64, i64)>(next.bind(middle)).await? {
            Some((id, written)) if written < unix_ms => low = id + 1,
            _ => high = middle,
        }
    }
    Ok(low)
}
