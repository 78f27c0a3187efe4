//! What happens in a region as time passes: building, decay, filling, despawning and respawning.

use std::time::Duration;

use glam::Vec3;
use rand::{Rng as _, seq::IndexedRandom};

use super::Region;
use crate::{
    Context, Map,
    content::{LootPoint, Origin},
    effects::{Cause, Effects, GroundChange, Place},
    entities::Entities,
    hooks::{self, Scene, Veto},
    ids::ItemId,
    item::{GroundItem, Item},
    loot,
    rules::chores::Chore,
    space::Sphere,
    time::MapTime,
};

/// Loot does not respawn closer than this to another item (LOOT-7).
const SPACING_METRES: f32 = 2.0;
/// A region tries to respawn no more often than this, whatever the settings say.
const SHORTEST_RESPAWN: Duration = Duration::from_secs(1);

impl Region {
    /// When [`Self::advance`] next has work. Any change to the region, its entities or the map may move it.
    pub fn next_deadline(&self, map: &Map, entities: &Entities) -> Option<MapTime> {
        if self.is_behind(map, entities) || self.lacks_loose_items(map) {
            return Some(MapTime(0));
        }
        let chore = Chore::next(map, entities, self.id).map(|(at, _)| at);
        chore.into_iter().chain(self.next_loot_deadline(map)).min()
    }

    /// Does what is due, for at most `budget` entities and `budget` despawning items. Following the
    /// level objects has a budget of its own.
    ///
    /// # Panics
    /// If there are fewer ids than [`Map::ids_needed_in`] this region.
    pub fn advance(&mut self, context: &mut Context, budget: usize) -> Effects {
        let mut effects = Effects::default();
        self.advance_entities(context, budget, &mut effects);
        if self.is_catching_up(context.map, context.entities) {
            // What is still to be placed may block loot.
            return effects;
        }
        let lacks_loose_items = self.lacks_loose_items(context.map);
        if !context.map.content().settings.arena {
            self.advance_loot(context, budget, &mut effects);
        }
        if lacks_loose_items {
            self.lay_loose_items(context, &mut effects);
        }
        effects
    }

    fn lacks_loose_items(&self, map: &Map) -> bool {
        !self.timers.filled && !map.loose_items(self.id).is_empty()
    }

    /// The mark that the region is filled is stored with the items, so they are made once.
    fn lay_loose_items(&mut self, context: &mut Context, effects: &mut Effects) {
        let map = context.map;
        for loose in map.loose_items(self.id).iter().filter(|it| map.tangible_kind(it.item.asset).is_ok()) {
            self.add_natural(loose.item.make(context.ids.peek(0)), loose.position, context, effects);
        }
        self.timers.filled = true;
    }

    fn advance_entities(&mut self, context: &mut Context, budget: usize, effects: &mut Effects) {
        let (map, now) = (context.map, context.now);
        self.follow_level(context, effects);
        for _ in 0..budget {
            let due = Chore::next(map, context.entities, self.id).filter(|&(at, _)| at <= now);
            let Some((_, chore)) = due else { break };
            effects.append(chore.run(context, self));
        }
        effects.fold_entities();
    }

    fn advance_loot(&mut self, context: &mut Context, budget: usize, effects: &mut Effects) {
        let (map, now) = (context.map, context.now);
        if self.needs_filling(map) {
            self.fill(context, effects);
        }
        for _ in 0..budget {
            let Some((_, item)) = self.next_expiry(map).filter(|&(at, _)| at <= now) else { break };
            self.destroy(item, Cause::Despawned, effects);
        }
        if self.next_respawn(map).is_some_and(|at| at <= now) {
            self.respawn(context, effects);
        }
    }

    fn next_loot_deadline(&self, map: &Map) -> Option<MapTime> {
        if map.content().settings.arena {
            return None;
        }
        if self.needs_filling(map) {
            return Some(MapTime(0));
        }
        let expiry = self.next_expiry(map).map(|(at, _)| at);
        expiry.into_iter().chain(self.next_respawn(map)).min()
    }

    fn needs_filling(&self, map: &Map) -> bool {
        !self.timers.filled && map.loot_points_in(self.id) > 0
    }

    /// ITEM-12.
    fn next_expiry(&self, map: &Map) -> Option<(MapTime, ItemId)> {
        let settings = &map.content().settings.loot;
        [(false, settings.despawn_natural_seconds), (true, settings.despawn_dropped_seconds)]
            .into_iter()
            .filter_map(|(dropped, seconds)| {
                let (since, item) = self.pile.oldest(dropped)?;
                Some((since + longer_than(seconds), item))
            })
            .min()
    }

    /// LOOT-5.
    fn next_respawn(&self, map: &Map) -> Option<MapTime> {
        let interval = longer_than(map.content().settings.loot.respawn_seconds).max(SHORTEST_RESPAWN);
        (self.shortfall(map) > 0).then(|| (self.timers.last_respawn + interval).max(self.retry_at))
    }

    /// How many of the loot points are meant to be in use, before rounding.
    fn target(&self, map: &Map) -> f64 {
        let chance = map.content().settings.loot.spawn_chance.clamp(0.0, 1.0);
        loot::scaled(map.loot_points_in(self.id) as u32, chance)
    }

    /// LOOT-6.
    fn shortfall(&self, map: &Map) -> usize {
        (self.target(map).floor() as usize).saturating_sub(self.len())
    }

    /// LOOT-2 to LOOT-4.
    fn fill(&mut self, context: &mut Context, effects: &mut Effects) {
        while let Some((_, natural)) = self.pile.oldest(false) {
            self.destroy(natural, Cause::Despawned, effects);
        }
        let mut wanted = self.target(context.map).ceil() as usize;
        let mut unused: Vec<_> = context.map.loot_points(self.id).iter().collect();
        while wanted > 0 && !unused.is_empty() {
            let point = unused.swap_remove(context.rng.random_range(0..unused.len()));
            if !is_blocked(point, context) && self.spawn_loot(point, context, effects) == Ok(true) {
                wanted -= 1;
            }
        }
        self.timers.filled = true;
        self.timers.last_respawn = context.now;
    }

    /// LOOT-6, LOOT-7.
    fn respawn(&mut self, context: &mut Context, effects: &mut Effects) {
        let map = context.map;
        self.retry_at = context.now + SHORTEST_RESPAWN;
        for _ in 0..self.shortfall(map) {
            let point = map.loot_points(self.id).choose(context.rng).expect("a shortfall needs loot points");
            if !is_blocked(point, context)
                && !self.is_crowded(point)
                && self.spawn_loot(point, context, effects).is_ok()
            {
                self.timers.last_respawn = context.now;
            }
        }
    }

    fn is_crowded(&self, point: &LootPoint) -> bool {
        self.pile
            .near(Sphere { centre: point.position, radius: SPACING_METRES })
            .any(|ground| ground.position.distance_squared(point.position) < SPACING_METRES * SPACING_METRES)
    }

    /// Whether the point's roll gave an item.
    fn spawn_loot(
        &mut self,
        point: &LootPoint,
        context: &mut Context,
        effects: &mut Effects,
    ) -> Result<bool, Veto> {
        let Some((asset, kind)) = context.map.roll_loot(point, context.rng) else { return Ok(false) };
        let settings = &context.map.content().settings.loot;
        let item = loot::new_item(context.ids.peek(0), asset, kind, Origin::World, settings, context.rng);
        let scene = Scene { now: context.now, player: None, entity: None };
        let position =
            hooks::ask_to_spawn(context.hooks, scene, &item, Cause::Loot, point.position, self.id)?;
        self.add_natural(item, position, context, effects);
        Ok(true)
    }

    /// `item` has the next id.
    fn add_natural(&mut self, mut item: Item, position: Vec3, context: &mut Context, effects: &mut Effects) {
        context.ids.consume(1);
        effects.record(&mut item, 0, Place::Nowhere, Place::Ground(position), Cause::Loot);
        let ground = GroundItem { item, position, since: context.now, dropped: false };
        effects.ground.push(GroundChange::Added { item: ground.clone(), play_effect: false });
        self.pile.insert(ground);
    }
}

/// LOOT-3.
fn is_blocked(point: &LootPoint, context: &Context) -> bool {
    context.map.blocks_loot_at(point.position) || context.entities.space().blocks_loot_at(point.position)
}

/// The shortest time on the map's clock that is more than `seconds`.
fn longer_than(seconds: f32) -> Duration {
    Duration::from_millis((loot::scaled(1000, seconds).floor() as u64).saturating_add(1))
}
