//! An operator's powers: what was acknowledged is in the ledger, nothing is done unasked, and history is the ledger.

use std::{cmp::Reverse, collections::BTreeSet, ops::AddAssign};

use worldkeep_api::{
    internal::{self, ledger_place},
    v1::{self, item_place::Kind},
};

use super::{
    Model, Verdict,
    items::{Move, place},
    require,
    rows::Place,
};
use crate::island::CHEST;

/// How often the powers took effect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub from_ground: usize,
    pub from_containers: usize,
    pub from_players: usize,
    pub returned: usize,
    /// Streams and logins that a kick or a ban ended.
    pub turned_away: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.from_ground += other.from_ground;
        self.from_containers += other.from_containers;
        self.from_players += other.from_players;
        self.returned += other.returned;
        self.turned_away += other.turned_away;
    }
}

/// A confiscation, or with a receiver a return.
#[derive(Debug)]
pub struct Order {
    item: u64,
    receiver: Option<String>,
    /// How many moves the item had before the first call.
    known: usize,
}

#[derive(Default)]
pub struct Powers {
    /// Each item that was ordered to be moved, with its receivers.
    ordered: BTreeSet<(u64, Option<String>)>,
    dismissed: BTreeSet<String>,
    tally: Tally,
}

impl Powers {
    pub fn ledgered(&mut self, entry: &internal::LedgerEntry) -> Verdict {
        for step in &entry.moves {
            let count = match (place(step.from, &entry.player), place(step.to, &entry.player)) {
                (Some(Place::Ground), Some(Place::Locker)) => &mut self.tally.from_ground,
                (Some(Place::Container(_)), Some(Place::Locker)) => &mut self.tally.from_containers,
                (Some(Place::Player(_)), Some(Place::Locker)) => &mut self.tally.from_players,
                (Some(Place::Locker), Some(Place::Player(player))) => {
                    let was_ordered = self.ordered.contains(&(step.item, Some(player.into())));
                    require!(was_ordered, "item {} was returned to {player} unasked", step.item);
                    &mut self.tally.returned
                }
                (Some(Place::Locker), _) | (_, Some(Place::Locker)) => {
                    return Err(format!("no power makes the move {step:?}"));
                }
                _ => continue,
            };
            *count += 1;
            require!(self.concerns(step.item), "item {} was confiscated unasked", step.item);
            require!(step.amount == step.amount_before, "a power changed an amount: {step:?}");
        }
        Ok(())
    }

    fn concerns(&self, item: u64) -> bool {
        self.ordered.iter().any(|(ordered, _)| *ordered == item)
    }
}

impl Model {
    /// The items of each kind of place that has any. The chest is left alone, so that it goes on following its edits.
    pub fn items_by_place(&self) -> Vec<Vec<u64>> {
        let rows = &self.state().rows;
        let is_chest =
            |id| rows.entities.iter().any(|entity| entity.outline.id == id && entity.asset == CHEST);
        let mut kinds = vec![Vec::new(); 4];
        for (place, item) in rows.items() {
            match place {
                Place::Ground => kinds[0].push(item.id),
                Place::Player(_) => kinds[1].push(item.id),
                Place::Container(id) if is_chest(id) => {}
                Place::Container(_) => kinds[2].push(item.id),
                Place::Locker => kinds[3].push(item.id),
            }
        }
        kinds.retain(|items| !items.is_empty());
        kinds
    }

    pub fn is_confiscated(&self, item: u64) -> bool {
        self.state().items.moves(item).last().and_then(Move::to) == Some(Place::Locker)
    }

    pub fn moves_of(&self, item: u64) -> usize {
        self.state().items.moves(item).len()
    }

    /// Before the first call.
    pub fn ordered(&self, item: u64, receiver: Option<String>) -> Order {
        self.state().powers.ordered.insert((item, receiver.clone()));
        Order { item, receiver, known: self.moves_of(item) }
    }

    /// Since the order, the item has been at `from`, and then at its goal. It may have moved on already.
    pub fn transferred(&self, order: &Order, from: Option<v1::ItemPlace>) -> Verdict {
        let state = self.state();
        let since = &state.items.moves(order.item)[order.known - 1..];
        let goal = order.receiver.as_deref().map_or(Place::Locker, Place::Player);
        let mut onwards = since.iter().skip_while(|each| public(each.step.to, &each.player) != from);
        require!(
            onwards.any(|each| each.to() == Some(goal)),
            "{order:?} was acknowledged, from {from:?}, but the ledger has {since:?}"
        );
        Ok(())
    }

    /// Either the item is gone, or a receiver had no room for it while it was confiscated.
    pub fn not_transferred(&self, order: &Order) -> Verdict {
        let state = self.state();
        let since = &state.items.moves(order.item)[order.known - 1..];
        let is_cause =
            |each: &Move| each.to().is_none_or(|to| to == Place::Locker && order.receiver.is_some());
        require!(since.iter().any(is_cause), "{order:?} was refused, but the ledger has {since:?}");
        Ok(())
    }

    /// Before a kick or a ban. Returns the session that it is to end.
    pub fn dismissing(&self, player: &str) -> u64 {
        let mut state = self.state();
        state.powers.dismissed.insert(player.into());
        state.rows.records[player].session
    }

    pub fn kicked(&self, player: &str, session: u64) -> Verdict {
        require!(
            self.state().rows.records[player].session > session,
            "{player} was kicked, but has a session"
        );
        Ok(())
    }

    pub fn turned_away(&self, client: &str) -> Verdict {
        let powers = &mut self.state().powers;
        require!(powers.dismissed.contains(client), "it was turned away, though never kicked or banned");
        powers.tally.turned_away += 1;
        Ok(())
    }

    pub fn tally(&self) -> Tally {
        self.state().powers.tally
    }

    /// Those that an operator has moved come first, and then those with the most moves.
    pub fn eventful_items(&self, count: usize) -> Vec<u64> {
        let state = self.state();
        let mut items: Vec<_> = state.items.ids().collect();
        items.sort_by_cached_key(|&id| Reverse((state.powers.concerns(id), state.items.moves(id).len())));
        items.truncate(count);
        items
    }

    /// The item had `known` moves before the question. One that it has made since may be in the answer too.
    pub fn check_history(&self, item: u64, known: usize, told: &[v1::ItemMove]) -> Verdict {
        let state = self.state();
        let moves = state.items.moves(item);
        let agrees = (known..=moves.len()).contains(&told.len())
            && told.iter().rev().zip(moves).all(|(told, each)| describes(told, each));
        require!(agrees, "the history of item {item} is {told:?}, but the ledger has {moves:?}");
        Ok(())
    }
}

fn describes(told: &v1::ItemMove, Move { step, player, sender }: &Move) -> bool {
    (told.item, told.number, told.asset) == (step.item, step.number, step.asset)
        && (told.amount_before, told.amount) == (step.amount_before, step.amount)
        && (&told.from, &told.to) == (&public(step.from, player), &public(step.to, player))
        && (&told.player, &told.sender) == (player, sender)
        && format!("CAUSE_{}", told.cause.to_uppercase()) == step.cause().as_str_name()
}

fn public(place: Option<internal::LedgerPlace>, player: &str) -> Option<v1::ItemPlace> {
    let kind = match place?.kind? {
        ledger_place::Kind::Ground(at) => Kind::Ground(at),
        ledger_place::Kind::Player(_) => Kind::Player(player.into()),
        ledger_place::Kind::Container(id) => Kind::Container(id),
        ledger_place::Kind::Confiscated(_) => Kind::Confiscated(true),
    };
    Some(v1::ItemPlace { kind: Some(kind) })
}
