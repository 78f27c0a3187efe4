//! The stored placement of each map. Only a `Replanning` may write it.

use std::collections::BTreeMap;

use worldkeep_api::routes::MapId;
use worldkeep_world::space::RegionId;

use crate::{
    Result,
    database::{Sql, Transaction},
    placement::{CURVE, Loot, Pause, Placement, Run},
};

#[derive(Clone, Default)]
pub struct Plan {
    pub placement: Placement,
    pub pause: Pause,
}

/// Those of the maps that have shards.
pub async fn read(transaction: &mut Transaction) -> Result<BTreeMap<MapId, Plan>> {
    let shares = Sql::new(
        "SELECT map_id, lease, curve_start, curve_end, planned_unix_ms, pause_ms FROM placements
         ORDER BY map_id, curve_start, lease",
    );
    let shares: Vec<(i64, i64, i64, i64, i64, i64)> = transaction.query(shares).await?;
    let mut plans = BTreeMap::<MapId, Plan>::new();
    for (map, lease, start, end, from_unix_ms, length_ms) in shares {
        let plan = plans.entry(map as MapId).or_default();
        plan.pause = Pause { from_unix_ms, length_ms };
        match (lease as u64, start as usize..CURVE.len().min(end as usize)) {
            (lease, curve) if curve.is_empty() => plan.placement.standing_by.push(lease),
            (lease, curve) => plan.placement.runs.push(Run { lease, curve }),
        }
    }
    let pins: Vec<(i64, i64, i64)> =
        transaction.query(Sql::new("SELECT map_id, region, lease FROM pins")).await?;
    for (map, region, lease) in pins {
        let pin = RegionId::from_index(region as u32).map(|region| (region, lease as u64));
        plans.entry(map as MapId).or_default().placement.pins.extend(pin);
    }
    Ok(plans)
}

/// `after` may lack pins that `before` has, but has no others.
pub async fn write(transaction: &mut Transaction, map: MapId, before: &Plan, after: &Plan) -> Result<()> {
    let Placement { runs, standing_by, pins } = &after.placement;
    let mut removals = vec![Sql::new("DELETE FROM placements WHERE map_id = $1").bind(map)];
    let ended = before.placement.pins.keys().filter(|region| !pins.contains_key(region));
    let unpin = Sql::new("DELETE FROM pins WHERE map_id = $1 AND region IN (SELECT region FROM {rows})");
    removals.push(unpin.bind(map).column("region", ended.map(|region| region.index())));
    transaction.execute_together(removals).await?;

    let empty = standing_by.iter().map(|&lease| Run { lease, curve: 0..0 });
    let shares: Vec<_> = runs.iter().cloned().chain(empty).collect();
    let insert = Sql::new(
        "INSERT INTO placements (map_id, planned_unix_ms, pause_ms, lease, curve_start, curve_end)
         SELECT $1, $2, $3, given.* FROM {rows}",
    )
    .bind(map)
    .bind(after.pause.from_unix_ms)
    .bind(after.pause.length_ms)
    .column("lease", shares.iter().map(|run| run.lease))
    .column("curve_start", shares.iter().map(|run| run.curve.start as u64))
    .column("curve_end", shares.iter().map(|run| run.curve.end as u64));
    transaction.execute(insert).await.map(drop)
}

pub async fn loot(transaction: &mut Transaction, map: MapId) -> Result<Loot> {
    let weights = Sql::new("SELECT region, loot_points FROM region_weights WHERE map_id = $1").bind(map);
    let entry = |(region, points): (i64, i64)| Some((RegionId::from_index(region as u32)?, points as u32));
    Ok(transaction.query(weights).await?.into_iter().filter_map(entry).collect())
}
