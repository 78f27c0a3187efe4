//! Everything a shard knows under one lease. It does no I/O and reads no clock.
//!
//! Feed it with `handle_*`, then drain `poll_output` and `poll_commit`. Nothing that reflects a change
//! comes out before the batch with that change has committed.

mod actions;
mod arrivals;
mod batch;
mod confiscation;
mod containers;
mod edits;
mod endings;
mod holding;
mod leaving;
mod neighbours;
mod observing;
mod questions;
mod records;
mod report;
mod served;
mod sessions;
mod subscriptions;
mod upkeep;
mod writing;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use rand::SeedableRng;
use worldkeep_api::{
    internal::{self, command, notice, reply},
    packed::Packed,
    routes::{LeaseId, MapId, RegionKey, RouteTable},
};
use worldkeep_runtime::telemetry::metrics::shard as metrics;
use worldkeep_world::{
    Rng,
    ids::{IdPool, PlayerId},
    time::MapTime,
};

pub use self::holding::LoadedRegion;
use self::{
    arrivals::Arrivals,
    batch::{Batch, Pipeline},
    endings::Endings,
    leaving::Phase,
    observing::{Gauges, Traces},
    records::Records,
    report::Meter,
    served::ServedMap,
};

/// A new block is asked for while half of one is left, which is more than any region's first loot needs.
const ID_BLOCK: u64 = 1 << 18;
/// An idle shard commits this many times per lease period, so that a few may be lost.
const RENEWALS_PER_PERIOD: u32 = 6;
/// Renewals carry the load reports, which the placement needs often however long a lease is.
const MAX_RENEWAL_INTERVAL: Duration = Duration::from_millis(500);

/// One connection of a gateway. A gateway that reconnects gets a new one.
pub type LinkId = u64;
/// One call of another shard for a record.
pub type AskId = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub link: LinkId,
    pub gateway: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct ReplyTo {
    origin: Origin,
    ticket: u64,
    is_traced: bool,
}

impl ReplyTo {
    fn notice(self, kind: reply::Kind) -> notice::Kind {
        notice::Kind::Reply(internal::Reply { ticket: self.ticket, kind: Some(kind) })
    }
}

pub enum Output {
    Notify(LinkId, Packed),
    AnswerAsk(AskId, internal::ReleaseResponse),
    /// Ask a record's holder for it, and then call `handle_peer_answer`. There is no address if the
    /// holder is not in the routes.
    AskPeer {
        player: PlayerId,
        address: Option<String>,
    },
    /// Answer with `handle_content`. From then on, pass each edit of its objects to `handle_edit`, and call
    /// `handle_content` again if they are replaced.
    LoadContent(MapId),
    /// Pass on nothing more of this map.
    ForgetMap(MapId),
    /// Answer with `handle_regions`.
    LoadRegions(MapId, Vec<internal::RegionRow>),
    /// Pass the changes of these regions' entities to `handle_neighbour`, and no others.
    Follow(Arc<RouteTable>, BTreeSet<RegionKey>),
    /// Tell the shard at this address that entities are arriving, or that regions are free.
    Nudge(String),
    /// Answer with `handle_evacuees`: the players of an ended map that come after this one.
    ListEvacuees(MapId, String),
}

pub struct Shard {
    lease: LeaseId,
    lease_period: Duration,
    /// Since the lease began.
    now: Duration,
    next_renewal: Duration,
    routes: Arc<RouteTable>,
    maps: BTreeMap<MapId, ServedMap>,
    records: Records,
    arrivals: Arrivals,
    endings: Endings,
    /// By gateway. One that it has given up may arrive after its present one, so each gets the news.
    links: BTreeMap<u64, Vec<Origin>>,
    rng: Rng,
    ids: IdPool,
    ids_asked: bool,
    batch: Batch,
    pipeline: Pipeline,
    outputs: VecDeque<Output>,
    meter: Meter,
    gauges: Gauges,
    traces: Traces,
    phase: Phase,
}

impl Shard {
    pub fn new(lease: LeaseId, lease_period: Duration, seed: u64) -> Self {
        Self {
            lease,
            lease_period,
            now: Duration::ZERO,
            next_renewal: Duration::ZERO,
            routes: Arc::default(),
            maps: BTreeMap::new(),
            records: Records::default(),
            arrivals: Arrivals::default(),
            endings: Endings::default(),
            links: BTreeMap::new(),
            rng: Rng::seed_from_u64(seed),
            ids: IdPool::default(),
            ids_asked: false,
            batch: Batch::default(),
            pipeline: Pipeline::default(),
            outputs: VecDeque::new(),
            meter: Meter::default(),
            gauges: Gauges::new(),
            traces: Traces::default(),
            phase: Phase::Serving,
        }
    }

    /// Comes before each run of other inputs.
    pub fn handle_time(&mut self, now: Duration) {
        self.now = now;
    }

    /// Does a bounded share of the work that is due, and says whether more is.
    pub fn handle_tick(&mut self) -> bool {
        self.continue_draining();
        self.update_gauges();
        if self.is_overloaded() {
            return false;
        }
        if self.now >= self.next_renewal {
            self.next_renewal = self.now + MAX_RENEWAL_INTERVAL.min(self.lease_period / RENEWALS_PER_PERIOD);
            self.batch.ask().clocks = self.maps.keys().copied().collect();
            self.report_soon();
            self.release_idle_records();
            self.look_for_arrivals();
        }
        self.follow_placement();
        self.look_for_evacuees();
        self.run_timers()
    }

    pub fn handle_routes(&mut self, routes: Arc<RouteTable>) {
        self.routes = routes;
        self.note_endings();
        self.note_placement();
        self.follow_placement();
        self.follow_borders();
    }

    pub fn handle_link_opened(&mut self, origin: Origin) {
        self.links.entry(origin.gateway).or_default().push(origin);
    }

    pub fn handle_link_closed(&mut self, link: LinkId) {
        self.links.retain(|_, origins| {
            origins.retain(|origin| origin.link != link);
            !origins.is_empty()
        });
        self.unsubscribe_everywhere(link);
    }

    pub fn handle_command(&mut self, origin: Origin, command: internal::Command) {
        let mut to = ReplyTo { origin, ticket: command.ticket, is_traced: false };
        if let Some(command::Kind::Record(command)) = &command.kind {
            to.is_traced = self.traces.handle_command(self.lease, to, command);
        }
        match command.kind {
            Some(command::Kind::Subscribe(at)) => self.subscribe(origin, at),
            Some(command::Kind::Unsubscribe(at)) => self.unsubscribe(origin, at),
            // Both are sent again before long.
            Some(command::Kind::Renew(_) | command::Kind::Cover(_)) if self.is_overloaded() => {}
            _ if self.is_overloaded() => self.bounce_overloaded(to),
            Some(command::Kind::Renew(renew)) => self.renew(origin, renew),
            Some(command::Kind::Cover(cover)) => self.cover(cover),
            Some(command::Kind::Record(command)) => self.enqueue(to, command),
            Some(command::Kind::Clear(clear)) => self.clear(to, clear),
            None => self.fail(to, tonic::Status::unimplemented("this shard does not know the command")),
        }
        self.cut_full_batch();
    }

    /// The answer to the last `poll_commit`, if the batch is in the database.
    pub fn handle_committed(&mut self, response: internal::CommitResponse) {
        let sealed = self.pipeline.handle_committed();
        self.meter.note_lag(self.now - sealed.began);
        metrics::COMMIT_LAG.observe_time(self.now - sealed.began);
        self.outputs.extend(sealed.after_commit);
        sealed.traced.iter().for_each(|&to| self.traces.handle_reply(to));
        if sealed.wanted_ids > 0 {
            self.ids.add_block(response.first_id..response.first_id + sealed.wanted_ids);
            self.ids_asked = false;
        }
        for clock in response.clocks {
            if let Some(map) = self.maps.get_mut(&clock.map_id) {
                map.clock.handle_reading(MapTime(clock.time_ms), self.now);
            }
        }
        self.handle_claimed_regions(&sealed.claimed_maps, response.regions);
        self.handle_released_records(sealed.released_records);
        self.handle_claimed_records(response.records);
        self.handle_keys(sealed.wanted_keys, response.keys);
        if sealed.wants_arrivals {
            self.handle_arrivals(response.arrivals, response.more_arrivals);
        }
    }

    /// Another shard has left something for this one.
    pub fn handle_nudge(&mut self) {
        self.claim_at_once();
        self.look_for_arrivals();
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    /// The next batch to commit. While one is on its way the next gathers; an idle shard commits at once.
    pub fn poll_commit(&mut self) -> Option<internal::CommitRequest> {
        if !self.batch.is_empty() {
            self.batch.began.get_or_insert(self.now);
        }
        if self.pipeline.is_empty() && !self.batch.is_empty() {
            self.seal();
        }
        self.pipeline.poll_request(&mut self.traces)
    }

    fn is_overloaded(&self) -> bool {
        self.is_stopping() || self.pipeline.is_full()
    }

    /// Called between actions, never within one.
    fn cut_full_batch(&mut self) {
        if self.batch.is_full() {
            self.seal();
        }
    }

    fn seal(&mut self) {
        let mut batch = std::mem::take(&mut self.batch);
        batch.began.get_or_insert(self.now);
        batch.request.report = self.take_report();
        self.records.write_changed(&mut batch);
        if !self.ids_asked && self.ids.remaining() < ID_BLOCK / 2 {
            self.ids_asked = true;
            batch.request.wanted_ids = ID_BLOCK;
        }
        self.pipeline.push(self.lease, batch);
    }

    /// Only for what reflects no change, and so need not wait for a commit.
    fn notify_at_once(&mut self, to: Origin, kind: notice::Kind) {
        self.outputs.push_back(Output::Notify(to.link, Packed::of([internal::Notice { kind: Some(kind) }])));
    }

    fn bounce(&mut self, to: ReplyTo, bounce: internal::Bounce) {
        self.traces.handle_bounce(to);
        self.notify_at_once(to.origin, to.notice(reply::Kind::Bounce(bounce)));
    }

    fn bounce_overloaded(&mut self, to: ReplyTo) {
        metrics::OVERLOADS.add((!self.is_stopping()).into());
        self.bounce(to, internal::Bounce { overloaded: !self.is_stopping(), ..Default::default() });
    }

    fn bounce_to(&mut self, to: ReplyTo, needs: RegionKey) {
        self.bounce(to, internal::Bounce { needs: Some(needs.at(0, 0)), ..Default::default() });
    }

    fn fail(&mut self, to: ReplyTo, status: tonic::Status) {
        self.batch.reply(to, reply::Kind::Failure(status.into()));
    }
}
