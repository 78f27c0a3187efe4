//! Writes one snapshot of a map's objects as the game's files.

use futures::stream::BoxStream;
use tokio::sync::OwnedSemaphorePermit;
use tonic::Status;
use worldkeep_api::{internal::ExportMapResponse, routes::MapId, stored::decode_level, v1};
use worldkeep_formats::export::{self, Export, Level, Options};
use worldkeep_world::{content::LevelFiles, editing::Row};

use super::{damaged, head::Head, rows};
use crate::{Result, Store, content, database::Sql, downloads};

/// There may be a warning for each object, which would be too much for one message.
const WARNINGS_PER_PIECE: usize = 2000;

/// Keeps `place` for as long as it keeps the files.
pub async fn export(
    store: &Store,
    map: MapId,
    request: v1::ExportMapRequest,
    place: OwnedSemaphorePermit,
) -> Result<BoxStream<'static, Result<ExportMapResponse>>> {
    let mut snapshot = store.database.snapshot().await?;
    let head = Head::read(&mut snapshot, map).await?;
    let (files,): (Vec<u8>,) =
        snapshot.one(Sql::new("SELECT files FROM level_files WHERE map_id = $1").bind(map)).await?;
    let content = content::read(&mut snapshot, map).await?;
    let present = |row: Row| row.entry.filter(|entry| !entry.dormant).map(|entry| entry.object);
    let objects = rows::all_from(&mut snapshot, map, 0, present).await?;
    drop(snapshot);

    // The file's own counter may be below its ids, and is written back until an object is added.
    let next_id = head.counters.next_object_id;
    let counter = (next_id != head.imported_next_id).then(|| next_id.try_into().unwrap_or(u32::MAX));
    let v1::ExportMapRequest { newest_version, drop_missing, keep_going, .. } = request;
    let write = move || {
        let files: LevelFiles =
            decode_level(&files).map_err(|error| damaged("the map's file headers", error))?;
        let catalogue = content::decode_stored(&content)?.catalogue;
        let level = Level { files: &files, catalogue: &catalogue, counter, objects: &objects };
        export::write(level, Options { newest_version, drop_missing, keep_going })
            .map_err(|unfit| Status::failed_precondition(unfit.to_string()))
    };
    Ok(downloads::send(store, pieces(store.host.compute(write).await?), place))
}

fn pieces(Export { files, mut warnings, objects, buildables }: Export) -> Vec<ExportMapResponse> {
    let with = |piece| v1::ExportMapResponse { piece: Some(piece), ..Default::default() };
    let no_bytes = files.last().map(|file| v1::FilePiece { path: file.path.into(), ..Default::default() });
    let mut pieces: Vec<_> = files
        .into_iter()
        .flat_map(|file| downloads::file_pieces(file.path.into(), file.bytes))
        .map(with)
        .collect();
    let last_warnings = warnings.split_off(warnings.len().saturating_sub(WARNINGS_PER_PIECE));
    pieces.extend(warnings.chunks(WARNINGS_PER_PIECE).map(|warnings| v1::ExportMapResponse {
        piece: no_bytes.clone(),
        warnings: warnings.into(),
        ..Default::default()
    }));
    pieces.push(v1::ExportMapResponse { piece: None, warnings: last_warnings, objects, buildables });
    pieces.into_iter().map(|piece| ExportMapResponse { piece: Some(piece) }).collect()
}
