//! The rows of barricades, structures and vehicles.

use std::collections::BTreeSet;

use tonic::Status;
use worldkeep_api::{
    internal::{EntityRow, LoadEntitiesRequest, LoadEntitiesResponse},
    v1,
};

use crate::{
    Result, Store,
    database::{Sql, Transaction},
};

const PAGE_ROWS: i64 = 4096;
const PAGE_BYTES: i64 = 1 << 20;

/// A statement that reads [`Columns`]. The casts are for SQLite, where an operator's `x = 5` stores an integer.
macro_rules! select_entities {
    ($rest:literal) => {
        Sql::new(concat!(
            "SELECT id, map_id, region, arriving, asset, vehicle, owner, ",
            "CAST(x AS REAL), CAST(y AS REAL), CAST(z AS REAL), body, storage FROM entities ",
            $rest
        ))
    };
}

type Columns = (i64, i64, i64, bool, i64, i64, String, f32, f32, f32, Vec<u8>, Vec<u8>);

async fn read(transaction: &mut Transaction, sql: Sql<'_>) -> Result<Vec<EntityRow>> {
    let row =
        |(id, map, region, arriving, asset, vehicle, owner, x, y, z, body, storage): Columns| EntityRow {
            id: id as u64,
            map_id: map as u32,
            region: region as u32,
            arriving,
            asset: asset as u32,
            vehicle: vehicle as u64,
            owner,
            position: Some(v1::Vector { x, y, z }),
            body: body.into(),
            storage: storage.into(),
        };
    Ok(transaction.query(sql).await?.into_iter().map(row).collect())
}

pub fn upsert(rows: &[EntityRow]) -> Sql<'_> {
    let positions = || rows.iter().map(|row| row.position.unwrap_or_default());
    Sql::new(
        "INSERT INTO entities (id, map_id, region, arriving, asset, vehicle, owner, x, y, z, body, storage)
         SELECT * FROM {rows} WHERE TRUE
         ON CONFLICT (id) DO UPDATE
         SET map_id = excluded.map_id, region = excluded.region, arriving = excluded.arriving,
             asset = excluded.asset, vehicle = excluded.vehicle, owner = excluded.owner,
             x = excluded.x, y = excluded.y, z = excluded.z, body = excluded.body, storage = excluded.storage",
    )
    .column("id", rows.iter().map(|row| row.id))
    .column("map_id", rows.iter().map(|row| row.map_id))
    .column("region", rows.iter().map(|row| row.region))
    .column("arriving", rows.iter().map(|row| row.arriving))
    .column("asset", rows.iter().map(|row| row.asset))
    .column("vehicle", rows.iter().map(|row| row.vehicle))
    .column("owner", rows.iter().map(|row| &row.owner))
    .column("x", positions().map(|at| at.x))
    .column("y", positions().map(|at| at.y))
    .column("z", positions().map(|at| at.z))
    .column("body", rows.iter().map(|row| &row.body))
    .column("storage", rows.iter().map(|row| &row.storage))
}

pub fn delete(ids: &[u64]) -> Option<Sql<'static>> {
    let ids: Vec<_> = ids.iter().map(|&id| id as i64).collect();
    (!ids.is_empty()).then(|| Sql::new("DELETE FROM entities WHERE id {in}($1)").bind(ids))
}

/// What a page holds so far.
#[derive(Default)]
struct Fill {
    rows: i64,
    bytes: i64,
}

impl Fill {
    fn is_full(&self) -> bool {
        self.rows >= PAGE_ROWS || self.bytes >= PAGE_BYTES
    }

    /// Adds them, unless the page is full already.
    fn admits(&mut self, rows: i64, bytes: i64) -> bool {
        let room = !self.is_full();
        if room {
            (self.rows, self.bytes) = (self.rows + rows, self.bytes + bytes);
        }
        room
    }
}

/// Reads each run of neighbouring regions as one range of the index. A full container is a thousand times
/// the size of a wall, so the sizes are read first.
pub async fn load(store: &Store, request: LoadEntitiesRequest) -> Result<LoadEntitiesResponse> {
    let set = request.regions.ok_or_else(|| Status::invalid_argument("regions is required"))?;
    let after = (request.after_region, request.after_entity.min(i64::MAX as u64));
    let regions = Vec::from_iter(BTreeSet::from_iter(set.regions).split_off(&after.0));
    let mut reader = store.database.read().await?;
    let (mut entities, mut fill) = (Vec::new(), Fill::default());
    for run in regions.chunk_by(|region, next| region + 1 == *next) {
        let (after_region, after_entity) = after.max((run[0], 0));
        let onward = |sql: Sql<'static>| sql.bind(set.map_id).bind(after_region).bind(after_entity);
        let sizes = onward(Sql::new(
            "SELECT region, id, CAST(length(body) + length(storage) AS BIGINT) FROM entities
             WHERE NOT arriving AND map_id = $1 AND (region, id) > ($2, $3) AND region BETWEEN $2 AND $4
             ORDER BY region, id LIMIT $5",
        ));
        let sizes: Vec<(i64, i64, i64)> =
            reader.query(sizes.bind(run[run.len() - 1]).bind(PAGE_ROWS - fill.rows)).await?;
        let fitting = sizes.into_iter().take_while(|&(.., bytes)| fill.admits(1, bytes));
        let Some((last_region, last_entity, _)) = fitting.last() else { continue };
        let rows = onward(select_entities!(
            "WHERE NOT arriving AND map_id = $1 AND (region, id) > ($2, $3) AND region BETWEEN $2 AND $4
               AND (region, id) <= ($4, $5)
             ORDER BY region, id"
        ));
        entities.extend(read(&mut reader, rows.bind(last_region).bind(last_entity)).await?);
        if fill.is_full() {
            break;
        }
    }
    Ok(LoadEntitiesResponse { entities, more: fill.is_full() })
}

/// What is arriving in the lease's regions, and whether some regions were left out. One statement reads all of
/// a region, so a vehicle never comes without what it carries.
pub async fn arrivals(transaction: &mut Transaction, lease: u64) -> Result<(Vec<EntityRow>, bool)> {
    // `arriving AND region < 4096` is the condition of the index. With the order and the limit, Postgres uses it
    // even if its statistics date from an import, when everything was arriving.
    let maps = Sql::new(
        "SELECT DISTINCT map_id FROM placements
         WHERE (SELECT id FROM entities WHERE arriving AND region < 4096 AND map_id = placements.map_id
                ORDER BY region, id LIMIT 1) IS NOT NULL
         ORDER BY map_id",
    );
    let (mut arrivals, mut fill) = (Vec::new(), Fill::default());
    for (map,) in transaction.query::<(i64,)>(maps).await? {
        let sizes = Sql::new(
            "SELECT region, entities, bytes FROM (
                 SELECT region, COUNT(*) AS entities, CAST(SUM(length(body) + length(storage)) AS BIGINT) AS bytes
                 FROM entities WHERE arriving AND region < 4096 AND map_id = $1 GROUP BY region) AS waiting
             WHERE (SELECT holder FROM regions WHERE map_id = $1 AND region = waiting.region) = $2
             ORDER BY region",
        );
        let waiting: Vec<(i64, i64, i64)> = transaction.query(sizes.bind(map).bind(lease)).await?;
        let fitting = waiting.iter().take_while(|&&(_, rows, bytes)| fill.admits(rows, bytes));
        let regions: Vec<_> = fitting.map(|&(region, ..)| region).collect();
        let more = regions.len() < waiting.len();
        if !regions.is_empty() {
            let rows = select_entities!(
                "WHERE arriving AND region < 4096 AND map_id = $1 AND region {in}($2) ORDER BY region, id"
            );
            arrivals.extend(read(transaction, rows.bind(map).bind(regions)).await?);
        }
        if more {
            return Ok((arrivals, true));
        }
    }
    Ok((arrivals, false))
}

/// Those of the entities that are in the map, without their contents.
pub async fn bodies(transaction: &mut Transaction, map: u32, ids: Vec<i64>) -> Result<Vec<EntityRow>> {
    let bodies =
        Sql::new("SELECT id, region, arriving, body FROM entities WHERE id {in}($2) AND map_id = $1");
    let rows: Vec<(i64, i64, bool, Vec<u8>)> = transaction.query(bodies.bind(map).bind(ids)).await?;
    let row = |(id, region, arriving, body): (i64, i64, bool, Vec<u8>)| EntityRow {
        id: id as u64,
        map_id: map,
        region: region as u32,
        arriving,
        body: body.into(),
        ..EntityRow::default()
    };
    Ok(rows.into_iter().map(row).collect())
}

/// Those of these entities that hold anything.
pub async fn containers(transaction: &mut Transaction, ids: &[u64]) -> Result<Vec<EntityRow>> {
    let ids: Vec<_> = ids.iter().map(|&id| id as i64).collect();
    read(transaction, select_entities!("WHERE id {in}($1) AND length(storage) > 0 ORDER BY id").bind(ids))
        .await
}

/// Every entity of a map, wherever it is, in order of id.
pub async fn of_map(snapshot: &mut Transaction, map: u32) -> Result<Vec<EntityRow>> {
    let mut entities = Vec::<EntityRow>::new();
    loop {
        let page = select_entities!("WHERE map_id = $1 AND id > $2 ORDER BY id LIMIT $3");
        let after = entities.last().map_or(0, |row| row.id);
        let page = read(snapshot, page.bind(map).bind(after).bind(PAGE_ROWS)).await?;
        if page.is_empty() {
            return Ok(entities);
        }
        entities.extend(page);
    }
}
