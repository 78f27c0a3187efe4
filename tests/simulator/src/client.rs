//! A player or a game server on a `Play` stream. It keeps several actions in flight, and never gives one up.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    time::Duration,
};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout, timeout_at},
};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, Status};
use worldkeep_api::v1::{self, Refusal, action::Kind, tagged_result};
use worldkeep_client::{Mirror, WorldClient};
use worldkeep_runtime::{Transport, auth::Role};

use crate::{
    Cluster,
    island::{self, CORNERS},
    model::Acknowledged,
    script::{self, Deed, Script},
};

pub const SERVER: &str = "server";
/// Two heartbeats.
const SILENCE: Duration = Duration::from_secs(10);
/// The longest wait before a player who was turned away tries to log in.
const BANNED_PAUSE: Duration = Duration::from_millis(400);
/// The window of outcomes must reach back to the oldest action that is unanswered.
const MAX_AHEAD: u64 = 16;

pub struct Client {
    cluster: Cluster,
    pub name: String,
    /// Whom it acts for.
    players: Vec<String>,
    pub mirror: RefCell<Mirror>,
    /// While this is set it starts nothing new.
    pub resting: Cell<bool>,
    /// How many of its actions were answered.
    pub answered: Cell<usize>,
    /// By tag, which is the order in which they were made.
    unanswered: RefCell<BTreeMap<u64, v1::ActRequest>>,
    /// The last number used for each player.
    sequences: RefCell<BTreeMap<String, u64>>,
    tags: Cell<u64>,
    /// A player's; 0 when they must log in.
    session: Cell<u64>,
    /// A game server's, in the region that it was last driven to.
    vehicle: Cell<v1::Target>,
}

impl Client {
    pub fn player(cluster: &Cluster, name: &str) -> Self {
        Self {
            cluster: cluster.clone(),
            name: name.into(),
            players: vec![name.into()],
            mirror: Default::default(),
            resting: Default::default(),
            answered: Default::default(),
            unanswered: Default::default(),
            sequences: Default::default(),
            tags: Default::default(),
            session: Default::default(),
            vehicle: Default::default(),
        }
    }

    pub fn server(cluster: &Cluster, players: &[String], vehicle: v1::Target) -> Self {
        Self { players: players.to_vec(), vehicle: vehicle.into(), ..Self::player(cluster, SERVER) }
    }

    pub fn is_server(&self) -> bool {
        self.name == SERVER
    }

    pub fn players(&self) -> &[String] {
        &self.players
    }

    pub fn oldest_unanswered(&self) -> Option<v1::ActRequest> {
        self.unanswered.borrow().values().next().cloned()
    }

    /// Never ends.
    pub async fn play(&self) {
        let network = &self.cluster.network;
        loop {
            let gateway = network.pick(&Cluster::GATEWAYS).unwrap();
            let role = if self.is_server() { Role::GameServer } else { Role::Player };
            let Err(status) = self.connect(self.cluster.client(&self.name, role, gateway).world()).await;
            tracing::info!("{} leaves {gateway}: {:?}: {}", self.name, status.code(), status.message());
            match status.code() {
                Code::Aborted => self.session.set(0),
                Code::PermissionDenied => {
                    self.judge(self.cluster.model.turned_away(&self.name));
                    self.session.set(0);
                    sleep(network.up_to(BANNED_PAUSE)).await;
                }
                Code::Unavailable | Code::ResourceExhausted => {}
                _ => network.fail(format!("{} got {status}", self.name)),
            }
            self.mirror.borrow_mut().suspend();
            sleep(network.up_to(Duration::from_millis(100))).await;
        }
    }

    async fn connect(&self, mut world: WorldClient<Transport>) -> Result<std::convert::Infallible, Status> {
        let Cluster { plan, network, .. } = &self.cluster;
        let silent = |_| Status::unavailable("the gateway is silent");
        if self.session.get() == 0 && !self.is_server() {
            let login =
                timeout(SILENCE, world.login(v1::LoginRequest::default())).await.map_err(silent)??;
            self.session.set(login.get_ref().session);
            self.judge(self.cluster.model.saw_player(login.get_ref().player.as_ref().unwrap()));
        }
        let (batches, source) = mpsc::unbounded_channel();
        let actions =
            self.unanswered.borrow().iter().map(|(&tag, request)| self.tagged(tag, request)).collect();
        let _ = batches.send(v1::PlayRequest { watch: Some(self.interest()), actions, ..Default::default() });
        let opening = world.play(UnboundedReceiverStream::new(source));
        let mut stream = timeout(SILENCE, opening).await.map_err(silent)??.into_inner();
        let mut heard = Instant::now();
        while heard.elapsed() < SILENCE {
            let until = Instant::now() + network.up_to(plan.think);
            while let Ok(batch) = timeout_at(until, stream.message()).await {
                heard = Instant::now();
                self.handle(batch?.ok_or_else(|| Status::unavailable("the stream ended"))?)?;
            }
            // Now and then a burst, so that batches hold several actions.
            let count = if network.random(6) == 0 { plan.in_flight } else { 1 };
            let actions =
                (0..count).filter_map(|_| self.next_action().transpose()).collect::<Result<Vec<_>, _>>()?;
            if !actions.is_empty() {
                let _ = batches.send(v1::PlayRequest { actions, ..Default::default() });
            }
        }
        Err(Status::unavailable("the gateway is silent"))
    }

    fn interest(&self) -> v1::WatchRequest {
        let (session, without_regions) = (self.session.get(), self.is_server());
        let follow = |player: &String| v1::Follow { player: player.clone(), session, without_regions };
        v1::WatchRequest {
            players: self.players.iter().map(follow).collect(),
            regions: CORNERS.into_iter().filter(|_| self.is_server()).map(island::region).collect(),
            cursor: Some(self.mirror.borrow().cursor()),
            ..Default::default()
        }
    }

    fn tagged(&self, tag: u64, request: &v1::ActRequest) -> v1::TaggedAction {
        v1::TaggedAction {
            tag,
            request: Some(v1::ActRequest { session: self.session.get(), ..request.clone() }),
        }
    }

    /// An error ends the stream.
    fn next_action(&self) -> Result<Option<v1::TaggedAction>, Status> {
        let Cluster { plan, network, .. } = &self.cluster;
        let (mut unanswered, tag) = (self.unanswered.borrow_mut(), self.tags.get());
        let too_far = unanswered.keys().next().is_some_and(|oldest| oldest + MAX_AHEAD < tag);
        if self.resting.get() || unanswered.len() >= plan.in_flight || too_far {
            return Ok(None);
        }
        if !self.is_server() && plan.deeds.contains(&Deed::LogInAgain) && network.random(25) == 0 {
            return Err(Status::aborted("the player logs in again"));
        }
        let (player, action) = self.choose();
        let sequence =
            *self.sequences.borrow_mut().entry(player.clone()).and_modify(|last| *last += 1).or_insert(1);
        // A step across a border, too short for the speed limit to matter.
        let step = network.pick(&CORNERS).filter(|_| !self.is_server());
        let pose = step.map(|corner| v1::Pose { position: Some(island::point(corner, 0.1)), yaw: 0.0 });
        let request = v1::ActRequest { player, sequence, action: Some(action), pose, ..Default::default() };
        self.tags.set(tag + 1);
        Ok(Some(self.tagged(tag, unanswered.entry(tag).or_insert(request))))
    }

    /// An action, and whom it is for.
    fn choose(&self) -> (String, v1::Action) {
        let Cluster { plan, network, .. } = &self.cluster;
        let player = network.pick(&self.players).unwrap();
        let script = Script { network, mirror: &self.mirror.borrow(), player: &player };
        for deed in (0..8).filter_map(|_| network.pick(&plan.deeds)) {
            if self.is_server() && deed == Deed::Drive {
                let mut vehicle = self.vehicle.get();
                let action = script::drive(network, &mut vehicle);
                self.vehicle.set(vehicle);
                return (String::new(), action);
            }
            if let Some(action) =
                if self.is_server() { script.for_server(deed) } else { script.for_player(deed) }
            {
                return (player, action);
            }
        }
        let action =
            if self.is_server() { script.for_server(Deed::Grant) } else { script.for_player(Deed::Take) };
        (player, action.unwrap_or(script::action(Kind::Close(v1::Close {}))))
    }

    fn handle(&self, batch: v1::PlayResponse) -> Result<(), Status> {
        for event in batch.events {
            tracing::trace!("{} hears {event:?}", self.name);
            let mut mirror = self.mirror.borrow_mut();
            self.judge(mirror.apply(event.clone()).map_err(|gap| gap.to_string()));
            self.judge(self.cluster.model.saw(&event, &mirror));
        }
        for v1::TaggedResult { tag, result } in batch.results {
            match result.unwrap() {
                tagged_result::Result::Response(response) => self.handle_response(tag, response)?,
                // ABORTED here is a gap in the numbers, which sending all again closes.
                tagged_result::Result::Failure(failure) => match Code::from(failure.code as i32) {
                    Code::Aborted => return Err(Status::unavailable(failure.message)),
                    code => return Err(Status::new(code, failure.message)),
                },
            }
        }
        Ok(())
    }

    fn handle_response(&self, tag: u64, response: v1::ActResponse) -> Result<(), Status> {
        let outcome = response.outcome.unwrap();
        match outcome.refusal() {
            Refusal::StaleSession => return Err(Status::aborted("the session is over")),
            Refusal::TooFast | Refusal::RateLimited => return Err(Status::unavailable("it was too quick")),
            _ => {}
        }
        let request = self.unanswered.borrow_mut().remove(&tag);
        let request = request.ok_or_else(|| Status::internal("a second answer to one action"))?;
        tracing::debug!("{} has {outcome:?} for {request:?}", self.name);
        self.answered.set(self.answered.get() + 1);
        let sender = if self.is_server() { SERVER } else { "" };
        self.judge(self.cluster.model.acknowledged(Acknowledged { sender, request, outcome }));
        self.judge(
            response.container.map_or(Ok(()), |container| self.cluster.model.saw_container(&container)),
        );
        Ok(())
    }

    fn judge(&self, verdict: Result<(), String>) {
        verdict.unwrap_or_else(|cause| self.cluster.network.fail(format!("{}: {cause}", self.name)));
    }
}
