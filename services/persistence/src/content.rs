//! Storing and reading a map's content.

use std::collections::BTreeMap;

use futures::{StreamExt, stream::BoxStream};
use tonic::{Status, Streaming};
use worldkeep_api::{
    content::{self, CHUNK_BYTES, MAX_CONTENT_BYTES},
    internal::{ImportMapRequest, ImportMapResponse, LoadContentResponse},
    names, stored,
    v1::MapInfo,
};
use worldkeep_world::{
    content::Content,
    space::{Extent, RegionId},
};

use crate::{
    Planner, Result, Store,
    database::{Sql, Transaction},
    level::{self, LevelWatch},
    placement::CURVE,
    replanning::Replanning,
    service::next_piece,
};

/// How many loot points each region has, if it has any.
type Weights = BTreeMap<RegionId, u32>;

struct Received {
    name: String,
    replace_objects: bool,
    bytes: Vec<u8>,
}

pub async fn import(
    planner: &Planner,
    levels: &LevelWatch,
    pieces: Streaming<ImportMapRequest>,
) -> Result<ImportMapResponse> {
    let Received { name, replace_objects, bytes } = receive(pieces).await?;
    let checked = check(planner, bytes).await?;

    let mut transaction = planner.write().await?;
    let (map, version) = next_version(&mut transaction, &name, checked.pieces()).await?;
    let instance = Sql::new("SELECT map_id FROM instances WHERE map_id = $1").bind(map);
    if version == 1 {
        transaction.execute_together(new_world(map, Extent::WORLD)).await?;
    } else if transaction.optional::<(i64,)>(instance).await?.is_some() {
        return Err(Status::failed_precondition(format!("{name} is an instance: choose another name")));
    }
    let imported = write(&mut transaction, map, checked, replace_objects).await?;
    // Last, so that a large import does not hold up shards that join or fail.
    Replanning::within(planner, transaction).await?.commit_import(map as u32).await?;
    levels.saw(map as u32, imported.revision);
    tracing::info!(map = name, version, "imported a map");
    let map = Some(MapInfo { id: map as u32, name, content_version: version as u64, home_map_id: 0 });
    Ok(ImportMapResponse { map, warnings: imported.warnings })
}

/// Replaces the content of a map whose row this transaction has locked.
pub async fn write(
    transaction: &mut Transaction,
    map: i64,
    Checked { weights, spawns, level, bytes }: Checked,
    replace_objects: bool,
) -> Result<level::Imported> {
    let old = ["DELETE FROM map_content WHERE map_id = $1", "DELETE FROM region_weights WHERE map_id = $1"];
    transaction.execute_together(old.map(|text| Sql::new(text).bind(map)).into()).await?;
    for (piece, chunk) in (0_i64..).zip(bytes.chunks(CHUNK_BYTES)) {
        let insert = Sql::new("INSERT INTO map_content (map_id, piece, bytes) VALUES ($1, $2, $3)");
        transaction.execute(insert.bind(map).bind(piece).bind(chunk)).await?;
    }
    let insert =
        Sql::new("INSERT INTO region_weights (map_id, region, loot_points) SELECT $1, given.* FROM {rows}")
            .bind(map)
            .column("region", weights.keys().map(|region| region.index()))
            .column("loot_points", weights.values().copied());
    let spawns = Sql::new("UPDATE maps SET spawns = $2 WHERE id = $1").bind(map).bind(&spawns[..]);
    transaction.execute_together(vec![insert, spawns]).await?;
    level::import(transaction, map as u32, level, replace_objects).await
}

async fn receive(mut pieces: Streaming<ImportMapRequest>) -> Result<Received> {
    let first = next_piece(&mut pieces).await?.and_then(|request| request.piece);
    let first = first.ok_or_else(|| Status::invalid_argument("the import is empty"))?;
    names::check_map(&first.name).map_err(|error| Status::invalid_argument(error.to_string()))?;
    let total = first.total_bytes;
    if total > MAX_CONTENT_BYTES as u64 {
        let limit = MAX_CONTENT_BYTES >> 20;
        return Err(Status::invalid_argument(format!(
            "the map has {total} bytes, but the limit is {limit} MiB"
        )));
    }
    let mut bytes = Vec::with_capacity(total as usize);
    let mut next = Some(first.chunk);
    while let Some(chunk) = next {
        if (bytes.len() + chunk.len()) as u64 > total {
            return Err(Status::invalid_argument(format!(
                "the import is longer than its stated {total} bytes"
            )));
        }
        bytes.extend_from_slice(&chunk);
        next = next_piece(&mut pieces).await?.map(|request| request.piece.unwrap_or_default().chunk);
    }
    if bytes.len() as u64 != total {
        return Err(Status::invalid_argument(format!(
            "the import ended after {} of {total} bytes",
            bytes.len()
        )));
    }
    Ok(Received { name: first.name, replace_objects: first.replace_objects, bytes })
}

/// An upload that every shard can load, parted into what is stored of it.
pub struct Checked {
    weights: Weights,
    spawns: Vec<u8>,
    level: level::Upload,
    bytes: Vec<u8>,
}

impl Checked {
    pub fn pieces(&self) -> u64 {
        self.bytes.len().div_ceil(CHUNK_BYTES) as u64
    }
}

pub async fn check(store: &Store, bytes: Vec<u8>) -> Result<Checked> {
    store.host.compute(move || prepare(bytes)).await
}

fn prepare(bytes: Vec<u8>) -> Result<Checked> {
    let mut content = content::decode(&bytes).map_err(|error| Status::invalid_argument(error.to_string()))?;
    drop(bytes);
    content.check().map_err(|error| Status::invalid_argument(error.to_string()))?;
    let mut weights = Weights::new();
    for region in content.loot_points.iter().filter_map(|point| RegionId::containing(point.position)) {
        *weights.entry(region).or_default() += 1;
    }
    let level = level::Upload::take_from(&mut content)?;
    Ok(Checked { weights, spawns: stored::encode_spawns(&content), level, bytes: content::encode(&content) })
}

/// The map's id and new content version. Its row stays locked against other imports.
async fn next_version(transaction: &mut Transaction, name: &str, pieces: u64) -> Result<(i64, i64)> {
    // The update comes first because an insert uses up an id, even when it conflicts.
    let update = Sql::new(
        "UPDATE maps SET content_version = content_version + 1, content_pieces = $2 WHERE name = $1
         RETURNING id, content_version",
    );
    if let Some(known) = transaction.optional(update.bind(name).bind(pieces)).await? {
        return Ok(known);
    }
    let insert = Sql::new(
        "INSERT INTO maps (name, content_version, content_pieces) VALUES ($1, 1, $2)
         ON CONFLICT (name) DO UPDATE SET content_version = maps.content_version + 1, content_pieces = $2
         RETURNING id, content_version",
    );
    transaction.one(insert.bind(name).bind(pieces)).await
}

pub fn new_world(map: i64, extent: Extent) -> Vec<Sql<'static>> {
    let along_curve = || (0_u64..).zip(CURVE.iter()).filter(|&(_, &region)| extent.contains(region));
    let clock = Sql::new("INSERT INTO map_clocks (map_id, time_ms, advanced_unix_ms) VALUES ($1, 0, {now})");
    let regions = Sql::new("INSERT INTO regions (map_id, region, curve) SELECT $1, given.* FROM {rows}")
        .column("region", along_curve().map(|(_, region)| region.index()))
        .column("curve", along_curve().map(|(position, _)| position));
    vec![clock.bind(map), regions.bind(map)]
}

/// All of a map's content, for [`decode_stored`].
pub async fn read(snapshot: &mut Transaction, map: u32) -> Result<Vec<u8>> {
    let pieces = Sql::new("SELECT bytes FROM map_content WHERE map_id = $1 ORDER BY piece");
    let mut content = Vec::new();
    for (piece,) in snapshot.query::<(Vec<u8>,)>(pieces.bind(map)).await? {
        content.extend_from_slice(&piece);
    }
    Ok(content)
}

pub fn decode_stored(bytes: &[u8]) -> Result<Content> {
    content::decode(bytes).map_err(|error| Status::failed_precondition(error.to_string()))
}

/// Reads a piece at a time, so that a slow caller holds neither memory nor a connection.
pub async fn load(store: Store, map: u32) -> Result<BoxStream<'static, Result<LoadContentResponse>>> {
    let current = Sql::new("SELECT content_version, content_pieces FROM maps WHERE id = $1").bind(map);
    let current: Option<(i64, i64)> = store.database.read().await?.optional(current).await?;
    let (version, pieces) = current.ok_or_else(|| Status::not_found(format!("there is no map {map}")))?;
    Ok(futures::stream::iter(0..pieces)
        .then(move |piece| load_piece(store.clone(), map, version, piece))
        .boxed())
}

async fn load_piece(store: Store, map: u32, version: i64, piece: i64) -> Result<LoadContentResponse> {
    let read = Sql::new(
        "SELECT bytes FROM map_content JOIN maps ON id = map_id WHERE map_id = $1 AND content_version = $2 AND piece = $3",
    );
    let found: Option<(Vec<u8>,)> =
        store.database.read().await?.optional(read.bind(map).bind(version).bind(piece)).await?;
    let (chunk,) =
        found.ok_or_else(|| Status::unavailable("the map was imported again while it was being read"))?;
    Ok(LoadContentResponse { content_version: version as u64, chunk: chunk.into() })
}
