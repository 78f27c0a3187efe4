//! One map's coverage, in the terms of the feed and the API. It does no I/O.

use std::{collections::BTreeSet, time::Duration};

use glam::Vec3;
use tonic::Status;
use worldkeep_api::v1;
use worldkeep_runtime::feed::Update;
use worldkeep_world::space::{Extent, RegionId, Sphere};

use crate::coverage::{Correction, Coverage, Key, Part};

const MAX_GENERATORS_IN_ANSWER: usize = 1000;

#[derive(Default)]
pub struct Map {
    coverage: Coverage,
    /// The regions whose snapshot has come.
    seen: BTreeSet<RegionId>,
    has_content: bool,
    extent: Extent,
}

impl Map {
    pub fn new(extent: Extent) -> Self {
        Self { extent, ..Self::default() }
    }

    /// A decision on part of a map would cut the power that comes from the rest.
    fn is_complete(&self) -> bool {
        self.has_content && self.seen.len() == self.extent.count() as usize
    }

    pub fn set_global(&mut self, global: bool) {
        self.has_content = true;
        self.coverage.set_global(global);
    }

    pub fn apply(&mut self, update: &Update) {
        let region = update.key.region;
        let parts = update.entities.iter().map(|entity| (entity.id, part(entity)));
        if update.whole {
            self.seen.insert(region);
            return self.coverage.replace(region, parts);
        }
        for (id, part) in update.removed.iter().map(|&id| (id, Part::default())).chain(parts) {
            self.coverage.set(Key { region, id }, part);
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.coverage.next_due().filter(|_| self.is_complete())
    }

    pub fn corrections(&mut self, now: Duration, limit: usize) -> Vec<Correction> {
        if self.is_complete() { self.coverage.corrections(now, limit) } else { Vec::new() }
    }

    pub fn power_at(&self, point: Vec3) -> Result<v1::GetPowerResponse, Status> {
        if !self.is_complete() {
            return Err(Status::unavailable(format!(
                "the power service is still reading the map: it has {} of {} regions, {} the content",
                self.seen.len(),
                self.extent.count(),
                if self.has_content { "and" } else { "and not" },
            )));
        }
        let global = self.coverage.is_global();
        let target = |key: Key| v1::Target { region: Some(key.region.into()), id: key.id };
        let nearest = self.coverage.generators_at(point).into_iter().take(MAX_GENERATORS_IN_ANSWER);
        let generators: Vec<_> = nearest.map(target).collect();
        Ok(v1::GetPowerResponse { powered: global || !generators.is_empty(), global, generators })
    }
}

fn part(entity: &v1::Entity) -> Part {
    // POWER-8: the rules wire what a vehicle carries.
    if entity.vehicle != 0 {
        return Part::default();
    }
    let position = entity.transform.and_then(|transform| transform.position).unwrap_or_default().into();
    let generator = match &entity.kind {
        Some(v1::entity::Kind::Generator(generator)) if generator.on && generator.fuel > 0 => {
            Some(Sphere { centre: position, radius: generator.range })
        }
        _ => None,
    };
    Part { generator, consumer: entity.power.map(|power| (position, power.covered)) }
}
