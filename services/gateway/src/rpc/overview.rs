//! The live map. A console asks once a second, so no shard is asked anything.

use std::collections::BTreeMap;

use tonic::Status;
use worldkeep_api::{
    convert,
    routes::{MapId, RegionKey, map_ended},
    v1,
};
use worldkeep_world::{
    Vec3,
    space::{Extent, RegionId},
};

use super::{Gateway, requests};

const MAX_PLAYERS: usize = 5000;

impl Gateway {
    pub(super) async fn overview(
        &self,
        request: v1::GetOverviewRequest,
    ) -> Result<v1::GetOverviewResponse, Status> {
        let view = rectangle(&request)?;
        let routes = self.routes(&request.map).await?;
        let map = requests::map(&routes, &request.map)?;
        let load = self.live_map.activity.recent().await;

        let mut shards: Vec<_> =
            routes.maps.get(&map.id).ok_or_else(map_ended)?.shares.keys().copied().collect();
        // One that the load does not name yet has just joined.
        shards.sort_by_cached_key(|shard| {
            load.leases.iter().position(|lease| lease == shard).unwrap_or(usize::MAX)
        });
        let holder = |region| {
            let key = RegionKey { map: map.id, region };
            let lease = routes.holder(key).filter(|_| !routes.is_beyond(key));
            shards.iter().position(|&shard| Some(shard) == lease).map_or(0, |place| place as u32 + 1)
        };
        let activity = load.rates.iter().filter(|rate| rate.map_id == map.id).filter_map(|rate| {
            let region = RegionId::from_index(rate.region).filter(|&region| view.contains(region))?;
            Some(v1::RegionActivity {
                region: Some(region.into()),
                actions_per_second: rate.actions_per_second,
            })
        });
        Ok(v1::GetOverviewResponse {
            map: Some(map.clone()),
            holders: view.regions().map(holder).collect(),
            activity: activity.collect(),
            players: self.players_in(map.id, view).await,
            shards,
        })
    }

    pub(super) async fn backdrop(
        &self,
        request: v1::GetBackdropRequest,
    ) -> Result<v1::GetBackdropResponse, Status> {
        self.live_map.backdrops.get(&self.map(&request.map).await?, &self.level).await
    }

    /// In order of name.
    async fn players_in(&self, map: MapId, view: Extent) -> Vec<v1::PlayerPosition> {
        let mut players = BTreeMap::new();
        for connected in self.presences().await.into_iter().flat_map(|presence| presence.players) {
            let position = Vec3::from(connected.position);
            let is_in_view = RegionId::containing(position).is_some_and(|region| view.contains(region));
            if connected.map_id == map && is_in_view && players.len() < MAX_PLAYERS {
                players.entry(connected.player).or_insert(position);
            }
        }
        let describe =
            |(player, position): (_, Vec3)| v1::PlayerPosition { player, position: Some(position.into()) };
        players.into_iter().map(describe).collect()
    }
}

fn rectangle(request: &v1::GetOverviewRequest) -> Result<Extent, Status> {
    let corner = |field, region| convert::region(Some(convert::required(field, region)?));
    let corners = [corner("least", request.least)?, corner("most", request.most)?];
    Extent::covering(corners).filter(|view| view.corners() == corners).ok_or_else(|| {
        let [least, most] = corners;
        Status::invalid_argument(format!("least {least} must not be east or north of most {most}"))
    })
}
