//! Holds the lead of maps, follows them, and sends shards what must change.

use std::{collections::BTreeMap, convert::Infallible, sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, sleep_until},
};
use tonic::Status;
use worldkeep_api::{
    internal::{self, command},
    routes::{LeaseId, MapId, RegionKey, RouteTable},
};
use worldkeep_runtime::{
    Host,
    feed::Feed,
    peers::{self, Outage, PersistenceClient, within},
    telemetry::{Service, metrics::power as metrics},
};

use crate::{Config, map::Map, service::Question};

/// A turn corrects at most this many consumers of a map.
const BATCH: usize = 1024;
/// The least time between turns, so that a change to a whole map does not swamp its shards.
const PACE: Duration = Duration::from_millis(20);
const RENEWALS_PER_PERIOD: u32 = 4;
/// Stands in until persistence has named the lease period.
const ASSUMED_PERIOD: Duration = Duration::from_secs(1);
const CONTENT_RETRY_DELAY: Duration = Duration::from_millis(500);

struct Replica {
    id: u64,
    host: Host,
    persistence: PersistenceClient,
    feed: Feed,
    routes: Arc<RouteTable>,
    led: BTreeMap<MapId, Led>,
    loaded: mpsc::Sender<Loaded>,
}

struct Led {
    map: Map,
    /// The content version that was last asked for. Dropping the sender gives that up.
    content: Option<(u64, oneshot::Sender<()>)>,
}

struct Loaded {
    map: MapId,
    asked_version: u64,
    global: bool,
}

pub async fn run(host: Host, config: Config, questions: mpsc::Receiver<Question>) {
    let persistence = peers::persistence(&host, &config.secret, &config.persistence);
    let lead = internal::PowerLead { replica: host.random_id(), address: config.advertise.clone() };
    let id = lead.replica;
    tokio::select! {
        biased;
        never = keep_leading(persistence.clone(), lead) => match never {},
        () = work(id, host, config, persistence, questions) => {}
    }
}

async fn keep_leading(mut persistence: PersistenceClient, lead: internal::PowerLead) -> Infallible {
    let (mut period, mut outage) = (ASSUMED_PERIOD, Outage::default());
    loop {
        let request = internal::LeadPowerRequest { lead: Some(lead.clone()) };
        match within(period / 2, persistence.lead_power(request)).await {
            Ok(response) => {
                outage.ended("renew the lead of power");
                period = Duration::from_millis(response.lease_period_ms).max(PACE);
            }
            Err(status) => outage.failed("renew the lead of power", &status),
        }
        sleep(period / RENEWALS_PER_PERIOD).await;
    }
}

async fn work(
    id: u64,
    host: Host,
    config: Config,
    persistence: PersistenceClient,
    mut questions: mpsc::Receiver<Question>,
) {
    let (new_routes, mut routes) = mpsc::channel(1);
    host.spawn(peers::poll_routes(persistence.clone(), new_routes));
    let (feed, mut updates) = Feed::start(&host, &config.secret);
    let (loaded, mut contents) = mpsc::channel(1);
    let mut replica =
        Replica { id, host, persistence, feed, routes: Arc::default(), led: BTreeMap::new(), loaded };
    let started = Instant::now();
    let mut rested = started;
    let (mut ready, mut maps) = (Service::Power.readiness(), metrics::MAPS.share());
    loop {
        let due = replica.led.values().filter_map(|led| led.map.next_due()).min();
        let turn = due.map(|due| rested.max(started + due));
        tokio::select! {
            biased;
            Some(routes) = routes.recv() => {
                replica.handle_routes(routes);
                ready.set(1);
                maps.set(replica.led.len());
            }
            Some(loaded) = contents.recv() => replica.handle_content(loaded),
            () = sleep_until(turn.unwrap_or(started)), if turn.is_some() => {
                replica.correct(started.elapsed());
                rested = Instant::now() + PACE;
            }
            Some(update) = updates.recv() => {
                if let Some(led) = replica.led.get_mut(&update.key.map) {
                    led.map.apply(&update);
                }
            }
            question = questions.recv() => match question {
                Some(question) => replica.answer(question),
                None => return,
            },
        }
    }
}

impl Replica {
    fn handle_routes(&mut self, routes: Arc<RouteTable>) {
        let id = self.id;
        let leads = |map: &MapId| {
            routes.maps.get(map).and_then(|route| route.power.as_ref()).is_some_and(|lead| lead.replica == id)
        };
        // What was seen before the database went back in time is void, and the feed starts over too.
        let stays = |map: &MapId| leads(map) && routes.timeline == self.routes.timeline;
        for (map, _) in self.led.extract_if(.., |map, _| !stays(map)) {
            tracing::info!("no longer leading the power of map {map}");
        }
        for (&map, route) in routes.maps.iter().filter(|(map, _)| leads(map)) {
            let led = self.led.entry(map).or_insert_with(|| {
                tracing::info!("leading the power of map {map}, {:?}", route.info.name);
                Led { map: Map::new(route.extent), content: None }
            });
            let version = route.info.content_version;
            if led.content.as_ref().is_none_or(|(asked, _)| *asked != version) {
                let (wanted, given_up) = oneshot::channel();
                led.content = Some((version, wanted));
                let loading =
                    load(self.host.clone(), self.persistence.clone(), map, version, self.loaded.clone());
                self.host.spawn(async move {
                    tokio::select! {
                        biased;
                        _ = given_up => {}
                        () = loading => {}
                    }
                });
            }
        }
        let regions = self
            .led
            .keys()
            .flat_map(|&map| routes.maps[&map].extent.regions().map(move |region| RegionKey { map, region }));
        self.feed.follow(routes.clone(), regions.collect());
        self.routes = routes;
    }

    fn handle_content(&mut self, loaded: Loaded) {
        let asked =
            |led: &&mut Led| matches!(led.content, Some((version, _)) if version == loaded.asked_version);
        if let Some(led) = self.led.get_mut(&loaded.map).filter(asked) {
            led.map.set_global(loaded.global);
        }
    }

    /// Sends what is due. Whatever finds no holder, or is lost on the way, falls due again.
    fn correct(&mut self, now: Duration) {
        for (&map, led) in &mut self.led {
            let mut covers = BTreeMap::<LeaseId, internal::Cover>::new();
            for correction in led.map.corrections(now, BATCH) {
                let region = correction.key.region;
                let Some(lease) = self.routes.holder(RegionKey { map, region }) else { continue };
                let cover = covers.entry(lease).or_default();
                let list = if correction.covered { &mut cover.covered } else { &mut cover.uncovered };
                list.push(correction.key.id);
                metrics::CORRECTIONS.add(1);
            }
            for (lease, cover) in covers {
                let cover = internal::Cover { map_id: map, replica: self.id, ..cover };
                self.feed.send(lease, command::Kind::Cover(cover));
            }
        }
    }

    fn answer(&self, Question { map, point, answer }: Question) {
        let standing_by = || Status::unavailable(format!("this power service does not lead map {map}"));
        let _ =
            answer.send(self.led.get(&map).ok_or_else(standing_by).and_then(|led| led.map.power_at(point)));
    }
}

/// Reads whether a map has global electricity, however many tries that takes.
async fn load(
    host: Host,
    persistence: PersistenceClient,
    map: MapId,
    asked_version: u64,
    loaded: mpsc::Sender<Loaded>,
) {
    let (what, mut outage) = (format!("read the content of map {map}"), Outage::default());
    let global = loop {
        match peers::load_content(&host, persistence.clone(), map).await {
            Ok((_, content)) => break content.settings.global_electricity,
            Err(status) => outage.failed(&what, &status),
        }
        sleep(CONTENT_RETRY_DELAY).await;
    };
    outage.ended(&what);
    let _ = loaded.send(Loaded { map, asked_version, global }).await;
}
