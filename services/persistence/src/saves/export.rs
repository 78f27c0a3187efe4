//! Writes one snapshot of a map as save files.

use bytes::Bytes;
use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use tokio::{
    sync::{OwnedSemaphorePermit, mpsc},
    time,
};
use tonic::Status;
use worldkeep_api::{
    content::CHUNK_BYTES,
    internal::{ExportSaveResponse, RecordRow},
    names::SERVER_RECORD_PREFIX,
    v1,
};
use worldkeep_saves::{Export, File};

use super::StoredMap;
use crate::{
    Result, Store,
    database::{Sql, Transaction},
    entities,
    service::PIECE_TIMEOUT,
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
    Ok(send(store, store.host.compute(write).await?, place))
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

/// A task holds the files, so that it can let them go if the caller stalls.
fn send(store: &Store, Export { files, counts, warnings }: Export, place: OwnedSemaphorePermit) -> Pieces {
    let (sender, receiver) = mpsc::channel(1);
    let last = v1::ExportSaveResponse { piece: None, counts: Some(counts), warnings };
    store.host.spawn(async move {
        let _place = place;
        for piece in files.into_iter().flat_map(pieces).chain([last]) {
            if !matches!(time::timeout(PIECE_TIMEOUT, sender.send(piece)).await, Ok(Ok(()))) {
                return;
            }
        }
    });
    let next = async |receiver: Option<mpsc::Receiver<v1::ExportSaveResponse>>| {
        let mut receiver = receiver?;
        let Some(piece) = receiver.recv().await else {
            return Some((
                Err(Status::deadline_exceeded(format!("nothing was read for {PIECE_TIMEOUT:?}"))),
                None,
            ));
        };
        let receiver = piece.piece.is_some().then_some(receiver);
        Some((Ok(ExportSaveResponse { piece: Some(piece) }), receiver))
    };
    stream::unfold(Some(receiver), next).boxed()
}

fn pieces(File { path, bytes }: File) -> impl Iterator<Item = v1::ExportSaveResponse> {
    let bytes = Bytes::from(bytes);
    (0..bytes.len().max(1)).step_by(CHUNK_BYTES).map(move |start| {
        let chunk = bytes.slice(start..bytes.len().min(start + CHUNK_BYTES));
        v1::ExportSaveResponse {
            piece: Some(v1::FilePiece { path: path.clone(), chunk }),
            ..Default::default()
        }
    })
}
