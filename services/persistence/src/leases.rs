//! Making and revoking leases. Their rows are never deleted: a missing one would be taken for a gap.

use std::collections::BTreeSet;

use tonic::Status;
use worldkeep_api::{
    internal::{CommitRequest, DrainRequest, JoinRequest},
    names,
};
use worldkeep_runtime::telemetry::metrics::persistence::{LEASES_JOINED, LEASES_REVOKED, Revoked};

use crate::{
    Planner, Result,
    database::{Sql, Transaction},
    placement::Shard,
    replanning::Replanning,
};

const MAX_ADDRESS_BYTES: usize = 512;
const REVOKE_ALL: &str = "UPDATE leases SET revoked = TRUE WHERE NOT revoked";

pub fn check_id(lease: u64) -> Result<()> {
    if lease == 0 || i64::try_from(lease).is_err() {
        return Err(Status::invalid_argument(format!("a lease must be from 1 to 2^63 - 1, not {lease}")));
    }
    Ok(())
}

pub fn check_address(address: &str) -> Result<()> {
    if address.is_empty() || address.len() > MAX_ADDRESS_BYTES {
        return Err(Status::invalid_argument(format!("address must be 1 to {MAX_ADDRESS_BYTES} bytes long")));
    }
    Ok(())
}

pub async fn join(planner: &Planner, request: &JoinRequest) -> Result<()> {
    let JoinRequest { lease, address, map } = request;
    check_id(*lease)?;
    check_address(address)?;
    if !map.is_empty() {
        names::check_map(map).map_err(|error| Status::invalid_argument(error.to_string()))?;
    }
    let mut change = Replanning::begin(planner).await?;
    let insert = Sql::new(
        "INSERT INTO leases (id, address, map_name, expires_unix_ms, seniority)
         VALUES ($1, $2, $3, {now} + $4, (SELECT COALESCE(MAX(seniority), 0) + 1 FROM leases WHERE NOT revoked))
         ON CONFLICT DO NOTHING",
    );
    // A late repeat must not revoke a newer lease at its address.
    if change.execute(insert.bind(*lease).bind(address).bind(map).bind(planner.lease_period_ms())).await? == 0
    {
        return change.commit_unchanged().await;
    }
    let older = Sql::new("UPDATE leases SET revoked = TRUE WHERE NOT revoked AND address = $1 AND id <> $2");
    let replaced = change.execute(older.bind(address).bind(*lease)).await?;
    change.commit().await?;
    LEASES_JOINED.add(1);
    LEASES_REVOKED.add(Revoked::Replaced as i32, replaced);
    tracing::info!(lease, ?address, map, "a shard joined");
    Ok(())
}

pub async fn leave(planner: &Planner, lease: u64) -> Result<()> {
    check_id(lease)?;
    let leaving = Sql::new("UPDATE leases SET revoked = TRUE WHERE NOT revoked AND id = $1");
    revoke(planner, leaving.bind(lease), Revoked::Left).await.map(drop)
}

pub async fn drain(planner: &Planner, DrainRequest { lease, undo }: DrainRequest) -> Result<()> {
    let mut change = Replanning::begin(planner).await?;
    if find(&live(change.transaction()).await?, lease)?.draining != undo {
        return change.commit_unchanged().await;
    }
    change.execute(Sql::new("UPDATE leases SET draining = $2 WHERE id = $1").bind(lease).bind(!undo)).await?;
    change.commit().await?;
    tracing::info!(lease, "a shard {} draining", if undo { "stopped" } else { "started" });
    Ok(())
}

/// The column `ready_maps`: ids in order, with commas between them.
pub fn ready_text(maps: &[u32]) -> String {
    Vec::from_iter(BTreeSet::from_iter(maps).into_iter().map(u32::to_string)).join(",")
}

/// Notes what a committed batch reported, unless a later batch has overtaken it.
pub async fn set_ready(planner: &Planner, batch: &CommitRequest, ready_maps: &str) -> Result<()> {
    let mut change = Replanning::begin(planner).await?;
    let update = Sql::new("UPDATE leases SET ready_maps = $3 WHERE id = $1 AND last_batch = $2");
    change.execute(update.bind(batch.lease).bind(batch.batch).bind(ready_maps)).await?;
    let moved = change.replan(None).await?;
    change.commit_in_place(moved).await
}

/// Oldest first.
pub async fn live(transaction: &mut Transaction) -> Result<Vec<Shard>> {
    let live = Sql::new(
        "SELECT id, map_name, draining, ready_maps FROM leases WHERE NOT revoked ORDER BY seniority",
    );
    let shard = |(lease, map, draining, ready): (i64, String, bool, String)| Shard {
        lease: lease as u64,
        map,
        draining,
        ready_maps: ready.split(',').filter_map(|id| id.parse().ok()).collect(),
    };
    Ok(transaction.query(live).await?.into_iter().map(shard).collect())
}

pub fn find(live: &[Shard], lease: u64) -> Result<&Shard> {
    let found = live.iter().find(|shard| shard.lease == lease);
    found.ok_or_else(|| Status::not_found(format!("there is no live shard {lease}")))
}

pub async fn revoke_all(planner: &Planner) -> Result<()> {
    revoke(planner, Sql::new(REVOKE_ALL), Revoked::Replaced).await.map(drop)
}

/// Revokes the leases that had expired by `unix_ms` and have not been renewed since. Returns how many.
pub async fn revoke_expired(planner: &Planner, unix_ms: i64) -> Result<u64> {
    let expired = Sql::new("UPDATE leases SET revoked = TRUE WHERE NOT revoked AND expires_unix_ms < $1");
    revoke(planner, expired.bind(unix_ms), Revoked::Expired).await
}

async fn revoke(planner: &Planner, statement: Sql<'_>, cause: Revoked) -> Result<u64> {
    let mut change = Replanning::begin(planner).await?;
    let revoked = change.execute(statement).await?;
    if revoked == 0 { change.commit_unchanged().await } else { change.commit().await }?;
    LEASES_REVOKED.add(cause as i32, revoked);
    Ok(revoked)
}

/// Answers a gap that `witness` found. Its lease is left revoked even if the database never knew it, so
/// that a repeat of its batch does not stop the cluster a second time.
pub async fn start_new_timeline(planner: &Planner, witness: u64) -> Result<()> {
    let mut change = Replanning::begin(planner).await?;
    let mark_witness = Sql::new(
        "INSERT INTO leases (id, address, map_name, expires_unix_ms, seniority, revoked)
         VALUES ($1, '', '', {now}, 0, TRUE)
         ON CONFLICT (id) DO NOTHING",
    );
    change.execute(mark_witness.bind(witness)).await?;
    let revoked = change.execute(Sql::new(REVOKE_ALL)).await?;
    change
        .execute(Sql::new("UPDATE cluster SET timeline = $1 WHERE id = 1").bind(planner.host.random_id()))
        .await?;
    change.commit().await?;
    // The witness counts, even if the database never knew it.
    LEASES_REVOKED.add(Revoked::Rollback as i32, revoked.max(1));
    tracing::error!(lease = witness, "the database has lost commits, so every lease is revoked");
    Ok(())
}
