//! Splitting and merging the items that a world pack makes stackable (INV-3).

use super::draft::{Draft, Loose};
use crate::{
    content::ItemKind,
    effects::{Cause, Place},
    ids::ItemId,
    inventory::PageId,
    item::Item,
    refusal::Refusal,
};

impl Draft<'_> {
    /// Lifts a whole carried item, or splits `amount` off it as a new one.
    pub fn lift_amount(&mut self, id: ItemId, amount: Option<u32>) -> Result<Loose, Refusal> {
        let stack = &self.carried(id)?.1.item;
        let Some(amount) = amount.filter(|&amount| amount != stack.amount) else { return self.lift(id) };
        if !(1..stack.amount).contains(&amount) {
            return Err(Refusal::BadAmount);
        }
        if !self.map.tangible_kind(stack.asset)?.stackable {
            return Err(Refusal::NotStackable);
        }
        let stack = stack.clone();
        self.edit(id, Cause::Split, |stack| stack.amount -= amount)?;
        Ok(Loose::new(Item { id: self.next_id(), amount, moves: 0, ..stack }, Place::Nowhere, Cause::Split))
    }

    pub fn merge(&mut self, item: ItemId, onto: ItemId) -> Result<(), Refusal> {
        self.require_alive()?;
        if item == onto {
            return Err(Refusal::SameItem);
        }
        let (source, target) = (self.carried(item)?.1.item.clone(), &self.carried(onto)?.1.item);
        let kind = self.map.tangible_kind(source.asset)?;
        if !stack_together(kind, &source, target) {
            return Err(Refusal::NotStackable);
        }
        let poured = source.amount.min(room_in(target, kind));
        if poured == 0 {
            return Err(Refusal::NoSpace);
        }
        let (from, to) = (self.end_of_item(item)?, self.end_of_item(onto)?);
        self.ask_to_move(&Item { amount: poured, ..source.clone() }, &from, &to)?;
        self.effects.subjects.push(item);
        self.edit(onto, Cause::Merged, |target| pour(target, poured, source.quality))?;
        if poured < source.amount {
            return self.edit(item, Cause::Merged, |source| source.amount -= poured);
        }
        let emptied = self.lift(item)?;
        self.destroy(Loose { cause: Cause::Merged, ..emptied });
        Ok(())
    }

    /// The first of the player's pages on which `item` would top up a stack.
    pub fn page_to_top_up(&self, item: &Item, kind: &ItemKind) -> Option<PageId> {
        let takes_some = |stack: &Item| stack_together(kind, item, stack) && room_in(stack, kind) > 0;
        let mut pages = PageId::ALL.into_iter().filter(|_| kind.stackable);
        pages.find(|&page| {
            self.player.inventory.page(page).items.iter().any(|placed| takes_some(&placed.item))
        })
    }

    /// Pours `loose` into the carried stacks of its kind, page by page, and returns what is left.
    pub fn top_up(&mut self, mut loose: Loose, kind: &ItemKind) -> Option<Loose> {
        for placed in self.player.inventory.pages.iter_mut().flat_map(|page| &mut page.items) {
            let target = &mut placed.item;
            let poured = loose.item.amount.min(room_in(target, kind));
            if poured == 0 || !stack_together(kind, &loose.item, target) {
                continue;
            }
            let amount_before = target.amount;
            pour(target, poured, loose.item.quality);
            self.effects.record(target, amount_before, Place::Player, Place::Player, Cause::Merged);
            loose.item.amount -= poured;
            loose.cause = Cause::Merged;
        }
        if loose.cause == Cause::Merged && loose.item.amount == 0 {
            self.destroy(loose);
            return None;
        }
        Some(loose)
    }
}

/// State means something only to the game, so stacks that differ in it stay apart.
fn stack_together(kind: &ItemKind, source: &Item, target: &Item) -> bool {
    kind.stackable && source.asset == target.asset && source.state == target.state
}

fn room_in(stack: &Item, kind: &ItemKind) -> u32 {
    kind.amount.saturating_sub(stack.amount)
}

/// The quality becomes the mean by amount, rounded down, so that merging repairs nothing.
fn pour(target: &mut Item, amount: u32, quality: u8) {
    let total = u64::from(target.amount) * u64::from(target.quality) + u64::from(amount) * u64::from(quality);
    target.amount += amount;
    target.quality = (total / u64::from(target.amount)) as u8;
}
