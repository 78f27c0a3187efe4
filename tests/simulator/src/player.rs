//! A player who fights others for the same loot, with several actions in flight, and never gives one up.

use std::{collections::BTreeMap, time::Duration};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};
use tokio_stream::wrappers::UnboundedReceiverStream;
use worldkeep_api::v1::{self, action::Kind, tagged_result};
use worldkeep_client::Mirror;
use worldkeep_runtime::auth::Role;

use crate::{Cluster, SPOTS};

const IN_FLIGHT: usize = 3;
/// Longer than the time between heartbeats.
const SILENCE: Duration = Duration::from_secs(7);
/// How long a player who has finished goes on listening.
const QUIET: Duration = Duration::from_secs(2);

pub struct Player {
    cluster: Cluster,
    pub name: String,
    session: u64,
    next_sequence: u64,
    /// By sequence number.
    unanswered: BTreeMap<u64, v1::ActRequest>,
    pub mirror: Mirror,
    pub outcomes: Vec<(Instant, v1::Outcome)>,
}

impl Player {
    pub async fn log_in(cluster: Cluster, name: String) -> Self {
        let mut world = cluster.client(&name, Role::Player, Cluster::GATEWAYS[0]).world();
        let v1::LoginResponse { session, next_sequence, .. } =
            world.login(v1::LoginRequest::default()).await.unwrap().into_inner();
        Self {
            cluster,
            name,
            session,
            next_sequence,
            unanswered: BTreeMap::new(),
            mirror: Mirror::new(),
            outcomes: Vec::new(),
        }
    }

    /// Acts until `end`, settles what is unanswered, and listens until `QUIET` after `last_word`.
    pub async fn play(mut self, end: Instant, last_word: Instant) -> Self {
        while self.connect(end, last_word + QUIET).await.is_none() {
            self.mirror.suspend();
            sleep(Duration::from_millis(200)).await;
        }
        self
    }

    /// `None` if the connection failed before the player was done.
    async fn connect(&mut self, end: Instant, leave: Instant) -> Option<()> {
        let gateway = Cluster::GATEWAYS[self.random(2) as usize];
        let mut world = self.cluster.client(&self.name, Role::Player, gateway).world();
        let (batches, source) = mpsc::unbounded_channel();
        let players = vec![v1::Follow { session: self.session, ..Default::default() }];
        let watch = v1::WatchRequest { players, cursor: Some(self.mirror.cursor()), ..Default::default() };
        let actions = self.unanswered.values().map(tagged).collect();
        batches.send(v1::PlayRequest { watch: Some(watch), actions, ..Default::default() }).ok()?;
        let mut stream =
            timeout(SILENCE, world.play(UnboundedReceiverStream::new(source))).await.ok()?.ok()?.into_inner();
        let mut heard = Instant::now();
        while Instant::now() < leave || !self.unanswered.is_empty() {
            if Instant::now() < end
                && self.unanswered.len() < IN_FLIGHT
                && let Some(request) = self.choose()
            {
                batches
                    .send(v1::PlayRequest { actions: vec![tagged(&request)], ..Default::default() })
                    .ok()?;
                self.unanswered.insert(request.sequence, request);
                self.next_sequence += 1;
            }
            let think = Duration::from_millis(self.random(150));
            let until = Instant::now() + think;
            while let Ok(batch) = tokio::time::timeout_at(until, stream.message()).await {
                heard = Instant::now();
                self.handle(batch.ok()??)?;
            }
            if heard.elapsed() > SILENCE {
                return None;
            }
        }
        Some(())
    }

    fn handle(&mut self, batch: v1::PlayResponse) -> Option<()> {
        for event in batch.events {
            self.mirror.apply(event).expect("a stream has no gaps");
        }
        for result in batch.results {
            let tagged_result::Result::Response(response) = result.result? else { return None };
            let outcome = response.outcome.unwrap();
            assert_eq!(outcome.sequence, result.tag);
            assert!(
                ![v1::Refusal::StaleSession, v1::Refusal::SequenceTooOld].contains(&outcome.refusal()),
                "{outcome:?}"
            );
            assert!(self.unanswered.remove(&result.tag).is_some(), "an action was answered twice");
            self.outcomes.push((Instant::now(), outcome));
        }
        Some(())
    }

    fn choose(&self) -> Option<v1::ActRequest> {
        // The window of outcomes must reach back to the oldest action that is unanswered.
        if self.unanswered.keys().next().is_some_and(|oldest| oldest + 16 < self.next_sequence) {
            return None;
        }
        let held: Vec<u64> =
            self.mirror.player(&self.name)?.items.iter().map(|held| held.item.as_ref().unwrap().id).collect();
        let ground = self.mirror.regions().flat_map(|region| {
            region.items().map(|ground| (region.at().region, ground.item.as_ref().unwrap().id))
        });
        let kind = match self.random(8) {
            0..4 => self
                .pick(&ground.collect::<Vec<_>>())
                .map(|(region, item)| Kind::Take(v1::Take { region, item, to: None })),
            4..7 => self
                .pick(&held)
                .map(|item| Kind::Drop(v1::Drop { item, amount: self.random(2) as u32, landing: None })),
            _ => self.pick(&held).map(|item| Kind::Move(v1::MoveItem { item, amount: 0, to: None })),
        };
        // A step across a border, too short for the speed limit to matter.
        let pose = self.pick(&SPOTS).map(|spot| v1::Pose { position: Some((spot / 30.0).into()), yaw: 0.0 });
        let action = Some(v1::Action { kind: Some(kind?), container: None });
        Some(v1::ActRequest {
            session: self.session,
            sequence: self.next_sequence,
            action,
            pose,
            ..Default::default()
        })
    }

    fn random(&self, below: u64) -> u64 {
        self.cluster.network.random(below)
    }

    fn pick<T: Copy>(&self, choices: &[T]) -> Option<T> {
        choices.get(self.random(choices.len().max(1) as u64) as usize).copied()
    }
}

fn tagged(request: &v1::ActRequest) -> v1::TaggedAction {
    v1::TaggedAction { tag: request.sequence, request: Some(request.clone()) }
}
