//! The log of each map's last revisions, which followers read instead of loading everything again.

use std::collections::BTreeSet;

use prost::Message;
use worldkeep_api::{
    internal::{GetObjectChangesResponse, ObjectChange, ObjectRegion},
    routes::MapId,
};
use worldkeep_world::space::RegionId;

use super::damaged;
use crate::{
    Result,
    database::{Sql, Transaction},
};

const FORMAT: i64 = 1;
/// A map's log has at most this much, and one [`PRUNE_BYTES`] more.
const KEPT_BYTES: u64 = 16 << 20;
/// A change counts as at least this large, which bounds the number of rows too.
const MIN_CHANGE_BYTES: u64 = 16 << 10;
const PRUNE_BYTES: u64 = 1 << 20;
const PAGE_BYTES: u64 = 4 << 20;

/// Adds a change to a log that ends at `end`, and returns where it then ends.
pub async fn append(
    transaction: &mut Transaction,
    map: MapId,
    end: u64,
    change: &ObjectChange,
) -> Result<u64> {
    let bytes = change.encode_to_vec();
    let new_end = end + MIN_CHANGE_BYTES.max(bytes.len() as u64);
    let insert = Sql::new(
        "INSERT INTO object_changes (map_id, revision, log_start, format, change) VALUES ($1, $2, $3, $4, $5)",
    );
    let mut statements = vec![insert.bind(map).bind(change.revision).bind(end).bind(FORMAT).bind(&bytes[..])];
    if new_end / PRUNE_BYTES > end / PRUNE_BYTES && new_end > KEPT_BYTES {
        let prune = Sql::new("DELETE FROM object_changes WHERE map_id = $1 AND log_start < $2");
        statements.push(prune.bind(map).bind(end.min(new_end - KEPT_BYTES)));
    }
    transaction.execute_together(statements).await?;
    Ok(new_end)
}

/// The changes that follow `known`, on a map that is at `current`.
pub async fn after(
    snapshot: &mut Transaction,
    map: MapId,
    known: u64,
    current: u64,
) -> Result<GetObjectChangesResponse> {
    let reload = GetObjectChangesResponse { changes: Vec::new(), reload: true };
    if known >= current {
        return Ok(GetObjectChangesResponse { reload: known > current, ..reload });
    }
    // With no row for the next revision, the bound is null and nothing is found.
    let read = Sql::new(
        "SELECT format, change FROM object_changes
         WHERE map_id = $1 AND revision > $2 AND revision <= $2 + $4
           AND log_start < $3 + (SELECT log_start FROM object_changes WHERE map_id = $1 AND revision = $2 + 1)
         ORDER BY revision",
    );
    let read = read.bind(map).bind(known).bind(PAGE_BYTES).bind(PAGE_BYTES / MIN_CHANGE_BYTES);
    let rows: Vec<(i64, Vec<u8>)> = snapshot.query(read).await?;
    if rows.is_empty() || rows.iter().any(|(format, _)| *format != FORMAT) {
        return Ok(reload);
    }
    let decode = |(_, bytes): &(i64, Vec<u8>)| {
        ObjectChange::decode(&bytes[..]).map_err(|error| damaged("a change of level objects", error))
    };
    Ok(GetObjectChangesResponse { changes: rows.iter().map(decode).collect::<Result<_>>()?, reload: false })
}

/// Raises the regions' versions by one, and returns them.
pub async fn raise_regions(
    transaction: &mut Transaction,
    map: MapId,
    regions: &BTreeSet<RegionId>,
) -> Result<Vec<ObjectRegion>> {
    let raise = Sql::new(
        "INSERT INTO object_regions (map_id, region, version) SELECT $1, given.region, 1 FROM {rows} WHERE TRUE
         ON CONFLICT (map_id, region) DO UPDATE SET version = object_regions.version + 1
         RETURNING region, version",
    );
    versions(transaction, raise.bind(map).column("region", regions.iter().map(|region| region.index()))).await
}

/// Every region that has or had an object.
pub async fn regions(transaction: &mut Transaction, map: MapId) -> Result<Vec<ObjectRegion>> {
    versions(transaction, Sql::new("SELECT region, version FROM object_regions WHERE map_id = $1").bind(map))
        .await
}

async fn versions(transaction: &mut Transaction, sql: Sql<'_>) -> Result<Vec<ObjectRegion>> {
    let mut rows: Vec<(i64, i64)> = transaction.query(sql).await?;
    rows.sort_unstable();
    let region = |(region, version)| ObjectRegion { region: region as u32, version: version as u64 };
    Ok(rows.into_iter().map(region).collect())
}
