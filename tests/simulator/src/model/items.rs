//! No duplicate: after every commit each item is in one place, and that is where the ledger has led it.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_api::internal::{self, ledger_place::Kind};

use super::{
    Verdict, require,
    rows::{Place, Rows},
};

#[derive(Default)]
pub struct Items {
    /// Of every item that there has been, oldest first.
    moves: BTreeMap<u64, Vec<Move>>,
    /// Each container with each item that it has held.
    stored: BTreeSet<(u64, u64)>,
}

/// With the player and the sender of its action.
#[derive(Debug)]
pub struct Move {
    pub step: internal::LedgerMove,
    pub player: String,
    pub sender: String,
}

impl Move {
    pub fn to(&self) -> Option<Place<'_>> {
        place(self.step.to, &self.player)
    }
}

pub fn place(place: Option<internal::LedgerPlace>, player: &str) -> Option<Place<'_>> {
    Some(match place?.kind? {
        Kind::Ground(_) => Place::Ground,
        Kind::Player(_) => Place::Player(player),
        Kind::Container(id) => Place::Container(id),
        Kind::Confiscated(_) => Place::Locker,
    })
}

impl Items {
    pub fn follow(&mut self, entry: &internal::LedgerEntry) -> Verdict {
        for step in &entry.moves {
            let from = place(step.from, &entry.player).map(|place| (place, step.amount_before));
            match self.moves(step.item).last() {
                None => {
                    require!(from.is_none(), "item {} came from {from:?}, but was never made", step.item);
                }
                Some(last) => {
                    let was = last.to().map(|place| (place, last.step.amount));
                    require!(
                        was.is_some() && was == from,
                        "item {} came from {from:?}, but was at {was:?}",
                        step.item
                    );
                }
            }
            if let Some(Place::Container(id)) = place(step.to, "") {
                self.stored.insert((id, step.item));
            }
            let (player, sender) = (entry.player.clone(), entry.sender.clone());
            self.moves.entry(step.item).or_default().push(Move { step: *step, player, sender });
        }
        Ok(())
    }

    pub fn compare(&self, rows: &Rows) -> Verdict {
        let mut found: Vec<_> = rows.items().map(|(place, item)| (item.id, place, item.amount)).collect();
        found.sort_by_key(|&(id, ..)| id);
        if let Some(twins) = found.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(format!(
                "item {} is in two places: {:?} and {:?}",
                twins[0].0, twins[0].1, twins[1].1
            ));
        }
        let led = self
            .moves
            .values()
            .filter_map(|moves| moves.last())
            .filter_map(|last| Some((last.step.item, last.to()?, last.step.amount)));
        if led.clone().eq(found.iter().copied()) {
            return Ok(());
        }
        let missing: Vec<_> = led.clone().filter(|item| !found.contains(item)).collect();
        found.retain(|item| !led.clone().any(|other| other == *item));
        Err(format!("the ledger has items {missing:?} where the rows have {found:?}"))
    }

    pub fn ids(&self) -> impl Iterator<Item = u64> {
        self.moves.keys().copied()
    }

    pub fn moves(&self, item: u64) -> &[Move] {
        self.moves.get(&item).map_or(&[], Vec::as_slice)
    }

    pub fn was_in(&self, container: u64, item: u64) -> bool {
        self.stored.contains(&(container, item))
    }
}
