//! Destroys what lies and stands on a map that has ended. Rows go in the transaction that has their ledger
//! row, so the audit is clean at every moment.

use worldkeep_api::{
    internal::{Cause, DamagedRow, LedgerEntry, LedgerMove, LedgerPlace, ledger_place::Kind},
    routes::MapId,
    stored,
    v1::Vector,
};

use crate::{
    Result,
    database::{Sql, Transaction},
    entities, ground, set_aside,
};

const PAGE_ROWS: i64 = 2048;
const PAGE_BYTES: i64 = 1 << 20;

/// One for each index of the table, so that no page reads other maps' rows.
const ENTITY_SIZES: [&str; 3] = [
    "SELECT id, CAST(length(body) + length(storage) AS BIGINT) FROM entities
     WHERE NOT arriving AND map_id = $1 ORDER BY region, id LIMIT $2",
    "SELECT id, CAST(length(body) + length(storage) AS BIGINT) FROM entities
     WHERE arriving AND region < 4096 AND map_id = $1 ORDER BY region, id LIMIT $2",
    "SELECT id, CAST(length(body) + length(storage) AS BIGINT) FROM entities
     WHERE arriving AND region = 4096 AND map_id = $1 ORDER BY id LIMIT $2",
];

/// False if nothing was left.
pub async fn destroy_page(transaction: &mut Transaction, map: MapId) -> Result<bool> {
    let mut moves = remove_ground(transaction, map).await?;
    if moves.is_empty() {
        match remove_entities(transaction, map).await? {
            Some(contents) => moves = contents,
            None => return Ok(false),
        }
    }
    if !moves.is_empty() {
        write_ledger(transaction, map, moves).await?;
    }
    Ok(true)
}

async fn remove_ground(transaction: &mut Transaction, map: MapId) -> Result<Vec<LedgerMove>> {
    let page = Sql::new(
        "SELECT id, CAST(x AS REAL), CAST(y AS REAL), CAST(z AS REAL), asset, amount, moves
         FROM ground_items WHERE map_id = $1 ORDER BY region, id LIMIT $2",
    );
    let destroy = |(id, x, y, z, asset, amount, moves): (i64, f32, f32, f32, i64, i64, i64)| {
        destruction(id as u64, asset as u32, amount as u32, moves as u32, Kind::Ground(Vector { x, y, z }))
    };
    let moves =
        Vec::from_iter(transaction.query(page.bind(map).bind(PAGE_ROWS)).await?.into_iter().map(destroy));
    let ids: Vec<u64> = moves.iter().map(|step| step.item).collect();
    transaction.execute_together(Vec::from_iter(ground::delete(&ids))).await?;
    Ok(moves)
}

/// What they held; `None` if there were none. A container that cannot be read is set aside with its items.
async fn remove_entities(transaction: &mut Transaction, map: MapId) -> Result<Option<Vec<LedgerMove>>> {
    let mut sizes: Vec<(i64, i64)> = Vec::new();
    for text in ENTITY_SIZES {
        if sizes.is_empty() {
            sizes = transaction.query(Sql::new(text).bind(map).bind(PAGE_ROWS)).await?;
        }
    }
    let mut bytes = 0;
    let fits = |&(_, size): &(i64, i64)| {
        bytes += size;
        bytes - size < PAGE_BYTES
    };
    let ids: Vec<u64> = sizes.into_iter().take_while(fits).map(|(id, _)| id as u64).collect();
    let Some(delete) = entities::delete(&ids) else { return Ok(None) };
    let (mut moves, mut damaged) = (Vec::new(), Vec::new());
    for row in entities::containers(transaction, &ids).await? {
        match stored::decode_storage(&row.storage) {
            Ok(page) => moves.extend(page.items.into_iter().map(|placed| placed.item).map(|item| {
                destruction(item.id.0, item.asset.0, item.amount, item.moves, Kind::Container(row.id))
            })),
            Err(error) => damaged.push(DamagedRow { row: Some(row), cause: error.to_string() }),
        }
    }
    transaction.execute_together(vec![delete, set_aside::damaged(&damaged)?]).await?;
    Ok(Some(moves))
}

fn destruction(item: u64, asset: u32, amount: u32, moves: u32, place: Kind) -> LedgerMove {
    LedgerMove {
        item,
        number: moves.saturating_add(1),
        asset,
        amount_before: amount,
        amount: 0,
        from: Some(LedgerPlace { kind: Some(place) }),
        to: None,
        cause: Cause::MapEnded.into(),
    }
}

async fn write_ledger(transaction: &mut Transaction, map_id: MapId, moves: Vec<LedgerMove>) -> Result<()> {
    let count = Sql::new(
        "UPDATE endings SET destroyed_items = destroyed_items + $2 WHERE map_id = $1 RETURNING time_ms",
    );
    let (time_ms,): (i64,) = transaction.one(count.bind(map_id).bind(moves.len() as u64)).await?;
    let time_ms = time_ms as u64;
    let entries = stored::encode_ledger(vec![LedgerEntry { map_id, time_ms, moves, ..Default::default() }]);
    let insert = Sql::new("INSERT INTO ledger (written_unix_ms, entries) VALUES ({now}, $1)").bind(&entries);
    transaction.execute(insert).await.map(drop)
}
