//! What a bot does with an open container.

use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use worldkeep_client::v1::{self, action::Kind as Action};

use crate::{
    Rng,
    bag::{Carried, free_places},
    choice::{Choice, MAX_CARRIED, PLACES_CONSIDERED, Scene},
    kind::Kind,
};

pub(crate) const KINDS: [Kind; 4] = [Kind::Store, Kind::TakeOut, Kind::Rearrange, Kind::Exchange];

/// An action on page 7, if any is possible and allowed just now.
pub(crate) fn choose(scene: &Scene, page: &v1::Container, rng: &mut Rng) -> Option<Choice> {
    let (bag, target) = (&scene.bag, page.target?);
    let mut stored = Carried::all(&page.items, bag.catalogue);
    stored.iter_mut().for_each(|item| item.page = v1::Page::Container);
    let room = |size| free_places(v1::Page::Container, page.size.unwrap_or_default(), &stored, size);
    let mut kinds = KINDS;
    kinds.shuffle(rng);
    kinds.into_iter().filter(|&kind| scene.allows(kind)).find_map(|kind| {
        let action = match kind {
            Kind::Store => some_move(&bag.carried, room, rng),
            Kind::TakeOut if bag.carried.len() >= MAX_CARRIED => None,
            Kind::TakeOut => some_move(&stored, |size| bag.free_places(size), rng),
            Kind::Rearrange => some_move(&stored, room, rng),
            _ => some_swap(&stored, &bag.carried, rng),
        };
        Some(Choice::on_page_7(kind, action?, target))
    })
}

fn some_move<Places: Iterator<Item = v1::Destination>>(
    items: &[Carried],
    places: impl Fn(v1::Size) -> Places,
    rng: &mut Rng,
) -> Option<Action> {
    items.choose_multiple(rng, MAX_CARRIED).find_map(|item| {
        let to = places(item.size).take(PLACES_CONSIDERED).choose(rng)?;
        Some(Action::Move(v1::MoveItem { item: item.id, amount: 0, to: Some(to) }))
    })
}

fn some_swap(stored: &[Carried], carried: &[Carried], rng: &mut Rng) -> Option<Action> {
    stored.choose_multiple(rng, MAX_CARRIED).find_map(|first| {
        let others =
            stored.iter().chain(carried).filter(|other| other.id != first.id && !other.is_holstered());
        others.filter_map(|other| first.swap_with(other)).choose(rng).map(Action::Swap)
    })
}
