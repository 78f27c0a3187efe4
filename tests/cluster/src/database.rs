//! A test's own database, and a way into it that goes around the services.

use std::{env, path::Path};

use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

#[derive(Clone)]
pub struct Database {
    pub url: String,
}

impl Database {
    /// A new, empty database on the throw-away server.
    pub async fn postgres() -> Self {
        let (server, name) = (server(), format!("test_{:016x}", rand::random::<u64>()));
        server.execute(&format!("CREATE DATABASE {name}")).await;
        server.named(&name)
    }

    /// Another database on the same Postgres server.
    pub fn named(&self, name: &str) -> Self {
        let (base, _) = self.url.rsplit_once('/').expect("the URL ends with a database");
        Self { url: format!("{base}/{name}") }
    }

    /// The SQLite file of `dev --data-dir DIR`.
    pub fn of_dev(data_dir: &Path) -> Self {
        Self { url: format!("sqlite://{}", data_dir.join("world.sqlite").display()) }
    }

    /// The `HOST:PORT` of a Postgres database.
    pub fn address(&self) -> &str {
        self.url.split('/').nth(2).and_then(|authority| authority.rsplit('@').next()).unwrap()
    }

    /// The same Postgres database by way of another address, such as a [`Proxy`](crate::Proxy)'s.
    pub fn through(&self, address: &str) -> Self {
        Self { url: self.url.replace(self.address(), address) }
    }

    /// Runs a statement, and returns how many rows it changed.
    pub async fn execute(&self, sql: &str) -> u64 {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        if self.is_sqlite() {
            sql.execute(&mut SqliteConnection::connect(&self.url).await.unwrap())
                .await
                .unwrap()
                .rows_affected()
        } else {
            sql.execute(&mut PgConnection::connect(&self.url).await.unwrap()).await.unwrap().rows_affected()
        }
    }

    /// The rows of a query whose columns are all `BIGINT`.
    pub async fn numbers(&self, sql: &str) -> Vec<Vec<i64>> {
        use sqlx::Row;
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        if self.is_sqlite() {
            let rows = sql.fetch_all(&mut SqliteConnection::connect(&self.url).await.unwrap()).await.unwrap();
            rows.iter().map(|row| (0..row.len()).map(|column| row.get(column)).collect()).collect()
        } else {
            let rows = sql.fetch_all(&mut PgConnection::connect(&self.url).await.unwrap()).await.unwrap();
            rows.iter().map(|row| (0..row.len()).map(|column| row.get(column)).collect()).collect()
        }
    }

    fn is_sqlite(&self) -> bool {
        self.url.starts_with("sqlite:")
    }
}

fn server() -> Database {
    Database {
        url: env::var("WORLDKEEP_TEST_POSTGRES").expect("WORLDKEEP_TEST_POSTGRES is unset: run tests/run"),
    }
}
