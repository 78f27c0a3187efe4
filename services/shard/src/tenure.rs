//! Runs a shard's state for the length of one lease, and then forgets it and joins afresh.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::{
    sync::{mpsc, oneshot},
    task,
    time::{self, Instant},
};
use tonic::Status;
use worldkeep_api::{
    internal,
    packed::{Packed, unpack},
    routes::{LeaseId, MapId, RouteTable},
};
use worldkeep_runtime::{
    Host,
    feed::Feed,
    peers::{self, PersistenceClient, ShardClient},
    telemetry::metrics::shard as metrics,
};
use worldkeep_world::ids::PlayerId;

use crate::{
    Config, jobs,
    maps::{Maps, News},
    state::{AskId, LinkId, LoadedRegion, Origin, Output, Shard},
};

/// Timers run this often, which is their slack on a shard that keeps up.
const TICK: Duration = Duration::from_millis(50);
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
const REJOIN_DELAY: Duration = Duration::from_millis(200);
/// How long a shard that has stopped waits for its gateways to hear so.
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);
/// After so many, the answer to a commit and the next batch get their turn on the network.
const COMMAND_BYTES_PER_TURN: usize = 8 << 10;

type Notices = mpsc::Sender<Result<internal::LinkResponse, Status>>;

/// What comes from outside.
pub enum Call {
    LinkOpened {
        origin: Origin,
        lease: LeaseId,
        notices: Notices,
    },
    Commands(Origin, Bytes),
    LinkClosed(LinkId),
    Ask(internal::ReleaseRequest, oneshot::Sender<internal::ReleaseResponse>),
    Nudge,
    /// The sender is dropped once the shard has stopped.
    Stop {
        drain: bool,
        done: oneshot::Sender<()>,
    },
}

/// The end of a job. An error says why the lease is of no more use.
type Done = Result<Answer, String>;

enum Answer {
    Committed(internal::CommitResponse),
    Peer(PlayerId, Option<Bytes>),
    Regions(MapId, Vec<LoadedRegion>),
    Evacuees(MapId, Vec<String>),
    Nothing,
}

pub async fn run(host: Host, config: Config, mut inbox: mpsc::Receiver<Call>) {
    let persistence = peers::persistence(&host, &config.secret, &config.persistence);
    loop {
        let lease = host.random_id();
        let request = internal::JoinRequest {
            lease,
            address: config.advertise.clone(),
            map: config.map.clone().unwrap_or_default(),
        };
        let mut stop = None;
        let joined = tokio::select! {
            biased;
            joined = jobs::join(&persistence, request) => joined,
            _stop = refuse_until_stopped(&mut inbox) => return,
        };
        let ended = match joined {
            Ok(period) => {
                tracing::info!(lease, "joined the cluster");
                let mut tenure = Tenure::new(&host, &config, &persistence, lease, period);
                let ended = tenure.run(&mut inbox).await;
                stop = tenure.stop;
                ended
            }
            Err(status) => Err(format!("it was refused: {}", status.message())),
        };
        jobs::leave(persistence.clone(), lease).await;
        match ended {
            Err(cause) if stop.is_none() => {
                metrics::LEASES_LOST.add(1);
                tracing::warn!(lease, "gave up the lease, and will join afresh: {cause}")
            }
            _ => return,
        }
        time::sleep(REJOIN_DELAY).await;
    }
}

/// Without a lease there is nothing to serve. Dropping a call tells its caller so.
async fn refuse_until_stopped(inbox: &mut mpsc::Receiver<Call>) {
    while !matches!(inbox.recv().await, None | Some(Call::Stop { .. })) {}
}

struct Link {
    notices: Notices,
    gathered: Packed,
}

struct Tenure<'a> {
    host: &'a Host,
    config: &'a Config,
    persistence: &'a PersistenceClient,
    map_service: peers::MapClient,
    lease: LeaseId,
    shard: Shard,
    maps: Maps,
    links: BTreeMap<LinkId, Link>,
    /// By address.
    peers: BTreeMap<String, ShardClient>,
    asks: BTreeMap<AskId, oneshot::Sender<internal::ReleaseResponse>>,
    asks_made: AskId,
    /// They end with the tenure, so no answer meant for one lease reaches the next.
    jobs: FuturesUnordered<BoxFuture<'static, Done>>,
    /// Dropped once the shard has stopped.
    stop: Option<oneshot::Sender<()>>,
}

impl<'a> Tenure<'a> {
    fn new(
        host: &'a Host,
        config: &'a Config,
        persistence: &'a PersistenceClient,
        lease: LeaseId,
        period: Duration,
    ) -> Self {
        Self {
            host,
            config,
            persistence,
            map_service: peers::maps(host, &config.secret, &config.persistence),
            lease,
            shard: Shard::new(lease, period, host.random()),
            maps: Maps::new(
                host.clone(),
                persistence.clone(),
                peers::level(host, &config.secret, &config.persistence),
            ),
            links: BTreeMap::new(),
            peers: BTreeMap::new(),
            asks: BTreeMap::new(),
            asks_made: 0,
            jobs: FuturesUnordered::new(),
            stop: None,
        }
    }

    async fn run(&mut self, inbox: &mut mpsc::Receiver<Call>) -> Result<(), String> {
        let (new_routes, mut routes) = mpsc::channel(1);
        self.host.spawn(peers::poll_routes(self.persistence.clone(), new_routes));
        let (feed, mut neighbours) = Feed::start(self.host, &self.config.secret);
        let began = Instant::now();
        let mut tick = std::pin::pin!(time::sleep_until(began));
        let mut next_heartbeat = began;
        while !self.shard.has_stopped() {
            let mut turn_is_over = false;
            tokio::select! {
                biased;
                Some(done) = self.jobs.next() => {
                    self.shard.handle_time(began.elapsed());
                    self.handle_answer(done?);
                }
                Some(routes) = routes.recv() => {
                    self.shard.handle_time(began.elapsed());
                    self.handle_routes(routes);
                }
                Some(update) = neighbours.recv() => self.shard.handle_neighbour(update),
                () = &mut tick => {
                    self.shard.handle_time(began.elapsed());
                    let pause = if self.shard.handle_tick() { Duration::from_millis(1) } else { TICK };
                    tick.as_mut().reset(Instant::now() + pause);
                    if next_heartbeat <= Instant::now() {
                        next_heartbeat = Instant::now() + HEARTBEAT_INTERVAL;
                        self.send_heartbeats();
                    }
                }
                Some((id, news)) = self.maps.next() => {
                    self.shard.handle_time(began.elapsed());
                    match news {
                        News::Loaded(version, map) => self.shard.handle_content(id, version, *map),
                        News::Edited(revision) => self.shard.handle_edit(id, &revision),
                    }
                }
                Some(call) = inbox.recv() => {
                    self.shard.handle_time(began.elapsed());
                    turn_is_over = self.handle_calls(call, inbox);
                }
            }
            self.carry_out(&feed);
            if turn_is_over {
                task::yield_now().await;
            }
        }
        let _ = time::timeout(FAREWELL_TIMEOUT, self.say_farewell(inbox)).await;
        Ok(())
    }

    /// Waits until each gateway has hung up. One that is slow still sends commands, and could not tell
    /// from a broken link that they never ran.
    async fn say_farewell(&mut self, inbox: &mut mpsc::Receiver<Call>) {
        let mut open = BTreeSet::new();
        for (id, link) in std::mem::take(&mut self.links) {
            let farewell = internal::LinkResponse { notices: Bytes::new(), farewell: true };
            open.extend(link.notices.try_send(Ok(farewell)).is_ok().then_some(id));
        }
        while !open.is_empty()
            && let Some(call) = inbox.recv().await
        {
            if let Call::LinkClosed(id) = call {
                open.remove(&id);
            }
        }
    }

    fn handle_routes(&mut self, routes: Arc<RouteTable>) {
        self.peers.retain(|address, _| routes.shards.values().any(|live| live == address));
        self.shard.handle_routes(routes);
    }

    /// Handles those that wait, so that they share a batch. Says whether that used up a turn.
    fn handle_calls(&mut self, first: Call, inbox: &mut mpsc::Receiver<Call>) -> bool {
        let mut bytes = 0;
        for call in iter::once(first).chain(iter::from_fn(|| inbox.try_recv().ok())) {
            bytes += if let Call::Commands(_, commands) = &call { commands.len() } else { size_of::<Call>() };
            self.handle_call(call);
            if bytes >= COMMAND_BYTES_PER_TURN {
                return true;
            }
        }
        false
    }

    fn handle_call(&mut self, call: Call) {
        match call {
            Call::LinkOpened { origin, lease, notices } if lease == self.lease => {
                // The gateway waits for a first message before it trusts the link.
                let _ = notices.try_send(Ok(Default::default()));
                self.links.insert(origin.link, Link { notices, gathered: Packed::default() });
                self.shard.handle_link_opened(origin);
            }
            Call::Commands(origin, commands) if self.links.contains_key(&origin.link) => {
                unpack(&commands).for_each(|command| self.shard.handle_command(origin, command));
            }
            // These were meant for an earlier lease.
            Call::LinkOpened { .. } | Call::Commands(..) => {}
            Call::LinkClosed(link) => self.close(link),
            Call::Ask(request, answer) => {
                self.asks_made += 1;
                self.asks.insert(self.asks_made, answer);
                self.shard.handle_ask(self.asks_made, request);
            }
            Call::Nudge => self.shard.handle_nudge(),
            Call::Stop { drain, done } => {
                self.stop = Some(done);
                if drain {
                    self.shard.handle_drain();
                    self.jobs.push(
                        jobs::drain(self.persistence.clone(), self.lease)
                            .map(|()| Ok(Answer::Nothing))
                            .boxed(),
                    );
                } else {
                    self.shard.handle_stop();
                }
            }
        }
    }

    fn handle_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Committed(response) => self.shard.handle_committed(response),
            Answer::Peer(player, record) => self.shard.handle_peer_answer(&player, record),
            Answer::Regions(map, regions) => self.shard.handle_regions(map, regions),
            Answer::Evacuees(map, players) => self.shard.handle_evacuees(map, players),
            Answer::Nothing => {}
        }
    }

    fn carry_out(&mut self, feed: &Feed) {
        if let Some(batch) = self.shard.poll_commit() {
            self.jobs.push(
                jobs::commit(self.persistence.clone(), batch).map(|done| done.map(Answer::Committed)).boxed(),
            );
        }
        while let Some(output) = self.shard.poll_output() {
            match output {
                Output::Notify(link, notices) => {
                    if let Some(link) = self.links.get_mut(&link) {
                        link.gathered.append(notices);
                    }
                }
                Output::AnswerAsk(id, response) => {
                    drop(self.asks.remove(&id).map(|answer| answer.send(response)))
                }
                Output::AskPeer { player, address } => self.ask_peer(player, address),
                Output::Follow(routes, regions) => feed.follow(routes, regions),
                Output::Nudge(address) => {
                    let nudge = jobs::nudge(self.peer(address));
                    self.jobs.push(nudge.map(|()| Ok(Answer::Nothing)).boxed());
                }
                Output::LoadContent(id) => self.maps.load(id),
                Output::ForgetMap(id) => self.maps.forget(id),
                Output::ListEvacuees(map_id, after) => {
                    let request = internal::ListEvacueesRequest { lease: self.lease, map_id, after };
                    let page = jobs::list_evacuees(self.map_service.clone(), request);
                    self.jobs.push(page.map(move |players| Ok(Answer::Evacuees(map_id, players))).boxed());
                }
                Output::LoadRegions(map, rows) => {
                    let load = jobs::load_regions(self.persistence.clone(), map, rows);
                    self.jobs.push(
                        load.map(move |done| done.map(|regions| Answer::Regions(map, regions))).boxed(),
                    );
                }
            }
        }
        let behind: Vec<LinkId> =
            self.links.iter_mut().filter_map(|(&id, link)| (!link.flush()).then_some(id)).collect();
        behind.into_iter().for_each(|link| self.close(link));
    }

    fn peer(&mut self, address: String) -> ShardClient {
        self.peers
            .entry(address)
            .or_insert_with_key(|address| peers::shard(self.host, &self.config.secret, address))
            .clone()
    }

    fn ask_peer(&mut self, player: PlayerId, address: Option<String>) {
        let (peer, lease) = (address.map(|address| self.peer(address)), self.lease);
        let ask = async move {
            let record = jobs::ask_peer(peer, &player, lease).await;
            Ok(Answer::Peer(player, record))
        };
        self.jobs.push(ask.boxed());
    }

    fn send_heartbeats(&self) {
        for link in self.links.values() {
            let _ = link.notices.try_send(Ok(Default::default()));
        }
    }

    fn close(&mut self, link: LinkId) {
        if self.links.remove(&link).is_some() {
            self.shard.handle_link_closed(link);
        }
    }
}

impl Link {
    /// False if the gateway is gone or too far behind. It will link again, and catch up by versions.
    fn flush(&mut self) -> bool {
        let notices = Bytes::from(std::mem::take(&mut self.gathered));
        notices.is_empty()
            || self.notices.try_send(Ok(internal::LinkResponse { notices, farewell: false })).is_ok()
    }
}
