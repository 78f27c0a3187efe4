//! What a map's catalogue has for bots to play and build with, and the transactions that hand it out.

use rand::seq::IndexedRandom;
use worldkeep_client::v1::{self, action::Kind as Action, step::Kind as Step};

use crate::{Rng, bag::Catalogue};

const SUPPLIED_ITEMS: usize = 3;
/// Three items of this many cells fit in a player's hands.
const MAX_TRINKET_CELLS: u32 = 4;
/// One item of this many cells does.
const MAX_TOOL_CELLS: u32 = 6;
/// A container with fewer cells is built only if there is no other.
const ROOMY_CELLS: u32 = 12;

/// Assets by what they are good for. Any of the lists may be empty.
pub(crate) struct Kit {
    trinkets: Vec<u32>,
    pub containers: Vec<u32>,
    pub generators: Vec<u32>,
    pub lamps: Vec<u32>,
    pub cans: Vec<u32>,
}

impl Kit {
    pub fn of(catalogue: &Catalogue) -> Self {
        let smallest = |limit: u32, wanted: &dyn Fn(&v1::Asset) -> bool| -> Vec<u32> {
            let all = || catalogue.values().filter(|asset| !asset.cosmetic && wanted(asset));
            let limit = all().map(|asset| cells(asset.size)).min().unwrap_or_default().max(limit);
            all().filter(|asset| cells(asset.size) <= limit).map(|asset| asset.id).collect()
        };
        let buildable = |wanted: &dyn Fn(&v1::Buildable) -> bool| {
            smallest(MAX_TOOL_CELLS, &|asset| asset.buildable.as_ref().is_some_and(wanted))
        };
        let rooms = catalogue.values().filter_map(|asset| asset.buildable).map(|built| cells(built.storage));
        let room = rooms.max().unwrap_or_default().clamp(1, ROOMY_CELLS);
        Self {
            trinkets: smallest(MAX_TRINKET_CELLS, &|_| true),
            containers: buildable(&|built| cells(built.storage) >= room),
            generators: buildable(&|built| built.fuel_capacity > 0),
            lamps: buildable(&|built| built.needs_power && built.storage.is_none()),
            cans: smallest(MAX_TOOL_CELLS, &|asset| asset.fuel_capacity > 0),
        }
    }

    pub fn has_items(&self) -> bool {
        !self.trinkets.is_empty()
    }

    /// Gives a player who finds nothing a few things to play with.
    pub fn supply(&self, rng: &mut Rng) -> Action {
        let assets = (0..SUPPLIED_ITEMS).filter_map(|_| self.trinkets.choose(rng));
        transaction(assets.map(|&asset| granting(asset, true)))
    }
}

pub(crate) fn grant(asset: u32) -> Action {
    transaction([granting(asset, false)])
}

pub(crate) fn refill(can: u64, units: u16) -> Action {
    let state = Some(units.to_le_bytes().to_vec());
    transaction([Step::Change(v1::Change { item: can, state, ..Default::default() })])
}

fn granting(asset: u32, drop_if_full: bool) -> Step {
    Step::Grant(v1::Grant { item: Some(v1::NewItem { asset, ..Default::default() }), to: None, drop_if_full })
}

fn transaction(steps: impl IntoIterator<Item = Step>) -> Action {
    let steps = steps.into_iter().map(|step| v1::Step { kind: Some(step) }).collect();
    Action::Transact(v1::Transact { steps, key: String::new() })
}

fn cells(size: Option<v1::Size>) -> u32 {
    size.map_or(0, |size| size.width.saturating_mul(size.height))
}
