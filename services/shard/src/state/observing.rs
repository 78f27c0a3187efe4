//! A shard's gauges, and the spans of its traced actions.

use std::collections::BTreeMap;

use bytes::Bytes;
use worldkeep_api::{
    internal::{self, record_command::Kind},
    routes::LeaseId,
};
use worldkeep_runtime::telemetry::{Service, Share, Span, metrics::shard as metrics};

use super::{LinkId, ReplyTo, Shard, leaving::Phase};

/// Bounds persistence's work for a batch that has gathered for long, and is repeated.
const MAX_TRACES_PER_COMMIT: usize = 128;

pub struct Gauges {
    ready: Share,
    /// Whether it has once had all of its maps loaded. A later one must not take it out of service.
    has_loaded: bool,
    waiting_batches: Share,
    waiting_requests: Share,
    regions: Share,
    records: Share,
}

impl Gauges {
    pub fn new() -> Self {
        Self {
            ready: Service::Shard.readiness(),
            has_loaded: false,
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
        gauges.has_loaded = gauges.has_loaded
            || (self.routes.shards.contains_key(&self.lease)
                && self.maps.values().all(|served| served.map.is_some()));
        let is_serving = self.phase == Phase::Serving && !self.routes.draining.contains(&self.lease);
        gauges.ready.set((is_serving && gauges.has_loaded).into());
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
    /// Returns whether the command is traced.
    pub fn handle_command(&mut self, lease: LeaseId, to: ReplyTo, command: &internal::RecordCommand) -> bool {
        let Some(Kind::Act(act)) = &command.kind else { return false };
        let Some(whole) = Span::resume("shard.act", &act.trace) else { return false };
        whole.note("worldkeep.lease", lease.to_string());
        let stage = whole.child("shard.wait_for_record");
        self.0.insert((to.origin.link, to.ticket), Traced { stage, whole });
        true
    }

    /// Ends a traced action's stage, and begins the next.
    pub fn advance(&mut self, to: ReplyTo, stage: &'static str) -> Option<&Span> {
        let traced = to.is_traced.then(|| self.0.get_mut(&(to.origin.link, to.ticket)))??;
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

    pub fn handle_reply(&mut self, to: ReplyTo) {
        self.0.remove(&(to.origin.link, to.ticket));
    }

    pub fn handle_bounce(&mut self, to: ReplyTo) {
        if let Some(traced) = self.0.remove(&(to.origin.link, to.ticket)) {
            traced.whole.note("worldkeep.bounced", true);
        }
    }
}
