//! When a stream is sent other players' changes. A write costs much the same whatever it holds, so they wait
//! for a turn, and ride with anything that is sent sooner.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;

use super::{Hub, StreamId};

/// A client that was answered this lately is likely to act again at once.
const BUSY_FOR: Duration = Duration::from_millis(50);
/// So few writes hold up no reply for long, and a small server makes all of them at the tick.
const MIN_WAKES_PER_SLICE: usize = 16;

pub type Turn = u64;

/// Streams with changes that they were not woken for. One that has been written to since has another turn, or none.
#[derive(Default)]
pub struct Watchers {
    due: VecDeque<(StreamId, Turn)>,
    /// They are due a tick later, since an answer is likely to come first.
    busy: Vec<(StreamId, Turn)>,
}

impl Watchers {
    pub fn handle_tick(&mut self) {
        self.due.extend(self.busy.drain(..));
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
        match is_busy {
            Some(true) => self.watchers.busy.push((id, turn)),
            Some(false) => self.watchers.due.push_back((id, turn)),
            None => {}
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
