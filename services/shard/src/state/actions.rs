//! Runs an action on a held record, at most once.

use prost::Message;
use worldkeep_api::{
    convert::{Request, read_action},
    internal::{self, reply},
    routes::RegionKey,
    v1,
};
use worldkeep_world::{
    Context,
    action::{Action, MAX_NEW_ITEMS},
    effects::Effects,
    refusal::Refusal,
    space::RegionId,
    time::MapTime,
};

use super::{Shard, batch::Author, sessions::Job};
use crate::{record::Record, senders::Turn};

impl Shard {
    pub(super) fn act(&mut self, mut job: Job, act: &internal::Act, first_outcome: Option<v1::Outcome>) {
        if let Some(answer) = answer_without_running(&mut job, act.sequence) {
            return self.batch.reply(job.to, answer);
        }
        let request = match read_action(act.action.as_ref()) {
            Ok(request) => request,
            Err(invalid) => return self.fail(job.to, invalid.into()),
        };
        if self.ids.remaining() < MAX_NEW_ITEMS {
            return self.bounce(job.to, internal::Bounce::default());
        }
        self.accept_pose(&mut job);
        let (player, sender, to) = (job.player, job.command.sender.as_str(), job.to);
        let record = job.record();
        if act.map_id != 0 {
            record.map = act.map_id;
        }
        let repeated = first_outcome.is_some();
        let outcome = match first_outcome {
            Some(first) => v1::Outcome { sequence: act.sequence, ..first },
            None => match self.locate(record, &request) {
                Ok(region) => {
                    self.run(record, &request, region, Author { player, sender, sequence: act.sequence })
                }
                Err(needs) => return self.bounce_to(to, needs),
            },
        };
        record.senders.remember(sender, &outcome);
        job.held.write(player, &mut self.batch);
        self.batch.count_bytes(act.encoded_len());
        self.batch.reply(
            to,
            reply::Kind::Acted(v1::ActResponse { outcome: Some(outcome), repeated, retry_after_ms: 0 }),
        );
    }

    /// The region that the action touches, if any. The error is a region whose holder can run it.
    fn locate(&mut self, record: &Record, request: &Request) -> Result<Option<RegionKey>, RegionKey> {
        let key = |region| RegionKey { map: record.map, region };
        let touched = match request {
            // An action with no valid region is refused by the rules, wherever it runs.
            Request::Rule { action, .. } => action.region(record.player.pose).unwrap_or(None).map(key),
            Request::Teleport(_) => None,
        };
        match touched {
            Some(key) if self.prepare(key) => Ok(Some(key)),
            Some(key) => Err(key),
            None if self.maps.get(&record.map).is_some_and(|served| served.map.is_some()) => Ok(None),
            None => Err(key(
                RegionId::containing(record.player.pose.position).expect("a stored pose is in the world")
            )),
        }
    }

    fn run(
        &mut self,
        record: &mut Record,
        request: &Request,
        region: Option<RegionKey>,
        author: Author,
    ) -> v1::Outcome {
        let time = self.map_time(record.map).expect("a located action's map is served");
        let before = record.outline();
        let result = match request {
            Request::Rule { action, .. } => self.apply(record, action, region, time),
            Request::Teleport(pose) => {
                record.place(*pose, time);
                Ok(Effects::default())
            }
        };
        let mut outcome = v1::Outcome { sequence: author.sequence, time_ms: time.0, ..Default::default() };
        match &result {
            Ok(effects) => {
                self.batch.write_ledger(record.map, time, author, effects);
                if let Some(change) = record.advance(author.player, &before, effects) {
                    self.announce(author.player, record, Some(&change));
                }
                outcome.items = effects.subjects.iter().map(|item| item.0).collect();
            }
            Err(refusal) => outcome.set_refusal((*refusal).into()),
        }
        outcome.player_version = record.version;
        if let (Ok(_), Request::Rule { key, .. }) = (result, request)
            && !key.is_empty()
        {
            let row = internal::KeyRow {
                player: author.player.to_owned(),
                key: key.clone(),
                outcome: outcome.encode_to_vec().into(),
            };
            self.batch.ask().keys.push(row);
        }
        outcome
    }

    fn apply(
        &mut self,
        record: &mut Record,
        action: &Action,
        key: Option<RegionKey>,
        now: MapTime,
    ) -> Result<Effects, Refusal> {
        let served = self.maps.get_mut(&record.map).expect("a located action's map is served");
        let map = served.map.as_ref().expect("a located action's content is loaded");
        let region = key.and_then(|key| served.regions.get_mut(&key.region)).map(|held| &mut held.region);
        let timers = region.as_ref().map(|region| region.timers());
        let mut context = Context { map, now, rng: &mut self.rng, ids: &mut self.ids };
        let effects = worldkeep_world::act(&mut context, &mut record.player, region, action)?;
        if let Some((key, timers)) = key.zip(timers) {
            self.write_region(key, now, timers, &effects);
        }
        if matches!(action, Action::Respawn { .. }) {
            record.place(record.player.pose, now);
        }
        Ok(effects)
    }
}

/// The answer to an action whose turn it is not.
fn answer_without_running(job: &mut Job, sequence: u64) -> Option<reply::Kind> {
    let refuse = |refusal| reply::Kind::Acted(v1::ActResponse::not_run(sequence, refusal));
    // The session comes first: an old one must not take the new one's outcome for its own.
    if !job.session_is_current() {
        return Some(refuse(v1::Refusal::StaleSession));
    }
    let sender = &job.command.sender;
    match job.record().senders.turn(sender, sequence) {
        Turn::Run => None,
        Turn::Repeat(first) => Some(reply::Kind::Acted(v1::ActResponse {
            outcome: Some(first.clone()),
            repeated: true,
            retry_after_ms: 0,
        })),
        Turn::TooOld => Some(refuse(v1::Refusal::SequenceTooOld)),
        Turn::Gap { expected } => Some(reply::Kind::ExpectedSequence(expected)),
    }
}
