//! The commands on a held record that are not actions: logging in and out, reading, storing a position.

use tonic::Status;
use worldkeep_api::{
    convert,
    internal::{self, notice, record_command::Kind, reply},
    names::{NO_RECORD_PREFIX, SERVER_RECORD_PREFIX},
    routes::{MapId, RegionKey},
    v1,
};
use worldkeep_world::{ids::PlayerId, space::RegionId, time::MapTime};

use super::{ReplyTo, Shard, batch::Author, records::Held};
use crate::record::Record;

/// A command, with the record that it waited for.
pub struct Job<'a> {
    pub player: &'a PlayerId,
    pub held: &'a mut Held,
    pub to: ReplyTo,
    pub command: &'a internal::RecordCommand,
}

impl<'a> Job<'a> {
    /// Who the ledger names for its moves.
    pub fn author(&mut self, sequence: u64) -> Author<'a> {
        let player: &str = if self.player.starts_with(NO_RECORD_PREFIX) { "" } else { self.player };
        let position = (!player.is_empty()).then_some(self.record().player.pose.position);
        Author { player, sender: &self.command.sender, sequence, position }
    }

    pub fn record(&mut self) -> &mut Record {
        self.held.record.as_mut().expect("only a login runs without a record")
    }

    /// A dismissed player has no session, not even one whose number they guess.
    pub fn session_is_current(&mut self) -> bool {
        let (session, record) = (self.command.session, self.record());
        session == 0 || (session == record.session && record.dismissal.is_empty())
    }
}

pub fn unknown_player(command: &internal::RecordCommand) -> Status {
    match command.kind {
        Some(Kind::Login(_)) => {
            Status::invalid_argument("the cluster has several maps, so a new player must name one")
        }
        _ => Status::not_found(format!("player {:?} has never logged in", command.player)),
    }
}

impl Shard {
    /// `first_outcome` is that of an earlier action with the same key.
    pub(super) fn run_command(
        &mut self,
        player: &PlayerId,
        held: &mut Held,
        to: ReplyTo,
        command: internal::RecordCommand,
        first_outcome: Option<v1::Outcome>,
    ) {
        if player.starts_with(SERVER_RECORD_PREFIX) {
            held.record.get_or_insert_default();
        }
        let mut job = Job { player, held, to, command: &command };
        match &command.kind {
            Some(Kind::Login(login)) => self.login(job, *login),
            _ if job.held.record.is_none() => self.fail(to, unknown_player(&command)),
            Some(Kind::Act(act)) => self.act(job, act, first_outcome),
            Some(Kind::Read(read)) => self.read(job, read.follow),
            Some(Kind::Logout(_)) => self.logout(job),
            Some(Kind::Dismiss(dismiss)) => self.dismiss(job, dismiss),
            Some(Kind::Transfer(transfer)) => self.transfer(job, transfer),
            Some(Kind::Inspect(inspect)) => self.inspect(to, *inspect),
            Some(Kind::Close(_)) => match self.close_container(job.record(), to.origin) {
                Ok(()) => {
                    job.held.write(player, &mut self.batch);
                    self.batch.reply(to, reply::Kind::Done(0));
                }
                Err(needs) => self.bounce_to(to, needs),
            },
            Some(Kind::SavePose(_)) => {
                self.accept_pose(&mut job);
                self.batch.reply(to, reply::Kind::Done(0));
            }
            None => self.fail(to, Status::unimplemented("this shard does not know the command")),
        }
    }

    /// `None` for a map that is not served here.
    pub(super) fn map_time(&mut self, map: MapId) -> Option<MapTime> {
        self.maps.get_mut(&map).map(|served| served.clock.time(self.now))
    }

    /// Stores the position that came with a command, unless the server has placed the player since.
    pub(super) fn accept_pose(&mut self, job: &mut Job) {
        let Some(Ok(pose)) = job.command.pose.map(|pose| convert::pose(Some(pose))) else { return };
        if job.session_is_current() && job.command.placement == job.record().placement {
            let record = job.record();
            record.player.pose = pose;
            record.pose_time = self.map_time(record.map).unwrap_or(record.pose_time);
            job.held.write(job.player, &mut self.batch);
        }
    }

    /// Tells the gateways that follow a record of its new version.
    pub(super) fn announce(&mut self, player: &str, record: &Record, change: Option<&v1::PlayerChange>) {
        self.notify_followers(record, || notice::Kind::RecordChange(record.notice(player, change)));
    }

    pub(super) fn notify_followers(&mut self, record: &Record, notice: impl Fn() -> notice::Kind) {
        for origin in record.gateways.iter().filter_map(|gateway| self.links.get(gateway)).flatten() {
            self.batch.notify(*origin, notice());
        }
    }

    fn login(&mut self, mut job: Job, login: internal::Login) {
        // The ban came after the gateway had looked.
        if job.held.record.as_ref().is_some_and(|record| record.last_ban > login.ended_ban) {
            return self.fail(job.to, Status::permission_denied("the player has just been banned"));
        }
        if job.held.record.as_ref().is_some_and(|record| record.login == login.attempt) {
            return self.read(job, true);
        }
        let current = job.held.record.as_ref().map(|record| record.map).filter(|&map| map != 0);
        if current.is_none() || (login.named && current != Some(login.map_id)) {
            if !self.travel(&mut job, login, current) {
                return;
            }
        } else {
            self.accept_pose(&mut job);
        }
        let (player, sender, to) = (job.player, &job.command.sender, job.to);
        let record = job.record();
        next_session(record);
        (record.login, record.last_ban) = (login.attempt, login.ended_ban);
        record.dismissal.clear();
        let view = record.view(player, sender, self.map_time(record.map));
        self.batch.reply(to, reply::Kind::View(view));
        // Gateways that still have a reason to follow will ask again.
        self.announce(player, record, None);
        record.gateways = vec![to.origin.gateway];
        job.held.write(player, &mut self.batch);
    }

    /// Puts a player on the map of their login. False if that cannot be, and the gateway has been told.
    fn travel(&mut self, job: &mut Job, login: internal::Login, from: Option<MapId>) -> bool {
        let (to, into_instance) = (login.map_id, self.routes.is_instance(login.map_id));
        // A map that is not in the routes has ended or is new, and a wipe may be about to move the player there.
        let known = self.routes.maps.contains_key(&to);
        let refusal = match from {
            _ if to == 0 => Some(unknown_player(job.command)),
            _ if login.may_travel || !known => None,
            Some(_) => Some(Status::failed_precondition(
                "the player is on another map, and only a game server can move them",
            )),
            None => into_instance.then(|| {
                Status::failed_precondition("only a game server can take a player into an instance")
            }),
        };
        if let Some(status) = refusal {
            self.fail(job.to, status);
            return false;
        }
        let Some(map) = self.maps.get(&to).and_then(|served| served.map.as_ref()).filter(|_| known) else {
            let region = RegionId::containing(Default::default()).expect("the origin is in the world");
            self.bounce_to(job.to, RegionKey { map: to, region });
            return false;
        };
        let spawn = map.spawn_pose(&mut self.rng);
        if from.is_some() {
            self.accept_pose(job);
        }
        let time = self.map_time(to).unwrap_or_default();
        let record = job.held.record.get_or_insert_default();
        let way_back = record.way_back.take();
        if into_instance {
            // From one instance to the next, the way back stays the same.
            let left =
                from.filter(|&from| !self.routes.is_instance(from)).map(|from| (from, record.player.pose));
            record.way_back = way_back.or(left);
        }
        (record.player.id, record.map) = (job.player.clone(), to);
        record.place(way_back.filter(|&(map, _)| map == to).map_or(spawn, |(_, pose)| pose), time);
        true
    }

    fn logout(&mut self, mut job: Job) {
        if job.session_is_current() {
            self.accept_pose(&mut job);
            self.end_session(&mut job);
        }
        self.batch.reply(job.to, reply::Kind::Done(0));
    }

    fn dismiss(&mut self, mut job: Job, dismiss: &internal::Dismiss) {
        self.accept_pose(&mut job);
        let record = job.record();
        if dismiss.ban == 0 || dismiss.ban > record.last_ban {
            record.last_ban = record.last_ban.max(dismiss.ban);
            record.dismissal.clone_from(&dismiss.message);
            self.end_session(&mut job);
        }
        self.batch.reply(job.to, reply::Kind::Done(0));
    }

    fn end_session(&mut self, job: &mut Job) {
        let player = job.player;
        let record = job.record();
        next_session(record);
        self.announce(player, record, None);
        record.gateways.clear();
        job.held.write(player, &mut self.batch);
    }

    fn read(&mut self, mut job: Job, follow: bool) {
        self.accept_pose(&mut job);
        let (player, sender, to) = (job.player, &job.command.sender, job.to);
        let record = job.record();
        let view = record.view(player, sender, self.map_time(record.map));
        if follow && !record.gateways.contains(&to.origin.gateway) {
            // A gateway that makes a new link reads its players again, so one with no link can go.
            record.gateways.retain(|gateway| self.links.contains_key(gateway));
            record.gateways.insert(0, to.origin.gateway);
            job.held.write(player, &mut self.batch);
        }
        self.batch.reply(to, reply::Kind::View(view));
    }
}

/// Ends the current session, and with it the positions that gateways accepted in it. Its gateway gives up
/// the lock of an open container when it hears of this.
fn next_session(record: &mut Record) {
    record.player.open = None;
    record.session += 1;
    record.placement += 1;
    record.version += 1;
}
