//! Turns a map folder and its assets into content.

mod level;
mod loot;
mod objects;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
    path::Path,
};

use glam::Vec3;
use serde::Serialize;
use worldkeep_world::{
    content::{Content, HeightGrid, SetAside, Settings, Terrain},
    space::{RegionId, WORLD_HALF_METRES},
};

use crate::{
    Loaded, Place, Warning,
    assets::Assets,
    map::{self, MapFolder},
};

/// How many of a long list a warning spells out.
const EXAMPLES: usize = 8;

/// Assets that a map names and no asset folder holds, by id or GUID.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Unknown {
    pub loot_items: BTreeSet<String>,
    pub spawn_assets: BTreeSet<String>,
    pub objects: BTreeSet<String>,
    pub buildables: BTreeSet<String>,
}

struct Import<'a> {
    map: &'a MapFolder,
    content: Content,
    warnings: Vec<Warning>,
    unknown: Unknown,
}

/// With `placeholders`, items that the tiers name and the assets lack are made up.
pub fn import(map: &MapFolder, assets: Assets, settings: Settings, placeholders: bool) -> (Loaded, Unknown) {
    let Assets { catalogue, tables, missing_targets, warnings, .. } = assets;
    let grids = map.ground.grids.iter().chain(&map.ground.stand_ins);
    let terrain = Terrain { grids: grids.filter(|grid| reaches_the_world(grid)).cloned().collect() };
    let content = Content { settings, catalogue, terrain, ..Content::default() };
    let warnings = [warnings, map.warnings.clone()].concat();
    let mut import = Import { map, content, warnings, unknown: Unknown::default() };
    if placeholders {
        import.placeholder_items();
    }
    import.loot_tables(&tables, placeholders);
    import.unknown_spawn_targets(&missing_targets);
    import.loot_points();
    import.player_spawns();
    import.places();
    import.safezones();
    import.objects();
    import.buildables();
    import.summarise();
    (Loaded { content: import.content, warnings: import.warnings }, import.unknown)
}

impl Import<'_> {
    fn warn(&mut self, file: &str, cause: String) {
        self.warnings.push(Warning::new(self.map.dir.join(file), Place::Whole, cause));
    }

    /// Whether the record is sound. If it has a fault, it is set aside.
    fn admit(&mut self, file: &str, fault: Option<&str>, record: impl FnOnce() -> String) -> bool {
        let Some(cause) = fault else { return true };
        self.content.set_aside.push(SetAside {
            file: file.to_owned(),
            record: record(),
            cause: cause.to_owned(),
        });
        false
    }

    /// One warning for each kind of odd record or unknown asset, however many there are.
    fn summarise(&mut self) {
        let mut kinds = BTreeMap::new();
        for SetAside { file, record, cause } in &self.content.set_aside {
            kinds.entry((file, cause)).or_insert((record, 0)).1 += 1;
        }
        self.warnings.extend(kinds.into_iter().map(|((file, cause), (first, count))| {
            set_aside_warning(&self.map.dir.join(file), first, cause, count)
        }));
        let Unknown { loot_items, spawn_assets, objects, buildables } = self.unknown.clone();
        for (file, what, ids) in [
            (map::TABLES, "loot items, which never spawn", loot_items),
            (map::TABLES, "spawn assets, which give no loot", spawn_assets),
            (map::OBJECTS, "object assets, whose objects are kept", objects),
            (map::BUILDABLES, "buildable items, whose records are kept", buildables),
        ] {
            if !ids.is_empty() {
                self.warn(file, format!("unknown {what}: {}", some_of(ids.iter())));
            }
        }
    }
}

/// Tiles beyond the grid of regions are scenery: nothing can be there.
fn reaches_the_world(grid: &HeightGrid) -> bool {
    let overlaps = |min: f32, samples: u32| {
        min < WORLD_HALF_METRES && min + grid.spacing * (samples - 1) as f32 > -WORLD_HALF_METRES
    };
    overlaps(grid.min_x, grid.columns) && overlaps(grid.min_z, grid.rows)
}

fn set_aside_warning(file: &Path, first: &str, cause: &str, count: usize) -> Warning {
    let others = if count > 1 { format!(", with {} more like it", count - 1) } else { String::new() };
    Warning::new(file, Place::Named(first.to_owned()), format!("{cause}; set aside{others}"))
}

pub fn some_of(all: impl ExactSizeIterator<Item = impl Display>) -> String {
    let more = all.len().saturating_sub(EXAMPLES);
    let shown = all.take(EXAMPLES).map(|one| one.to_string()).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

const NOT_FINITE: &str = "a number is NaN or infinite";

/// Why something at `position`, with these other vectors, cannot be in the world.
fn placement_fault(position: Vec3, others: &[Vec3]) -> Option<&'static str> {
    if !position.is_finite() || !others.iter().all(|vector| vector.is_finite()) {
        Some(NOT_FINITE)
    } else {
        RegionId::containing(position).is_none().then_some("it is outside the grid")
    }
}
