//! Gathers the pieces of a save into its files.

use std::collections::BTreeSet;

use tonic::{Status, Streaming};
use worldkeep_api::{internal::ImportSaveRequest, v1};
use worldkeep_saves::File;

use crate::{Result, service::next_piece};

const MAX_SAVE_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 250_000;
const MAX_PATH_BYTES: usize = 512;

/// Reads the first piece, which names the map and states the size.
pub async fn begin(pieces: &mut Streaming<ImportSaveRequest>) -> Result<v1::ImportSaveRequest> {
    let first = next_piece(pieces).await?.and_then(|request| request.piece);
    let first = first.ok_or_else(|| Status::invalid_argument("the import is empty"))?;
    if first.total_bytes > MAX_SAVE_BYTES {
        let (total, limit) = (first.total_bytes, MAX_SAVE_BYTES >> 20);
        return Err(Status::invalid_argument(format!(
            "the save has {total} bytes, but the limit is {limit} MiB"
        )));
    }
    Ok(first)
}

pub async fn files(
    first: &v1::ImportSaveRequest,
    mut pieces: Streaming<ImportSaveRequest>,
) -> Result<Vec<File>> {
    let (mut files, mut received, total) = (Files::default(), 0, first.total_bytes);
    let mut next = Some(first.clone());
    while let Some(request) = next {
        if let Some(piece) = request.piece {
            received += piece.chunk.len() as u64;
            if received > total {
                return Err(Status::invalid_argument(format!(
                    "the import is longer than its stated {total} bytes"
                )));
            }
            files.add(piece).map_err(Status::invalid_argument)?;
        }
        next = next_piece(&mut pieces).await?.map(|request| request.piece.unwrap_or_default());
    }
    if received != total {
        return Err(Status::invalid_argument(format!("the import ended after {received} of {total} bytes")));
    }
    Ok(files.files)
}

#[derive(Default)]
struct Files {
    files: Vec<File>,
    paths: BTreeSet<String>,
}

impl Files {
    fn add(&mut self, v1::FilePiece { path, chunk }: v1::FilePiece) -> Result<(), String> {
        if let Some(file) = self.files.last_mut().filter(|file| file.path == path) {
            file.bytes.extend_from_slice(&chunk);
            return Ok(());
        }
        if path.is_empty() || path.len() > MAX_PATH_BYTES {
            return Err(format!("a path must be 1 to {MAX_PATH_BYTES} bytes long, not {}", path.len()));
        }
        if self.files.len() == MAX_FILES {
            return Err(format!("a save may have at most {MAX_FILES} files"));
        }
        if !self.paths.insert(path.clone()) {
            return Err(format!("the pieces of {path:?} do not follow each other"));
        }
        self.files.push(File { path, bytes: chunk.into() });
        Ok(())
    }
}
