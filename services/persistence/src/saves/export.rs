//! Writes one snapshot of a map as save files.

use futures::stream::BoxStream;
use tokio::sync::OwnedSemaphorePermit;
use tonic::Status;
use worldkeep_api::{
    internal::{ExportSaveResponse, RecordRow},
    names::SERVER_RECORD_PREFIX,
    v1,
};
use worldkeep_saves::Export;

use super::StoredMap;
use crate::{
    Result, Store,
    database::{Sql, Transaction},
    downloads, entities,
};

const RECORDS_PER_PAGE: i64 = 512;

type Pieces = BoxStream<'static, Result<ExportSaveResponse>>;

/// Keeps `place` for as long as it keeps the files.
pub async fn export(
    store: &Store,
    request: v1::ExportSaveRequest,
    place: OwnedSemaphorePermit,
) -> Result<Pieces> {
    let mut snapshot = store.database.snapshot().await?;
    let map = StoredMap::read(&mut snapshot, &request.map).await?;
    let entities = entities::of_map(&mut snapshot, map.id).await?;
    let records = records(&mut snapshot, map.id).await?;
    drop(snapshot);
    let write = move || {
        let (content, unix_seconds) =
            (map.decode_content()?, (map.unix_ms / 1000).try_into().unwrap_or(u32::MAX));
        worldkeep_saves::write(
            &content,
            &request.map,
            &entities,
            &records,
            map.now,
            unix_seconds,
            request.keep_going,
        )
        .map_err(|error| Status::failed_precondition(error.to_string()))
    };
    Ok(downloads::send(store, pieces(store.host.compute(write).await?), place))
}

async fn records(snapshot: &mut Transaction, map_id: u32) -> Result<Vec<RecordRow>> {
    type Columns = (String, i64, f32, f32, f32, Vec<u8>);
    let row = |(player, version, x, y, z, record): Columns| {
        let position = Some(v1::Vector { x, y, z });
        RecordRow { player, map_id, version: version as u64, position, record: record.into() }
    };
    let mut records = Vec::<RecordRow>::new();
    loop {
        let page = Sql::new(
            "SELECT player, version, CAST(x AS REAL), CAST(y AS REAL), CAST(z AS REAL), record FROM players
             WHERE map_id = $1 AND player > $2 ORDER BY player LIMIT $3",
        );
        let after = records.last().map_or("", |row| &row.player);
        let page: Vec<Columns> = snapshot.query(page.bind(map_id).bind(after).bind(RECORDS_PER_PAGE)).await?;
        if page.is_empty() {
            records.retain(|row| !row.player.starts_with(SERVER_RECORD_PREFIX));
            return Ok(records);
        }
        records.extend(page.into_iter().map(row));
    }
}

fn pieces(Export { files, counts, warnings }: Export) -> Vec<ExportSaveResponse> {
    let files = files.into_iter().flat_map(|file| downloads::file_pieces(file.path, file.bytes));
    let pieces = files.map(|piece| v1::ExportSaveResponse { piece: Some(piece), ..Default::default() });
    let last = v1::ExportSaveResponse { piece: None, counts: Some(counts), warnings };
    pieces.chain([last]).map(|piece| ExportSaveResponse { piece: Some(piece) }).collect()
}
