//! The hub's metrics, and the spans of its traced actions.

use std::time::Duration;

use tonic::Status;
use worldkeep_api::v1;
use worldkeep_runtime::telemetry::{
    Service, Share, Span, TraceContext, metrics::gateway as metrics, sampling,
};

use super::{Answer, Ask, Hub, Order};

pub struct Gauges {
    ready: Share,
    waiting: Share,
    unreachable_shards: Share,
    unserved_maps: Share,
    streams: Share,
    players: Share,
}

impl Gauges {
    pub fn new() -> Self {
        Self {
            ready: Service::Gateway.readiness(),
            waiting: metrics::WAITING.share(),
            unreachable_shards: metrics::UNREACHABLE_SHARDS.share(),
            unserved_maps: metrics::UNSERVED_MAPS.share(),
            streams: metrics::STREAMS.share(),
            players: metrics::PLAYERS.share(),
        }
    }
}

impl Hub {
    pub(super) fn update_gauges(&mut self) {
        let unreachable = self.links.keys().filter(|&&lease| !self.is_up(lease)).count();
        let gauges = &mut self.gauges;
        gauges.ready.set((self.routes.version != 0).into());
        gauges.waiting.set(self.orders);
        gauges.unreachable_shards.set(unreachable);
        gauges.unserved_maps.set(self.routes.maps.values().filter(|route| route.shares.is_empty()).count());
        gauges.streams.set(self.streams.len());
        gauges.players.set(self.players.values().filter(|player| !player.followers.is_empty()).count());
    }
}

impl Order {
    /// Traces the action, as part of the caller's trace if there is one.
    pub fn trace(&mut self, caller: Option<TraceContext>) {
        let span = Span::start("gateway.act", caller);
        span.note("worldkeep.player", self.actor.player.to_string());
        self.span = Some(Box::new(span));
    }

    pub(super) fn trace_by_chance(&mut self) {
        if matches!(self.ask, Ask::Act { .. }) && self.span.is_none() && sampling::by_chance() {
            self.trace(None);
        }
    }

    /// It has its answer, after `time` at this gateway.
    pub(super) fn observe(&self, time: Duration, answer: &Result<Answer, Status>) {
        let Ask::Act { sequence, .. } = self.ask else { return };
        metrics::ACTION_TIME.observe_time(time);
        let refusal = match answer {
            Ok(Answer::Acted(v1::ActResponse { outcome: Some(outcome), .. })) => outcome.refusal(),
            _ => v1::Refusal::Unspecified,
        };
        let refusal = (refusal != v1::Refusal::Unspecified).then_some(refusal);
        let failure = answer.as_ref().err();
        refusal.inspect(|&refusal| metrics::REFUSALS.add(refusal.into(), 1));
        failure.inspect(|status| metrics::FAILURES.add(status.code().into(), 1));
        if let Some(span) = &self.span {
            span.note("worldkeep.sequence", sequence as i64);
            refusal.inspect(|refusal| span.note("worldkeep.refusal", refusal.as_str_name()));
            failure.inspect(|status| span.fail(status.message()));
            span.scope(|| {
                tracing::debug!(player = &*self.actor.player, sequence, ?time, "answered an action")
            });
        }
    }
}
