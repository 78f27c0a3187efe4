//! Which services this process runs, and whether they are ready.
//!
//! Readiness never asks a peer or the database. While one is away, every replica would fail together, and
//! taking them all out of service would turn a pause into an outage.

use std::sync::OnceLock;

use super::{
    instruments::{Gauge, Metric, Share},
    metrics,
};

static SERVICES: OnceLock<&[Service]> = OnceLock::new();
/// How many of each service are ready.
static READY: [Gauge; Service::ALL.len()] = [const { Gauge::new() }; _];

#[derive(Clone, Copy)]
pub enum Service {
    Gateway,
    Shard,
    Power,
    Persistence,
}

impl Service {
    pub const ALL: [Self; 4] = [Self::Gateway, Self::Shard, Self::Power, Self::Persistence];

    /// A service sets this to 1 while it is ready.
    pub fn readiness(self) -> Share {
        READY[self as usize].share()
    }

    fn metrics(self) -> &'static [Metric] {
        match self {
            Self::Gateway => metrics::gateway::ALL,
            Self::Shard => metrics::shard::ALL,
            Self::Power => metrics::power::ALL,
            Self::Persistence => metrics::persistence::ALL,
        }
    }
}

pub fn expect(services: &'static [Service]) {
    SERVICES.get_or_init(|| services);
}

fn services() -> &'static [Service] {
    SERVICES.get().copied().unwrap_or_default()
}

pub fn is_ready() -> bool {
    services().iter().all(|&service| READY[service as usize].get() > 0)
}

/// The name under which this process appears in traces.
pub fn name() -> &'static str {
    match services() {
        [Service::Gateway] => "worldkeep-gateway",
        [Service::Shard] => "worldkeep-shard",
        [Service::Power] => "worldkeep-power",
        [Service::Persistence] => "worldkeep-persistence",
        _ => "worldkeep-dev",
    }
}

/// The metrics of this process and its services.
pub fn metrics() -> impl Iterator<Item = &'static Metric> {
    metrics::process::ALL.iter().chain(services().iter().flat_map(|service| service.metrics()))
}
