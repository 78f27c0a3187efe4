//! What `tests/crash` runs.

use std::{process::ExitCode, time::Duration};

use clap::Parser;
use worldkeep_cluster_tests::trial::{crash, unless_interrupted};

/// Strikes a cluster with faults while bots play, and audits it
#[derive(Parser)]
#[command(bin_name = "tests/crash")]
struct Args {
    /// How long to go on. Every kind of fault comes at least once
    #[arg(long, value_name = "N")]
    minutes: u16,
    /// Decides the faults, their victims and their lengths [default: a random one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let Args { minutes, seed } = Args::parse();
    let duration = Duration::from_secs(60 * u64::from(minutes));
    unless_interrupted(crash::run(seed.unwrap_or_else(rand::random), duration)).await
}
