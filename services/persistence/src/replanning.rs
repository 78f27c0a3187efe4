//! Changing what is in the routes, together with the placement that follows from it.

use worldkeep_api::routes::MapId;

use crate::{
    Planner, Result,
    database::{Sql, Transaction},
    leases,
    loads::Reports,
    placement::{self, Pause, Pool, Roles, Weights},
    plans, routes,
};

/// A transaction that may change the routes. There is one at a time in the cluster.
pub struct Replanning<'a> {
    planner: &'a Planner,
    transaction: Transaction,
    /// That of the routes before the change.
    pub version: u64,
    unix_ms: i64,
}

impl<'a> Replanning<'a> {
    pub async fn begin(planner: &'a Planner) -> Result<Self> {
        Self::within(planner, planner.write().await?).await
    }

    pub async fn within(planner: &'a Planner, mut transaction: Transaction) -> Result<Self> {
        let lock = Sql::new("SELECT routes_version, {now} FROM cluster WHERE id = 1 {lock}");
        let (version, unix_ms): (i64, i64) = transaction.one(lock).await?;
        Ok(Self { planner, transaction, version: version as u64, unix_ms })
    }

    pub fn transaction(&mut self) -> &mut Transaction {
        &mut self.transaction
    }

    pub async fn execute(&mut self, sql: Sql<'_>) -> Result<u64> {
        self.transaction.execute(sql).await
    }

    pub async fn commit_unchanged(self) -> Result<()> {
        self.transaction.commit().await
    }

    /// Plans nothing. The routes get a new version if anything was `changed`.
    pub async fn commit_in_place(self, changed: u64) -> Result<()> {
        if changed > 0 { self.publish().await } else { self.commit_unchanged().await }
    }

    /// For a change of the leases.
    pub async fn commit(mut self) -> Result<()> {
        self.replan(None).await?;
        self.publish().await
    }

    pub async fn commit_import(mut self, map: MapId) -> Result<()> {
        self.replan(Some(map)).await?;
        self.publish().await
    }

    async fn publish(mut self) -> Result<()> {
        // Random, because a counter would repeat itself after a restore.
        let version = self.planner.host.random_id();
        self.execute(Sql::new("UPDATE cluster SET routes_version = $1 WHERE id = 1").bind(version)).await?;
        self.transaction.commit().await?;
        self.planner.routes.changed();
        Ok(())
    }

    /// Cuts the curve again for the maps that gain or lose a shard, and for one that was `imported`.
    /// Returns how many maps have a new placement.
    pub async fn replan(&mut self, imported: Option<MapId>) -> Result<u64> {
        self.resume_clocks().await?;
        let transaction = &mut self.transaction;
        let (shards, mut plans) = (leases::live(transaction).await?, plans::read(transaction).await?);
        let (mut reports, mut moved) = (None, 0);
        let maps = routes::maps(transaction).await?;
        let instances = maps.iter().filter(|map| map.is_instance());
        let mut pool = Pool::new(&shards, instances.filter_map(|map| Some(&plans.get(&map.id)?.placement)));
        for map in maps {
            let before = plans.remove(&map.id).unwrap_or_default();
            let roles = match map.is_instance() {
                true => Roles::of(&map, &pool.shards_for(&before.placement), &before.placement),
                false => Roles::of(&map, &shards, &before.placement),
            };
            let mut plan = before.clone();
            plan.placement = roles.applied_to(&before.placement, &shards);
            if roles.differ_from(&before.placement) || imported == Some(map.id) {
                let mut weights = Weights::even();
                if roles.serving.len() > 1 {
                    let reports = match &mut reports {
                        Some(reports) => reports,
                        unread => unread.insert(Reports::read(transaction).await?),
                    };
                    weights = Weights::new(&plans::loot(transaction, map.id).await?, &reports.take(map.id));
                }
                plan.placement.runs = placement::cut(&roles.serving, &plan.placement, &weights);
                plan.pause = Pause::shortest(self.unix_ms);
            }
            if plan.placement != before.placement {
                plans::write(transaction, map.id, &before, &plan).await?;
                moved += 1;
            }
        }
        Ok(moved)
    }

    /// Time in which nobody served a map does not count, so its clock goes on from now.
    async fn resume_clocks(&mut self) -> Result<()> {
        let resume = Sql::new(
            "UPDATE map_clocks SET advanced_unix_ms = {now} WHERE map_id IN (
                 SELECT map_id FROM map_clocks AS clock WHERE NOT EXISTS (
                     SELECT 1 FROM placements JOIN leases ON leases.id = lease
                     WHERE map_id = clock.map_id AND curve_start < curve_end
                       AND NOT revoked AND expires_unix_ms >= {now})
                 {skip_locked})",
        );
        self.execute(resume).await.map(drop)
    }
}
