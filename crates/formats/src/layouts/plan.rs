//! One layer's zones as a sound tree, from either form of file.

use std::collections::BTreeMap;

use worldkeep_levelgen::layout::{Candidate, Code, Finding, Lock, Zone, ZoneId, limits};

use super::Origin;

/// A zone as its file has it. The candidates of its lock still name zones by their index.
#[derive(Clone)]
pub struct Draft {
    pub zone: Zone,
    /// The parent's index. That of the first zone means nothing.
    pub parent: u32,
    pub alias: Option<i32>,
    pub line: Option<usize>,
}

pub struct Plan {
    pub origin: Origin,
    pub alias_start: Option<i32>,
    /// A parent before its child. Parents and candidates are positions in this list, but the first zone's
    /// lock is as it was drafted, since only a further layer has a door there. Empty if the tree is unsound.
    pub zones: Vec<Draft>,
    pub findings: Vec<Finding>,
}

impl Plan {
    pub fn failed(origin: Origin, findings: Vec<Finding>) -> Self {
        Self { origin, alias_start: None, zones: Vec::new(), findings }
    }

    pub fn new(origin: Origin, alias_start: Option<i32>, drafts: Vec<Draft>, findings: Vec<Finding>) -> Self {
        let mut plan = Self { origin, alias_start, zones: Vec::new(), findings };
        match plan.order(&drafts) {
            Ok(order) => plan.zones = order.into_iter().map(|position| drafts[position].clone()).collect(),
            Err(faults) => plan.findings.extend(faults),
        }
        for position in 1..plan.zones.len() {
            plan.zones[position].zone.parent = plan.position(plan.zones[position].parent);
        }
        for position in 0..plan.zones.len() {
            let coverage = &mut plan.zones[position].zone.coverage;
            if coverage.min > coverage.max {
                let (min, max) = (coverage.min, std::mem::replace(&mut coverage.max, coverage.min));
                let message = format!("the coverage is {min} to {max}, and is taken as {min} to {min}");
                plan.findings.push(plan.finding(&plan.zones[position], Code::CoverageInverted, message));
            }
            if let Some(parent) = plan.zones[position].zone.parent {
                let mut findings = Vec::new();
                plan.zones[position].zone.lock = plan.settle_lock(position, 0, parent, &mut findings);
                plan.findings.extend(findings);
            }
        }
        plan
    }

    pub fn position(&self, index: u32) -> Option<usize> {
        self.zones.iter().position(|draft| draft.zone.index == index)
    }

    pub fn finding(&self, draft: &Draft, code: Code, message: impl Into<String>) -> Finding {
        Finding { zone: Some(draft.zone.index), line: draft.line, ..self.origin.finding(code, message) }
    }

    /// The order of the list, except that a parent comes forward to precede its child (GEN-23).
    fn order(&self, drafts: &[Draft]) -> Result<Vec<usize>, Vec<Finding>> {
        if drafts.is_empty() {
            return Err(vec![self.origin.finding(Code::NoZones, "the layout has no zones")]);
        }
        if drafts.len() > limits::ZONES {
            let message =
                format!("the number of zones is {}, and the limit is {}", drafts.len(), limits::ZONES);
            return Err(vec![self.origin.finding(Code::OverLimit, message)]);
        }
        let (mut positions, mut faults) = (BTreeMap::new(), Vec::new());
        for (position, draft) in drafts.iter().enumerate() {
            if *positions.entry(draft.zone.index).or_insert(position) != position {
                faults.push(self.finding(draft, Code::DuplicateIndex, "two zones have this index"));
            }
        }
        let parent =
            |position: &usize| positions.get(&drafts[*position].parent).copied().filter(|_| *position > 0);
        let ancestors =
            |position: usize| std::iter::successors(parent(&position), &parent).take(drafts.len());
        for (position, draft) in drafts.iter().enumerate().skip(1) {
            if parent(&position).is_none() {
                let message = format!("it is built from zone {}, which does not exist", draft.parent);
                faults.push(self.finding(draft, Code::MissingParent, message));
            } else if ancestors(position).any(|ancestor| ancestor == position) {
                let message = format!("it is built from zone {}, which leads back to it", draft.parent);
                faults.push(self.finding(draft, Code::ParentCycle, message));
            }
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        let (mut order, mut placed) = (Vec::new(), vec![false; drafts.len()]);
        for position in 0..drafts.len() {
            let line = std::iter::once(position).chain(ancestors(position));
            let waiting: Vec<usize> = line.take_while(|&zone| !placed[zone]).collect();
            waiting.iter().for_each(|&zone| placed[zone] = true);
            order.extend(waiting.into_iter().rev());
        }
        Ok(order)
    }

    /// Turns indexes into positions, and drops the candidates that name no zone.
    pub fn locate(&self, candidates: &[Candidate], missing: impl FnOnce(Code, String)) -> Vec<Candidate> {
        let position = |candidate: &Candidate| self.position(u32::try_from(candidate.zone).ok()?);
        if let Some(lost) = candidates.iter().find(|candidate| position(candidate).is_none()) {
            let message =
                format!("a key may lie in zone {}, which does not exist; it is left out", lost.zone);
            missing(Code::KeyZoneMissing, message);
        }
        candidates.iter().filter_map(|old| Some(Candidate { zone: position(old)?, ..*old })).collect()
    }

    /// The drafted lock of the zone at `door`, with a place for each of its keys. The layer's zones count from
    /// `base`, and `parent` is the zone in front of the door.
    pub fn settle_lock(
        &self,
        door: usize,
        base: ZoneId,
        parent: ZoneId,
        findings: &mut Vec<Finding>,
    ) -> Lock {
        let draft = &self.zones[door];
        let mut report = |code: Code, message: String| findings.push(self.finding(draft, code, message));
        let (cells, drafted) = match &draft.zone.lock {
            Lock::Keycard { candidates } => (None, candidates),
            Lock::Cell { cells: 0, .. } => return Lock::Cell { cells: 0, candidates: Vec::new() },
            Lock::Cell { cells, candidates } => (Some(*cells), candidates),
            plain => return plain.clone(),
        };
        let mut candidates = self.locate(drafted, &mut report);
        let is_behind = |candidate: &Candidate| {
            std::iter::successors(Some(candidate.zone), |&zone| self.zones[zone].zone.parent)
                .any(|zone| zone == door)
        };
        if let Some(behind) = candidates.iter().find(|candidate| is_behind(candidate)) {
            let place = format!("may lie in zone {}, behind this door", self.zones[behind.zone].zone.index);
            if cells.is_some() {
                report(Code::CellBehindOwnDoor, format!("the cell {place}; one from elsewhere must open it"));
            } else {
                report(Code::KeyBehindOwnDoor, format!("the keycard {place}; that place is left out"));
                candidates.retain(|candidate| !is_behind(candidate));
            }
        }
        candidates.iter_mut().for_each(|candidate| candidate.zone += base);
        if candidates.is_empty() {
            report(Code::NoKeyPlacement, "the lock's key has no place, so it lies in the parent zone".into());
            candidates.push(Candidate { zone: parent, ..Candidate::default() });
        }
        match cells {
            Some(cells) => Lock::Cell { cells, candidates },
            None => Lock::Keycard { candidates },
        }
    }
}
