//! The migrations, built into the binary.

use sqlx::{
    SqlSafeStr,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

use super::OpenError;

pub struct Step {
    name: &'static str,
    pub postgres: &'static str,
    pub sqlite: &'static str,
}

macro_rules! step {
    ($name:literal) => {
        Step {
            name: $name,
            postgres: include_str!(concat!("../../../../migrations/postgres/", $name, ".sql")),
            sqlite: include_str!(concat!("../../../../migrations/sqlite/", $name, ".sql")),
        }
    };
}

/// A step's version is its place in this list, from 1.
pub const STEPS: &[Step] = &[step!("0001_world")];

pub fn migrator(dialect: fn(&Step) -> &'static str) -> Migrator {
    let migration = |(version, step): (i64, &Step)| {
        // A checkout with other line endings must give the same checksum.
        let text = sqlx::AssertSqlSafe(dialect(step).replace("\r\n", "\n")).into_sql_str();
        Migration::new(version, step.name.into(), MigrationType::Simple, text, false)
    };
    Migrator::with_migrations((1..).zip(STEPS).map(migration).collect())
}

pub fn explain(error: impl Into<MigrateError>) -> OpenError {
    match error.into() {
        MigrateError::VersionMissing(found) => OpenError::NewerSchema { found, known: STEPS.len() as i64 },
        other => OpenError::Migration(other.to_string()),
    }
}
