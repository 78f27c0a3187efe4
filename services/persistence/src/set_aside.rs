//! Keeps what could not be used, with its bytes and the cause, for an operator to look at.

use bytes::Bytes;
use tonic::Status;
use worldkeep_api::internal::{DamagedRow, RecordRow};
use worldkeep_saves::Aside;

use crate::{Result, database::Sql};

/// Notes where the ledger stands, which tells the audit which items went aside with a container.
pub fn damaged(damaged: &[DamagedRow]) -> Result<Sql<'_>> {
    let rows: Vec<_> = (damaged.iter().map(|damaged| damaged.row.as_ref()).collect::<Option<_>>())
        .ok_or_else(|| Status::invalid_argument("a damaged row lacks its entity"))?;
    // The plain columns may be damaged too, and that must not make the batch impossible.
    let finite = |number: f32| if number.is_finite() { number } else { 0.0 };
    let positions = || rows.iter().map(|row| row.position.unwrap_or_default());
    Ok(Sql::new(
        "INSERT INTO set_aside (written_unix_ms, after_ledger_row,
                                map_id, entity, region, asset, vehicle, owner, x, y, z, body, storage, cause)
         SELECT {now},
                (SELECT MAX(id) FROM (SELECT MAX(id) AS id FROM ledger
                                      UNION ALL SELECT last_ledger_row FROM pruned_totals) AS ends),
                given.*
         FROM {rows}",
    )
    .column("map_id", rows.iter().map(|row| row.map_id))
    .column("entity", rows.iter().map(|row| row.id))
    .column("region", rows.iter().map(|row| row.region))
    .column("asset", rows.iter().map(|row| row.asset))
    .column("vehicle", rows.iter().map(|row| row.vehicle))
    .column("owner", rows.iter().map(|row| &row.owner))
    .column("x", positions().map(|at| finite(at.x)))
    .column("y", positions().map(|at| finite(at.y)))
    .column("z", positions().map(|at| finite(at.z)))
    .column("body", rows.iter().map(|row| &row.body))
    .column("storage", rows.iter().map(|row| &row.storage))
    .column("cause", damaged.iter().map(|damaged| &damaged.cause)))
}

/// The parts of a save's files that could not be read.
pub fn file_parts(map: u32, parts: &[Aside]) -> Sql<'_> {
    Sql::new(
        "INSERT INTO set_aside (written_unix_ms, map_id, path, byte_offset, body, cause)
         SELECT {now}, $1, given.* FROM {rows}",
    )
    .bind(map)
    .column("path", parts.iter().map(|part| &part.path))
    .column("byte_offset", parts.iter().map(|part| part.offset))
    .column("body", parts.iter().map(|part| &part.bytes[..]))
    .column("cause", parts.iter().map(|part| &part.cause))
}

/// The records that a save would have made for players who exist, each with the ledger of its items.
pub fn inventories<'a>(inventories: &'a [(&RecordRow, Bytes)]) -> Sql<'a> {
    Sql::new(
        "INSERT INTO set_aside (written_unix_ms, cause, map_id, player, body, entries)
         SELECT {now}, 'the player exists already', given.* FROM {rows}",
    )
    .column("map_id", inventories.iter().map(|(record, _)| record.map_id))
    .column("player", inventories.iter().map(|(record, _)| &record.player))
    .column("body", inventories.iter().map(|(record, _)| &record.record))
    .column("entries", inventories.iter().map(|(_, entries)| entries))
}
