//! Gives each child of a zone its entrance (GEN-24), with room behind it (GEN-27).

use std::cmp::Reverse;

use super::{
    altitude,
    attempt::{OVERSHOOT, Site},
    plan::{Expander, Space},
    territory::{self, Claim},
};
use crate::{
    kit::{Point, Side},
    layout::{Direction, StartPosition, Zone, ZoneId},
};

/// The way that a zone's door should face.
pub(crate) fn wished_side(zone: &Zone) -> Option<Side> {
    zone.start_direction.map(|direction| match direction {
        Direction::Forward => Side::Forward,
        Direction::Backward => Side::Back,
        Direction::Right => Side::Right,
        Direction::Left => Side::Left,
    })
}

impl Site<'_, '_> {
    /// Adds an area that lets a child's door face the wished way, if none does yet and the coverage allows.
    pub fn grow_for_a_wish(&mut self) -> bool {
        let frontier = self.frontier();
        let grants = |child: &Zone, way: &Expander| {
            wished_side(child) == Some(way.facing) && self.plan.is_free(way.to) && self.may_enter(child, way)
        };
        let children =
            self.survey.children[self.attempt.zone].iter().map(|&child| &self.expedition.zones[child]);
        let mut unmet = children.filter(|child| {
            child.start_direction.is_some() && !frontier.iter().any(|way| grants(child, way))
        });
        let found = unmet.find_map(|child| {
            frontier.iter().find_map(|&gate| {
                let Space::Room(room) = gate.to else { return None };
                let coverage = self.plan.kit_area(room).size.coverage();
                let helps = self.plan.rooms[room].expanders.iter().any(|way| grants(child, way));
                (helps && self.misfit(coverage) == 0).then_some((gate, room, coverage))
            })
        });
        found
            .map(|(gate, room, coverage)| self.plan.own(self.attempt.zone, room, Some(gate), coverage))
            .is_some()
    }

    fn may_enter(&self, child: &Zone, way: &Expander) -> bool {
        let Space::Room(room) = way.to else { return true };
        // A gate leaves no choice of tile or height.
        way.security
            && child.custom_tile.is_none()
            && altitude::may_stay(child, self.plan.tile_of(room).height)
            && self.plan.kit_area(room).size.coverage() < child.coverage.max + OVERSHOOT
    }

    /// Reserves an entrance and a territory for every child, or for none and names one that lacks them.
    pub fn reserve_exits(&mut self) -> Result<(), ZoneId> {
        let mut children = self.survey.children[self.attempt.zone].clone();
        // The child with most behind it has the fewest entrances to choose from.
        children.sort_by_key(|&child| Reverse(self.survey.least(child)));
        let frontier = self.plan.frontier(self.attempt.zone);
        if let Some(&child) = children.get(frontier.len()) {
            return Err(child);
        }
        let mut choices: Vec<_> =
            children.iter().map(|&child| self.ranked_entrances(child, &frontier)).collect();
        loop {
            let mut taken: Vec<Expander> = Vec::new();
            for (&child, choices) in children.iter().zip(&choices) {
                let is_left = |choice: &&Expander| taken.iter().all(|other| other.to != choice.to);
                taken.push(*choices.iter().find(is_left).ok_or(child)?);
            }
            let claim = |(&zone, entrance): (&ZoneId, &Expander)| Claim {
                zone,
                start: entrance.to,
                least: self.survey.least(zone),
                most: self.survey.most(zone),
                needs_cell: self.expedition.zones[zone].custom_tile.is_some(),
            };
            let claims: Vec<_> = children.iter().zip(&taken).map(claim).collect();
            match territory::reserve(self.plan, &claims, self.catalogue.cell_worth) {
                Err(shut_in) => choices[shut_in].retain(|choice| choice.to != taken[shut_in].to),
                Ok(()) => {
                    for (child, entrance) in children.into_iter().zip(taken) {
                        self.plan.zones[child].entrance = Some(entrance);
                    }
                    return Ok(());
                }
            }
        }
    }

    /// The expanders that could be a child's entrance, best first.
    fn ranked_entrances(&mut self, child: ZoneId, frontier: &[Expander]) -> Vec<Expander> {
        let child = &self.expedition.zones[child];
        let mut ranked = Vec::new();
        for &expander in frontier {
            if !self.may_enter(child, &expander) {
                continue;
            }
            let is_too_large = matches!(expander.to, Space::Room(room) if self.plan.kit_area(room).size.coverage() > child.coverage.max);
            let turns = wished_side(child).map_or(0, |side| side.turns_to(expander.facing));
            let distance = self.distance_from(child.start_position, &expander);
            ranked.push((
                (turns.min(4 - turns), is_too_large, distance, self.attempt.stream.below(1024)),
                expander,
            ));
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, expander)| expander).collect()
    }

    /// How far an expander is from the wished part of the zone. Only the order of the results has a meaning.
    fn distance_from(&self, wish: StartPosition, expander: &Expander) -> u32 {
        let rooms = &self.plan.zones[self.attempt.zone].rooms;
        let index = rooms.iter().position(|owned| owned.room == expander.from).unwrap_or(0);
        let (depth, deepest) = (rooms[index].depth, rooms.iter().map(|owned| owned.depth).max().unwrap_or(0));
        match wish {
            StartPosition::Random => 0,
            StartPosition::Start => depth,
            StartPosition::Furthest => deepest - depth,
            StartPosition::Between => (2 * depth).abs_diff(deepest),
            StartPosition::Along(along) => (index as u32 * 1000).abs_diff(along * (rooms.len() as u32 - 1)),
            StartPosition::Center => {
                let middles = rooms.iter().map(|owned| self.plan.main_floor(owned.room).rect.centre());
                let sum = middles.fold(Point::default(), |sum, at| Point::new(sum.x + at.x, sum.z + at.z));
                let count = rooms.len() as i32;
                (expander.at.x * count).abs_diff(sum.x) + (expander.at.z * count).abs_diff(sum.z)
            }
        }
    }
}
