//! Keeps a region's entities in step with the map's buildables and powered objects (OBJ-2, POWER-12).

use std::cmp::Reverse;

use super::Region;
use crate::{
    Context, Map,
    effects::Effects,
    entities::Entities,
    entity::{Entity, Link},
    ids::EntityId,
    level::{Built, Model, Step},
    rules::chores,
};

/// One upkeep makes, moves or removes about so many entities, so that a large edit cannot outlast a lease.
const LEVEL_BUDGET: usize = 512;

impl Region {
    /// Has the next upkeep make the fixtures that are missing. This follows the loading of the region or
    /// of new content, in which other kinds may need power.
    pub fn recheck_fixtures(&mut self, map: &Map) {
        self.may_lack_fixtures = map.level().consumers_in(self.id).next().is_some();
    }

    /// Whether it reflects a newer revision of the objects than the map has. It then waits for that.
    pub fn is_ahead_of(&self, map: &Map) -> bool {
        map.revision() < self.timers.built.revision
    }

    /// Whether [`Self::advance`] has entities to make, move or remove for the map's objects.
    pub fn is_behind(&self, map: &Map, entities: &Entities) -> bool {
        !self.is_ahead_of(map)
            && (self.may_lack_fixtures
                || map.level().next_birth(self.id, self.timers.built).is_some()
                || self.next_behind(entities).is_some())
    }

    /// Whether it is still behind after an upkeep that did all that one may.
    pub fn is_catching_up(&self, map: &Map, entities: &Entities) -> bool {
        self.ran_out_of_budget && self.is_behind(map, entities)
    }

    /// Removes a buildable's entity for an imported save's copy of it, which gets its link.
    pub fn supersede(&mut self, context: &mut Context, original: EntityId, copy: &mut Entity) -> Effects {
        copy.link = context.entities.get(original).and_then(|original| {
            let link = original.link?;
            Some(Link { changed: link.changed || !original.is_in_state_of(copy), ..link })
        });
        chores::take_step(context, self, original, Step::Remove)
    }

    /// It stops early for lack of ids or budget, and goes on from there.
    pub(super) fn follow_level(&mut self, context: &mut Context, effects: &mut Effects) {
        if self.is_behind(context.map, context.entities) {
            self.catch_up(context, effects);
        }
        self.ran_out_of_budget = !has_budget(effects);
    }

    fn catch_up(&mut self, context: &mut Context, effects: &mut Effects) {
        let (map, built_before) = (context.map, self.timers.built);
        // Births come first, since one may claim an entity that would otherwise be removed.
        while let Some(model) = map.level().next_birth(self.id, self.timers.built) {
            if !self.take_birth(context, model, effects) {
                return;
            }
            self.timers.built = Built { revision: model.born_revision, next_id: model.id + 1 };
        }
        while has_budget(effects)
            && let Some(entity) = self.next_behind(context.entities)
        {
            let object = entity.link.expect("only a linked entity is behind").object;
            if let Some((id, step)) = self.step_for(map, context.entities, entity) {
                effects.append(chores::take_step(context, self, id, step));
            }
            context.entities.recheck(map, object);
        }
        if self.may_lack_fixtures {
            self.may_lack_fixtures = !map.level().consumers_in(self.id).all(|model| {
                context.entities.linked_to(model.id).next().is_some()
                    || self.take_birth(context, model, effects)
            });
        }
        if self.timers.built != built_before || !effects.entities.is_empty() {
            self.timers.built = Built { revision: map.revision(), next_id: 0 };
        }
    }

    /// False if it must wait for ids, or for the next upkeep.
    fn take_birth(&mut self, context: &mut Context, model: &Model, effects: &mut Effects) -> bool {
        let has_ids = context.ids.remaining() >= context.map.ids_needed_in(self.id);
        let is_possible = has_ids && has_budget(effects);
        if is_possible {
            effects.append(chores::take_birth(context, self, model));
        }
        is_possible
    }

    fn next_behind<'a>(&self, entities: &'a Entities) -> Option<&'a Entity> {
        entities.get(entities.roster(self.id)?.next_behind()?)
    }

    /// Of two fixtures of one object, that with an operator's override stays.
    fn step_for<'a>(
        &self,
        map: &'a Map,
        entities: &Entities,
        entity: &Entity,
    ) -> Option<(EntityId, Step<'a>)> {
        let own_step = |entity: &Entity| Some((entity.id, map.level().step_for(entity)?));
        own_step(entity).or_else(|| {
            let twin = entities.twin_of(map, self.id, entity)?;
            let worth = |fixture: &&Entity| (fixture.power_override.is_some(), Reverse(fixture.id));
            own_step(twin).or(Some((std::cmp::min_by_key(entity, twin, worth).id, Step::Remove)))
        })
    }
}

fn has_budget(effects: &Effects) -> bool {
    effects.entities.len() < LEVEL_BUDGET
}
