//! Takes each player's orders through the gateway's checks and to a shard, in order.
//!
//! Orders for one shard go without waiting for each other. One for another shard waits until those
//! before it are back, because the record must move between them.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use worldkeep_api::{
    convert,
    internal::{self, command, record_command::Kind},
    routes::{self, LeaseId, RegionKey, RouteTable},
    v1,
};
use worldkeep_world::{
    ids::PlayerId,
    player::Pose,
    space::{REGION_COUNT, RegionId},
};

use super::{
    Answer, Ask, Hub, Order, Waiter,
    players::{Player, Presence},
};

enum Admission {
    Send,
    Answer(Answer),
    /// The gateway must learn the player's place and session first.
    NeedsRecord,
}

impl Hub {
    /// Tries a stalled player again.
    pub(super) fn resume(&mut self, id: &PlayerId) {
        let Some(player) = self.players.get_mut(id) else { return };
        player.resting &= player.orders.iter().any(|order| order.sent.is_some());
        self.dispatch(id);
    }

    /// Sends or answers as many of a player's orders as can go now.
    pub(super) fn dispatch(&mut self, id: &PlayerId) {
        loop {
            let player = self.player(id);
            if player.resting {
                self.stalled.insert(id.clone());
                return;
            }
            let Some(index) = player.orders.iter().position(|order| order.sent.is_none()) else {
                if player.lacks_record_for_followers() && !player.orders.iter().any(Order::brings_record) {
                    let end = player.orders.len();
                    self.insert_own(id, end, Ask::Attach);
                    continue;
                }
                return;
            };
            let ahead = player.orders.range(..index).next_back();
            if ahead.is_some_and(|ahead| ahead.goes_alone() || player.orders[index].goes_alone()) {
                return;
            }
            match self.admit(id, index) {
                Admission::Answer(answer) => self.finish(id, index, Ok(answer)),
                Admission::NeedsRecord
                    if self.player(id).orders.iter().any(|order| matches!(order.ask, Ask::Attach)) =>
                {
                    return;
                }
                Admission::NeedsRecord => self.insert_own(id, index, Ask::Attach),
                Admission::Send if self.send(id, index) => {}
                Admission::Send => return,
            }
        }
    }

    fn admit(&mut self, id: &PlayerId, index: usize) -> Admission {
        let (now, limits) = (self.now, self.limits);
        let Player { orders, presence, attached, dismissed, rates, .. } = self.player(id);
        let order = &mut orders[index];
        let reported = match order.ask {
            _ if order.admitted => return Admission::Send,
            Ask::Move(pose) => Some(pose),
            Ask::Act { pose, map: None, .. } => pose,
            Ask::Locate => None,
            _ => {
                order.admit_without_checks(presence.as_mut());
                return Admission::Send;
            }
        };
        let Some(presence) = presence.as_mut().filter(|_| *attached) else { return Admission::NeedsRecord };
        if order.actor.session > presence.session && !std::mem::replace(&mut order.rechecked, true) {
            *attached = false;
            return Admission::NeedsRecord;
        }
        let region = presence.region();
        let is_current = order.actor.session == presence.session && !*dismissed;
        let refusal = if order.actor.session != 0 && !is_current {
            v1::Refusal::StaleSession
        } else if let Some(pose) = reported {
            let speed = order.actor.sender.is_empty().then_some(limits.max_speed);
            presence.report(pose, speed, now)
        } else {
            v1::Refusal::Unspecified
        };
        let admission = match &order.ask {
            Ask::Act { sequence, .. } if refusal != v1::Refusal::Unspecified => {
                Admission::Answer(Answer::Acted(v1::ActResponse::not_run(*sequence, refusal)))
            }
            Ask::Act { sequence, action, .. } => {
                let limited = action.as_ref().and_then(|action| action.limited());
                if let Some(Err(wait)) = limited.map(|kind| rates.check(kind, now, limits.rate_scale)) {
                    let retry_after_ms = u32::try_from(wait.as_millis() + 1).unwrap_or(u32::MAX);
                    let refused = v1::ActResponse::not_run(*sequence, v1::Refusal::RateLimited);
                    Admission::Answer(Answer::Acted(v1::ActResponse { retry_after_ms, ..refused }))
                } else {
                    let region =
                        action.as_ref().and_then(|action| action.region(presence.pose).ok().flatten());
                    order.target = region.map(|region| RegionKey { map: presence.map, region });
                    order.pose = presence.reported.then_some((presence.pose, presence.placement));
                    order.admitted = true;
                    presence.unsaved_since = None;
                    Admission::Send
                }
            }
            Ask::Locate => Admission::Answer(Answer::Located(presence.map, presence.pose)),
            _ => {
                let pose = Some(presence.pose.into());
                Admission::Answer(Answer::Moved(v1::MoveResponse {
                    player: id.to_string(),
                    refusal: refusal.into(),
                    pose,
                }))
            }
        };
        if presence.region() != region {
            self.recentre_followers(id);
        } else if reported.is_some() {
            self.check_reach(id);
        }
        admission
    }

    /// False if the order must wait.
    fn send(&mut self, id: &PlayerId, index: usize) -> bool {
        let player = &self.players[id];
        let order = &player.orders[index];
        // An action goes all the same: only its record knows whether it has run already.
        if !matches!(order.ask, Ask::Act { .. }) && order.names_ended_map(&self.routes) {
            self.finish(id, index, Err(routes::map_ended()));
            return true;
        }
        let busy = player.orders.iter().find_map(|order| order.sent).map(|(lease, _)| lease);
        // Any shard moves a player whose map has ended, and then says where the order must go.
        let lease = match order.target.filter(|region| self.routes.maps.contains_key(&region.map)) {
            Some(region) => self.reachable_holder(region),
            None => busy.or_else(|| self.any_shard(id, player, order)),
        };
        let Some(lease) = lease else {
            self.stalled.insert(id.clone());
            return false;
        };
        if busy.is_some_and(|busy| busy != lease) {
            return false;
        }
        let command = command::Kind::Record(order.command(player, &self.routes));
        let ticket = self.ask(lease, command, Waiter::Player(id.clone()));
        self.player(id).orders[index].sent = Some((lease, ticket));
        true
    }

    /// A shard for an order that needs no region: where the record is, or will be needed next.
    fn any_shard(&self, id: &PlayerId, player: &Player, order: &Order) -> Option<LeaseId> {
        let stays = |lease| self.is_up(lease) && !self.routes.draining.contains(&lease);
        if stays(player.holder) {
            return Some(player.holder);
        }
        let spread = FxBuildHasher.hash_one(id) as usize;
        let near = match (&player.presence, &order.ask) {
            (Some(presence), _) => Some(presence.region()),
            (None, Ask::Login(login)) => RegionId::from_index((spread % usize::from(REGION_COUNT)) as u32)
                .map(|region| RegionKey { map: login.map_id, region }),
            (None, _) => None,
        };
        near.and_then(|region| self.reachable_holder(region)).or_else(|| {
            let mut up: Vec<LeaseId> =
                self.links.keys().copied().filter(|&lease| self.is_up(lease)).collect();
            if up.iter().any(|&lease| stays(lease)) {
                up.retain(|&lease| stays(lease));
            }
            up.get(spread.checked_rem(up.len())?).copied()
        })
    }
}

impl Presence {
    /// Accepts a reported position, unless it is beyond `max_speed`.
    fn report(&mut self, pose: Pose, max_speed: Option<f32>, now: std::time::Duration) -> v1::Refusal {
        let (limiter, ahead) = &mut self.speed;
        if max_speed
            .is_some_and(|speed| !limiter.check(self.pose.position, pose.position, now + *ahead, speed))
        {
            return v1::Refusal::TooFast;
        }
        if pose != self.pose {
            self.unsaved_since.get_or_insert(now);
        }
        (self.pose, self.reported) = (pose, true);
        v1::Refusal::Unspecified
    }
}

impl Order {
    /// Whether it could change the meaning of its neighbours, or has no number to keep it in its place.
    fn goes_alone(&self) -> bool {
        matches!(
            self.ask,
            Ask::Login(_)
                | Ask::Logout
                | Ask::Close
                | Ask::Act { sequence: 0, .. }
                | Ask::Dismiss(_)
                | Ask::Transfer(_)
        )
    }

    fn brings_record(&self) -> bool {
        matches!(self.ask, Ask::Attach | Ask::Login(_))
    }

    fn admit_without_checks(&mut self, presence: Option<&mut Presence>) {
        self.admitted = true;
        if let Ask::Act { action: Some(action), map: Some(map), .. } = &self.ask {
            self.target =
                action.region(Pose::default()).ok().flatten().map(|region| RegionKey { map: *map, region });
        }
        if let Ask::Inspect(inspect) = &self.ask {
            self.target = convert::target(inspect.target)
                .ok()
                .map(|target| RegionKey { map: inspect.map_id, region: target.region });
        }
        // Any trip to the record may as well store the position.
        if let Some(presence) = presence
            && [0, presence.session].contains(&self.actor.session)
            && presence.unsaved_since.take().is_some()
        {
            self.pose = Some((presence.pose, presence.placement));
        }
    }

    fn command(&self, player: &Player, routes: &RouteTable) -> internal::RecordCommand {
        let kind = match &self.ask {
            Ask::Login(login) => Kind::Login(*login),
            Ask::Logout => Kind::Logout(true),
            Ask::Read => Kind::Read(internal::Read { follow: false }),
            Ask::Attach => Kind::Read(internal::Read { follow: true }),
            Ask::SavePose => Kind::SavePose(true),
            Ask::Close => Kind::Close(true),
            Ask::Inspect(inspect) => Kind::Inspect(*inspect),
            Ask::Dismiss(dismiss) => Kind::Dismiss(dismiss.clone()),
            Ask::Transfer(transfer) => Kind::Transfer(*transfer),
            Ask::Act { sequence, message, map, .. } => Kind::Act(internal::Act {
                sequence: *sequence,
                action: Some(message.clone()),
                map_id: map.unwrap_or(0),
                map_ended: self.names_ended_map(routes),
                renewing: player.open.as_ref().map_or(0, |open| open.container),
                trace: self.span.as_ref().map(|span| span.encode()).unwrap_or_default(),
            }),
            Ask::Move(_) | Ask::Locate => unreachable!("the gateway answers these itself"),
        };
        internal::RecordCommand {
            player: self.actor.player.to_string(),
            sender: self.actor.sender.to_string(),
            session: self.actor.session,
            pose: self.pose.map(|(pose, _)| pose.into()),
            placement: self.pose.map_or(0, |(_, placement)| placement),
            holder_hint: player.holder,
            kind: Some(kind),
        }
    }
}
