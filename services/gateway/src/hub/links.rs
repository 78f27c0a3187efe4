//! The hub's end of its links to shards.

use std::{
    collections::VecDeque,
    task::{Context, Poll, Waker},
};

use worldkeep_api::{
    internal::{self, command, notice},
    packed::Packed,
    routes::{LeaseId, RegionKey},
};

use super::{Hub, Waiter};

/// A shard can start on one message while the next is on its way.
const MESSAGE_BYTES: usize = 16 << 10;

/// One attempt to stay linked to a lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkId {
    lease: LeaseId,
    attempt: u64,
}

#[derive(Default)]
pub struct Link {
    /// 0 between attempts.
    attempt: u64,
    /// Whether the shard has answered. Nothing is sent before, so what fails before was never sent.
    up: bool,
    /// One message each. Bounded by the orders, clears and mirrors that they stand for.
    commands: VecDeque<Packed>,
    waker: Option<Waker>,
}

impl Hub {
    /// The start of a link, unless the lease has ended.
    pub fn open_link(&mut self, lease: LeaseId) -> Option<(LinkId, internal::LinkRequest)> {
        let attempt = self.next_serial();
        self.links.get_mut(&lease)?.attempt = attempt;
        Some((
            LinkId { lease, attempt },
            internal::LinkRequest { gateway: self.id, lease, ..Default::default() },
        ))
    }

    pub fn is_current(&self, id: LinkId) -> bool {
        self.links.get(&id.lease).is_some_and(|link| link.attempt == id.attempt)
    }

    pub fn poll_link(&mut self, id: LinkId, context: &Context) -> Poll<Option<internal::LinkRequest>> {
        let Some(link) = self.links.get_mut(&id.lease).filter(|link| link.attempt == id.attempt) else {
            return Poll::Ready(None);
        };
        let Some(commands) = link.commands.pop_front() else {
            link.waker = Some(context.waker().clone());
            return Poll::Pending;
        };
        Poll::Ready(Some(internal::LinkRequest { commands: commands.into(), ..Default::default() }))
    }

    pub fn handle_notices(&mut self, id: LinkId, notices: impl Iterator<Item = internal::Notice>) {
        let Some(link) = self.links.get_mut(&id.lease).filter(|link| link.attempt == id.attempt) else {
            return;
        };
        if !std::mem::replace(&mut link.up, true) {
            // The shard may have changed players while it had no way to say so.
            self.doubt_players();
            self.retry();
        }
        for kind in notices.filter_map(|notice| notice.kind) {
            match kind {
                notice::Kind::Reply(reply) => self.handle_reply(id.lease, reply),
                notice::Kind::RegionChange(change) => self.handle_region_change(id.lease, &change),
                notice::Kind::RegionSnapshot(piece) => self.handle_region_piece(id.lease, piece),
                notice::Kind::RegionCurrent(at) => self.handle_region_current(id.lease, at),
                notice::Kind::RegionGone(at) => self.handle_region_gone(id.lease, at),
                notice::Kind::RecordChange(change) => self.handle_record_change(id.lease, change),
                notice::Kind::Opened(opened) => self.handle_opened(id.lease, opened),
                notice::Kind::ContainerClosed(closed) => self.handle_container_closed(closed),
            }
        }
        self.answer_looks();
    }

    pub fn handle_link_lost(&mut self, id: LinkId) {
        self.end_link(id, true);
    }

    /// The shard has stopped, and has answered all that it ran.
    pub fn handle_farewell(&mut self, id: LinkId) {
        self.end_link(id, false);
    }

    fn end_link(&mut self, id: LinkId, may_have_run: bool) {
        let Some(link) = self.links.get_mut(&id.lease).filter(|link| link.attempt == id.attempt) else {
            return;
        };
        let link = std::mem::take(link);
        if let Some(waker) = link.waker {
            waker.wake();
        }
        if link.up {
            self.lose_mirrors(id.lease);
            self.lose_containers(id.lease);
            self.lose_clears(id.lease);
            self.lose_orders(id.lease, may_have_run);
            self.doubt_players();
        }
    }

    /// Returns the leases that are new.
    pub(super) fn match_links_to_routes(&mut self) -> Vec<LeaseId> {
        let ended = self.links.iter().filter(|(lease, _)| !self.routes.shards.contains_key(lease));
        for id in ended.map(|(&lease, link)| LinkId { lease, attempt: link.attempt }).collect::<Vec<_>>() {
            self.handle_link_lost(id);
            self.links.remove(&id.lease);
        }
        let new: Vec<LeaseId> =
            self.routes.shards.keys().filter(|lease| !self.links.contains_key(lease)).copied().collect();
        self.links.extend(new.iter().map(|&lease| (lease, Link::default())));
        new
    }

    pub(super) fn is_up(&self, lease: LeaseId) -> bool {
        self.links.get(&lease).is_some_and(|link| link.up)
    }

    /// The shard that should hold a region, if it can be reached.
    pub(super) fn reachable_holder(&self, key: RegionKey) -> Option<LeaseId> {
        self.routes.holder(key).filter(|&lease| self.is_up(lease))
    }

    /// Sends a command that has no reply.
    pub(super) fn tell(&mut self, lease: LeaseId, kind: command::Kind) {
        self.push_command(lease, 0, kind);
    }

    /// Sends a command, and returns the ticket of its reply.
    pub(super) fn ask(&mut self, lease: LeaseId, kind: command::Kind, waiter: Waiter) -> u64 {
        let ticket = self.next_serial();
        self.tickets.insert(ticket, waiter);
        self.push_command(lease, ticket, kind);
        ticket
    }

    fn push_command(&mut self, lease: LeaseId, ticket: u64, kind: command::Kind) {
        let link =
            self.links.get_mut(&lease).filter(|link| link.up).expect("commands go only to links that are up");
        let command = internal::Command { ticket, kind: Some(kind) };
        match link.commands.back_mut().filter(|last| last.bytes() < MESSAGE_BYTES) {
            Some(last) => _ = last.push(&command),
            None => link.commands.push_back(Packed::of([command])),
        }
        if let Some(waker) = link.waker.take() {
            waker.wake();
        }
    }

    fn handle_reply(&mut self, lease: LeaseId, reply: internal::Reply) {
        match (self.tickets.remove(&reply.ticket), reply.kind) {
            (Some(Waiter::Player(player)), Some(kind)) => {
                self.handle_order_reply(&player, lease, reply.ticket, kind)
            }
            (Some(Waiter::Clear(id, key)), Some(kind)) => self.handle_clear_reply(id, key, kind),
            // It has timed out, or will.
            _ => {}
        }
    }
}
