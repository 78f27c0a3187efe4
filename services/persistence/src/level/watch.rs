//! Holds the callers who wait for a map's next revision. One poll of the database serves every map.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use tokio::{
    sync::{Semaphore, oneshot},
    time,
};
use tonic::Status;
use worldkeep_api::routes::MapId;

use crate::{Database, Result, Store, database::Sql};

/// The longest that a replica takes to notice a step through another.
pub const LOOK_INTERVAL: Duration = Duration::from_millis(100);
const LOOK_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_WAIT: Duration = Duration::from_secs(30);
const MAX_CALLERS: usize = 65_536;

#[derive(Clone)]
pub struct LevelWatch {
    maps: Arc<Mutex<BTreeMap<MapId, Watched>>>,
    places: Arc<Semaphore>,
}

#[derive(Default)]
struct Watched {
    /// The last that was seen, which may be out of date. 0 if none was.
    revision: u64,
    waiting: Vec<Caller>,
}

struct Caller {
    known: u64,
    wake: oneshot::Sender<Result<()>>,
}

impl LevelWatch {
    pub fn start(store: &Store) -> Self {
        let watch = Self { maps: Arc::default(), places: Arc::new(Semaphore::new(MAX_CALLERS)) };
        store.host.spawn(watch.clone().run(store.database.clone()));
        watch
    }

    /// Notes a revision that this replica has committed or read. 0 means that there is no such map.
    pub fn saw(&self, map: MapId, revision: u64) {
        let mut maps = self.maps();
        let watched = maps.entry(map).or_default();
        watched.revision = revision;
        for caller in watched.waiting.extract_if(.., |caller| caller.known != revision || revision == 0) {
            let _ = caller.wake.send(Ok(()));
        }
        if revision == 0 {
            maps.remove(&map);
        }
    }

    /// Whether the map's revision may be another than `known`. False only after `wait`.
    pub async fn moves_from(&self, map: MapId, known: u64, wait: Duration) -> Result<bool> {
        let _place = self.places.try_acquire().map_err(|_| {
            Status::unavailable(format!(
                "{MAX_CALLERS} callers are waiting for edits already: try again later"
            ))
        })?;
        let (wake, woken) = oneshot::channel();
        {
            let mut maps = self.maps();
            let watched = maps.entry(map).or_default();
            // A caller who is ahead may have heard another replica, and waits for the next look.
            if watched.revision > known {
                return Ok(true);
            }
            watched.waiting.push(Caller { known, wake });
        }
        match time::timeout(wait.min(MAX_WAIT), woken).await {
            Ok(Ok(outcome)) => outcome.map(|()| true),
            Ok(Err(_)) => Err(Status::unavailable("persistence is stopping")),
            Err(_) => Ok(false),
        }
    }

    fn maps(&self) -> MutexGuard<'_, BTreeMap<MapId, Watched>> {
        self.maps.lock().expect("a panic ends the process")
    }

    async fn run(self, database: Database) {
        loop {
            time::sleep(LOOK_INTERVAL).await;
            let awaited = self.awaited();
            if awaited.is_empty() {
                continue;
            }
            let looked = time::timeout(LOOK_TIMEOUT, revisions(&database, &awaited)).await;
            match looked.unwrap_or_else(|_| Err(Status::unavailable("the database does not answer"))) {
                Ok(found) => {
                    awaited.iter().for_each(|map| self.saw(*map, found.get(map).copied().unwrap_or(0)))
                }
                Err(status) => self.fail_all(&status),
            }
        }
    }

    /// The maps that somebody still waits for.
    fn awaited(&self) -> Vec<MapId> {
        let mut maps = self.maps();
        maps.retain(|_, watched| {
            watched.waiting.retain(|caller| !caller.wake.is_closed());
            watched.revision != 0 || !watched.waiting.is_empty()
        });
        maps.iter().filter(|(_, watched)| !watched.waiting.is_empty()).map(|(&map, _)| map).collect()
    }

    fn fail_all(&self, status: &Status) {
        for caller in self.maps().values_mut().flat_map(|watched| watched.waiting.drain(..)) {
            let _ = caller.wake.send(Err(status.clone()));
        }
    }
}

async fn revisions(database: &Database, maps: &[MapId]) -> Result<BTreeMap<MapId, u64>> {
    let read = Sql::new("SELECT map_id, revision FROM levels WHERE map_id {in}($1)")
        .bind(maps.iter().map(|&map| i64::from(map)).collect::<Vec<_>>());
    let rows: Vec<(i64, i64)> = database.read().await?.query(read).await?;
    Ok(rows.into_iter().map(|(map, revision)| (map as MapId, revision as u64)).collect())
}
