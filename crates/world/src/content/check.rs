//! What content must satisfy before any rule or index sees it.

use std::fmt::Display;

use glam::Vec3;

use super::{
    BarricadeKind, Catalogue, Content, FixedItem, Furnishing, HeightGrid, ItemKind, LootSource,
    MAX_FURNISHED_ITEMS, MAX_LOCKS, MAX_NAME_BYTES, MAX_PICTURE_BYTES, Picture, Role, Settings, Size,
    SpawnTarget,
};
use crate::{
    entities::MAX_ENTITIES_PER_REGION,
    item::MAX_STATE_BYTES,
    map::solids::{boxes_of_objects, solids_of},
    space::{OrientedBox, REGION_COUNT, RegionId, Volume},
};

/// The most entries in any one list of the content, and the most boxes once objects are placed.
pub const MAX_RECORDS: usize = 2_000_000;
pub const MAX_LOOT_POINTS_PER_REGION: usize = 65_535;
pub const MAX_BOXES_PER_REGION: usize = 65_535;
/// The most boxes in all regions together, where a box counts once for each region it reaches.
pub const MAX_BOX_REGIONS: usize = 4_000_000;
pub const MAX_SAFEZONES: usize = 1024;
pub const MAX_HEIGHT_GRIDS: usize = 1024;
/// The most height samples in all grids together.
pub const MAX_HEIGHT_SAMPLES: usize = 1 << 27;
pub const MIN_HEIGHT_SPACING: f32 = 0.05;
/// The highest hill and the deepest pit, in metres.
pub const MAX_TERRAIN_HEIGHT: f32 = 1_000_000.0;
/// The most cells along one side of a bag or container.
pub const MAX_PAGE_SIDE: u16 = 256;
pub const MAX_UNDO_STEPS: u32 = 10_000;

/// The first fault found in some content.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct InvalidContent {
    /// The record or list, such as `loot point 12`.
    pub place: String,
    pub cause: String,
}

/// The cause of a fault, before its place is known.
type Checked = Result<(), String>;

impl Content {
    /// Content that passes cannot make a rule panic, hang or run out of memory.
    pub fn check(&self) -> Result<(), InvalidContent> {
        at("settings", check_settings(&self.settings))?;
        self.check_catalogue()?;
        self.check_loot()?;
        self.check_level()?;
        self.check_furnishings()?;
        self.check_terrain()?;
        at("picture", self.picture.as_ref().map_or(Ok(()), check_picture))?;
        self.check_solids()
    }

    fn check_catalogue(&self) -> Result<(), InvalidContent> {
        let catalogue = &self.catalogue;
        at("items", at_most(catalogue.items.len(), MAX_RECORDS, "items"))?;
        for (asset, kind) in &catalogue.items {
            at(format_args!("item {asset}"), check_item(kind, catalogue))?;
        }
        each("spawn table", &catalogue.spawn_tables, MAX_RECORDS, |table| {
            at_most(table.entries.len(), MAX_RECORDS, "entries")?;
            table.entries.iter().try_for_each(|entry| check_target(entry.target, catalogue))
        })?;
        each("object kind", &catalogue.objects, MAX_RECORDS, |kind| {
            finite(kind.cull_distance.as_slice(), "cull distance")?;
            kind.boxes.iter().try_for_each(check_box)
        })
    }

    fn check_loot(&self) -> Result<(), InvalidContent> {
        each("loot table", &self.loot_tables, MAX_RECORDS, |table| match &table.source {
            LootSource::Spawn(target) => check_target(*target, &self.catalogue),
            LootSource::Tiers(tiers) => {
                tiers.iter().try_for_each(|tier| finite(&[tier.chance], "tier's chance"))
            }
        })?;
        let mut counts = vec![0; REGION_COUNT.into()];
        each("loot point", &self.loot_points, MAX_RECORDS, |point| {
            exists(point.table, self.loot_tables.len(), "loot table")?;
            let region = region_of(point.position)?;
            count_in(&mut counts, region, MAX_LOOT_POINTS_PER_REGION, "loot points")
        })
    }

    fn check_level(&self) -> Result<(), InvalidContent> {
        each("player spawn", &self.player_spawns, MAX_RECORDS, |spawn| {
            region_of(spawn.position)?;
            finite(&[spawn.yaw], "yaw")
        })?;
        each("place", &self.places, MAX_RECORDS, |place| finite(place.position.as_ref(), "position"))?;
        each("safezone", &self.safezones, MAX_SAFEZONES, |zone| match zone {
            Volume::Sphere(sphere) => {
                finite(sphere.centre.extend(sphere.radius).as_ref(), "centre or radius")
            }
            Volume::Box(shape) => check_box(shape),
        })?;
        each("box", &self.boxes, MAX_RECORDS, check_box)?;
        each("object", &self.objects, MAX_RECORDS, |object| {
            finite(object.position.as_ref(), "position")?;
            finite(object.rotation.as_ref(), "rotation")?;
            let volume = object.culling.volume.unwrap_or_default();
            require(volume.is_finite(), "the culling volume is not finite")?;
            finite(object.scale.as_ref(), "scale")
        })?;
        let mut counts = vec![0; REGION_COUNT.into()];
        each("buildable", &self.buildables, MAX_RECORDS, |buildable| {
            finite(buildable.position.as_ref(), "position")?;
            finite(buildable.rotation.as_ref(), "rotation")?;
            RegionId::containing(buildable.position)
                .map_or(Ok(()), |region| count_in(&mut counts, region, MAX_ENTITIES_PER_REGION, "buildables"))
        })
    }

    fn check_furnishings(&self) -> Result<(), InvalidContent> {
        for (id, furnishing) in &self.furnishings {
            at(format_args!("buildable {id}"), check_furnishing(furnishing))?;
        }
        let mut counts = vec![0; REGION_COUNT.into()];
        each("loose item", &self.loose_items, MAX_RECORDS, |loose| {
            check_fixed_item(&loose.item)?;
            count_in(&mut counts, region_of(loose.position)?, MAX_FURNISHED_ITEMS, "loose items")
        })
    }

    fn check_terrain(&self) -> Result<(), InvalidContent> {
        let samples = self.terrain.grids.iter().map(|grid| grid.heights.len()).sum();
        at("terrain", at_most(samples, MAX_HEIGHT_SAMPLES, "height samples"))?;
        each("height grid", &self.terrain.grids, MAX_HEIGHT_GRIDS, check_grid)
    }

    /// Objects multiply boxes, and a large box is in many regions. Both are counted before any is stored.
    fn check_solids(&self) -> Result<(), InvalidContent> {
        let placed =
            boxes_of_objects(self).fold(self.boxes.len(), |sum, (_, boxes)| sum.saturating_add(boxes.len()));
        at("boxes", at_most(placed, MAX_RECORDS, "boxes, with those of placed objects"))?;
        let mut counts = vec![0; REGION_COUNT.into()];
        let counted =
            solids_of(self).flat_map(|solid| solid.regions()).zip(1..).try_for_each(|(region, total)| {
                at_most(total, MAX_BOX_REGIONS, "boxes, counting each once for every region it reaches")?;
                count_in(&mut counts, region, MAX_BOXES_PER_REGION, "boxes")
            });
        at("boxes", counted)
    }
}

fn check_settings(settings: &Settings) -> Checked {
    let steps = settings.undo_steps;
    require((1..=MAX_UNDO_STEPS).contains(&steps), format_args!("undo_steps is not 1 to {MAX_UNDO_STEPS}"))?;
    let loot = &settings.loot;
    let durations = [
        (loot.respawn_seconds, "respawn time"),
        (loot.despawn_dropped_seconds, "despawn time of dropped items"),
        (loot.despawn_natural_seconds, "despawn time of natural items"),
        (settings.barricade_decay_seconds, "decay time of barricades"),
        (settings.structure_decay_seconds, "decay time of structures"),
    ];
    for (seconds, name) in durations {
        finite(&[seconds], name)?;
        require(seconds >= 0.0, format_args!("the {name} is negative"))?;
    }
    let rolls = [
        (loot.quality, "quality roll"),
        (loot.gun_rounds, "roll of a gun's rounds"),
        (loot.magazine_amount, "roll of a magazine's amount"),
        (loot.other_amount, "roll of other amounts"),
    ];
    rolls.into_iter().try_for_each(|(roll, name)| finite(&[roll.full_chance, roll.multiplier], name))?;
    finite(&[loot.spawn_chance], "spawn chance")?;
    finite(&[settings.death_pvp.item_chance, settings.death_pve.item_chance], "chance of losing an item")
}

fn check_item(kind: &ItemKind, catalogue: &Catalogue) -> Checked {
    let longest_state = kind.state.len().max(kind.admin_state.as_ref().map_or(0, Vec::len));
    at_most(longest_state, MAX_STATE_BYTES, "bytes of state")?;
    require(!kind.stackable || kind.amount > 0, "a stack must hold at least 1")?;
    kind.clothing.map_or(Ok(()), |clothing| check_page(clothing.page))?;
    kind.barricade.as_ref().map_or(Ok(()), |barricade| check_barricade(barricade, catalogue))
}

fn check_barricade(barricade: &BarricadeKind, catalogue: &Catalogue) -> Checked {
    finite(&[barricade.range], "range")?;
    barricade.boxes.iter().try_for_each(check_box)?;
    match &barricade.role {
        Role::Storage(storage) => {
            check_page(storage.size)?;
            storage.default_items.iter().try_for_each(|item| check_target(item.source, catalogue))
        }
        Role::Generator(generator) => {
            finite(&[generator.wire_range, generator.seconds_per_unit], "wire range or burn time")
        }
        Role::Plain | Role::Structure | Role::Door | Role::Radiator => Ok(()),
    }
}

fn check_furnishing(Furnishing { fitting, items }: &Furnishing) -> Checked {
    let check_name = |name: &String| at_most(name.len(), MAX_NAME_BYTES, "bytes in a name");
    at_most(fitting.places.len(), 2, "places")?;
    fitting.places.iter().chain([&fitting.name]).try_for_each(check_name)?;
    at_most(fitting.locks.len(), MAX_LOCKS, "locks")?;
    for key in fitting.locks.iter().filter_map(|lock| lock.key()) {
        at_most(key.state.len(), MAX_STATE_BYTES, "bytes of state")?;
        if let Some(site) = &key.site {
            check_name(&site.name)?;
            region_of(site.position)?;
        }
    }
    at_most(items.len(), MAX_FURNISHED_ITEMS, "items")?;
    items.iter().try_for_each(check_fixed_item)
}

fn check_fixed_item(item: &FixedItem) -> Checked {
    require(item.amount > 0, "an item's amount is 0")?;
    at_most(item.state.len(), MAX_STATE_BYTES, "bytes of state")
}

fn check_page(size: Size) -> Checked {
    at_most(size.width.max(size.height).into(), MAX_PAGE_SIDE.into(), "cells along a side of its page")
}

fn check_target(target: SpawnTarget, catalogue: &Catalogue) -> Checked {
    match target {
        SpawnTarget::Table(table) => exists(table, catalogue.spawn_tables.len(), "spawn table"),
        SpawnTarget::Item(_) | SpawnTarget::Nothing => Ok(()),
    }
}

fn check_box(shape: &OrientedBox) -> Checked {
    finite(shape.centre.as_ref(), "box's centre")?;
    finite(shape.size.as_ref(), "box's size")?;
    require((shape.rotation.length() - 1.0).abs() < 0.01, "the box's rotation is not a unit quaternion")
}

fn check_picture(picture: &Picture) -> Checked {
    at_most(picture.png.len(), MAX_PICTURE_BYTES, "bytes")?;
    require(picture.area.is_finite(), "its area is not finite")
}

fn check_grid(grid: &HeightGrid) -> Checked {
    let HeightGrid { columns, rows, .. } = *grid;
    finite(&[grid.min_x, grid.min_z, grid.spacing], "corner or spacing")?;
    require(grid.spacing >= MIN_HEIGHT_SPACING, format_args!("the spacing is below {MIN_HEIGHT_SPACING} m"))?;
    require(columns >= 2 && rows >= 2, "it needs at least 2 samples along each side")?;
    let samples = grid.heights.len();
    let complete = u64::from(columns) * u64::from(rows) == samples as u64;
    require(complete, format_args!("it has {samples} samples, not {columns} × {rows}"))?;
    let in_range = grid.heights.iter().all(|height| height.abs() <= MAX_TERRAIN_HEIGHT);
    require(in_range, format_args!("a height is not a number within ±{MAX_TERRAIN_HEIGHT} m"))
}

fn at(place: impl Display, checked: Checked) -> Result<(), InvalidContent> {
    checked.map_err(|cause| InvalidContent { place: place.to_string(), cause })
}

fn each<T>(
    name: &str,
    records: &[T],
    limit: usize,
    mut check: impl FnMut(&T) -> Checked,
) -> Result<(), InvalidContent> {
    at(format_args!("{name} list"), at_most(records.len(), limit, "entries"))?;
    records
        .iter()
        .enumerate()
        .try_for_each(|(index, record)| at(format_args!("{name} {index}"), check(record)))
}

fn require(holds: bool, cause: impl Display) -> Checked {
    if holds { Ok(()) } else { Err(cause.to_string()) }
}

fn at_most(count: usize, limit: usize, what: impl Display) -> Checked {
    require(count <= limit, format_args!("more than the limit of {limit} {what}"))
}

fn count_in(counts: &mut [usize], region: RegionId, limit: usize, what: &str) -> Checked {
    let count = &mut counts[region.index() as usize];
    *count += 1;
    at_most(*count, limit, format_args!("{what} in region {region}"))
}

fn exists(index: u32, count: usize, what: &str) -> Checked {
    require((index as usize) < count, format_args!("there is no {what} {index}"))
}

fn finite(numbers: &[f32], name: &str) -> Checked {
    require(
        numbers.iter().all(|number| number.is_finite()),
        format_args!("the {name} is not a finite number"),
    )
}

fn region_of(position: Vec3) -> Result<RegionId, String> {
    RegionId::containing(position).ok_or_else(|| format!("the position {position} is outside the world"))
}
