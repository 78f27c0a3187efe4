//! One connection that plays for its players: a player's own, or a game server's.

use std::{collections::VecDeque, pin::pin, rc::Rc, time::Duration};

use rand::Rng;
use tokio::time::{Instant, sleep_until};
use worldkeep_client::v1::{self, action::Kind, tagged_result};

use super::stream::{Reply, Stream};
use crate::{run::Run, work::Deed};

#[derive(Clone, Copy)]
pub enum Pace {
    /// Each answer is followed by the next action at once, with this many in flight for each player.
    Flat { in_flight: usize },
    /// One player's actions fall due at random, this far apart on average, however long answers take.
    Offered { action_interval: Duration, move_interval: Option<Duration> },
}

/// One player on a connection.
pub struct Seat {
    pub player: usize,
    /// Empty under the player's own token.
    pub name: String,
    pub session: u64,
    pub sequence: u64,
    /// What is in flight, and when it was due.
    pub pending: VecDeque<(Deed, Instant)>,
}

pub struct Client {
    pub run: Rc<Run>,
    pub stream: Stream,
    pub seats: Vec<Seat>,
    pub crates: Rc<[u64]>,
}

impl Client {
    pub async fn play(mut self, pace: Pace) {
        match pace {
            Pace::Flat { in_flight } => self.play_flat(in_flight).await,
            Pace::Offered { action_interval, move_interval } => {
                self.offer(action_interval, move_interval).await
            }
        }
        while self.seats.iter().any(|seat| !seat.pending.is_empty()) {
            let reply = self.stream.next().await;
            self.settle(&reply, Instant::now());
        }
    }

    async fn play_flat(&mut self, in_flight: usize) {
        let (mut free, mut now) = (Vec::from_iter(0..self.seats.len()).repeat(in_flight), Instant::now());
        while !self.run.is_stopped() {
            self.act(&free, now);
            let reply = self.stream.next().await;
            now = Instant::now();
            self.settle(&reply, now);
            free.clear();
            free.extend(reply.results.iter().map(|result| result.tag as usize));
        }
    }

    async fn offer(&mut self, action_interval: Duration, move_interval: Option<Duration>) {
        let gap = || action_interval.mul_f64(-(1.0 - rand::rng().random::<f64>()).ln());
        let mut action_due = Instant::now() + gap();
        let mut move_due = move_interval.map(|interval| Instant::now() + interval.mul_f64(rand::random()));
        let next_due = |action: Instant, step: Option<Instant>| step.map_or(action, |step| step.min(action));
        let mut timer = pin!(sleep_until(next_due(action_due, move_due)));
        while !self.run.is_stopped() {
            tokio::select! {
                biased;
                () = &mut timer => {
                    if timer.deadline() == action_due {
                        self.act(&[0], action_due);
                        action_due += gap();
                    } else {
                        self.step();
                        move_due = move_due.zip(move_interval).map(|(due, interval)| due + interval);
                    }
                    timer.as_mut().reset(next_due(action_due, move_due));
                }
                reply = self.stream.next() => self.settle(&reply, Instant::now()),
            }
        }
    }

    /// Sends the next action of each of these seats, in one batch.
    fn act(&mut self, seats: &[usize], due: Instant) {
        if !seats.is_empty() {
            let actions = seats.iter().map(|&seat| self.next_action(seat, due)).collect();
            self.stream.send(&v1::PlayRequest { actions, ..Default::default() });
        }
    }

    fn step(&mut self) {
        let Seat { player, session, .. } = self.seats[0];
        let mut pose = self.run.layout.pose(player);
        pose.position.as_mut().expect("a pose has a position").z += rand::random::<f32>();
        let moves = vec![v1::MoveRequest { session, pose: Some(pose), ..Default::default() }];
        self.stream.send(&v1::PlayRequest { moves, ..Default::default() });
        self.run.count_move();
    }

    fn next_action(&mut self, tag: usize, due: Instant) -> v1::TaggedAction {
        let deed = self.run.next(self.seats[tag].player);
        let action = Some(self.action(deed));
        let seat = &mut self.seats[tag];
        let request = v1::ActRequest {
            player: seat.name.clone(),
            session: seat.session,
            sequence: seat.sequence,
            action,
            pose: Some(self.run.layout.pose(seat.player)),
            map: String::new(),
        };
        seat.sequence += 1;
        seat.pending.push_back((deed, due));
        v1::TaggedAction { tag: tag as u64, request: Some(request) }
    }

    fn action(&self, deed: Deed) -> v1::Action {
        let region = |plot| Some(self.run.layout.region(plot));
        let target = |number: usize| Some(v1::Target { region: region(0), id: self.crates[number] });
        let move_to = |page: v1::Page, item| {
            Kind::Move(v1::MoveItem {
                item,
                amount: 0,
                to: Some(v1::Destination { page: page.into(), cell: None }),
            })
        };
        let (container, kind) = match deed {
            Deed::Take { item, plot } => {
                (None, Kind::Take(v1::Take { region: region(plot), item, to: None }))
            }
            Deed::Drop { item } => (None, Kind::Drop(v1::Drop { item, ..Default::default() })),
            Deed::Open { number } => {
                let verb = Some(v1::r#use::Verb::Open(Default::default()));
                (None, Kind::Use(v1::Use { target: target(number), verb }))
            }
            Deed::Store { number, item } => (target(number), move_to(v1::Page::Container, item)),
            Deed::Fetch { number, item } => (target(number), move_to(v1::Page::Hands, item)),
            Deed::Close { .. } => (None, Kind::Close(v1::Close {})),
        };
        v1::Action { container, kind: Some(kind) }
    }

    fn settle(&mut self, reply: &Reply, now: Instant) {
        assert!(reply.refused_moves.is_empty(), "a move was refused: {:?}", reply.refused_moves);
        self.run.count_events(reply.events.iter().filter(|event| event.region_change.is_some()).count());
        for result in &reply.results {
            let seat = &mut self.seats[result.tag as usize];
            let (deed, due) = seat.pending.pop_front().expect("an answer has a request");
            let refusal = match &result.result {
                Some(tagged_result::Result::Response(v1::ActResponse { outcome: Some(outcome), .. })) => {
                    outcome.refusal()
                }
                failure => panic!("{deed:?} failed: {failure:?}"),
            };
            let is_expected =
                matches!(refusal, v1::Refusal::Unspecified | v1::Refusal::NoSuchItem | v1::Refusal::Busy);
            assert!(is_expected, "{deed:?} was refused: {refusal:?}");
            self.run.settle(seat.player, deed, refusal == v1::Refusal::Unspecified, now - due);
        }
    }
}
