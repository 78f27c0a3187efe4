//! Exactly once, in order: each sender's next number and last outcomes, kept in the player's record.

use worldkeep_api::{internal::StoredSender, v1::Outcome};

/// How many outcomes are kept per sender, and so how many actions it may safely have in flight.
const WINDOW: usize = 32;
/// Transactions can name a thousand items each, so the window has a size in ids as well.
const WINDOW_ITEMS: usize = 8192;
const MAX_SENDERS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Senders {
    /// Most recent first.
    pub known: Vec<StoredSender>,
    /// The highest number used by any sender that was forgotten. Unknown senders start above it, so a
    /// forgotten sender's repeat cannot run again.
    pub floor: u64,
}

#[derive(Debug, PartialEq)]
pub enum Turn<'a> {
    Run,
    Repeat(&'a Outcome),
    TooOld,
    Gap { expected: u64 },
}

impl Senders {
    fn find(&self, name: &str) -> Option<&StoredSender> {
        self.known.iter().find(|sender| sender.name == name)
    }

    pub fn next_sequence(&self, name: &str) -> u64 {
        self.find(name).map_or(self.floor + 1, |sender| sender.next_sequence)
    }

    pub fn recent(&self, name: &str) -> &[Outcome] {
        self.find(name).map_or(&[], |sender| &sender.recent)
    }

    pub fn turn(&self, name: &str, sequence: u64) -> Turn<'_> {
        let expected = self.next_sequence(name);
        if sequence == 0 || sequence == expected {
            Turn::Run
        } else if sequence > expected {
            Turn::Gap { expected }
        } else {
            self.recent(name)
                .iter()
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
            None => self.known.insert(0, StoredSender { name: name.to_owned(), ..Default::default() }),
        }
        let sender = &mut self.known[0];
        sender.next_sequence = outcome.sequence + 1;
        sender.recent.push(outcome.clone());
        while sender.recent.len() > WINDOW
            || sender.recent.iter().map(|kept| kept.items.len()).sum::<usize>() > WINDOW_ITEMS
        {
            sender.recent.remove(0);
        }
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
        assert_eq!(senders.turn("", 1), Turn::Repeat(&first));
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
        assert_eq!(senders.turn("", 2), Turn::Repeat(&outcomes[1]));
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
        assert_eq!(senders.turn("", 1), Turn::Repeat(&own));
    }
}
