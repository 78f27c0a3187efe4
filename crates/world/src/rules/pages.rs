//! The pages that an action can reach: the player's own, and page 7 (INV-1).

use super::draft::{Draft, Loose};
use crate::{
    effects::{Cause, Place},
    hooks::End,
    ids::ItemId,
    inventory::{Page, PageId, Placed},
    item::Item,
    refusal::Refusal,
};

const OPEN_PAGE_EXISTS: &str = "page 7 is checked before an action may use it";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum AnyPage {
    Own(PageId),
    /// The subject's contents, or the virtual storage that was opened in their place.
    Open,
}

impl Draft<'_> {
    pub fn page(&self, page: AnyPage) -> &Page {
        match (page, self.virtual_storage()) {
            (AnyPage::Own(page), _) => self.player.inventory.page(page),
            (AnyPage::Open, Some(name)) => self.player.virtual_storage.get(name).expect(OPEN_PAGE_EXISTS),
            (AnyPage::Open, None) => self.subject().contents().expect(OPEN_PAGE_EXISTS),
        }
    }

    pub fn page_mut(&mut self, page: AnyPage) -> &mut Page {
        let player = &mut self.player;
        match (page, player.open.as_ref().and_then(|open| open.virtual_storage.as_ref())) {
            (AnyPage::Own(page), _) => Some(player.inventory.page_mut(page)),
            (AnyPage::Open, Some(name)) => player.virtual_storage.get_mut(name),
            (AnyPage::Open, None) => self.staged.subject.as_mut().and_then(|subject| subject.contents_mut()),
        }
        .expect(OPEN_PAGE_EXISTS)
    }

    /// What the ledger calls a page.
    pub fn place_of(&self, page: AnyPage) -> Place {
        match page {
            AnyPage::Open if self.virtual_storage().is_none() => Place::Container(self.subject().id),
            _ => Place::Player,
        }
    }

    /// What hooks call a page.
    pub fn end_of(&self, page: AnyPage) -> End {
        match page {
            AnyPage::Own(page) => End::Page(page),
            AnyPage::Open => self.virtual_storage().cloned().map_or(End::Container, End::Virtual),
        }
    }

    /// An item on one of the pages. Worn items are on none.
    pub fn carried(&self, item: ItemId) -> Result<(AnyPage, &Placed), Refusal> {
        let (page, index) = self.locate(item)?;
        Ok((page, &self.page(page).items[index]))
    }

    /// Where a carried item is, for hooks.
    pub fn end_of_item(&self, item: ItemId) -> Result<End, Refusal> {
        Ok(self.end_of(self.locate(item)?.0))
    }

    /// Takes a carried item off its page.
    pub fn lift(&mut self, item: ItemId) -> Result<Loose, Refusal> {
        let (page, index) = self.locate(item)?;
        let placed = self.page_mut(page).items.remove(index);
        Ok(Loose::new(placed.item, self.place_of(page), Cause::Moved))
    }

    /// Changes a carried or worn item where it is.
    pub fn edit(&mut self, id: ItemId, cause: Cause, change: impl FnOnce(&mut Item)) -> Result<(), Refusal> {
        let mut effects = std::mem::take(&mut self.effects);
        let (place, item) = match self.locate(id) {
            Ok((page, index)) => (self.place_of(page), &mut self.page_mut(page).items[index].item),
            Err(missing) => {
                let worn = self.player.inventory.worn.iter_mut().find(|worn| worn.item.id == id);
                (Place::Player, &mut worn.ok_or(missing)?.item)
            }
        };
        let amount_before = item.amount;
        change(item);
        effects.record(item, amount_before, place, place, cause);
        self.effects = effects;
        Ok(())
    }

    fn locate(&self, item: ItemId) -> Result<(AnyPage, usize), Refusal> {
        let own = PageId::ALL.into_iter().map(AnyPage::Own);
        own.chain(self.at_container.then_some(AnyPage::Open))
            .find_map(|page| {
                Some((page, self.page(page).items.iter().position(|placed| placed.item.id == item)?))
            })
            .ok_or(Refusal::NoSuchItem)
    }

    fn virtual_storage(&self) -> Option<&String> {
        self.player.open.as_ref()?.virtual_storage.as_ref()
    }
}
