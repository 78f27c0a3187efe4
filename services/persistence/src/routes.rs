//! Reading the routes.

use worldkeep_api::{
    internal::{MapRoute, Routes, ShardRoute, Share},
    v1::MapInfo,
};
use worldkeep_world::space::Extent;

use crate::{
    Result, Store,
    database::{Database, Sql, Transaction},
    hooks,
    maps::{evacuation, instances},
    placement::{Placement, Run},
    plans, power,
};

/// Makes the `cluster` row of a new database.
pub async fn create(store: &Store, origin: &str) -> Result<()> {
    let mut transaction = store.write().await?;
    let insert = Sql::new(
        "INSERT INTO cluster (id, timeline, routes_version, origin)
         SELECT 1, $1, $2, $3 WHERE NOT EXISTS (SELECT 1 FROM cluster WHERE id = 1) ON CONFLICT DO NOTHING",
    );
    transaction
        .execute(insert.bind(store.host.random_id()).bind(store.host.random_id()).bind(origin))
        .await?;
    transaction.commit().await
}

pub async fn version(transaction: &mut Transaction) -> Result<u64> {
    let (version,): (i64,) =
        transaction.one(Sql::new("SELECT routes_version FROM cluster WHERE id = 1")).await?;
    Ok(version as u64)
}

pub async fn read(database: &Database) -> Result<Routes> {
    let mut snapshot = database.snapshot().await?;
    let (version, timeline): (i64, i64) =
        snapshot.one(Sql::new("SELECT routes_version, timeline FROM cluster WHERE id = 1")).await?;
    let live = Sql::new("SELECT id, address, draining FROM leases WHERE NOT revoked ORDER BY seniority");
    let live: Vec<(i64, String, bool)> = snapshot.query(live).await?;
    let plans = plans::read(&mut snapshot).await?;
    let (mut hooks, mut leads) = (hooks::all(&mut snapshot).await?, power::leads(&mut snapshot).await?);
    let extents = instances::extents(&mut snapshot).await?;
    let route = |map: MapInfo| MapRoute {
        shares: (plans.get(&map.id).map(|plan| shares(&plan.placement, extents.get(&map.id).copied())))
            .unwrap_or_default(),
        extent: extents.get(&map.id).map(|&extent| extent.into()),
        hooks: hooks.remove(&map.id),
        power: leads.remove(&map.id),
        map: Some(map),
    };
    Ok(Routes {
        version: version as u64,
        timeline: timeline as u64,
        shards: live
            .into_iter()
            .map(|(lease, address, draining)| ShardRoute { lease: lease as u64, address, draining })
            .collect(),
        maps: maps(&mut snapshot).await?.into_iter().map(route).collect(),
        endings: evacuation::open_endings(&mut snapshot).await?,
    })
}

/// An instance has an `extent`, and one run at most.
fn shares(placement: &Placement, extent: Option<Extent>) -> Vec<Share> {
    let share = |run: &Run| Share {
        lease: run.lease,
        regions: match extent {
            Some(extent) => extent.regions().map(|region| region.index()).collect(),
            None => placement.regions(run).map(|region| region.index()).collect(),
        },
    };
    let empty = placement.standing_by.iter().map(|&lease| Share { lease, regions: Vec::new() });
    placement.runs.iter().map(share).chain(empty).collect()
}

pub async fn maps(transaction: &mut Transaction) -> Result<Vec<MapInfo>> {
    let rows = Sql::new(
        "SELECT id, name, content_version, COALESCE(home, 0) FROM maps LEFT JOIN instances ON map_id = id ORDER BY id",
    );
    let info = |(id, name, version, home): (i64, String, i64, i64)| MapInfo {
        id: id as u32,
        name,
        content_version: version as u64,
        home_map_id: home as u32,
    };
    Ok(transaction.query(rows).await?.into_iter().map(info).collect())
}
