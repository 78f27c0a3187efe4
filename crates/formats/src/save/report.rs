//! What `inspect` tells about a save file.

use std::path::{Path, PathBuf};

use serde::Serialize;
use worldkeep_world::content::{Catalogue, Role};

use super::{Buildings, Container, Directory, Generator, INVENTORY_FILE, Inventory, Layer, MAX_SAVE_BYTES};
use crate::{Error, Place, Warning, assets::Assets, files};

#[derive(Clone, Debug, Serialize)]
pub struct SaveReport {
    pub bytes: usize,
    #[serde(flatten)]
    pub counts: Counts,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Counts {
    Barricades(BuildingCounts),
    Structures(BuildingCounts),
    Inventory(InventoryCounts),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct BuildingCounts {
    pub version: u8,
    pub saved_at: u32,
    pub last_instance_id: u32,
    pub in_world: usize,
    pub regions_used: usize,
    /// Entries, most of which carry nothing.
    pub vehicles: usize,
    pub on_vehicles: usize,
    pub health_sum: u64,
    pub state_bytes: usize,
    /// Records, not kinds. Their states are in none of the counts below.
    pub unknown_assets: usize,
    pub storages: usize,
    pub displays: usize,
    pub stored_items: usize,
    pub stored_item_id_sum: u64,
    pub states_too_short: usize,
    pub generators: usize,
    pub generators_on: usize,
    pub fuel_sum: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct InventoryCounts {
    pub version: u8,
    pub items: usize,
    pub item_id_sum: u64,
    pub cells: usize,
}

impl SaveReport {
    /// Tells the kind of file by its name.
    pub fn read(file: &Path, assets: &[PathBuf]) -> Result<Self, Error> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is = |known: &str| name.trim_end_matches('~').eq_ignore_ascii_case(known);
        let layer = Layer::BOTH.into_iter().find(|layer| is(layer.file_name()));
        if layer.is_none() && !is(INVENTORY_FILE) {
            let cause =
                "is not named Barricades.dat, Structures.dat or Inventory.dat, so its kind is unknown";
            return Err(Error::new(file, Place::Whole, cause));
        }
        let bytes = files::read(file, MAX_SAVE_BYTES)?;
        let Assets { catalogue, warnings, .. } = Assets::load(assets)?;
        let count = |layer| Ok(BuildingCounts::of(&Buildings::read(layer, &bytes)?, &catalogue));
        let counts = match layer {
            Some(layer @ Layer::Barricades) => count(layer).map(Counts::Barricades),
            Some(layer @ Layer::Structures) => count(layer).map(Counts::Structures),
            None => {
                Inventory::read(&bytes).map(|inventory| Counts::Inventory(InventoryCounts::of(&inventory)))
            }
        };
        let counts = counts.map_err(|damage| Error::new(file, Place::Whole, damage))?;
        Ok(Self { bytes: bytes.len(), counts, warnings: warnings.iter().map(Warning::to_string).collect() })
    }
}

impl BuildingCounts {
    pub fn of(file: &Buildings, catalogue: &Catalogue) -> Self {
        let directory = Directory::new(catalogue);
        let mut counts = Self {
            version: file.version,
            saved_at: file.saved_at,
            last_instance_id: file.last_instance_id,
            in_world: file.regions.iter().map(Vec::len).sum(),
            regions_used: file.regions.iter().filter(|records| !records.is_empty()).count(),
            vehicles: file.vehicles.len(),
            on_vehicles: file.vehicles.iter().map(|vehicle| vehicle.records.len()).sum(),
            ..Self::default()
        };
        for (_, _, record) in file.records() {
            counts.health_sum += u64::from(record.health);
            counts.state_bytes += record.state.len();
            match directory.kind_of(record, file.layer).map(|kind| &kind.role) {
                None => counts.unknown_assets += 1,
                Some(Role::Storage(kind)) => {
                    counts.add_container(&Container::read(&record.state, file.version, kind.display));
                }
                Some(Role::Generator(_)) => counts.add_generator(&Generator::read(&record.state)),
                Some(_) => {}
            }
        }
        counts
    }

    fn add_container(&mut self, container: &Container) {
        self.storages += 1;
        self.displays += usize::from(container.display.is_some());
        self.stored_items += container.items.len();
        self.stored_item_id_sum += container.items.iter().map(|item| u64::from(item.id)).sum::<u64>();
        self.states_too_short += usize::from(container.missing > 0);
    }

    fn add_generator(&mut self, generator: &Generator) {
        self.generators += 1;
        self.generators_on += usize::from(generator.on);
        self.fuel_sum += u64::from(generator.fuel);
        self.states_too_short += usize::from(generator.missing > 0);
    }
}

impl InventoryCounts {
    pub fn of(inventory: &Inventory) -> Self {
        let items = || inventory.pages.iter().flat_map(|page| &page.items);
        Self {
            version: inventory.version,
            items: items().count(),
            item_id_sum: items().map(|item| u64::from(item.id)).sum(),
            cells: inventory
                .pages
                .iter()
                .map(|page| usize::from(page.width) * usize::from(page.height))
                .sum(),
        }
    }
}
