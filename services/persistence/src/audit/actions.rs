//! Checks that each acknowledged action is in the ledger, and that none is there twice.

use std::{collections::BTreeMap, fmt};

use rustc_hash::FxHashMap;
use worldkeep_api::{internal::LedgerEntry, v1::AcknowledgedAction};

use super::report::{Fault, Report};

#[derive(Default)]
pub struct Actions {
    /// Indices into `senders`.
    known: FxHashMap<Name, usize>,
    senders: Vec<Sender>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Name {
    player: String,
    sender: String,
}

struct Sender {
    name: Name,
    /// The highest number in the ledger so far. Numbers only rise, so this is enough to see a repeat.
    last_sequence: u64,
    acknowledged: Vec<Acknowledged>,
}

struct Acknowledged {
    sequence: u64,
    /// Tells apart the actions of number 0. It is 0 if the outcome named no item.
    first_item: u64,
    other_items: Box<[u64]>,
    map: u32,
    time_ms: u64,
    found: bool,
}

impl Acknowledged {
    fn key(&self) -> (u64, u64) {
        (self.sequence, self.first_item)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.sender.as_str() {
            "" => write!(f, "player {:?}", self.player),
            sender => write!(f, "{sender:?} for player {:?}", self.player),
        }
    }
}

impl Actions {
    fn sender(&mut self, name: Name) -> &mut Sender {
        let index = *self.known.entry(name).or_insert_with_key(|name| {
            self.senders.push(Sender { name: name.clone(), last_sequence: 0, acknowledged: Vec::new() });
            self.senders.len() - 1
        });
        &mut self.senders[index]
    }

    pub fn expect(&mut self, action: AcknowledgedAction) {
        let AcknowledgedAction { player, sender, sequence, items, map_id: map, time_ms } = action;
        let (first_item, other_items) =
            items.split_first().map_or((0, [].into()), |(&first, rest)| (first, rest.into()));
        let action = Acknowledged { sequence, first_item, other_items, map, time_ms, found: false };
        self.sender(Name { player, sender }).acknowledged.push(action);
    }

    /// Must come between the last `expect` and the first `see`.
    pub fn sort(&mut self) {
        self.senders.iter_mut().for_each(|sender| sender.acknowledged.sort_by_key(Acknowledged::key));
    }

    pub fn see(&mut self, entry: LedgerEntry, report: &mut Report) {
        let LedgerEntry { player, sender, sequence, moves, .. } = entry;
        let Sender { name, last_sequence, acknowledged } = self.sender(Name { player, sender });
        if (1..=*last_sequence).contains(&sequence) {
            let finding = format_args!("action {sequence} of {name} ran again, after action {last_sequence}");
            report.fault(Fault::Duplicated, finding);
        }
        *last_sequence = sequence.max(*last_sequence);
        let moved = |item: &u64| moves.iter().any(|step| step.item == *item);
        for first_item in moves.iter().map(|step| step.item).chain([0]) {
            let key = (sequence, first_item);
            let start = acknowledged.partition_point(|action| action.key() < key);
            for action in acknowledged[start..].iter_mut().take_while(|action| action.key() == key) {
                action.found = action.found || action.other_items.iter().all(moved);
            }
        }
    }

    /// `pruned` has the time of each map's latest pruned entry.
    pub fn finish(self, pruned: &BTreeMap<u32, u64>, report: &mut Report) {
        for Sender { name, acknowledged, .. } in self.senders {
            for Acknowledged { sequence, map, time_ms, found, .. } in acknowledged {
                if !found && pruned.get(&map).is_some_and(|&through_ms| time_ms <= through_ms) {
                    report.0.unverifiable_actions += 1;
                    continue;
                }
                report.0.checked_actions += 1;
                if !found {
                    let finding = format_args!(
                        "action {sequence} of {name} was acknowledged, but is not in the ledger"
                    );
                    report.fault(Fault::LostAction, finding);
                }
            }
        }
    }
}
