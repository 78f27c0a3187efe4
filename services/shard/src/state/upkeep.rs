//! What happens in held regions besides actions: timers, clearing, and the power service's findings.

use worldkeep_api::{
    convert,
    internal::{self, reply},
    routes::{MapId, RegionKey},
};
use worldkeep_world::{Map, entities::Entities, ids::EntityId, region::Region, space::RegionId};

use super::{ReplyTo, Shard, batch::Author};

/// The despawns and respawns of one turn, after which actions get theirs.
const TIMER_BUDGET: usize = 2048;

impl Shard {
    /// Whether the region is here and can be shown or acted in. It first gets its first loot, and follows
    /// the level objects, if that is due.
    pub(super) fn prepare(&mut self, key: RegionKey) -> bool {
        let ask = |shard: &Self, question: fn(&Region, &Map, &Entities) -> bool| {
            let served = shard.maps.get(&key.map)?;
            Some(question(&served.regions.get(&key.region)?.region, served.map.as_ref()?, &served.entities))
        };
        // The rest is left to the timers, or each waiting command would add its share to this turn.
        if ask(self, Region::is_catching_up) == Some(true) {
            return false;
        }
        let is_behind = |shard: &Self| ask(shard, Region::is_behind);
        let Some(filled) = self.held(key).map(|held| held.region.timers().filled) else { return false };
        (filled && is_behind(self) == Some(false))
            || (self.advance(key, 0).is_some() && is_behind(self) == Some(false))
    }

    pub(super) fn clear(&mut self, to: ReplyTo, clear: internal::ClearRegion) {
        let sphere = clear.sphere.map(convert::sphere).transpose();
        let (Some(region), Ok(sphere)) = (RegionId::from_index(clear.region), sphere) else {
            return self.fail(to, tonic::Status::invalid_argument("the area to clear is not valid"));
        };
        let key = RegionKey { map: clear.map_id, region };
        if self.routes.is_beyond(key) {
            return self.batch.reply(to, reply::Kind::Done(0));
        }
        if !self.prepare(key) {
            return self.bounce_to(to, key);
        }
        let effects = self.held(key).expect("a prepared region is held").region.clear(sphere);
        self.write_effects(key.map, Some(region), Author::default(), &effects);
        self.batch.reply(to, reply::Kind::Done(effects.moves.len() as u64));
    }

    pub(super) fn cover(&mut self, cover: internal::Cover) {
        let lead = self.routes.maps.get(&cover.map_id).and_then(|route| route.power.as_ref());
        let is_lead = lead.is_some_and(|lead| lead.replica == cover.replica);
        let Some(served) = self.maps.get_mut(&cover.map_id).filter(|_| is_lead) else { return };
        let mut changes = Vec::new();
        for (ids, covered) in [(cover.covered, true), (cover.uncovered, false)] {
            for id in ids.into_iter().map(EntityId) {
                if let (Some(_), Some(map)) = (served.holding(id), &served.map) {
                    changes.extend(served.entities.set_covered(map, id, covered));
                }
            }
        }
        self.write_entities(cover.map_id, &changes);
    }

    /// Runs the earliest deadlines, and says whether the budget ran out before they did.
    pub(super) fn run_timers(&mut self) -> bool {
        let maps: Vec<MapId> = self.maps.keys().copied().collect();
        maps.into_iter().filter(|&map| self.run_timers_of(map)).count() > 0
    }

    fn run_timers_of(&mut self, map: MapId) -> bool {
        let time = self.map_time(map).expect("timers remove no map");
        for closed in self.served(map).entities.expire(time) {
            self.announce_closed(map, &closed);
        }
        let mut budget = TIMER_BUDGET;
        while budget > 0 && !self.is_overloaded() {
            let Some(&(_, region)) = self.served(map).deadlines.first().filter(|(due, _)| *due <= time)
            else {
                break;
            };
            let Some(work) = self.advance(RegionKey { map, region }, budget) else { break };
            budget = budget.saturating_sub(work.max(1));
            self.cut_full_batch();
        }
        budget == 0
    }

    /// Runs a held region's timers. Returns how much changed, or `None` if it must wait for ids.
    fn advance(&mut self, key: RegionKey, budget: usize) -> Option<usize> {
        let served = self.maps.get_mut(&key.map)?;
        let (map, now) = (served.map.as_ref()?, served.clock.time(self.now));
        if served
            .regions
            .get(&key.region)?
            .region
            .next_deadline(map, &served.entities)
            .is_none_or(|due| due > now)
        {
            served.schedule(key.region);
            return Some(0);
        }
        if self.ids.remaining() < map.ids_needed_in(key.region) {
            return None;
        }
        let effects = self.run_rule(key.map, Some(key.region), |context, region| {
            region.expect("it is held").advance(context, budget)
        });
        self.write_effects(key.map, Some(key.region), Author::default(), &effects);
        Some(effects.moves.len() + effects.entities.len())
    }
}
