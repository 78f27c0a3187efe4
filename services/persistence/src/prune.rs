//! Deletes old ledger rows, and keeps what the audit needs of them: the totals, the time up to which each
//! map's actions are gone, and the last move of each item that still existed.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use tokio::time;
use tonic::Status;
use worldkeep_api::{internal::LedgerEntry, stored};
use worldkeep_runtime::peers::Outage;

use crate::{
    Result, Store,
    database::Sql,
    ledger::{self, LedgerRow},
};

/// Between steps, so that a long backlog leaves room for commits.
const BREATH: Duration = Duration::from_millis(10);
const TASK: &str = "prune the ledger";

pub async fn run(store: Store, retention: Duration) {
    let mut outage = Outage::default();
    loop {
        let pruned = step(&store, retention).await;
        match &pruned {
            Ok(_) => outage.ended(TASK),
            Err(status) => outage.failed(TASK, status),
        }
        time::sleep(if matches!(pruned, Ok(true)) { BREATH } else { store.lease_period }).await;
    }
}

/// Prunes at most a page, and returns whether there was anything to prune.
async fn step(store: &Store, retention: Duration) -> Result<bool> {
    let mut transaction = store.write().await?;
    let turn = Sql::new("SELECT {now} FROM pruned_totals WHERE id = 1 {skip_locked}");
    let Some((now,)) = transaction.optional::<(i64,)>(turn).await? else { return Ok(false) };
    let until = now.saturating_sub(retention.as_millis().try_into().unwrap_or(i64::MAX));
    let rows = ledger::page(&mut transaction, 0, until).await?;
    if rows.is_empty() {
        return Ok(false);
    }
    let fold = store.host.compute(move || Fold::of(rows)).await?;
    transaction.execute_together(fold.statements()).await?;
    // A block goes with the last of its rows.
    let blocks = Sql::new(
        "DELETE FROM ledger_index
         WHERE first_row < $1 AND last_row < (SELECT COALESCE(MIN(id), $1) FROM ledger)",
    );
    transaction.execute(blocks.bind(fold.rows.last().map_or(0, |last| last + 1))).await?;
    transaction.commit().await.map(|()| true)
}

/// What some ledger rows add up to.
#[derive(Default)]
struct Fold {
    rows: Vec<i64>,
    created: u64,
    destroyed: u64,
    through_unix_ms: i64,
    through_ms: BTreeMap<u32, u64>,
    /// For each item that still exists, the id and time of the row with its last move, and a ledger of only that.
    last_moves: Vec<(u64, (i64, i64), Bytes)>,
    gone: Vec<i64>,
}

impl Fold {
    /// Stops before a row that cannot be read, which stays for the audit to report.
    fn of(rows: Vec<LedgerRow>) -> Result<Self> {
        let (mut fold, mut entries) = (Self::default(), Vec::new());
        for row in rows {
            match stored::decode_ledger(row.entries) {
                Ok(decoded) => {
                    entries.extend(decoded.into_iter().map(|entry| ((row.id, row.written_unix_ms), entry)))
                }
                Err(_) if !fold.rows.is_empty() => break,
                Err(error) => {
                    return Err(Status::data_loss(format!("ledger row {} cannot be read: {error}", row.id)));
                }
            }
            fold.rows.push(row.id);
            fold.through_unix_ms = fold.through_unix_ms.max(row.written_unix_ms);
        }
        let mut last = BTreeMap::new();
        for (row, entry) in &entries {
            let through = fold.through_ms.entry(entry.map_id).or_default();
            *through = entry.time_ms.max(*through);
            for step in &entry.moves {
                fold.created += u64::from(step.from.is_none());
                fold.destroyed += u64::from(step.to.is_none());
                last.insert(step.item, (*row, entry, *step));
            }
        }
        for (item, (row, entry, step)) in last {
            if step.to.is_none() {
                fold.gone.push(item as i64);
                continue;
            }
            let (player, sender) = (entry.player.clone(), entry.sender.clone());
            let alone = LedgerEntry { player, sender, sequence: 0, moves: vec![step], ..*entry };
            fold.last_moves.push((item, row, stored::encode_ledger(vec![alone])));
        }
        Ok(fold)
    }

    fn statements(&self) -> Vec<Sql<'_>> {
        vec![
            // By id and not by range: a row with a lower id may have been committed since these were read.
            Sql::new("DELETE FROM ledger WHERE id {in}($1)").bind(self.rows.clone()),
            Sql::new(
                "UPDATE pruned_totals
                 SET created = created + $1, destroyed = destroyed + $2,
                     last_ledger_row = CASE WHEN last_ledger_row < $3 THEN $3 ELSE last_ledger_row END,
                     through_unix_ms = CASE WHEN through_unix_ms < $4 THEN $4 ELSE through_unix_ms END
                 WHERE id = 1",
            )
            .bind(self.created)
            .bind(self.destroyed)
            .bind(self.rows.last().copied().unwrap_or(0))
            .bind(self.through_unix_ms),
            Sql::new(
                "INSERT INTO pruned_maps (map_id, through_ms) SELECT * FROM {rows} WHERE TRUE
                 ON CONFLICT (map_id) DO UPDATE SET through_ms = excluded.through_ms
                 WHERE pruned_maps.through_ms < excluded.through_ms",
            )
            .column("map_id", self.through_ms.keys().copied())
            .column("through_ms", self.through_ms.values().copied()),
            Sql::new(
                "INSERT INTO pruned_items (id, ledger_row, written_unix_ms, last_entry)
                 SELECT * FROM {rows} WHERE TRUE
                 ON CONFLICT (id) DO UPDATE
                 SET ledger_row = excluded.ledger_row, written_unix_ms = excluded.written_unix_ms,
                     last_entry = excluded.last_entry",
            )
            .column("id", self.last_moves.iter().map(|(item, ..)| *item))
            .column("ledger_row", self.last_moves.iter().map(|(_, (row, _), _)| *row))
            .column("written_unix_ms", self.last_moves.iter().map(|(_, (_, written), _)| *written))
            .column("last_entry", self.last_moves.iter().map(|(.., entry)| entry)),
            Sql::new("DELETE FROM pruned_items WHERE id {in}($1)").bind(self.gone.clone()),
        ]
    }
}
