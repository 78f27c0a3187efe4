//! An action in progress.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Context, Map, Rng,
    effects::{Cause, Effects, Place},
    entities::Entities,
    entity::Entity,
    hooks::{End, Hooks, Scene},
    ids::{EntityId, IdPool, ItemId},
    item::Item,
    player::Player,
    refusal::Refusal,
    region::Region,
    space::RegionId,
    time::MapTime,
};

/// Copies of what an action may change. The ground is too large to copy, so its changes are staged in
/// `effects`, and those of entities in `staged`. A rule may therefore refuse at any point, with nothing to
/// undo.
pub(super) struct Draft<'a> {
    pub map: &'a Map,
    pub now: MapTime,
    /// As they were before the action.
    pub entities: &'a Entities,
    pub rng: Rng,
    pub player: Player,
    pub effects: Effects,
    pub staged: Staged,
    /// Whether the action may use page 7.
    pub at_container: bool,
    pub ids_used: u64,
    by_player: bool,
    hooks: &'a mut dyn Hooks,
    region: Option<&'a Region>,
    ids: &'a IdPool,
}

/// What is to become of entities.
#[derive(Default)]
pub(super) struct Staged {
    /// The one that the action made or is about.
    pub subject: Option<Entity>,
    /// The subject's region, if it has moved.
    pub moved_to: Option<RegionId>,
    /// Those that changed along with the subject.
    pub others: BTreeMap<EntityId, Entity>,
    pub destroyed: BTreeSet<EntityId>,
    /// The container whose lock the player takes or keeps.
    pub locked: Option<EntityId>,
    /// The vehicle whose power was worked out.
    pub wired: Option<EntityId>,
}

/// An item on its way from one place to the next. Its move is recorded when it arrives.
#[must_use = "an item that never arrives is lost"]
pub(super) struct Loose {
    pub item: Item,
    pub from: Place,
    pub amount_before: u32,
    pub cause: Cause,
}

impl Loose {
    pub fn new(item: Item, from: Place, cause: Cause) -> Self {
        Self { amount_before: if from == Place::Nowhere { 0 } else { item.amount }, item, from, cause }
    }
}

impl<'a> Draft<'a> {
    /// `player` is `None` for timers and a game server's own actions.
    pub fn new(context: &'a mut Context, player: Option<&Player>, region: Option<&'a Region>) -> Self {
        Self {
            map: context.map,
            now: context.now,
            entities: context.entities,
            rng: context.rng.clone(),
            player: player.cloned().unwrap_or_default(),
            effects: Effects::default(),
            staged: Staged::default(),
            at_container: false,
            ids_used: 0,
            by_player: player.is_some(),
            hooks: context.hooks,
            region,
            ids: context.ids,
        }
    }

    /// The region as it was before the action.
    pub fn region(&self) -> &'a Region {
        self.region.expect("every action that can touch the ground or an entity names a region")
    }

    pub fn subject(&self) -> &Entity {
        self.staged.subject.as_ref().expect("the action is about an entity")
    }

    pub fn subject_mut(&mut self) -> &mut Entity {
        self.staged.subject.as_mut().expect("the action is about an entity")
    }

    pub fn next_id(&mut self) -> ItemId {
        self.ids_used += 1;
        self.ids.peek(self.ids_used - 1)
    }

    pub fn require_alive(&self) -> Result<(), Refusal> {
        if self.player.dead { Err(Refusal::Dead) } else { Ok(()) }
    }

    pub fn require_free(&self) -> Result<(), Refusal> {
        self.require_alive()?;
        if self.player.arrested { Err(Refusal::Arrested) } else { Ok(()) }
    }

    /// Puts a question to the map's hooks, about the draft's player and subject.
    pub fn ask<T>(&mut self, question: impl FnOnce(&mut dyn Hooks, Scene) -> T) -> T {
        let player = self.by_player.then_some(&mut self.player);
        question(self.hooks, Scene { now: self.now, player, entity: self.staged.subject.as_mut() })
    }

    /// HOOK-8.
    pub fn ask_to_move(&mut self, item: &Item, from: &End, to: &End) -> Result<(), Refusal> {
        Ok(self.ask(|hooks, scene| hooks.before_move(scene, item, from, to))?)
    }

    /// Records the move. The caller puts the item where it said.
    #[must_use]
    pub fn arrive(&mut self, loose: Loose, to: Place) -> Item {
        let Loose { mut item, from, amount_before, cause } = loose;
        self.effects.record(&mut item, amount_before, from, to, cause);
        item
    }

    pub fn destroy(&mut self, loose: Loose) {
        drop(self.arrive(loose, Place::Nowhere));
    }
}
