//! What is done for the bots with a game server's authority. None of it is counted or recorded.

use tonic::Status;
use worldkeep_client::{Mirror, WorldClient, v1, v1::action::Kind as Action};
use worldkeep_world::space::{REGION_COUNT, RegionId};

use crate::{bag::Catalogue, kit::Kit};

/// Watches every region of a map until each has sent both its snapshots. `world` must be allowed to watch.
pub async fn survey(mut world: WorldClient, map: &str) -> Result<Mirror, Status> {
    let regions = RegionId::all().map(Into::into).collect();
    let request = v1::WatchRequest { regions, map: map.to_owned(), ..Default::default() };
    let mut stream = world.watch(request).await?.into_inner();
    let mut mirror = Mirror::new();
    while mirror.item_regions().len().min(mirror.entity_regions().len()) < REGION_COUNT.into() {
        let batch = stream.message().await?.ok_or_else(|| Status::unavailable("the stream ended"))?;
        for event in batch.events {
            mirror.apply(event).map_err(|gap| Status::data_loss(gap.to_string()))?;
        }
    }
    Ok(mirror)
}

pub(crate) struct Steward {
    world: WorldClient,
    pub map: v1::MapInfo,
    pub catalogue: Catalogue,
    pub kit: Kit,
}

impl Steward {
    /// `map` may be empty where the cluster has one.
    pub async fn new(mut world: WorldClient, map: &str) -> Result<Self, Status> {
        let (mut catalogue, mut first_asset) = (Catalogue::new(), 0);
        let map = loop {
            let request = v1::GetCatalogueRequest { map: map.to_owned(), first_asset, first_object_kind: 0 };
            let page = world.get_catalogue(request).await?.into_inner();
            catalogue.extend(page.assets.into_iter().map(|asset| (asset.id, asset)));
            if page.next_asset <= first_asset {
                break page.map.unwrap_or_default();
            }
            first_asset = page.next_asset;
        };
        Ok(Self { world, map, kit: Kit::of(&catalogue), catalogue })
    }

    /// Puts a player at `pose`, alive and in `group`. Returns their version afterwards.
    pub async fn place(&self, player: &v1::Player, pose: v1::Pose, group: u64) -> Result<u64, Status> {
        let mut version = 0;
        let is_dead = player.status.is_some_and(|status| status.dead);
        let respawn = is_dead.then(|| Action::Respawn(v1::Respawn::default()));
        let join = Action::SetStatus(v1::SetStatus { group: Some(group), ..Default::default() });
        for action in respawn.into_iter().chain([join, Action::Teleport(v1::Teleport { pose: Some(pose) })]) {
            let outcome = self.act(&player.id, action).await?;
            let refusal = outcome.refusal();
            version = outcome.player_version;
            if refusal != v1::Refusal::Unspecified {
                let cause = format!("cannot set up {}: {}", player.id, refusal.as_str_name());
                return Err(Status::failed_precondition(cause));
            }
        }
        Ok(version)
    }

    /// Does something for a player. What is done to an entity is done without them, wherever they are.
    pub async fn act(&self, player: &str, action: Action) -> Result<v1::Outcome, Status> {
        let player = if matches!(action, Action::Use(_) | Action::CreateVehicle(_)) { "" } else { player };
        let action = Some(v1::Action { kind: Some(action), container: None });
        let map = if player.is_empty() { self.map.name.clone() } else { String::new() };
        let request = v1::ActRequest { player: player.to_owned(), map, action, ..Default::default() };
        Ok(self.world.clone().act(request).await?.into_inner().outcome.unwrap_or_default())
    }
}
