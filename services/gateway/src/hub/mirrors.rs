//! Copies of the regions that clients watch. A shard sends each change once per gateway, and the gateway
//! serves snapshots and fans changes out.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::{Bytes, BytesMut};
use prost::Message;
use worldkeep_api::{
    internal::command,
    routes::{LeaseId, RegionKey},
    v1::{self, event::Kind},
};

use super::{Hub, StreamId, frames, outbox::Part};

const ITEMS_PER_PIECE: usize = 256;
/// Changes that have gathered to this size do not wait for the tick.
const GATHER_BYTES: usize = 128 << 10;
/// A player who paces on a border does not make the shard send the same regions again.
const LINGER: Duration = Duration::from_secs(30);
/// How long a region that was just asked for holds up those behind it.
const SOON: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Mirrors {
    all: BTreeMap<RegionKey, Mirror>,
    unsubscribed: BTreeSet<RegionKey>,
    /// Those with gathered changes.
    changed: Vec<RegionKey>,
}

#[derive(Default)]
pub struct Mirror {
    pub version: u64,
    /// 0 until the first snapshot.
    pub epoch: u64,
    /// The streams that want it, whether they have it yet or not.
    pub watchers: usize,
    items: BTreeMap<u64, v1::GroundItem>,
    source: Source,
    /// The pieces so far of a snapshot from the shard.
    arriving: Vec<v1::GroundItem>,
    /// Encoded events that `sending` has not had yet.
    gathered: BytesMut,
    /// The streams that have it, and get its changes.
    sending: Vec<StreamId>,
    /// The encoded snapshot of `version`, once a stream has needed it.
    snapshot: Option<Vec<Bytes>>,
    made_at: Duration,
    needed_at: Duration,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Source {
    #[default]
    None,
    Asked(LeaseId),
    Live(LeaseId),
}

impl Source {
    fn lease(self) -> Option<LeaseId> {
        match self {
            Self::None => None,
            Self::Asked(lease) | Self::Live(lease) => Some(lease),
        }
    }
}

pub enum Readiness {
    At(u64),
    Soon,
    Later,
}

impl Mirror {
    /// The items, if they are current.
    pub fn items(&self) -> Option<impl Iterator<Item = &v1::GroundItem>> {
        matches!(self.source, Source::Live(_)).then(|| self.items.values())
    }

    fn insert(&mut self, mut ground: v1::GroundItem) {
        if let Some(item) = &mut ground.item {
            // A slice of the link's buffer would keep all of that alive.
            item.state = Bytes::copy_from_slice(&item.state);
            self.items.insert(item.id, ground);
        }
    }

    fn encode_snapshot(&self, key: RegionKey) -> Vec<Bytes> {
        let (at, mut items) = (Some(key.at(self.version, self.epoch)), self.items.values().cloned());
        let pieces = self.items.len().div_ceil(ITEMS_PER_PIECE).max(1) as u32;
        let piece = |piece| v1::RegionSnapshot {
            at,
            piece,
            pieces,
            items: items.by_ref().take(ITEMS_PER_PIECE).collect(),
        };
        (0..pieces).map(piece).map(|piece| frames::event(Kind::RegionSnapshot(piece))).collect()
    }
}

impl Mirrors {
    pub fn readiness(&self, key: RegionKey, now: Duration) -> Readiness {
        let mirror = &self.all[&key];
        match mirror.source {
            Source::Live(_) => Readiness::At(mirror.version),
            _ if now < mirror.made_at + SOON => Readiness::Soon,
            _ => Readiness::Later,
        }
    }

    /// What brings a stream that holds version `held` up to date. Its changes follow from there.
    pub fn start_sending(&mut self, key: RegionKey, stream: StreamId, held: Option<u64>) -> Vec<Bytes> {
        let mirror = self.all.get_mut(&key).expect("a watched region has a mirror");
        assert!(mirror.gathered.is_empty(), "a stream would get changes that its snapshot has");
        mirror.sending.push(stream);
        if held == Some(mirror.version) {
            return vec![frames::event(Kind::RegionResumed(key.at(mirror.version, mirror.epoch)))];
        }
        let snapshot = mirror.snapshot.take().unwrap_or_else(|| mirror.encode_snapshot(key));
        mirror.snapshot.insert(snapshot).clone()
    }

    pub fn stop_sending(&mut self, key: RegionKey, stream: StreamId) {
        if let Some(mirror) = self.all.get_mut(&key) {
            mirror.sending.retain(|sending| *sending != stream);
        }
    }

    /// The mirror that a notice is about, if it is subscribed at that lease.
    fn at(&mut self, lease: LeaseId, at: &v1::RegionVersion) -> Option<(RegionKey, &mut Mirror)> {
        let key = RegionKey::of(at)?;
        self.all
            .get_mut(&key)
            .filter(|mirror| mirror.source.lease() == Some(lease))
            .map(|mirror| (key, mirror))
    }

    fn lose(&mut self, key: RegionKey) {
        self.all.get_mut(&key).expect("only a mirror is lost").source = Source::None;
        self.unsubscribed.insert(key);
    }
}

impl Hub {
    /// The mirror of a region, which is subscribed to if it is new.
    pub(super) fn need_mirror(&mut self, key: RegionKey) -> &mut Mirror {
        if !self.mirrors.all.contains_key(&key) {
            self.mirrors.all.insert(key, Mirror { made_at: self.now, ..Default::default() });
            self.subscribe(key);
        }
        let mirror = self.mirrors.all.get_mut(&key).expect("it was just made");
        mirror.needed_at = self.now;
        mirror
    }

    pub(super) fn subscribe_mirrors(&mut self) {
        for key in std::mem::take(&mut self.mirrors.unsubscribed) {
            self.subscribe(key);
        }
    }

    fn subscribe(&mut self, key: RegionKey) {
        let Some(lease) = self.reachable_holder(key) else {
            self.mirrors.unsubscribed.insert(key);
            return;
        };
        let mirror = self.mirrors.all.get_mut(&key).expect("only a mirror subscribes");
        mirror.source = Source::Asked(lease);
        let known = key.at(mirror.version, mirror.epoch);
        self.tell(lease, command::Kind::Subscribe(known));
    }

    pub(super) fn handle_region_change(&mut self, lease: LeaseId, encoded: Bytes) {
        let Ok(change) = v1::RegionChange::decode(encoded.clone()) else { return };
        let at = change.at.unwrap_or_default();
        let live = |(_, mirror): &(_, &mut Mirror)| mirror.source == Source::Live(lease);
        let Some((key, mirror)) = self.mirrors.at(lease, &at).filter(live) else { return };
        if at.version != mirror.version + 1 {
            return self.mirrors.lose(key);
        }
        (mirror.version, mirror.snapshot) = (at.version, None);
        if change.cleared {
            mirror.items.clear();
        }
        for removed in change.removed {
            mirror.items.remove(&removed.item);
        }
        change.added.into_iter().filter_map(|added| added.item).for_each(|item| mirror.insert(item));
        if mirror.sending.is_empty() {
            return;
        }
        let first = mirror.gathered.is_empty();
        frames::put_region_change(&mut mirror.gathered, &encoded);
        if mirror.gathered.len() >= GATHER_BYTES {
            self.publish(key);
        } else if first {
            self.mirrors.changed.push(key);
        }
    }

    pub(super) fn handle_region_piece(&mut self, lease: LeaseId, piece: v1::RegionSnapshot) {
        let at = piece.at.unwrap_or_default();
        let Some((key, mirror)) = self.mirrors.at(lease, &at) else { return };
        if piece.piece == 0 {
            mirror.arriving.clear();
        }
        mirror.arriving.extend(piece.items);
        if piece.piece + 1 < piece.pieces {
            return;
        }
        self.publish(key);
        let mirror = self.mirrors.all.get_mut(&key).expect("publishing removes no mirror");
        mirror.items.clear();
        std::mem::take(&mut mirror.arriving).into_iter().for_each(|item| mirror.insert(item));
        let previous = std::mem::replace(&mut mirror.version, at.version);
        (mirror.epoch, mirror.source, mirror.snapshot) = (at.epoch, Source::Live(lease), None);
        for stream in std::mem::take(&mut mirror.sending) {
            self.fall_behind(stream, key, previous);
        }
        self.wake_hungry_streams();
    }

    pub(super) fn handle_region_current(&mut self, lease: LeaseId, at: v1::RegionVersion) {
        if let Some((_, mirror)) = self
            .mirrors
            .at(lease, &at)
            .filter(|(_, mirror)| mirror.epoch != 0 && mirror.version == at.version)
        {
            (mirror.epoch, mirror.source, mirror.snapshot) = (at.epoch, Source::Live(lease), None);
        }
    }

    pub(super) fn handle_region_gone(&mut self, lease: LeaseId, at: v1::RegionVersion) {
        if let Some((key, _)) = self.mirrors.at(lease, &at) {
            self.mirrors.lose(key);
        }
    }

    pub(super) fn lose_mirrors(&mut self, lease: LeaseId) {
        let lost = self.mirrors.all.iter().filter(|(_, mirror)| mirror.source.lease() == Some(lease));
        lost.map(|(&key, _)| key).collect::<Vec<_>>().into_iter().for_each(|key| self.mirrors.lose(key));
    }

    pub(super) fn publish_changes(&mut self) {
        for key in std::mem::take(&mut self.mirrors.changed) {
            self.publish(key);
        }
    }

    /// Hands a region's gathered changes to its streams, which share one copy.
    pub(super) fn publish(&mut self, key: RegionKey) {
        let Some(mirror) = self.mirrors.all.get_mut(&key).filter(|mirror| !mirror.gathered.is_empty()) else {
            return;
        };
        let changes = std::mem::take(&mut mirror.gathered).freeze();
        for stream in mirror.sending.clone() {
            self.push(stream, Part::Change(changes.clone()));
        }
    }

    pub(super) fn sweep_mirrors(&mut self) {
        let now = self.now;
        let unused = self
            .mirrors
            .all
            .extract_if(.., |_, mirror| mirror.watchers == 0 && mirror.needed_at + LINGER <= now);
        for (key, source) in unused.map(|(key, mirror)| (key, mirror.source)).collect::<Vec<_>>() {
            self.mirrors.unsubscribed.remove(&key);
            if let Some(lease) = source.lease() {
                self.tell(lease, command::Kind::Unsubscribe(key.at(0, 0)));
            }
        }
    }
}
