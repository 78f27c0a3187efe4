//! The Postgres side: connections, their settings and their transactions.

mod lanes;
mod rendered;

use std::{io::ErrorKind, sync::Arc, time::Duration};

use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, PgConnection, PgPool, Postgres, SqlSafeStr,
    error::DatabaseError,
    pool::PoolConnection,
    postgres::{PgConnectOptions, PgDatabaseError, PgPoolOptions},
};
use tokio::{sync::Semaphore, time};

use self::{
    lanes::Lanes,
    rendered::{Rendered, SELECT_SYNCHRONOUS_COMMIT},
};
use super::{Access, OpenError, Row, Sql, migrations};

const MAX_CONNECTIONS: u32 = 16;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(1);
/// TLS and SCRAM can take longer than a caller waits, on a busy machine.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(20);
/// How many logins may go on after their callers have given up.
const MAX_LATE_LOGINS: usize = 2;
const FIRST_CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
/// Those that the driver knows, beside `options[NAME]`.
const PARAMETERS: &str = "sslmode ssl-mode sslrootcert ssl-root-cert ssl-ca sslcert ssl-cert sslkey ssl-key \
    statement-cache-capacity host hostaddr port dbname user password application_name options";
/// Each mix of statements that run together is prepared separately.
const PREPARED_STATEMENTS: usize = 512;

/// A plan that was cached while a table was tiny would go on comparing each of its rows with each row of a
/// batch as it grows, so every run is planned afresh. The rows that commits touch are in memory, where the
/// default cost of a page would have them read a whole table for a hundred.
const SESSION_SETTINGS: &str =
    "SET plan_cache_mode = force_custom_plan; SET jit = off; SET random_page_cost = 1.1";
/// An audit computes between its reads. The timeout only keeps a stalled one from blocking vacuum for ever.
const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; \
    SET LOCAL idle_in_transaction_session_timeout = '10min'";

#[derive(Clone)]
pub struct Database {
    pool: PgPool,
    late_logins: Arc<Semaphore>,
    lanes: Arc<Lanes>,
}

impl Database {
    pub async fn open(url: &str) -> Result<Self, OpenError> {
        let options: PgConnectOptions =
            without_unknown_parameters(url).parse().map_err(|error| OpenError::Url(format!("{error}")))?;
        let mut options = options.statement_cache_capacity(PREPARED_STATEMENTS).disable_statement_logging();
        if options.get_application_name().is_none() {
            options = options.application_name("worldkeep");
        }
        let unreachable = |cause: String| OpenError::Unreachable { place: place(url, &options), cause };
        let connection = time::timeout(FIRST_CONNECTION_TIMEOUT, options.connect())
            .await
            .map_err(|_| unreachable(format!("no answer within {FIRST_CONNECTION_TIMEOUT:?}")))?
            .map_err(|error| match lasting_cause(&error, &options) {
                Some(cause) => OpenError::Refused { place: place(url, &options), cause },
                None => unreachable(error.to_string()),
            })?;
        migrate(connection).await?;
        let pool = PgPoolOptions::new()
            .max_connections(MAX_CONNECTIONS)
            .acquire_timeout(LOGIN_TIMEOUT)
            // A ping would add a round trip to each commit. `begin` deals with dead connections.
            .test_before_acquire(false)
            .after_connect(|connection, _| {
                Box::pin(async { sqlx::raw_sql(SESSION_SETTINGS).execute(connection).await.map(drop) })
            });
        // It starts with one connection, so that the service's first call does not wait for a login.
        let pool =
            pool.connect_with(options.clone()).await.map_err(|error| unreachable(error.to_string()))?;
        Ok(Self { pool, late_logins: Arc::new(Semaphore::new(MAX_LATE_LOGINS)), lanes: Arc::default() })
    }

    /// A login that outlasts its caller goes on, and leaves its connection in the pool for the next one.
    async fn acquire(&self) -> sqlx::Result<PoolConnection<Postgres>> {
        self.lanes.close_unused();
        let mut acquiring = Box::pin(self.pool.acquire());
        if let Ok(acquired) = time::timeout(ACQUIRE_TIMEOUT, &mut acquiring).await {
            return acquired;
        }
        if let Ok(permit) = self.late_logins.clone().try_acquire_owned() {
            tokio::spawn(async move { drop((acquiring.await, permit)) });
        }
        Err(sqlx::Error::PoolTimedOut)
    }

    pub async fn begin(&self, access: Access) -> sqlx::Result<Session> {
        let statement = match access {
            Access::Read => return self.acquire().await.map(Session::Plain),
            Access::Snapshot => BEGIN_SNAPSHOT.to_owned(),
            Access::Write { lease_period } => begin_write(lease_period),
        };
        // After a restart of Postgres each idle connection fails once, and is then closed.
        let mut spare_attempts = self.pool.num_idle();
        loop {
            let begin = Some(AssertSqlSafe(statement.as_str()).into_sql_str());
            let begun = async { sqlx::Transaction::begin(self.acquire().await?, begin).await };
            match begun.await {
                Err(sqlx::Error::Io(_) | sqlx::Error::Database(_)) if spare_attempts > 0 => {
                    spare_attempts -= 1
                }
                result => return result.map(Session::Transaction),
            }
        }
    }
}

/// The settings ride with BEGIN, so they cost no round trip and follow changes to the server's own.
fn begin_write(lease_period: Duration) -> String {
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; \
         SET LOCAL lock_timeout = {}; \
         SET LOCAL idle_in_transaction_session_timeout = {}; \
         {SELECT_SYNCHRONOUS_COMMIT}",
        lock_timeout_ms(lease_period),
        lease_period.as_millis() * 2 / 3,
    )
}

fn lock_timeout_ms(lease_period: Duration) -> u128 {
    lease_period.as_millis() / 3
}

/// Replicas that start together take turns, by an advisory lock that ends with the connection.
async fn migrate(mut connection: PgConnection) -> Result<(), OpenError> {
    let patience = "SET lock_timeout = 0; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; \
        SET client_min_messages = warning";
    sqlx::raw_sql(patience).execute(&mut connection).await.map_err(migrations::explain)?;
    let migrator = migrations::migrator(|step| step.postgres);
    migrator.run_direct(None, &mut connection, false).await.map_err(migrations::explain)?;
    connection.close().await.map_err(migrations::explain)
}

/// Names the server, unless a password with an unescaped `/`, `?` or `#` may have been taken for its name.
fn place(url: &str, options: &PgConnectOptions) -> String {
    let after_host = url.splitn(4, ['/', '?', '#']).nth(3).unwrap_or_default();
    if after_host.contains('@') {
        return "Postgres (percent-encode any / ? # or @ in the URL's password)".to_owned();
    }
    format!("Postgres at {}:{}", options.get_host(), options.get_port())
}

/// The driver would log them with their values, and one may be a password.
fn without_unknown_parameters(url: &str) -> String {
    let Some((base, query)) = url.split_once('?') else { return url.to_owned() };
    let is_known = |pair: &&str| {
        let name = pair.split('=').next().unwrap_or_default();
        let is_known = name.starts_with("options") || PARAMETERS.split(' ').any(|known| known == name);
        // What follows an unescaped `?` in a password is no name.
        if !is_known && !name.is_empty() && !query.contains('@') {
            tracing::warn!("ignoring {name:?} in the database URL");
        }
        is_known
    };
    format!("{base}?{}", query.split('&').filter(is_known).collect::<Vec<_>>().join("&"))
}

/// The cause of a failure to connect, unless it may end by itself. The driver takes faults of TLS for I/O.
fn lasting_cause(error: &sqlx::Error, options: &PgConnectOptions) -> Option<String> {
    let is_tcp = options.get_socket().is_none() && !options.get_host().starts_with('/');
    match error {
        sqlx::Error::Io(error) if error.kind() == ErrorKind::InvalidData => {
            Some(format!("TLS failed: {error}"))
        }
        sqlx::Error::Io(error) if error.kind() == ErrorKind::NotFound && is_tcp => {
            Some(format!("cannot read the URL's sslrootcert, sslcert or sslkey: {error}"))
        }
        _ => (!may_pass(error)).then(|| error.to_string()),
    }
}

/// Whether a failure to connect may end by itself. The classes of SQLSTATE are those for a broken connection,
/// a database that is not made yet, a server that is full, not ready, starting or stopping, and its own I/O.
fn may_pass(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Database(error) => {
            matches!(class(&**error), Some("08" | "3D" | "53" | "55" | "57" | "58"))
        }
        sqlx::Error::Configuration(_) | sqlx::Error::Tls(_) => false,
        _ => true,
    }
}

fn class(error: &dyn DatabaseError) -> Option<&str> {
    error.try_downcast_ref::<PgDatabaseError>()?.code().get(..2)
}

/// The classes of SQLSTATE for a row given twice, bad data, a broken constraint and an exceeded limit.
pub fn is_lasting(error: &dyn DatabaseError) -> bool {
    matches!(class(error), Some("21" | "22" | "23" | "54"))
}

pub enum Session {
    Plain(PoolConnection<Postgres>),
    Transaction(sqlx::Transaction<'static, Postgres>),
}

impl Session {
    fn connection(&mut self) -> &mut PgConnection {
        match self {
            Self::Plain(connection) => connection,
            Self::Transaction(transaction) => transaction,
        }
    }

    pub async fn query<R: Row>(&mut self, sql: &Sql<'_>) -> sqlx::Result<Vec<R>> {
        let Rendered { text, arguments } = Rendered::one(sql)?;
        sqlx::query_as_with(AssertSqlSafe(text), arguments).fetch_all(self.connection()).await
    }

    /// Runs the statements as the parts of one, and returns how many rows each changed.
    pub async fn execute(&mut self, statements: &[Sql<'_>]) -> sqlx::Result<Vec<u64>> {
        match statements {
            [] => Ok(Vec::new()),
            [sql] => {
                let Rendered { text, arguments } = Rendered::one(sql)?;
                let query = sqlx::query_with(AssertSqlSafe(text), arguments);
                Ok(vec![query.execute(self.connection()).await?.rows_affected()])
            }
            _ => {
                let Rendered { text, arguments } = Rendered::counting(statements)?;
                let query = sqlx::query_scalar_with(AssertSqlSafe(text), arguments);
                let counts: Vec<i64> = query.fetch_one(self.connection()).await?;
                Ok(counts.into_iter().map(i64::unsigned_abs).collect())
            }
        }
    }

    pub async fn commit(self) -> sqlx::Result<()> {
        match self {
            Self::Plain(_) => Ok(()),
            Self::Transaction(transaction) => transaction.commit().await,
        }
    }
}
