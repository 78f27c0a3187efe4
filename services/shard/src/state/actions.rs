//! Runs an action on a held record, at most once.

use prost::Message;
use worldkeep_api::{
    convert::{Request, read_action},
    internal::{self, reply},
    routes::{self, RegionKey},
    v1,
};
use worldkeep_world::{
    action::{Action, MAX_NEW_ITEMS, NewEntity, NewKind, Verb},
    effects::Effects,
    entity::Target,
    refusal::Refusal,
    space::RegionId,
};

use super::{Origin, Shard, sessions::Job};
use crate::{record::Record, senders::Turn};

/// Why an action cannot run here yet.
enum Detour {
    /// It must go to the holder of this region.
    To(RegionKey),
    /// The player's container in this region must be closed first.
    Close(RegionKey),
}

/// What the rules said, and the region that they ran in.
type Verdict = (Result<Effects, Refusal>, Option<RegionId>);

impl Shard {
    pub(super) fn act(&mut self, job: Job, act: &internal::Act, first_outcome: Option<v1::Outcome>) {
        let to = job.to;
        self.traces.advance(to, "shard.run");
        self.take_turn(job, act, first_outcome);
        self.traces.advance(to, "shard.wait_for_commit");
    }

    fn take_turn(&mut self, mut job: Job, act: &internal::Act, first_outcome: Option<v1::Outcome>) {
        let (sender, to, sequence) = (job.command.sender.as_str(), job.to, act.sequence);
        let refuse = |refusal| reply::Kind::Acted(v1::ActResponse::not_run(sequence, refusal));
        // The session comes first: an old one must not take the new one's outcome for its own.
        if !job.session_is_current() {
            return self.batch.reply(to, refuse(v1::Refusal::StaleSession));
        }
        let (outcome, repeated) = match job.record().senders.turn(sender, sequence) {
            Turn::TooOld => return self.batch.reply(to, refuse(v1::Refusal::SequenceTooOld)),
            Turn::Gap { expected } => return self.batch.reply(to, reply::Kind::ExpectedSequence(expected)),
            Turn::Repeat(first) => (first, true),
            Turn::Run => {
                let repeated = first_outcome.is_some();
                let outcome = first_outcome.map(|first| v1::Outcome { sequence, ..first });
                let Some(outcome) = outcome.or_else(|| self.run_first_time(&mut job, act)) else { return };
                job.record().senders.remember(sender, &outcome);
                job.held.write(job.player, &mut self.batch);
                (outcome, repeated)
            }
        };
        let container = act
            .action
            .as_ref()
            .filter(|action| shows_container(action))
            .and_then(|_| self.show_container(job.record(), to.origin));
        self.batch.count_bytes(act.encoded_len());
        self.batch.reply(
            to,
            reply::Kind::Acted(v1::ActResponse {
                outcome: Some(outcome),
                repeated,
                container,
                retry_after_ms: 0,
            }),
        );
    }

    /// `None` if it did not run, and the gateway has been told.
    fn run_first_time(&mut self, job: &mut Job, act: &internal::Act) -> Option<v1::Outcome> {
        let to = job.to;
        let mut request =
            read_action(act.action.as_ref()).map_err(|invalid| self.fail(to, invalid.into())).ok()?;
        if act.map_ended || (act.map_id == 0 && job.record().map == 0) {
            self.fail(to, if act.map_ended { routes::map_ended() } else { routes::player_has_no_map() });
            return None;
        }
        // A game server that names no session may still give to a dismissed player, but not play for them.
        if !job.record().dismissal.is_empty()
            && matches!(&request, Request::Rule { action, .. } if action.is_a_players())
        {
            let refused = v1::ActResponse::not_run(act.sequence, v1::Refusal::StaleSession);
            self.batch.reply(to, reply::Kind::Acted(refused));
            return None;
        }
        if self.ids.remaining() < MAX_NEW_ITEMS {
            self.bounce(to, internal::Bounce::default());
            return None;
        }
        self.accept_pose(job);
        // Even an action that bounces may have closed a container.
        job.held.write(job.player, &mut self.batch);
        let author = job.author(act.sequence);
        let record = job.record();
        if act.map_id != 0 {
            record.map = act.map_id;
        }
        let before = record.outline();
        let (result, region) = match self.decide(record, &mut request, to.origin, act.renewing) {
            Ok(verdict) => verdict,
            Err(detour @ (Detour::To(key) | Detour::Close(key))) => {
                let close_first = matches!(detour, Detour::Close(_));
                self.bounce(
                    to,
                    internal::Bounce { needs: Some(key.at(0, 0)), close_first, overloaded: false },
                );
                return None;
            }
        };
        self.batch.actions += 1;
        // An action that needs no region stays with the record, which follows the player's other actions.
        if let Some(region) = region.or_else(|| RegionId::containing(record.player.pose.position)) {
            self.meter.count_action(RegionKey { map: record.map, region });
        }
        let time = self.map_time(record.map).expect("an action runs on a served map");
        let mut outcome = v1::Outcome { sequence: act.sequence, time_ms: time.0, ..Default::default() };
        match &result {
            Ok(effects) => {
                self.write_effects(record.map, region, author, effects);
                if let Some(change) = record.advance(author.player, &before, effects) {
                    self.announce(author.player, record, Some(&change));
                }
                outcome.items = effects.subjects.iter().map(|item| item.0).collect();
                outcome.entity = effects.entity.map_or(0, |id| id.0);
            }
            Err(refusal) => outcome.set_refusal((*refusal).into()),
        }
        outcome.player_version = record.version;
        if let (Ok(_), Request::Rule { key, .. }) = (result, request)
            && !key.is_empty()
        {
            self.batch.ask().keys.push(internal::KeyRow {
                player: author.player.to_owned(),
                key,
                outcome: outcome.encode_to_vec().into(),
            });
        }
        Some(outcome)
    }

    fn decide(
        &mut self,
        record: &mut Record,
        request: &mut Request,
        origin: Origin,
        renewing: u64,
    ) -> Result<Verdict, Detour> {
        let action = match request {
            Request::Rule { action, .. } => action,
            Request::Teleport(pose) => {
                self.locate(record, None)?;
                record.place(*pose, self.map_time(record.map).unwrap_or_default());
                return Ok((Ok(Effects::default()), None));
            }
        };
        // A vehicle may have driven on since the caller last saw it.
        if let Some((target, served)) = target_of(action).zip(self.maps.get(&record.map)) {
            target.region = served.holding(target.id).unwrap_or(target.region);
        }
        // An action with no valid region is refused by the rules, wherever it runs.
        let region = action.region(record.player.pose).unwrap_or(None);
        let reached = region.into_iter().chain(destination_of(action));
        if reached.map(|region| RegionKey { map: record.map, region }).any(|key| self.routes.is_beyond(key)) {
            // The outcome has the map's time, which only its shard knows.
            self.locate(record, None)?;
            return Ok((Err(Refusal::OutsideWorld), None));
        }
        if *action == Action::Close {
            self.close_container(record, origin).map_err(Detour::To)?;
        }
        self.locate(record, region)?;
        self.check_trunk(record, renewing);
        if let Action::AtContainer { container, .. } = action {
            self.reopen_if_lapsed(record, *container);
        }
        loop {
            let result = self.run_rule(record.map, region, |context, region| {
                worldkeep_world::act(context, &mut record.player, region, action)
            });
            match (&result, &*action) {
                (Err(Refusal::CloseFirst), _) => {
                    self.close_container(record, origin).map_err(Detour::Close)?
                }
                (Err(Refusal::Busy), Action::Use { target, .. })
                    if self.displace_silent_opener(record.map, target.id) => {}
                (Ok(_), Action::Respawn { .. }) => {
                    record.place(record.player.pose, self.map_time(record.map).unwrap_or_default());
                    return Ok((result, region));
                }
                _ => return Ok((result, region)),
            }
        }
    }

    /// Checks that this shard has the region, or with none at least the record's map.
    fn locate(&mut self, record: &Record, region: Option<RegionId>) -> Result<(), Detour> {
        let key = |region| RegionKey { map: record.map, region };
        match region {
            Some(region) if self.prepare(key(region)) => Ok(()),
            Some(region) => Err(Detour::To(key(region))),
            None if self.maps.get(&record.map).is_some_and(|served| served.map.is_some()) => Ok(()),
            None => Err(Detour::To(key(
                RegionId::containing(record.player.pose.position).expect("a stored pose is in the world")
            ))),
        }
    }
}

fn target_of(action: &mut Action) -> Option<&mut Target> {
    match action {
        Action::AtContainer { container: target, .. } | Action::Use { target, .. } => Some(target),
        Action::Place { vehicle, .. }
        | Action::Create(NewEntity { kind: NewKind::Barricade { vehicle }, .. }) => vehicle.as_mut(),
        _ => None,
    }
}

/// The region that a vehicle is driven to.
fn destination_of(action: &Action) -> Option<RegionId> {
    match action {
        Action::Use { verb: Verb::MoveVehicle { transform }, .. } => RegionId::containing(transform.position),
        _ => None,
    }
}

fn shows_container(action: &v1::Action) -> bool {
    let opens = |each: &v1::Use| matches!(each.verb, Some(v1::r#use::Verb::Open(_)));
    action.container.is_some() || matches!(&action.kind, Some(v1::action::Kind::Use(each)) if opens(each))
}
