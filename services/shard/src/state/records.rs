//! Hand-over: brings a player's record here for the commands that wait on it, and lets it go when asked.
//!
//! The database names a record's one holder. Only that holder gives it away, in a numbered batch, and
//! only a revoked lease has it taken. A shard never waits for a peer while a peer waits for it, so two
//! that want the same record cannot deadlock.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use prost::Message;
use rustc_hash::FxHashMap;
use tonic::Status;
use worldkeep_api::{
    internal::{self, claimed_record, record_command},
    names::{NO_RECORD_PREFIX, SERVER_RECORD_PREFIX},
    routes::LeaseId,
    v1,
};
use worldkeep_runtime::telemetry::metrics::shard as metrics;
use worldkeep_world::ids::PlayerId;

use super::{AskId, Output, ReplyTo, Shard, batch::Batch, questions::Question, sessions::unknown_player};
use crate::record::Record;

const MAX_WAITING: usize = 65_536;
const MAX_WAITING_PER_RECORD: usize = 256;
/// A record that nobody has used for this long leaves memory.
const IDLE_RELEASE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Records {
    /// Never iterated, so its order decides nothing.
    slots: FxHashMap<PlayerId, Slot>,
    /// Each slot once, in the order of the time at which to see whether it is idle.
    idle_checks: VecDeque<(Duration, PlayerId, u64)>,
    slots_made: u64,
    /// Commands in all slots.
    waiting: usize,
}

struct Slot {
    /// Tells this slot from earlier ones of the same player.
    serial: u64,
    custody: Custody,
    commands: VecDeque<(ReplyTo, internal::RecordCommand)>,
    /// A peer that gets the record once the commands have run.
    asked: Option<(AskId, LeaseId)>,
    last_used: Duration,
    /// It was fetched only to be moved off an ended map, and is let go of straight after.
    passing: bool,
    /// Peers are turned away until then, because a command that bounced will be back for it.
    reserved_until: Duration,
}

enum Custody {
    /// A claim is in a batch. Leads to `Held`, or to `Asking` if another lease has it.
    Claiming,
    /// The holder was asked. Leads to `Held`, or back to `Claiming`.
    Asking,
    /// Leads to `Releasing`.
    Held(Box<Held>),
    /// A release is in a batch. Leads to `Claiming` if more commands have come.
    Releasing,
}

pub struct Held {
    /// `None` until a login makes the player.
    pub record: Option<Record>,
    /// What the database was asked for the next command: its key, or an entity that may be arriving.
    lookup: Lookup,
    in_batch: bool,
    /// As last loaded or written.
    stored: Bytes,
}

enum Lookup {
    None,
    Asked,
    /// The outcome of the key's first use, if it has had one.
    Answered(Option<v1::Outcome>),
}

impl Held {
    /// Has the record written with the gathering batch.
    pub fn write(&mut self, player: &PlayerId, batch: &mut Batch) {
        if !player.starts_with(NO_RECORD_PREFIX) && !std::mem::replace(&mut self.in_batch, true) {
            batch.count_bytes(self.stored.len().max(1));
            batch.changed_records.push(player.clone());
        }
    }

    fn encode_into(&mut self, player: &str, batch: &mut Batch) {
        if let (true, Some(record)) = (std::mem::take(&mut self.in_batch), &self.record) {
            let row = record.row(player);
            self.stored = row.record.clone();
            batch.request.records.push(row);
        }
    }
}

impl Records {
    /// With those that are on their way.
    pub fn count(&self) -> usize {
        self.slots.len()
    }

    pub fn waiting(&self) -> usize {
        self.waiting
    }

    pub fn write_changed(&mut self, batch: &mut Batch) {
        for player in std::mem::take(&mut batch.changed_records) {
            if let Some(Slot { custody: Custody::Held(held), .. }) = self.slots.get_mut(&player) {
                held.encode_into(&player, batch);
            }
        }
    }

    /// Whether the record is here, or on its way in or out.
    pub fn knows(&self, player: &str) -> bool {
        self.slots.contains_key(player)
    }

    pub fn reserve(&mut self, player: &str, until: Duration) {
        if let Some(slot) = self.slots.get_mut(player) {
            slot.reserved_until = until;
        }
    }

    /// A record that is here, other than the one whose command is running.
    pub fn held(&mut self, player: &str) -> Option<&mut Held> {
        match &mut self.slots.get_mut(player)?.custody {
            Custody::Held(held) => Some(held),
            _ => None,
        }
    }

    fn add(&mut self, player: PlayerId, now: Duration) -> &mut Slot {
        self.slots_made += 1;
        if !player.starts_with(NO_RECORD_PREFIX) {
            self.idle_checks.push_back((now + IDLE_RELEASE, player.clone(), self.slots_made));
        }
        let slot = Slot {
            serial: self.slots_made,
            custody: Custody::Claiming,
            commands: VecDeque::new(),
            asked: None,
            last_used: now,
            passing: false,
            reserved_until: Duration::ZERO,
        };
        self.slots.entry(player).insert_entry(slot).into_mut()
    }

    fn slot(&mut self, player: &str) -> &mut Slot {
        self.slots.get_mut(player).expect("a slot is kept while anything of it is on the way")
    }
}

impl Shard {
    pub(super) fn enqueue(&mut self, to: ReplyTo, command: internal::RecordCommand) {
        let known = self.records.slots.get_key_value(command.player.as_str());
        let queued = known.map_or(0, |(_, slot)| slot.commands.len());
        if self.records.waiting >= MAX_WAITING || queued >= MAX_WAITING_PER_RECORD {
            return self.bounce_overloaded(to);
        }
        self.records.waiting += 1;
        if let Some(player) = known.map(|(player, _)| player.clone()) {
            let slot = self.records.slot(&player);
            (slot.last_used, slot.passing) = (self.now, false);
            slot.commands.push_back((to, command));
            return self.run_commands(&player);
        }
        let (player, hint) = (PlayerId::from(command.player.as_str()), command.holder_hint);
        self.records.add(player.clone(), self.now).commands.push_back((to, command));
        if player.starts_with(NO_RECORD_PREFIX) {
            self.load(&player, Bytes::new());
        } else if hint != self.lease && self.routes.shards.contains_key(&hint) {
            self.ask_peer(&player, hint);
        } else {
            self.claim(&player);
        }
    }

    /// Brings a record here, with no command, so that it is moved off a map that has ended.
    pub(super) fn fetch_in_passing(&mut self, player: &PlayerId) {
        if self.records.slots.contains_key(player) {
            return self.run_commands(player);
        }
        self.records.add(player.clone(), self.now).passing = true;
        self.claim(player);
    }

    /// Another shard wants a record.
    pub fn handle_ask(&mut self, id: AskId, request: internal::ReleaseRequest) {
        let player = PlayerId::from(request.player);
        let asked = Some((id, request.to_lease));
        let open = !self.is_overloaded() && request.to_lease != self.lease;
        match self.records.slots.get_mut(&player) {
            // The database may name this shard all the same, if the answer to its own ask was lost.
            None if open => {
                self.records.add(player.clone(), self.now).asked = asked;
                self.claim(&player);
            }
            Some(slot @ Slot { asked: None, custody: Custody::Claiming | Custody::Held(_), .. })
                if open && slot.reserved_until <= self.now =>
            {
                slot.asked = asked;
                self.run_commands(&player);
            }
            _ => self.outputs.push_back(Output::AnswerAsk(id, Default::default())),
        }
    }

    /// The record, if the peer has committed its release to this lease.
    pub fn handle_peer_answer(&mut self, player: &PlayerId, record: Option<Bytes>) {
        match record {
            Some(bytes) => self.load(player, bytes),
            None => self.claim(player),
        }
    }

    pub(super) fn handle_claimed_records(&mut self, answers: Vec<internal::ClaimedRecord>) {
        for answer in answers {
            let player = PlayerId::from(answer.player);
            let holder = match answer.state {
                Some(claimed_record::State::Held(bytes)) => {
                    self.load(&player, bytes);
                    continue;
                }
                Some(claimed_record::State::Elsewhere(holder)) => Some(holder),
                Some(claimed_record::State::Unknown(_)) | None => None,
            };
            let slot = self.records.slot(&player);
            let (wanted, asked) = (!slot.commands.is_empty(), slot.asked.take());
            let creating = creates(&player, slot);
            self.outputs.extend(asked.map(|(id, _)| Output::AnswerAsk(id, Default::default())));
            match holder {
                Some(0) if wanted => self.claim(&player),
                Some(holder) if wanted => self.ask_peer(&player, holder),
                None if creating => self.claim(&player),
                _ => self.abandon(&player, unknown_player),
            }
        }
    }

    pub(super) fn handle_released_records(&mut self, releases: Vec<internal::RecordRelease>) {
        for release in releases {
            if self.records.slot(&release.player).commands.is_empty() {
                self.records.slots.remove(release.player.as_str());
            } else {
                self.claim(&release.player.into());
            }
        }
    }

    pub(super) fn handle_keys(&mut self, wanted: Vec<internal::KeyRow>, found: Vec<internal::KeyRow>) {
        // A record has one look-up at a time.
        let mut found: FxHashMap<String, Bytes> =
            found.into_iter().map(|row| (row.player, row.outcome)).collect();
        for row in wanted {
            // A key that exists was used, even if its outcome cannot be read.
            let first_outcome =
                found.remove(&row.player).map(|bytes| v1::Outcome::decode(bytes).unwrap_or_default());
            self.handle_lookup(&row.player.into(), first_outcome);
        }
    }

    pub(super) fn handle_lookup(&mut self, player: &PlayerId, first_outcome: Option<v1::Outcome>) {
        let Custody::Held(held) = &mut self.records.slot(player).custody else {
            unreachable!("a record is kept during its look-up")
        };
        held.lookup = Lookup::Answered(first_outcome);
        self.run_commands(player);
    }

    pub(super) fn release_idle_records(&mut self) {
        while let Some((_, player, serial)) =
            self.records.idle_checks.pop_front_if(|(due, ..)| *due <= self.now)
        {
            let Some(slot) = self.records.slots.get(&player).filter(|slot| slot.serial == serial) else {
                continue;
            };
            let idle = slot.last_used + IDLE_RELEASE <= self.now && slot.commands.is_empty();
            if idle && matches!(slot.custody, Custody::Held(_)) {
                self.release(&player, 0);
            }
            self.records.idle_checks.push_back((self.now + IDLE_RELEASE, player, serial));
        }
    }

    fn claim(&mut self, player: &PlayerId) {
        let slot = self.records.slot(player);
        slot.custody = Custody::Claiming;
        let claim = internal::RecordClaim { player: player.to_string(), create: creates(player, slot) };
        self.batch.ask().claimed_records.push(claim);
    }

    fn ask_peer(&mut self, player: &PlayerId, holder: LeaseId) {
        self.records.slot(player).custody = Custody::Asking;
        self.outputs.push_back(Output::AskPeer {
            player: player.clone(),
            address: self.routes.shards.get(&holder).cloned(),
        });
    }

    fn load(&mut self, player: &PlayerId, stored: Bytes) {
        match Record::decode(player, stored.clone()) {
            Ok(record) => {
                let held = Held { record, lookup: Lookup::None, in_batch: false, stored };
                self.records.slot(player).custody = Custody::Held(Box::new(held));
                self.run_commands(player);
            }
            // The row stays as it is, for an operator to mend or a newer version to read.
            Err(error) => {
                tracing::error!("cannot read the record of player {player:?}: {error}");
                let asked = self.records.slot(player).asked.take();
                self.abandon(player, |_| {
                    Status::data_loss(format!("cannot read this player's record: {error}"))
                });
                if let Some((id, to_lease)) = asked {
                    self.records.add(player.clone(), self.now).custody = Custody::Releasing;
                    self.hand_over(player, Some(id), to_lease, stored);
                }
            }
        }
    }

    /// Fails the waiting commands, and forgets the record.
    fn abandon(&mut self, player: &str, status: impl Fn(&internal::RecordCommand) -> Status) {
        let slot = self.records.slots.remove(player).expect("only an existing slot is abandoned");
        self.records.waiting -= slot.commands.len();
        for (to, command) in slot.commands {
            self.fail(to, status(&command));
        }
    }

    /// Runs the waiting commands if the record is here, and then hands it to a peer that asked.
    fn run_commands(&mut self, player: &PlayerId) {
        if !self.routes.endings.is_empty() {
            self.with_held(player, |shard, held| shard.move_out(player, held));
        }
        let mut ran = false;
        loop {
            let slot = self.records.slots.get_mut(player).expect("only a slot has commands");
            let Custody::Held(held) = &mut slot.custody else { return };
            let Some((_, next)) = slot.commands.front() else { break };
            let home = held.record.as_ref().map_or(0, |record| record.map);
            let question = match held.lookup {
                Lookup::Asked => return,
                Lookup::None => Question::before(next, home, &self.maps),
                Lookup::Answered(_) => None,
            };
            match question {
                None => self.run_next(player),
                // A run of such commands must not keep the peer waiting for ever.
                Some(_) if ran && slot.asked.is_some() => break,
                Some(question) => {
                    held.lookup = Lookup::Asked;
                    return self.ask_database(player, question);
                }
            }
            ran = true;
        }
        if player.starts_with(NO_RECORD_PREFIX) {
            return drop(self.records.slots.remove(player));
        }
        let slot = self.records.slot(player);
        if let Some(to_lease) = slot.asked.map(|(_, to_lease)| to_lease).or(slot.passing.then_some(0)) {
            self.release(player, to_lease);
        }
    }

    fn run_next(&mut self, player: &PlayerId) {
        self.records.waiting -= 1;
        let slot = self.records.slot(player);
        let (to, command) = slot.commands.pop_front().expect("a command waits");
        self.with_held(player, |shard, held| {
            let first_outcome = match std::mem::replace(&mut held.lookup, Lookup::None) {
                Lookup::Answered(outcome) => outcome,
                _ => None,
            };
            shard.run_command(player, held, to, command, first_outcome);
        });
    }

    /// Does nothing unless the record is here. It leaves its slot meanwhile, so that `work` can use the whole shard.
    fn with_held(&mut self, player: &PlayerId, work: impl FnOnce(&mut Self, &mut Held)) {
        let mut custody = std::mem::replace(&mut self.records.slot(player).custody, Custody::Claiming);
        if let Custody::Held(held) = &mut custody {
            work(self, held);
        }
        self.records.slot(player).custody = custody;
        self.cut_full_batch();
    }

    fn release(&mut self, player: &PlayerId, to_lease: LeaseId) {
        let slot = self.records.slot(player);
        let Custody::Held(mut held) = std::mem::replace(&mut slot.custody, Custody::Releasing) else {
            unreachable!("only a held record is released")
        };
        let ask = slot.asked.take().map(|(id, _)| id);
        held.encode_into(player, &mut self.batch);
        self.hand_over(player, ask, to_lease, held.stored);
    }

    fn hand_over(&mut self, player: &str, ask: Option<AskId>, to_lease: LeaseId, record: Bytes) {
        self.batch
            .ask()
            .released_records
            .push(internal::RecordRelease { player: player.to_owned(), to_lease });
        if let Some(id) = ask {
            metrics::RECORD_MOVES.add(1);
            self.batch
                .after_commit(Output::AnswerAsk(id, internal::ReleaseResponse { released: true, record }));
        }
    }
}

/// Whether a waiting command may be the first that this player ever had.
fn creates(player: &str, slot: &Slot) -> bool {
    slot.commands.iter().any(|(_, command)| {
        player.starts_with(SERVER_RECORD_PREFIX)
            || matches!(command.kind, Some(record_command::Kind::Login(login)) if login.map_id != 0)
    })
}
