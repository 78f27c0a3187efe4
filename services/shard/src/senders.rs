//! Exactly once, in order: each sender's next number and last outcomes, kept in the player's record.

use std::collections::VecDeque;

use prost::{
    Message,
    encoding::{WireType, encode_key, encode_varint, message, string, uint64},
};
use worldkeep_api::{internal::StoredSender, v1::Outcome};

/// How many outcomes are kept per sender, and so how many actions it may safely have in flight.
const WINDOW: usize = 32;
/// Transactions can name a thousand items each, so the window has a size in ids as well.
const WINDOW_ITEMS: usize = 8192;
const MAX_SENDERS: usize = 8;

/// In `StoredRecord`.
const SENDERS_FIELD: u32 = 11;
/// In `StoredSender`.
const NAME_FIELD: u32 = 1;
const NEXT_SEQUENCE_FIELD: u32 = 2;
const RECENT_FIELD: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Senders {
    /// Most recent first.
    known: Vec<Sender>,
    /// The highest number used by any sender that was forgotten. Unknown senders start above it, so a
    /// forgotten sender's repeat cannot run again.
    pub floor: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Sender {
    name: String,
    next_sequence: u64,
    /// As `StoredSender` encodes them. They are written with each action, and seldom read.
    recent: Vec<u8>,
    /// How many bytes and item ids each of them has.
    sizes: VecDeque<(u32, u32)>,
    items: usize,
}

#[derive(Debug, PartialEq)]
pub enum Turn {
    Run,
    Repeat(Outcome),
    TooOld,
    Gap { expected: u64 },
}

impl Senders {
    pub fn new(stored: Vec<StoredSender>, floor: u64) -> Self {
        let load = |StoredSender { name, next_sequence, recent }| {
            let mut sender = Sender { name, next_sequence, ..Default::default() };
            recent.iter().for_each(|outcome| sender.keep(outcome));
            sender
        };
        Self { known: stored.into_iter().map(load).collect(), floor }
    }

    /// Appends the `senders` of a `StoredRecord`.
    pub fn encode(&self, record: &mut Vec<u8>) {
        for Sender { name, next_sequence, recent, .. } in &self.known {
            let head = string::encoded_len(NAME_FIELD, name)
                + uint64::encoded_len(NEXT_SEQUENCE_FIELD, next_sequence);
            encode_key(SENDERS_FIELD, WireType::LengthDelimited, record);
            encode_varint((head + recent.len()) as u64, record);
            string::encode(NAME_FIELD, name, record);
            uint64::encode(NEXT_SEQUENCE_FIELD, next_sequence, record);
            record.extend_from_slice(recent);
        }
    }

    /// About how many `encode` appends.
    pub fn encoded_bytes(&self) -> usize {
        self.known.iter().map(|sender| sender.name.len() + sender.recent.len() + 16).sum()
    }

    fn find(&self, name: &str) -> Option<&Sender> {
        self.known.iter().find(|sender| sender.name == name)
    }

    pub fn next_sequence(&self, name: &str) -> u64 {
        self.find(name).map_or(self.floor + 1, |sender| sender.next_sequence)
    }

    pub fn recent(&self, name: &str) -> Vec<Outcome> {
        let encoded = self.find(name).map_or(&[][..], |sender| &sender.recent);
        StoredSender::decode(encoded).expect("this process encoded them").recent
    }

    pub fn turn(&self, name: &str, sequence: u64) -> Turn {
        let expected = self.next_sequence(name);
        if sequence == 0 || sequence == expected {
            Turn::Run
        } else if sequence > expected {
            Turn::Gap { expected }
        } else {
            self.recent(name)
                .into_iter()
                .find(|outcome| outcome.sequence == sequence)
                .map_or(Turn::TooOld, Turn::Repeat)
        }
    }

    /// Keeps the outcome of an action whose turn it was.
    pub fn remember(&mut self, name: &str, outcome: &Outcome) {
        if outcome.sequence == 0 {
            return;
        }
        assert_eq!(outcome.sequence, self.next_sequence(name), "an action ran out of turn");
        match self.known.iter().position(|sender| sender.name == name) {
            Some(index) => self.known[..=index].rotate_right(1),
            None => self.known.insert(0, Sender { name: name.to_owned(), ..Default::default() }),
        }
        self.known[0].next_sequence = outcome.sequence + 1;
        self.known[0].keep(outcome);
        self.forget_stalest();
    }

    /// The player's own numbers are never forgotten: they may be in the middle of a session.
    fn forget_stalest(&mut self) {
        if self.known.len() > MAX_SENDERS
            && let Some(index) = self.known.iter().rposition(|sender| !sender.name.is_empty())
        {
            self.floor = self.floor.max(self.known.remove(index).next_sequence - 1);
        }
    }
}

impl Sender {
    fn keep(&mut self, outcome: &Outcome) {
        let before = self.recent.len();
        message::encode(RECENT_FIELD, outcome, &mut self.recent);
        self.sizes.push_back(((self.recent.len() - before) as u32, outcome.items.len() as u32));
        self.items += outcome.items.len();
        while self.sizes.len() > WINDOW || self.items > WINDOW_ITEMS {
            let (bytes, items) = self.sizes.pop_front().expect("an empty window is small enough");
            self.recent.drain(..bytes as usize);
            self.items -= items as usize;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(senders: &mut Senders, name: &str) -> Outcome {
        let sequence = senders.next_sequence(name);
        let outcome = Outcome { sequence, items: vec![sequence * 10], ..Default::default() };
        senders.remember(name, &outcome);
        outcome
    }

    #[test]
    fn only_the_next_number_runs_and_a_repeat_gets_its_first_outcome() {
        let mut senders = Senders::default();
        let first = run(&mut senders, "");
        assert_eq!(senders.turn("", 1), Turn::Repeat(first));
        assert_eq!(senders.turn("", 2), Turn::Run);
        assert_eq!(senders.turn("", 3), Turn::Gap { expected: 2 });
        assert_eq!(senders.turn("", 0), Turn::Run);
        assert_eq!(senders.turn("server", 1), Turn::Run);
    }

    #[test]
    fn a_number_behind_the_window_is_refused() {
        let mut senders = Senders::default();
        let outcomes: Vec<_> = (0..=WINDOW).map(|_| run(&mut senders, "")).collect();
        assert_eq!(senders.turn("", 1), Turn::TooOld);
        assert_eq!(senders.turn("", 2), Turn::Repeat(outcomes[1].clone()));
    }

    #[test]
    fn what_is_encoded_reads_as_a_stored_record() {
        let (mut senders, mut record) = (Senders::default(), Vec::new());
        let own: Vec<_> = (0..WINDOW + 3).map(|_| run(&mut senders, "")).collect();
        let servers = run(&mut senders, "server");
        senders.encode(&mut record);
        let stored = worldkeep_api::internal::StoredRecord::decode(&record[..]).unwrap().senders;
        let expected = [
            StoredSender { name: "server".into(), next_sequence: 2, recent: vec![servers] },
            StoredSender { name: String::new(), next_sequence: WINDOW as u64 + 4, recent: own[3..].to_vec() },
        ];
        assert_eq!(stored, expected);
        assert_eq!(Senders::new(stored, 0), senders);
    }

    #[test]
    fn a_forgotten_sender_cannot_run_an_old_number_again() {
        let mut senders = Senders::default();
        let own = run(&mut senders, "");
        run(&mut senders, "old");
        run(&mut senders, "old");
        for other in 1..MAX_SENDERS {
            run(&mut senders, &format!("server-{other}"));
        }
        assert_eq!(senders.known.len(), MAX_SENDERS);
        assert_eq!(senders.turn("old", 2), Turn::TooOld);
        assert_eq!(senders.turn("old", 3), Turn::Run);
        assert_eq!(senders.turn("", 1), Turn::Repeat(own));
    }
}
