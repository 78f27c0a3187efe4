//! Tells a database from a copy of it.

use super::{Backend, Database, Sql};
use crate::Result;

/// Each backup file has this, which no database that is served has.
pub(super) const OF_A_BACKUP: &str = "backup";

impl Database {
    /// A name that a restored dump or backup lacks, and that a standby shares. A simulated database has none.
    pub(crate) async fn origin(&self) -> Result<Option<String>> {
        match self.0 {
            Backend::Simulated(_) => return Ok(None),
            Backend::Sqlite(_) => return Ok(Some("sqlite".to_owned())),
            Backend::Postgres(_) => {}
        }
        let mut reader = self.read().await?;
        let table =
            "SELECT 'cluster'::regclass::oid::text, has_function_privilege('pg_control_system()', 'EXECUTE')";
        let (table, may_ask): (String, bool) = reader.one(Sql::new(table)).await?;
        if !may_ask {
            return Ok(Some(table));
        }
        // Two new servers that are given the same dump number its tables alike.
        let server = Sql::new("SELECT system_identifier::text FROM pg_control_system()");
        let (server,): (String,) = reader.one(server).await?;
        Ok(Some(format!("{server}/{table}")))
    }
}
