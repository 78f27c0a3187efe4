//! Locks and keys on the zone graph alone (GEN-30, GEN-31).
//!
//! [`Locks::new`] settles all that no seed may change: which keys exist, repairs included, and where each
//! could lie. [`Locks::place`] then draws one placement.

mod game;
mod repair;
mod survey;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::{
    game::{Doors, Game},
    survey::{Budget, Survey},
};
use crate::layout::{Candidate, Code, Expedition, Finding, LayerKind, Lock, Weights, ZoneId};

/// How often all keys are drawn afresh, before they are moved one at a time.
const WHOLE_DRAWS: u32 = 8;

/// How much of a level its keys can open. Event locks count as open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opens {
    /// Some zone can never be opened.
    Short,
    /// Each zone can be opened, but not all in one run.
    Choice,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyKind {
    /// Fits only the door into this zone.
    Keycard(ZoneId),
    Cell,
    BulkheadKey,
}

/// Why a key exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The lock on this zone's door brings it.
    Lock(ZoneId),
    /// One of this zone's sure cells.
    Pickup(ZoneId),
    /// One of this layer's bulkhead keys.
    Layer(LayerKind),
    /// Added because this zone's door could never open.
    Repair(ZoneId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub kind: KeyKind,
    pub origin: Origin,
    /// Its place among the keys of the same kind and origin. The three together name its random stream.
    pub position: u32,
    /// Everywhere that it could land, under any seed (GEN-33). A zone may be listed twice.
    pub candidates: Vec<Candidate>,
}

/// One door of an opening order. Keys are positions in [`Locks::keys`], and lie in zones opened earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub zone: ZoneId,
    /// The keycard or cell that the door's lock takes.
    pub key: Option<usize>,
    pub bulkhead_key: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Where each of [`Locks::keys`] lies.
    pub keys: Vec<Candidate>,
    /// A run that opens as many zones as it can. The elevator's zone has no step.
    pub order: Vec<Step>,
    /// The zones that this run leaves shut for want of keys. Another run opens each of them.
    pub shut: Vec<ZoneId>,
}

#[derive(Clone, Debug)]
pub struct Locks {
    /// Every keycard, cell and bulkhead key of the level, sure cells and repairs included.
    pub keys: Vec<Key>,
    /// How open the files allow the level to be, before any repair.
    pub opens: Opens,
    /// The repairs, and a note if there are too few keys for one run.
    pub findings: Vec<Finding>,
    doors: Doors,
    /// A placement under which every zone can open. No draw is kept that is less open.
    fallback: Placement,
}

impl Locks {
    /// The expedition must have passed its check. With `strict`, a level that needs a repair is an error.
    pub fn new(expedition: &Expedition, strict: bool) -> Result<Self, Box<Finding>> {
        let doors = Doors::of(expedition);
        let mut keys = keys_of(expedition);

        // For any one run, a key is best placed in the first of its candidates that the run opens. So one
        // game, in which each key lies in all its candidates at once, stands for every placement.
        let game = Game::anywhere(&doors, &keys);
        let mut survey = Survey::of(&game, &[], &mut Budget::default());
        let opens = survey.opens();
        if opens == Opens::Short {
            keys.extend(repair::missing_keys(game, &survey));
            survey = Survey::of(&Game::anywhere(&doors, &keys), survey.best(), &mut Budget::default());
        }
        let fallback = settle(&doors, &mut keys, survey.best());

        let mut findings: Vec<_> =
            keys.iter().filter_map(|key| repair::finding(expedition, key, strict)).collect();
        if let Some(first) = findings.first().filter(|_| strict) {
            return Err(Box::new(first.clone()));
        }
        if let Some(&zone) = fallback.shut.first() {
            let (all, shut) = (expedition.zones.len(), fallback.shut.len());
            let message = format!("each zone can be opened, but one run opens {} of {all}", all - shut);
            findings.push(expedition.finding(Code::TooFewKeys, zone, message));
        }
        Ok(Self { keys, opens, findings, doors, fallback })
    }

    /// Draws where each key lies. `draw(key, attempt)` gives a number below `key.candidates.len()`.
    pub fn place(&self, mut draw: impl FnMut(&Key, u32) -> usize) -> Placement {
        let mut pick = |key: &Key, attempt| key.candidates[draw(key, attempt) % key.candidates.len()];
        let mut budget = Budget::default();
        for attempt in 0..WHOLE_DRAWS {
            let spots = self.keys.iter().map(|key| pick(key, attempt)).collect();
            if let Some(placement) = self.judge(spots, &self.fallback, &mut budget) {
                return placement;
            }
        }
        // Good draws are rare here, so start from one and keep each move that does no harm.
        let mut kept = self.fallback.clone();
        for (position, key) in self.keys.iter().enumerate() {
            let spot = pick(key, WHOLE_DRAWS);
            if spot != kept.keys[position] && !budget.is_spent() {
                let mut spots = kept.keys.clone();
                spots[position] = spot;
                kept = self.judge(spots, &kept, &mut budget).unwrap_or(kept);
            }
        }
        kept
    }

    /// The placement of keys at `spots`, if it is as open as `standard`.
    fn judge(&self, spots: Vec<Candidate>, standard: &Placement, budget: &mut Budget) -> Option<Placement> {
        let game = Game::at(&self.doors, &self.keys, &spots);
        let hint: Vec<ZoneId> = standard.order.iter().map(|step| step.zone).collect();
        let survey = Survey::of(&game, &hint, budget);
        let placement = game.placement(spots, survey.best());
        (survey.opens() != Opens::Short && placement.shut.len() <= standard.shut.len()).then_some(placement)
    }
}

/// The keys that the files ask for.
fn keys_of(expedition: &Expedition) -> Vec<Key> {
    let mut keys = Vec::new();
    let mut add = |kind, origin, position, candidates: &[Candidate]| {
        keys.push(Key { kind, origin, position, candidates: candidates.to_vec() });
    };
    for (id, zone) in expedition.zones.iter().enumerate() {
        match &zone.lock {
            Lock::Keycard { candidates } => add(KeyKind::Keycard(id), Origin::Lock(id), 0, candidates),
            Lock::Cell { cells, candidates } => {
                (0..*cells).for_each(|position| add(KeyKind::Cell, Origin::Lock(id), position, candidates));
            }
            Lock::None | Lock::Event => {}
        }
        let here = [Candidate { zone: id, weights: Weights::default() }];
        (0..zone.sure_cells).for_each(|position| add(KeyKind::Cell, Origin::Pickup(id), position, &here));
    }
    for layer in &expedition.layers {
        for (position, candidates) in (0..).zip(&layer.bulkhead_keys) {
            add(KeyKind::BulkheadKey, Origin::Layer(layer.kind), position, candidates);
        }
    }
    keys
}

/// Finds one placement that allows the run `route`, and under which every zone can open. Where zones need
/// the same key in different places, none may exist, and then keys are added.
fn settle(doors: &Doors, keys: &mut Vec<Key>, route: &[ZoneId]) -> Placement {
    let mut turn = vec![usize::MAX; doors.len()];
    for (position, zone) in Game::anywhere(doors, keys).order(route).into_iter().enumerate() {
        turn[zone] = position;
    }
    let earliest = |key: &Key| key.candidates.iter().copied().min_by_key(|spot| (turn[spot.zone], spot.zone));
    let mut spots: Vec<Candidate> = keys.iter().filter_map(earliest).collect();

    let mut budget = Budget::default();
    let mut survey = Survey::of(&Game::at(doors, keys, &spots), route, &mut budget);
    for (position, key) in keys.iter().enumerate() {
        for &candidate in &key.candidates {
            if survey.opens() == Opens::Short && !budget.is_spent() {
                let before = std::mem::replace(&mut spots[position], candidate);
                let moved = Survey::of(&Game::at(doors, keys, &spots), route, &mut budget);
                if moved.reached() > survey.reached() { survey = moved } else { spots[position] = before }
            }
        }
    }
    if survey.opens() == Opens::Short {
        let mut added = repair::missing_keys(Game::at(doors, keys, &spots), &survey);
        for key in &mut added {
            let alike = keys.iter().filter(|other| (other.kind, other.origin) == (key.kind, key.origin));
            key.position = alike.count() as u32;
        }
        spots.extend(added.iter().map(|key| key.candidates[0]));
        keys.extend(added);
        survey = Survey::of(&Game::at(doors, keys, &spots), survey.best(), &mut Budget::default());
    }
    Game::at(doors, keys, &spots).placement(spots, survey.best())
}
