//! A map's content, checked and indexed for the rules.

mod landing;
mod sight;
pub(crate) mod solids;

use std::{collections::BTreeMap, time::Duration};

use glam::Vec3;
use rand::seq::IndexedRandom;

use self::solids::Solids;
use crate::{
    Rng,
    action::MAX_NEW_ITEMS,
    content::{
        BarricadeKind, Catalogue, Content, InvalidContent, ItemKind, LooseItem, LootPoint, SpawnTarget,
        StorageKind,
    },
    entity::Entity,
    ids::AssetId,
    level::{Level, Revision},
    loot::{self, Odds},
    player::Pose,
    refusal::Refusal,
    space::{REGION_COUNT, RegionId},
};

/// Content that has passed [`Content::check`]. Only its level objects change: an import makes a new one.
#[derive(Debug)]
pub struct Map {
    content: Content,
    /// By region.
    loot_points: Vec<Vec<LootPoint>>,
    loose_items: BTreeMap<RegionId, Vec<LooseItem>>,
    level: Level,
    odds: Odds,
    solids: Solids,
}

impl Map {
    /// It has no level objects until it is given a revision of them.
    pub fn new(mut content: Content) -> Result<Self, InvalidContent> {
        content.catalogue.add_placeholders();
        content.check()?;
        // No rule looks at it, and it may be megabytes.
        content.picture = None;
        let mut loot_points = vec![Vec::new(); REGION_COUNT.into()];
        for point in &content.loot_points {
            let region = RegionId::containing(point.position).expect("checked loot points are in the world");
            loot_points[region.index() as usize].push(*point);
        }
        let mut loose_items = BTreeMap::<_, Vec<_>>::new();
        for loose in &content.loose_items {
            let region = RegionId::containing(loose.position).expect("checked loose items are in the world");
            loose_items.entry(region).or_default().push(loose.clone());
        }
        Ok(Self {
            loot_points,
            loose_items,
            level: Level::new(&content.catalogue),
            odds: Odds::new(&content),
            solids: Solids::new(&content),
            content,
        })
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    /// Takes in a revision of the level objects, at a cost that depends only on its size.
    /// [`Entities::recheck`](crate::entities::Entities::recheck) must follow for each object in it.
    pub fn apply(&mut self, revision: &Revision) {
        self.level.apply(&self.content.catalogue, revision);
    }

    /// The revision of its level objects.
    pub fn revision(&self) -> u64 {
        self.level.revision()
    }

    pub fn loot_points_in(&self, region: RegionId) -> usize {
        self.loot_points(region).len()
    }

    /// The ids with which [`Region::advance`](crate::region::Region::advance) gets further: for the loot, for
    /// one buildable with its items, and for an action that may be waiting.
    pub fn ids_needed_in(&self, region: RegionId) -> u64 {
        (self.loot_points_in(region) + self.loose_items(region).len()) as u64 + 2 * MAX_NEW_ITEMS
    }

    /// What a barricade or structure is built from.
    pub fn kind_of(&self, entity: &Entity) -> Option<&BarricadeKind> {
        self.catalogue().barricade(entity.asset).filter(|_| entity.is_built())
    }

    /// Whether it is a consumer (POWER-12).
    pub fn needs_power(&self, entity: &Entity) -> bool {
        entity.is_fixture() || self.kind_of(entity).is_some_and(|kind| kind.needs_power)
    }

    /// One of the map's player spawns. A map with none starts players on the ground at its middle.
    pub fn spawn_pose(&self, rng: &mut Rng) -> Pose {
        let spawn = self.content.player_spawns.choose(rng).copied().unwrap_or_else(|| self.content.middle());
        Pose { position: spawn.position, yaw: spawn.yaw }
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

    pub(crate) fn loose_items(&self, region: RegionId) -> &[LooseItem] {
        self.loose_items.get(&region).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn level(&self) -> &Level {
        &self.level
    }

    pub(crate) fn storage_kind_of(&self, entity: &Entity) -> Option<&StorageKind> {
        self.catalogue().storage(entity.asset).filter(|_| entity.is_built())
    }

    /// How long a structure or barricade lasts unused, if not for ever.
    pub(crate) fn decay_time(&self, structure: bool) -> Option<Duration> {
        let settings = &self.content.settings;
        let seconds =
            if structure { settings.structure_decay_seconds } else { settings.barricade_decay_seconds };
        (seconds > 0.0).then(|| Duration::from_millis(loot::scaled(1000, seconds).ceil() as u64))
    }

    /// Like [`Self::roll_loot`], for an item or a spawn table.
    pub(crate) fn roll_target(&self, target: SpawnTarget, rng: &mut Rng) -> Option<(AssetId, &ItemKind)> {
        let asset = self.odds.resolve(target, rng)?;
        Some((asset, self.tangible_kind(asset).ok()?))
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
