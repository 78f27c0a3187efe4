//! Revoked tokens. Each gateway keeps a copy of them all, so there is a limit.

use tonic::Status;
use worldkeep_api::internal::Revocation;

use crate::{
    Result, Store,
    database::{Sql, Transaction},
};

const MAX_REVOCATIONS: i64 = 65_536;
/// A gateway whose clock is behind the database's accepts a token for that much longer.
const KEPT_AFTER_EXPIRY_MS: i64 = 3_600_000;

pub async fn store(store: &Store, revocation: &Revocation) -> Result<()> {
    let mut transaction = store.write().await?;
    // First, so that writers take turns.
    transaction.execute(Sql::new("UPDATE revocations_version SET version = version + 1")).await?;
    let expired = Sql::new("DELETE FROM revocations WHERE subject = '' AND until_unix_ms < {now} - $1");
    transaction.execute(expired.bind(KEPT_AFTER_EXPIRY_MS)).await?;
    let upsert = Sql::new(
        "INSERT INTO revocations (digest, subject, until_unix_ms) VALUES ($1, $2, $3)
         ON CONFLICT (subject, digest) DO UPDATE SET until_unix_ms = excluded.until_unix_ms
         WHERE revocations.until_unix_ms < excluded.until_unix_ms",
    );
    let until = revocation.until_unix_ms.min(i64::MAX as u64);
    transaction.execute(upsert.bind(&revocation.digest).bind(&revocation.subject).bind(until)).await?;
    let (count,): (i64,) = transaction.one(Sql::new("SELECT COUNT(*) FROM revocations")).await?;
    if count > MAX_REVOCATIONS {
        return Err(Status::failed_precondition(format!(
            "the cluster has {MAX_REVOCATIONS} revocations, which is the most: change its secret instead"
        )));
    }
    transaction.commit().await
}

/// The version, and all revocations unless it is `known`. They are read second, so they are never older.
pub async fn since(reader: &mut Transaction, known: u64) -> Result<(u64, Vec<Revocation>)> {
    let (version,): (i64,) = reader.one(Sql::new("SELECT version FROM revocations_version")).await?;
    if version as u64 == known {
        return Ok((known, Vec::new()));
    }
    let all = Sql::new("SELECT digest, subject, until_unix_ms FROM revocations ORDER BY subject, digest");
    let revocation = |(digest, subject, until): (Vec<u8>, String, i64)| Revocation {
        digest: digest.into(),
        subject,
        until_unix_ms: until as u64,
    };
    Ok((version as u64, reader.query(all).await?.into_iter().map(revocation).collect()))
}
