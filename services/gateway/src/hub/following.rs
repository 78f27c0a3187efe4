//! Streams that follow a player: the player's own changes, the regions around them, the end of a session.

use std::time::Duration;

use tonic::Status;
use worldkeep_api::{
    convert, internal,
    routes::{Channel, LeaseId, MapId, RegionKey},
    v1::{self, event::Kind},
};
use worldkeep_world::{
    ids::PlayerId,
    limits::SpeedLimiter,
    player::Pose,
    space::{ENTITY_RANGE_REGIONS, ITEM_RANGE_REGIONS},
};

use super::{
    Hub, StreamId, frames,
    objects::Anchor,
    outbox::Part,
    players::{Player, Presence},
};

/// A client that comes back before its old link is seen to be dead has several. The oldest gives way.
const MAX_OWN_STREAMS: usize = 4;

pub struct Follow {
    pub player: PlayerId,
    /// 0 for every session.
    pub session: u64,
    pub with_regions: bool,
    /// 0 for no level objects.
    pub object_range: u16,
}

pub struct Follower {
    stream: StreamId,
    session: u64,
    with_regions: bool,
    object_range: u16,
    /// The version that the stream has; `None` while it needs a snapshot.
    version: Option<u64>,
    /// The middle of the regions that it watches for this player.
    centre: Option<RegionKey>,
    /// Whether the record was read again because the follower's session seemed to be ahead.
    rechecked: bool,
}

/// What a view and a change both say of a record.
struct Sighting {
    map: MapId,
    session: u64,
    version: u64,
    placement: u64,
    pose: Pose,
    pose_age: Duration,
}

impl Player {
    pub(super) fn lacks_record_for_followers(&self) -> bool {
        self.followers.iter().any(|follower| !self.attached || follower.version.is_none())
    }

    /// The streams that have the player, and get their changes.
    pub(super) fn current_followers(&self) -> Vec<StreamId> {
        self.followers
            .iter()
            .filter(|follower| follower.version.is_some())
            .map(|follower| follower.stream)
            .collect()
    }

    fn see(&mut self, seen: Sighting, now: Duration) {
        let Sighting { map, session, version, placement, pose, pose_age } = seen;
        match &mut self.presence {
            Some(presence) if presence.placement == placement && presence.reported => {
                presence.version = version
            }
            presence => {
                let speed = (SpeedLimiter::new(now), pose_age);
                *presence = Some(Presence {
                    map,
                    session,
                    version,
                    placement,
                    pose,
                    reported: false,
                    unsaved_since: None,
                    speed,
                });
            }
        }
    }
}

impl Hub {
    pub(super) fn follow(&mut self, stream: StreamId, follow: Follow) {
        let Follow { player: id, session, with_regions, object_range } = follow;
        self.unfollow(stream, &id);
        let Some(state) = self.streams.get_mut(&stream) else { return };
        state.follows.insert(id.clone());
        let followers = &mut self.players.entry(id.clone()).or_default().followers;
        followers.push(Follower {
            stream,
            session,
            with_regions,
            object_range,
            version: None,
            centre: None,
            rechecked: false,
        });
        let own: Vec<StreamId> = followers
            .iter()
            .map(|follower| follower.stream)
            .filter(|id| self.streams[id].owner.is_player)
            .collect();
        if own.len() > MAX_OWN_STREAMS {
            let status =
                Status::resource_exhausted(format!("the player has opened {MAX_OWN_STREAMS} newer streams"));
            self.end_stream(own[0], Some(status));
        }
        self.dispatch(&id);
    }

    pub(super) fn unfollow(&mut self, stream: StreamId, id: &PlayerId) {
        if !self.streams.get_mut(&stream).is_some_and(|state| state.follows.remove(id)) {
            return;
        }
        let now = self.now;
        let player = self.player(id);
        player.last_used = now;
        let index = player
            .followers
            .iter()
            .position(|follower| follower.stream == stream)
            .expect("both sides know a follow");
        let follower = player.followers.remove(index);
        self.shift_range(stream, follower.centre, None, Default::default());
        self.drop_anchor(stream, &Anchor::Player(id.clone()));
        self.save_pose(id);
        if self.player(id).followers.is_empty() {
            self.close_container(id, v1::CloseReason::Released);
        }
    }

    /// A stream has dropped events, so it needs the player afresh.
    pub(super) fn refollow(&mut self, stream: StreamId, id: &PlayerId) {
        for follower in self.player(id).followers.iter_mut().filter(|follower| follower.stream == stream) {
            follower.version = None;
        }
        self.stalled.insert(id.clone());
    }

    pub(super) fn fail_followers(&mut self, id: &PlayerId, status: &Status) {
        while let Some(stream) = self.player(id).followers.first().map(|follower| follower.stream) {
            self.end_stream(stream, Some(status.clone()));
        }
    }

    /// The reply to a login or an attach.
    pub(super) fn handle_view(&mut self, id: &PlayerId, view: &internal::RecordView) {
        let now = self.now;
        let player = self.player(id);
        let Some((state, Ok(pose))) = view.player.as_ref().map(|state| (state, convert::pose(state.pose)))
        else {
            return;
        };
        // Another shard has spoken of a later version, so this one is of no use.
        player.attached = state.version >= player.newest_version;
        if !player.attached {
            return;
        }
        (player.newest_version, player.dismissed) = (state.version, !view.dismissal.is_empty());
        let pose_age = Duration::from_millis(view.pose_age_ms);
        player.see(
            Sighting {
                map: state.map_id,
                session: view.session,
                version: state.version,
                placement: view.placement,
                pose,
                pose_age,
            },
            now,
        );
        self.end_other_sessions(id, view.session, &view.dismissal);

        let player = self.player(id);
        let pose = player.presence.as_ref().map(|presence| presence.pose.into());
        let mut behind = Vec::new();
        for follower in
            player.followers.iter_mut().filter(|follower| [0, view.session].contains(&follower.session))
        {
            if follower.version.replace(state.version) != Some(state.version) {
                behind.push(follower.stream);
            }
        }
        if !behind.is_empty() {
            let snapshot = frames::event(Kind::PlayerSnapshot(v1::Player { pose, ..state.clone() }));
            let events = [Some(snapshot), player.open.as_ref().map(|open| open.event.clone())];
            for stream in behind {
                events.iter().flatten().for_each(|event| self.push(stream, Part::Change(event.clone())));
            }
        }
        self.recentre_followers(id);
    }

    pub(super) fn handle_record_change(&mut self, lease: LeaseId, change: internal::RecordChange) {
        let Some(id) = self.players.get_key_value(change.player.as_str()).map(|(id, _)| id.clone()) else {
            return;
        };
        let now = self.now;
        let player = self.player(&id);
        if change.version <= player.newest_version {
            return;
        }
        let is_next =
            player.attached && change.version == player.newest_version + 1 && !change.change.is_empty();
        (player.newest_version, player.holder) = (change.version, lease);
        match convert::pose(change.pose) {
            Ok(pose) if is_next => {
                let internal::RecordChange { map_id: map, session, version, placement, .. } = change;
                player
                    .see(Sighting { map, session, version, placement, pose, pose_age: Duration::ZERO }, now);
                let current =
                    player.followers.iter_mut().filter(|follower| follower.version == Some(version - 1));
                let streams: Vec<_> =
                    current.map(|follower| (follower.version.replace(version), follower.stream).1).collect();
                streams.into_iter().for_each(|stream| self.push_player_change(stream, &change.change));
                self.recentre_followers(&id);
            }
            _ => {
                player.attached = false;
                self.end_other_sessions(&id, change.session, &change.dismissal);
                self.dispatch(&id);
            }
        }
    }

    /// Another gateway says that a player has logged in. Only the record is believed, so it is read again.
    pub fn handle_rumoured_login(&mut self, player: &str, session: u64) {
        let behind = |(_, player): &(&PlayerId, &Player)| {
            player.presence.as_ref().is_some_and(|presence| presence.session < session)
        };
        if let Some(id) = self.players.get_key_value(player).filter(behind).map(|(id, _)| id.clone()) {
            self.player(&id).attached = false;
            self.dispatch(&id);
        }
    }

    /// With a `dismissal`, `session` is over too.
    fn end_other_sessions(&mut self, id: &PlayerId, session: u64, dismissal: &str) {
        if self.player(id).open.as_ref().is_some_and(|open| open.session < session) {
            self.close_container(id, v1::CloseReason::Released);
        }
        let mut ended = Vec::new();
        let current = if dismissal.is_empty() { session } else { 0 };
        for follower in
            self.player(id).followers.iter_mut().filter(|follower| ![0, current].contains(&follower.session))
        {
            // A session that is ahead may have begun on another gateway while the record was on its way.
            if follower.session <= session || std::mem::replace(&mut follower.rechecked, true) {
                ended.push((follower.stream, follower.session));
            }
        }
        for (stream, session) in ended {
            let event = v1::SessionEnded { player: id.to_string(), session, dismissal: dismissal.to_owned() };
            self.push(stream, Part::Notice(frames::event(Kind::SessionEnded(event))));
            if self.streams[&stream].owner.is_player {
                let status = match dismissal {
                    "" => Status::aborted("the session is over: the player has logged in again, or out"),
                    _ => Status::permission_denied(dismissal),
                };
                self.end_stream(stream, Some(status));
            } else {
                self.unfollow(stream, id);
            }
        }
    }

    /// Moves the followers' regions to where the player is.
    pub(super) fn recentre_followers(&mut self, id: &PlayerId) {
        self.check_reach(id);
        let player = self.player(id);
        let Some((centre, pose)) =
            player.presence.as_ref().map(|presence| (presence.region(), presence.pose))
        else {
            return;
        };
        let placed = |follower: &&mut Follower| {
            follower.with_regions && follower.version.is_some() && follower.centre != Some(centre)
        };
        let moved: Vec<_> = player
            .followers
            .iter_mut()
            .filter(placed)
            .map(|follower| (follower.stream, follower.centre.replace(centre), follower.object_range))
            .collect();
        for (stream, previous, object_range) in moved {
            self.shift_range(stream, previous, Some(centre), pose);
            self.set_anchor(stream, Anchor::Player(id.clone()), centre, object_range);
        }
    }

    fn shift_range(&mut self, stream: StreamId, from: Option<RegionKey>, to: Option<RegionKey>, pose: Pose) {
        let distance = |channel: &Channel| {
            channel.key.region.centre().with_y(pose.position.y).distance_squared(pose.position)
        };
        let mut entering: Vec<Channel> = to.into_iter().flat_map(in_range).collect();
        entering.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        // Entering comes first, so that a region in both ranges is never left (WORLD-4).
        entering.into_iter().for_each(|channel| self.watch_region(stream, channel));
        from.into_iter().flat_map(in_range).for_each(|channel| self.unwatch_region(stream, channel));
    }
}

/// What a player in this region is sent (WORLD-2, WORLD-3).
fn in_range(centre: RegionKey) -> impl Iterator<Item = Channel> {
    let around = move |range| centre.region.around(range).map(move |region| RegionKey { region, ..centre });
    around(ITEM_RANGE_REGIONS).map(Channel::items).chain(around(ENTITY_RANGE_REGIONS).map(Channel::entities))
}
