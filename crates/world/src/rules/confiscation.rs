//! An operator takes an item out of play, or gives it to a player. Neither reach, locks nor hooks can refuse.
//!
//! The caller keeps a confiscated item, and must store it together with the effects.

use std::mem;

use super::draft::{Draft, Loose};
use crate::{
    Context,
    action::Destination,
    content::{Garment, Size},
    effects::{Cause, CloseReason, Closed, Effects, GroundChange, Place},
    entity::Target,
    ids::ItemId,
    inventory::{Page, PageId, Placed},
    item::Item,
    player::Player,
    refusal::Refusal,
    region::Region,
};

type Taken = Result<(Item, Effects), Refusal>;

pub fn from_ground(context: &mut Context, region: &mut Region, id: ItemId) -> Taken {
    take(context, None, Some(region), |draft| {
        let ground = draft.region().get(id).ok_or(Refusal::NoSuchItem)?;
        draft.effects.ground.push(GroundChange::Removed { item: id, play_effect: false });
        Ok((ground.item.clone(), Place::Ground(ground.position)))
    })
}

/// The container closes, since its opener's view of it is no longer true.
pub fn from_container(context: &mut Context, region: &mut Region, container: Target, id: ItemId) -> Taken {
    take(context, None, Some(region), |draft| {
        draft.select(container)?;
        let was_shown = draft.subject().shown_item().is_some_and(|shown| shown.id == id);
        let item = draft.subject_mut().contents_mut().and_then(|page| remove(page, id));
        if was_shown {
            draft.dress_display();
        }
        draft.effects.closed.extend(draft.entities.closing(container.id, CloseReason::Lapsed));
        Ok((item.ok_or(Refusal::NoSuchItem)?, Place::Container(container.id)))
    })
}

/// Whether the item is a worn garment with something in it, so that taking it needs the player's region.
pub fn may_spill(player: &Player, id: ItemId) -> bool {
    let page = worn_as(player, id).and_then(PageId::of_garment);
    page.is_some_and(|page| !player.inventory.page(page).items.is_empty())
}

/// From their pages, their body or their virtual storage.
///
/// # Panics
/// If it [`may_spill`], and there is no `region`.
pub fn from_player(
    context: &mut Context,
    player: &mut Player,
    region: Option<&mut Region>,
    id: ItemId,
) -> Taken {
    take(context, Some(player), region, |draft| {
        let item = (draft.lift(id).ok().map(|loose| loose.item))
            .or_else(|| draft.undress(id))
            .or_else(|| draft.lift_from_virtual_storage(id));
        Ok((item.ok_or(Refusal::NoSuchItem)?, Place::Player))
    })
}

/// It goes where a take would put it (INV-6), but never merges, so it keeps its id.
pub fn hand_over(context: &mut Context, player: &mut Player, item: Item) -> Result<Effects, Refusal> {
    let mut draft = Draft::new(context, Some(player), None);
    draft.place(Loose::new(item, Place::Confiscated, Cause::Returned), Destination::Automatic)?;
    draft.check_sizes(player)?;
    Ok(draft.finish().commit(context, Some(player), None))
}

fn take(
    context: &mut Context,
    player: Option<&mut Player>,
    region: Option<&mut Region>,
    lift: impl FnOnce(&mut Draft) -> Result<(Item, Place), Refusal>,
) -> Taken {
    let mut draft = Draft::new(context, player.as_deref(), region.as_deref());
    let (item, from) = lift(&mut draft)?;
    let item = draft.arrive(Loose::new(item, from, Cause::Confiscated), Place::Confiscated);
    draft.note_change();
    Ok((item, draft.finish().commit(context, player, region)))
}

fn remove(page: &mut Page, id: ItemId) -> Option<Item> {
    let index = page.items.iter().position(|placed| placed.item.id == id)?;
    Some(page.items.remove(index).item)
}

fn worn_as(player: &Player, id: ItemId) -> Option<Garment> {
    player.inventory.worn.iter().find(|worn| worn.item.id == id).map(|worn| worn.garment)
}

impl Draft<'_> {
    /// What the garment held goes to the player's other pages, and only then to the ground.
    fn undress(&mut self, id: ItemId) -> Option<Item> {
        let garment = worn_as(&self.player, id)?;
        let held = PageId::of_garment(garment)
            .map(|page| mem::take(&mut self.player.inventory.page_mut(page).items));
        self.resize_page(garment, Size::default());
        for Placed { item, .. } in held.unwrap_or_default() {
            let spot = self.search_grids(self.map.catalogue().size_of(item.asset));
            self.put_or_spill(Loose::new(item, Place::Player, Cause::Moved), spot);
        }
        Some(self.lift_garment(garment)?.item)
    }

    /// The storage closes if it is open.
    fn lift_from_virtual_storage(&mut self, id: ItemId) -> Option<Item> {
        let Player { id: player, virtual_storage, open, .. } = &mut self.player;
        let (name, item) =
            virtual_storage.iter_mut().find_map(|(name, page)| Some((name, remove(page, id)?)))?;
        if let Some(open) = open.take_if(|open| open.virtual_storage.as_ref() == Some(name)) {
            let closed =
                Closed { container: open.target.id, player: player.clone(), reason: CloseReason::Lapsed };
            self.effects.closed.push(closed);
        }
        Some(item)
    }
}
