//! The level objects that one stream wants, and those that its client has.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
};

use bytes::Bytes;
use worldkeep_api::{
    routes::{Channel, MapId, RegionKey},
    v1::{self, event::Kind},
};
use worldkeep_world::{ids::PlayerId, space::RegionId};

use super::{
    MAX_OBJECT_RANGE,
    level::{Level, News},
    region_set::RegionSet,
};
use crate::hub::frames;

/// A step that is larger than this comes as snapshots: gRPC clients accept 4 MiB in a message.
const STEP_BYTES: usize = 2 << 20;

/// A reason to want the objects around a region.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Anchor {
    Player(PlayerId),
    Region(RegionKey),
}

#[derive(Default)]
pub struct View {
    /// Whether the client keeps the regions that leave.
    pub keeps: bool,
    /// With the range around each.
    pub(super) anchors: BTreeMap<Anchor, (RegionKey, u16)>,
    /// `sights` have not followed the anchors yet.
    pub(super) moved: bool,
    pub(super) sights: BTreeMap<MapId, Sight>,
    /// Snapshots that count as sent, and go out a little at a time. No other event of the layer may pass them.
    pub(super) queued: VecDeque<Bytes>,
    /// The last turn in which some went out.
    pub(super) turn: u64,
    /// The epoch and version that the client has of regions that it does not show.
    held: BTreeMap<RegionKey, (u64, u64)>,
}

/// The regions of one map.
#[derive(Default)]
pub struct Sight {
    centres: RegionSet,
    wanted: RegionSet,
    /// Those that the client has had, and has not been told to leave.
    shown: RegionSet,
    /// Those of them that are up to date, and get their changes.
    current: RegionSet,
}

impl Sight {
    pub fn is_complete(&self) -> bool {
        self.wanted == self.current
    }

    /// Nearest first: ring by ring around the centres.
    fn lacking(&self) -> impl Iterator<Item = RegionId> + use<> {
        let (mut lacking, mut reached) = (self.wanted.without(&self.current), self.centres.clone());
        (0..=MAX_OBJECT_RANGE).flat_map(move |_| {
            let farther = lacking.without(&reached);
            let ring = lacking.without(&farther);
            (lacking, reached) = (farther, reached.grown());
            ring.into_regions()
        })
    }
}

impl View {
    pub fn hold(&mut self, cursor: &v1::Cursor) {
        let objects = cursor.regions.iter().filter(|at| at.layer() == v1::Layer::Objects);
        self.held = objects.filter_map(|at| Some((RegionKey::of(at)?, (at.epoch, at.version)))).collect();
    }

    /// The client has forgotten everything.
    pub fn start_afresh(&mut self) {
        self.held.clear();
        self.queued.clear();
        for sight in self.sights.values_mut() {
            (sight.shown, sight.current) = Default::default();
        }
    }

    /// Makes the sights follow the anchors, and queues the word of each region that leaves.
    pub(super) fn refresh<'a>(&mut self, level_of: impl Fn(MapId) -> Option<&'a Level>) {
        for sight in self.sights.values_mut() {
            (sight.centres, sight.wanted) = Default::default();
        }
        for &(key, range) in self.anchors.values() {
            let sight = self.sights.entry(key.map).or_default();
            sight.centres.insert(key.region);
            sight.wanted.insert_around(key.region, range);
        }
        for (&map, sight) in &mut self.sights {
            for region in sight.shown.without(&sight.wanted).into_regions() {
                let key = RegionKey { map, region };
                let known =
                    level_of(map).filter(|_| sight.current.contains(region)).map(|level| level.at(region));
                self.held.extend(known.filter(|_| self.keeps).map(|at| (key, (at.epoch, at.version))));
                sight.shown.remove(region);
                sight.current.remove(region);
                let at = known.unwrap_or(Channel { key, layer: v1::Layer::Objects }.at(0, 0));
                self.queued.push_back(frames::event(Kind::RegionLeft(at)));
            }
        }
        self.sights.retain(|_, sight| !sight.wanted.is_empty());
    }

    /// Queues the nearest regions that the client lacks, until they pass `bytes`. While `patient`, it skips
    /// those that the client saw at a later version on another gateway.
    pub(super) fn queue_nearest(&mut self, map: MapId, level: &mut Level, mut bytes: usize, patient: bool) {
        for region in self.sights[&map].lacking() {
            let at = level.at(region);
            let held = self.held.get(&RegionKey { map, region });
            if patient && held.is_some_and(|&(epoch, version)| epoch > at.epoch || version > at.version) {
                continue;
            }
            let events = self.events_of(RegionKey { map, region }, level);
            self.mark_sent(RegionKey { map, region });
            bytes = bytes.saturating_sub(size(&events));
            self.queued.extend(events);
            if bytes == 0 {
                return;
            }
        }
    }

    /// The events of a revision, which must come in one message, and after all that is queued.
    pub(super) fn hear(&mut self, map: MapId, level: &mut Level, news: &News) -> Vec<Bytes> {
        self.doubt(map, &news.jumped);
        let Some(sight) = self.sights.get(&map) else { return Vec::new() };
        let changes =
            Vec::from_iter(news.changes.iter().filter(|(region, _)| sight.current.contains(*region)));
        // A region that was still to come is sent now, or the client would be without what moved there.
        let mut early = Vec::new();
        for &(from, to) in &news.crossings {
            if sight.current.contains(from) && sight.wanted.contains(to) && !sight.current.contains(to) {
                early.push(RegionKey { map, region: to });
            }
        }
        early.sort_unstable();
        early.dedup();
        let mut events: Vec<Bytes> = early.iter().flat_map(|&key| self.events_of(key, level)).collect();
        events.extend(changes.iter().map(|(_, event)| event.clone()));
        if size(&events) > STEP_BYTES {
            self.doubt(map, &Vec::from_iter(changes.iter().map(|(region, _)| *region)));
            return Vec::new();
        }
        early.into_iter().for_each(|key| self.mark_sent(key));
        events
    }

    /// What the client has of these regions is out of date. It goes on showing that until it has better.
    pub(super) fn doubt(&mut self, map: MapId, regions: &[RegionId]) {
        let Some(sight) = self.sights.get_mut(&map) else { return };
        for &region in regions {
            sight.current.remove(region);
            self.held.remove(&RegionKey { map, region });
        }
    }

    pub(super) fn take_queued(&mut self) -> VecDeque<Bytes> {
        mem::take(&mut self.queued)
    }

    fn events_of(&self, key: RegionKey, level: &mut Level) -> Vec<Bytes> {
        let at = level.at(key.region);
        match self.held.get(&key) == Some(&(at.epoch, at.version)) {
            true => vec![frames::event(Kind::RegionResumed(at))],
            false => level.snapshot(key.region).to_vec(),
        }
    }

    fn mark_sent(&mut self, key: RegionKey) {
        self.held.remove(&key);
        let sight = self.sights.get_mut(&key.map).expect("only a region in sight is sent");
        sight.shown.insert(key.region);
        sight.current.insert(key.region);
    }
}

fn size(events: &[Bytes]) -> usize {
    events.iter().map(Bytes::len).sum()
}
