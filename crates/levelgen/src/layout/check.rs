//! Refuses expeditions that are malformed or too large, so that the generator need not doubt its input.

use std::collections::BTreeSet;

use super::{
    Candidate, Code, DoorKind, Expedition, FORMAT, Finding, LayerKind, Lock, Resource, StartPosition,
    Weights, ZoneId,
};

/// The most that an expedition may ask for.
pub mod limits {
    /// Zones, over all layers.
    pub const ZONES: usize = 256;
    /// A zone's least coverage.
    pub const COVERAGE: u32 = 800;
    /// Cells along a side of the grid.
    pub const GRID: u32 = 256;
    /// Objects of one kind in a zone, and bulkhead keys in a layer.
    pub const OBJECTS: usize = 64;
    /// Uses of one resource in a zone.
    pub const USES: u32 = 500;
    /// Keycards, cells and bulkhead keys together.
    pub const KEYS: usize = 512;
    /// A weight, in thousandths. Three of them add up without overflow.
    pub const WEIGHT: u32 = 1_000_000_000;
    /// Bytes in a name or a label.
    pub const TEXT: usize = 1024;
}

type Fault = (Code, String);

fn require(holds: bool, code: Code, message: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err((code, message.into())) }
}

fn at_most(what: &str, count: usize, limit: usize) -> Result<(), Fault> {
    if count <= limit {
        return Ok(());
    }
    Err((Code::OverLimit, format!("{what} is {count}, and the limit is {limit}")))
}

fn short<'a>(texts: impl IntoIterator<Item = Option<&'a String>>) -> Result<(), Fault> {
    texts.into_iter().flatten().try_for_each(|text| at_most("the length of a text", text.len(), limits::TEXT))
}

fn light(weights: impl IntoIterator<Item = Weights>) -> Result<(), Fault> {
    let most = weights.into_iter().flat_map(|weights| [weights.start, weights.middle, weights.end]).max();
    at_most("a weight", most.unwrap_or(0) as usize, limits::WEIGHT as usize)
}

impl Expedition {
    /// Checks everything that the types' comments promise, and the [`limits`].
    pub fn check(&self) -> Result<(), Box<Finding>> {
        let whole = |(code, message): Fault| {
            let expedition = Some(self.id.chars().take(limits::TEXT).collect());
            Box::new(Finding { expedition, ..Finding::new(code, message) })
        };
        let each_zone = |check: fn(&Self, ZoneId) -> Result<(), Fault>| {
            (0..self.zones.len()).try_for_each(|zone| {
                check(self, zone).map_err(|(code, message)| Box::new(self.finding(code, zone, message)))
            })
        };
        self.check_settings().map_err(whole)?;
        // The tree comes first, because the checks of a lock walk it.
        each_zone(Self::check_place)?;
        each_zone(Self::check_lock)?;
        each_zone(Self::check_contents)?;
        self.check_layers().map_err(whole)
    }

    fn check_settings(&self) -> Result<(), Fault> {
        if self.format != FORMAT {
            return Err((
                Code::BadValue,
                format!("the format is {}, and only {FORMAT} is known", self.format),
            ));
        }
        require(!self.zones.is_empty(), Code::NoZones, "there are no zones")?;
        at_most("the number of zones", self.zones.len(), limits::ZONES)?;
        short([Some(&self.id), Some(&self.name)])?;
        let ordered = self.layers.first().is_some_and(|layer| layer.kind == LayerKind::Main)
            && self.layers.is_sorted_by(|a, b| a.kind < b.kind);
        require(ordered, Code::BadValue, "the layers must be main, then secondary or third, each once")?;
        for layer in &self.layers {
            short([layer.file.as_ref(), layer.block.as_ref(), layer.objective.as_ref()])?;
        }

        let grid = self.grid;
        require(grid.size > 0 && grid.cell > 0, Code::BadValue, "the grid and its cells must have a size")?;
        at_most("the grid's size", grid.size as usize, limits::GRID as usize)?;
        at_most("a cell's size", grid.cell.div_ceil(1000) as usize, 1024)?;
        at_most("the height step", grid.height_step.div_ceil(1000) as usize, 64)?;

        let balance = &self.balance;
        let packs = !balance.pack_uses.is_empty() && !balance.pack_uses.contains(&0);
        require(packs && balance.packs_per_container > 0, Code::BadValue, "packs must hold something")?;
        at_most("the number of pack sizes", balance.pack_uses.len(), limits::OBJECTS)?;
        at_most("the number of packs in a container", balance.packs_per_container as usize, limits::OBJECTS)?;
        for &uses in &balance.pack_uses {
            at_most("the number of uses in a pack", uses as usize, limits::USES as usize)?;
        }
        let [start, middle, end] = balance.weak_door_locks;
        light([Weights { start, middle, end }])?;
        let chance = balance.reuse_container_chance.max(balance.locked_container_chance);
        require(chance <= 1000, Code::BadValue, "a chance must be from 0 to 1")
    }

    fn check_place(&self, id: ZoneId) -> Result<(), Fault> {
        let (zone, earlier) = (&self.zones[id], &self.zones[..id]);
        let listed = self.layers.iter().any(|layer| layer.kind == zone.layer);
        require(listed, Code::BadValue, "the zone's layer is not listed")?;
        let taken = earlier.iter().any(|other| (other.layer, other.index) == (zone.layer, zone.index));
        require(!taken, Code::DuplicateIndex, "two zones of the layer have this index")?;
        let Some(parent) = zone.parent else {
            require(id == 0, Code::MissingParent, "only the first zone may have no parent")?;
            let open = zone.layer == LayerKind::Main && zone.lock == Lock::None;
            return require(open, Code::BadValue, "the first zone must be of the main layer, with no lock");
        };
        require(parent < self.zones.len(), Code::MissingParent, "the zone's parent does not exist")?;
        require(parent < id, Code::ParentCycle, "a zone must come after its parent")?;
        if earlier.iter().any(|other| other.layer == zone.layer) {
            let inside = earlier[parent].layer == zone.layer;
            require(inside, Code::BadBuildFrom, "only a layer's first zone may have a parent in another")
        } else {
            require(zone.door == DoorKind::Bulkhead, Code::BadValue, "a layer must start with a bulkhead")
        }
    }

    fn check_lock(&self, id: ZoneId) -> Result<(), Fault> {
        match &self.zones[id].lock {
            Lock::None | Lock::Event => Ok(()),
            Lock::Keycard { candidates } => {
                self.check_candidates(candidates)?;
                let behind = candidates.iter().any(|candidate| self.is_behind(candidate.zone, id));
                require(!behind, Code::BadValue, "the keycard may lie behind its own door")
            }
            Lock::Cell { cells: 0, candidates } if candidates.is_empty() => Ok(()),
            Lock::Cell { cells, candidates } => {
                at_most("the number of cells", *cells as usize, limits::OBJECTS)?;
                self.check_candidates(candidates)
            }
        }
    }

    fn check_candidates(&self, candidates: &[Candidate]) -> Result<(), Fault> {
        require(!candidates.is_empty(), Code::BadValue, "a key has no zone to lie in")?;
        at_most("the number of a key's candidates", candidates.len(), limits::ZONES)?;
        light(candidates.iter().map(|candidate| candidate.weights))?;
        let exist = candidates.iter().all(|candidate| candidate.zone < self.zones.len());
        require(exist, Code::BadValue, "a key's zone does not exist")
    }

    fn check_contents(&self, id: ZoneId) -> Result<(), Fault> {
        let zone = &self.zones[id];
        at_most("the least coverage", zone.coverage.min as usize, limits::COVERAGE as usize)?;
        at_most("the most coverage", zone.coverage.max as usize, 1_000_000)?;
        require(zone.coverage.min <= zone.coverage.max, Code::BadValue, "the coverage is inverted")?;
        let along = if let StartPosition::Along(along) = zone.start_position { along } else { 0 };
        let fractions = along.max(zone.altitude_change_chance) <= 1000;
        require(fractions, Code::BadValue, "a chance or a start position must be from 0 to 1")?;
        let tile = zone.custom_tile.as_ref().map(|tile| &tile.path);
        short([zone.lock_text.as_ref(), zone.scan.as_ref().map(|scan| &scan.name), tile])?;
        for (what, count) in [
            ("the number of terminals", zone.terminals.len()),
            ("the number of generators", zone.generators.len()),
            ("the number of controllers", zone.controllers.len()),
            ("the number of stations", zone.stations.len()),
            ("the number of cells", zone.sure_cells as usize),
            ("the number of ground spawners", zone.counts.ground_spawners as usize),
            ("the number of generator clusters", zone.counts.generator_clusters as usize),
            ("the number of stasis units", zone.counts.stasis_units as usize),
            ("the number of stasis clusters", zone.counts.stasis_clusters as usize),
            ("the number of corpses", zone.counts.corpses as usize),
            ("the number of corpse clusters", zone.counts.corpse_clusters as usize),
        ] {
            at_most(what, count, limits::OBJECTS)?;
        }
        let spots = [&zone.terminals, &zone.generators, &zone.controllers, &zone.stations];
        light(spots.into_iter().flatten().map(|spot| spot.weights))?;
        light(Resource::ALL.map(|resource| zone.resources.get(resource).weights))?;
        Resource::ALL.into_iter().try_for_each(|resource| {
            at_most(
                "the number of a resource's uses",
                self.uses(id, resource) as usize,
                limits::USES as usize,
            )
        })
    }

    fn check_layers(&self) -> Result<(), Fault> {
        let used: BTreeSet<LayerKind> = self.zones.iter().map(|zone| zone.layer).collect();
        require(used.len() == self.layers.len(), Code::NoZones, "a layer has no zones")?;
        let mut keys = 0;
        for layer in &self.layers {
            at_most("the number of a layer's bulkhead keys", layer.bulkhead_keys.len(), limits::OBJECTS)?;
            layer.bulkhead_keys.iter().try_for_each(|candidates| self.check_candidates(candidates))?;
            keys += layer.bulkhead_keys.len();
        }
        for zone in &self.zones {
            keys += zone.sure_cells as usize;
            keys += match zone.lock {
                Lock::Keycard { .. } => 1,
                Lock::Cell { cells, .. } => cells as usize,
                Lock::None | Lock::Event => 0,
            };
        }
        at_most("the number of keycards, cells and bulkhead keys", keys, limits::KEYS)
    }
}
