//! Keeping a region on the shard that an operator chose.

use tonic::Status;
use worldkeep_api::internal::MoveRegionRequest;
use worldkeep_world::space::RegionId;

use crate::{Planner, Result, database::Sql, leases, plans, replanning::Replanning, routes};

/// No other region moves with it. If the pin unbalances the map, the balancer sees to that.
pub async fn set(
    planner: &Planner,
    MoveRegionRequest { map_id, region, lease }: MoveRegionRequest,
) -> Result<()> {
    if RegionId::from_index(region).is_none() {
        return Err(Status::invalid_argument(format!("there is no region {region}")));
    }
    let mut change = Replanning::begin(planner).await?;
    let transaction = change.transaction();
    let map = routes::maps(transaction).await?.into_iter().find(|map| map.id == map_id);
    let name = map.ok_or_else(|| Status::not_found(format!("there is no map {map_id}")))?.name;
    if lease == 0 {
        let unpin = Sql::new("DELETE FROM pins WHERE map_id = $1 AND region = $2");
        let changed = change.execute(unpin.bind(map_id).bind(region)).await?;
        return change.commit_in_place(changed).await;
    }
    let refuse = |cause: &str| Err(Status::failed_precondition(format!("shard {lease} {cause}")));
    if leases::find(&leases::live(transaction).await?, lease)?.draining {
        return refuse("is draining");
    }
    let placement = plans::read(transaction).await?.remove(&map_id).unwrap_or_default().placement;
    if placement.standing_by.contains(&lease) {
        return refuse(&format!("does not serve {name} yet: it is loading the map"));
    }
    if placement.run_of(lease).is_none() {
        return refuse(&format!("does not serve {name}"));
    }
    let pin = Sql::new(
        "INSERT INTO pins (map_id, region, lease) VALUES ($1, $2, $3)
         ON CONFLICT (map_id, region) DO UPDATE SET lease = excluded.lease WHERE pins.lease <> excluded.lease",
    );
    let changed = change.execute(pin.bind(map_id).bind(region).bind(lease)).await?;
    change.commit_in_place(changed).await
}
