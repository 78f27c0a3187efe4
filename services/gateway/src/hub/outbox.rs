//! What waits to be sent to one client. Large parts share their bytes with the other clients that get them.

use std::{collections::VecDeque, mem, slice};

use bytes::Bytes;

/// A client that is this far behind on changes is resynchronised instead.
const MAX_CHANGE_BYTES: usize = 4 << 20;
/// A stream keeps a buffer as large as its largest message. A larger part goes alone.
const MESSAGE_BYTES: usize = 16 << 10;
/// Up to here, a copy costs less than sharing does.
const SMALL_BYTES: usize = 2 << 10;
/// So many bytes of changes do not wait for their turn.
const WORTH_A_WRITE_BYTES: usize = 64 << 10;

pub enum Part {
    /// Comes whether the client reads or not, so it counts against the limit.
    Change(Bytes),
    /// Changes that the client must get in one message.
    Together(Vec<Bytes>),
    /// Made only when the client has read everything else.
    Snapshot(Bytes),
    /// The answers to so many requests, of which a stream has a bounded number.
    Answers(Bytes, usize),
    /// Something that no snapshot would make up for.
    Notice(Bytes),
}

#[derive(Default)]
pub struct Outbox {
    parts: VecDeque<Part>,
    tail: Tail,
    /// Those in `parts`.
    change_bytes: usize,
}

/// Small things that come after the parts. Its answers follow its changes, as they do in any one message.
#[derive(Default)]
struct Tail {
    changes: Vec<u8>,
    answers: Vec<u8>,
    answer_count: usize,
}

/// One message's worth.
#[derive(Default)]
pub struct Taken {
    pub fields: Vec<Bytes>,
    pub answers: usize,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.tail.size() == 0
    }

    /// Whether it is far from being worth a write by its size alone.
    pub fn is_short(&self) -> bool {
        self.change_bytes < WORTH_A_WRITE_BYTES
    }

    pub fn is_over_limit(&self) -> bool {
        self.change_bytes > MAX_CHANGE_BYTES
    }

    pub fn push(&mut self, part: Part) {
        self.seal_tail();
        self.push_part(part);
    }

    pub fn share_change(&mut self, change: &Bytes) {
        match change.len() {
            ..=SMALL_BYTES => self.write_change(|buffer| buffer.extend_from_slice(change)),
            _ => self.push(Part::Change(change.clone())),
        }
    }

    pub fn write_change(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(with_room(&mut self.open_tail().changes));
    }

    pub fn write_answer(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let tail = self.open_tail();
        tail.answer_count += 1;
        write(with_room(&mut tail.answers));
    }

    /// Drops what fresh snapshots will replace.
    pub fn drop_events(&mut self) {
        self.seal_tail();
        self.parts.retain(|part| matches!(part, Part::Answers(..) | Part::Notice(_)));
        self.change_bytes = 0;
    }

    pub fn take(&mut self) -> Taken {
        if self.parts.is_empty() {
            let Tail { mut changes, answers, answer_count } = mem::take(&mut self.tail);
            changes.extend(answers);
            let fields = Vec::from_iter((!changes.is_empty()).then(|| changes.into()));
            return Taken { fields, answers: answer_count };
        }
        self.seal_tail();
        let (mut taken, mut size) = (Taken::default(), 0);
        while let Some(part) =
            self.parts.pop_front_if(|next| size == 0 || size + next.size() <= MESSAGE_BYTES)
        {
            size += part.size();
            match &part {
                Part::Change(_) | Part::Together(_) => self.change_bytes -= part.size(),
                Part::Answers(_, count) => taken.answers += count,
                Part::Snapshot(_) | Part::Notice(_) => {}
            }
            taken.fields.extend_from_slice(part.fields());
        }
        taken
    }

    fn open_tail(&mut self) -> &mut Tail {
        if self.tail.size() >= MESSAGE_BYTES {
            self.seal_tail();
        }
        &mut self.tail
    }

    fn seal_tail(&mut self) {
        let Tail { changes, answers, answer_count } = mem::take(&mut self.tail);
        if !changes.is_empty() {
            self.push_part(Part::Change(changes.into()));
        }
        if answer_count > 0 {
            self.push_part(Part::Answers(answers.into(), answer_count));
        }
    }

    fn push_part(&mut self, part: Part) {
        if part.is_change() {
            self.change_bytes += part.size();
        }
        self.parts.push_back(part);
    }
}

impl Tail {
    fn size(&self) -> usize {
        self.changes.len() + self.answers.len()
    }
}

impl Part {
    pub fn is_change(&self) -> bool {
        matches!(self, Self::Change(_) | Self::Together(_))
    }

    fn fields(&self) -> &[Bytes] {
        match self {
            Self::Change(bytes) | Self::Snapshot(bytes) | Self::Answers(bytes, _) | Self::Notice(bytes) => {
                slice::from_ref(bytes)
            }
            Self::Together(fields) => fields,
        }
    }

    fn size(&self) -> usize {
        self.fields().iter().map(Bytes::len).sum()
    }
}

/// Spares an empty buffer its first few doublings.
fn with_room(buffer: &mut Vec<u8>) -> &mut Vec<u8> {
    buffer.reserve(256);
    buffer
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(outbox: &mut Outbox) -> (Vec<u8>, usize) {
        let (mut bytes, mut answers) = (Vec::new(), 0);
        while !outbox.is_empty() {
            let taken = outbox.take();
            bytes.extend(taken.fields.concat());
            answers += taken.answers;
        }
        (bytes, answers)
    }

    #[test]
    fn changes_keep_their_order_whatever_their_size_and_no_answer_overtakes_one() {
        let (mut outbox, large) = (Outbox::default(), Bytes::from(vec![b'B'; MESSAGE_BYTES]));
        outbox.share_change(&"a".into());
        outbox.write_answer(|buffer| buffer.push(b'1'));
        outbox.share_change(&large);
        outbox.write_change(|buffer| buffer.push(b'c'));
        outbox.write_answer(|buffer| buffer.push(b'2'));
        assert_eq!(drain(&mut outbox), ([&b"a1"[..], &large, b"c2"].concat(), 2));
    }

    #[test]
    fn small_changes_count_against_the_limit_and_dropping_them_keeps_the_answers() {
        let mut outbox = Outbox::default();
        outbox.write_answer(|buffer| buffer.push(b'1'));
        for _ in 0..(MAX_CHANGE_BYTES + 2 * MESSAGE_BYTES) / 100 {
            outbox.write_change(|buffer| buffer.extend([0; 100]));
        }
        outbox.write_answer(|buffer| buffer.push(b'2'));
        assert!(outbox.is_over_limit());
        outbox.drop_events();
        assert_eq!(drain(&mut outbox), (b"12".to_vec(), 2));
    }
}
