//! What takes a bot off its beat: it goes to a spot, does one job there, and walks on.
//!
//! A bot owes one action on page 7 for each other action, so half of its play is with containers.

mod plan;

use std::{sync::Arc, time::Duration};

use glam::Vec3;
use rand::Rng as _;
use tokio::time::Instant;
use worldkeep_client::v1::{self, Refusal, action::Kind as Action, r#use::Verb};
use worldkeep_world::space::RegionId;

use self::plan::Planner;
use crate::{
    Rng,
    bag::Carried,
    bot::{Manner, Shared},
    choice::{Choice, Chooser, Scene},
    kind::Kind,
    kit, stash,
};

/// A bot looks for an errand when it owes this much, and hurries there at `URGENT_DEBT`.
const DUE_DEBT: u32 = 8;
const URGENT_DEBT: u32 = 24;
const MAX_DEBT: u32 = 100;
const LONGEST_ERRAND: Duration = Duration::from_secs(20);
/// Between looking for an errand in vain and looking again.
const PAUSE: Duration = Duration::from_millis(300);
const TURNS_AFTER_REFUSAL: u32 = 3;
const PLUNDER_TIME: Duration = Duration::from_secs(2);
/// A bot strolls this far from its open container. With one more stride it is still within 20 m.
const LEASH_METRES: f32 = 10.0;
/// A bot stands this far below what it uses, so that its eyes are just above that, and on the same
/// side of the terrain (STORE-4).
const STOOP: Vec3 = Vec3::Y;
/// So little that tanks run dry during a run.
const FUEL_UNITS: u16 = 2;
const TRUNK: v1::Size = v1::Size { width: 6, height: 4 };
const VEHICLE_HEALTH: u32 = 1000;

pub(crate) enum Course {
    Beat,
    To(Vec3),
}

pub(crate) enum Step {
    Act(Choice),
    /// Something for the steward to do.
    Ask(Action),
    Wait,
}

struct Errand {
    spot: Vec3,
    job: Job,
    until: Instant,
}

#[derive(Clone)]
enum Job {
    Build {
        asset: u32,
    },
    /// Has the bot's vehicle, or a new one, brought to the spot.
    Summon {
        vehicle: Option<v1::Target>,
    },
    /// With `then_raid`, the container is destroyed while it is open.
    Open {
        target: v1::Target,
        is_own: bool,
        then_raid: bool,
    },
    Rummage {
        page: v1::Container,
        then_raid: bool,
    },
    Close,
    Raid {
        target: v1::Target,
        damage: u32,
    },
    Salvage {
        target: v1::Target,
    },
    /// Clears away something of the bot's own that it cannot use.
    Abandon {
        target: v1::Target,
    },
    Pour {
        target: v1::Target,
        can_asset: u32,
        is_on: bool,
    },
    Switch {
        target: v1::Target,
        on: bool,
    },
}

pub(crate) struct Errands {
    planner: Planner,
    pace: Duration,
    manner: Manner,
    rng: Rng,
    current: Option<Errand>,
    debt: u32,
    next_look: Instant,
    plunder_until: Instant,
}

impl Errands {
    pub fn new(shared: Arc<Shared>, number: usize, mut rng: Rng) -> Self {
        let now = Instant::now();
        let debt = if shared.manner == Manner::Resident { DUE_DEBT } else { rng.random_range(0..DUE_DEBT) };
        Self {
            pace: shared.pace,
            manner: shared.manner,
            planner: Planner::new(shared, number),
            rng,
            current: None,
            debt,
            next_look: now,
            plunder_until: now,
        }
    }

    pub fn course(&self, position: Vec3) -> Course {
        match &self.current {
            None | Some(Errand { job: Job::Close, .. }) => Course::Beat,
            Some(Errand { spot, job: Job::Rummage { .. }, .. }) => {
                if position.distance(*spot) < LEASH_METRES { Course::Beat } else { Course::To(position) }
            }
            Some(errand) => Course::To(errand.spot - STOOP),
        }
    }

    pub fn next(&mut self, scene: &Scene, chooser: &mut Chooser) -> Step {
        if self.current.is_none() && self.debt >= DUE_DEBT && self.next_look <= scene.now {
            self.next_look = scene.now + PAUSE;
            let planned = self.planner.plan(scene, &mut self.rng);
            self.current = planned.map(|(spot, job)| Errand { spot, job, until: scene.now + LONGEST_ERRAND });
        }
        if let Some(errand) = &self.current {
            let is_there = scene.position == errand.spot - STOOP;
            if is_there || matches!(errand.job, Job::Rummage { .. } | Job::Close) {
                return match self.work(scene, chooser) {
                    Some(Step::Act(choice)) if !scene.allows(choice.kind) => Step::Wait,
                    Some(step) => step,
                    None => {
                        self.current = None;
                        Step::Wait
                    }
                };
            } else if errand.until < scene.now {
                self.current = None;
            } else if self.debt >= URGENT_DEBT {
                return Step::Wait;
            }
        }
        chooser.choose(scene, scene.now < self.plunder_until).map_or(Step::Wait, Step::Act)
    }

    /// The next step of the job, or `None` to give it up.
    fn work(&mut self, scene: &Scene, chooser: &mut Chooser) -> Option<Step> {
        let errand = self.current.as_mut()?;
        let region = RegionId::containing(errand.spot)?.into();
        let transform =
            v1::Transform { position: Some(errand.spot.into()), rotation: Some(Vec3::ZERO.into()) };
        let act = |kind, action| Step::Act(Choice::new(kind, action, region));
        let carried = |wanted: &dyn Fn(&Carried) -> bool| scene.bag.carried.iter().find(|item| wanted(item));
        Some(match errand.job {
            Job::Build { asset } => match carried(&|item| item.asset == asset) {
                Some(item) => {
                    let place = v1::Place { item: item.id, transform: Some(transform), vehicle: None };
                    act(Kind::Place, Action::Place(place))
                }
                None => obtain(asset, scene, chooser)?,
            },
            Job::Summon { vehicle: Some(target) } => Step::Ask(using(target, Verb::MoveVehicle(transform))),
            Job::Summon { vehicle: None } => Step::Ask(new_vehicle(scene.bag.player, transform)),
            Job::Open { target, .. } => act(Kind::Open, using(target, Verb::Open(v1::Open::default()))),
            Job::Rummage { ref page, then_raid } => {
                let is_held_back = stash::KINDS.iter().any(|&kind| !scene.allows(kind));
                let is_bare = page.items.is_empty() && scene.bag.carried.is_empty();
                match stash::choose(scene, page, &mut self.rng).filter(|_| self.debt > 0) {
                    Some(choice) => Step::Act(choice),
                    // A bot that waits with an empty bag is supplied.
                    None if self.debt > 0 && (is_held_back || is_bare && scene.now < errand.until) => {
                        Step::Wait
                    }
                    None if then_raid => Step::Ask(destruction(page.target?)),
                    None => {
                        errand.job = Job::Close;
                        act(Kind::Close, Action::Close(v1::Close {}))
                    }
                }
            }
            Job::Close => act(Kind::Close, Action::Close(v1::Close {})),
            Job::Raid { target, damage } => Step::Ask(using(target, Verb::Damage(damage))),
            Job::Salvage { target } => act(Kind::Salvage, using(target, Verb::Salvage(v1::Salvage {}))),
            Job::Abandon { target } => Step::Ask(destruction(target)),
            Job::Pour { target, can_asset, .. } => match carried(&|item| item.fuel.is_some()) {
                Some(can) if can.fuel == Some(0) => {
                    let full = scene.bag.catalogue.get(&can.asset)?.fuel_capacity as u16;
                    Step::Ask(kit::refill(
                        can.id,
                        if self.manner == Manner::Resident { full } else { FUEL_UNITS },
                    ))
                }
                Some(can) => act(Kind::Pour, using(target, Verb::PourFrom(can.id))),
                None => obtain(can_asset, scene, chooser)?,
            },
            Job::Switch { target, on } => act(Kind::Switch, using(target, Verb::SetGeneratorOn(on))),
        })
    }

    /// The steward has done what was asked, or was refused.
    pub fn favoured(&mut self, outcome: &v1::Outcome, now: Instant) {
        self.advance(|errands, errand| match errand.job {
            Job::Rummage { .. } if outcome.refusal != 0 => Some(Job::Close),
            _ if outcome.refusal != 0 => None,
            Job::Summon { .. } => opening(errand.spot, outcome.entity),
            Job::Raid { .. } | Job::Rummage { .. } => {
                errands.plunder_until = now + PLUNDER_TIME;
                None
            }
            Job::Build { .. } | Job::Pour { .. } if now < errand.until => Some(errand.job.clone()),
            _ => None,
        });
    }

    /// An action of the bot's has its outcome, and `page` is page 7 after it.
    pub fn learn(
        &mut self,
        choice: &Choice,
        outcome: &v1::Outcome,
        page: Option<v1::Container>,
        now: Instant,
    ) {
        let succeeded = outcome.refusal == 0;
        if choice.container.is_some() && succeeded {
            self.debt = self.debt.saturating_sub(1);
        } else {
            self.debt = MAX_DEBT.min(self.debt + 1);
        }
        if outcome.refusal() == Refusal::NotOpen {
            self.reopen(now);
        }
        self.advance(|errands, errand| match (choice.kind, &errand.job) {
            (Kind::Open, &Job::Open { target, is_own, .. }) if !succeeded => {
                let refusal = outcome.refusal();
                errands.planner.shun(target.id, refusal, now);
                // Or a slow bot in a crowd would spend all its turns on containers that are busy.
                errands.next_look = errands.next_look.max(now + errands.pace * TURNS_AFTER_REFUSAL);
                let is_useless = matches!(refusal, Refusal::NoLineOfSight | Refusal::CannotBeOpened);
                if refusal == Refusal::UsingTrunk {
                    return Some(Job::Close);
                }
                (is_own && is_useless).then_some(Job::Abandon { target })
            }
            (_, &Job::Rummage { then_raid, .. }) | (Kind::Open, &Job::Open { then_raid, .. }) => {
                Some(page.filter(|_| succeeded).map_or(Job::Close, |page| Job::Rummage { page, then_raid }))
            }
            (Kind::Place, &Job::Build { asset }) if succeeded && errands.planner.is_container(asset) => {
                opening(errand.spot, outcome.entity)
            }
            (Kind::Pour, &Job::Pour { target, is_on: false, .. }) => Some(Job::Switch { target, on: true }),
            (Kind::Place | Kind::Salvage | Kind::Close | Kind::Pour | Kind::Switch, _) => None,
            (_, job) => Some(job.clone()),
        });
    }

    pub fn closed(&mut self, closed: &v1::ContainerClosed, now: Instant) {
        let Some(Errand { job: Job::Rummage { page, .. }, .. }) = &self.current else { return };
        if page.target.is_some_and(|open| open.id == closed.container) {
            match closed.reason() {
                // The bot knows of what it closes itself, and may have opened that again since.
                v1::CloseReason::Released => {}
                v1::CloseReason::Lapsed => self.reopen(now),
                _ => self.current = None,
            }
        }
    }

    /// The open container's lock was lost, as when its region moved.
    fn reopen(&mut self, now: Instant) {
        if let Some(Errand { job, until, .. }) = &mut self.current
            && let Job::Rummage { page: v1::Container { target: Some(target), .. }, then_raid } = *job
        {
            (*job, *until) = (Job::Open { target, is_own: false, then_raid }, now + LONGEST_ERRAND);
        }
    }

    /// The stream has ended. What was open may or may not be so still, and a favour may have been done.
    pub fn interrupt(&mut self) {
        self.advance(|_, errand| {
            matches!(errand.job, Job::Open { .. } | Job::Rummage { .. } | Job::Close).then_some(Job::Close)
        });
    }

    /// Goes on with the job that `next` returns, at the same spot, or ends the errand.
    fn advance(&mut self, next: impl FnOnce(&mut Self, &Errand) -> Option<Job>) {
        self.current =
            self.current.take().and_then(|errand| Some(Errand { job: next(self, &errand)?, ..errand }));
    }
}

pub(crate) fn destruction(target: v1::Target) -> Action {
    using(target, Verb::Destroy(v1::Destroy {}))
}

fn using(target: v1::Target, verb: Verb) -> Action {
    Action::Use(v1::Use { target: Some(target), verb: Some(verb) })
}

/// Opens what the bot has just put at `spot`.
fn opening(spot: Vec3, id: u64) -> Option<Job> {
    let target = v1::Target { region: Some(RegionId::containing(spot)?.into()), id };
    Some(Job::Open { target, is_own: true, then_raid: false })
}

/// Asks for an item, after making room for it.
fn obtain(asset: u32, scene: &Scene, chooser: &mut Chooser) -> Option<Step> {
    if scene.bag.has_room_for(asset) {
        Some(Step::Ask(kit::grant(asset)))
    } else {
        chooser.drop(scene).map(Step::Act)
    }
}

fn new_vehicle(owner: &v1::Player, transform: v1::Transform) -> Action {
    let ownership = v1::Ownership { owner: owner.id.clone(), group: owner.status.unwrap_or_default().group };
    Action::CreateVehicle(v1::CreateVehicle {
        asset: 1,
        transform: Some(transform),
        ownership: Some(ownership),
        health: VEHICLE_HEALTH,
        trunk: Some(TRUNK),
        locked: true,
    })
}
