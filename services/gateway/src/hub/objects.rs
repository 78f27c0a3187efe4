//! Level objects, the layer that comes from persistence. A map is followed while a stream wants some.

mod level;
mod region_set;
#[cfg(test)]
mod tests;
mod view;

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    mem,
    task::{Context, Poll, Waker},
    time::Duration,
};

use tokio::sync::oneshot;
use worldkeep_api::routes::{MapId, RegionKey};
use worldkeep_world::space::RegionId;

pub use self::{
    level::{Level, Revision},
    view::{Anchor, View},
};
use super::{Hub, StreamId, outbox::Part};

/// As far as skybox copies are seen.
pub const MAX_OBJECT_RANGE: u16 = 16;
/// What a stream is sent of its first view in one tick, so that its other events are never far behind.
const BYTES_PER_TURN: usize = 128 << 10;
/// A client that reconnects does not make the gateway load the map again.
const LINGER: Duration = Duration::from_secs(30);

/// The hub's request for one map's objects: first all of them, and then each revision.
pub struct Feed {
    pub id: u64,
    pub map: MapId,
    /// Closes when the hub has no more use for it.
    pub wanted: oneshot::Receiver<Infallible>,
}

#[derive(Default)]
pub struct Levels {
    followed: BTreeMap<MapId, Followed>,
    /// Counts ticks.
    turn: u64,
    feeder: Option<Waker>,
}

#[derive(Default)]
struct Followed {
    /// An older feed's serves until the present one has loaded.
    level: Option<Level>,
    source: Option<Source>,
    watchers: BTreeSet<StreamId>,
    needed_at: Duration,
}

struct Source {
    feed: u64,
    content_version: u64,
    _wanted: oneshot::Sender<Infallible>,
}

impl Levels {
    pub fn next_turn(&mut self) {
        self.turn += 1;
    }

    pub fn forget(&mut self) {
        self.followed.clear();
    }

    /// The map has ended, so there is nothing more to hear of it.
    pub fn stop_feeding(&mut self, map: MapId) {
        if let Some(followed) = self.followed.get_mut(&map) {
            followed.source = None;
        }
    }

    pub fn sweep(&mut self, now: Duration) {
        self.followed.retain(|_, followed| {
            if !followed.watchers.is_empty() {
                followed.needed_at = now;
            }
            now < followed.needed_at + LINGER
        });
    }

    fn fed_by(&mut self, feed: u64) -> Option<(MapId, &mut Followed)> {
        let is_fed = |followed: &Followed| followed.source.as_ref().is_some_and(|source| source.feed == feed);
        self.followed
            .iter_mut()
            .find(|(_, followed)| is_fed(followed))
            .map(|(&map, followed)| (map, followed))
    }
}

impl Hub {
    /// The next map that is wanted and has no feed, or whose catalogue has changed.
    pub fn poll_feed(&mut self, context: &Context) -> Poll<Feed> {
        for (map, followed) in &mut self.levels.followed {
            let Some(route) = self.routes.maps.get(map) else { continue };
            let content_version = route.info.content_version;
            if followed.source.as_ref().is_none_or(|source| source.content_version != content_version) {
                self.serial += 1;
                let (sender, wanted) = oneshot::channel();
                followed.source = Some(Source { feed: self.serial, content_version, _wanted: sender });
                return Poll::Ready(Feed { id: self.serial, map: *map, wanted });
            }
        }
        self.levels.feeder = Some(context.waker().clone());
        Poll::Pending
    }

    /// Returns the copy that this replaces, which is better freed outside the lock.
    pub fn handle_level(&mut self, feed: u64, level: Level) -> Option<Level> {
        let Some((map, followed)) = self.levels.fed_by(feed) else { return Some(level) };
        if let Some(old) = &followed.level {
            let changed: Vec<_> =
                RegionId::all().filter(|&region| !old.agrees_with(&level, region)).collect();
            for id in &followed.watchers {
                let stream = self.streams.get_mut(id).expect("a stream that ends stops watching");
                stream.objects.doubt(map, &changed);
                self.hungry.insert(*id);
            }
        }
        let old = followed.level.replace(level);
        self.wake_hungry_streams();
        old
    }

    pub fn handle_revision(&mut self, feed: u64, revision: Revision) {
        let Some((map, Followed { level: Some(level), watchers, .. })) = self.levels.fed_by(feed) else {
            return;
        };
        let (news, mut heard) = (level.apply(revision), Vec::new());
        for &id in watchers.iter() {
            let stream = self.streams.get_mut(&id).expect("a stream that ends stops watching");
            let events = stream.objects.hear(map, level, &news);
            if !events.is_empty() {
                stream
                    .objects
                    .take_queued()
                    .into_iter()
                    .for_each(|event| stream.outbox.push(Part::Snapshot(event)));
                heard.push((id, events));
            }
            if !stream.objects.sights[&map].is_complete() {
                self.hungry.insert(id);
            }
        }
        heard.into_iter().for_each(|(id, events)| self.push(id, Part::Together(events)));
    }

    /// A map or its catalogue may be new.
    pub(super) fn feed_levels(&mut self) {
        self.levels.feeder.take().into_iter().for_each(Waker::wake);
    }

    pub(super) fn set_anchor(&mut self, id: StreamId, anchor: Anchor, centre: RegionKey, range: u16) {
        if range == 0 {
            return self.drop_anchor(id, &anchor);
        }
        if let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.is_open()) {
            stream.objects.anchors.insert(anchor, (centre, range));
            stream.objects.moved = true;
            stream.wake();
        }
    }

    pub(super) fn drop_anchor(&mut self, id: StreamId, anchor: &Anchor) {
        if let Some(stream) = self.streams.get_mut(&id)
            && stream.objects.anchors.remove(anchor).is_some()
        {
            stream.objects.moved = true;
            stream.wake();
        }
    }

    pub(super) fn end_objects(&mut self, id: StreamId) {
        for map in mem::take(&mut self.stream(id).objects).sights.keys() {
            self.levels.followed.get_mut(map).expect("a map in sight is followed").watchers.remove(&id);
        }
    }

    /// Gives a client that has read everything this tick's share of what it lacks. Says whether more remains.
    pub(super) fn send_objects(&mut self, id: StreamId, patient: bool) -> bool {
        if mem::take(&mut self.stream(id).objects.moved) {
            self.refresh_view(id);
        }
        let stream = self.streams.get_mut(&id).expect("a stream is kept until its client is gone");
        let view = &mut stream.objects;
        if view.turn != self.levels.turn {
            let lacking = view.sights.iter().filter(|(_, sight)| !sight.is_complete());
            for map in Vec::from_iter(lacking.map(|(&map, _)| map)) {
                let level = self.levels.followed.get_mut(&map).and_then(|followed| followed.level.as_mut());
                if let Some(level) = level.filter(|_| view.queued.is_empty()) {
                    view.queue_nearest(map, level, BYTES_PER_TURN, patient);
                }
            }
            let mut bytes = 0;
            while let Some(event) = view.queued.pop_front_if(|_| bytes < BYTES_PER_TURN) {
                (bytes, view.turn) = (bytes + event.len(), self.levels.turn);
                stream.outbox.push(Part::Snapshot(event));
            }
        }
        !view.queued.is_empty() || view.sights.values().any(|sight| !sight.is_complete())
    }

    fn refresh_view(&mut self, id: StreamId) {
        let view = &mut self.streams.get_mut(&id).expect("a stream is kept until its client is gone").objects;
        let followed = &mut self.levels.followed;
        for map in view.sights.keys() {
            followed.get_mut(map).expect("a map in sight is followed").watchers.remove(&id);
        }
        view.refresh(|map| followed.get(&map)?.level.as_ref());
        let known = followed.len();
        for &map in view.sights.keys() {
            let followed = followed.entry(map).or_default();
            followed.watchers.insert(id);
            followed.needed_at = self.now;
        }
        if followed.len() != known {
            self.feed_levels();
        }
    }
}
