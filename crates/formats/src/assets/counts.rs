//! The totals that `inspect assets` prints.

use std::collections::BTreeMap;

use serde::Serialize;
use worldkeep_world::content::{Catalogue, ItemKind, Role, Size};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct AssetCounts {
    /// Tallies of what was read. One that is 0 is left out.
    pub files: BTreeMap<&'static str, u64>,
    pub items: u64,
    pub pro_items: u64,
    pub named_items: u64,
    pub item_cells: u64,
    pub bag_cells: u64,
    pub items_by_type: BTreeMap<String, u64>,
    pub barricades: u64,
    pub power_consumers: u64,
    pub storages: u64,
    pub display_storages: u64,
    pub storage_cells: u64,
    pub generators: u64,
    pub spawn_tables: u64,
    pub spawn_entries_after_linking: u64,
    pub spawn_weight_after_linking: u64,
    pub objects: u64,
    pub objects_needing_power: u64,
    pub objects_with_palette: u64,
    pub palettes: u64,
}

impl AssetCounts {
    pub(super) fn tally(&mut self, what: &'static str) {
        *self.files.entry(what).or_default() += 1;
    }

    pub(super) fn add_catalogue(&mut self, catalogue: &Catalogue) {
        catalogue.items.values().for_each(|item| self.add_item(item));
        for table in &catalogue.spawn_tables {
            self.spawn_tables += 1;
            self.spawn_entries_after_linking += table.entries.len() as u64;
            self.spawn_weight_after_linking +=
                table.entries.iter().map(|entry| u64::from(entry.weight)).sum::<u64>();
        }
        for object in &catalogue.objects {
            self.objects += 1;
            self.objects_needing_power += u64::from(object.needs_power);
            self.objects_with_palette += u64::from(object.palette.is_some());
        }
        self.palettes += catalogue.palettes.len() as u64;
    }

    fn add_item(&mut self, item: &ItemKind) {
        let cells = |size: Size| u64::from(size.width) * u64::from(size.height);
        self.items += 1;
        self.pro_items += u64::from(item.pro);
        self.item_cells += cells(item.size);
        self.bag_cells += item.clothing.map_or(0, |clothing| cells(clothing.page));
        *self.items_by_type.entry(item.category.clone()).or_default() += 1;
        let Some(barricade) = item.barricade.as_ref().filter(|kind| kind.role != Role::Structure) else {
            return;
        };
        self.barricades += 1;
        self.power_consumers += u64::from(barricade.needs_power);
        self.generators += u64::from(matches!(barricade.role, Role::Generator(_)));
        if let Role::Storage(storage) = &barricade.role {
            self.storages += 1;
            self.display_storages += u64::from(storage.display);
            self.storage_cells += cells(storage.size);
        }
    }
}
