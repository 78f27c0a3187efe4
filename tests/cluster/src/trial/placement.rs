//! Who holds a rig's regions, by its status and by its database.

use worldkeep_client::v1;

use super::Rig;

const REGIONS_PER_SIDE: u32 = 64;

impl Rig {
    /// Waits until every shard holds its part of the map, no region is on the move, and power has a lead.
    pub async fn wait_until_placed(&mut self) -> v1::GetStatusResponse {
        let shards = self.shards.len();
        let has_arrived = |share: &v1::ShareStatus| share.regions > 0;
        self.wait_for(&format!("{shards} shards to hold the map"), |status| {
            status.shards.len() == shards
                && status.maps.first().is_some_and(|map| {
                    map.shares.iter().filter(|share| has_arrived(share)).count() == shards
                        && map.unserved_regions + map.misplaced_regions == 0
                        && !map.power.is_empty()
                })
        })
        .await
    }

    /// Rises whenever a region changes hands.
    pub async fn region_epochs(&self) -> i64 {
        self.number("SELECT SUM(epoch)::BIGINT FROM regions").await
    }

    /// Rises whenever a player's record changes hands.
    pub async fn record_epochs(&self) -> i64 {
        self.number("SELECT SUM(epoch)::BIGINT FROM players").await
    }

    /// The id of the shard that holds a region.
    pub async fn holder(&self, region: v1::Region) -> Option<u64> {
        let query = sqlx::query_scalar("SELECT holder FROM regions WHERE region = $1");
        let index = i64::from(region.x * REGIONS_PER_SIDE + region.z);
        let holder: Option<i64> = query.bind(index).fetch_one(&self.pool).await.unwrap();
        holder.map(|id| id as u64)
    }

    /// The region with the most items on the ground.
    pub async fn fullest_region(&self) -> v1::Region {
        region(self.number("SELECT region FROM ground_items GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1").await)
    }

    /// Two neighbouring regions with different holders, the second to the east.
    pub async fn shard_border(&self) -> [v1::Region; 2] {
        let sql = "SELECT MAX(west.region) FROM regions west JOIN regions east \
                   ON east.region = west.region + 64 AND east.holder <> west.holder";
        let west = region(self.number(sql).await);
        [west, v1::Region { x: west.x + 1, ..west }]
    }

    async fn number(&self, sql: &'static str) -> i64 {
        sqlx::query_scalar(sql).fetch_one(&self.pool).await.unwrap()
    }
}

fn region(index: i64) -> v1::Region {
    v1::Region { x: index as u32 / REGIONS_PER_SIDE, z: index as u32 % REGIONS_PER_SIDE }
}
