//! What `inspect` tells about a map, a pack or asset folders.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Serialize;
use worldkeep_world::content::{Content, LootSource, SetAside};

pub use crate::import::Unknown;
use crate::{
    Error, LoadOptions, Loaded, Warning,
    assets::{AssetCounts, Assets},
    load::load_with_source,
    map::{self, Level, MapFolder},
};

#[derive(Clone, Debug, Serialize)]
pub struct MapReport {
    /// `map` or `pack`.
    pub kind: &'static str,
    /// Of each binary file; `None` where it is missing.
    pub versions: BTreeMap<&'static str, Option<u8>>,
    pub level: Option<Level>,
    pub counts: MapCounts,
    /// Kinds of item in the catalogue.
    pub items: usize,
    pub unknown: Unknown,
    pub set_aside: Vec<SetAside>,
    pub warnings: Vec<String>,
}

/// For a map, what its files hold, records that were set aside included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct MapCounts {
    pub object_records: usize,
    pub objects: usize,
    pub hierarchy_objects: usize,
    pub buildable_records: usize,
    pub buildables: usize,
    pub item_spawn_points: usize,
    pub loot_tables: usize,
    pub loot_tables_using_spawn_asset: usize,
    pub loot_tiers: usize,
    pub loot_entries: usize,
    pub player_spawns: usize,
    pub nodes: usize,
    pub safezone_nodes: usize,
    pub safezone_volumes: usize,
    pub safezones: usize,
    pub culling_volumes: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct AssetsReport {
    #[serde(flatten)]
    pub counts: AssetCounts,
    pub warnings: Vec<String>,
}

impl MapReport {
    /// Fails exactly where [`crate::load`] does.
    pub fn read(dir: &Path, options: &LoadOptions) -> Result<Self, Error> {
        let (Loaded { content, warnings }, source) = load_with_source(dir, options)?;
        let (map, unknown) = source.unzip();
        Ok(Self {
            kind: if map.is_some() { "map" } else { "pack" },
            versions: map.as_ref().map(versions).unwrap_or_default(),
            level: map.as_ref().and_then(|map| map.level),
            counts: map.as_ref().map_or_else(|| MapCounts::of_pack(&content), MapCounts::of_map),
            items: content.catalogue.items.len(),
            unknown: unknown.unwrap_or_default(),
            set_aside: content.set_aside,
            warnings: warnings.iter().map(Warning::to_string).collect(),
        })
    }
}

impl AssetsReport {
    pub fn read(roots: &[PathBuf]) -> Result<Self, Error> {
        let Assets { counts, warnings, .. } = Assets::load(roots)?;
        Ok(Self { counts, warnings: warnings.iter().map(Warning::to_string).collect() })
    }
}

fn versions(map: &MapFolder) -> BTreeMap<&'static str, Option<u8>> {
    BTreeMap::from([
        (map::LEVEL, map.level.map(|file| file.version)),
        (map::OBJECTS, map.objects.as_ref().map(|file| file.version)),
        (map::BUILDABLES, map.buildables.as_ref().map(|file| file.version)),
        (map::TABLES, map.tables.as_ref().map(|file| file.version)),
        (map::JARS, map.jars.as_ref().map(|file| file.version)),
        (map::PLAYERS, map.players.as_ref().map(|file| file.version)),
        (map::NODES, map.nodes.as_ref().map(|file| file.version)),
    ])
}

impl MapCounts {
    fn of_map(map: &MapFolder) -> Self {
        let tiers = || map.table_records().iter().flat_map(|table| &table.tiers);
        Self {
            object_records: map.object_records().len(),
            objects: map.object_records().iter().filter(|placed| !placed.record.is_blank()).count(),
            hierarchy_objects: map.hierarchy.objects.len(),
            buildable_records: map.buildable_records().len(),
            buildables: map.buildable_records().iter().filter(|placed| !placed.record.is_blank()).count(),
            item_spawn_points: map.jar_records().len(),
            loot_tables: map.table_records().len(),
            loot_tables_using_spawn_asset: map
                .table_records()
                .iter()
                .filter(|table| table.spawn_asset_id != 0)
                .count(),
            loot_tiers: tiers().count(),
            loot_entries: tiers().map(|tier| tier.item_ids.len()).sum(),
            player_spawns: map.player_records().len(),
            nodes: map.node_records().len(),
            safezone_nodes: map.node_records().iter().filter_map(|node| node.safezone()).count(),
            safezone_volumes: map.hierarchy.safezones.len(),
            safezones: map.safezones().count(),
            culling_volumes: map.hierarchy.culling_volumes,
        }
    }

    fn of_pack(content: &Content) -> Self {
        let mut counts = Self {
            object_records: content.objects.len(),
            objects: content.objects.len(),
            buildable_records: content.buildables.len(),
            buildables: content.buildables.len(),
            item_spawn_points: content.loot_points.len(),
            loot_tables: content.loot_tables.len(),
            player_spawns: content.player_spawns.len(),
            nodes: content.places.len(),
            safezone_volumes: content.safezones.len(),
            safezones: content.safezones.len(),
            ..Self::default()
        };
        for table in &content.loot_tables {
            match &table.source {
                LootSource::Spawn(_) => counts.loot_tables_using_spawn_asset += 1,
                LootSource::Tiers(tiers) => {
                    counts.loot_tiers += tiers.len();
                    counts.loot_entries += tiers.iter().map(|tier| tier.items.len()).sum::<usize>();
                }
            }
        }
        counts
    }
}
