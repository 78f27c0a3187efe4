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
        BarricadeKind, Buildable, Catalogue, Content, InvalidContent, ItemKind, LootPoint, SpawnTarget,
        StorageKind,
    },
    entity::Entity,
    ids::AssetId,
    loot::{self, Odds},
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
    buildables: BTreeMap<RegionId, Buildables>,
    odds: Odds,
    solids: Solids,
}

/// What one region starts with.
#[derive(Debug, Default)]
struct Buildables {
    list: Vec<Buildable>,
    /// For them, and for as many default items as they can hold.
    ids_needed: u64,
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
        let buildables = buildables_by_region(&content);
        Ok(Self {
            loot_points,
            buildables,
            odds: Odds::new(&content),
            solids: Solids::new(&content),
            content,
        })
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn loot_points_in(&self, region: RegionId) -> usize {
        self.loot_points(region).len()
    }

    /// The most ids that one [`Region::advance`](crate::region::Region::advance) can use.
    pub fn ids_needed_in(&self, region: RegionId) -> u64 {
        self.loot_points_in(region) as u64 + self.buildables.get(&region).map_or(0, |built| built.ids_needed)
    }

    /// What a barricade or structure is built from. A vehicle's asset is not of the catalogue.
    pub fn kind_of(&self, entity: &Entity) -> Option<&BarricadeKind> {
        self.catalogue().barricade(entity.asset).filter(|_| !entity.is_vehicle())
    }

    /// Whether it is a consumer (POWER-12).
    pub fn needs_power(&self, entity: &Entity) -> bool {
        self.kind_of(entity).is_some_and(|kind| kind.needs_power)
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

    pub(crate) fn buildables(&self, region: RegionId) -> &[Buildable] {
        self.buildables.get(&region).map_or(&[], |built| &built.list)
    }

    pub(crate) fn storage_kind_of(&self, entity: &Entity) -> Option<&StorageKind> {
        self.catalogue().storage(entity.asset).filter(|_| !entity.is_vehicle())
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

/// Those outside the world are left out.
fn buildables_by_region(content: &Content) -> BTreeMap<RegionId, Buildables> {
    let most_items = |storage: &StorageKind| {
        let copies: u64 = storage.default_items.iter().map(|default| u64::from(default.copies)).sum();
        copies.min(u64::from(storage.size.width) * u64::from(storage.size.height)).min(MAX_NEW_ITEMS - 1)
    };
    let mut items_by_asset = BTreeMap::new();
    let mut regions = BTreeMap::<_, Buildables>::new();
    for buildable in &content.buildables {
        let Some(region) = RegionId::containing(buildable.position) else { continue };
        let items = items_by_asset
            .entry(buildable.asset)
            .or_insert_with(|| content.catalogue.storage(buildable.asset).map_or(0, most_items));
        let built = regions.entry(region).or_default();
        built.list.push(*buildable);
        built.ids_needed += 1 + *items;
    }
    regions
}
