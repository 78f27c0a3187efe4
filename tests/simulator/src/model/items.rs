//! No duplicate: after every commit each item is in one place, and that is where the ledger has led it.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_api::internal::{self, ledger_place::Kind};

use super::{
    Verdict, require,
    rows::{Place, Rows},
};

#[derive(Default)]
pub struct Items {
    /// The last move of every item that there has been, and the player of its action.
    last: BTreeMap<u64, (internal::LedgerMove, String)>,
    /// Each container with each item that it has held.
    stored: BTreeSet<(u64, u64)>,
}

fn place(place: Option<internal::LedgerPlace>, player: &str) -> Option<Place<'_>> {
    Some(match place?.kind? {
        Kind::Ground(_) => Place::Ground,
        Kind::Player(_) => Place::Player(player),
        Kind::Container(id) => Place::Container(id),
        Kind::Confiscated(_) => unreachable!("no story has an operator who confiscates"),
    })
}

impl Items {
    pub fn follow(&mut self, entry: &internal::LedgerEntry) -> Verdict {
        for step in &entry.moves {
            let from = place(step.from, &entry.player).map(|place| (place, step.amount_before));
            match self.last.get(&step.item) {
                None => {
                    require!(from.is_none(), "item {} came from {from:?}, but was never made", step.item);
                }
                Some((last, player)) => {
                    let was = place(last.to, player).map(|place| (place, last.amount));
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
            self.last.insert(step.item, (*step, entry.player.clone()));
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
            .last
            .iter()
            .filter_map(|(&id, (last, player))| Some((id, place(last.to, player)?, last.amount)));
        if led.clone().eq(found.iter().copied()) {
            return Ok(());
        }
        let missing: Vec<_> = led.clone().filter(|item| !found.contains(item)).collect();
        found.retain(|item| !led.clone().any(|other| other == *item));
        Err(format!("the ledger has items {missing:?} where the rows have {found:?}"))
    }

    pub fn was_in(&self, container: u64, item: u64) -> bool {
        self.stored.contains(&(container, item))
    }
}
