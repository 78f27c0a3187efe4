//! Clients' streams: what each watches, and what it has been sent.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};

use tonic::{Code, Status};
use worldkeep_api::{
    Encoded,
    routes::Channel,
    v1::{self, event::Kind, tagged_result},
};
use worldkeep_world::ids::PlayerId;

use super::{
    Answer, Hub, frames,
    objects::View,
    outbox::{Outbox, Part},
    pacing::Turn,
};
use crate::revocations::{Credential, Revocations};

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
/// With this many requests unanswered, or answers unread, a stream is not read from.
const MAX_OPEN_REQUESTS: usize = 4096;
const MAX_STREAMS: usize = 1 << 16;

pub type StreamId = u64;

pub struct StreamOwner {
    /// A player's stream ends with their session. A game server's goes on.
    pub is_player: bool,
    /// How long its token is still good for.
    pub lifetime: Duration,
    pub credential: Option<Credential>,
}

pub struct Stream {
    pub owner: StreamOwner,
    pub follows: BTreeSet<PlayerId>,
    /// The regions that were asked for by name.
    pub(super) named: BTreeSet<Channel>,
    /// How many reasons there are to watch each region.
    pub(super) reasons: BTreeMap<Channel, usize>,
    /// Watched regions that the client lacks, in the order in which to send them.
    pub(super) waiting: VecDeque<Channel>,
    /// The versions that the client holds of regions that it is not being sent yet.
    pub(super) cursor: BTreeMap<Channel, u64>,
    pub(super) cursor_at: Duration,
    pub(super) objects: View,
    pub(super) outbox: Outbox,
    pub(super) open_requests: usize,
    /// When its last action was answered.
    pub(super) answered_at: Option<Duration>,
    /// Its place among the hub's `Watchers`, until it has been sent what it waits with.
    pub(super) turn: Option<Turn>,
    /// Events were dropped, and the players have not been asked for again yet.
    pub(super) behind: bool,
    requests_ended: bool,
    /// Set once it has ended: the error, if any, to send after the outbox.
    end: Option<Option<Status>>,
    /// When its token does.
    expires_at: Duration,
    next_heartbeat: Duration,
    writer: Option<Waker>,
    reader: Option<Waker>,
}

impl Stream {
    pub(super) fn is_open(&self) -> bool {
        self.end.is_none()
    }

    pub(super) fn wake(&mut self) {
        self.writer.take().into_iter().for_each(Waker::wake);
    }

    fn close_requests(&mut self, count: usize) {
        self.open_requests -= count;
        if self.open_requests < MAX_OPEN_REQUESTS {
            self.reader.take().into_iter().for_each(Waker::wake);
        }
    }

    /// The client has said all it will, has its answers, and watches nothing.
    fn is_spent(&self) -> bool {
        self.requests_ended && self.open_requests == 0 && self.follows.is_empty() && self.named.is_empty()
    }
}

impl Hub {
    pub fn open_stream(&mut self, owner: StreamOwner) -> Result<StreamId, Status> {
        self.revocations.check(owner.credential.as_ref())?;
        if self.streams.len() >= MAX_STREAMS {
            return Err(self.overloaded("the gateway has as many streams as it allows"));
        }
        let id = self.next_serial();
        let stream = Stream {
            expires_at: self.now.saturating_add(owner.lifetime),
            owner,
            follows: BTreeSet::new(),
            named: BTreeSet::new(),
            reasons: BTreeMap::new(),
            waiting: VecDeque::new(),
            cursor: BTreeMap::new(),
            cursor_at: self.now,
            objects: View::default(),
            outbox: Outbox::default(),
            open_requests: 0,
            answered_at: None,
            turn: None,
            behind: false,
            requests_ended: false,
            end: None,
            next_heartbeat: self.now + HEARTBEAT_INTERVAL,
            writer: None,
            reader: None,
        };
        self.streams.insert(id, stream);
        self.send_heartbeat(id);
        Ok(id)
    }

    /// The client has shown a new token.
    pub fn renew_stream(&mut self, id: StreamId, owner: StreamOwner) {
        self.stream(id).expires_at = self.now.saturating_add(owner.lifetime);
        self.stream(id).owner = owner;
        self.send_heartbeat(id);
    }

    /// Ends the streams whose tokens are revoked.
    pub fn handle_revocations(&mut self, revocations: Arc<Revocations>) {
        let refusal = |(&id, stream): (&StreamId, &Stream)| {
            Some((id, revocations.check(stream.owner.credential.as_ref()).err()?))
        };
        for (id, status) in self.streams.iter().filter_map(refusal).collect::<Vec<_>>() {
            self.end_stream(id, Some(status));
        }
        self.revocations = revocations;
    }

    pub fn is_open(&self, id: StreamId) -> bool {
        self.streams.get(&id).is_some_and(|stream| stream.is_open())
    }

    /// Whether the stream has room for more requests; false if it has ended.
    pub fn poll_room(&mut self, id: StreamId, context: &Context) -> Poll<bool> {
        match self.streams.get_mut(&id).filter(|stream| stream.is_open()) {
            Some(stream) if stream.open_requests >= MAX_OPEN_REQUESTS => {
                stream.reader = Some(context.waker().clone());
                Poll::Pending
            }
            stream => Poll::Ready(stream.is_some()),
        }
    }

    /// Each of them must lead to one `answer_on_stream`.
    pub fn expect_answers(&mut self, id: StreamId, count: usize) {
        if let Some(stream) = self.streams.get_mut(&id) {
            stream.open_requests += count;
        }
    }

    pub fn handle_requests_ended(&mut self, id: StreamId) {
        if let Some(stream) = self.streams.get_mut(&id) {
            stream.requests_ended = true;
            stream.wake();
        }
    }

    pub fn answer_on_stream(&mut self, id: StreamId, tag: Option<u64>, answer: Result<Answer, Status>) {
        let result = match (tag, answer) {
            (Some(_), Ok(Answer::Acted(response))) => tagged_result::Result::Response(response),
            (Some(_), Err(status)) => tagged_result::Result::Failure(status.into()),
            (None, Ok(Answer::Moved(refused))) if refused.refusal() != v1::Refusal::Unspecified => {
                return self.write_answer(id, |buffer| frames::put_refused_move(buffer, &refused));
            }
            (None, Err(status)) if status.code() == Code::NotFound => {
                return self.end_stream(id, Some(status));
            }
            // A move that was accepted needs no answer, and one that was lost is replaced by the next.
            _ => {
                if let Some(stream) = self.streams.get_mut(&id) {
                    stream.close_requests(1);
                    if stream.is_spent() {
                        stream.wake();
                    }
                }
                return;
            }
        };
        let result = v1::TaggedResult { tag: tag.unwrap_or_default(), result: Some(result) };
        self.write_answer(id, |buffer| frames::put_result(buffer, &result));
    }

    fn write_answer(&mut self, id: StreamId, write: impl FnOnce(&mut Vec<u8>)) {
        let now = self.now;
        self.feed(id, false, |stream| {
            stream.outbox.write_answer(write);
            stream.answered_at = Some(now);
            stream.wake();
        });
    }

    /// Stops feeding a stream. The client still gets what is in its outbox, and then `error`.
    pub fn end_stream(&mut self, id: StreamId, error: Option<Status>) {
        let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.is_open()) else { return };
        stream.end = Some(error);
        stream.wake();
        stream.reader.take().into_iter().for_each(Waker::wake);
        let players: Vec<PlayerId> = stream.follows.iter().cloned().collect();
        let regions: Vec<Channel> = stream.named.iter().copied().collect();
        self.unwatch(id, &players, &regions);
        self.end_objects(id);
    }

    /// The client is gone.
    pub fn close_stream(&mut self, id: StreamId) {
        self.end_stream(id, None);
        self.streams.remove(&id);
        self.hungry.remove(&id);
    }

    pub fn poll_stream(&mut self, id: StreamId, context: &Context) -> Poll<Option<Result<Encoded, Status>>> {
        if self.streams[&id].outbox.is_empty() {
            self.catch_up(id);
        }
        let stream = self.stream(id);
        let taken = stream.outbox.take();
        stream.turn = None;
        stream.close_requests(taken.answers);
        if !taken.fields.is_empty() {
            return Poll::Ready(Some(Ok(Encoded(taken.fields))));
        }
        if stream.end.is_some() || stream.is_spent() {
            return Poll::Ready(stream.end.as_mut().and_then(Option::take).map(Err));
        }
        stream.writer = Some(context.waker().clone());
        Poll::Pending
    }

    pub(super) fn stream(&mut self, id: StreamId) -> &mut Stream {
        self.streams.get_mut(&id).expect("a stream is kept until its client is gone")
    }

    pub(super) fn push(&mut self, id: StreamId, part: Part) {
        self.feed(id, part.is_change(), |stream| {
            stream.outbox.push(part);
            stream.wake();
        });
    }

    pub(super) fn push_player_change(&mut self, id: StreamId, change: &[u8]) {
        self.feed(id, true, |stream| {
            stream.outbox.write_change(|buffer| frames::put_player_change(buffer, change));
            stream.wake();
        });
    }

    pub(super) fn feed(&mut self, id: StreamId, is_change: bool, fill: impl FnOnce(&mut Stream)) {
        let takes_it = |stream: &&mut Stream| stream.is_open() && !(stream.behind && is_change);
        let Some(stream) = self.streams.get_mut(&id).filter(takes_it) else { return };
        fill(stream);
        if stream.outbox.is_over_limit() {
            self.resynchronise(id);
        }
    }

    /// Sends heartbeats, and ends streams whose tokens have expired.
    pub(super) fn sweep_streams(&mut self) {
        let now = self.now;
        let expired = |stream: &Stream| stream.expires_at <= now;
        let due = self.streams.iter().filter(|(_, stream)| stream.next_heartbeat <= now || expired(stream));
        for (id, expired) in due.map(|(&id, stream)| (id, expired(stream))).collect::<Vec<_>>() {
            if expired {
                self.end_stream(
                    id,
                    Some(Status::unauthenticated("the token has expired: resume with a new one")),
                );
            } else {
                self.stream(id).next_heartbeat += HEARTBEAT_INTERVAL;
                self.send_heartbeat(id);
            }
        }
    }

    fn send_heartbeat(&mut self, id: StreamId) {
        let seconds = self.streams[&id].expires_at.saturating_sub(self.now).as_secs();
        let heartbeat = v1::Heartbeat {
            timeline: self.routes.timeline,
            token_seconds: seconds.try_into().unwrap_or(u32::MAX),
        };
        self.push(id, Part::Change(frames::event(Kind::Heartbeat(heartbeat))));
    }
}
