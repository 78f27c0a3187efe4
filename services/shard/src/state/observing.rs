//! A shard's gauges, and the spans of its traced actions.

use std::collections::BTreeMap;

use bytes::Bytes;
use worldkeep_api::{
    internal::{self, notice, record_command::Kind},
    routes::LeaseId,
};
use worldkeep_runtime::telemetry::{Service, Share, Span, metrics::shard as metrics};

use super::{LinkId, Output, ReplyTo, Shard, leaving::Phase};

/// Bounds persistence's work for a batch that has gathered for long, and is repeated.
const MAX_TRACES_PER_COMMIT: usize = 128;

pub struct Gauges {
    ready: Share,
    waiting_batches: Share,
    waiting_requests: Share,
    regions: Share,
    records: Share,
}

impl Gauges {
    pub fn new() -> Self {
        Self {
            ready: Service::Shard.readiness(),
            waiting_batches: metrics::WAITING_BATCHES.share(),
            waiting_requests: metrics::WAITING_REQUESTS.share(),
            regions: metrics::REGIONS.share(),
            records: metrics::RECORDS.share(),
        }
    }
}

impl Shard {
    pub(super) fn update_gauges(&mut self) {
        let gauges = &mut self.gauges;
        gauges
            .ready
            .set((self.phase == Phase::Serving && !self.routes.draining.contains(&self.lease)).into());
        gauges.waiting_batches.set(self.pipeline.len());
        gauges.waiting_requests.set(self.records.waiting());
        gauges.regions.set(self.maps.values().map(|served| served.regions.len()).sum());
        gauges.records.set(self.records.count());
    }
}

/// The traced actions that have no reply yet, by link and ticket. Every action gets one.
#[derive(Default)]
pub struct Traces(BTreeMap<(LinkId, u64), Traced>);

struct Traced {
    /// What it is doing now. The stages follow each other with no gap.
    stage: Span,
    whole: Span,
}

impl Traces {
    pub fn handle_command(&mut self, lease: LeaseId, to: ReplyTo, command: &internal::RecordCommand) {
        if let Some(Kind::Act(act)) = &command.kind
            && let Some(whole) = Span::resume("shard.act", &act.trace)
        {
            whole.note("worldkeep.lease", lease.to_string());
            let stage = whole.child("shard.wait_for_record");
            self.0.insert((to.origin.link, to.ticket), Traced { stage, whole });
        }
    }

    /// Ends a traced action's stage, and begins the next.
    pub fn advance(&mut self, to: ReplyTo, stage: &'static str) -> Option<&Span> {
        let traced = self.0.get_mut(&(to.origin.link, to.ticket))?;
        traced.stage = traced.whole.child(stage);
        Some(&traced.stage)
    }

    /// A batch goes to persistence, with these of its `actions` traced. Returns what it must carry.
    pub fn handle_commit(&mut self, traced: &[ReplyTo], actions: u64) -> Vec<Bytes> {
        let begin = |&to: &ReplyTo| {
            let span = self.advance(to, "shard.commit")?;
            span.note("worldkeep.batch.actions", actions as i64);
            Some(span.encode())
        };
        let mut contexts: Vec<Bytes> = traced.iter().filter_map(begin).collect();
        contexts.truncate(MAX_TRACES_PER_COMMIT);
        contexts
    }

    /// Ends the spans of the action that `output` answers, if it is a traced one.
    pub fn handle_output(&mut self, output: &Output) {
        if let Output::Notify(link, notice::Kind::Reply(reply)) = output
            && let Some(traced) = self.0.remove(&(*link, reply.ticket))
            && matches!(reply.kind, Some(internal::reply::Kind::Bounce(_)))
        {
            traced.whole.note("worldkeep.bounced", true);
        }
    }
}
