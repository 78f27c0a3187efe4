//! The stored placement: reading it, and planning it again whenever the leases or maps change.

use std::collections::BTreeMap;

use worldkeep_api::{
    internal::{MapRoute, Routes, ShardRoute, Share},
    v1::MapInfo,
};

use crate::{
    Result, Store,
    database::{Sql, Transaction},
    hooks,
    placement::{self, CURVE, Shard},
    power,
};

/// Makes the `cluster` row of a new database.
pub async fn create(store: &Store) -> Result<()> {
    let mut transaction = store.write().await?;
    let insert = Sql::new(
        "INSERT INTO cluster (id, timeline, routes_version)
         SELECT 1, $1, $2 WHERE NOT EXISTS (SELECT 1 FROM cluster WHERE id = 1) ON CONFLICT DO NOTHING",
    );
    transaction.execute(insert.bind(store.host.random_id()).bind(store.host.random_id())).await?;
    transaction.commit().await
}

/// A transaction that may change what is in the routes. There is one at a time in the cluster, and
/// it commits together with the placement that follows from it.
pub struct Replanning<'a> {
    store: &'a Store,
    transaction: Transaction,
}

impl<'a> Replanning<'a> {
    pub async fn begin(store: &'a Store) -> Result<Self> {
        Self::within(store, store.write().await?).await
    }

    pub async fn within(store: &'a Store, mut transaction: Transaction) -> Result<Self> {
        transaction.one::<(i64,)>(Sql::new("SELECT id FROM cluster WHERE id = 1 {lock}")).await?;
        Ok(Self { store, transaction })
    }

    pub async fn execute(&mut self, sql: Sql<'_>) -> Result<u64> {
        self.transaction.execute(sql).await
    }

    pub async fn commit_unchanged(self) -> Result<()> {
        self.transaction.commit().await
    }

    /// For changes that cannot move a region. The routes get a new version if any rows were `changed`.
    pub async fn commit_in_place(mut self, changed: u64) -> Result<()> {
        if changed > 0 {
            self.execute(self.new_version()).await?;
        }
        self.transaction.commit().await
    }

    /// Random, because a counter would repeat itself after a restore.
    fn new_version(&self) -> Sql<'static> {
        Sql::new("UPDATE cluster SET routes_version = $1 WHERE id = 1").bind(self.store.host.random_id())
    }

    pub async fn commit(mut self) -> Result<()> {
        // Time in which nobody served a map does not count, so its clock goes on from now.
        let resume_clocks = Sql::new(
            "UPDATE map_clocks SET advanced_unix_ms = {now} WHERE map_id IN (
                 SELECT map_id FROM map_clocks AS clock WHERE NOT EXISTS (
                     SELECT 1 FROM placements JOIN leases ON leases.id = lease
                     WHERE map_id = clock.map_id AND NOT revoked AND expires_unix_ms >= {now})
                 {skip_locked})",
        );
        self.execute(resume_clocks).await?;
        let runs = self.plan().await?;
        let version = self.new_version();
        self.transaction.execute_together(vec![Sql::new("DELETE FROM placements"), version]).await?;
        let insert =
            Sql::new("INSERT INTO placements (map_id, curve_start, curve_end, lease) SELECT * FROM {rows}")
                .column("map_id", runs.iter().map(|(map, _)| *map))
                .column("curve_start", runs.iter().map(|(_, run)| run.curve.start as u64))
                .column("curve_end", runs.iter().map(|(_, run)| run.curve.end as u64))
                .column("lease", runs.iter().map(|(_, run)| run.lease));
        self.execute(insert).await?;
        self.transaction.commit().await
    }

    async fn plan(&mut self) -> Result<Vec<(u32, placement::Run)>> {
        let live = Sql::new("SELECT id, map_name FROM leases WHERE NOT revoked ORDER BY seniority");
        let live: Vec<(i64, String)> = self.transaction.query(live).await?;
        let shards: Vec<_> =
            live.into_iter().map(|(lease, map)| Shard { lease: lease as u64, map }).collect();
        let mut runs = Vec::new();
        for map in maps(&mut self.transaction).await? {
            let weights =
                Sql::new("SELECT region, loot_points FROM region_weights WHERE map_id = $1").bind(map.id);
            let weights = BTreeMap::from_iter(self.transaction.query::<(i64, i64)>(weights).await?);
            let plan = placement::plan(&map.name, &shards, |region| {
                weights.get(&region.index().into()).map_or(0, |&points| points as u32)
            });
            runs.extend(plan.into_iter().map(|run| (map.id, run)));
        }
        Ok(runs)
    }
}

/// `None` if `known_version` is current.
pub async fn read(store: &Store, known_version: u64) -> Result<Option<Routes>> {
    let versions = || Sql::new("SELECT routes_version, timeline FROM cluster WHERE id = 1");
    let (version, _): (i64, i64) = store.database.read().await?.one(versions()).await?;
    if version as u64 == known_version {
        return Ok(None);
    }
    let mut snapshot = store.database.snapshot().await?;
    let (version, timeline): (i64, i64) = snapshot.one(versions()).await?;
    let live = Sql::new("SELECT id, address FROM leases WHERE NOT revoked ORDER BY seniority");
    let live: Vec<(i64, String)> = snapshot.query(live).await?;
    let runs =
        Sql::new("SELECT map_id, curve_start, curve_end, lease FROM placements ORDER BY map_id, curve_start");
    let mut shares = BTreeMap::<u32, Vec<Share>>::new();
    for (map, start, end, lease) in snapshot.query::<(i64, i64, i64, i64)>(runs).await? {
        let regions =
            CURVE.iter().take(end as usize).skip(start as usize).map(|region| region.index()).collect();
        shares.entry(map as u32).or_default().push(Share { lease: lease as u64, regions });
    }
    let (mut hooks, mut leads) = (hooks::all(&mut snapshot).await?, power::leads(&mut snapshot).await?);
    let route = |map: MapInfo| MapRoute {
        shares: shares.remove(&map.id).unwrap_or_default(),
        hooks: hooks.remove(&map.id),
        power: leads.remove(&map.id),
        map: Some(map),
    };
    Ok(Some(Routes {
        version: version as u64,
        timeline: timeline as u64,
        shards: live
            .into_iter()
            .map(|(lease, address)| ShardRoute { lease: lease as u64, address })
            .collect(),
        maps: maps(&mut snapshot).await?.into_iter().map(route).collect(),
    }))
}

async fn maps(transaction: &mut Transaction) -> Result<Vec<MapInfo>> {
    let rows: Vec<(i64, String, i64)> =
        transaction.query(Sql::new("SELECT id, name, content_version FROM maps ORDER BY id")).await?;
    let info = |(id, name, version)| MapInfo { id: id as u32, name, content_version: version as u64 };
    Ok(rows.into_iter().map(info).collect())
}
