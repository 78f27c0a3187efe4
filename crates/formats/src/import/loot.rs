//! A map's loot tables and loot points.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_world::{
    content::{ItemKind, LootPoint, LootSource, LootTable, SpawnTarget, Tier},
    ids::AssetId,
};

use super::{Import, NOT_FINITE, placement_fault, some_of};
use crate::{
    assets::Reference,
    map::{JARS, Placed, TABLES, TableRecord},
};

/// How far below 0 the editor's arithmetic may leave a chance that means 0.
const ROUNDING: f32 = 0.001;

impl Import<'_> {
    pub(super) fn placeholder_items(&mut self) {
        let items = &mut self.content.catalogue.items;
        let known = items.len();
        let tiers = self.map.table_records().iter().flat_map(|table| &table.tiers);
        for legacy_id in tiers.flat_map(|tier| &tier.item_ids).copied().filter(|&id| id != 0) {
            let id = AssetId(legacy_id.into());
            items.entry(id).or_insert_with(|| ItemKind {
                legacy_id,
                name: format!("Item {id}"),
                category: "placeholder".to_owned(),
                skin_lookup: id,
                ..ItemKind::default()
            });
        }
        let made = items.len() - known;
        if made > 0 {
            let advice = "pass the game's Bundles folder with --assets for the real ones";
            self.warn(
                TABLES,
                format!(
                    "{made} items have no asset and are 1x1 placeholders, rolled from the tiers; {advice}"
                ),
            );
        }
    }

    pub(super) fn loot_tables(&mut self, spawn_tables: &BTreeMap<u16, u32>, tiers_stand_in: bool) {
        let mut empty = Vec::new();
        for (index, table) in self.map.table_records().iter().enumerate() {
            let source = match (table.spawn_asset_id, spawn_tables.get(&table.spawn_asset_id)) {
                (0, _) => LootSource::Tiers(self.tiers(index, table)),
                (_, Some(&linked)) => LootSource::Spawn(SpawnTarget::Table(linked)),
                (_, None) if tiers_stand_in && !table.tiers.is_empty() => {
                    LootSource::Tiers(self.tiers(index, table))
                }
                (id, None) => {
                    self.unknown.spawn_assets.insert(id.to_string());
                    LootSource::Spawn(SpawnTarget::Nothing)
                }
            };
            let is_empty = match &source {
                LootSource::Tiers(tiers) => tiers.is_empty(),
                LootSource::Spawn(SpawnTarget::Table(linked)) => {
                    self.content.catalogue.spawn_tables[*linked as usize].entries.is_empty()
                }
                LootSource::Spawn(_) => false,
            };
            if is_empty {
                empty.push(format!("{index} `{}`", table.name));
            }
            self.content.loot_tables.push(LootTable { name: table.name.clone(), source });
        }
        if !empty.is_empty() {
            self.warn(
                TABLES,
                format!("empty loot tables, whose points give nothing: {}", some_of(empty.iter())),
            );
        }
    }

    fn tiers(&mut self, index: usize, table: &TableRecord) -> Vec<Tier> {
        let mut tiers = Vec::new();
        for tier in &table.tiers {
            let ids = tier.item_ids.iter().map(|&id| AssetId(id.into()));
            let (items, unknown): (Vec<_>, Vec<_>) =
                ids.partition(|id| self.content.catalogue.items.contains_key(id));
            self.unknown.loot_items.extend(unknown.iter().map(AssetId::to_string));
            let record = || {
                format!(
                    "tier `{}` of loot table {index}, chance {}, items {:?}",
                    tier.name, tier.chance, tier.item_ids
                )
            };
            let fault = match tier.chance {
                chance if !chance.is_finite() => Some(NOT_FINITE),
                chance if chance < -ROUNDING => Some("its chance is negative"),
                _ => None,
            };
            if self.admit(TABLES, fault, record) && !items.is_empty() {
                tiers.push(Tier { chance: tier.chance.clamp(0.0, 1.0), items });
            }
        }
        tiers
    }

    /// Lists what is missing from the spawn tables that this map can reach.
    pub(super) fn unknown_spawn_targets(&mut self, missing_targets: &[Vec<Reference>]) {
        let rolled = |table: &LootTable| {
            if let LootSource::Spawn(target) = table.source { Some(target) } else { None }
        };
        let mut pending: Vec<_> = self.content.loot_tables.iter().filter_map(rolled).collect();
        let mut visited = BTreeSet::new();
        while let Some(target) = pending.pop() {
            if let SpawnTarget::Table(index) = target
                && visited.insert(index)
            {
                pending.extend(
                    self.content.catalogue.spawn_tables[index as usize]
                        .entries
                        .iter()
                        .map(|entry| entry.target),
                );
                for missing in &missing_targets[index as usize] {
                    match missing {
                        Reference::Table(id) => self.unknown.spawn_assets.insert(id.to_string()),
                        Reference::Item(id) => self.unknown.loot_items.insert(id.to_string()),
                        Reference::Guid(guid) => self.unknown.loot_items.insert(guid.simple().to_string()),
                    };
                }
            }
        }
    }

    pub(super) fn loot_points(&mut self) {
        for (index, Placed { record, .. }) in self.map.jar_records().iter().enumerate() {
            let (position, table) = (record.position, record.table);
            let no_table =
                (usize::from(table) >= self.content.loot_tables.len()).then_some("its loot table is missing");
            let fault = placement_fault(position, &[]).or(no_table);
            if self.admit(JARS, fault, || format!("loot point {index} at {position}, table {table}")) {
                self.content.loot_points.push(LootPoint { position, table: table.into() });
            }
        }
    }
}
