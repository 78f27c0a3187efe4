//! The flags for traces, metrics and probes, which every service and `dev` take.

use anyhow::Context;
use clap::Args;
use worldkeep_runtime::telemetry::{Collector, Service, Telemetry, port};

use crate::services::SecurityArgs;

const HEADING: &str = "Telemetry";

// A command that serves, with those flags.
#[derive(Args)]
pub struct Observed<C: Args> {
    #[command(flatten)]
    command: C,
    /// Send traces and metrics to this collector, by OTLP over gRPC: http://HOST:4317, or https
    #[arg(long, value_name = "URL", help_heading = HEADING)]
    otlp_endpoint: Option<String>,
    /// The share of actions that a gateway traces, from 0 to 1, and at most 100 a second
    #[arg(long, value_name = "F", default_value_t = 0.01, value_parser = ratio, help_heading = HEADING)]
    trace_ratio: f64,
    /// Serve /metrics, /healthz and /readyz here [default: nowhere]
    #[arg(long, value_name = "ADDR", help_heading = HEADING)]
    metrics_listen: Option<String>,
}

impl<C: Args + AsRef<SecurityArgs>> Observed<C> {
    /// `services` are those that `run` starts.
    pub async fn run(
        self,
        services: &'static [Service],
        run: impl AsyncFnOnce(C) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let collector = self.collector()?;
        let telemetry = Telemetry::start(services, collector, self.trace_ratio);
        if let Some(address) = &self.metrics_listen {
            let bound = self.command.as_ref().bind(address).await.context("--metrics-listen")?;
            tracing::info!("serving metrics on {}", bound.address);
            tokio::spawn(port::serve(bound.listener));
        }
        let outcome = run(self.command).await;
        telemetry.stop().await;
        outcome
    }

    fn collector(&self) -> anyhow::Result<Option<Collector>> {
        let Some(url) = &self.otlp_endpoint else { return Ok(None) };
        let authority = self.command.as_ref().authority()?;
        Collector::at(url, authority.as_ref())
            .map(Some)
            .map_err(anyhow::Error::msg)
            .context("--otlp-endpoint")
    }
}

fn ratio(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio)).ok_or("must be a number from 0 to 1")
}
