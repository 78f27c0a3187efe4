//! An action in progress, and the one place where it becomes real.

use crate::{
    Context, Map, Rng,
    effects::{Cause, Effects, Place},
    ids::{IdPool, ItemId},
    inventory::MAX_INVENTORY_BYTES,
    item::Item,
    player::Player,
    refusal::Refusal,
    region::Region,
    time::MapTime,
};

/// Copies of what an action may change. The ground is too large to copy, so its changes are staged in
/// `effects`. A rule may therefore refuse at any point, with nothing to undo.
pub(super) struct Draft<'a> {
    pub map: &'a Map,
    pub now: MapTime,
    pub rng: Rng,
    pub player: Player,
    pub effects: Effects,
    region: Option<&'a Region>,
    ids: &'a IdPool,
    ids_used: u64,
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

/// A draft that nothing can refuse any more.
pub(super) struct Finished {
    rng: Rng,
    player: Player,
    effects: Effects,
    ids_used: u64,
}

impl<'a> Draft<'a> {
    pub fn new(context: &'a Context, player: &Player, region: Option<&'a Region>) -> Self {
        Self {
            map: context.map,
            now: context.now,
            rng: context.rng.clone(),
            player: player.clone(),
            effects: Effects::default(),
            region,
            ids: context.ids,
            ids_used: 0,
        }
    }

    /// The region as it was before the action.
    pub fn region(&self) -> &'a Region {
        self.region.expect("every action that can touch the ground names a region")
    }

    pub fn next_id(&mut self) -> ItemId {
        self.ids_used += 1;
        self.ids.peek(self.ids_used - 1)
    }

    pub fn require_alive(&self) -> Result<(), Refusal> {
        if self.player.dead { Err(Refusal::Dead) } else { Ok(()) }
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

    /// Changes a carried or worn item where it is.
    pub fn edit(&mut self, id: ItemId, cause: Cause, change: impl FnOnce(&mut Item)) -> Result<(), Refusal> {
        let item = self.player.inventory.item_mut(id).ok_or(Refusal::NoSuchItem)?;
        let amount_before = item.amount;
        change(item);
        self.effects.record(item, amount_before, Place::Player, Place::Player, cause);
        Ok(())
    }

    /// An inventory that is over the limit already may still shrink or be rearranged.
    pub fn finish(self, before: &Player) -> Result<Finished, Refusal> {
        let bytes = self.player.inventory.estimated_bytes();
        if bytes > MAX_INVENTORY_BYTES && bytes > before.inventory.estimated_bytes() {
            return Err(Refusal::InventoryTooLarge);
        }
        Ok(Finished { rng: self.rng, player: self.player, effects: self.effects, ids_used: self.ids_used })
    }
}

impl Finished {
    pub fn commit(self, context: &mut Context, player: &mut Player, region: Option<&mut Region>) -> Effects {
        *context.rng = self.rng;
        context.ids.consume(self.ids_used);
        *player = self.player;
        if let Some(region) = region {
            self.effects.ground.iter().for_each(|change| region.apply(change));
        }
        self.effects
    }
}
