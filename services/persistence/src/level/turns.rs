//! Keeps editors and followers from using the connections that shards' commits need.

use std::{array, time::Duration};

use tokio::{
    sync::{Mutex, MutexGuard, Semaphore, SemaphorePermit},
    time,
};
use tonic::Status;
use worldkeep_api::routes::MapId;

use crate::Result;

const MAX_WRITERS: usize = 3;
const MAX_READERS: usize = 3;
const MAX_WAITING_STEPS: usize = 1024;
/// Maps share this many queues, so that a step waits for its map's turn here and not on a connection.
const QUEUES: usize = 64;
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Turns {
    waiting_steps: Semaphore,
    queues: [Mutex<()>; QUEUES],
    writers: Semaphore,
    readers: Semaphore,
}

pub struct WriteTurn<'a> {
    _queue: MutexGuard<'a, ()>,
    _writer: SemaphorePermit<'a>,
}

impl Default for Turns {
    fn default() -> Self {
        Self {
            waiting_steps: Semaphore::new(MAX_WAITING_STEPS),
            queues: array::from_fn(|_| Mutex::new(())),
            writers: Semaphore::new(MAX_WRITERS),
            readers: Semaphore::new(MAX_READERS),
        }
    }
}

impl Turns {
    pub async fn to_write(&self, map: MapId) -> Result<WriteTurn<'_>> {
        let _waiting = self.waiting_steps.try_acquire().map_err(|_| busy())?;
        let turn = async {
            let _queue = self.queues[map as usize % QUEUES].lock().await;
            Ok(WriteTurn { _queue, _writer: self.writers.acquire().await.map_err(|_| busy())? })
        };
        time::timeout(PATIENCE, turn).await.map_err(|_| busy())?
    }

    pub async fn to_read(&self) -> Result<SemaphorePermit<'_>> {
        time::timeout(PATIENCE, self.readers.acquire()).await.ok().and_then(Result::ok).ok_or_else(busy)
    }
}

fn busy() -> Status {
    Status::unavailable("too many requests for level objects are waiting: try again later")
}
