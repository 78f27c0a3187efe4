//! Joins the plans of an expedition's layers into one tree, from either form of file.

use worldkeep_levelgen::layout::{
    Candidate, Code, DoorKind, Expedition, Finding, Layer, LayerKind, Lock, Spot, ZoneId,
};

use super::{Entry, Origin, plan::Plan};

/// What an expedition says of one of its layers. It names zones by their index.
#[derive(Default)]
pub struct LayerData {
    /// Its `bulkhead_keys` still name zones by their index.
    pub layer: Layer,
    /// Not for the main layer.
    pub from: Option<(LayerKind, u32)>,
    /// For a plan that has none.
    pub alias_start: i32,
    pub bulkheads: Vec<u32>,
    pub controllers: Vec<(u32, Spot)>,
    pub line: Option<usize>,
}

/// An expedition while it is read.
pub struct Builder<'a> {
    /// Its layers and zones are still to come.
    pub expedition: Expedition,
    pub origin: &'a Origin,
    /// The main layer first.
    pub layers: Vec<(LayerData, &'a Plan)>,
    pub findings: Vec<Finding>,
}

impl<'a> Builder<'a> {
    pub fn new(id: String, origin: &'a Origin) -> Self {
        let expedition = Expedition { layers: Vec::new(), ..Expedition::new(id, Vec::new()) };
        Self { expedition, origin, layers: Vec::new(), findings: Vec::new() }
    }

    pub fn finding(&self, code: Code, layer: Option<LayerKind>, message: impl Into<String>) -> Finding {
        Finding { expedition: Some(self.expedition.id.clone()), layer, ..self.origin.finding(code, message) }
    }

    fn is_stopped(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    pub fn finish(mut self, enabled: bool) -> Entry {
        let layers = std::mem::take(&mut self.layers);
        self.findings.extend(layers.iter().flat_map(|(_, plan)| &plan.findings).cloned());
        if !self.is_stopped() {
            // The secondary layer may hang from the third.
            let mut order: Vec<_> = layers.iter().collect();
            order.sort_by_key(|(data, _)| matches!(data.from, Some((LayerKind::Third, _))));
            order.into_iter().for_each(|(data, plan)| self.add(data, plan));
            self.expedition.layers.sort_by_key(|layer| layer.kind);
        }
        if !self.is_stopped()
            && let Err(fault) = self.expedition.check()
        {
            let plan =
                layers.iter().find(|(data, _)| Some(data.layer.kind) == fault.layer).map(|(_, plan)| plan);
            let line = plan.and_then(|plan| plan.zones[plan.position(fault.zone?)?].line);
            let Finding { file, block, .. } =
                plan.map_or(self.origin, |plan| &plan.origin).finding(fault.code, "");
            self.findings.push(Finding { file, block, line, ..*fault });
        }
        let id = self.expedition.id.clone();
        let expedition = if self.is_stopped() { None } else { Some(self.expedition) };
        Entry { id, enabled, expedition, findings: self.findings }
    }

    fn add(&mut self, data: &LayerData, plan: &Plan) {
        let kind = data.layer.kind;
        let template = Finding { line: data.line, ..self.finding(Code::BadBuildFrom, Some(kind), "") };
        let about = |code: Code, zone: Option<u32>, message: String| Finding {
            code,
            severity: Finding::new(code, "").severity,
            zone,
            message,
            ..template.clone()
        };
        let zones = &mut self.expedition.zones;
        let base = zones.len();
        let mut parent = None;
        if let Some((layer, index)) = data.from {
            parent = zones.iter().position(|zone| (zone.layer, zone.index) == (layer, index));
            if parent.is_none() {
                let message =
                    format!("it is built from zone {}:{index}, which is not there before it", layer.name());
                return self.findings.push(about(Code::BadBuildFrom, None, message));
            }
        }

        let alias_start = plan.alias_start.unwrap_or(data.alias_start);
        for draft in &plan.zones {
            let mut zone = draft.zone.clone();
            zone.layer = kind;
            zone.parent = zone.parent.map(|parent| base + parent);
            zone.alias = draft.alias.unwrap_or(alias_start.saturating_add_unsigned(zone.index));
            if let Lock::Keycard { candidates } | Lock::Cell { candidates, .. } = &mut zone.lock {
                shift(candidates, base);
            }
            zones.push(zone);
        }
        let mut position = |index: u32, what: &str| {
            let position = plan.position(index).map(|position| base + position);
            if position.is_none() {
                let message = format!("the zone of a {what} does not exist; it is left out");
                self.findings.push(about(Code::BulkheadZoneMissing, Some(index), message));
            }
            position
        };
        for zone in data.bulkheads.iter().filter_map(|&index| position(index, "bulkhead")) {
            zones[zone].door = DoorKind::Bulkhead;
        }
        for &(index, spot) in &data.controllers {
            if let Some(zone) = position(index, "bulkhead controller") {
                zones[zone].controllers.push(spot);
            }
        }

        let first = &mut zones[base];
        first.parent = parent;
        match parent {
            Some(parent) => {
                (first.door, first.lock) =
                    (DoorKind::Bulkhead, plan.settle_lock(0, base, parent, &mut self.findings));
            }
            None => (first.door, first.lock, first.scan) = (DoorKind::Security, Lock::None, None),
        }

        let mut bulkhead_keys = Vec::new();
        for drafted in &data.layer.bulkhead_keys {
            let mut candidates =
                plan.locate(drafted, |code, message| self.findings.push(about(code, None, message)));
            shift(&mut candidates, base);
            bulkhead_keys.extend((!candidates.is_empty()).then_some(candidates));
        }
        let (file, block) = (Some(plan.origin.name.clone()), plan.origin.block.clone());
        self.expedition.layers.push(Layer { file, block, bulkhead_keys, ..data.layer.clone() });
    }
}

fn shift(candidates: &mut [Candidate], base: ZoneId) {
    candidates.iter_mut().for_each(|candidate| candidate.zone += base);
}
