//! `worldkeep health`.

use std::time::Duration;

use anyhow::{Context, ensure};
use tokio::time;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::{output, remote::Trust, services::GATEWAY_ADDRESS};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Health {
    /// Any service: HOST:PORT, or https://HOST:PORT for TLS with the system's roots
    #[arg(long, default_value = GATEWAY_ADDRESS)]
    addr: String,
    #[command(flatten)]
    trust: Trust,
}

impl Health {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { addr, trust } = self;
        let asking = async {
            let mut health = HealthClient::new(trust.connect(&addr).await?.0.transport().clone());
            health.check(HealthCheckRequest::default()).await.with_context(|| format!("cannot ask {addr}"))
        };
        let answer = time::timeout(TIMEOUT, asking).await.ok();
        let status =
            answer.with_context(|| format!("{addr} does not answer within {TIMEOUT:?}"))??.get_ref().status();
        ensure!(status == ServingStatus::Serving, "{addr} is {}", status.as_str_name());
        output::print(status.as_str_name())
    }
}
