//! Taking regions and records, and saying who holds them.
//!
//! A row is free if it has no holder, or its holder *is* revoked. "Is not live" would be wrong: Postgres
//! tests a row that has just changed hands again, against the leases as they were when the statement
//! began, and the new holder may not be among them.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use worldkeep_api::internal::{ClaimedRecord, CommitRequest, RegionRow, RegionSet, claimed_record::State};

use crate::{
    Result,
    database::{Sql, Transaction},
};

/// Takes what is claimed and free. It skips locked rows, so that shards never wait for each other's.
pub async fn take(transaction: &mut Transaction, batch: &CommitRequest) -> Result<()> {
    for set in &batch.claimed_regions {
        let regions = Sql::new(
            "UPDATE regions SET holder = $1, epoch = epoch + 1
             WHERE (map_id, region) IN (
                 SELECT map_id, region FROM regions AS wanted
                 WHERE map_id = $2 AND region {in}($3)
                   AND (holder IS NULL OR (SELECT revoked FROM leases WHERE id = wanted.holder))
                   AND COALESCE(
                       (SELECT lease = $1 FROM pins WHERE map_id = $2 AND region = wanted.region),
                       curve >= (SELECT curve_start FROM placements WHERE map_id = $2 AND lease = $1)
                           AND curve < (SELECT curve_end FROM placements WHERE map_id = $2 AND lease = $1))
                 {skip_locked})",
        );
        transaction.execute(regions.bind(batch.lease).bind(set.map_id).bind(indices(set))).await?;
    }
    // ON CONFLICT alone would wait for a shard that is writing the row. The order keeps two shards that
    // make the same rows from deadlocking.
    let created = batch.claimed_records.iter().filter(|claim| claim.create).map(|claim| &claim.player);
    let create = Sql::new(
        "INSERT INTO players (player, holder, epoch)
         SELECT player, $1, 1 FROM {rows} WHERE NOT EXISTS (SELECT 1 FROM players WHERE player = given.player)
         ORDER BY player ON CONFLICT DO NOTHING",
    );
    let records = Sql::new(
        "UPDATE players SET holder = $1, epoch = epoch + 1
         WHERE player IN (
             SELECT player FROM players AS wanted
             WHERE player IN (SELECT player FROM {rows})
               AND (holder IS NULL OR (SELECT revoked FROM leases WHERE id = wanted.holder))
             {skip_locked})",
    );
    let statements = vec![
        create.bind(batch.lease).column("player", created.collect::<BTreeSet<_>>()),
        records.bind(batch.lease).column("player", claimed_players(batch)),
    ];
    transaction.execute_together(statements).await.map(drop)
}

type RegionColumns = (i64, i64, i64, bool, i64, i64, i64, i64, i64);

/// Those of the claimed regions that the lease holds.
pub async fn held_regions(transaction: &mut Transaction, batch: &CommitRequest) -> Result<Vec<RegionRow>> {
    let mut held = Vec::new();
    for set in &batch.claimed_regions {
        let regions = Sql::new(
            "SELECT region, version, epoch, filled, last_respawn_ms, time_ms, entities_version,
                    built_revision, built_next_id
             FROM regions WHERE map_id = $2 AND region {in}($3) AND holder = $1 ORDER BY region",
        );
        let rows: Vec<RegionColumns> =
            transaction.query(regions.bind(batch.lease).bind(set.map_id).bind(indices(set))).await?;
        held.extend(rows.into_iter().map(|row| {
            let (region, version, epoch, filled, last_respawn_ms, time_ms, entities_version, built, next_id) =
                row;
            RegionRow {
                map_id: set.map_id,
                region: region as u32,
                version: version as u64,
                epoch: epoch as u64,
                filled,
                last_respawn_ms: last_respawn_ms as u64,
                time_ms: time_ms as u64,
                entities_version: entities_version as u64,
                built_revision: built as u64,
                built_next_id: next_id as u64,
            }
        }));
    }
    Ok(held)
}

/// One answer for each claim, in their order.
pub async fn record_holders(
    transaction: &mut Transaction,
    batch: &CommitRequest,
) -> Result<Vec<ClaimedRecord>> {
    let holders = Sql::new(
        "SELECT player, CASE WHEN holder = $1 THEN record END,
                (SELECT id FROM leases WHERE id = players.holder AND NOT revoked)
         FROM players WHERE player IN (SELECT player FROM {rows})",
    );
    let rows: Vec<(String, Option<Vec<u8>>, Option<i64>)> =
        transaction.query(holders.bind(batch.lease).column("player", claimed_players(batch))).await?;
    let state = |record: Option<Vec<u8>>, holder: Option<i64>| match record {
        Some(record) => State::Held(Bytes::from(record)),
        None => State::Elsewhere(holder.unwrap_or(0) as u64),
    };
    let states: BTreeMap<_, _> =
        rows.into_iter().map(|(player, record, holder)| (player, state(record, holder))).collect();
    let answer = |player: &String| ClaimedRecord {
        player: player.clone(),
        state: Some(states.get(player).cloned().unwrap_or(State::Unknown(true))),
    };
    Ok(batch.claimed_records.iter().map(|claim| answer(&claim.player)).collect())
}

fn indices(set: &RegionSet) -> Vec<i64> {
    set.regions.iter().copied().map(i64::from).collect()
}

fn claimed_players(batch: &CommitRequest) -> BTreeSet<&String> {
    batch.claimed_records.iter().map(|claim| &claim.player).collect()
}
