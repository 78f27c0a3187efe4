//! The one place where a draft becomes real.

use super::draft::{Draft, Staged};
use crate::{
    Context, Rng,
    effects::{Effects, EntityChange},
    entity::Entity,
    inventory::{MAX_INVENTORY_BYTES, Page},
    packed,
    player::Player,
    refusal::Refusal,
    region::Region,
};

/// A draft that nothing can refuse any more.
pub(super) struct Finished {
    rng: Rng,
    player: Player,
    effects: Effects,
    staged: Staged,
    ids_used: u64,
}

impl Draft<'_> {
    /// An inventory or container that is over the limit already may still shrink or be rearranged.
    pub fn check_sizes(&self, before: &Player) -> Result<(), Refusal> {
        let bytes_in =
            |entity: Option<&Entity>| entity.and_then(Entity::contents).map_or(0, Page::estimated_bytes);
        let subject = self.staged.subject.as_ref();
        let (carried, stored) = (self.player.estimated_bytes(), bytes_in(subject));
        let overgrown = (carried > MAX_INVENTORY_BYTES && carried > before.estimated_bytes())
            || (stored > MAX_INVENTORY_BYTES
                && stored > bytes_in(subject.and_then(|subject| self.entities.get(subject.id))));
        if overgrown { Err(Refusal::InventoryTooLarge) } else { Ok(()) }
    }

    pub fn finish(mut self) -> Finished {
        self.report_state();
        self.list_changes();
        let Self { rng, player, effects, staged, ids_used, .. } = self;
        Finished { rng, player, effects, staged, ids_used }
    }

    /// HOOK-6. A container that the game's form has no room for is not reported.
    fn report_state(&mut self) {
        let is_container = self.staged.subject.as_ref().is_some_and(|subject| subject.contents().is_some());
        if !is_container || !self.ask(|hooks, _| hooks.wants_state()) {
            return;
        }
        let subject = self.subject();
        let is_as_before = self.entities.get(subject.id).is_some_and(|old| {
            (&old.body, &old.owner, old.group) == (&subject.body, &subject.owner, subject.group)
        });
        if !is_as_before && let Ok(bytes) = packed::pack_state(subject, self.map.catalogue(), self.now) {
            self.ask(|hooks, scene| hooks.state_rebuilt(scene, &bytes));
        }
    }

    fn list_changes(&mut self) {
        let (entities, staged) = (self.entities, &self.staged);
        for new in staged.subject.iter().chain(staged.others.values()) {
            let (old, from) = (entities.get(new.id), entities.region_of(new.id));
            let to = staged.moved_to.or(from).or(Some(self.region().id()));
            if old != Some(new) || from != to {
                let visible = from != to || old.is_none_or(|old| !old.looks_like(new));
                self.effects.entities.push(EntityChange { id: new.id, from, to, visible });
            }
        }
        let carried = staged.moved_to.into_iter().flat_map(|_| entities.on_vehicle(self.subject().id));
        let carried = carried.map(|entity| (entity.id, staged.moved_to));
        let gone = staged.destroyed.iter().map(|&id| (id, None));
        let changes: Vec<_> = carried
            .chain(gone)
            .map(|(id, to)| EntityChange { id, from: entities.region_of(id), to, visible: true })
            .filter(|change| change.from != change.to)
            .collect();
        self.effects.entities.extend(changes);
    }
}

impl Finished {
    pub fn commit(
        mut self,
        context: &mut Context,
        player: Option<&mut Player>,
        region: Option<&mut Region>,
    ) -> Effects {
        *context.rng = self.rng;
        context.ids.consume(self.ids_used);
        if let Some(region) = region {
            self.effects.ground.iter().for_each(|change| region.apply(change));
        }
        for &EntityChange { id, to, .. } in &self.effects.entities {
            let subject = self.staged.subject.take_if(|subject| subject.id == id);
            match (to, subject.or_else(|| self.staged.others.remove(&id))) {
                (Some(region), Some(entity)) => context.entities.put(context.map, region, entity),
                (Some(region), None) => context.entities.transfer(id, region),
                (None, _) => drop(context.entities.remove(id)),
            }
        }
        if let Some(vehicle) = self.staged.wired {
            context.entities.mark_wired(vehicle);
        }
        self.effects.closed.iter().for_each(|closed| context.entities.unlock(closed.container));
        if let Some(container) = self.staged.locked {
            context.entities.lock(container, self.player.id.clone(), self.player.pose.position, context.now);
        }
        if let Some(player) = player {
            *player = self.player;
        }
        self.effects
    }
}
