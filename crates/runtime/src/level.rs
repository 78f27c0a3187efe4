//! Follows the level objects of maps: all of them first, and then each change in order.

use std::{collections::BTreeMap, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    time,
};
use tonic::Status;
use worldkeep_api::{internal, routes::MapId};

use crate::{
    Host,
    peers::{LevelClient, Outage, within},
};

/// Persistence holds a poll for this long, and answers as soon as it knows of a change.
const CHANGES_WAIT: Duration = Duration::from_secs(2);
/// A call that stays unanswered is tried again with twice the patience, since its answer may just be large.
const FIRST_PATIENCE: Duration = Duration::from_secs(4);
const MAX_PATIENCE: Duration = Duration::from_secs(64);
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const MAX_PAUSE: Duration = Duration::from_millis(400);
/// With this many updates unread, nothing more is asked for.
const UPDATES_WAITING: usize = 16;

/// A map's objects, exactly as they were in one revision.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub revision: u64,
    /// By id.
    pub rows: BTreeMap<u64, internal::ObjectRow>,
    /// The version of each region, by index. One that is not here has version 0.
    pub regions: BTreeMap<u32, u64>,
}

impl Snapshot {
    fn put(&mut self, rows: Vec<internal::ObjectRow>, regions: Vec<internal::ObjectRegion>) {
        self.rows.extend(rows.into_iter().filter_map(|row| Some((row.object.as_ref()?.id, row))));
        self.regions.extend(regions.into_iter().map(|region| (region.region, region.version)));
    }

    fn apply(&mut self, change: internal::ObjectChange) {
        self.revision = change.revision;
        for id in change.removed {
            self.rows.remove(&id);
        }
        self.put(change.rows, change.regions);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Update {
    /// Replaces all that was known of the map. It comes first, and may come again at any time.
    All(Snapshot),
    /// The revision after the last update's.
    Change(internal::ObjectChange),
}

/// Follows any number of maps, until it is dropped.
pub struct Follower {
    host: Host,
    client: LevelClient,
    runs: BTreeMap<MapId, Run>,
    runs_started: u64,
    sender: mpsc::Sender<(MapId, u64, Update)>,
    updates: mpsc::Receiver<(MapId, u64, Update)>,
}

struct Run {
    number: u64,
    timeline: u64,
    /// Dropping it ends the task.
    _alive: oneshot::Sender<()>,
}

impl Follower {
    pub fn new(host: Host, client: LevelClient) -> Self {
        let (sender, updates) = mpsc::channel(UPDATES_WAITING);
        Self { host, client, runs: BTreeMap::new(), runs_started: 0, sender, updates }
    }

    /// Starts to follow a map, unless it does so already on this timeline of the database. On another
    /// timeline, revisions mean something else, so it starts afresh.
    pub fn follow(&mut self, map: MapId, timeline: u64) {
        if self.runs.get(&map).is_some_and(|run| run.timeline == timeline) {
            return;
        }
        self.runs_started += 1;
        let (number, (alive, ended)) = (self.runs_started, oneshot::channel());
        self.runs.insert(map, Run { number, timeline, _alive: alive });
        let reader = Reader {
            client: self.client.clone(),
            map_id: map,
            run: number,
            updates: self.sender.clone(),
            outage: Outage::default(),
        };
        self.host.spawn(async move {
            tokio::select! {
                biased;
                _ = ended => {}
                () = reader.run() => {}
            }
        });
    }

    /// No update of the map comes after this.
    pub fn forget(&mut self, map: MapId) {
        self.runs.remove(&map);
    }

    /// The next update of any map. Nothing is lost if the wait is cancelled.
    pub async fn next(&mut self) -> (MapId, Update) {
        loop {
            let (map, number, update) = self.updates.recv().await.expect("it keeps a sender");
            if self.runs.get(&map).is_some_and(|run| run.number == number) {
                return (map, update);
            }
        }
    }
}

struct Reader {
    client: LevelClient,
    map_id: MapId,
    run: u64,
    updates: mpsc::Sender<(MapId, u64, Update)>,
    outage: Outage,
}

impl Reader {
    async fn run(mut self) {
        loop {
            if let Some(snapshot) = self.load().await {
                let mut revision = snapshot.revision;
                self.hand_over(Update::All(snapshot)).await;
                while let Some(changes) = self.changes_after(revision).await {
                    for change in changes {
                        revision = change.revision;
                        self.hand_over(Update::Change(change)).await;
                    }
                }
            }
            time::sleep(FIRST_PAUSE).await;
        }
    }

    async fn hand_over(&mut self, update: Update) {
        // Without a receiver the follower is gone, which ends this task too.
        let _ = self.updates.send((self.map_id, self.run, update)).await;
    }

    /// `None` if the objects were replaced meanwhile.
    async fn load(&mut self) -> Option<Snapshot> {
        let (mut snapshot, mut first_id) = (Snapshot::default(), 0);
        let newest = loop {
            let request = internal::LoadObjectsRequest { map_id: self.map_id, first_id };
            let page = self.ask(|mut client| async move { client.load_objects(request).await }).await;
            if first_id == 0 {
                snapshot.revision = page.revision;
            }
            snapshot.put(page.rows, page.regions);
            first_id = page.next_id;
            if first_id == 0 {
                break page.revision;
            }
        };
        while snapshot.revision < newest {
            for change in self.changes_after(snapshot.revision).await? {
                snapshot.apply(change);
            }
        }
        Some(snapshot)
    }

    /// `None` if all must be loaded afresh.
    async fn changes_after(&mut self, revision: u64) -> Option<Vec<internal::ObjectChange>> {
        let wait_ms = CHANGES_WAIT.as_millis() as u64;
        let request = internal::GetObjectChangesRequest { map_id: self.map_id, revision, wait_ms };
        let answer = self.ask(|mut client| async move { client.get_object_changes(request).await }).await;
        if answer.changes.is_empty() {
            // A server that is stopping answers at once.
            time::sleep(Duration::from_millis(2)).await;
        }
        let in_order = answer.changes.iter().zip(revision + 1..).all(|(change, due)| change.revision == due);
        (in_order && !answer.reload).then_some(answer.changes)
    }

    /// Repeats a call until it is answered.
    async fn ask<T, F>(&mut self, call: impl Fn(LevelClient) -> F) -> T
    where
        F: Future<Output = Result<tonic::Response<T>, Status>>,
    {
        const WHAT: &str = "follow a map's objects";
        let (mut patience, mut pause) = (FIRST_PATIENCE, FIRST_PAUSE);
        loop {
            let began = time::Instant::now();
            match within(patience, call(self.client.clone())).await {
                Ok(answer) => {
                    self.outage.ended(WHAT);
                    return answer;
                }
                // The map has ended, and the routes are about to say so.
                Err(status) if status.code() == tonic::Code::NotFound => {}
                Err(status) => self.outage.failed(WHAT, &status),
            }
            if began.elapsed() >= patience {
                patience = MAX_PATIENCE.min(patience * 2);
            }
            time::sleep(pause).await;
            pause = MAX_PAUSE.min(pause * 2);
        }
    }
}
