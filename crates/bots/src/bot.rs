//! One bot: its session, and the one action that it waits for.

use std::{convert::Infallible, sync::Arc, time::Duration};

use rand::{Rng as _, SeedableRng};
use tokio::{
    sync::mpsc,
    time::{self, Instant},
};
use tonic::Status;
use worldkeep_client::{
    ActError, Ended, Session, SessionOptions, Ticket, Tls, Update,
    v1::{self, Refusal},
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
/// Longer than a gateway holds a request.
const PATIENCE: Duration = Duration::from_secs(15);
/// A bot with nothing to do takes a step and looks again at its pace, within these bounds.
const IDLE: [Duration; 2] = [Duration::from_millis(100), walker::LONGEST_STEP];
/// How often a bot that has nothing and finds nothing is given something.
const SUPPLY_INTERVAL: Duration = Duration::from_secs(3);
/// The groups that bots are in, far from the numbers that a game would give.
const GROUPS: [u64; 3] = [u64::MAX - 3, u64::MAX - 2, u64::MAX - 1];

/// What bots are there for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    /// To strain a cluster.
    Load,
    /// To be watched.
    Resident,
}

/// What all bots share.
pub(crate) struct Shared {
    pub address: String,
    pub tls: Option<Tls>,
    pub steward: Steward,
    /// Starts the name of every bot.
    pub family: String,
    /// The time between a bot's actions; zero if unpaced.
    pub pace: Duration,
    pub manner: Manner,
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

/// An action that has no outcome yet.
struct Pending {
    choice: Choice,
    since: Instant,
}

pub(crate) struct Bot {
    shared: Arc<Shared>,
    part: Part,
    rng: Rng,
    walker: Walker,
    chooser: Chooser,
    errands: Errands,
    rates: Rates,
    is_placed: bool,
    has_streamed: bool,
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
            walker: Walker::new(part.beat, rng.random(), shared.manner),
            errands: Errands::new(shared.clone(), part.number, Rng::from_rng(&mut rng)),
            rates: Rates::default(),
            chooser: Chooser::new(Rng::from_rng(&mut rng)),
            is_placed: false,
            has_streamed: false,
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
            self.pending = None;
            self.back_off(status).await;
        }
    }

    /// Plays one session, until it ends.
    async fn play(&mut self) -> Result<Infallible, Status> {
        self.clear_leftovers().await?;
        let mut options = SessionOptions::new([&self.shared.address]);
        (options.map, options.fetch_catalogue) = (self.shared.steward.map.name.clone(), false);
        options.tls = self.shared.tls.clone();
        let started = Session::start(options, self.part.token.clone());
        let mut session = started.map_err(|error| Status::invalid_argument(error.to_string()))?;
        loop {
            let is_free = self.pending.is_none() && session.is_connected();
            let update = match session.try_next().map_err(status_of)? {
                Some(update) => update,
                None if is_free && self.next_turn <= Instant::now() => {
                    if let Err(status) = self.take_turn(&mut session).await {
                        self.back_off(status).await;
                    }
                    continue;
                }
                None if is_free => match time::timeout_at(self.next_turn, session.next()).await {
                    Ok(update) => update.map_err(status_of)?,
                    Err(_) => continue,
                },
                None => session.next().await.map_err(status_of)?,
            };
            self.hear(update, &mut session).await;
        }
    }

    async fn clear_leftovers(&mut self) -> Result<(), Status> {
        while let Some(&target) = self.part.leftovers.last() {
            patiently(self.shared.steward.act(&self.part.name, errand::destruction(target))).await?;
            self.part.leftovers.pop();
        }
        Ok(())
    }

    /// A step, and an action if there is one to send.
    async fn take_turn(&mut self, session: &mut Session) -> Result<(), Status> {
        let now = Instant::now();
        self.next_turn = now + self.shared.pace.clamp(IDLE[0], IDLE[1]);
        let Some(player) = session.player().filter(|player| player.version >= self.version) else {
            return Ok(());
        };
        if !self.is_placed {
            let group = GROUPS[self.part.number % GROUPS.len()];
            self.version = patiently(self.shared.steward.place(player, self.walker.pose(), group)).await?;
            self.is_placed = true;
            return Ok(());
        }
        let bag = Bag::of(player, &self.shared.steward.catalogue);
        let (mirror, rates) = (session.mirror(), &self.rates);
        let mut scene = Scene { mirror, bag, position: self.walker.position(), rates, now };
        match self.errands.course(scene.position) {
            Course::Beat => self.walker.step(now, scene.ground_height()),
            Course::To(goal) => drop(self.walker.approach(now, goal)),
        }
        scene.position = self.walker.position();
        let is_stranded = scene.bag.carried.is_empty() && rates.next_allowed(now).is_none();
        let mut chosen = None;
        match (self.next_action <= now).then(|| self.errands.next(&scene, &mut self.chooser)) {
            Some(Step::Act(choice)) => chosen = Some(choice),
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
        let sooner = [self.rates.next_allowed(now), Some(self.next_action).filter(|&next| next > now)];
        self.next_turn = sooner.into_iter().flatten().fold(self.next_turn, Instant::min);
        session.report(self.walker.pose())?;
        if let Some(choice) = chosen {
            let action = v1::Action { kind: Some(choice.action.clone()), container: choice.container };
            session.act(action).map_err(|error| Status::internal(error.to_string()))?;
            self.pending = Some(Pending { choice, since: now });
        }
        Ok(())
    }

    async fn ask(&mut self, favour: v1::action::Kind) -> Result<v1::Outcome, Status> {
        let outcome = patiently(self.shared.steward.act(&self.part.name, favour)).await?;
        self.version = self.version.max(outcome.player_version);
        Ok(outcome)
    }

    async fn hear(&mut self, update: Update, session: &mut Session) {
        match update {
            Update::Connected if std::mem::replace(&mut self.has_streamed, true) => {
                self.note(Note::Reconnected).await
            }
            Update::Interrupted(status) => self.stumble(status).await,
            Update::Restored => self.stumble(Status::unavailable("the database was restored")).await,
            Update::Placed { pose, refusal, .. } if self.is_placed => {
                if refusal == Refusal::TooFast {
                    self.walker.slow_down();
                }
                self.walker.put(Some(pose));
            }
            Update::ContainerClosed(closed) => self.errands.closed(&closed, Instant::now()),
            Update::Delayed { cause: Some(status), .. } => self.stumble(status).await,
            Update::Delayed { ticket, wait, .. } => self.meet_rate_limit(ticket, wait, session).await,
            Update::Settled { result, .. } => match (self.pending.take(), result) {
                (Some(pending), Ok(response)) => self.settle(pending, response).await,
                (_, Err(ActError::Rejected(status))) => self.back_off(status).await,
                // It was given up, for a cause that is noted by itself.
                _ => {}
            },
            _ => {}
        }
    }

    /// Instead of waiting, the bot does something else, unless the action may have run.
    async fn meet_rate_limit(&mut self, ticket: Ticket, wait: Duration, session: &mut Session) {
        let now = Instant::now();
        if let Some(pending) = &self.pending {
            self.rates.hold_back(pending.choice.kind, now + wait);
        }
        if session.cancel(ticket) {
            (self.pending, self.next_turn) = (None, now);
        }
        self.note(Note::RateLimited).await;
    }

    async fn settle(&mut self, pending: Pending, response: v1::ActResponse) {
        let (now, outcome) = (Instant::now(), response.outcome.unwrap_or_default());
        (self.next_turn, self.backoff) = (now, MIN_BACKOFF);
        self.version = outcome.player_version;
        self.next_action = (self.next_action + self.shared.pace).max(now);
        self.chooser.learn(&pending.choice, outcome.refusal());
        self.errands.learn(&pending.choice, &outcome, response.container, now);
        // `refusal()` reads a refusal that is newer than this code as none.
        let note = if outcome.refusal == 0 { self.acknowledged(&pending, outcome) } else { Note::Refused };
        self.note(note).await;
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

    /// Notes an error, after which the bot trusts nothing that it had planned.
    async fn stumble(&mut self, status: Status) {
        let cause = format!("{}: {}", self.part.name, status.message());
        self.note(Note::Error(Status::new(status.code(), cause))).await;
        self.walker.regain_speed();
        self.errands.interrupt();
        (self.version, self.next_turn) = (0, Instant::now());
    }

    async fn back_off(&mut self, status: Status) {
        self.stumble(status).await;
        time::sleep(self.backoff.mul_f32(self.rng.random_range(0.5..1.0))).await;
        self.backoff = (self.backoff * 2).min(MAX_BACKOFF);
    }

    async fn note(&self, note: Note) {
        // Nobody listens once the run is over.
        let _ = self.shared.notes.send(note).await;
    }
}

async fn patiently<T>(call: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    let late = |_| Err(Status::unavailable(format!("no answer within {PATIENCE:?}")));
    time::timeout(PATIENCE, call).await.unwrap_or_else(late)
}

fn status_of(ended: Ended) -> Status {
    match ended {
        Ended::Failed(status) => status,
        Ended::TokenRefused(cause) => Status::unauthenticated(cause),
        other => Status::aborted(other.to_string()),
    }
}
