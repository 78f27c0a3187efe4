//! `worldkeep bots`.

use std::{
    fs::File,
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::Context;
use worldkeep_bots::{Config, Error, Swarm};
use worldkeep_runtime::shutdown;

use crate::{import::map_name, output, remote::Remote};

const MIN_RATE: f64 = 0.001;
const SUMMARY: [&str; 10] = [
    "acknowledged",
    "recorded",
    "container_actions",
    "refused",
    "rate_limited",
    "errors",
    "actions_per_second",
    "p50_ms",
    "p99_ms",
    "region_crossings",
];

#[derive(clap::Args)]
pub struct Bots {
    /// How many bots play, each on a connection of its own
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    players: u16,
    /// How long they play. Ctrl-C ends the run early, with its report
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    duration: Duration,
    /// Actions a second for each bot [default: as many as the cluster allows]
    #[arg(long = "rate", value_name = "N", value_parser = pace)]
    pace: Option<Duration>,
    /// Write each acknowledged action that moved items to this file, for `audit --record`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// The map to play on, where the cluster has several
    #[arg(long, value_name = "NAME", value_parser = map_name)]
    map: Option<String>,
    /// Starts each bot's name. Runs at the same time need different ones
    #[arg(long, value_name = "TEXT", default_value = "bot")]
    prefix: String,
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Bots {
    pub async fn run(self) -> anyhow::Result<()> {
        let (operator, tls) = self.remote.connect_and_tls().await?;
        let config = Config {
            address: self.remote.addr.clone(),
            tls,
            secret: self.remote.secret()?,
            map: self.map.unwrap_or_default(),
            prefix: self.prefix,
            players: self.players.into(),
            duration: self.duration,
            pace: self.pace.unwrap_or_default(),
            seed: rand::random(),
        };
        let prepared = Swarm::prepare(&operator, &config).await;
        let swarm = prepared.map_err(|error| match error {
            Error::Cluster(status) => anyhow::Error::new(status).context("cannot start the bots"),
            other => other.into(),
        })?;
        // Only now, so that a run that cannot start leaves an earlier record alone.
        let cannot_write = || format!("cannot write {}", self.record.clone().unwrap_or_default().display());
        let record: Box<dyn Write> = match &self.record {
            Some(path) => Box::new(File::create(path).with_context(cannot_write)?),
            None => Box::new(io::sink()),
        };
        let report = swarm.run(record, shutdown::requested()?).await.with_context(cannot_write)?;
        if let Some(error) = &report.last_error {
            output::remark("last error", error);
        }
        output::report(&report, self.json, &SUMMARY)
    }
}

fn pace(rate: &str) -> Result<Duration, String> {
    let rate = rate.parse().ok().filter(|rate| *rate >= MIN_RATE);
    rate.map(|rate: f64| Duration::from_secs_f64(rate.recip()))
        .ok_or(format!("must be a number, at least {MIN_RATE}"))
}
