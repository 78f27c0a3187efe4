//! The rules of play on the zone graph (GEN-30).
//!
//! A door that uses up a cell or a bulkhead key is *paid*. Opening any other door never does harm, so it
//! happens by itself, and a *route* of paid doors describes a whole run.

use std::collections::VecDeque;

use super::{Key, KeyKind, Placement, Step};
use crate::layout::{Candidate, Expedition, Lock, ZoneId, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bits<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Bits<WORDS> {
    const EMPTY: Self = Self([0; WORDS]);

    pub fn has(&self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }

    /// Returns whether the bit is new.
    fn insert(&mut self, bit: usize) -> bool {
        let new = !self.has(bit);
        self.0[bit / 64] |= 1 << (bit % 64);
        new
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }
}

pub type Zones = Bits<{ limits::ZONES.div_ceil(64) }>;
/// Each of the two rounds of repairs adds at most two keys for a door.
type Keys = Bits<{ (limits::KEYS + 4 * limits::ZONES).div_ceil(64) }>;

/// The door into a zone, and what it asks for.
#[derive(Clone, Debug)]
pub struct Door {
    pub parent: Option<ZoneId>,
    children: Vec<ZoneId>,
    needs: Vec<KeyKind>,
}

impl Door {
    fn is_paid(&self) -> bool {
        self.needs.iter().any(|need| !matches!(need, KeyKind::Keycard(_)))
    }
}

/// By [`ZoneId`].
#[derive(Clone, Debug)]
pub struct Doors(Vec<Door>);

impl Doors {
    pub fn of(expedition: &Expedition) -> Self {
        let mut doors: Vec<Door> = Vec::with_capacity(expedition.zones.len());
        for (id, zone) in expedition.zones.iter().enumerate() {
            let lock = match zone.lock {
                Lock::Keycard { .. } => Some(KeyKind::Keycard(id)),
                Lock::Cell { .. } => Some(KeyKind::Cell),
                Lock::None | Lock::Event => None,
            };
            let bulkhead = expedition.needs_bulkhead_key(id).then_some(KeyKind::BulkheadKey);
            let needs = lock.into_iter().chain(bulkhead).collect();
            doors.push(Door { parent: zone.parent, children: Vec::new(), needs });
            if let Some(parent) = zone.parent {
                doors[parent].children.push(id);
            }
        }
        Self(doors)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// A moment in a run. All the rest follows from `open`.
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub open: Zones,
    found: Keys,
    keycards: Zones,
    cells: u32,
    bulkhead_keys: u32,
}

impl State {
    fn holds(&self, kind: KeyKind) -> bool {
        match kind {
            KeyKind::Keycard(door) => self.keycards.has(door),
            KeyKind::Cell => self.cells > 0,
            KeyKind::BulkheadKey => self.bulkhead_keys > 0,
        }
    }

    pub fn spare_keys(&self) -> u32 {
        self.cells + self.bulkhead_keys
    }
}

#[derive(Clone, Debug)]
pub struct Game {
    doors: Vec<Door>,
    paid: Vec<ZoneId>,
    /// The keys in each zone, each with its position in the list of keys.
    lying: Vec<Vec<(usize, KeyKind)>>,
}

impl Game {
    /// Each key is found in whichever of its candidates opens first.
    pub fn anywhere(doors: &Doors, keys: &[Key]) -> Self {
        Self::new(doors, keys, |key| &keys[key].candidates)
    }

    pub fn at(doors: &Doors, keys: &[Key], spots: &[Candidate]) -> Self {
        Self::new(doors, keys, |key| &spots[key..=key])
    }

    fn new<'a>(Doors(doors): &Doors, keys: &[Key], spots: impl Fn(usize) -> &'a [Candidate]) -> Self {
        let mut lying = vec![Vec::new(); doors.len()];
        for (position, key) in keys.iter().enumerate() {
            spots(position).iter().for_each(|spot| lying[spot.zone].push((position, key.kind)));
        }
        let paid = (0..doors.len()).filter(|&zone| doors[zone].is_paid()).collect();
        Self { doors: doors.clone(), paid, lying }
    }

    pub fn zones(&self) -> usize {
        self.doors.len()
    }

    pub fn parent(&self, zone: ZoneId) -> Option<ZoneId> {
        self.doors[zone].parent
    }

    pub fn keys_in(&self, zone: ZoneId) -> usize {
        self.lying[zone].len()
    }

    /// What the door asks for and the player does not hold.
    pub fn lacking<'a>(&'a self, state: &'a State, door: ZoneId) -> impl Iterator<Item = KeyKind> + 'a {
        self.doors[door].needs.iter().copied().filter(|&need| !state.holds(need))
    }

    pub fn takes_keycard(&self, door: ZoneId) -> bool {
        self.doors[door].needs.contains(&KeyKind::Keycard(door))
    }

    /// Lets a door open without `kind`.
    pub fn waive(&mut self, door: ZoneId, kind: KeyKind) {
        self.doors[door].needs.retain(|&need| need != kind);
        self.paid.retain(|&paid| self.doors[paid].is_paid());
    }

    fn can_open(&self, state: &State, door: ZoneId) -> bool {
        !state.open.has(door)
            && self.parent(door).is_none_or(|parent| state.open.has(parent))
            && self.lacking(state, door).next().is_none()
    }

    /// The paid doors that could be opened next.
    pub fn choices<'a>(&'a self, state: &'a State) -> impl Iterator<Item = ZoneId> + 'a {
        self.paid.iter().copied().filter(|&door| self.can_open(state, door))
    }

    /// Opens `door` if it can be, and then all that is free. Tells `opened` of each zone in turn.
    pub fn open(&self, state: &mut State, door: ZoneId, mut opened: impl FnMut(ZoneId)) {
        let mut waiting = VecDeque::from([door]);
        while let Some(zone) = waiting.pop_front() {
            if !self.can_open(state, zone) || (zone != door && self.doors[zone].is_paid()) {
                continue;
            }
            state.cells -= u32::from(self.doors[zone].needs.contains(&KeyKind::Cell));
            state.bulkhead_keys -= u32::from(self.doors[zone].needs.contains(&KeyKind::BulkheadKey));
            state.open.insert(zone);
            opened(zone);
            waiting.extend(&self.doors[zone].children);
            for &(_, kind) in self.lying[zone].iter().filter(|(key, _)| state.found.insert(*key)) {
                match kind {
                    KeyKind::Keycard(fits) => {
                        state.keycards.insert(fits);
                        waiting.push_back(fits);
                    }
                    KeyKind::Cell => state.cells += 1,
                    KeyKind::BulkheadKey => state.bulkhead_keys += 1,
                }
            }
        }
    }

    /// Plays from the elevator along `route`, passing over doors that will not open.
    pub fn follow(&self, route: &[ZoneId], mut opened: impl FnMut(ZoneId)) -> State {
        let mut state = State {
            open: Bits::EMPTY,
            found: Bits::EMPTY,
            keycards: Bits::EMPTY,
            cells: 0,
            bulkhead_keys: 0,
        };
        [0].iter().chain(route).for_each(|&door| self.open(&mut state, door, &mut opened));
        state
    }

    /// The zones in the order that `route` opens them, played on until nothing more will open.
    pub fn order(&self, route: &[ZoneId]) -> Vec<ZoneId> {
        let mut order = Vec::new();
        let mut state = self.follow(route, |zone| order.push(zone));
        loop {
            let Some(door) = self.choices(&state).next() else { return order };
            self.open(&mut state, door, |zone| order.push(zone));
        }
    }

    /// Spells out which key each door of `route` takes. The game's keys must lie at `spots`.
    pub fn placement(&self, spots: Vec<Candidate>, route: &[ZoneId]) -> Placement {
        let zones = self.order(route);
        let mut held: Vec<(usize, KeyKind)> = Vec::new();
        let mut order = Vec::new();
        for &zone in &zones {
            let mut step = Step { zone, key: None, bulkhead_key: None };
            for &need in &self.doors[zone].needs {
                let key = held.iter().position(|&(_, kind)| kind == need).map(|at| held.remove(at).0);
                if need == KeyKind::BulkheadKey { step.bulkhead_key = key } else { step.key = key }
            }
            held.extend(&self.lying[zone]);
            order.extend(self.parent(zone).map(|_| step));
        }
        let shut = (0..self.zones()).filter(|zone| !zones.contains(zone)).collect();
        Placement { keys: spots, order, shut }
    }
}
