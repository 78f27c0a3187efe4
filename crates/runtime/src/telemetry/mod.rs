//! Traces, metrics and probes. They only observe: no service decides anything by them, so a simulation
//! replays all the same. Until [`Telemetry::start`], no action is traced and nothing leaves the process.

mod health;
mod instruments;
pub mod metrics;
mod otlp;
pub mod port;
mod process;
mod prometheus;
pub mod sampling;
pub(crate) mod spans;

use std::time::Duration;

use tokio::{
    sync::oneshot,
    task::JoinHandle,
    time::{Instant, sleep_until, timeout},
};

pub use self::{
    health::Service,
    instruments::Share,
    otlp::Collector,
    spans::{Span, Spans, TraceContext, within},
};

/// The most that a collector can add to the end of a process.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);
const BEATS_PER_SECOND: u32 = 10;

pub struct Telemetry {
    export: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Telemetry {
    /// Once in a process, which runs these `services`. `trace_ratio` is the share of actions to trace.
    pub fn start(services: &'static [Service], collector: Option<Collector>, trace_ratio: f64) -> Self {
        health::expect(services);
        tokio::spawn(beat());
        let export = collector.map(|collector| {
            sampling::start(trace_ratio);
            let (stop, stopped) = oneshot::channel();
            (stop, tokio::spawn(collector.export(stopped)))
        });
        Self { export }
    }

    /// Sends what is left, if the collector takes it at once.
    pub async fn stop(self) {
        if let Some((stop, task)) = self.export {
            drop(stop);
            let _ = timeout(FLUSH_TIMEOUT, task).await;
        }
    }
}

/// Measures how long a task that is due waits for a thread.
async fn beat() {
    loop {
        let due = Instant::now() + Duration::from_secs(1) / BEATS_PER_SECOND;
        sleep_until(due).await;
        metrics::process::TASK_DELAY.observe_time(due.elapsed());
        sampling::refill();
    }
}
