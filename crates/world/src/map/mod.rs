//! A map's content, checked and indexed for the rules.

mod landing;
pub(crate) mod solids;

use glam::Vec3;
use rand::seq::IndexedRandom;

use self::solids::Solids;
use crate::{
    Rng,
    content::{Catalogue, Content, InvalidContent, ItemKind, LootPoint},
    ids::AssetId,
    loot::Odds,
    player::Pose,
    refusal::Refusal,
    space::{REGION_COUNT, RegionId},
};

/// Content that has passed [`Content::check`]. It never changes: an import makes a new one.
#[derive(Debug)]
pub struct Map {
    content: Content,
    /// By region.
    loot_points: Vec<Vec<LootPoint>>,
    odds: Odds,
    solids: Solids,
}

impl Map {
    pub fn new(mut content: Content) -> Result<Self, InvalidContent> {
        content.catalogue.add_placeholders();
        content.check()?;
        let mut loot_points = vec![Vec::new(); REGION_COUNT.into()];
        for point in &content.loot_points {
            let region = RegionId::containing(point.position).expect("checked loot points are in the world");
            loot_points[region.index() as usize].push(*point);
        }
        Ok(Self { loot_points, odds: Odds::new(&content), solids: Solids::new(&content), content })
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn loot_points_in(&self, region: RegionId) -> usize {
        self.loot_points(region).len()
    }

    /// One of the map's player spawns. A map with none starts players on the ground at its middle.
    pub fn spawn_pose(&self, rng: &mut Rng) -> Pose {
        match self.content.player_spawns.choose(rng) {
            Some(spawn) => Pose { position: spawn.position, yaw: spawn.yaw },
            None => {
                Pose { position: Vec3::Y * self.content.terrain.height_at(0.0, 0.0).unwrap_or(0.0), yaw: 0.0 }
            }
        }
    }

    pub(crate) fn catalogue(&self) -> &Catalogue {
        &self.content.catalogue
    }

    /// The kind of an asset that may be put in a bag or on the ground (ITEM-4, INV-4).
    pub(crate) fn tangible_kind(&self, asset: AssetId) -> Result<&ItemKind, Refusal> {
        match self.catalogue().items.get(&asset) {
            None => Err(Refusal::UnknownAsset),
            Some(kind) if kind.pro => Err(Refusal::Cosmetic),
            Some(kind) => Ok(kind),
        }
    }

    pub(crate) fn loot_points(&self, region: RegionId) -> &[LootPoint] {
        &self.loot_points[region.index() as usize]
    }

    /// LOOT-3.
    pub(crate) fn blocks_loot_at(&self, point: Vec3) -> bool {
        self.content.settings.safezones_block_loot
            && self.content.safezones.iter().any(|zone| zone.contains(point))
    }

    /// What a loot point gives this time. An unknown or cosmetic asset is an empty roll.
    pub(crate) fn roll_loot(&self, point: &LootPoint, rng: &mut Rng) -> Option<(AssetId, &ItemKind)> {
        let asset = self.odds.roll(&self.content, point.table, rng)?;
        Some((asset, self.tangible_kind(asset).ok()?))
    }
}
