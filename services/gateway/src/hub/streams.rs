//! Clients' streams: what each watches, and what it has been sent.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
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
    Answer, Follow, Hub, frames,
    mirrors::Readiness,
    outbox::{Outbox, Part},
};

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
/// With this many requests unanswered, or answers unread, a stream is not read from.
const MAX_OPEN_REQUESTS: usize = 4096;
/// How long to wait for this gateway to reach a version that a client saw on another.
const CURSOR_PATIENCE: Duration = Duration::from_secs(2);
const MAX_STREAMS: usize = 1 << 16;
const SNAPSHOTS_PER_POLL: usize = 64;

pub type StreamId = u64;

pub struct StreamOwner {
    /// A player's stream ends with their session. A game server's goes on.
    pub is_player: bool,
    /// How long its token is still good for.
    pub lifetime: Duration,
}

#[derive(Default)]
pub struct Interest {
    pub players: Vec<Follow>,
    pub regions: Vec<Channel>,
    pub cursor: Option<v1::Cursor>,
}

pub struct Stream {
    pub owner: StreamOwner,
    pub follows: BTreeSet<PlayerId>,
    /// The regions that were asked for by name.
    named: BTreeSet<Channel>,
    /// How many reasons there are to watch each region.
    reasons: BTreeMap<Channel, usize>,
    /// Watched regions that the client lacks, in the order in which to send them.
    waiting: VecDeque<Channel>,
    /// The versions that the client holds of regions that it is not being sent yet.
    cursor: BTreeMap<Channel, u64>,
    cursor_at: Duration,
    outbox: Outbox,
    open_requests: usize,
    /// Events were dropped, and the players have not been asked for again yet.
    behind: bool,
    requests_ended: bool,
    /// Set once it has ended: the error, if any, to send after the outbox.
    end: Option<Option<Status>>,
    opened_at: Duration,
    next_heartbeat: Duration,
    writer: Option<Waker>,
    reader: Option<Waker>,
}

impl Stream {
    fn wake(&mut self) {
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
        if self.streams.len() >= MAX_STREAMS {
            return Err(self.overloaded("the gateway has as many streams as it allows"));
        }
        let id = self.next_serial();
        let stream = Stream {
            owner,
            follows: BTreeSet::new(),
            named: BTreeSet::new(),
            reasons: BTreeMap::new(),
            waiting: VecDeque::new(),
            cursor: BTreeMap::new(),
            cursor_at: self.now,
            outbox: Outbox::default(),
            open_requests: 0,
            behind: false,
            requests_ended: false,
            end: None,
            opened_at: self.now,
            next_heartbeat: self.now + HEARTBEAT_INTERVAL,
            writer: None,
            reader: None,
        };
        self.streams.insert(id, stream);
        self.send_heartbeat(id);
        Ok(id)
    }

    pub fn watch(&mut self, id: StreamId, interest: Interest) {
        let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.end.is_none()) else { return };
        if let Some(cursor) = interest.cursor.filter(|cursor| cursor.timeline == self.routes.timeline) {
            stream.cursor =
                cursor.regions.iter().filter_map(|at| Some((Channel::of(at)?, at.version))).collect();
            stream.cursor_at = self.now;
        }
        let new: Vec<Channel> =
            interest.regions.into_iter().filter(|&channel| stream.named.insert(channel)).collect();
        new.into_iter().for_each(|channel| self.watch_region(id, channel));
        interest.players.into_iter().for_each(|follow| self.follow(id, follow));
    }

    pub fn unwatch(&mut self, id: StreamId, players: &[PlayerId], regions: &[Channel]) {
        players.iter().for_each(|player| self.unfollow(id, player));
        for channel in regions {
            if self.streams.get_mut(&id).is_some_and(|stream| stream.named.remove(channel)) {
                self.unwatch_region(id, *channel);
            }
        }
    }

    pub fn is_open(&self, id: StreamId) -> bool {
        self.streams.get(&id).is_some_and(|stream| stream.end.is_none())
    }

    /// Whether the stream has room for more requests; false if it has ended.
    pub fn poll_room(&mut self, id: StreamId, context: &Context) -> Poll<bool> {
        match self.streams.get_mut(&id).filter(|stream| stream.end.is_none()) {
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
        let tagged = |tag, result| frames::result(v1::TaggedResult { tag, result: Some(result) });
        let frame = match (tag, answer) {
            (Some(tag), Ok(Answer::Acted(response))) => {
                tagged(tag, tagged_result::Result::Response(response))
            }
            (Some(tag), Err(status)) => tagged(tag, tagged_result::Result::Failure(status.into())),
            (None, Ok(Answer::Moved(refused))) if refused.refusal() != v1::Refusal::Unspecified => {
                frames::refused_move(refused)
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
        self.push(id, Part::Answer(frame));
    }

    /// Stops feeding a stream. The client still gets what is in its outbox, and then `error`.
    pub fn end_stream(&mut self, id: StreamId, error: Option<Status>) {
        let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.end.is_none()) else { return };
        stream.end = Some(error);
        stream.wake();
        stream.reader.take().into_iter().for_each(Waker::wake);
        let players: Vec<PlayerId> = stream.follows.iter().cloned().collect();
        let regions: Vec<Channel> = stream.named.iter().copied().collect();
        self.unwatch(id, &players, &regions);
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

    fn stream(&mut self, id: StreamId) -> &mut Stream {
        self.streams.get_mut(&id).expect("a stream is kept until its client is gone")
    }

    pub(super) fn push(&mut self, id: StreamId, part: Part) {
        let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.end.is_none()) else { return };
        if stream.behind && matches!(part, Part::Change(_)) {
            return;
        }
        stream.outbox.push(part);
        stream.wake();
        if stream.outbox.is_over_limit() {
            self.resynchronise(id);
        }
    }

    /// Drops a slow client's events, so that it costs bounded memory and delays nobody.
    fn resynchronise(&mut self, id: StreamId) {
        tracing::debug!(stream = id, "a slow client is resynchronised");
        self.resyncs += 1;
        let stream = self.stream(id);
        stream.outbox.drop_events();
        stream.outbox.push(Part::Notice(frames::event(Kind::Resync(v1::Resync {}))));
        stream.behind = true;
        stream.cursor.clear();
        stream.waiting = stream.reasons.keys().copied().collect();
        for channel in stream.waiting.clone() {
            self.mirrors.stop_sending(channel, id);
        }
    }

    /// Gives a client that has read everything the next regions that it lacks.
    fn catch_up(&mut self, id: StreamId) {
        if std::mem::take(&mut self.stream(id).behind) {
            self.stream(id).follows.clone().iter().for_each(|player| self.refollow(id, player));
        }
        let now = self.now;
        let (mut index, mut sent) = (0, 0);
        while let Some(&channel) = self.stream(id).waiting.get(index).filter(|_| sent < SNAPSHOTS_PER_POLL) {
            let stream = self.stream(id);
            let held = stream.cursor.get(&channel).copied();
            let patient = now < stream.cursor_at + CURSOR_PATIENCE;
            match self.mirrors.readiness(channel, now) {
                // Waiting a moment keeps the nearest region first.
                Readiness::Soon => break,
                Readiness::At(version) if !(patient && held > Some(version)) => {
                    self.publish(channel);
                    let parts = self.mirrors.start_sending(channel, id, held);
                    let stream = self.stream(id);
                    stream.waiting.remove(index);
                    stream.cursor.remove(&channel);
                    parts.into_iter().for_each(|bytes| stream.outbox.push(Part::Snapshot(bytes)));
                    sent += 1;
                }
                _ => index += 1,
            }
        }
        if !self.stream(id).waiting.is_empty() {
            self.hungry.insert(id);
        }
    }

    pub(super) fn wake_hungry_streams(&mut self) {
        for id in std::mem::take(&mut self.hungry) {
            self.stream(id).wake();
        }
    }

    /// A region's mirror has jumped from `version`, so the stream needs it whole again.
    pub(super) fn fall_behind(&mut self, id: StreamId, channel: Channel, version: u64) {
        let stream = self.stream(id);
        stream.cursor.insert(channel, version);
        stream.waiting.push_back(channel);
        stream.wake();
    }

    pub(super) fn watch_region(&mut self, id: StreamId, channel: Channel) {
        let stream = self.stream(id);
        let reasons = stream.reasons.entry(channel).or_default();
        *reasons += 1;
        if *reasons == 1 {
            stream.waiting.push_back(channel);
            stream.wake();
            self.need_mirror(channel).watchers += 1;
        }
    }

    pub(super) fn unwatch_region(&mut self, id: StreamId, channel: Channel) {
        let reasons = &mut self.stream(id).reasons;
        match reasons.get_mut(&channel).expect("only a watched region is left") {
            1 => drop(reasons.remove(&channel)),
            count => return *count -= 1,
        }
        // The client gets what happened while it was in range.
        self.publish(channel);
        let stream = self.stream(id);
        stream.waiting.retain(|waiting| *waiting != channel);
        stream.cursor.remove(&channel);
        self.mirrors.stop_sending(channel, id);
        let mirror = self.need_mirror(channel);
        mirror.watchers -= 1;
        let left = frames::event(Kind::RegionLeft(channel.at(mirror.version, mirror.epoch)));
        self.push(id, Part::Change(left));
    }

    /// Sends heartbeats, and ends streams whose tokens have expired.
    pub(super) fn sweep_streams(&mut self) {
        let now = self.now;
        let expired = |stream: &Stream| now.saturating_sub(stream.opened_at) >= stream.owner.lifetime;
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
        self.push(
            id,
            Part::Change(frames::event(Kind::Heartbeat(v1::Heartbeat { timeline: self.routes.timeline }))),
        );
    }
}
