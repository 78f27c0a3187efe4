//! What each zone will ask for, known before any is built.

use crate::{
    catalogue::{self, Catalogue},
    layout::{Expedition, ZoneId},
};

/// A territory is this many times its least size, where there is room.
const GENEROSITY: u32 = 3;

pub(super) struct Survey {
    pub children: Vec<Vec<ZoneId>>,
    /// How many function objects each zone must hold.
    pub objects: Vec<usize>,
    /// The space that a zone and all behind it are thought to take, in coverage.
    estimates: Vec<u32>,
    /// How often each zone has failed in the territory that it got.
    pub setbacks: Vec<u32>,
    /// The percentage of its estimate that a territory must have.
    pub caution: u32,
    cell_worth: u32,
    /// What the grid could give each territory, as a percentage of its estimate.
    plenty: u32,
}

impl Survey {
    pub fn new(expedition: &Expedition, catalogue: &Catalogue, objects: Vec<usize>, grid_cells: u32) -> Self {
        let (count, cell_worth) = (expedition.zones.len(), catalogue.cell_worth);
        let mut children = vec![Vec::new(); count];
        for (id, zone) in expedition.zones.iter().enumerate() {
            if let Some(parent) = zone.parent {
                children[parent].push(id);
            }
        }
        let mut estimates = vec![0; count];
        for (id, zone) in expedition.zones.iter().enumerate().rev() {
            let stand_ins = zone.custom_tile.iter().flat_map(|custom| catalogue.stand_ins(custom));
            let custom =
                stand_ins.map(|tile| catalogue::cells(&catalogue.kit.tiles[tile])).max().unwrap_or(0);
            let own = zone.coverage.min.max(custom * cell_worth).max(1);
            let behind: u32 = children[id].iter().map(|&child| estimates[child]).sum();
            // Siblings need corridors to get clear of each other.
            let corridors = match children[id].len() as u32 {
                1 => cell_worth / 4,
                siblings => siblings * cell_worth,
            };
            estimates[id] = own + behind + corridors;
        }
        let plenty = (grid_cells * cell_worth * 80 / estimates[0]).min(GENEROSITY * 100);
        Self { children, objects, estimates, setbacks: vec![0; count], caution: 100, cell_worth, plenty }
    }

    /// The estimate, raised by half and a cell for each setback.
    fn estimate(&self, zone: ZoneId) -> u64 {
        let (first, setbacks) = (u64::from(self.estimates[zone]), u64::from(self.setbacks[zone].min(8)));
        first + setbacks * (first / 2 + u64::from(self.cell_worth))
    }

    /// The least territory that a zone is begun in.
    pub fn least(&self, zone: ZoneId) -> u32 {
        (self.estimate(zone) * u64::from(self.caution) / 100) as u32
    }

    /// The most that is kept for it.
    pub fn most(&self, zone: ZoneId) -> u32 {
        ((self.estimate(zone) * u64::from(self.plenty) / 100) as u32).max(self.least(zone))
    }
}
