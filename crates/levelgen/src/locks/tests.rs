use std::collections::BTreeSet;

use super::*;
use crate::layout::{DoorKind, Severity, Spot, Zone};

fn among(zones: &[ZoneId]) -> Vec<Candidate> {
    zones.iter().map(|&zone| Candidate { zone, ..Candidate::default() }).collect()
}

fn keycard(zones: &[ZoneId]) -> Lock {
    Lock::Keycard { candidates: among(zones) }
}

fn cell(cells: u32, zones: &[ZoneId]) -> Lock {
    Lock::Cell { cells, candidates: among(zones) }
}

/// An elevator's zone, and then zones of a parent and a lock.
fn level(doors: impl IntoIterator<Item = (ZoneId, Lock)>) -> Expedition {
    let zone = |(index, (parent, lock))| Zone { index, parent: Some(parent), lock, ..Zone::default() };
    Expedition::new("test", [Zone::default()].into_iter().chain((1..).zip(doors).map(zone)).collect())
}

fn solve(expedition: &Expedition) -> Locks {
    expedition.check().unwrap();
    Locks::new(expedition, false).unwrap()
}

fn repairs(locks: &Locks) -> Vec<(ZoneId, KeyKind, ZoneId)> {
    let repair = |key: &Key| match key.origin {
        Origin::Repair(door) => Some((door, key.kind, key.candidates[0].zone)),
        _ => None,
    };
    locks.keys.iter().filter_map(repair).collect()
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn zones(&mut self, count: usize) -> Vec<ZoneId> {
        (0..=self.below(2)).map(|_| self.below(count)).collect()
    }

    fn level(&mut self, count: usize) -> Expedition {
        let mut level = level((1..count).map(|zone| (self.below(zone), Lock::None)));
        for zone in 1..count {
            let mut zones = self.zones(count);
            level.zones[zone].lock = match self.below(6) {
                0 | 1 => cell(self.below(3) as u32, &zones),
                2 => {
                    zones.retain(|&candidate| !level.is_behind(candidate, zone));
                    if zones.is_empty() { Lock::Event } else { keycard(&zones) }
                }
                _ => Lock::None,
            };
            if self.below(5) == 0 {
                let parent = level.zones[zone].parent.unwrap();
                level.zones[zone].door = DoorKind::Bulkhead;
                level.zones[parent].controllers = vec![Spot::default()];
                level.layers[0].bulkhead_keys.push(among(&self.zones(count)));
            }
        }
        level
    }
}

/// Every set of open zones that some run comes to, one door at a time. It shares no code with the solver.
fn runs(level: &Expedition, keys: &[Key], spots: &[Candidate]) -> BTreeSet<BTreeSet<ZoneId>> {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![BTreeSet::from([0])]);
    while let Some(open) = waiting.pop() {
        if !seen.insert(open.clone()) {
            continue;
        }
        let found = |kind| {
            keys.iter().zip(spots).filter(|(key, spot)| key.kind == kind && open.contains(&spot.zone)).count()
        };
        for door in (1..level.zones.len()).filter(|&door| open.contains(&level.zones[door].parent.unwrap())) {
            let next: BTreeSet<_> = open.iter().copied().chain([door]).collect();
            let cells =
                next.iter().filter(|&&zone| matches!(level.zones[zone].lock, Lock::Cell { .. })).count();
            let bulkheads = next.iter().filter(|&&zone| level.needs_bulkhead_key(zone)).count();
            let card =
                !matches!(level.zones[door].lock, Lock::Keycard { .. }) || found(KeyKind::Keycard(door)) > 0;
            if card && cells <= found(KeyKind::Cell) && bulkheads <= found(KeyKind::BulkheadKey) {
                waiting.push(next);
            }
        }
    }
    seen
}

fn openness(level: &Expedition, runs: &BTreeSet<BTreeSet<ZoneId>>) -> Opens {
    if runs.iter().any(|open| open.len() == level.zones.len()) {
        Opens::All
    } else if runs.iter().flatten().collect::<BTreeSet<_>>().len() == level.zones.len() {
        Opens::Choice
    } else {
        Opens::Short
    }
}

#[track_caller]
fn assert_walkable(level: &Expedition, locks: &Locks, placement: &Placement) {
    assert_eq!(locks.keys.len(), placement.keys.len());
    assert!(locks.keys.iter().zip(&placement.keys).all(|(key, spot)| key.candidates.contains(spot)));
    let (mut open, mut used) = (BTreeSet::from([0]), BTreeSet::new());
    for step in &placement.order {
        assert!(open.contains(&level.zones[step.zone].parent.unwrap()));
        let lock = match level.zones[step.zone].lock {
            Lock::Keycard { .. } => Some(KeyKind::Keycard(step.zone)),
            Lock::Cell { .. } => Some(KeyKind::Cell),
            _ => None,
        };
        let bulkhead = level.needs_bulkhead_key(step.zone).then_some(KeyKind::BulkheadKey);
        for (key, need) in [(step.key, lock), (step.bulkhead_key, bulkhead)] {
            assert_eq!(key.map(|key| locks.keys[key].kind), need);
            assert!(key.is_none_or(|key| open.contains(&placement.keys[key].zone) && used.insert(key)));
        }
        assert!(open.insert(step.zone));
    }
    assert!(placement.shut.iter().all(|&zone| open.insert(zone)));
    assert_eq!(open.len(), level.zones.len());
}

#[test]
fn small_levels_agree_with_trying_every_placement_and_order() {
    let (mut dice, mut kinds) = (Dice(1), BTreeSet::new());
    for _ in 0..400 {
        let count = 2 + dice.below(6);
        let level = dice.level(count);
        let (locks, keys) = (solve(&level), keys_of(&level));
        let placements = keys.iter().fold(vec![Vec::new()], |placements: Vec<Vec<Candidate>>, key| {
            let grow = |spots: &Vec<Candidate>| -> Vec<_> {
                key.candidates.iter().map(|&spot| [&spots[..], &[spot]].concat()).collect()
            };
            placements.iter().flat_map(grow).collect()
        });
        let all = placements.iter().flat_map(|spots| runs(&level, &keys, spots)).collect();
        assert_eq!(locks.opens, openness(&level, &all), "{level:?}");
        assert!(locks.opens != Opens::All || repairs(&locks).is_empty());
        kinds.insert(locks.opens);

        let placement = locks.place(|key, _| dice.below(key.candidates.len()));
        assert_walkable(&level, &locks, &placement);
        let drawn = runs(&level, &locks.keys, &placement.keys);
        assert!(openness(&level, &drawn) >= locks.opens.max(Opens::Choice), "{level:?}");
        assert_eq!(drawn.iter().map(BTreeSet::len).max(), Some(placement.order.len() + 1));
    }
    assert_eq!(kinds.len(), 3);
}

#[test]
fn a_draw_that_locks_a_key_in_is_never_kept() {
    let level = level([(0, cell(1, &[1, 0, 2])), (0, Lock::None)]);
    let locks = solve(&level);
    let zones = [0, 1, 2].map(|draw| locks.place(|_, _| draw).keys[0].zone);
    assert_eq!(zones, [0, 0, 2]);
}

#[test]
fn too_few_cells_are_a_choice_and_no_fault() {
    let level = level([(0, cell(1, &[0])), (0, cell(0, &[])), (2, Lock::Event)]);
    let locks = Locks::new(&level, true).unwrap();
    assert_eq!((locks.opens, locks.findings[0].code), (Opens::Choice, Code::TooFewKeys));
    assert_eq!(locks.place(|_, _| 0).shut, [1]);
}

#[test]
fn each_door_that_can_never_open_gets_its_own_key() {
    let level = level([(0, Lock::None), (1, cell(0, &[])), (1, cell(0, &[]))]);
    let locks = solve(&level);
    assert_eq!(locks.opens, Opens::Short);
    assert_eq!(repairs(&locks), [(2, KeyKind::Cell, 1), (3, KeyKind::Cell, 1)]);
    assert!(locks.place(|_, _| 0).shut.is_empty());

    let refusal = Locks::new(&level, true).unwrap_err();
    assert_eq!((refusal.code, refusal.severity, refusal.zone), (Code::KeyAdded, Severity::Error, Some(2)));
}

#[test]
fn a_repair_that_frees_other_keys_is_the_only_one() {
    assert_eq!(repairs(&solve(&level([(0, keycard(&[2])), (0, cell(0, &[]))]))), [(2, KeyKind::Cell, 0)]);
    let crossed = level([(0, keycard(&[2])), (0, keycard(&[1]))]);
    assert_eq!(repairs(&solve(&crossed)), [(1, KeyKind::Keycard(1), 0)]);
}

#[test]
fn the_largest_levels_end_within_the_budget() {
    let hub = level((1..256).map(|zone| (0, cell(zone % 2, &[0]))));
    let chain = level((1..256).map(|zone| (zone - 1, cell(0, &[]))));
    let mut dice = Dice(2);
    for (level, opens) in [(hub, Some(Opens::Choice)), (chain, Some(Opens::Short)), (dice.level(200), None)] {
        let locks = solve(&level);
        assert!(opens.is_none_or(|opens| opens == locks.opens));
        assert_walkable(&level, &locks, &locks.place(|key, _| dice.below(key.candidates.len())));
    }
}
