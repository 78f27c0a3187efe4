//! Moving items about the inventory (INV-8, INV-9).

use super::{
    draft::{Draft, Loose},
    placing::Spot,
};
use crate::{
    action::Destination,
    effects::{Cause, Place},
    grid::Footprint,
    ids::ItemId,
    inventory::{Cell, PageId, Placed},
    refusal::Refusal,
};

impl Draft<'_> {
    pub fn move_item(&mut self, item: ItemId, amount: Option<u32>, to: Destination) -> Result<(), Refusal> {
        self.require_alive()?;
        let loose = self.lift_amount(item, amount)?;
        self.effects.subjects.push(loose.item.id);
        self.place(loose, to)
    }

    pub fn swap(
        &mut self,
        first: ItemId,
        first_rotation: u8,
        second: ItemId,
        second_rotation: u8,
    ) -> Result<(), Refusal> {
        self.require_alive()?;
        if first == second {
            return Err(Refusal::SameItem);
        }
        let (first_page, first_cell, first_covers) = self.fit_in_place_of(first, first_rotation, second)?;
        let (second_page, second_cell, second_covers) =
            self.fit_in_place_of(second, second_rotation, first)?;
        // Each may fit alone while both reach into the same free cell.
        if first_page == second_page && first_covers.overlaps(&second_covers) {
            return Err(Refusal::NoSpace);
        }
        let (first_loose, second_loose) = (self.lift(first)?, self.lift(second)?);
        self.put(first_loose, Spot::Cell(first_page, first_cell));
        self.put(second_loose, Spot::Cell(second_page, second_cell));
        self.effects.subjects.push(first);
        Ok(())
    }

    /// An item on one of the pages. Worn items are on none.
    pub fn carried(&self, item: ItemId) -> Result<(PageId, &Placed), Refusal> {
        let (page, index) = self.player.inventory.locate(item).ok_or(Refusal::NoSuchItem)?;
        Ok((page, &self.player.inventory.page(page).items[index]))
    }

    /// Takes a carried item off its page.
    pub fn lift(&mut self, item: ItemId) -> Result<Loose, Refusal> {
        let (page, index) = self.player.inventory.locate(item).ok_or(Refusal::NoSuchItem)?;
        let placed = self.player.inventory.page_mut(page).items.remove(index);
        Ok(Loose::new(placed.item, Place::Player, Cause::Moved))
    }

    fn fit_in_place_of(
        &self,
        item: ItemId,
        rotation: u8,
        other: ItemId,
    ) -> Result<(PageId, Cell, Footprint), Refusal> {
        let (page, leaving) = self.carried(other)?;
        let kind = self.map.tangible_kind(self.carried(item)?.1.item.asset)?;
        let cell = self.fit(kind, page, Cell { rotation, ..leaving.cell }, Some(other))?;
        Ok((page, cell, Footprint::new(kind.size, cell)))
    }
}
