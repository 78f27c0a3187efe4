//! The database: SQLite in memory, with the waits and failures of a server. One transaction runs at a time.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use rusqlite::{
    MAIN_DB, params_from_iter,
    types::{ToSqlOutput, ValueRef},
};
use tokio::{
    sync::{Notify, broadcast},
    time::{Instant, sleep, timeout_at},
};
use tonic::Status;
use worldkeep_persistence::{
    Access, Database,
    simulated::{self, Answer, Cell},
};

use crate::{
    model::{Model, Tables},
    network::{Name, Network},
};

/// The machine whose clock the database has.
pub const DATABASE: &str = "database";
/// How long a reader may keep others waiting. A real one keeps nobody.
const SNAPSHOT_PATIENCE: Duration = Duration::from_millis(200);

/// A point in a transaction that changes the world, at which a fault may strike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    BeforeCommit,
    BeforeReply,
}

#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    network: Network,
    model: Model,
    state: Mutex<State>,
    /// The tables that the open transaction has changed.
    changed: Arc<Mutex<Tables>>,
    free: Notify,
    moments: broadcast::Sender<(Moment, Name)>,
}

struct State {
    sqlite: rusqlite::Connection,
    /// The number of the open transaction, and when it is ended if another waits.
    open: Option<(u64, Instant)>,
    begun: u64,
    /// How many outages are going on.
    outages: u32,
    /// Of each hundred commits, so many report a failure; half of those have happened.
    doubtful_commits: u64,
}

impl Store {
    /// A copy of `image`, or with none an empty database.
    pub fn new(network: &Network, model: &Model, image: Option<&[u8]>) -> Self {
        let mut sqlite = rusqlite::Connection::open_in_memory().unwrap();
        match image {
            Some(image) => sqlite.deserialize_read_exact(MAIN_DB, image, image.len(), false).unwrap(),
            None => simulated::schema().for_each(|step| sqlite.execute_batch(step).unwrap()),
        }
        sqlite.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA locking_mode = EXCLUSIVE").unwrap();
        sqlite.set_prepared_statement_cache_capacity(256);
        let changed = Arc::new(Mutex::new(Tables::default()));
        let noted = changed.clone();
        sqlite.update_hook(Some(move |_, _: &str, table: &str, _| noted.lock().unwrap().add(table))).unwrap();
        Self(Arc::new(Shared {
            network: network.clone(),
            model: model.clone(),
            state: Mutex::new(State { sqlite, open: None, begun: 0, outages: 0, doubtful_commits: 0 }),
            changed,
            free: Notify::new(),
            moments: broadcast::channel(16).0,
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn image(&self) -> Vec<u8> {
        self.state().sqlite.serialize(MAIN_DB).unwrap().to_vec()
    }

    /// The database as one machine uses it.
    pub fn open(&self, machine: &str) -> Database {
        Database::simulated(Seat { store: self.clone(), machine: machine.into() })
    }

    /// Waits for such a moment, and returns the machine that is in it.
    pub async fn next(&self, wanted: Moment) -> Name {
        let mut moments = self.0.moments.subscribe();
        loop {
            if let Ok((moment, machine)) = moments.recv().await
                && moment == wanted
            {
                return machine;
            }
        }
    }

    pub fn stop(&self) {
        let mut state = self.state();
        state.outages += 1;
        self.roll_back(&mut state);
    }

    pub fn restart(&self) {
        self.state().outages -= 1;
    }

    pub fn set_doubtful_commits(&self, of_hundred: u64) {
        self.state().doubtful_commits = of_hundred;
    }

    fn roll_back(&self, state: &mut State) {
        if state.open.take().is_some() && !state.sqlite.is_autocommit() {
            state.run("ROLLBACK", &[]).unwrap();
        }
        *self.0.changed.lock().unwrap() = Tables::default();
        self.0.free.notify_waiters();
    }

    /// Waits until no transaction is open. One that has stalled is ended, as Postgres is told to.
    async fn when_free(&self) -> Result<MutexGuard<'_, State>, Status> {
        loop {
            let limit = {
                let mut state = self.state();
                match state.open {
                    _ if state.outages > 0 => return Err(gone()),
                    Some((_, limit)) if limit > Instant::now() => limit,
                    Some(_) => {
                        self.roll_back(&mut state);
                        return Ok(state);
                    }
                    None => return Ok(state),
                }
            };
            let _ = timeout_at(limit, self.0.free.notified()).await;
        }
    }
}

impl State {
    fn run(&self, text: &str, arguments: &[Cell]) -> rusqlite::Result<Answer> {
        let mut statement = self.sqlite.prepare_cached(text)?;
        let columns = statement.column_count();
        let rows = statement.query_map(params_from_iter(arguments.iter().map(argument)), |row| {
            (0..columns).map(|column| row.get_ref(column).map(cell)).collect()
        })?;
        Ok(Answer { rows: rows.collect::<Result<_, _>>()?, changed: self.sqlite.changes() })
    }
}

fn argument(cell: &Cell) -> ToSqlOutput<'_> {
    ToSqlOutput::Borrowed(match cell {
        Cell::Null => ValueRef::Null,
        Cell::Int(value) => ValueRef::Integer(*value),
        Cell::Real(value) => ValueRef::Real(*value),
        Cell::Text(value) => ValueRef::Text(value.as_bytes()),
        Cell::Bytes(value) => ValueRef::Blob(value),
    })
}

fn cell(value: ValueRef) -> Cell {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(value) => Cell::Int(value),
        ValueRef::Real(value) => Cell::Real(value),
        ValueRef::Text(value) => Cell::Text(String::from_utf8_lossy(value).into()),
        ValueRef::Blob(value) => Cell::Bytes(value.into()),
    }
}

fn gone() -> Status {
    Status::unavailable("the connection to the database broke")
}

#[derive(Clone)]
struct Seat {
    store: Store,
    machine: Name,
}

#[async_trait::async_trait]
impl simulated::Engine for Seat {
    async fn begin(&self, access: Access) -> Result<Box<dyn simulated::Connection>, Status> {
        let patience = match access {
            Access::Read => return Ok(Box::new(Session { seat: self.clone(), number: None })),
            Access::Snapshot => SNAPSHOT_PATIENCE,
            Access::Write { lease_period } => lease_period * 2 / 3,
        };
        let mut state = self.store.when_free().await?;
        state.run("BEGIN", &[]).unwrap();
        state.begun += 1;
        state.open = Some((state.begun, Instant::now() + patience));
        Ok(Box::new(Session { seat: self.clone(), number: Some(state.begun) }))
    }
}

struct Session {
    seat: Seat,
    /// Its transaction. With none, each statement stands alone.
    number: Option<u64>,
}

impl Session {
    /// An error if its transaction was ended.
    fn state(&self) -> Result<MutexGuard<'_, State>, Status> {
        let state = self.seat.store.state();
        if state.open.is_some_and(|(open, _)| Some(open) == self.number) { Ok(state) } else { Err(gone()) }
    }

    /// Lets other tasks run, and always if a fault waits for such a moment.
    async fn reach(&self, moment: Moment, changed: Tables) {
        let shared = &self.seat.store.0;
        let awaited = changed.any() && shared.moments.send((moment, self.seat.machine.clone())).is_ok();
        if awaited || shared.network.random(4) == 0 {
            sleep(Duration::from_millis(1)).await;
        }
    }
}

#[async_trait::async_trait]
impl simulated::Connection for Session {
    fn since_unix_epoch(&self) -> Duration {
        self.seat.store.0.network.wall_clock(DATABASE)
    }

    async fn run(&mut self, text: &str, arguments: &[Cell]) -> Result<Answer, Status> {
        let Shared { network, .. } = &*self.seat.store.0;
        if network.random(50) == 0 {
            sleep(Duration::from_millis(1)).await;
        }
        let state = if self.number.is_some() { self.state()? } else { self.seat.store.when_free().await? };
        state.run(text, arguments).map_err(|error| {
            network.fail(format!("the database refused a statement: {error}: {text}"));
            Status::invalid_argument(error.to_string())
        })
    }

    async fn commit(&mut self) -> Result<(), Status> {
        if self.number.is_none() {
            return Ok(());
        }
        let Shared { network, model, changed, .. } = &*self.seat.store.0;
        let changed = *changed.lock().unwrap();
        self.reach(Moment::BeforeCommit, changed).await;
        let doubtful = {
            let mut state = self.state()?;
            let doubtful = network.random(100) < state.doubtful_commits;
            if !doubtful || network.random(2) == 0 {
                state.run("COMMIT", &[]).unwrap();
                model.committed(&state.sqlite, changed).unwrap_or_else(|cause| network.fail(cause));
            }
            self.seat.store.roll_back(&mut state);
            doubtful
        };
        self.reach(Moment::BeforeReply, changed).await;
        if doubtful || self.seat.store.state().outages > 0 { Err(gone()) } else { Ok(()) }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Ok(mut state) = self.state() {
            self.seat.store.roll_back(&mut state);
        }
    }
}
