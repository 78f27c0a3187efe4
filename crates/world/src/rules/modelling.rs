//! What happens to one entity because of the level object that it follows (OBJ-2, POWER-12).

use std::mem;

use super::draft::{Draft, Loose};
use crate::{
    content::Furnishing,
    effects::{Cause, CloseReason, Place},
    entity::{Body, Entity, Link, Target},
    hooks::Placing,
    ids::{AssetId, EntityId, PlayerId},
    inventory::Placed,
    level::{Model, Step},
    refusal::Refusal,
};

/// Structures are found by their boxes, which may lie this far from their position.
const STAND_IN_METRES: f64 = 4.0;

impl Draft<'_> {
    /// Gives a newly born model its entity: one that is here already, or else a new one.
    pub fn take_birth(&mut self, model: &Model) -> Result<(), Refusal> {
        let region = self.region().id();
        let mut linked = self.entities.linked_to(model.id);
        if let Some((_, entity)) = linked.find(|&(at, entity)| at == region && model.fits(entity)) {
            self.select(Target { region, id: entity.id })?;
        } else if let Some(id) = self.adoptable(model) {
            if model.dormant {
                // The conversion was undone before this region heard of it.
                return Ok(());
            }
            self.select(Target { region, id })?;
            let subject = self.subject_mut();
            (subject.owner, subject.group, subject.active, subject.link) =
                (PlayerId::default(), 0, None, None);
        } else if model.adopts_only() {
            return Ok(());
        } else {
            self.make(model)?;
        }
        self.follow(model);
        Ok(())
    }

    pub fn take_step(&mut self, id: EntityId, step: Step) -> Result<(), Refusal> {
        self.select(Target { region: self.region().id(), id })?;
        match step {
            Step::Follow(model) => self.follow(model),
            Step::GiveBack(model) => self.give_back(model),
            Step::Remove => self.withdraw(),
        }
        Ok(())
    }

    /// After an action: an entity that it changed no longer follows its buildable.
    pub fn note_change(&mut self) {
        let Some(subject) = self.staged.subject.as_mut().filter(|subject| subject.link.is_some()) else {
            return;
        };
        if self.entities.get(subject.id).is_some_and(|old| !old.is_in_state_of(subject)) {
            subject.link = subject.link.map(|link| Link { changed: true, ..link });
        }
    }

    /// The structure that the model was converted from, if it still stands here and no other model has it.
    fn adoptable(&self, model: &Model) -> Option<EntityId> {
        let conversion = model.conversion.as_ref()?;
        let original = self.find(Target { region: self.region().id(), id: conversion.entity }).ok();
        let entity = original.or_else(|| self.stand_in(model))?;
        let other = entity.link.and_then(|link| self.map.level().model(link.object));
        (model.fits(entity) && other.is_none_or(|other| other.dormant)).then_some(entity.id)
    }

    /// After a wipe or an undone removal, the structure that an undo gave back is not the one that was
    /// converted. A redo knows it by its place and its owner.
    fn stand_in(&self, model: &Model) -> Option<&Entity> {
        let conversion = model.conversion.as_ref().filter(|conversion| conversion.adopt_only)?;
        let (region, at) = (self.region().id(), model.transform.position.as_dvec3());
        let near = self.entities.space().solids_within(at - STAND_IN_METRES, at + STAND_IN_METRES);
        near.filter_map(|(id, _)| self.find(Target { region, id }).ok())
            .filter(|it| model.fits(it) && it.link.is_none() && it.transform == model.transform)
            .filter(|it| it.owner == conversion.owner && it.group == conversion.group)
            .min_by_key(|it| it.id)
    }

    /// It is nobody's, and never decays.
    fn make(&mut self, model: &Model) -> Result<(), Refusal> {
        let (map, asset) = (self.map, model.asset.unwrap_or(AssetId(0)));
        let placing = Placing { asset, transform: model.transform, owner: PlayerId::default(), group: 0 };
        if model.asset.is_none() {
            self.add(placing, Body::Fixture, 1)?;
            self.subject_mut().covered = map.content().settings.global_electricity;
            return Ok(());
        }
        let (state, plain) = (map.catalogue().items.get(&asset).map(|kind| &*kind.state), Default::default());
        let kind = map.catalogue().barricade(asset).unwrap_or(&plain);
        self.erect(placing, kind, state.unwrap_or_default(), None)?;
        self.subject_mut().active = None;
        if let Some(furnishing) = map.content().furnishings.get(&model.id) {
            self.furnish(furnishing);
        }
        Ok(())
    }

    /// An item is made only once its place is found.
    fn furnish(&mut self, Furnishing { fitting, items }: &Furnishing) {
        let (map, place) = (self.map, Place::Container(self.subject().id));
        self.subject_mut().fitting = Some(fitting.clone().into());
        for fixed in items {
            let room = map.tangible_kind(fixed.asset).ok().zip(self.subject().contents());
            let Some(cell) = room.and_then(|(kind, page)| page.search(map.catalogue(), kind.size)) else {
                continue;
            };
            let item = fixed.make(self.next_id());
            let item = self.arrive(Loose::new(item, Place::Nowhere, Cause::Stocked), place);
            self.subject_mut().contents_mut().expect("it had room").items.push(Placed { item, cell });
        }
    }

    /// Links the subject to the model as that is now, and moves it there unless players have changed it.
    fn follow(&mut self, model: &Model) {
        let subject = self.subject_mut();
        let (id, changed) = (subject.id, subject.link.is_some_and(|link| link.changed));
        subject.link = Some(Link { object: model.id, revision: model.version, changed });
        if changed {
            return;
        }
        if subject.transform != model.transform {
            subject.transform = model.transform;
            self.effects.closed.extend(self.entities.closing(id, CloseReason::Lapsed));
        }
        self.staged.moved_to = Some(model.region);
    }

    /// An owner whom a game server has named meanwhile keeps it.
    fn give_back(&mut self, model: &Model) {
        self.follow(model);
        let (now, subject) = (self.now, self.subject_mut());
        let is_nobodys = subject.owner.is_empty() && subject.group == 0;
        if let Some(conversion) = model.conversion.as_ref().filter(|_| is_nobodys) {
            (subject.owner, subject.group) = (conversion.owner.clone(), conversion.group);
        }
        (subject.link, subject.active) = (None, Some(now));
    }

    /// Its items are only those that it was made with. To spill them would let each edit mint more.
    fn withdraw(&mut self) {
        let place = Place::Container(self.subject().id);
        let items = self.subject_mut().contents_mut().map(|page| mem::take(&mut page.items));
        for Placed { item, .. } in items.unwrap_or_default() {
            self.destroy(Loose::new(item, place, Cause::Cleared));
        }
        self.demolish();
    }
}
