//! The SQLite side. There is one writer at a time, so rows need no locks.

use std::{ops::Range, path::Path, sync::Arc, time::Duration};

use futures::executor::block_on;
use sqlx::{
    Arguments, AssertSqlSafe, ConnectOptions, Connection, Sqlite, SqliteConnection, SqlitePool,
    error::{BoxDynError, DatabaseError},
    pool::PoolConnection,
    sqlite::{
        SqliteArguments, SqliteConnectOptions, SqliteError, SqliteJournalMode, SqlitePoolOptions,
        SqliteSynchronous,
    },
};
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    time,
};
use worldkeep_runtime::Host;

use super::{
    Access, OpenError, Row, migrations,
    sql::{Piece, Sql, Value},
};

const READ_CONNECTIONS: u32 = 6;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);
/// `{rows}` is sent in parts whose sizes are powers of two up to this, so that few statements are prepared.
const MAX_ROWS_PER_STATEMENT: usize = 256;
const PREPARED_STATEMENTS: usize = 256;
const OPEN_ATTEMPTS: u32 = 50;
const OPEN_RETRY_DELAY: Duration = Duration::from_millis(100);

const SQLITE_BUSY: u8 = 5;
const SQLITE_TOOBIG: u8 = 18;
const SQLITE_CONSTRAINT: u8 = 19;
const SQLITE_MISMATCH: u8 = 20;

#[derive(Clone)]
pub struct Database {
    host: Host,
    storage: Storage,
}

#[derive(Clone)]
enum Storage {
    File {
        writer: SqlitePool,
        readers: SqlitePool,
    },
    /// For the simulator. Each call blocks until sqlx's thread has answered, so that the runtime is never
    /// woken from another thread, and a seed replays exactly.
    Memory(Arc<Mutex<SqliteConnection>>),
}

fn options() -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .statement_cache_capacity(PREPARED_STATEMENTS)
        .row_buffer_size(1024)
        .disable_statement_logging()
}

impl Database {
    pub async fn open_file(path: &str, host: &Host) -> Result<Self, OpenError> {
        let unreachable =
            |cause: String| OpenError::Unreachable { place: format!("the SQLite file {path:?}"), cause };
        // An absolute path is never taken for one of SQLite's `file:` URIs.
        let file = std::path::absolute(Path::new(path)).map_err(|error| unreachable(error.to_string()))?;
        let reading = options().filename(file);
        let writing = (reading.clone().create_if_missing(true))
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // On macOS, a plain fsync leaves the data in the drive's cache.
            .pragma("fullfsync", "ON")
            .pragma("cache_size", "-65536");
        let mut connection = connect(&writing).await.map_err(|error| unreachable(error.to_string()))?;
        migrate(&mut connection).await?;
        connection.close().await.map_err(migrations::explain)?;
        let pool = |connections| {
            SqlitePoolOptions::new()
                .max_connections(connections)
                .acquire_timeout(ACQUIRE_TIMEOUT)
                .test_before_acquire(false)
                .idle_timeout(None)
                .max_lifetime(None)
        };
        let writer = pool(1).connect_lazy_with(writing);
        let readers = pool(READ_CONNECTIONS).connect_lazy_with(reading.pragma("query_only", "ON"));
        Ok(Self { host: host.clone(), storage: Storage::File { writer, readers } })
    }

    pub fn open_memory(host: &Host) -> Result<Self, OpenError> {
        let mut connection = block_on(options().in_memory(true).connect()).map_err(|error| {
            OpenError::Unreachable { place: "SQLite in memory".into(), cause: error.to_string() }
        })?;
        block_on(migrate(&mut connection))?;
        Ok(Self { host: host.clone(), storage: Storage::Memory(Arc::new(Mutex::new(connection))) })
    }

    pub async fn begin(&self, access: Access) -> sqlx::Result<Session> {
        let link = match (&self.storage, access) {
            (Storage::File { readers, .. }, Access::Read) => Link::Plain(readers.acquire().await?),
            (Storage::File { readers, .. }, Access::Snapshot) => Link::Transaction(readers.begin().await?),
            (Storage::File { writer, .. }, Access::Write { .. }) => {
                Link::Transaction(writer.begin_with("BEGIN IMMEDIATE").await?)
            }
            (Storage::Memory(connection), _) => {
                let mut link = Exclusive { connection: connection.clone().lock_owned().await, open: false };
                if let Access::Write { .. } = access {
                    link.run("BEGIN")?;
                    link.open = true;
                }
                Link::Memory(link)
            }
        };
        Ok(Session { host: self.host.clone(), link })
    }
}

/// Two processes that turn a new file to WAL at once get SQLITE_BUSY without SQLite's own waiting.
async fn connect(options: &SqliteConnectOptions) -> sqlx::Result<SqliteConnection> {
    for _ in 1..OPEN_ATTEMPTS {
        match options.connect().await {
            Err(sqlx::Error::Database(error)) if primary_code(&*error) == Some(SQLITE_BUSY) => {
                time::sleep(OPEN_RETRY_DELAY).await;
            }
            result => return result,
        }
    }
    options.connect().await
}

/// sqlx takes no lock for SQLite's migrations, so one write transaction holds them all.
pub async fn migrate(connection: &mut SqliteConnection) -> Result<(), OpenError> {
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await.map_err(migrations::explain)?;
    let migrator = migrations::migrator(|step| step.sqlite);
    migrator.run_direct(None, &mut *transaction, false).await.map_err(migrations::explain)?;
    transaction.commit().await.map_err(migrations::explain)
}

fn primary_code(error: &dyn DatabaseError) -> Option<u8> {
    let extended: i32 = error.try_downcast_ref::<SqliteError>()?.code()?.parse().ok()?;
    Some(extended as u8)
}

pub fn is_lasting(error: &dyn DatabaseError) -> bool {
    matches!(primary_code(error), Some(SQLITE_TOOBIG | SQLITE_CONSTRAINT | SQLITE_MISMATCH))
}

pub struct Session {
    host: Host,
    link: Link,
}

enum Link {
    Plain(PoolConnection<Sqlite>),
    Transaction(sqlx::Transaction<'static, Sqlite>),
    Memory(Exclusive),
}

/// The one connection of a database in memory.
struct Exclusive {
    connection: OwnedMutexGuard<SqliteConnection>,
    /// Whether a transaction is open.
    open: bool,
}

impl Exclusive {
    fn run(&mut self, statement: &'static str) -> sqlx::Result<()> {
        block_on(sqlx::query(statement).execute(&mut *self.connection)).map(drop)
    }
}

impl Drop for Exclusive {
    fn drop(&mut self) {
        if self.open {
            // This fails only where an error has made SQLite roll back by itself.
            let _ = self.run("ROLLBACK");
        }
    }
}

impl Session {
    pub async fn query<R: Row>(&mut self, sql: &Sql<'_>) -> sqlx::Result<Vec<R>> {
        let (mut found, now_ms) = (Vec::new(), self.now_ms());
        for rows in parts(sql) {
            let (text, arguments) = render(sql, rows, now_ms).map_err(sqlx::Error::Encode)?;
            let query = sqlx::query_as_with::<_, R, _>(AssertSqlSafe(text), arguments);
            found.extend(match &mut self.link {
                Link::Plain(connection) => query.fetch_all(&mut **connection).await?,
                Link::Transaction(transaction) => query.fetch_all(&mut **transaction).await?,
                Link::Memory(link) => block_on(query.fetch_all(&mut *link.connection))?,
            });
        }
        Ok(found)
    }

    /// Returns how many rows each statement changed.
    pub async fn execute(&mut self, statements: &[Sql<'_>]) -> sqlx::Result<Vec<u64>> {
        let (mut counts, now_ms) = (vec![0; statements.len()], self.now_ms());
        for (sql, count) in statements.iter().zip(&mut counts) {
            for rows in parts(sql) {
                let (text, arguments) = render(sql, rows, now_ms).map_err(sqlx::Error::Encode)?;
                let query = sqlx::query_with(AssertSqlSafe(text), arguments);
                let done = match &mut self.link {
                    Link::Plain(connection) => query.execute(&mut **connection).await?,
                    Link::Transaction(transaction) => query.execute(&mut **transaction).await?,
                    Link::Memory(link) => block_on(query.execute(&mut *link.connection))?,
                };
                *count += done.rows_affected();
            }
        }
        Ok(counts)
    }

    pub async fn commit(self) -> sqlx::Result<()> {
        match self.link {
            Link::Transaction(transaction) => transaction.commit().await,
            Link::Memory(mut link) if link.open => link.run("COMMIT").map(|()| link.open = false),
            Link::Plain(_) | Link::Memory(_) => Ok(()),
        }
    }

    fn now_ms(&self) -> i64 {
        self.host.since_unix_epoch().as_millis() as i64
    }
}

/// The rows for each run of a statement. One without `{rows}` runs once.
pub fn parts(sql: &Sql<'_>) -> impl Iterator<Item = Range<usize>> + use<> {
    let (mut start, end) = (0, sql.rows().unwrap_or(1));
    std::iter::from_fn(move || {
        let length = MAX_ROWS_PER_STATEMENT.min(1 << (end - start).checked_ilog2()?);
        start += length;
        Some(start - length..start)
    })
}

fn render(sql: &Sql<'_>, rows: Range<usize>, now_ms: i64) -> Result<(String, SqliteArguments), BoxDynError> {
    let (mut arguments, mut failure) = (SqliteArguments::default(), None);
    let text = write_text(sql, rows, now_ms, |value| {
        let added = match value {
            Value::Int(value) => arguments.add(value),
            Value::Real(value) => arguments.add(value),
            Value::Bool(value) => arguments.add(value),
            Value::Text(value) => arguments.add(value),
            Value::Bytes(value) => arguments.add(value),
            Value::Ints(list) => arguments.add(json(list)),
        };
        failure = failure.take().or(added.err());
    });
    failure.map_or(Ok((text, arguments)), Err)
}

/// The text is made only of the program's own strings; every value goes to `bind`, in order.
pub fn write_text(
    sql: &Sql<'_>,
    rows: Range<usize>,
    now_ms: i64,
    mut bind: impl FnMut(&Value<'_>),
) -> String {
    let mut add = |value: &Value<'_>| {
        bind(value);
        if let Value::Ints(_) = value { "SELECT value FROM json_each(?)" } else { "?" }
    };
    let mut text = String::new();
    for piece in sql.pieces() {
        match piece {
            Piece::Text(piece) => text += piece,
            Piece::Value(index) => text += add(&sql.values[index]),
            Piece::Rows => {
                let names = sql.columns.iter().zip(1..).map(|((name, _), n)| format!("column{n} AS {name}"));
                text += &format!("(SELECT {} FROM (VALUES ", names.collect::<Vec<_>>().join(", "));
                for row in rows.clone() {
                    text += if row == rows.start { "(" } else { ",(" };
                    for (index, (_, cells)) in sql.columns.iter().enumerate() {
                        text += if index == 0 { "" } else { "," };
                        text += add(&cells[row]);
                    }
                    text += ")";
                }
                text += ")) AS given";
            }
            Piece::In => text += "IN ",
            Piece::Now => text += add(&Value::Int(now_ms)),
            Piece::Lock | Piece::SkipLocked => {}
        }
    }
    text
}

pub fn json(list: &[i64]) -> String {
    format!("[{}]", list.iter().map(i64::to_string).collect::<Vec<_>>().join(","))
}
