//! Keeps players' containers open while they are there, and tells their followers what is inside.
//!
//! The lock is the shard's. It lapses unless it is renewed, so a gateway that dies blocks nobody for long.

use std::time::Duration;

use bytes::Bytes;
use worldkeep_api::{
    internal::{self, command},
    routes::{LeaseId, MapId},
    v1::{self, event::Kind},
};
use worldkeep_world::{Vec3, ids::PlayerId};

use super::{Hub, frames, outbox::Part};

/// The distance beyond which an opener may be closed out, or displaced (STORE-8).
const REACH_METRES: f32 = 20.0;
/// An opener who has sent nothing for this long blocks nobody.
const SILENT_AFTER: Duration = Duration::from_secs(2);
/// An opener with no stream is taken to be gone after this long.
const GONE_AFTER: Duration = Duration::from_secs(60);

pub struct Open {
    pub container: u64,
    pub session: u64,
    /// The event with its contents.
    pub event: Bytes,
    pub map: MapId,
    lease: LeaseId,
    position: Vec3,
    /// Virtual storage has no lock to renew.
    locked: bool,
    /// Whether the shard was last told of a place out of reach.
    far: bool,
}

impl Hub {
    pub(super) fn handle_opened(&mut self, lease: LeaseId, opened: internal::Opened) {
        let Some(container) = opened.container else { return };
        let Some((id, player)) = self.players.get_key_value(container.player.as_str()) else { return };
        // The session may have ended while the action was on its way back.
        if player.presence.as_ref().is_some_and(|presence| presence.session > opened.session) {
            return;
        }
        let id = id.clone();
        let open = Open {
            container: container.target.unwrap_or_default().id,
            session: opened.session,
            map: opened.map_id,
            lease,
            position: opened.position.unwrap_or_default().into(),
            locked: container.virtual_storage.is_empty(),
            far: false,
            event: frames::event(Kind::Container(container)),
        };
        self.tell_followers(&id, open.event.clone());
        self.player(&id).open = Some(open);
    }

    pub(super) fn handle_container_closed(&mut self, closed: v1::ContainerClosed) {
        let open = self
            .players
            .get_mut(closed.player.as_str())
            .and_then(|player| player.open.take_if(|open| open.container == closed.container));
        if open.is_some() {
            self.tell_followers(&closed.player.clone(), frames::event(Kind::ContainerClosed(closed)));
        }
    }

    /// A player has moved. The shard hears at once if that takes them out of reach, or back.
    pub(super) fn check_reach(&mut self, id: &PlayerId) {
        let player = self.player(id);
        let Some((open, presence)) = player.open.as_mut().zip(player.presence.as_ref()) else { return };
        let far = open.position.distance_squared(presence.pose.position) > REACH_METRES * REACH_METRES;
        match (std::mem::replace(&mut open.far, far) == far, open.locked) {
            (true, _) => {}
            (false, true) => self.renew(id),
            (false, false) => self.close_container(id, v1::CloseReason::OutOfRange),
        }
    }

    /// Gives up a player's lock, if they have one.
    pub(super) fn close_container(&mut self, id: &PlayerId, reason: v1::CloseReason) {
        let Some(&Open { container, map, lease, locked, .. }) = self.player(id).open.as_ref() else { return };
        if locked && self.is_up(lease) {
            let renew =
                internal::Renew { map_id: map, container, player: id.to_string(), ..Default::default() };
            self.tell(lease, command::Kind::Renew(renew));
        }
        self.handle_container_closed(v1::ContainerClosed {
            player: id.to_string(),
            container,
            reason: reason.into(),
        });
    }

    pub(super) fn renew_containers(&mut self) {
        for id in self.openers(|_| true) {
            let player = &self.players[&id];
            if player.followers.is_empty() && player.last_used + GONE_AFTER <= self.now {
                self.close_container(&id, v1::CloseReason::Released);
            } else {
                self.renew(&id);
            }
        }
    }

    pub(super) fn lose_containers(&mut self, lease: LeaseId) {
        for id in self.openers(|open| open.lease == lease) {
            self.close_container(&id, v1::CloseReason::Lapsed);
        }
    }

    pub(super) fn openers(&self, wanted: impl Fn(&Open) -> bool) -> Vec<PlayerId> {
        self.players
            .iter()
            .filter(|(_, player)| player.open.as_ref().is_some_and(&wanted))
            .map(|(id, _)| id.clone())
            .collect()
    }

    fn renew(&mut self, id: &PlayerId) {
        let player = &self.players[id];
        let Some((open, presence)) =
            player.open.as_ref().filter(|open| open.locked).zip(player.presence.as_ref())
        else {
            return;
        };
        let renew = internal::Renew {
            map_id: open.map,
            container: open.container,
            player: id.to_string(),
            position: Some(presence.pose.position.into()),
            silent: player.last_used + SILENT_AFTER <= self.now,
        };
        self.tell(open.lease, command::Kind::Renew(renew));
    }

    fn tell_followers(&mut self, id: &str, event: Bytes) {
        for stream in self.player(id).current_followers() {
            self.push(stream, Part::Change(event.clone()));
        }
    }
}
