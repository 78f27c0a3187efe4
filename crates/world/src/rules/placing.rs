//! Finding an item its place in the inventory (INV-2 to INV-7).

use super::{
    draft::{Draft, Loose},
    pages::AnyPage,
};
use crate::{
    action::Destination,
    content::{Clothing, ItemKind, Size},
    grid::Footprint,
    hooks::End,
    ids::ItemId,
    inventory::{Cell, MAX_INVENTORY_BYTES, PageId, Placed},
    item::Item,
    refusal::Refusal,
};

/// A place that was found to be free.
#[derive(Clone, Copy)]
pub(super) enum Spot {
    Cell(AnyPage, Cell),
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
                let item = self.arrive(loose, self.place_of(page));
                self.page_mut(page).items.push(Placed { item, cell });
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

    /// INV-7: where a forced add puts an item, or `None` if it has to be dropped.
    pub fn forced_spot(&self, item: &Item) -> Result<Option<Spot>, Refusal> {
        Ok(self.automatic_spot(self.map.tangible_kind(item.asset)?).filter(|_| self.has_bytes_for(item)))
    }

    pub fn has_bytes_for(&self, item: &Item) -> bool {
        self.player.estimated_bytes() + item.estimated_bytes() <= MAX_INVENTORY_BYTES
    }

    pub fn end_of_spot(&self, spot: Spot) -> End {
        match spot {
            Spot::Cell(page, _) => self.end_of(page),
            Spot::Body(_) => End::Worn,
        }
    }

    /// Where [`Self::put_or_spill`] leads, for hooks.
    pub fn end_of_forced(&self, spot: Option<Spot>) -> End {
        spot.map_or(End::Ground(self.player.pose.position), |spot| self.end_of_spot(spot))
    }

    pub fn find_spot(&self, kind: &ItemKind, to: Destination) -> Result<Spot, Refusal> {
        let (page, cell) = match to {
            Destination::Automatic => return self.automatic_spot(kind).ok_or(Refusal::NoSpace),
            Destination::Container(_) if !self.at_container => return Err(Refusal::NotOpen),
            Destination::Container(cell) => (AnyPage::Open, cell),
            Destination::Cell(page, cell) => (AnyPage::Own(page), Some(cell)),
            Destination::Page(page) => (AnyPage::Own(page), page.is_holster().then(Cell::default)),
        };
        let Some(cell) = cell else { return self.search(page, kind.size).ok_or(Refusal::NoSpace) };
        Ok(Spot::Cell(page, self.fit(kind, page, cell, None)?))
    }

    /// INV-2, INV-4: the cell as it is stored, if the item fits there once `leaving` has gone.
    pub fn fit(
        &self,
        kind: &ItemKind,
        id: AnyPage,
        cell: Cell,
        leaving: Option<ItemId>,
    ) -> Result<Cell, Refusal> {
        if matches!(id, AnyPage::Own(own) if !own.accepts(kind.slot)) {
            return Err(Refusal::WrongSlot);
        }
        let page = self.page(id);
        let fitted = if matches!(id, AnyPage::Own(own) if own.is_holster()) {
            page.items.iter().all(|placed| Some(placed.item.id) == leaving).then(Cell::default)
        } else {
            let has_room = page.has_room(self.map.catalogue(), &Footprint::new(kind.size, cell), leaving);
            has_room.then_some(Cell { rotation: cell.rotation % 4, ..cell })
        };
        fitted.ok_or(Refusal::NoSpace)
    }

    pub fn search_grids(&self, size: Size) -> Option<Spot> {
        PageId::GRIDS.into_iter().find_map(|page| self.search(AnyPage::Own(page), size))
    }

    fn search(&self, page: AnyPage, size: Size) -> Option<Spot> {
        Some(Spot::Cell(page, self.page(page).search(self.map.catalogue(), size)?))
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
