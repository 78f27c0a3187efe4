//! What waits to be sent to one client. Its bytes are shared with the other clients that get them.

use std::{collections::VecDeque, slice};

use bytes::Bytes;

/// A client that is this far behind on changes is resynchronised instead.
const MAX_CHANGE_BYTES: usize = 4 << 20;
/// Well below the 4 MiB that gRPC clients accept by default.
const MESSAGE_BYTES: usize = 1 << 20;

pub enum Part {
    /// Comes whether the client reads or not, so it counts against the limit.
    Change(Bytes),
    /// Changes that the client must get in one message.
    Together(Vec<Bytes>),
    /// Made only when the client has read everything else.
    Snapshot(Bytes),
    /// The answer to a request, of which a stream has a bounded number.
    Answer(Bytes),
    /// Something that no snapshot would make up for.
    Notice(Bytes),
}

#[derive(Default)]
pub struct Outbox {
    parts: VecDeque<Part>,
    change_bytes: usize,
}

/// One message's worth.
#[derive(Default)]
pub struct Taken {
    pub fields: Vec<Bytes>,
    pub answers: usize,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn is_over_limit(&self) -> bool {
        self.change_bytes > MAX_CHANGE_BYTES
    }

    pub fn push(&mut self, part: Part) {
        if part.is_change() {
            self.change_bytes += part.size();
        }
        self.parts.push_back(part);
    }

    /// Drops what fresh snapshots will replace.
    pub fn drop_events(&mut self) {
        self.parts.retain(|part| matches!(part, Part::Answer(_) | Part::Notice(_)));
        self.change_bytes = 0;
    }

    pub fn take(&mut self) -> Taken {
        let (mut taken, mut size) = (Taken::default(), 0);
        while let Some(part) =
            self.parts.pop_front_if(|next| size == 0 || size + next.size() <= MESSAGE_BYTES)
        {
            size += part.size();
            match &part {
                Part::Change(_) | Part::Together(_) => self.change_bytes -= part.size(),
                Part::Answer(_) => taken.answers += 1,
                Part::Snapshot(_) | Part::Notice(_) => {}
            }
            taken.fields.extend_from_slice(part.fields());
        }
        taken
    }
}

impl Part {
    pub fn is_change(&self) -> bool {
        matches!(self, Self::Change(_) | Self::Together(_))
    }

    fn fields(&self) -> &[Bytes] {
        match self {
            Self::Change(bytes) | Self::Snapshot(bytes) | Self::Answer(bytes) | Self::Notice(bytes) => {
                slice::from_ref(bytes)
            }
            Self::Together(fields) => fields,
        }
    }

    fn size(&self) -> usize {
        self.fields().iter().map(Bytes::len).sum()
    }
}
