//! The keys, ids and clocks that a batch asks for.

use std::collections::BTreeSet;

use worldkeep_api::internal::{CommitRequest, KeyRow, MapClock, RegionRow};

use crate::{
    Result, Store,
    database::{Sql, Transaction},
};

/// A locked clock is being advanced by another shard. One that is a little ahead of `{now}` has just been;
/// one that is far ahead means that the database's clock was set back, and counting starts again from there.
pub fn advance_clocks(store: &Store, batch: &CommitRequest) -> Option<Sql<'static>> {
    (!batch.clocks.is_empty()).then(|| {
        Sql::new(
            "UPDATE map_clocks
             SET time_ms = time_ms + CASE WHEN {now} < advanced_unix_ms THEN 0
                                          WHEN {now} > advanced_unix_ms + $2 THEN $2
                                          ELSE {now} - advanced_unix_ms END,
                 advanced_unix_ms = {now}
             WHERE map_id IN (
                 SELECT map_id FROM map_clocks
                 WHERE map_id {in}($1) AND advanced_unix_ms NOT BETWEEN {now} AND {now} + $2
                 {skip_locked})",
        )
        .bind(batch.clocks.iter().copied().map(i64::from).collect::<Vec<_>>())
        .bind(store.lease_period_ms())
    })
}

pub async fn clocks(
    transaction: &mut Transaction,
    batch: &CommitRequest,
    claimed: &[RegionRow],
) -> Result<Vec<MapClock>> {
    let maps = batch.clocks.iter().copied().chain(claimed.iter().map(|row| row.map_id));
    let maps: BTreeSet<_> = maps.map(i64::from).collect();
    if maps.is_empty() {
        return Ok(Vec::new());
    }
    let clocks = Sql::new("SELECT map_id, time_ms FROM map_clocks WHERE map_id {in}($1) ORDER BY map_id");
    let rows: Vec<(i64, i64)> = transaction.query(clocks.bind(Vec::from_iter(maps))).await?;
    Ok(rows
        .into_iter()
        .map(|(map, time_ms)| MapClock { map_id: map as u32, time_ms: time_ms as u64 })
        .collect())
}

pub async fn keys(transaction: &mut Transaction, batch: &CommitRequest) -> Result<Vec<KeyRow>> {
    let wanted: BTreeSet<_> = batch.wanted_keys.iter().map(|row| (&row.player, &row.key)).collect();
    let keys = Sql::new("SELECT player, key, outcome FROM {rows} JOIN transaction_keys USING (player, key)")
        .column("player", wanted.iter().map(|&(player, _)| player))
        .column("key", wanted.iter().map(|&(_, key)| key));
    let mut rows: Vec<(String, String, Vec<u8>)> = transaction.query(keys).await?;
    rows.sort_unstable();
    Ok(rows
        .into_iter()
        .map(|(player, key, outcome)| KeyRow { player, key, outcome: outcome.into() })
        .collect())
}

/// The first of `count` new item ids, or 0 if none is wanted. A repeat gets a new block; the first is never used.
pub async fn reserve_ids(transaction: &mut Transaction, count: u64) -> Result<u64> {
    if count == 0 {
        return Ok(0);
    }
    let reserve =
        Sql::new("UPDATE counters SET next_id = next_id + $1 WHERE name = 'items' RETURNING next_id");
    let (next_id,): (i64,) = transaction.one(reserve.bind(count)).await?;
    Ok(next_id as u64 - count)
}
