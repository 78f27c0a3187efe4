//! One attempt at one zone: it is entered, gets its custom tile, grows, and makes room for its children.

use super::{
    Cause, Survey, altitude,
    plan::{Expander, Plan, Pose, RoomId, Space},
    territory,
};
use crate::{
    catalogue::{self, Catalogue},
    kit::{Frame, Point, Role, Side},
    layout::{Expansion, Expedition, Zone, ZoneId},
    random::Stream,
};

/// They are lettered A to Z (GEN-1).
pub(super) const MOST_AREAS: usize = 26;
/// A zone stays under its greatest coverage plus this (GEN-39).
pub(super) const OVERSHOOT: u32 = 32;
/// After so many tries, a zone grows towards free space instead of where the layout wishes.
const WISHFUL_TRIES: u32 = 3;

/// What an attempt keeps between its steps.
pub(super) struct Attempt {
    pub zone: ZoneId,
    /// How many attempts from this entrance came before.
    pub tries: u32,
    pub stream: Stream,
    /// Where the zone's door is.
    pub door: Point,
    /// The way that it grows, if it has one.
    pub heading: Option<Side>,
    pub lacks_custom_tile: bool,
}

impl Attempt {
    pub fn new(id: ZoneId, zone: &Zone, door: Point, tries: u32, mut stream: Stream) -> Self {
        let heading = match zone.expansion {
            Expansion::Forward => Some(Side::Forward),
            Expansion::Backward => Some(Side::Back),
            Expansion::Right => Some(Side::Right),
            Expansion::Left => Some(Side::Left),
            Expansion::AnyDirection => stream.pick(&Side::ALL),
            Expansion::Random | Expansion::Collapsed | Expansion::Spread => None,
        };
        Self { zone: id, tries, stream, door, heading, lacks_custom_tile: zone.custom_tile.is_some() }
    }
}

/// An attempt, with all that one step of it works on.
pub(super) struct Site<'s, 'a> {
    pub attempt: &'s mut Attempt,
    pub plan: &'s mut Plan<'a>,
    pub survey: &'s Survey,
    pub catalogue: &'s Catalogue<'a>,
    pub expedition: &'a Expedition,
    /// The elevator's stream, which no attempt changes.
    pub elevator: Stream,
}

impl<'a> Site<'_, 'a> {
    pub fn zone(&self) -> &'a Zone {
        &self.expedition.zones[self.attempt.zone]
    }

    pub fn coverage(&self) -> u32 {
        self.plan.zones[self.attempt.zone].coverage()
    }

    pub fn areas(&self) -> usize {
        self.plan.zones[self.attempt.zone].rooms.len()
    }

    /// Adds an area or a custom tile. Returns `true` instead once the zone is done.
    pub fn step(&mut self) -> Result<bool, Cause> {
        if self.areas() == 0 && self.attempt.zone == 0 {
            self.place_elevator()?;
        } else if self.attempt.lacks_custom_tile {
            if !self.place_custom_tile() {
                self.extend().ok_or(Cause::CustomTile)?;
            }
        } else if self.areas() == 0 || self.coverage() < self.zone().coverage.min {
            let reached = self.coverage();
            let cause =
                if self.areas() < MOST_AREAS { Cause::ShutIn { reached } } else { Cause::Areas { reached } };
            self.grow().ok_or(cause)?;
        } else if !self.holds_its_objects() {
            self.extend().ok_or(Cause::Objects(self.survey.objects[self.attempt.zone]))?;
        } else if !self.grow_for_a_wish() {
            match self.reserve_exits() {
                Ok(()) => return Ok(true),
                Err(child) => self.extend().ok_or(Cause::Child(child))?,
            }
        }
        Ok(false)
    }

    /// GEN-17. It always faces forward (GEN-13), and the zone begins in the area where players start.
    fn place_elevator(&mut self) -> Result<(), Cause> {
        let tiles = &self.catalogue.kit.tiles;
        let pose = |&tile: &usize| Pose {
            tile,
            cells: Frame { origin: Point::default(), extent: tiles[tile].cells, turns: 0 },
        };
        let mut poses: Vec<_> = self.catalogue.elevators.iter().map(pose).collect();
        poses.retain(|&pose| self.plan.fits(pose));
        let suits = |pose: &Pose| tiles[pose.tile].suits(self.expedition.subcomplex);
        if poses.iter().any(suits) {
            poses.retain(suits);
        }
        let pose = self.elevator.pick(&poses).ok_or(Cause::ShutIn { reached: 0 })?;
        let first = self.plan.place(0, pose, 0, &mut self.elevator);
        let start = (first..self.plan.rooms.len())
            .filter(|&room| self.plan.is_free(Space::Room(room)))
            .max_by_key(|&room| catalogue::player_starts(self.plan.kit_area(room)))
            .ok_or(Cause::ShutIn { reached: 0 })?;
        self.plan.own(0, start, None, self.plan.kit_area(start).size.coverage());
        Ok(())
    }

    /// The expanders that the zone can grow through. At first that is only its entrance.
    pub fn frontier(&self) -> Vec<Expander> {
        match self.areas() {
            0 => self.plan.zones[self.attempt.zone].entrance.into_iter().collect(),
            MOST_AREAS.. => Vec::new(),
            _ => self.plan.frontier(self.attempt.zone),
        }
    }

    /// Whether the zone can take this much more coverage.
    pub fn can_afford(&self, coverage: u32) -> bool {
        coverage == 0 || self.coverage() + coverage < self.zone().coverage.max + OVERSHOOT
    }

    /// How badly an area of this coverage suits the zone now, from 0.
    pub fn misfit(&self, coverage: u32) -> u32 {
        let (wanted, reached) = (self.zone().coverage, self.coverage());
        // A few letters are kept for connectors.
        let letters = MOST_AREAS.saturating_sub(self.areas() + 4).max(1) as u32;
        let fair_share = wanted.min.saturating_sub(reached) / letters;
        u32::from(reached + coverage > wanted.max) + fair_share.saturating_sub(coverage).div_ceil(8)
    }

    /// Adds the area that `ZoneExpansion` likes best (GEN-25).
    fn grow(&mut self) -> Option<()> {
        let frontier = self.frontier();
        let appeal = if self.attempt.tries < WISHFUL_TRIES {
            frontier.iter().map(|expander| self.appeal(expander)).collect()
        } else {
            self.space_behind(&frontier)
        };
        let misfit = |expander: &Expander| match expander.to {
            Space::Room(room) => self.misfit(self.plan.kit_area(room).size.coverage()),
            Space::Cell(_) => self.misfit(self.usual_coverage()),
        };
        let mut ranked: Vec<_> = frontier.into_iter().zip(appeal).collect();
        ranked.sort_by_cached_key(|(expander, appeal)| (misfit(expander), -appeal));
        ranked.into_iter().find_map(|(expander, _)| match expander.to {
            Space::Room(room) => self.pass_gate(expander, room, self.plan.kit_area(room).size.coverage()),
            Space::Cell(_) => self.place_room(expander),
        })
    }

    /// What a new tile can be expected to offer: something that fits, unless only a huge area would.
    fn usual_coverage(&self) -> u32 {
        self.zone().coverage.max.saturating_sub(self.coverage()).clamp(3, 20)
    }

    /// In metres gained.
    fn appeal(&mut self, expander: &Expander) -> i64 {
        let half_cell = self.catalogue.kit.cell_size / 2;
        let ahead = expander.at.step(expander.facing, half_cell / 2);
        let (x, z) = (ahead.x - self.attempt.door.x, ahead.z - self.attempt.door.z);
        let wish = match (self.attempt.heading, self.zone().expansion) {
            (Some(heading), _) => {
                let unit = Point::default().step(heading, 1);
                x * unit.x + z * unit.z
            }
            (None, Expansion::Collapsed) => -(x.abs() + z.abs()),
            (None, Expansion::Spread) => x.abs() + z.abs(),
            (None, _) => 0,
        };
        // Filling a tile before starting the next makes a place rather than a string of rooms.
        let filling = if matches!(expander.to, Space::Room(_)) { half_cell * 2 / 3 } else { 0 };
        i64::from(wish + filling) + self.attempt.stream.below(half_cell as usize) as i64
    }

    fn space_behind(&mut self, frontier: &[Expander]) -> Vec<i64> {
        let worth = self.catalogue.cell_worth;
        let horizon = self.survey.most(self.attempt.zone).max(24 * worth);
        let behind = territory::space_behind(self.plan, frontier, horizon, worth);
        let blurred = |space: u32| i64::from(space) * (12 + self.attempt.stream.below(4) as i64);
        behind.into_iter().map(blurred).collect()
    }

    /// Adds an area towards the most free space, for the sake of room rather than coverage (GEN-27).
    /// A connector's areas then count no coverage, and neither does a room that is the only way on and
    /// would make the zone too large.
    fn extend(&mut self) -> Option<()> {
        let frontier = self.frontier();
        let behind = self.space_behind(&frontier);
        let cost = |plan: &Plan, room: RoomId| match plan.kit_tile(room).role {
            Role::Connector => 0,
            _ => plan.kit_area(room).size.coverage(),
        };
        let mut ranked: Vec<_> = frontier.into_iter().zip(behind).collect();
        ranked.sort_by_key(|&(expander, behind)| match expander.to {
            Space::Room(room) if self.misfit(cost(self.plan, room)) > 0 => -behind / 2,
            _ => -behind,
        });
        let extended = ranked.iter().find_map(|&(expander, _)| match expander.to {
            Space::Room(room) => self.pass_gate(expander, room, cost(self.plan, room)),
            Space::Cell(_) => self.place_connector(expander),
        });
        extended.or_else(|| {
            ranked.iter().find_map(|&(gate, _)| match gate.to {
                Space::Room(room) => self.pass_gate(gate, room, 0),
                Space::Cell(_) => None,
            })
        })
    }

    fn pass_gate(&mut self, gate: Expander, room: RoomId, coverage: u32) -> Option<()> {
        self.can_afford(coverage).then(|| self.plan.own(self.attempt.zone, room, Some(gate), coverage))
    }

    pub fn next_height(&mut self, plug: &Expander) -> i32 {
        altitude::next(self.zone(), self.plan.tile_of(plug.from).height, &mut self.attempt.stream)
    }

    /// Whether every object that the zone must have will find a place (GEN-32).
    fn holds_its_objects(&self) -> bool {
        let mut lacking = self.survey.objects[self.attempt.zone];
        self.plan.zones[self.attempt.zone].rooms.iter().any(|owned| {
            let (tile, area) = (self.plan.tile_of(owned.room).pose.tile, self.plan.rooms[owned.room].area);
            lacking = lacking.saturating_sub(self.catalogue.capacity(tile, area));
            lacking == 0
        })
    }
}
