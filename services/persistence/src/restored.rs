//! Makes a database that has gone back in time safe to serve.
//!
//! The `cluster` row names the database that it was made in, as its origin. A dump or a backup carries that
//! name to another place, so the first replica to start there sees that it is a copy.

use worldkeep_runtime::{Host, bulletin::Bulletin};

use crate::{
    Database, MAX_LEASE_PERIOD, Planner, Result, Store, database::Sql, leases, replanning::Replanning,
    route_watch::RouteWatch,
};

const ORIGIN: &str = "SELECT origin FROM cluster WHERE id = 1";

/// Starts a new timeline if the world was last served from another database than this one.
pub async fn notice(planner: &Planner, origin: &str) -> Result<()> {
    let is_known = |(stored,): (String,)| stored == origin;
    if is_known(planner.database.read().await?.one(Sql::new(ORIGIN)).await?) {
        return Ok(());
    }
    let mut change = Replanning::begin(planner).await?;
    // Another replica may have been first.
    if is_known(change.transaction().one(Sql::new(ORIGIN)).await?) {
        return change.commit_unchanged().await;
    }
    start_afresh(planner, change, origin).await?;
    tracing::warn!("the database is a restored copy, so it starts a new timeline");
    Ok(())
}

/// For a restore that leaves no sign, such as that of a disk or of Postgres's own files.
pub async fn finish_restore(host: Host, database: Database) -> Result<()> {
    let origin = database.origin().await?.unwrap_or_default();
    if database.read().await?.optional::<(String,)>(Sql::new(ORIGIN)).await?.is_none() {
        return Err(tonic::Status::failed_precondition("the database holds no world"));
    }
    let routes = RouteWatch::start(&host, database.clone(), Bulletin::local());
    let planner = Planner { store: Store { host, database, lease_period: MAX_LEASE_PERIOD }, routes };
    start_afresh(&planner, Replanning::begin(&planner).await?, &origin).await
}

async fn start_afresh(planner: &Planner, mut change: Replanning<'_>, origin: &str) -> Result<()> {
    change.execute(Sql::new("UPDATE cluster SET origin = $1 WHERE id = 1").bind(origin)).await?;
    leases::end_timeline(planner, change).await
}
