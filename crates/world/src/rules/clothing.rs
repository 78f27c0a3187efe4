//! Garments, and the pages that come and go with them (INV-11).

use super::draft::{Draft, Loose};
use crate::{
    content::{Clothing, Garment, Size},
    effects::{Cause, Place},
    grid::Footprint,
    hooks::End,
    ids::ItemId,
    inventory::{PageId, Placed, Worn},
    refusal::Refusal,
};

impl Draft<'_> {
    pub fn wear(&mut self, item: ItemId) -> Result<(), Refusal> {
        self.require_alive()?;
        let from = self.end_of_item(item)?;
        let new = self.lift(item)?;
        let clothing = self.map.tangible_kind(new.item.asset)?.clothing.ok_or(Refusal::NotClothing)?;
        self.ask_to_move(&new.item, &from, &End::Worn)?;
        let old = self.lift_garment(clothing.garment);
        self.put_on(new, clothing);
        if let Some(old) = old {
            self.stow(old)?;
        }
        self.effects.subjects.push(item);
        Ok(())
    }

    pub fn take_off(&mut self, garment: Garment) -> Result<(), Refusal> {
        self.require_alive()?;
        let old = self.lift_garment(garment).ok_or(Refusal::NoSuchItem)?;
        self.effects.subjects.push(old.item.id);
        self.resize_page(garment, Size::default());
        self.stow(old)
    }

    /// Whether a garment can go on without displacing or spilling anything.
    pub fn is_bare(&self, garment: Garment) -> bool {
        let inventory = &self.player.inventory;
        inventory.worn.iter().all(|worn| worn.garment != garment)
            && PageId::of_garment(garment).is_none_or(|page| inventory.page(page).items.is_empty())
    }

    pub fn put_on(&mut self, loose: Loose, clothing: Clothing) {
        let item = self.arrive(loose, Place::Player);
        let page = clothing.page_of(&item);
        self.player.inventory.worn.push(Worn { garment: clothing.garment, item });
        self.resize_page(clothing.garment, page);
    }

    /// Leaves the garment's page for the caller to resize.
    pub fn lift_garment(&mut self, garment: Garment) -> Option<Loose> {
        let worn = &mut self.player.inventory.worn;
        let index = worn.iter().position(|worn| worn.garment == garment)?;
        Some(Loose::new(worn.remove(index).item, Place::Player, Cause::Moved))
    }

    /// Spills the items that are no longer inside the page.
    pub fn resize_page(&mut self, garment: Garment, size: Size) {
        let Some(page) = PageId::of_garment(garment) else { return };
        let (page, catalogue) = (self.player.inventory.page_mut(page), self.map.catalogue());
        page.size = size;
        let outside = |placed: &mut Placed| !Footprint::of(placed, catalogue).is_inside(size);
        for placed in page.items.extract_if(.., outside).collect::<Vec<_>>() {
            self.spill(Loose::new(placed.item, Place::Player, Cause::Dropped));
        }
    }

    /// A forced add of a garment that has come off, which neither wears nor holsters.
    fn stow(&mut self, loose: Loose) -> Result<(), Refusal> {
        let spot = self.search_grids(self.map.catalogue().size_of(loose.item.asset));
        self.ask_to_move(&loose.item, &End::Worn, &self.end_of_forced(spot))?;
        self.put_or_spill(loose, spot);
        Ok(())
    }
}
