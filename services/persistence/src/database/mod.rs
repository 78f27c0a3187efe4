//! A thin layer over Postgres and SQLite, so that the service's logic and SQL are written once.

pub mod backup;
mod migrations;
mod origin;
mod postgres;
pub mod simulated;
mod sql;
mod sqlite;

use std::{sync::Arc, time::Duration};

pub(crate) use sql::Sql;
use sqlx::{FromRow, postgres::PgRow, sqlite::SqliteRow};
use tonic::Status;
use worldkeep_runtime::Host;

use crate::Result;

/// An open database with a current schema. Clones share its connections.
#[derive(Clone)]
pub struct Database(Backend);

#[derive(Clone)]
enum Backend {
    Postgres(postgres::Database),
    Sqlite(sqlite::Database),
    Simulated(Arc<dyn simulated::Engine>),
}

/// No message holds a password.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the database URL is not valid: {0}")]
    Url(String),
    /// The one error that may pass by itself.
    #[error("cannot open {place}: {cause}")]
    Unreachable { place: String, cause: String },
    /// The server answered, and will answer the same until someone changes the URL or the server.
    #[error("{place} refuses the connection: {cause}")]
    Refused { place: String, cause: String },
    #[error(
        "the database has schema version {found}, but this version of Worldkeep knows up to {known}: upgrade it"
    )]
    NewerSchema { found: i64, known: i64 },
    #[error("cannot bring the database's schema up to date: {0}")]
    Migration(String),
}

/// What a transaction is for.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Snapshot,
    Write { lease_period: Duration },
}

impl Database {
    /// Opens `postgres://...`, `sqlite://PATH` or `sqlite::memory:`, and runs the migrations that it lacks.
    pub async fn open(url: &str, host: &Host) -> Result<Self, OpenError> {
        let backend = match url.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Backend::Postgres(postgres::Database::open(url).await?),
            Some(("sqlite", path)) if !path.is_empty() && path != ":memory:" => {
                Backend::Sqlite(sqlite::Database::open_file(path, host).await?)
            }
            _ if url == "sqlite::memory:" => Backend::Sqlite(sqlite::Database::open_memory(host)?),
            _ => return Err(OpenError::Url("write postgres://..., sqlite://PATH or sqlite::memory:".into())),
        };
        Ok(Self(backend))
    }

    pub fn simulated(engine: impl simulated::Engine + 'static) -> Self {
        Self(Backend::Simulated(Arc::new(engine)))
    }

    /// For reads of which each sees the latest commits.
    pub(crate) async fn read(&self) -> Result<Transaction> {
        self.begin(Access::Read).await
    }

    /// For reads that all see one moment. It holds up no writer.
    pub(crate) async fn snapshot(&self) -> Result<Transaction> {
        self.begin(Access::Snapshot).await
    }

    /// Each statement sees the latest commits. On Postgres, one that waits for a lock or whose process
    /// stalls is ended within `lease_period`.
    pub(crate) async fn write(&self, lease_period: Duration) -> Result<Transaction> {
        self.begin(Access::Write { lease_period }).await
    }

    /// A whole transaction: `fence`, and if that passes, `writes` as in [`Transaction::execute_together`]. On
    /// Postgres it is one round trip, and an error does not say which statement changed too few rows.
    pub(crate) async fn write_at_once(
        &self,
        lease_period: Duration,
        fence: Sql<'_>,
        mut writes: Vec<Sql<'_>>,
    ) -> Result<()> {
        keep_runnable(&mut writes)?;
        let mut statements = Vec::from_iter([fence].into_iter().chain(writes));
        if let Backend::Postgres(database) = &self.0
            && database.write_at_once(lease_period, &statements).await.map_err(status)?
        {
            return Ok(());
        }
        let mut transaction = self.write(lease_period).await?;
        transaction.execute(statements.remove(0)).await?;
        transaction.execute_together(statements).await?;
        transaction.commit().await
    }

    async fn begin(&self, access: Access) -> Result<Transaction> {
        match &self.0 {
            Backend::Postgres(database) => database.begin(access).await.map(Session::Postgres),
            Backend::Sqlite(database) => database.begin(access).await.map(Session::Sqlite),
            Backend::Simulated(engine) => {
                Ok(Session::Simulated(simulated::Session(engine.begin(access).await?)))
            }
        }
        .map(Transaction)
        .map_err(status)
    }
}

/// A tuple of `i64`, `f32`, `bool`, `String`, `Vec<u8>` and options of them.
pub(crate) trait Row:
    for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + simulated::FromCells + Send + Unpin
{
}

impl<T: for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + simulated::FromCells + Send + Unpin> Row
    for T
{
}

/// Rolls back if it is dropped. A task must never hold two: SQLite may have only one connection.
pub(crate) struct Transaction(Session);

enum Session {
    Postgres(postgres::Session),
    Sqlite(sqlite::Session),
    Simulated(simulated::Session),
}

impl Transaction {
    pub async fn query<R: Row>(&mut self, sql: Sql<'_>) -> Result<Vec<R>> {
        if !sql.is_needed() {
            return Ok(Vec::new());
        }
        sql.check_values()?;
        match &mut self.0 {
            Session::Postgres(session) => session.query(&sql).await,
            Session::Sqlite(session) => session.query(&sql).await,
            Session::Simulated(session) => return session.query(&sql).await,
        }
        .map_err(status)
    }

    pub async fn optional<R: Row>(&mut self, sql: Sql<'_>) -> Result<Option<R>> {
        Ok(self.query(sql).await?.pop())
    }

    pub async fn one<R: Row>(&mut self, sql: Sql<'_>) -> Result<R> {
        self.optional(sql)
            .await?
            .ok_or_else(|| Status::unavailable("a row that must exist is not in the database"))
    }

    /// Returns how many rows changed.
    pub async fn execute(&mut self, sql: Sql<'_>) -> Result<u64> {
        self.execute_together(vec![sql]).await
    }

    /// Runs inserts, updates and deletes in one round trip, and returns how many rows changed. They run in
    /// no fixed order, so none may touch or depend on another's rows.
    pub async fn execute_together(&mut self, mut statements: Vec<Sql<'_>>) -> Result<u64> {
        keep_runnable(&mut statements)?;
        let changed = match &mut self.0 {
            Session::Postgres(session) => session.execute(&statements).await,
            Session::Sqlite(session) => session.execute(&statements).await,
            Session::Simulated(session) => Ok(session.execute(&statements).await?),
        }
        .map_err(status)?;
        statements.iter().zip(&changed).try_for_each(|(sql, &changed)| sql.check_changed(changed))?;
        Ok(changed.iter().sum())
    }

    pub async fn commit(self) -> Result<()> {
        match self.0 {
            Session::Postgres(session) => session.commit().await,
            Session::Sqlite(session) => session.commit().await,
            Session::Simulated(mut session) => return session.0.commit().await,
        }
        .map_err(status)
    }
}

fn keep_runnable(statements: &mut Vec<Sql<'_>>) -> Result<()> {
    statements.retain(Sql::is_needed);
    statements.iter().try_for_each(Sql::check_values)
}

/// INVALID_ARGUMENT for what no retry can cure, and UNAVAILABLE for everything else.
fn status(error: sqlx::Error) -> Status {
    let lasting = match &error {
        sqlx::Error::Database(error) => postgres::is_lasting(&**error) || sqlite::is_lasting(&**error),
        sqlx::Error::Encode(_) | sqlx::Error::Decode(_) | sqlx::Error::ColumnDecode { .. } => true,
        _ => false,
    };
    if lasting {
        Status::invalid_argument(format!("the database refuses the data: {error}"))
    } else {
        Status::unavailable(format!("the database is not available: {error}"))
    }
}

#[cfg(test)]
mod tests;
