//! What the gateway knows of each player, and the orders that wait in their name.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use prost::Message;
use tokio::sync::oneshot;
use tonic::Status;
use worldkeep_api::{
    internal,
    routes::{LeaseId, MapId, RegionKey},
    v1,
};
use worldkeep_runtime::telemetry::Span;
use worldkeep_world::{
    action::Action,
    ids::PlayerId,
    limits::{RateLimiter, SpeedLimiter},
    player::Pose,
    space::RegionId,
};

use super::{Hub, PATIENCE, StreamId, containers::Open, following::Follower, timed_out};

const MAX_ORDERS: usize = 1 << 17;
const MAX_ORDER_BYTES: usize = 128 << 20;
const MAX_ORDERS_PER_PLAYER: usize = 256;
/// A position that no action has stored is stored after this long.
const SAVE_POSE_AFTER: Duration = Duration::from_secs(25);
const FORGET_AFTER: Duration = Duration::from_secs(120);

/// Who an order is for, and from.
#[derive(Clone)]
pub struct Actor {
    pub player: PlayerId,
    /// A game server's subject, or empty for the player.
    pub sender: Arc<str>,
    /// 0 for whichever is current.
    pub session: u64,
}

impl Actor {
    /// The gateway itself.
    pub fn gateway(player: &PlayerId) -> Self {
        Self { player: player.clone(), sender: Arc::default(), session: 0 }
    }
}

#[expect(clippy::large_enum_variant, reason = "nearly all are actions")]
pub enum Ask {
    Login(internal::Login),
    Logout,
    /// The record as the database has it.
    Read,
    /// Where the player is.
    Locate,
    Move(Pose),
    Act {
        sequence: u64,
        message: v1::Action,
        /// `None` for an action that no rule runs.
        action: Option<Action>,
        /// Whether it has a key, which makes a second copy harmless.
        keyed: bool,
        pose: Option<Pose>,
        /// The map of an action that names no player.
        map: Option<MapId>,
    },
    Inspect(internal::Inspect),
    Dismiss(internal::Dismiss),
    Transfer(internal::Transfer),
    /// Closes the container that keeps the next order from running.
    Close,
    /// Reads the record, and has its changes sent here.
    Attach,
    SavePose,
}

pub enum Answer {
    Acted(v1::ActResponse),
    Moved(v1::MoveResponse),
    View(Box<internal::RecordView>),
    Located(MapId, Pose),
    Entity(Box<v1::GetEntityResponse>),
    Done,
}

pub enum ReplyTo {
    Call(oneshot::Sender<Result<Answer, Status>>),
    /// With the action's tag; a move has none.
    Stream(StreamId, Option<u64>),
    Nobody,
}

pub struct Order {
    pub(super) actor: Actor,
    pub(super) ask: Ask,
    pub(super) reply_to: ReplyTo,
    pub(super) deadline: Duration,
    /// Past the gateway's own checks, which it faces once.
    pub(super) admitted: bool,
    /// Whether the record has been read again because the order's session seemed to be ahead.
    pub(super) rechecked: bool,
    /// The player's position when it was admitted, and the placement that this followed.
    pub(super) pose: Option<(Pose, u64)>,
    /// The region whose holder must run it, if any.
    pub(super) target: Option<RegionKey>,
    /// The lease and ticket, while it is on its way.
    pub(super) sent: Option<(LeaseId, u64)>,
    /// Only a traced action has one.
    pub(super) span: Option<Box<Span>>,
}

impl Order {
    fn bytes(&self) -> usize {
        if let Ask::Act { message, .. } = &self.ask { message.encoded_len() } else { 0 }
    }

    pub fn new(actor: Actor, ask: Ask, reply_to: ReplyTo) -> Self {
        Self {
            actor,
            ask,
            reply_to,
            deadline: Duration::ZERO,
            admitted: false,
            rechecked: false,
            pose: None,
            target: None,
            sent: None,
            span: None,
        }
    }
}

#[derive(Default)]
pub struct Player {
    pub presence: Option<Presence>,
    /// Whether the record's changes reach this gateway, so that `presence` is current.
    pub attached: bool,
    /// Whether an operator ended the last session, so that none is current.
    pub dismissed: bool,
    /// The highest version that any shard has mentioned.
    pub newest_version: u64,
    /// The lease that last had the record, or 0.
    pub holder: LeaseId,
    /// In order of arrival, whether sent or not.
    pub orders: VecDeque<Order>,
    /// An order has bounced. Nothing is sent until the others are back and a tick has passed.
    pub resting: bool,
    pub followers: Vec<Follower>,
    pub open: Option<Open>,
    pub rates: RateLimiter,
    pub last_used: Duration,
}

pub struct Presence {
    pub map: MapId,
    pub session: u64,
    pub version: u64,
    pub placement: u64,
    pub pose: Pose,
    /// Whether `pose` was reported here, and so is newer than the record's.
    pub reported: bool,
    /// When `pose` first differed from the last that went to a shard.
    pub unsaved_since: Option<Duration>,
    /// The limiter, and how far its clock is ahead: the player could move before this gateway knew them.
    pub speed: (SpeedLimiter, Duration),
}

impl Presence {
    pub fn region(&self) -> RegionKey {
        RegionKey {
            map: self.map,
            region: RegionId::containing(self.pose.position).expect("poses are checked on arrival"),
        }
    }
}

impl Hub {
    /// Queues an order behind the player's others. It is answered exactly once.
    pub fn submit(&mut self, mut order: Order) {
        order.trace_by_chance();
        let id = order.actor.player.clone();
        let queued = self.players.get(&id).map_or(0, |player| player.orders.len());
        if self.orders >= MAX_ORDERS || self.order_bytes >= MAX_ORDER_BYTES || queued >= MAX_ORDERS_PER_PLAYER
        {
            let answer = Err(self.overloaded("too many requests are waiting"));
            order.observe(Duration::ZERO, &answer);
            return self.deliver(order.reply_to, answer);
        }
        order.deadline = self.now + PATIENCE;
        self.order_bytes += order.bytes();
        let player = self.players.entry(id.clone()).or_default();
        player.last_used = self.now;
        player.orders.push_back(order);
        self.orders += 1;
        self.dispatch(&id);
    }

    pub(super) fn player(&mut self, id: &str) -> &mut Player {
        self.players.get_mut(id).expect("a player is kept while they have orders or followers")
    }

    /// Takes an order out of its queue, and answers it.
    pub(super) fn finish(&mut self, id: &str, index: usize, answer: Result<Answer, Status>) {
        let order = self.player(id).orders.remove(index).expect("the order is in the queue");
        self.orders -= 1;
        self.order_bytes -= order.bytes();
        if let Some((_, ticket)) = order.sent {
            self.tickets.remove(&ticket);
        }
        order.observe((self.now + PATIENCE).saturating_sub(order.deadline), &answer);
        self.deliver(order.reply_to, answer);
    }

    fn deliver(&mut self, to: ReplyTo, answer: Result<Answer, Status>) {
        match to {
            ReplyTo::Call(caller) => drop(caller.send(answer)),
            ReplyTo::Stream(stream, tag) => self.answer_on_stream(stream, tag, answer),
            ReplyTo::Nobody => {}
        }
    }

    /// Puts an order of the gateway's own at `index`, unless the player has one of its kind already.
    pub(super) fn insert_own(&mut self, id: &PlayerId, index: usize, ask: Ask) {
        let order =
            Order { deadline: self.now + PATIENCE, ..Order::new(Actor::gateway(id), ask, ReplyTo::Nobody) };
        let orders = &mut self.player(id).orders;
        if !orders
            .iter()
            .any(|other| std::mem::discriminant(&other.ask) == std::mem::discriminant(&order.ask))
        {
            orders.insert(index, order);
            self.orders += 1;
        }
    }

    pub(super) fn save_pose(&mut self, id: &PlayerId) {
        let player = self.player(id);
        if player.presence.as_ref().is_some_and(|presence| presence.unsaved_since.is_some()) {
            let end = player.orders.len();
            self.insert_own(id, end, Ask::SavePose);
            self.stalled.insert(id.clone());
        }
    }

    /// Changes may have been missed, so every record is read again before it is relied on.
    pub(super) fn doubt_players(&mut self) {
        for (id, player) in &mut self.players {
            player.attached = false;
            self.stalled.insert(id.clone());
        }
    }

    pub(super) fn forget_players(&mut self, status: &Status) {
        for id in self.players.keys().cloned().collect::<Vec<_>>() {
            while !self.player(&id).orders.is_empty() {
                self.finish(&id, 0, Err(status.clone()));
            }
        }
        self.players.clear();
    }

    /// Times orders out, stores positions, and forgets players who are gone.
    pub(super) fn sweep_players(&mut self) {
        let now = self.now;
        let overdue = |order: &Order| order.deadline <= now;
        let unsaved = |player: &Player| {
            player
                .presence
                .as_ref()
                .and_then(|presence| presence.unsaved_since)
                .is_some_and(|since| since + SAVE_POSE_AFTER <= now)
        };
        self.players.retain(|_, player| {
            let in_use = !player.orders.is_empty() || !player.followers.is_empty();
            in_use || (player.presence.is_some() && player.last_used + FORGET_AFTER > now)
        });
        let due =
            self.players.iter().filter(|(_, player)| unsaved(player) || player.orders.iter().any(overdue));
        for id in due.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            while let Some(index) = self.player(&id).orders.iter().position(overdue) {
                self.finish(&id, index, Err(timed_out()));
            }
            self.save_pose(&id);
            self.stalled.insert(id);
        }
    }
}
