//! What happens in a region as time passes: filling, despawning and respawning.

use std::time::Duration;

use rand::{Rng as _, seq::IndexedRandom};

use super::{Region, Timers};
use crate::{
    Context, Map,
    content::{LootPoint, Origin},
    effects::{Cause, Effects, GroundChange, Place},
    ids::ItemId,
    item::GroundItem,
    loot,
    space::Sphere,
    time::MapTime,
};

/// Loot does not respawn closer than this to another item (LOOT-7).
const SPACING_METRES: f32 = 2.0;
/// A region tries to respawn no more often than this, whatever the settings say.
const SHORTEST_RESPAWN: Duration = Duration::from_secs(1);

impl Region {
    /// When [`Self::advance`] next has work. Any change to the region or the map may move it.
    pub fn next_deadline(&self, map: &Map) -> Option<MapTime> {
        if map.content().settings.arena {
            return None;
        }
        if self.needs_filling(map) {
            return Some(MapTime(0));
        }
        let expiry = self.next_expiry(map).map(|(at, _)| at);
        expiry.into_iter().chain(self.next_respawn(map)).min()
    }

    /// Does what is due, despawning at most `budget` items.
    ///
    /// # Panics
    /// If there are fewer ids than [`Map::loot_points_in`] this region.
    pub fn advance(&mut self, context: &mut Context, budget: usize) -> Effects {
        let mut effects = Effects::default();
        let (map, now) = (context.map, context.now);
        if map.content().settings.arena {
            return effects;
        }
        if self.needs_filling(map) {
            self.fill(context, &mut effects);
        }
        for _ in 0..budget {
            let Some((_, item)) = self.next_expiry(map).filter(|&(at, _)| at <= now) else { break };
            self.destroy(item, Cause::Despawned, &mut effects);
        }
        if self.next_respawn(map).is_some_and(|at| at <= now) {
            self.respawn(context, &mut effects);
        }
        effects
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
            if !context.map.blocks_loot_at(point.position) && self.spawn_loot(point, context, effects) {
                wanted -= 1;
            }
        }
        self.timers = Timers { filled: true, last_respawn: context.now };
    }

    /// LOOT-6, LOOT-7.
    fn respawn(&mut self, context: &mut Context, effects: &mut Effects) {
        let map = context.map;
        self.retry_at = context.now + SHORTEST_RESPAWN;
        for _ in 0..self.shortfall(map) {
            let point = map.loot_points(self.id).choose(context.rng).expect("a shortfall needs loot points");
            if !map.blocks_loot_at(point.position) && !self.is_crowded(point) {
                self.spawn_loot(point, context, effects);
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
    fn spawn_loot(&mut self, point: &LootPoint, context: &mut Context, effects: &mut Effects) -> bool {
        let Some((asset, kind)) = context.map.roll_loot(point, context.rng) else { return false };
        let settings = &context.map.content().settings.loot;
        let mut item = loot::new_item(context.ids.peek(0), asset, kind, Origin::World, settings, context.rng);
        context.ids.consume(1);
        effects.record(&mut item, 0, Place::Nowhere, Place::Ground(point.position), Cause::Loot);
        let ground = GroundItem { item, position: point.position, since: context.now, dropped: false };
        effects.ground.push(GroundChange::Added { item: ground.clone(), play_effect: false });
        self.pile.insert(ground);
        true
    }
}

/// The shortest time on the map's clock that is more than `seconds`.
fn longer_than(seconds: f32) -> Duration {
    Duration::from_millis((loot::scaled(1000, seconds).floor() as u64).saturating_add(1))
}
