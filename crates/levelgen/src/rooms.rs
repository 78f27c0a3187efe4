//! Lays out the zones' rooms, one area a step, and backs out of dead ends (GEN-23 to GEN-28).

mod altitude;
mod attempt;
mod exits;
mod plan;
mod survey;
mod territory;
mod tiles;

use std::collections::BTreeSet;

use self::{
    attempt::{Attempt, MOST_AREAS, Site},
    survey::Survey,
};
pub(crate) use self::{
    exits::wished_side,
    plan::{Expander, Plan, RoomId, Space},
};
use crate::{
    BuildError,
    catalogue::Catalogue,
    layout::{Expedition, ZoneId},
    random::Stream,
};

/// Attempts at a zone from one entrance, before its parent is rebuilt.
const TRIES: u32 = 6;
/// The steps of one attempt at a level: so many, and so many more for each zone.
const STEPS: u32 = 4000;
const STEPS_PER_ZONE: u32 = 400;
/// The [`Survey::caution`] of each attempt at a level. The last trusts no estimate, so a tight layout gets
/// its chance, and an impossible one fails at the zone that is to blame.
const CAUTION: [u32; 6] = [100, 150, 100, 200, 50, 0];

/// The most steps that the rooms of so many zones can take, whether they fit or not (GEN-28).
pub fn step_budget(zones: usize) -> u32 {
    level_budget(zones) * CAUTION.len() as u32
}

fn level_budget(zones: usize) -> u32 {
    STEPS + STEPS_PER_ZONE * zones as u32
}

/// Why an attempt at a zone failed.
#[derive(Clone, Copy, Debug)]
enum Cause {
    ShutIn { reached: u32 },
    Areas { reached: u32 },
    CustomTile,
    Objects(usize),
    Child(ZoneId),
}

pub(crate) struct Rooms<'a> {
    expedition: &'a Expedition,
    seed: i32,
    pub plan: Plan<'a>,
    survey: Survey,
    /// The zones that have an entrance and are not done. The first in the layout's order is built next.
    waiting: BTreeSet<ZoneId>,
    current: Option<Attempt>,
    /// Each zone's attempts from its present entrance.
    tries: Vec<u32>,
    /// Each zone's attempts in this attempt at the level.
    pub attempts: Vec<u32>,
    /// For a zone that was done and then undone, the zone that it made way for.
    pub rebuilt_for: Vec<Option<ZoneId>>,
    pub level_attempts: u32,
    pub steps: u32,
    steps_left: u32,
    /// The first zone that ran out of tries in this attempt at the level.
    blamed: Option<(ZoneId, Cause)>,
    /// The furthest zone that was ever done.
    pub furthest: ZoneId,
}

impl<'a> Rooms<'a> {
    /// `objects` is how many function objects each zone must hold.
    pub fn new(
        expedition: &'a Expedition,
        catalogue: &Catalogue<'a>,
        seed: i32,
        objects: Vec<usize>,
    ) -> Self {
        let count = expedition.zones.len();
        let plan = Plan::new(catalogue.kit, expedition.grid.size, count);
        Self {
            expedition,
            seed,
            survey: Survey::new(expedition, catalogue, objects, plan.size.pow(2).unsigned_abs()),
            plan,
            waiting: BTreeSet::from([0]),
            current: None,
            tries: vec![0; count],
            attempts: vec![0; count],
            rebuilt_for: vec![None; count],
            level_attempts: 1,
            steps: 0,
            steps_left: level_budget(count),
            blamed: None,
            furthest: 0,
        }
    }

    pub fn children(&self, zone: ZoneId) -> &[ZoneId] {
        &self.survey.children[zone]
    }

    /// A stream of the zone's latest attempt.
    pub fn stream(&self, label: &str, id: ZoneId) -> Stream {
        let zone = &self.expedition.zones[id];
        let stream = Stream::new(label).with(self.seed).with_zone(zone).with(zone.sub_seed);
        stream.with(self.level_attempts).with(self.attempts[id])
    }

    /// Does one small piece of work. Returns `true` instead once every zone is done.
    pub fn step(&mut self, catalogue: &Catalogue<'a>) -> Result<bool, BuildError> {
        let Some(mut attempt) = self.current.take().or_else(|| self.begin(*self.waiting.first()?)) else {
            return Ok(true);
        };
        let zone = attempt.zone;
        let mut site = Site {
            attempt: &mut attempt,
            plan: &mut self.plan,
            survey: &self.survey,
            catalogue,
            expedition: self.expedition,
            elevator: Stream::new("elevator").with(self.seed),
        };
        let outcome = site.step();
        self.steps += 1;
        self.steps_left -= 1;
        let mut is_hopeless = false;
        match outcome {
            Ok(false) => self.current = Some(attempt),
            Ok(true) => {
                self.waiting.remove(&zone);
                self.waiting.extend(&self.survey.children[zone]);
                self.furthest = self.furthest.max(zone);
            }
            Err(cause) => is_hopeless = !self.back_out(zone, cause),
        }
        if is_hopeless || (self.steps_left == 0 && !self.waiting.is_empty()) {
            self.restart(catalogue, zone)?;
        }
        Ok(false)
    }

    fn begin(&mut self, zone: ZoneId) -> Option<Attempt> {
        self.plan.release(zone);
        let tries = self.tries[zone];
        self.tries[zone] += 1;
        self.attempts[zone] += 1;
        let door = self.plan.zones[zone].entrance.map(|entrance| entrance.at).unwrap_or_default();
        Some(Attempt::new(zone, &self.expedition.zones[zone], door, tries, self.stream("rooms", zone)))
    }

    /// Begins the failed zone again, or else its nearest ancestor that has tries left, if there is one.
    fn back_out(&mut self, failed: ZoneId, cause: Cause) -> bool {
        let mut zone = failed;
        while self.tries[zone] >= TRIES {
            self.blamed.get_or_insert((failed, cause));
            self.survey.setbacks[zone] += 1;
            let Some(parent) = self.expedition.zones[zone].parent else { return false };
            zone = parent;
        }
        let mut undone = vec![zone];
        while let Some(next) = undone.pop() {
            let was_done = !self.waiting.remove(&next);
            if was_done {
                self.rebuilt_for[next] = Some(failed);
                undone.extend(&self.survey.children[next]);
            }
            self.plan.undo(next);
            if next != zone {
                self.tries[next] = 0;
            }
        }
        self.waiting.insert(zone);
        // At once, before another zone can take the space that has just been freed.
        self.current = self.begin(zone);
        true
    }

    /// Begins the whole level again, if its budget allows.
    fn restart(&mut self, catalogue: &Catalogue<'a>, last: ZoneId) -> Result<(), BuildError> {
        let Some(&caution) = CAUTION.get(self.level_attempts as usize) else {
            return Err(self.failure(last));
        };
        let fresh =
            Self::new(self.expedition, catalogue, self.seed, std::mem::take(&mut self.survey.objects));
        let Self { level_attempts, steps, furthest, .. } = *self;
        *self = Self { level_attempts: level_attempts + 1, steps, furthest, ..fresh };
        self.survey.caution = caution;
        Ok(())
    }

    fn failure(&self, last: ZoneId) -> BuildError {
        let (zone, cause) = self.blamed.unwrap_or((last, Cause::ShutIn { reached: 0 }));
        let (label, least) = (self.expedition.zones[zone].label(), self.expedition.zones[zone].coverage.min);
        let grid = format!("a grid of {0} by {0} cells", self.plan.size);
        let (zone, cause) = match cause {
            Cause::ShutIn { reached } => {
                (zone, format!("it is shut in at coverage {reached} of {least}, on {grid}"))
            }
            Cause::Areas { reached } => {
                (zone, format!("its {MOST_AREAS} areas reach only coverage {reached} of {least}"))
            }
            Cause::CustomTile => (zone, format!("its custom tile finds no place on {grid}")),
            Cause::Objects(count) => (zone, format!("its rooms cannot hold its {count} objects")),
            Cause::Child(child) => {
                (child, format!("its parent {label} has no way out left for it, on {grid}"))
            }
        };
        BuildError::NoRoom { zone: self.expedition.zones[zone].label(), cause, steps: self.steps }
    }
}
