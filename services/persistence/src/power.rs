//! Which power service leads each map.

use std::collections::BTreeMap;

use worldkeep_api::internal::PowerLead;

use crate::{
    Planner, Result,
    database::{Sql, Transaction},
    leases,
    replanning::Replanning,
};

pub async fn lead(planner: &Planner, PowerLead { replica, address }: &PowerLead) -> Result<()> {
    leases::check_address(address)?;
    let for_caller = |text| Sql::new(text).bind(*replica).bind(address).bind(planner.lease_period_ms());
    // Renewing comes first, so that a lead that expired and found no taker does not count as a change.
    let renew =
        for_caller("UPDATE power_leads SET expires_unix_ms = {now} + $3 WHERE replica = $1 AND address = $2");
    let take = for_caller(
        "INSERT INTO power_leads (map_id, replica, address, expires_unix_ms)
         SELECT id, $1, $2, {now} + $3 FROM maps WHERE TRUE
         ON CONFLICT (map_id) DO UPDATE
         SET replica = excluded.replica, address = excluded.address, expires_unix_ms = excluded.expires_unix_ms
         WHERE power_leads.expires_unix_ms < {now} OR (power_leads.address = $2 AND power_leads.replica <> $1)",
    );
    let mut change = Replanning::begin(planner).await?;
    change.execute(renew).await?;
    let taken = change.execute(take).await?;
    change.commit_in_place(taken).await?;
    if taken > 0 {
        tracing::info!(?address, maps = taken, "a power service took the lead");
    }
    Ok(())
}

/// Ends the leads that had expired by `unix_ms` and have not been renewed since.
pub async fn end_expired(planner: &Planner, unix_ms: i64) -> Result<()> {
    let mut change = Replanning::begin(planner).await?;
    let ended =
        change.execute(Sql::new("DELETE FROM power_leads WHERE expires_unix_ms < $1").bind(unix_ms)).await?;
    change.commit_in_place(ended).await
}

/// By map.
pub async fn leads(transaction: &mut Transaction) -> Result<BTreeMap<u32, PowerLead>> {
    let rows: Vec<(i64, i64, String)> =
        transaction.query(Sql::new("SELECT map_id, replica, address FROM power_leads")).await?;
    let lead = |(map, replica, address)| (map as u32, PowerLead { replica: replica as u64, address });
    Ok(rows.into_iter().map(lead).collect())
}
