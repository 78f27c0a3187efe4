//! A game server's steps: spawning, granting, consuming and changing items.

use super::draft::{Draft, Loose};
use crate::{
    action::{Destination, MAX_STEPS, NewItem, Step},
    content::Size,
    effects::{Cause, Place},
    ids::ItemId,
    item::{Item, MAX_STATE_BYTES, State},
    loot,
    refusal::Refusal,
};

/// Values that a game server sets in place of an item's own.
struct Fields<'a> {
    amount: Option<u32>,
    quality: Option<u8>,
    state: Option<&'a State>,
}

impl Draft<'_> {
    pub fn transact(&mut self, steps: &[Step]) -> Result<(), Refusal> {
        if steps.len() > MAX_STEPS {
            return Err(Refusal::BadAmount);
        }
        steps.iter().try_for_each(|step| match *step {
            Step::Spawn { ref item, position, placement, play_effect } => {
                let loose = self.create(item, Cause::Spawned)?;
                let landed = self.settle(position, placement);
                let position = self.ask_to_spawn(&loose, landed)?;
                self.put_on_ground(loose, position, play_effect);
                Ok(())
            }
            Step::Grant { ref item, to, drop_if_full } => self.grant(item, to, drop_if_full),
            Step::Consume { item, amount } => self.consume(item, amount),
            Step::Change { item, amount, quality, ref state } => {
                let fields = Fields { amount, quality, state: state.as_ref() };
                self.check_fields(self.owned(item)?, &fields)?;
                self.edit(item, Cause::Changed, |item| fields.set_on(item))
            }
        })
    }

    fn grant(&mut self, new: &NewItem, to: Destination, drop_if_full: bool) -> Result<(), Refusal> {
        self.require_alive()?;
        let loose = self.create(new, Cause::Granted)?;
        if !drop_if_full {
            return self.place(loose, to);
        }
        let spot = match self.find_spot(self.map.tangible_kind(new.asset)?, to) {
            Err(Refusal::NoSpace) => None,
            found => Some(found?),
        };
        let spot = spot.filter(|_| self.has_bytes_for(&loose.item));
        self.put_or_spill(loose, spot);
        Ok(())
    }

    pub fn consume(&mut self, id: ItemId, amount: Option<u32>) -> Result<(), Refusal> {
        let held = self.owned(id)?.amount;
        match amount {
            Some(amount) if !(1..=held).contains(&amount) => return Err(Refusal::BadAmount),
            Some(amount) if amount < held => {
                return self.edit(id, Cause::Consumed, |item| item.amount -= amount);
            }
            _ => {}
        }
        let garment =
            self.player.inventory.worn.iter().find(|worn| worn.item.id == id).map(|worn| worn.garment);
        let loose =
            garment.and_then(|garment| self.lift_garment(garment)).map_or_else(|| self.lift(id), Ok)?;
        self.destroy(Loose { cause: Cause::Consumed, ..loose });
        if let Some(garment) = garment {
            self.resize_page(garment, Size::default());
        }
        Ok(())
    }

    fn create(&mut self, new: &NewItem, cause: Cause) -> Result<Loose, Refusal> {
        let (kind, settings) = (self.map.tangible_kind(new.asset)?, &self.map.content().settings.loot);
        let mut item = loot::new_item(self.next_id(), new.asset, kind, new.origin, settings, &mut self.rng);
        let fields = Fields { amount: new.amount, quality: new.quality, state: new.state.as_ref() };
        self.check_fields(&item, &fields)?;
        fields.set_on(&mut item);
        self.effects.subjects.push(item.id);
        Ok(Loose::new(item, Place::Nowhere, cause))
    }

    fn owned(&self, id: ItemId) -> Result<&Item, Refusal> {
        self.player.inventory.items().find(|item| item.id == id).ok_or(Refusal::NoSuchItem)
    }

    /// Only a stack's amount is bounded. Any other item's is the game's business, like a magazine's 0.
    fn check_fields(&self, item: &Item, fields: &Fields) -> Result<(), Refusal> {
        let stack = self.map.catalogue().items.get(&item.asset).filter(|kind| kind.stackable);
        if stack.zip(fields.amount).is_some_and(|(kind, amount)| !(1..=kind.amount).contains(&amount)) {
            return Err(Refusal::BadAmount);
        }
        if fields.state.is_some_and(|state| state.len() > MAX_STATE_BYTES) {
            return Err(Refusal::InventoryTooLarge);
        }
        Ok(())
    }
}

impl Fields<'_> {
    fn set_on(&self, item: &mut Item) {
        item.amount = self.amount.unwrap_or(item.amount);
        item.quality = self.quality.unwrap_or(item.quality);
        if let Some(state) = self.state {
            item.state.clone_from(state);
        }
    }
}
