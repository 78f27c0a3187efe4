//! When a stream is sent other players' changes. A write costs much the same whatever it holds, so they wait
//! for a turn, and ride with anything that is sent sooner.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;

use super::{Hub, StreamId};

/// A client that was answered this lately is likely to act again at once.
const BUSY_FOR: Duration = Duration::from_millis(50);
/// So few writes hold up no reply for long, and a small server makes all of them at the tick.
const MIN_WAKES_PER_SLICE: usize = 16;

/// With so many due, more wait a tick, and then get the changes of two in one write.
const CROWD: usize = 256;

pub type Turn = u64;

/// Streams with changes that they were not woken for. One that has been written to since has another turn, or none.
#[derive(Default)]
pub struct Watchers {
    due: VecDeque<(StreamId, Turn)>,
    /// They are due a tick later, since an answer is likely to come first, or the gateway has enough to write.
    later: Vec<(StreamId, Turn)>,
}

impl Watchers {
    pub fn handle_tick(&mut self) {
        self.due.extend(self.later.drain(..));
    }

    fn add(&mut self, id: StreamId, turn: Turn, is_busy: bool) {
        if is_busy || self.due.len() >= CROWD {
            self.later.push((id, turn));
        } else {
            self.due.push_back((id, turn));
        }
    }
}

impl Hub {
    pub(super) fn push_region_changes(&mut self, id: StreamId, changes: &Bytes) {
        let (now, turn, mut is_busy) = (self.now, self.next_serial(), None);
        self.feed(id, true, |stream| {
            stream.outbox.share_change(changes);
            if !stream.outbox.is_short() {
                stream.wake();
            } else if stream.turn.is_none() {
                stream.turn = Some(turn);
                is_busy = Some(
                    stream.open_requests > 0 || stream.answered_at.is_some_and(|at| now < at + BUSY_FOR),
                );
            }
        });
        if let Some(is_busy) = is_busy {
            self.watchers.add(id, turn, is_busy);
        }
    }

    /// Wakes one slice's share of those that are due, and says whether more are.
    pub fn wake_watchers(&mut self, slices_left: usize) -> bool {
        let due = &mut self.watchers.due;
        let share = due.len().div_ceil(slices_left.max(1)).max(MIN_WAKES_PER_SLICE).min(due.len());
        for (id, turn) in due.drain(..share) {
            if let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.turn == Some(turn)) {
                stream.wake();
            }
        }
        !due.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_busy_and_those_behind_a_crowd_wait_one_tick_and_no_longer() {
        let (mut watchers, crowd) = (Watchers::default(), CROWD as StreamId);
        let take_due = |watchers: &mut Watchers| Vec::from_iter(watchers.due.drain(..).map(|(id, _)| id));
        (0..=3 * crowd).for_each(|id| watchers.add(id, 0, id == 0));
        assert_eq!(take_due(&mut watchers), Vec::from_iter(1..=crowd));
        watchers.handle_tick();
        assert_eq!(take_due(&mut watchers), Vec::from_iter([0].into_iter().chain(crowd + 1..=3 * crowd)));
    }
}
