//! Who serves what, and how busy they are, at one moment.

use std::collections::BTreeMap;

use worldkeep_api::{
    internal::{GetLoadResponse, RegionRate},
    routes::{LeaseId, MapId},
    v1::{GetStatusResponse, MapStatus, ShardStatus, ShareStatus},
};

use crate::{
    Result, Store,
    database::{Sql, Transaction},
    loads::Reports,
    maps::instances,
    placement::{Load, Placement},
    plans, power, routes,
};

pub async fn read(store: &Store) -> Result<GetStatusResponse> {
    let mut snapshot = store.database.snapshot().await?;
    let shards = shards(store, &mut snapshot).await?;
    let (mut plans, mut reports) = (plans::read(&mut snapshot).await?, Reports::read(&mut snapshot).await?);
    let (mut held, mut leads) = (held(&mut snapshot).await?, power::leads(&mut snapshot).await?);
    let (extents, mut maps) = (instances::extents(&mut snapshot).await?, Vec::new());
    for map in routes::maps(&mut snapshot).await? {
        let placement = plans.remove(&map.id).unwrap_or_default().placement;
        let regions = extents.get(&map.id).copied().unwrap_or_default().count();
        let mut shares = planned(&placement, &reports.take(map.id));
        shares.values_mut().for_each(|share| share.planned_regions = share.planned_regions.min(regions));
        let held = held.remove(&map.id).unwrap_or_default();
        for holding in &held {
            shares.entry(holding.lease).or_default().regions = holding.regions;
        }
        let of_shard =
            |shard: &ShardStatus| Some(ShareStatus { shard: shard.id, ..shares.remove(&shard.id)? });
        let shares: Vec<_> = shards.iter().filter_map(of_shard).collect();
        maps.push(MapStatus {
            unserved_regions: regions - shares.iter().map(|share| share.regions).sum::<u32>(),
            misplaced_regions: held.iter().map(|holding| holding.misplaced).sum(),
            shares,
            power: leads.remove(&map.id).map(|lead| lead.address).unwrap_or_default(),
            players: 0,
            map: Some(map),
        });
    }
    Ok(GetStatusResponse { maps, shards, gateways: Vec::new() })
}

/// Cheap enough to be asked every second: it reads no region's row.
pub async fn load(store: &Store) -> Result<GetLoadResponse> {
    let mut reader = store.database.read().await?;
    let live: Vec<(i64,)> =
        reader.query(Sql::new("SELECT id FROM leases WHERE NOT revoked ORDER BY seniority")).await?;
    let rates = Reports::read(&mut reader).await?.loads.into_iter().flat_map(|(map_id, load)| {
        load.rates.into_iter().map(move |(region, rate)| RegionRate {
            map_id,
            region: region.index(),
            actions_per_second: rate as f32,
        })
    });
    Ok(GetLoadResponse {
        rates: rates.collect(),
        leases: live.into_iter().map(|(id,)| id as LeaseId).collect(),
    })
}

fn planned(placement: &Placement, load: &Load) -> BTreeMap<LeaseId, ShareStatus> {
    let mut shares =
        BTreeMap::from_iter(placement.standing_by.iter().map(|&lease| (lease, ShareStatus::default())));
    for (run, actions_per_second) in placement.runs.iter().zip(placement.totals(&load.rates)) {
        let share = shares.entry(run.lease).or_default();
        share.planned_regions = placement.regions(run).count() as u32;
        share.actions_per_second = actions_per_second;
        share.pinned = placement.pinned_to(run.lease).map(Into::into).collect();
    }
    shares
}

/// What one live lease holds of one map.
struct Holding {
    lease: LeaseId,
    regions: u32,
    /// Counts cannot tell this: two shards may be about to swap equal halves.
    misplaced: u32,
}

async fn held(snapshot: &mut Transaction) -> Result<BTreeMap<MapId, Vec<Holding>>> {
    let counts = Sql::new(
        "SELECT regions.map_id, holder, COUNT(*),
                COUNT(*) FILTER (WHERE COALESCE(pins.lease = holder, curve >= curve_start AND curve < curve_end))
         FROM regions
         JOIN leases ON leases.id = holder AND NOT revoked
         LEFT JOIN pins ON pins.map_id = regions.map_id AND pins.region = regions.region
         LEFT JOIN placements ON placements.map_id = regions.map_id AND placements.lease = holder
         GROUP BY regions.map_id, holder",
    );
    let mut held = BTreeMap::<_, Vec<_>>::new();
    for (map, lease, regions, placed) in snapshot.query::<(i64, i64, i64, i64)>(counts).await? {
        let (regions, misplaced) = (regions as u32, (regions - placed) as u32);
        held.entry(map as MapId).or_default().push(Holding { lease: lease as LeaseId, regions, misplaced });
    }
    Ok(held)
}

type LeaseColumns = (i64, String, String, bool, i64, i64, i64, i64, i64);

async fn shards(store: &Store, snapshot: &mut Transaction) -> Result<Vec<ShardStatus>> {
    let live = Sql::new(
        "SELECT id, address, map_name, draining, records, actions, commit_lag_us, earlier_commit_lag_us,
                {now} - expires_unix_ms + $1
         FROM leases WHERE NOT revoked ORDER BY seniority",
    );
    let rows: Vec<LeaseColumns> = snapshot.query(live.bind(store.lease_period_ms())).await?;
    let shard =
        |(id, address, map, draining, records, actions, lag_us, earlier_lag_us, silent_ms): LeaseColumns| {
            ShardStatus {
                id: id as u64,
                address,
                map,
                draining,
                records: records as u64,
                actions: actions as u64,
                commit_lag_ms: lag_us.max(earlier_lag_us) as f64 / 1000.0,
                silent_ms: silent_ms.max(0) as u64,
            }
        };
    Ok(rows.into_iter().map(shard).collect())
}
