//! The regions that a stream watches, and how it comes to have each.

use std::time::Duration;

use worldkeep_api::{
    routes::Channel,
    v1::{self, event::Kind},
};
use worldkeep_runtime::telemetry::metrics;
use worldkeep_world::ids::PlayerId;

use super::{Follow, Hub, StreamId, frames, mirrors::Readiness, objects::Anchor, outbox::Part};

/// How long to wait for this gateway to reach a version that a client saw on another.
const CURSOR_PATIENCE: Duration = Duration::from_secs(2);
const SNAPSHOTS_PER_POLL: usize = 64;

#[derive(Default)]
pub struct Interest {
    pub players: Vec<Follow>,
    pub regions: Vec<Channel>,
    pub cursor: Option<v1::Cursor>,
    /// Around `regions`; 0 for no level objects.
    pub object_range: u16,
    pub keeps_objects: bool,
}

impl Hub {
    pub fn watch(&mut self, id: StreamId, interest: Interest) {
        let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.is_open()) else { return };
        if let Some(cursor) = interest.cursor.filter(|cursor| cursor.timeline == self.routes.timeline) {
            stream.cursor =
                cursor.regions.iter().filter_map(|at| Some((Channel::of(at)?, at.version))).collect();
            stream.objects.hold(&cursor);
            stream.cursor_at = self.now;
        }
        stream.objects.keeps |= interest.keeps_objects;
        let new: Vec<Channel> =
            interest.regions.iter().copied().filter(|&channel| stream.named.insert(channel)).collect();
        new.into_iter().for_each(|channel| self.watch_region(id, channel));
        for Channel { key, .. } in interest.regions {
            self.set_anchor(id, Anchor::Region(key), key, interest.object_range);
        }
        interest.players.into_iter().for_each(|follow| self.follow(id, follow));
    }

    pub fn unwatch(&mut self, id: StreamId, players: &[PlayerId], regions: &[Channel]) {
        players.iter().for_each(|player| self.unfollow(id, player));
        for channel in regions {
            if self.streams.get_mut(&id).is_some_and(|stream| stream.named.remove(channel)) {
                self.unwatch_region(id, *channel);
                self.drop_anchor(id, &Anchor::Region(channel.key));
            }
        }
    }

    /// Drops a slow client's events, so that it costs bounded memory and delays nobody.
    pub(super) fn resynchronise(&mut self, id: StreamId) {
        tracing::debug!(stream = id, "a slow client is resynchronised");
        self.resyncs += 1;
        metrics::gateway::RESYNCS.add(1);
        let stream = self.stream(id);
        stream.outbox.drop_events();
        stream.outbox.push(Part::Notice(frames::event(Kind::Resync(v1::Resync {}))));
        stream.behind = true;
        stream.cursor.clear();
        stream.objects.start_afresh();
        stream.waiting = stream.reasons.keys().copied().collect();
        for channel in stream.waiting.clone() {
            self.mirrors.stop_sending(channel, id);
        }
    }

    /// Gives a client that has read everything the next regions that it lacks.
    pub(super) fn catch_up(&mut self, id: StreamId) {
        if std::mem::take(&mut self.stream(id).behind) {
            self.stream(id).follows.clone().iter().for_each(|player| self.refollow(id, player));
        }
        let now = self.now;
        let patient = now < self.stream(id).cursor_at + CURSOR_PATIENCE;
        let (mut index, mut sent) = (0, 0);
        while let Some(&channel) = self.stream(id).waiting.get(index).filter(|_| sent < SNAPSHOTS_PER_POLL) {
            let held = self.stream(id).cursor.get(&channel).copied();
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
        let lacks_objects = self.send_objects(id, patient);
        if lacks_objects || !self.stream(id).waiting.is_empty() {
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
}
