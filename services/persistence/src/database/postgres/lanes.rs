//! Connections that are kept out of the pool, for transactions of one statement.
//!
//! Most of what a small commit costs is round trips, planning, and a backend whose caches are cold. So a lane
//! keeps its plans, and the one that was used last is used next.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use sqlx::{AssertSqlSafe, Postgres, pool::PoolConnection};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::Instant,
};

use super::{Database, MAX_CONNECTIONS, Rendered, lock_timeout_ms};
use crate::database::Sql;

const MAX_LANES: usize = MAX_CONNECTIONS as usize / 2;
/// A plan that was made while a table was tiny gets slow as it grows.
const PLAN_LIFETIME: Duration = Duration::from_secs(1);
const IDLE_LIFETIME: Duration = Duration::from_secs(60);

pub struct Lanes {
    /// The longest unused first.
    idle: Mutex<Vec<Lane>>,
    places: Arc<Semaphore>,
}

struct Lane {
    /// Its settings suit nothing else, so dropping it closes it.
    connection: PoolConnection<Postgres>,
    /// When it last took its settings and dropped its plans, and for which lease period.
    prepared: Option<(Instant, Duration)>,
    _place: OwnedSemaphorePermit,
}

impl Default for Lanes {
    fn default() -> Self {
        Self { idle: Mutex::default(), places: Arc::new(Semaphore::new(MAX_LANES)) }
    }
}

impl Lanes {
    fn idle(&self) -> MutexGuard<'_, Vec<Lane>> {
        self.idle.lock().expect("a panic ends the process")
    }

    pub fn close_unused(&self) {
        self.idle().retain(|lane| lane.prepared.is_some_and(|(at, _)| at.elapsed() < IDLE_LIFETIME));
    }
}

impl Database {
    /// Commits the statements in one round trip. False if every lane is busy, and nothing was done.
    pub async fn write_at_once(&self, lease_period: Duration, statements: &[Sql<'_>]) -> sqlx::Result<bool> {
        let Some(mut lane) = self.lane().await? else { return Ok(false) };
        let written = lane.write(lease_period, statements).await;
        match &written {
            Ok(()) | Err(sqlx::Error::Encode(_)) => self.lanes.idle().push(lane),
            Err(sqlx::Error::Database(error)) if super::is_lasting(&**error) => self.lanes.idle().push(lane),
            // The server may have restarted, and then the others are dead too.
            Err(_) => self.lanes.idle().clear(),
        }
        written.map(|()| true)
    }

    async fn lane(&self) -> sqlx::Result<Option<Lane>> {
        if let Some(lane) = self.lanes.idle().pop() {
            return Ok(Some(lane));
        }
        let Ok(place) = self.lanes.places.clone().try_acquire_owned() else { return Ok(None) };
        let mut connection = self.acquire().await?;
        connection.close_on_drop();
        Ok(Some(Lane { connection, prepared: None, _place: place }))
    }
}

impl Lane {
    async fn write(&mut self, lease_period: Duration, statements: &[Sql<'_>]) -> sqlx::Result<()> {
        if self.prepared.is_none_or(|(at, period)| at.elapsed() >= PLAN_LIFETIME || period != lease_period) {
            let settings = format!(
                "DISCARD PLANS; SET plan_cache_mode = force_generic_plan; SET lock_timeout = {}; \
                 SET default_transaction_isolation = 'read committed'",
                lock_timeout_ms(lease_period)
            );
            sqlx::raw_sql(AssertSqlSafe(settings)).execute(&mut *self.connection).await?;
            self.prepared = Some((Instant::now(), lease_period));
        }
        let Rendered { text, arguments } = Rendered::checking(statements)?;
        sqlx::query_with(AssertSqlSafe(text), arguments).execute(&mut *self.connection).await.map(drop)
    }
}
