//! Damage, repair, salvage and destruction (STORE-13), and the use that holds off decay.

use std::{mem, time::Duration};

use super::draft::{Draft, Loose};
use crate::{
    content::Origin,
    effects::{Cause, CloseReason, Place},
    entity::{Body, Entity},
    inventory::Placed,
    loot::{self, FULL_QUALITY},
    refusal::Refusal,
    time::MapTime,
};

/// One use renews at most this many of its owner's other entities, so that its cost is bounded.
const MAX_RENEWED: usize = 256;
/// A renewal is a write. It is worth one after this long, or after a tenth of the decay time if that is less.
const WORTH_RENEWING: Duration = Duration::from_secs(3600);

impl Draft<'_> {
    pub fn damage(&mut self, amount: u32) {
        let subject = self.subject_mut();
        subject.health = subject.health.saturating_sub(amount);
        if subject.health == 0 {
            self.demolish();
        }
    }

    /// Only the game knows a vehicle's full health.
    pub fn repair(&mut self, amount: u32) -> Result<(), Refusal> {
        let subject = self.subject();
        let full = match self.map.kind_of(subject) {
            Some(kind) => kind.health.max(subject.health),
            None if subject.is_vehicle() => u32::MAX,
            None => return Err(Refusal::UnknownAsset),
        };
        self.subject_mut().health = subject.health.saturating_add(amount).min(full);
        self.renew(true);
        Ok(())
    }

    pub fn salvage(&mut self) -> Result<(), Refusal> {
        if self.subject().is_vehicle() {
            return Err(Refusal::WrongKind);
        }
        self.require_free()?;
        self.require_near()?;
        if !self.subject().belongs_to(&self.player) {
            return Err(Refusal::NoAccess);
        }
        self.require_not_busy()?;
        let Entity { asset, health, .. } = *self.subject();
        let (kind, settings) = (self.map.tangible_kind(asset)?, &self.map.content().settings.loot);
        let mut item = loot::new_item(self.next_id(), asset, kind, Origin::Craft, settings, &mut self.rng);
        let full = kind.barricade.as_ref().map_or(health, |built| built.health).max(health).max(1);
        item.quality = (u64::from(health) * u64::from(FULL_QUALITY) / u64::from(full)) as u8;
        if kind.stackable {
            item.amount = 1;
        }
        if let Ok(generator) = self.generator() {
            // A unit that has begun to burn is gone, or rebuilding would give it back.
            let [low, high] = generator.fuel.saturating_sub((generator.burned_ms > 0).into()).to_le_bytes();
            item.state = [0, low, high].as_slice().into();
        }
        self.demolish();
        self.effects.subjects.push(item.id);
        let spot = self.forced_spot(&item)?;
        self.put_or_spill(Loose::new(item, Place::Nowhere, Cause::Salvaged), spot);
        Ok(())
    }

    /// Destroys the subject and whatever it carries. It never refuses.
    pub fn demolish(&mut self) {
        let (entities, id) = (self.entities, self.subject().id);
        // All go at once, so that nothing lands on a box that is about to vanish.
        self.staged.destroyed.extend(entities.on_vehicle(id).map(|entity| entity.id).chain([id]));
        self.rewire_carrier();
        self.empty_subject();
        for carried in entities.on_vehicle(id) {
            self.staged.subject = Some(carried.clone());
            self.empty_subject();
        }
        self.staged.subject = None;
        self.player.open.take_if(|open| self.staged.destroyed.contains(&open.target.id));
    }

    /// A player has used the subject. That keeps it from decaying if they have access, and the rest of its
    /// owner's base too if it is theirs or their group's.
    pub fn note_use(&mut self) {
        if self.has_access() {
            self.renew(self.subject().belongs_to(&self.player));
        }
    }

    /// STORE-13.
    fn empty_subject(&mut self) {
        let id = self.subject().id;
        let deletes =
            self.map.storage_kind_of(self.subject()).is_some_and(|kind| kind.deletes_items_on_destroy);
        let items = self.subject_mut().contents_mut().map(|page| mem::take(&mut page.items));
        for Placed { item, .. } in items.unwrap_or_default() {
            let loose = Loose::new(item, Place::Container(id), Cause::Spilled);
            if deletes { self.destroy(loose) } else { self.spill_at(loose, self.entities.position_of(id)) }
        }
        self.effects.closed.extend(self.entities.closing(id, CloseReason::Destroyed));
    }

    fn renew(&mut self, with_base: bool) {
        let (map, entities, now) = (self.map, self.entities, self.now);
        let lives = [false, true].into_iter().filter_map(|structure| map.decay_time(structure));
        let worthwhile = lives.map(|life| life / 10).fold(WORTH_RENEWING, Duration::min);
        let stale_before = MapTime(now.0.saturating_sub(worthwhile.as_millis() as u64));

        let subject = self.subject_mut();
        let decays = map.decay_time(subject.body == Body::Structure).is_some();
        subject.active = subject.active.map(|at| if decays || at < stale_before { at.max(now) } else { at });

        let (used, owner) = (subject.id, subject.owner.clone());
        let Some(roster) = entities.roster(self.region().id()).filter(|_| with_base && !owner.is_empty())
        else {
            return;
        };
        let stale = roster.unused_since(&owner, stale_before).filter(|&id| id != used);
        for entity in stale.filter_map(|id| entities.get(id)).take(MAX_RENEWED) {
            self.staged.others.entry(entity.id).or_insert_with(|| entity.clone()).active = Some(now);
        }
    }
}
