//! What is done for the bots with a game server's authority. None of it is counted or recorded.

use rand::seq::IndexedRandom;
use tonic::Status;
use worldkeep_client::{Mirror, WorldClient, v1, v1::action::Kind as Action};
use worldkeep_world::space::{REGION_COUNT, RegionId};

use crate::{Rng, bag::Catalogue};

const KIT_ITEMS: usize = 3;
/// Three items of this many cells fit in a player's hands.
const MAX_KIT_ITEM_CELLS: u32 = 4;

/// Watches every region of a map until each has sent its snapshot. `world` must be allowed to watch.
pub async fn survey(mut world: WorldClient, map: &str) -> Result<Mirror, Status> {
    let regions = RegionId::all().map(Into::into).collect();
    let request = v1::WatchRequest { regions, map: map.to_owned(), ..Default::default() };
    let mut stream = world.watch(request).await?.into_inner();
    let mut mirror = Mirror::new();
    while mirror.regions().len() < REGION_COUNT.into() {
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
    kit_assets: Vec<u32>,
}

impl Steward {
    /// `map` may be empty where the cluster has one.
    pub async fn new(mut world: WorldClient, map: &str) -> Result<Self, Status> {
        let (mut catalogue, mut first_asset) = (Catalogue::new(), 0);
        let map = loop {
            let request = v1::GetCatalogueRequest { map: map.to_owned(), first_asset };
            let page = world.get_catalogue(request).await?.into_inner();
            catalogue.extend(page.assets.into_iter().map(|asset| (asset.id, asset)));
            if page.next_asset <= first_asset {
                break page.map.unwrap_or_default();
            }
            first_asset = page.next_asset;
        };
        let cells = |asset: &v1::Asset| asset.size.map_or(1, |size| size.width.saturating_mul(size.height));
        let tangible = || catalogue.values().filter(|asset| !asset.cosmetic);
        let limit = tangible().map(cells).min().unwrap_or_default().max(MAX_KIT_ITEM_CELLS);
        let kit_assets = tangible().filter(|asset| cells(asset) <= limit).map(|asset| asset.id).collect();
        Ok(Self { world, map, catalogue, kit_assets })
    }

    /// Puts a player at `pose`, alive.
    pub async fn place(&self, player: &v1::Player, pose: v1::Pose) -> Result<(), Status> {
        if player.status.is_some_and(|status| status.dead) {
            self.act(&player.id, Action::Respawn(v1::Respawn::default())).await?;
        }
        self.act(&player.id, Action::Teleport(v1::Teleport { pose: Some(pose) })).await
    }

    /// Gives a player who finds nothing a few things to play with.
    pub async fn supply(&self, player: &str, rng: &mut Rng) -> Result<(), Status> {
        let grant = |&asset| {
            let item = Some(v1::NewItem { asset, ..Default::default() });
            v1::Step { kind: Some(v1::step::Kind::Grant(v1::Grant { item, to: None, drop_if_full: true })) }
        };
        let steps: Vec<_> = (0..KIT_ITEMS).filter_map(|_| self.kit_assets.choose(rng)).map(grant).collect();
        self.act(player, Action::Transact(v1::Transact { steps, key: String::new() })).await
    }

    pub fn has_items(&self) -> bool {
        !self.kit_assets.is_empty()
    }

    async fn act(&self, player: &str, action: Action) -> Result<(), Status> {
        let action = Some(v1::Action { kind: Some(action) });
        let request = v1::ActRequest { player: player.to_owned(), action, ..Default::default() };
        match self.world.clone().act(request).await?.into_inner().outcome.unwrap_or_default().refusal() {
            v1::Refusal::Unspecified => Ok(()),
            refusal => {
                Err(Status::failed_precondition(format!("cannot set up {player}: {}", refusal.as_str_name())))
            }
        }
    }
}
