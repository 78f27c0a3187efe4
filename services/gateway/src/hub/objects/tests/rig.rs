//! A hub, a stand-in for the store that feeds it, and clients that read it into mirrors.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};

use prost::Message;
use worldkeep_api::{
    internal,
    routes::{Channel, RegionKey},
    v1::{self, event::Kind},
};
use worldkeep_client::Mirror;
use worldkeep_world::space::RegionId;

use crate::hub::{Feed, Hub, Interest, Level, Limits, Revision, StreamId, StreamOwner};

pub const MAP: u32 = 1;

pub fn region(x: u32, z: u32) -> RegionId {
    RegionId::new(x, z).unwrap()
}

pub struct Rig {
    pub hub: Hub,
    pub feed: Option<Feed>,
    pub rows: BTreeMap<u64, internal::ObjectRow>,
    pub versions: BTreeMap<u32, u64>,
    revision: u64,
    content_version: u64,
    now: Duration,
}

pub struct Viewer {
    pub id: StreamId,
    pub mirror: Mirror,
    centre: Option<RegionId>,
}

impl Rig {
    pub fn new() -> Self {
        let hub = Hub::new(1, Limits { rate_scale: 1.0, max_speed: 1.0 });
        let (rows, versions) = Default::default();
        let mut rig =
            Self { hub, feed: None, rows, versions, revision: 1, content_version: 0, now: Duration::ZERO };
        rig.route(1, 1);
        rig
    }

    pub fn route(&mut self, timeline: u64, content_version: u64) {
        self.content_version = content_version;
        let map = Some(v1::MapInfo { id: MAP, name: "map".into(), content_version, home_map_id: 0 });
        let maps = vec![internal::MapRoute { map, ..Default::default() }];
        let routes = internal::Routes { version: 1, timeline, maps, ..Default::default() };
        self.hub.handle_routes(Arc::new(routes.into()));
    }

    /// One revision, which puts each object in a region or removes it.
    pub fn step(&mut self, edits: impl IntoIterator<Item = (u64, Option<RegionId>)>) {
        self.step_as(false, edits);
    }

    pub fn step_as(&mut self, dormant: bool, edits: impl IntoIterator<Item = (u64, Option<RegionId>)>) {
        self.revision += 1;
        let (mut change, mut touched) = (internal::ObjectChange::default(), BTreeSet::new());
        for (id, to) in BTreeMap::from_iter(edits) {
            touched.extend(self.rows.remove(&id).map(|row| row.region));
            let Some(to) = to else {
                change.removed.push(id);
                continue;
            };
            let asset = Some(v1::ObjectAsset { guid: "a".repeat(100), ..Default::default() });
            let object = Some(v1::LevelObject { id, version: self.revision, asset, ..Default::default() });
            let row = internal::ObjectRow { object, region: to.index(), dormant, ..Default::default() };
            touched.insert(row.region);
            change.rows.push(row.clone());
            self.rows.insert(id, row);
        }
        for region in touched {
            let version = *self.versions.entry(region).and_modify(|version| *version += 1).or_insert(1);
            change.regions.push(internal::ObjectRegion { region, version });
        }
        if let Some(feed) = &self.feed {
            self.hub.handle_revision(feed.id, Revision::new(change, |_| {}));
        }
    }

    pub fn reload(&mut self) {
        let regions =
            self.versions.iter().map(|(&region, &version)| internal::ObjectRegion { region, version });
        let rows = self.rows.values().cloned().collect();
        let whole = internal::ObjectChange { rows, regions: regions.collect(), ..Default::default() };
        let level = Level::new(MAP, self.content_version, Revision::new(whole, |_| {}));
        self.hub.handle_level(self.feed.as_ref().unwrap().id, level);
    }

    pub fn pass(&mut self, time: Duration) {
        self.now += time;
        self.hub.handle_time(self.now);
        self.hub.handle_tick();
        if let Poll::Ready(feed) = self.hub.poll_feed(&Context::from_waker(Waker::noop())) {
            self.feed = Some(feed);
            self.reload();
        }
    }

    pub fn connect(&mut self, mut mirror: Mirror, keeps_objects: bool) -> Viewer {
        mirror.suspend();
        let id = self
            .hub
            .open_stream(StreamOwner { is_player: false, lifetime: Duration::MAX, credential: None })
            .unwrap();
        self.hub.watch(id, Interest { cursor: Some(mirror.cursor()), keeps_objects, ..Default::default() });
        Viewer { id, mirror, centre: None }
    }

    pub fn look(&mut self, viewer: &mut Viewer, centre: RegionId, object_range: u16) {
        let channel = |region| Channel::items(RegionKey { map: MAP, region });
        self.hub.unwatch(viewer.id, &[], &Vec::from_iter(viewer.centre.replace(centre).map(channel)));
        self.hub.watch(
            viewer.id,
            Interest { regions: vec![channel(centre)], object_range, ..Default::default() },
        );
    }

    /// The next response, with its size.
    pub fn read(&mut self, viewer: &mut Viewer) -> Option<(Vec<Kind>, usize)> {
        let polled = self.hub.poll_stream(viewer.id, &Context::from_waker(Waker::noop()));
        let Poll::Ready(Some(Ok(encoded))) = polled else { return None };
        let response = v1::WatchResponse::decode(&encoded.encode_to_vec()[..]).unwrap();
        response.events.iter().for_each(|event| viewer.mirror.apply(event.clone()).unwrap());
        Some((response.events.into_iter().filter_map(|event| event.kind).collect(), encoded.encoded_len()))
    }

    /// Reads, and lets ticks pass, until the stream has nothing to say.
    pub fn settle(&mut self, viewer: &mut Viewer) -> Vec<Kind> {
        let (mut events, mut quiet) = (Vec::new(), 0);
        while quiet < 3 {
            match self.read(viewer) {
                Some((more, _)) => (events.extend(more), quiet = 0).1,
                None => (self.pass(Duration::from_millis(40)), quiet += 1).1,
            }
        }
        events
    }

    pub fn assert_shows(&self, viewer: &Viewer, range: u16) {
        let in_range = BTreeSet::from_iter(viewer.centre.unwrap().around(range).map(RegionId::index));
        let rows = self.rows.values().filter(|row| !row.dormant && in_range.contains(&row.region));
        let expected = Vec::from_iter(rows.map(|row| (row.region, row.object.as_ref().unwrap())));
        let mut shown = Vec::new();
        for held in viewer.mirror.object_regions() {
            let index = RegionKey::of(&held.at()).unwrap().region.index();
            shown.extend(held.objects().map(|object| (index, object)));
        }
        shown.sort_by_key(|(_, object)| object.id);
        assert_eq!(viewer.mirror.object_regions().len(), in_range.len());
        assert!(shown == expected, "{} objects are shown, and {} are in range", shown.len(), expected.len());
    }
}

/// The regions that came whole, in order.
pub fn snapshots(events: &[Kind]) -> Vec<RegionId> {
    let begun = |event: &Kind| match event {
        Kind::RegionSnapshot(piece) if piece.piece == 0 => Some(RegionKey::of(&piece.at?)?.region),
        _ => None,
    };
    events.iter().filter_map(begun).collect()
}
