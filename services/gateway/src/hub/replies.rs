//! What becomes of an order when its shard answers, or is lost.

use tonic::Status;
use worldkeep_api::{
    internal::{self, reply},
    routes::{LeaseId, RegionKey},
};
use worldkeep_runtime::telemetry::metrics;
use worldkeep_world::ids::PlayerId;

use super::{Actor, Answer, Ask, Hub, Order, ReplyTo};

impl Hub {
    pub(super) fn handle_order_reply(
        &mut self,
        id: &PlayerId,
        lease: LeaseId,
        ticket: u64,
        reply: reply::Kind,
    ) {
        let player = self.player(id);
        let sent = |order: &Order| order.sent == Some((lease, ticket));
        let index = player.orders.iter().position(sent).expect("a ticket is withdrawn with its order");
        if !matches!(reply, reply::Kind::Bounce(_) | reply::Kind::Failure(_)) {
            player.holder = lease;
        }
        match reply {
            reply::Kind::Acted(response) => self.finish(id, index, Ok(Answer::Acted(response))),
            reply::Kind::Done(_) => self.finish(id, index, Ok(Answer::Done)),
            reply::Kind::Entity(entity) => self.finish(id, index, Ok(Answer::Entity(entity))),
            reply::Kind::View(view) => {
                let Order { ask, doubted, .. } = &player.orders[index];
                if !matches!(ask, Ask::Read) {
                    let is_sure = !doubted;
                    self.handle_view(id, &view);
                    self.player(id).attached &= is_sure;
                }
                self.finish(id, index, Ok(Answer::View(Box::new(view))));
            }
            reply::Kind::Bounce(bounce) => self.handle_bounce(id, index, bounce),
            reply::Kind::ExpectedSequence(expected) => self.handle_gap(id, index, expected),
            reply::Kind::Failure(failure) => self.handle_failure(id, index, failure.into()),
        }
        self.dispatch(id);
    }

    fn handle_bounce(&mut self, id: &PlayerId, index: usize, bounce: internal::Bounce) {
        let player = self.player(id);
        let order = &mut player.orders[index];
        if bounce.overloaded && !matches!(order.ask, Ask::Attach) {
            let status = self.overloaded("the shard has too much work waiting");
            return self.finish(id, index, Err(status));
        }
        metrics::gateway::BOUNCES.add(1);
        let needs = bounce.needs.as_ref().and_then(RegionKey::of);
        order.sent = None;
        let redirected = needs.is_some() && (bounce.close_first || needs != order.target);
        if !bounce.close_first {
            order.target = needs.or(order.target);
        }
        let close = Order {
            deadline: order.deadline,
            target: needs,
            ..Order::new(Actor::gateway(id), Ask::Close, ReplyTo::Nobody)
        };
        player.resting |= !redirected || player.orders.iter().any(|order| order.sent.is_some());
        if bounce.close_first {
            player.orders.insert(index, close);
            self.orders += 1;
        }
    }

    fn handle_gap(&mut self, id: &PlayerId, index: usize, expected: u64) {
        let player = self.player(id);
        let sender = player.orders[index].actor.sender.clone();
        // It overtook one that bounced, and will follow it.
        if player
            .orders
            .range(..index)
            .any(|earlier| earlier.actor.sender == sender && matches!(earlier.ask, Ask::Act { .. }))
        {
            player.orders[index].sent = None;
            player.resting = true;
        } else {
            let status = Status::aborted(format!(
                "the next sequence number is {expected}: send that action first, then this one again"
            ));
            self.finish(id, index, Err(status));
        }
    }

    fn handle_failure(&mut self, id: &PlayerId, index: usize, status: Status) {
        let attaching = matches!(self.player(id).orders[index].ask, Ask::Attach);
        self.finish(id, index, Err(status.clone()));
        if !attaching {
            return;
        }
        // What waited for the record fails for the same reason, up to a login that may make it.
        while self
            .player(id)
            .orders
            .get(index)
            .is_some_and(|next| !next.admitted && !matches!(next.ask, Ask::Login(_)))
        {
            self.finish(id, index, Err(status.clone()));
        }
        self.fail_followers(id, &status);
    }

    /// A link has ended. Unless its shard said otherwise, whatever was on it `may_have_run`.
    pub(super) fn lose_orders(&mut self, lease: LeaseId, may_have_run: bool) {
        let on_link = |order: &Order| order.sent.is_some_and(|(to, _)| to == lease);
        let affected = self.players.iter().filter(|(_, player)| player.orders.iter().any(on_link));
        for id in affected.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            while let Some(index) = self.player(&id).orders.iter().position(on_link) {
                let order = &mut self.player(&id).orders[index];
                if may_have_run && matches!(order.ask, Ask::Act { sequence: 0, keyed: false, .. }) {
                    let status = Status::unavailable(
                        "the shard was lost, and without a sequence number it is unknown whether the action ran",
                    );
                    self.finish(&id, index, Err(status));
                } else if let Some((_, ticket)) = order.sent.take() {
                    self.tickets.remove(&ticket);
                }
            }
            self.stalled.insert(id);
        }
    }
}
