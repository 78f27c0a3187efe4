//! Sends an export's files to its caller, in pieces.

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
use worldkeep_api::{content::CHUNK_BYTES, v1};

use crate::{Result, Store, service::PIECE_TIMEOUT};

/// A task holds the pieces and `place`, so that it can let them go if the caller stalls.
pub fn send<T: Send + 'static>(
    store: &Store,
    pieces: Vec<T>,
    place: OwnedSemaphorePermit,
) -> BoxStream<'static, Result<T>> {
    let ((sender, receiver), count) = (mpsc::channel(1), pieces.len());
    store.host.spawn(async move {
        let _place = place;
        for piece in pieces {
            if !matches!(time::timeout(PIECE_TIMEOUT, sender.send(piece)).await, Ok(Ok(()))) {
                return;
            }
        }
    });
    let next = async |(mut receiver, left): (mpsc::Receiver<T>, usize)| {
        let left = left.checked_sub(1)?;
        let stalled = || Status::deadline_exceeded(format!("nothing was read for {PIECE_TIMEOUT:?}"));
        Some(match receiver.recv().await {
            Some(piece) => (Ok(piece), (receiver, left)),
            None => (Err(stalled()), (receiver, 0)),
        })
    };
    stream::unfold((receiver, count), next).boxed()
}

/// An empty file has one piece.
pub fn file_pieces(path: String, bytes: Vec<u8>) -> impl Iterator<Item = v1::FilePiece> {
    let bytes = Bytes::from(bytes);
    (0..bytes.len().max(1)).step_by(CHUNK_BYTES).map(move |start| v1::FilePiece {
        path: path.clone(),
        chunk: bytes.slice(start..bytes.len().min(start + CHUNK_BYTES)),
    })
}
