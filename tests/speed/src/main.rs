//! What `tests/bench` runs. docs/performance.md has the method.
//!
//! Like the harness that it uses, it panics when anything fails, and ends what it started.

mod baseline;
mod cases;
mod cluster;
mod figures;
mod layout;
mod report;
mod run;
mod servers;
mod usage;
mod work;

use std::{
    collections::{BTreeMap, BTreeSet},
    process::ExitCode,
    time::Duration,
};

use clap::{Parser, ValueEnum, value_parser};
use tokio::task::LocalSet;
use worldkeep_cluster_tests::trial::unless_interrupted;

use crate::{
    cases::{Bench, Case},
    figures::Figures,
    report::Report,
    run::Timing,
    servers::Servers,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures Worldkeep beside a Postgres transaction, and a Redis script, for each action
#[derive(Parser)]
#[command(bin_name = "tests/bench")]
struct Args {
    /// Run only postgres, redis, players and game_servers
    #[arg(long)]
    quick: bool,
    /// Run only these cases
    #[arg(long, value_name = "CASES", value_delimiter = ',', conflicts_with = "quick")]
    only: Vec<Case>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// How often each case runs
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// How long a run is measured, after a quarter as long to warm up
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u64).range(1..=3000))]
    seconds: u64,
    /// How long the crowd is held
    #[arg(long, default_value_t = 300, value_parser = value_parser!(u64).range(1..=3000))]
    hold_seconds: u64,
    /// How long the soak lasts
    #[arg(long, default_value_t = 1200, value_parser = value_parser!(u64).range(1..=3000))]
    soak_seconds: u64,
    /// How many players there are, with 100 items for each
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u16).range(10..=1000))]
    players: u16,
}

impl Args {
    fn cases(&self) -> BTreeSet<Case> {
        let named = match (self.quick, self.only.is_empty()) {
            (true, _) => &Case::QUICK,
            (_, true) => Case::value_variants(),
            (_, false) => &self.only,
        };
        let base = named.iter().any(|case| case.needs_rate_of_postgres()).then_some(Case::Postgres);
        named.iter().copied().chain(base).collect()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let args = Args::parse();
    let files = rlimit::increase_nofile_limit(u64::MAX).expect("the limit on open files can be raised");
    let crowd = if args.cases().contains(&Case::Crowd) { cases::GROWTH as u64 } else { 1 };
    let needed = u64::from(args.players) * crowd + 200;
    if files < needed {
        eprintln!("error: this needs {needed} open files, but `ulimit -Hn` is {files}");
        return ExitCode::FAILURE;
    }
    LocalSet::new().run_until(unless_interrupted(measure(&args))).await
}

async fn measure(args: &Args) {
    let measured = Duration::from_secs(args.seconds);
    let bench = Bench {
        servers: Servers::start(args.players.into()).await,
        players: args.players.into(),
        timing: Timing { warm_up: measured / 4, measured },
        hold: Duration::from_secs(args.hold_seconds),
        soak: Duration::from_secs(args.soak_seconds),
    };
    let (once, repeated): (Vec<_>, Vec<_>) = args.cases().into_iter().partition(|case| case.runs_once());
    let mut cases = BTreeMap::<Case, Figures>::new();
    // The cases take turns, so that whatever else the machine does weighs on all.
    for case in repeated.repeat(args.rounds as usize).into_iter().chain(once) {
        let figures = bench.run(case, cases.get(&case), cases.get(&Case::Postgres)).await;
        eprintln!(
            "{}: {:.0} actions/s",
            case.name(),
            figures.median("actions_per_second").unwrap_or_default()
        );
        cases.entry(case).or_default().add(figures);
    }
    let report = Report { bench: &bench, cases };
    if args.json { println!("{:#}", report.json()) } else { report.print_table() }
}
