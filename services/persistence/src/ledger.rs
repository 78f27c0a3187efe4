//! Reading the ledger in order.
//!
//! An item passes to another shard only after the commit that last moved it, so the order of ids is the
//! order of each item's moves, and of each sender's actions.

use bytes::Bytes;

use crate::{
    Result,
    database::{Sql, Transaction},
};

const PAGE_ROWS: i64 = 1024;
const PAGE_BYTES: i64 = 1 << 20;

pub struct LedgerRow {
    pub id: i64,
    pub written_unix_ms: i64,
    pub entries: Bytes,
}

/// The next rows after the id `after`, up to the first that was written after `until_unix_ms`.
pub async fn page(transaction: &mut Transaction, after: i64, until_unix_ms: i64) -> Result<Vec<LedgerRow>> {
    // Rows differ in size by a factor of a million, so their sizes are read first.
    let sizes = Sql::new(
        "SELECT id, written_unix_ms, CAST(length(entries) AS BIGINT) FROM ledger WHERE id > $1 ORDER BY id LIMIT $2",
    );
    let (mut last, mut bytes) = (after, 0);
    for (id, written, size) in transaction.query::<(i64, i64, i64)>(sizes.bind(after).bind(PAGE_ROWS)).await?
    {
        if written > until_unix_ms || bytes >= PAGE_BYTES {
            break;
        }
        (last, bytes) = (id, bytes + size);
    }
    if last == after {
        return Ok(Vec::new());
    }
    let rows =
        Sql::new("SELECT id, written_unix_ms, entries FROM ledger WHERE id > $1 AND id <= $2 ORDER BY id");
    let rows: Vec<(i64, i64, Vec<u8>)> = transaction.query(rows.bind(after).bind(last)).await?;
    Ok(rows
        .into_iter()
        .map(|(id, written_unix_ms, entries)| LedgerRow { id, written_unix_ms, entries: entries.into() })
        .collect())
}
