//! Searches the ways to spend cells and bulkhead keys, within a fixed number of steps (GEN-31).
//!
//! A search that runs out of steps errs on the safe side: it calls a zone shut that might have opened.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{
    Opens,
    game::{Game, State, Zones},
};
use crate::layout::ZoneId;

/// The doors that a group of searches may still try.
pub struct Budget(u32);

impl Budget {
    const WHOLE: u32 = 300_000;
    const ONE_SEARCH: u32 = 30_000;

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self(Self::WHOLE)
    }
}

/// What is known of a game: how to reach each zone, and the run that opens most.
#[derive(Clone)]
pub struct Survey {
    routes: Vec<Option<Vec<ZoneId>>>,
    best: Vec<ZoneId>,
    best_opens: usize,
}

impl Survey {
    /// `hint` is a route to try first.
    pub fn of(game: &Game, hint: &[ZoneId], budget: &mut Budget) -> Self {
        let mut survey = Self { routes: vec![None; game.zones()], best: Vec::new(), best_opens: 0 };
        survey.follow(game, &[]);
        survey.follow(game, hint);
        if !survey.search(game, None, budget) {
            survey.reach_further(game, budget);
        }
        survey
    }

    pub fn opens(&self) -> Opens {
        match self.routes.len() {
            zones if self.best_opens == zones => Opens::All,
            zones if self.reached() == zones => Opens::Choice,
            _ => Opens::Short,
        }
    }

    pub fn best(&self) -> &[ZoneId] {
        &self.best
    }

    /// How many zones some run opens.
    pub fn reached(&self) -> usize {
        self.routes.iter().flatten().count()
    }

    /// The route to the door of a zone that no run opens, if there is one.
    pub fn route_to_shut_door(&self, game: &Game, door: ZoneId) -> Option<&[ZoneId]> {
        self.routes[game.parent(door)?].as_deref().filter(|_| self.routes[door].is_none())
    }

    /// Plays `route`, and remembers what it opens.
    pub fn follow(&mut self, game: &Game, route: &[ZoneId]) {
        let mut opened = Vec::new();
        let state = game.follow(route, |zone| opened.push(zone));
        self.note(route, &opened, &state);
    }

    /// Makes for each zone that is not yet reached.
    pub fn reach_further(&mut self, game: &Game, budget: &mut Budget) {
        for zone in 0..game.zones() {
            if !budget.is_spent() && self.route_to_shut_door(game, zone).is_some() {
                self.search(game, Some(zone), budget);
            }
        }
    }

    fn note(&mut self, route: &[ZoneId], opened: &[ZoneId], state: &State) {
        for &zone in opened {
            self.routes[zone].get_or_insert_with(|| route.to_vec());
        }
        if state.open.count() > self.best_opens {
            (self.best, self.best_opens) = (route.to_vec(), state.open.count());
        }
    }

    /// Looks for a run that opens `goal`, or with none, every zone. Returns whether it had steps enough.
    fn search(&mut self, game: &Game, goal: Option<ZoneId>, budget: &mut Budget) -> bool {
        let way = std::iter::successors(goal, |&zone| game.parent(zone)).collect();
        let allowed = budget.0.min(Budget::ONE_SEARCH);
        let mut search = Search {
            game,
            survey: self,
            goal,
            way,
            route: Vec::new(),
            seen: BTreeSet::new(),
            allowed,
            steps: 0,
        };
        let mut opened = Vec::new();
        let start = game.follow(&[], |zone| opened.push(zone));
        search.survey.note(&[], &opened, &start);
        search.descend(&start);
        budget.0 = budget.0.saturating_sub(search.steps + opened.len() as u32);
        search.steps < allowed
    }
}

struct Search<'a> {
    game: &'a Game,
    survey: &'a mut Survey,
    goal: Option<ZoneId>,
    /// The goal and the zones that lead to it.
    way: BTreeSet<ZoneId>,
    route: Vec<ZoneId>,
    seen: BTreeSet<Zones>,
    allowed: u32,
    steps: u32,
}

impl Search<'_> {
    fn is_done(&self) -> bool {
        match self.goal {
            Some(goal) => self.survey.routes[goal].is_some(),
            None => self.survey.best_opens == self.game.zones(),
        }
    }

    /// The first way down is always played to its end. Only turning back needs steps to spare.
    fn descend(&mut self, state: &State) {
        if self.is_done() {
            return;
        }
        let (mut moves, mut opened) = (Vec::new(), Vec::new());
        for door in self.game.choices(state) {
            let mut next = *state;
            opened.clear();
            self.game.open(&mut next, door, |zone| opened.push(zone));
            self.steps += 1;
            self.route.push(door);
            self.survey.note(&self.route, &opened, &next);
            self.route.pop();
            moves.push((door, next));
        }
        moves.sort_by_key(|(door, next)| {
            Reverse((self.way.contains(door), next.spare_keys(), next.open.count()))
        });
        for (door, next) in &moves {
            if self.seen.insert(next.open) {
                self.route.push(*door);
                self.descend(next);
                self.route.pop();
            }
            if self.is_done() || self.steps >= self.allowed {
                return;
            }
        }
    }
}
