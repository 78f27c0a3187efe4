//! Finding an item its place in the inventory (INV-2 to INV-7).

use super::draft::{Draft, Loose};
use crate::{
    action::Destination,
    content::{Clothing, ItemKind, Size},
    effects::Place,
    grid::Footprint,
    ids::ItemId,
    inventory::{Cell, PageId, Placed},
    refusal::Refusal,
};

/// A place that was found to be free.
#[derive(Clone, Copy)]
pub(super) enum Spot {
    Cell(PageId, Cell),
    Body(Clothing),
}

impl Draft<'_> {
    pub fn place(&mut self, loose: Loose, to: Destination) -> Result<(), Refusal> {
        let spot = self.find_spot(self.map.tangible_kind(loose.item.asset)?, to)?;
        self.put(loose, spot);
        Ok(())
    }

    pub fn put(&mut self, loose: Loose, spot: Spot) {
        match spot {
            Spot::Cell(page, cell) => {
                let item = self.arrive(loose, Place::Player);
                self.player.inventory.page_mut(page).items.push(Placed { item, cell });
            }
            Spot::Body(clothing) => self.put_on(loose, clothing),
        }
    }

    /// INV-7.
    pub fn put_or_spill(&mut self, loose: Loose, spot: Option<Spot>) {
        match spot {
            Some(spot) => self.put(loose, spot),
            None => self.spill(loose),
        }
    }

    pub fn find_spot(&self, kind: &ItemKind, to: Destination) -> Result<Spot, Refusal> {
        let (page, cell) = match to {
            Destination::Container(_) => return Err(Refusal::NotOpen),
            Destination::Automatic => return self.automatic_spot(kind).ok_or(Refusal::NoSpace),
            Destination::Cell(page, cell) => (page, cell),
            Destination::Page(page) if page.is_holster() => (page, Cell::default()),
            Destination::Page(page) => return self.search(page, kind.size).ok_or(Refusal::NoSpace),
        };
        Ok(Spot::Cell(page, self.fit(kind, page, cell, None)?))
    }

    /// INV-2, INV-4: the cell as it is stored, if the item fits there once `leaving` has gone.
    pub fn fit(
        &self,
        kind: &ItemKind,
        id: PageId,
        cell: Cell,
        leaving: Option<ItemId>,
    ) -> Result<Cell, Refusal> {
        if !id.accepts(kind.slot) {
            return Err(Refusal::WrongSlot);
        }
        let page = self.player.inventory.page(id);
        let fitted = if id.is_holster() {
            page.items.iter().all(|placed| Some(placed.item.id) == leaving).then(Cell::default)
        } else {
            let has_room = page.has_room(self.map.catalogue(), &Footprint::new(kind.size, cell), leaving);
            has_room.then_some(Cell { rotation: cell.rotation % 4, ..cell })
        };
        fitted.ok_or(Refusal::NoSpace)
    }

    pub fn search_grids(&self, size: Size) -> Option<Spot> {
        PageId::GRIDS.into_iter().find_map(|page| self.search(page, size))
    }

    fn search(&self, page: PageId, size: Size) -> Option<Spot> {
        Some(Spot::Cell(page, self.player.inventory.page(page).search(self.map.catalogue(), size)?))
    }

    /// INV-6.
    fn automatic_spot(&self, kind: &ItemKind) -> Option<Spot> {
        [PageId::Secondary, PageId::Primary]
            .into_iter()
            .filter(|_| kind.equippable)
            .find_map(|holster| self.find_spot(kind, Destination::Page(holster)).ok())
            .or_else(|| kind.clothing.filter(|clothing| self.is_bare(clothing.garment)).map(Spot::Body))
            .or_else(|| self.search_grids(kind.size))
    }
}
