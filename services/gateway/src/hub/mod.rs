//! Everything a gateway knows. It does no I/O and reads no clock.
//!
//! Requests come in through `submit`, `look`, `clear` and the stream methods; shards' notices through
//! `handle_*`. Links and streams pull what is for them with `poll_*`, so each gets one batch per wake-up.

mod clearing;
mod containers;
mod contents;
mod dispatch;
mod endings;
mod following;
mod frames;
mod links;
mod looking;
mod mirrors;
mod objects;
mod observing;
mod outbox;
mod pacing;
mod players;
mod replies;
mod streams;
mod watching;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use rustc_hash::FxHashMap;
use tonic::Status;
use worldkeep_api::routes::{LeaseId, RegionKey, RouteTable};
use worldkeep_runtime::{bulletin, telemetry::metrics};
use worldkeep_world::ids::PlayerId;

pub use self::{
    following::Follow,
    links::LinkId,
    objects::{Feed, Level, MAX_OBJECT_RANGE, Revision},
    players::{Actor, Answer, Ask, Order, ReplyTo},
    streams::{StreamId, StreamOwner},
    watching::Interest,
};
use crate::revocations::Revocations;

/// How long a request is held while its shard is away, before it fails with UNAVAILABLE.
pub const PATIENCE: Duration = Duration::from_secs(10);
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Limits {
    pub rate_scale: f32,
    pub max_speed: f32,
}

/// The hash maps have a fixed hasher, so the same inputs give the same order.
pub struct Hub {
    id: u64,
    limits: Limits,
    /// Since the gateway started.
    now: Duration,
    next_sweep: Duration,
    /// The last ticket, link or stream id.
    serial: u64,
    routes: Arc<RouteTable>,
    revocations: Arc<Revocations>,
    links: BTreeMap<LeaseId, links::Link>,
    /// Who waits for the reply to each command that is on its way.
    tickets: FxHashMap<u64, Waiter>,
    players: FxHashMap<PlayerId, players::Player>,
    /// Orders in all players' queues.
    orders: usize,
    /// The size of the actions among them.
    order_bytes: usize,
    /// Players whose next order is to be tried again at the next tick.
    stalled: BTreeSet<PlayerId>,
    mirrors: mirrors::Mirrors,
    levels: objects::Levels,
    streams: FxHashMap<StreamId, streams::Stream>,
    /// Streams that wait for a region.
    hungry: BTreeSet<StreamId>,
    watchers: pacing::Watchers,
    looks: Vec<looking::Look>,
    clears: BTreeMap<u64, clearing::Clear>,
    resyncs: u64,
    overloads: u64,
    gauges: observing::Gauges,
}

enum Waiter {
    Player(PlayerId),
    Clear(u64, RegionKey),
}

impl Hub {
    pub fn new(id: u64, limits: Limits) -> Self {
        Self {
            id,
            limits,
            now: Duration::ZERO,
            next_sweep: Duration::ZERO,
            serial: 0,
            routes: Arc::default(),
            revocations: Arc::default(),
            links: BTreeMap::new(),
            tickets: FxHashMap::default(),
            players: FxHashMap::default(),
            orders: 0,
            order_bytes: 0,
            stalled: BTreeSet::new(),
            mirrors: mirrors::Mirrors::default(),
            levels: objects::Levels::default(),
            streams: FxHashMap::default(),
            hungry: BTreeSet::new(),
            watchers: pacing::Watchers::default(),
            looks: Vec::new(),
            clears: BTreeMap::new(),
            resyncs: 0,
            overloads: 0,
            gauges: observing::Gauges::new(),
        }
    }

    /// Their version is 0 until persistence has answered.
    pub fn routes(&self) -> Arc<RouteTable> {
        self.routes.clone()
    }

    pub fn presence(&self) -> bulletin::Presence {
        let followed = self.players.iter().filter(|(_, player)| !player.followers.is_empty());
        let connected = |(id, player): (&PlayerId, &players::Player)| {
            let presence = player.presence.as_ref()?;
            Some(bulletin::Connected {
                player: id.to_string(),
                map_id: presence.map,
                position: presence.pose.position.to_array(),
            })
        };
        bulletin::Presence {
            gateway: self.id,
            streams: self.streams.len() as u64,
            resyncs: self.resyncs,
            overloads: self.overloads,
            players: followed.filter_map(connected).collect(),
        }
    }

    pub fn handle_time(&mut self, now: Duration) {
        self.now = now;
    }

    pub fn handle_tick(&mut self) {
        self.watchers.handle_tick();
        self.publish_changes();
        self.retry();
        self.levels.next_turn();
        self.wake_hungry_streams();
        if self.now >= self.next_sweep {
            self.next_sweep = self.now + SWEEP_INTERVAL;
            self.renew_containers();
            self.sweep_players();
            self.sweep_streams();
            self.sweep_mirrors();
            self.levels.sweep(self.now);
            self.update_gauges();
        }
    }

    /// Returns the leases that need a link.
    pub fn handle_routes(&mut self, routes: Arc<RouteTable>) -> Vec<LeaseId> {
        let previous = std::mem::replace(&mut self.routes, routes);
        if previous.version != 0 && previous.timeline != self.routes.timeline {
            self.forget_the_past();
        }
        self.feed_levels();
        let new_leases = self.match_links_to_routes();
        self.leave_ended_maps(&previous);
        self.retry();
        new_leases
    }

    /// Tries again whatever waits for a shard.
    fn retry(&mut self) {
        for player in std::mem::take(&mut self.stalled) {
            self.resume(&player);
        }
        self.subscribe_mirrors();
        self.answer_looks();
        self.send_clears();
    }

    /// The database has gone back in time, so no version that this gateway knows means anything.
    fn forget_the_past(&mut self) {
        let status = Status::unavailable("the database was restored to an earlier time: log in again");
        for stream in self.streams.keys().copied().collect::<Vec<_>>() {
            self.end_stream(stream, Some(status.clone()));
        }
        self.forget_players(&status);
        self.mirrors = mirrors::Mirrors::default();
        self.levels.forget();
    }

    /// The refusal of a request for which there is no room. `what` is what there is too much of.
    fn overloaded(&mut self, what: &str) -> Status {
        self.overloads += 1;
        metrics::gateway::OVERLOADS.add(1);
        Status::resource_exhausted(format!("{what}: send the request again later"))
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}

fn timed_out() -> Status {
    Status::unavailable(format!("no shard answered within {PATIENCE:?}: send the request again"))
}
