//! One bot: its session, its stream, and the one action that it waits for.

use std::{sync::Arc, time::Duration};

use rand::{Rng as _, SeedableRng};
use tokio::{
    sync::mpsc,
    time::{self, Instant},
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Status};
use worldkeep_client::{
    Client, Mirror, WorldClient,
    v1::{self, Refusal, event::Kind as Event, tagged_result::Result as Answer},
};

use crate::{
    Rng,
    bag::Bag,
    beat::Beat,
    choice::{Choice, Chooser, Scene},
    errand::{self, Course, Errands, Step},
    kind::{Kind, Rates},
    record::{self, Entry},
    report::Note,
    steward::Steward,
    walker::{self, Walker},
};

const MIN_BACKOFF: Duration = Duration::from_millis(50);
const MAX_BACKOFF: Duration = Duration::from_secs(1);
/// Longer than a gateway holds a request, and than the time between its heartbeats.
const PATIENCE: Duration = Duration::from_secs(15);
/// A bot with nothing to do takes a step and looks again at its pace, within these bounds.
const IDLE: [Duration; 2] = [Duration::from_millis(100), walker::LONGEST_STEP];
/// How often a bot that has nothing and finds nothing is given something.
const SUPPLY_INTERVAL: Duration = Duration::from_secs(3);
const QUEUED_REQUESTS: usize = 16;
/// The groups that bots are in, far from the numbers that a game would give.
const GROUPS: [u64; 3] = [u64::MAX - 3, u64::MAX - 2, u64::MAX - 1];

/// What all bots share.
pub(crate) struct Shared {
    pub address: String,
    pub steward: Steward,
    /// Starts the name of every bot.
    pub family: String,
    /// The time between a bot's actions; zero if unpaced.
    pub pace: Duration,
    pub notes: mpsc::Sender<Note>,
}

/// What sets one bot apart.
pub(crate) struct Part {
    pub name: String,
    pub token: String,
    pub number: usize,
    pub beat: Beat,
    /// What it built in earlier runs, on other beats. That is cleared away, so that runs do not add up.
    pub leftovers: Vec<v1::Target>,
}

/// An action that has its number and no outcome yet.
struct Pending {
    choice: Choice,
    since: Instant,
    /// Whether the present stream owes an answer.
    sent: bool,
    /// An earlier stream carried it, so it may have run, and no other action may take its number.
    in_doubt: bool,
}

pub(crate) struct Bot {
    shared: Arc<Shared>,
    part: Part,
    rng: Rng,
    walker: Walker,
    chooser: Chooser,
    errands: Errands,
    rates: Rates,
    mirror: Mirror,
    session: Option<u64>,
    is_placed: bool,
    has_streamed: bool,
    /// The number of the pending or next action, unless the server must be asked for it.
    sequence: Option<u64>,
    pending: Option<Pending>,
    /// The player's version after the last outcome. Choosing from an older one would be guessing.
    version: u64,
    last_region: Option<v1::Region>,
    next_turn: Instant,
    next_action: Instant,
    next_supply: Instant,
    backoff: Duration,
}

impl Bot {
    pub fn new(shared: Arc<Shared>, part: Part, mut rng: Rng) -> Self {
        let now = Instant::now();
        Self {
            walker: Walker::new(part.beat, rng.random()),
            errands: Errands::new(shared.clone(), part.number, Rng::from_rng(&mut rng)),
            rates: Rates::default(),
            chooser: Chooser::new(Rng::from_rng(&mut rng)),
            mirror: Mirror::new(),
            session: None,
            is_placed: false,
            has_streamed: false,
            sequence: None,
            pending: None,
            version: 0,
            last_region: None,
            next_turn: now,
            next_action: now + shared.pace.mul_f32(rng.random()),
            next_supply: now,
            backoff: MIN_BACKOFF,
            shared,
            part,
            rng,
        }
    }

    /// Plays until the future is dropped.
    pub async fn run(mut self) {
        loop {
            let Err(status) = self.play().await;
            let cause = format!("{}: {}", self.part.name, status.message());
            self.note(Note::Error(Status::new(status.code(), cause))).await;
            self.walker.regain_speed();
            self.mirror.suspend();
            self.errands.interrupt();
            (self.version, self.next_turn) = (0, Instant::now());
            if let Some(pending) = &mut self.pending {
                (pending.sent, pending.in_doubt) = (false, true);
            }
            time::sleep(self.backoff.mul_f32(self.rng.random_range(0.5..1.0))).await;
            self.backoff = (self.backoff * 2).min(MAX_BACKOFF);
        }
    }

    /// Plays on one connection, until something fails.
    async fn play(&mut self) -> Result<std::convert::Infallible, Status> {
        self.clear_leftovers().await?;
        let mut world = patiently(self.enter()).await?;
        let (requests, outgoing) = mpsc::channel(QUEUED_REQUESTS);
        let send =
            |request| requests.try_send(request).map_err(|_| Status::unavailable("the stream is stuck"));
        let follow = v1::Follow { session: self.session.unwrap_or_default(), ..Default::default() };
        let cursor = Some(self.mirror.cursor());
        let watch = v1::WatchRequest { players: vec![follow], cursor, ..Default::default() };
        send(v1::PlayRequest { watch: Some(watch), ..Default::default() })?;
        let mut stream = patiently(world.play(ReceiverStream::new(outgoing))).await?.into_inner();
        if std::mem::replace(&mut self.has_streamed, true) {
            self.note(Note::Reconnected).await;
        }
        loop {
            if !self.is_waiting() && self.next_turn <= Instant::now() {
                self.take_turn().await?.map(send).transpose()?;
            }
            tokio::select! {
                batch = stream.message() => match batch {
                    Ok(Some(batch)) => self.receive(batch).await?,
                    Ok(None) => return Err(Status::unavailable("the stream ended")),
                    Err(status) => {
                        self.session.take_if(|_| status.code() == Code::Aborted);
                        return Err(status);
                    }
                },
                () = time::sleep_until(self.next_turn) => if self.is_waiting() {
                    return Err(no_answer());
                },
            }
        }
    }

    async fn clear_leftovers(&mut self) -> Result<(), Status> {
        while let Some(&target) = self.part.leftovers.last() {
            patiently(self.shared.steward.act(&self.part.name, errand::destruction(target))).await?;
            self.part.leftovers.pop();
        }
        Ok(())
    }

    /// Connects, and gets whichever of a session, a number and a place the bot lacks.
    async fn enter(&mut self) -> Result<WorldClient, Status> {
        let client = Client::connect(&self.shared.address).await;
        let client = client.map_err(|error| Status::unavailable(error.to_string()))?;
        let client =
            client.with_token(&self.part.token).map_err(|error| Status::internal(error.to_string()))?;
        let mut world = client.world();
        let (player, next_sequence) = if self.session.is_none() {
            let request =
                v1::LoginRequest { player: String::new(), map: self.shared.steward.map.name.clone() };
            let login = world.login(request).await?.into_inner();
            self.session = Some(login.session);
            (login.player, login.next_sequence)
        } else if self.sequence.is_none() || !self.is_placed {
            let known = world.get_player(v1::GetPlayerRequest::default()).await?.into_inner();
            (known.player, known.next_sequence)
        } else {
            return Ok(world);
        };
        if self.pending.is_none() {
            self.sequence = Some(next_sequence);
        }
        if !self.is_placed {
            let group = GROUPS[self.part.number % GROUPS.len()];
            self.shared.steward.place(&player.unwrap_or_default(), self.walker.pose(), group).await?;
            self.is_placed = true;
        }
        Ok(world)
    }

    fn is_waiting(&self) -> bool {
        self.pending.as_ref().is_some_and(|pending| pending.sent)
    }

    /// A step, and an action if there is one to send.
    async fn take_turn(&mut self) -> Result<Option<v1::PlayRequest>, Status> {
        let now = Instant::now();
        self.next_turn = now + self.shared.pace.clamp(IDLE[0], IDLE[1]);
        let player = self.mirror.player(&self.part.name);
        let Some(player) = player.filter(|player| player.version >= self.version) else { return Ok(None) };
        if self.pending.is_none() {
            let bag = Bag::of(player, &self.shared.steward.catalogue);
            let (mirror, rates) = (&self.mirror, &self.rates);
            let mut scene = Scene { mirror, bag, position: self.walker.position(), rates, now };
            match self.errands.course(scene.position) {
                Course::Beat => self.walker.step(now, scene.ground_height()),
                Course::To(goal) => drop(self.walker.approach(now, goal)),
            }
            scene.position = self.walker.position();
            let is_stranded = scene.bag.carried.is_empty() && rates.next_allowed(now).is_none();
            match (self.next_action <= now).then(|| self.errands.next(&scene, &mut self.chooser)) {
                Some(Step::Act(choice)) => {
                    self.pending = Some(Pending { choice, since: now, sent: false, in_doubt: false });
                }
                Some(Step::Ask(favour)) => {
                    let outcome = self.ask(favour).await?;
                    self.errands.favoured(&outcome, now);
                }
                Some(Step::Wait) if is_stranded && self.next_supply <= now => {
                    self.next_supply = now + SUPPLY_INTERVAL;
                    let supply = self.shared.steward.kit.supply(&mut self.rng);
                    self.ask(supply).await?;
                }
                _ => {}
            }
        }
        let sooner = [self.rates.next_allowed(now), Some(self.next_action).filter(|&next| next > now)];
        self.next_turn = sooner.into_iter().flatten().fold(self.next_turn, Instant::min);
        Ok(Some(self.request(Instant::now())))
    }

    async fn ask(&mut self, favour: v1::action::Kind) -> Result<v1::Outcome, Status> {
        let outcome = patiently(self.shared.steward.act(&self.part.name, favour)).await?;
        self.version = self.version.max(outcome.player_version);
        Ok(outcome)
    }

    fn request(&mut self, now: Instant) -> v1::PlayRequest {
        let (session, sequence) = (self.session.unwrap_or_default(), self.sequence.unwrap_or_default());
        let moves = vec![v1::MoveRequest { player: String::new(), session, pose: Some(self.walker.pose()) }];
        let actions = self.pending.iter_mut().map(|pending| {
            pending.sent = true;
            self.next_turn = now + PATIENCE;
            let Choice { action, container, .. } = pending.choice.clone();
            let action = Some(v1::Action { kind: Some(action), container });
            let request = v1::ActRequest { session, sequence, action, ..Default::default() };
            v1::TaggedAction { tag: sequence, request: Some(request) }
        });
        v1::PlayRequest { moves, actions: actions.collect(), ..Default::default() }
    }

    async fn receive(&mut self, batch: v1::PlayResponse) -> Result<(), Status> {
        for event in batch.events {
            match &event.kind {
                Some(Event::PlayerSnapshot(v1::Player { pose, .. })) => self.walker.put(*pose),
                Some(Event::PlayerChange(change)) => self.walker.put(change.pose),
                Some(Event::ContainerClosed(closed)) => self.errands.closed(closed, Instant::now()),
                Some(Event::SessionEnded(_)) => return Err(self.lose_session()),
                _ => {}
            }
            self.mirror.apply(event).map_err(|gap| Status::data_loss(gap.to_string()))?;
        }
        for refused in batch.refused_moves {
            match refused.refusal() {
                Refusal::StaleSession => return Err(self.lose_session()),
                Refusal::TooFast => self.walker.slow_down(),
                _ => {}
            }
            self.walker.put(refused.pose);
        }
        for answer in batch.results.into_iter().filter_map(|tagged| tagged.result) {
            match answer {
                Answer::Response(response) => self.settle(response).await?,
                Answer::Failure(failure) => {
                    let status = Status::new(Code::from(failure.code as i32), failure.message);
                    if !matches!(status.code(), Code::Unavailable | Code::ResourceExhausted) {
                        (self.pending, self.sequence) = (None, None);
                    }
                    return Err(status);
                }
            }
        }
        Ok(())
    }

    async fn settle(&mut self, response: v1::ActResponse) -> Result<(), Status> {
        let (now, outcome) = (Instant::now(), response.outcome.unwrap_or_default());
        if outcome.refusal() == Refusal::StaleSession {
            return Err(self.lose_session());
        }
        let pending = self.pending.take().ok_or_else(|| Status::internal("an answer came to no action"))?;
        (self.next_turn, self.backoff) = (now, MIN_BACKOFF);
        match outcome.refusal() {
            Refusal::SequenceTooOld => {
                self.sequence = None;
                return Err(Status::aborted("the action's number is too old"));
            }
            Refusal::RateLimited => {
                let allowed = now + Duration::from_millis(response.retry_after_ms.into());
                self.rates.hold_back(pending.choice.kind, allowed);
                if pending.in_doubt {
                    (self.pending, self.next_turn) = (Some(Pending { sent: false, ..pending }), allowed);
                }
                self.note(Note::RateLimited).await;
            }
            refusal => {
                self.sequence = self.sequence.map(|used| used + 1);
                self.version = outcome.player_version;
                self.next_action = (self.next_action + self.shared.pace).max(now);
                self.chooser.learn(&pending.choice, refusal);
                self.errands.learn(&pending.choice, &outcome, response.container, now);
                // `refusal()` reads a refusal that is newer than this code as none.
                let note =
                    if outcome.refusal == 0 { self.acknowledged(&pending, outcome) } else { Note::Refused };
                self.note(note).await;
            }
        }
        Ok(())
    }

    fn acknowledged(&mut self, pending: &Pending, outcome: v1::Outcome) -> Note {
        let Choice { kind, region, container, .. } = pending.choice;
        let crossed = matches!(kind, Kind::Take | Kind::Drop)
            && self.last_region.replace(region).is_some_and(|last| last != region);
        let entry = (kind.moves_items() && !outcome.items.is_empty()).then(|| Entry {
            version: record::VERSION,
            player: self.part.name.clone(),
            sender: String::new(),
            sequence: outcome.sequence,
            items: outcome.items,
            map_id: self.shared.steward.map.id,
            time_ms: outcome.time_ms,
            kind: kind.name().to_owned(),
            region: [region.x, region.z],
            container: container.map(|target| target.id),
        });
        let (bot, begun) = (self.part.number, pending.since);
        Note::Acknowledged { bot, entry, begun, latency: begun.elapsed(), crossed }
    }

    fn lose_session(&mut self) -> Status {
        self.session = None;
        Status::aborted("the session has ended")
    }

    async fn note(&self, note: Note) {
        // Nobody listens once the run is over.
        let _ = self.shared.notes.send(note).await;
    }
}

async fn patiently<T>(call: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    time::timeout(PATIENCE, call).await.unwrap_or_else(|_| Err(no_answer()))
}

fn no_answer() -> Status {
    Status::unavailable(format!("no answer within {PATIENCE:?}"))
}
