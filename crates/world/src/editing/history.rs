//! Which of an editor's steps are kept, and which is next to undo or redo (OBJ-10).

use super::Direction;

/// The most that one editor's steps on one map may weigh. The newest is kept whatever it weighs.
pub const MAX_HISTORY_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recorded {
    /// The revision that the step made.
    pub step: u64,
    pub bytes: u64,
    pub undone: bool,
}

/// Oldest first. Those that are undone are at the end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History(pub Vec<Recorded>);

impl History {
    /// How many steps can go that way.
    pub fn steps(&self, direction: Direction) -> usize {
        self.0.iter().filter(|recorded| recorded.undone == (direction == Direction::Redo)).count()
    }

    /// Marks the next step as undone or redone, and returns it.
    pub fn turn(&mut self, direction: Direction) -> Option<Recorded> {
        let done = self.steps(Direction::Undo);
        let next = self.0.get_mut(if direction == Direction::Undo { done.checked_sub(1)? } else { done })?;
        next.undone = !next.undone;
        Some(*next)
    }

    /// Adds a step. Returns those that fall off: all that were undone, and the oldest beyond the limits.
    pub fn record(&mut self, step: u64, bytes: u64, max_steps: usize) -> Vec<u64> {
        let mut dropped = self.0.split_off(self.steps(Direction::Undo));
        let mut total = bytes;
        let fits = |recorded: &&Recorded| {
            total += recorded.bytes;
            total <= MAX_HISTORY_BYTES
        };
        let kept = self.0.iter().rev().take(max_steps.saturating_sub(1)).take_while(fits).count();
        dropped.extend(self.0.drain(..self.0.len() - kept));
        self.0.push(Recorded { step, bytes, undone: false });
        dropped.into_iter().map(|recorded| recorded.step).collect()
    }
}
