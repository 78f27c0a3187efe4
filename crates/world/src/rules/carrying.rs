//! Moving items about the inventory (INV-8, INV-9).

use super::{draft::Draft, pages::AnyPage, placing::Spot};
use crate::{action::Destination, grid::Footprint, ids::ItemId, inventory::Cell, refusal::Refusal};

impl Draft<'_> {
    pub fn move_item(&mut self, item: ItemId, amount: Option<u32>, to: Destination) -> Result<(), Refusal> {
        self.require_alive()?;
        let from = self.end_of_item(item)?;
        let loose = self.lift_amount(item, amount)?;
        self.effects.subjects.push(loose.item.id);
        let spot = self.find_spot(self.map.tangible_kind(loose.item.asset)?, to)?;
        self.ask_to_move(&loose.item, &from, &self.end_of_spot(spot))?;
        self.put(loose, spot);
        Ok(())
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
        let (first_end, second_end) = (self.end_of(first_page), self.end_of(second_page));
        self.ask_to_move(&first_loose.item, &second_end, &first_end)?;
        self.ask_to_move(&second_loose.item, &first_end, &second_end)?;
        self.put(first_loose, Spot::Cell(first_page, first_cell));
        self.put(second_loose, Spot::Cell(second_page, second_cell));
        self.effects.subjects.push(first);
        Ok(())
    }

    fn fit_in_place_of(
        &self,
        item: ItemId,
        rotation: u8,
        other: ItemId,
    ) -> Result<(AnyPage, Cell, Footprint), Refusal> {
        let (page, leaving) = self.carried(other)?;
        let kind = self.map.tangible_kind(self.carried(item)?.1.item.asset)?;
        let cell = self.fit(kind, page, Cell { rotation, ..leaving.cell }, Some(other))?;
        Ok((page, cell, Footprint::new(kind.size, cell)))
    }
}
