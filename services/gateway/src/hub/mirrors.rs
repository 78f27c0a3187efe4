//! Copies of the regions that clients watch. A shard sends each change once per gateway, and the gateway
//! serves snapshots and fans changes out.

use std::{collections::BTreeSet, time::Duration};

use bytes::Bytes;
use prost::Message;
use rustc_hash::FxHashMap;
use worldkeep_api::{
    internal::command,
    routes::{Channel, LeaseId},
    v1::{self, event::Kind},
};

use super::{Hub, StreamId, contents::Contents, frames};

/// Changes that have gathered to this size do not wait for the tick.
const GATHER_BYTES: usize = 128 << 10;
/// A player who paces on a border does not make the shard send the same regions again.
const LINGER: Duration = Duration::from_secs(30);
/// How long a region that was just asked for holds up those behind it.
const SOON: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Mirrors {
    all: FxHashMap<Channel, Mirror>,
    unsubscribed: BTreeSet<Channel>,
    /// Those with gathered changes.
    changed: Vec<Channel>,
}

#[derive(Default)]
pub struct Mirror {
    pub version: u64,
    /// 0 until the first snapshot.
    pub epoch: u64,
    /// The streams that want it, whether they have it yet or not.
    pub watchers: usize,
    contents: Contents,
    source: Source,
    /// The pieces so far of a snapshot from the shard.
    arriving: Contents,
    /// Encoded events that `sending` has not had yet.
    gathered: Vec<u8>,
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
    pub fn is_live(&self) -> bool {
        matches!(self.source, Source::Live(_))
    }
}

impl Mirrors {
    pub fn contents(&self, channel: Channel) -> &Contents {
        &self.all[&channel].contents
    }

    pub fn readiness(&self, channel: Channel, now: Duration) -> Readiness {
        let mirror = &self.all[&channel];
        match mirror.source {
            Source::Live(_) => Readiness::At(mirror.version),
            _ if now < mirror.made_at + SOON => Readiness::Soon,
            _ => Readiness::Later,
        }
    }

    /// What brings a stream that holds version `held` up to date. Its changes follow from there.
    pub fn start_sending(&mut self, channel: Channel, stream: StreamId, held: Option<u64>) -> Vec<Bytes> {
        let mirror = self.all.get_mut(&channel).expect("a watched region has a mirror");
        assert!(mirror.gathered.is_empty(), "a stream would get changes that its snapshot has");
        mirror.sending.push(stream);
        if held == Some(mirror.version) {
            return vec![frames::event(Kind::RegionResumed(channel.at(mirror.version, mirror.epoch)))];
        }
        let snapshot = mirror
            .snapshot
            .take()
            .unwrap_or_else(|| mirror.contents.encode(channel.at(mirror.version, mirror.epoch)));
        mirror.snapshot.insert(snapshot).clone()
    }

    pub fn stop_sending(&mut self, channel: Channel, stream: StreamId) {
        if let Some(mirror) = self.all.get_mut(&channel) {
            mirror.sending.retain(|sending| *sending != stream);
        }
    }

    /// The mirror that a notice is about, if it is subscribed at that lease.
    fn at(&mut self, lease: LeaseId, at: &v1::RegionVersion) -> Option<(Channel, &mut Mirror)> {
        let channel = Channel::of(at)?;
        self.all
            .get_mut(&channel)
            .filter(|mirror| mirror.source.lease() == Some(lease))
            .map(|mirror| (channel, mirror))
    }

    fn lose(&mut self, channel: Channel) {
        self.all.get_mut(&channel).expect("only a mirror is lost").source = Source::None;
        self.unsubscribed.insert(channel);
    }
}

impl Hub {
    /// The mirror of a region, which is subscribed to if it is new.
    pub(super) fn need_mirror(&mut self, channel: Channel) -> &mut Mirror {
        if !self.mirrors.all.contains_key(&channel) {
            self.mirrors.all.insert(channel, Mirror { made_at: self.now, ..Default::default() });
            self.subscribe(channel);
        }
        let mirror = self.mirrors.all.get_mut(&channel).expect("it was just made");
        mirror.needed_at = self.now;
        mirror
    }

    pub(super) fn subscribe_mirrors(&mut self) {
        for channel in std::mem::take(&mut self.mirrors.unsubscribed) {
            self.subscribe(channel);
        }
    }

    fn subscribe(&mut self, channel: Channel) {
        let Some(lease) = self.reachable_holder(channel.key) else {
            self.mirrors.unsubscribed.insert(channel);
            return;
        };
        let mirror = self.mirrors.all.get_mut(&channel).expect("only a mirror subscribes");
        mirror.source = Source::Asked(lease);
        let known = channel.at(mirror.version, mirror.epoch);
        self.tell(lease, command::Kind::Subscribe(known));
    }

    pub(super) fn handle_region_change(&mut self, lease: LeaseId, encoded: &[u8]) {
        let Ok(change) = v1::RegionChange::decode(encoded) else { return };
        let at = change.at.unwrap_or_default();
        let live = |(_, mirror): &(_, &mut Mirror)| mirror.source == Source::Live(lease);
        let Some((channel, mirror)) = self.mirrors.at(lease, &at).filter(live) else { return };
        if at.version != mirror.version + 1 {
            return self.mirrors.lose(channel);
        }
        (mirror.version, mirror.snapshot) = (at.version, None);
        mirror.contents.apply(change);
        if mirror.sending.is_empty() {
            return;
        }
        let first = mirror.gathered.is_empty();
        frames::put_region_change(&mut mirror.gathered, encoded);
        if mirror.gathered.len() >= GATHER_BYTES {
            self.publish(channel);
        } else if first {
            self.mirrors.changed.push(channel);
        }
    }

    pub(super) fn handle_region_piece(&mut self, lease: LeaseId, piece: v1::RegionSnapshot) {
        let at = piece.at.unwrap_or_default();
        let Some((channel, mirror)) = self.mirrors.at(lease, &at) else { return };
        if piece.piece == 0 {
            mirror.arriving = Contents::default();
        }
        mirror.arriving.extend(piece.items, piece.entities);
        if piece.piece + 1 < piece.pieces {
            return;
        }
        self.publish(channel);
        let mirror = self.mirrors.all.get_mut(&channel).expect("publishing removes no mirror");
        mirror.contents = std::mem::take(&mut mirror.arriving);
        let previous = std::mem::replace(&mut mirror.version, at.version);
        (mirror.epoch, mirror.source, mirror.snapshot) = (at.epoch, Source::Live(lease), None);
        for stream in std::mem::take(&mut mirror.sending) {
            self.fall_behind(stream, channel, previous);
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
        if let Some((channel, _)) = self.mirrors.at(lease, &at) {
            self.mirrors.lose(channel);
        }
    }

    pub(super) fn lose_mirrors(&mut self, lease: LeaseId) {
        let lost = self.mirrors.all.iter().filter(|(_, mirror)| mirror.source.lease() == Some(lease));
        lost.map(|(&channel, _)| channel)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|channel| self.mirrors.lose(channel));
    }

    pub(super) fn publish_changes(&mut self) {
        for channel in std::mem::take(&mut self.mirrors.changed) {
            self.publish(channel);
        }
    }

    /// Hands a region's gathered changes to its streams, which share one copy.
    pub(super) fn publish(&mut self, channel: Channel) {
        let Some(mirror) = self.mirrors.all.get_mut(&channel).filter(|mirror| !mirror.gathered.is_empty())
        else {
            return;
        };
        let changes = Bytes::from(std::mem::take(&mut mirror.gathered));
        for stream in mirror.sending.clone() {
            self.push_region_changes(stream, &changes);
        }
    }

    pub(super) fn sweep_mirrors(&mut self) {
        let now = self.now;
        let unused =
            self.mirrors.all.extract_if(|_, mirror| mirror.watchers == 0 && mirror.needed_at + LINGER <= now);
        for (channel, source) in unused.map(|(channel, mirror)| (channel, mirror.source)).collect::<Vec<_>>()
        {
            self.mirrors.unsubscribed.remove(&channel);
            if let Some(lease) = source.lease() {
                self.tell(lease, command::Kind::Unsubscribe(channel.at(0, 0)));
            }
        }
    }
}
