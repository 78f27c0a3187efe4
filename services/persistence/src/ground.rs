//! The rows of ground items.

use std::collections::BTreeSet;

use prost::Message;
use tonic::Status;
use worldkeep_api::{
    internal::{GroundRow, LoadGroundRequest, LoadGroundResponse},
    v1,
};

use crate::{Result, Store, database::Sql};

const PAGE_ROWS: usize = 4096;
const PAGE_BYTES: usize = 1 << 20;

/// It costs Postgres a quarter less than [`upsert`], but fails if a row is there.
pub fn insert(rows: &[GroundRow]) -> Result<Sql<'_>> {
    with_rows(
        "INSERT INTO ground_items (id, map_id, region, x, y, z, asset, amount, quality, state, dropped, since_ms, moves)
         SELECT * FROM {rows}",
        rows,
    )
}

pub fn upsert(rows: &[GroundRow]) -> Result<Sql<'_>> {
    with_rows(
        "INSERT INTO ground_items (id, map_id, region, x, y, z, asset, amount, quality, state, dropped, since_ms, moves)
         SELECT * FROM {rows} WHERE TRUE
         ON CONFLICT (id) DO UPDATE
         SET map_id = excluded.map_id, region = excluded.region, x = excluded.x, y = excluded.y, z = excluded.z,
             asset = excluded.asset, amount = excluded.amount, quality = excluded.quality, state = excluded.state,
             dropped = excluded.dropped, since_ms = excluded.since_ms, moves = excluded.moves",
        rows,
    )
}

fn with_rows<'a>(text: &'static str, rows: &'a [GroundRow]) -> Result<Sql<'a>> {
    let parts = rows.iter().map(|row| {
        let ground = row.ground.as_ref()?;
        Some((ground, ground.item.as_ref()?, ground.position?))
    });
    let parts: Vec<_> = parts
        .collect::<Option<_>>()
        .ok_or_else(|| Status::invalid_argument("a ground row lacks its item or position"))?;
    let grounds = || parts.iter().map(|&(ground, ..)| ground);
    let items = || parts.iter().map(|&(_, item, _)| item);
    let positions = || parts.iter().map(|&(.., position)| position);
    Ok(Sql::new(text)
        .column("id", items().map(|item| item.id))
        .column("map_id", rows.iter().map(|row| row.map_id))
        .column("region", rows.iter().map(|row| row.region))
        .column("x", positions().map(|at| at.x))
        .column("y", positions().map(|at| at.y))
        .column("z", positions().map(|at| at.z))
        .column("asset", items().map(|item| item.asset))
        .column("amount", items().map(|item| item.amount))
        .column("quality", items().map(|item| item.quality))
        .column("state", items().map(|item| &item.state))
        .column("dropped", grounds().map(|ground| ground.dropped))
        .column("since_ms", grounds().map(|ground| ground.since_ms))
        .column("moves", rows.iter().map(|row| row.moves)))
}

pub fn delete(ids: &[u64]) -> Option<Sql<'static>> {
    let ids: Vec<_> = ids.iter().map(|&id| id as i64).collect();
    (!ids.is_empty()).then(|| Sql::new("DELETE FROM ground_items WHERE id {in}($1)").bind(ids))
}

type Columns = (i64, i64, f32, f32, f32, i64, i64, i64, Vec<u8>, bool, i64, i64);

/// Reads each run of neighbouring regions as one range of the index, so that no page needs a sort.
pub async fn load(store: &Store, request: LoadGroundRequest) -> Result<LoadGroundResponse> {
    let set = request.regions.ok_or_else(|| Status::invalid_argument("regions is required"))?;
    let after = (request.after_region, request.after_item.min(i64::MAX as u64));
    let regions = Vec::from_iter(BTreeSet::from_iter(set.regions).split_off(&after.0));
    let mut reader = store.database.read().await?;
    let (mut ground, mut bytes) = (Vec::new(), 0);
    for run in regions.chunk_by(|region, next| region + 1 == *next) {
        let (after_region, after_item) = after.max((run[0], 0));
        // The casts are for SQLite, where an operator's `x = 5` stores an integer.
        let page = Sql::new(
            "SELECT id, region, CAST(x AS REAL), CAST(y AS REAL), CAST(z AS REAL), asset, amount, quality, state,
                    dropped, since_ms, moves
             FROM ground_items WHERE map_id = $1 AND (region, id) > ($2, $3) AND region BETWEEN $2 AND $4
             ORDER BY region, id LIMIT $5",
        );
        let page = page.bind(set.map_id).bind(after_region).bind(after_item).bind(run[run.len() - 1]);
        for columns in reader.query(page.bind((PAGE_ROWS - ground.len()) as u64)).await? {
            let row = row(set.map_id, columns);
            bytes += row.encoded_len();
            ground.push(row);
            if ground.len() == PAGE_ROWS || bytes >= PAGE_BYTES {
                return Ok(LoadGroundResponse { ground, more: true });
            }
        }
    }
    Ok(LoadGroundResponse { ground, more: false })
}

fn row(map_id: u32, columns: Columns) -> GroundRow {
    let (id, region, x, y, z, asset, amount, quality, state, dropped, since_ms, moves) = columns;
    let item = v1::Item {
        id: id as u64,
        asset: asset as u32,
        amount: amount as u32,
        quality: quality as u32,
        state: state.into(),
    };
    let position = Some(v1::Vector { x, y, z });
    let ground = v1::GroundItem { item: Some(item), position, dropped, since_ms: since_ms as u64 };
    GroundRow { map_id, region: region as u32, ground: Some(ground), moves: moves as u32 }
}
