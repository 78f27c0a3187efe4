//! The actions that shards have lately reported. Each report is a row of its own, written with its batch.

use std::collections::BTreeMap;

use prost::Message;
use worldkeep_api::{
    internal::{CommitRequest, Report},
    routes::MapId,
};
use worldkeep_world::space::RegionId;

use crate::{
    Result, Store,
    database::{Sql, Transaction},
    placement::{Load, MEMORY_MS},
};

const FORMAT: i64 = 1;

/// `None` if the batch reports no actions.
pub fn encode(batch: &CommitRequest) -> Option<Vec<u8>> {
    let loads = &batch.report.as_ref()?.loads;
    (!loads.is_empty()).then(|| Report { loads: loads.clone(), ..Default::default() }.encode_to_vec())
}

pub fn insert<'a>(batch: &CommitRequest, loads: &'a [u8]) -> Sql<'a> {
    Sql::new(
        "INSERT INTO load_reports (lease, batch, written_unix_ms, format, loads) VALUES ($1, $2, {now}, $3, $4)",
    )
    .bind(batch.lease)
    .bind(batch.batch)
    .bind(FORMAT)
    .bind(loads)
}

#[derive(Default)]
pub struct Reports {
    pub loads: BTreeMap<MapId, Load>,
    /// When they were read, if there are any.
    pub unix_ms: i64,
    /// Whether enough rows have stopped counting to be worth deleting.
    pub need_pruning: bool,
}

impl Reports {
    /// Load is only advice, so what cannot be read is left out.
    pub async fn read(transaction: &mut Transaction) -> Result<Self> {
        let rows = Sql::new(
            "SELECT {now}, written_unix_ms, CASE WHEN format = $1 AND written_unix_ms > {now} - $2 THEN loads END
             FROM load_reports ORDER BY lease, batch",
        );
        let rows: Vec<(i64, i64, Option<Vec<u8>>)> =
            transaction.query(rows.bind(FORMAT).bind(MEMORY_MS)).await?;
        let mut reports = Self::default();
        for (unix_ms, written_unix_ms, bytes) in rows {
            let age_ms = unix_ms - written_unix_ms;
            reports.unix_ms = unix_ms;
            reports.need_pruning |= age_ms.abs() > 2 * MEMORY_MS;
            for load in Report::decode(&*bytes.unwrap_or_default()).unwrap_or_default().loads {
                if let Some(region) = RegionId::from_index(load.region) {
                    reports.loads.entry(load.map_id).or_default().add(region, load.actions, age_ms);
                }
            }
        }
        Ok(reports)
    }

    pub fn take(&mut self, map: MapId) -> Load {
        self.loads.remove(&map).unwrap_or_default()
    }
}

/// Deletes the rows that no longer count, and those from before the database's clock was set back.
pub async fn prune(store: &Store) -> Result<()> {
    let delete = Sql::new(
        "DELETE FROM load_reports WHERE (lease, batch) IN (
             SELECT lease, batch FROM load_reports WHERE written_unix_ms NOT BETWEEN {now} - $1 AND {now} + $1
             {skip_locked})",
    );
    let mut transaction = store.write().await?;
    transaction.execute(delete.bind(MEMORY_MS)).await?;
    transaction.commit().await
}
