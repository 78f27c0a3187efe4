//! Runs seeds. `tests/simulate` builds and starts this.

use std::{
    cell::Cell,
    process::ExitCode,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use clap::Parser;
use tracing_subscriber::{EnvFilter, fmt::format::Writer};
use worldkeep_simulator::{Plan, Tally, play};

const REPORT_EVERY: u64 = 500;

/// Runs the production services through seeded faults, and checks the promises.
#[derive(Parser)]
#[command(name = "tests/simulate", bin_name = "tests/simulate")]
struct Options {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many seeds to run
    #[arg(long, default_value_t = 1)]
    count: u64,
    /// How many seeds to run at once
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// Go on after a seed has failed
    #[arg(long)]
    keep_going: bool,
    /// Have confiscations in every seed, and kicks and bans in the odd ones, as the tests do
    #[arg(long)]
    powers: bool,
    /// Show faults, answers and the services' logs. RUST_LOG chooses others
    #[arg(long, conflicts_with_all = ["count", "jobs"])]
    verbose: bool,
}

#[derive(Default)]
struct Totals {
    passed: u64,
    failed: u64,
    actions: usize,
    faults: usize,
    powers: Tally,
    simulated: Duration,
}

fn main() -> ExitCode {
    let options = Options::parse();
    if options.verbose {
        let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "debug".into());
        let timer: fn(&mut Writer) -> std::fmt::Result = simulated_time;
        tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_timer(timer)
            .with_target(false)
            .with_ansi(false)
            .init();
    }
    let (began, started, totals) = (Instant::now(), AtomicU64::new(0), Mutex::new(Totals::default()));
    let work = || {
        while let offset = started.fetch_add(1, Ordering::Relaxed)
            && offset < options.count
            && (options.keep_going || totals.lock().unwrap().failed == 0)
        {
            let seed = options.seed.wrapping_add(offset);
            let result = play(if options.powers { Plan::with_powers(seed) } else { Plan::new(seed) });
            let mut totals = totals.lock().unwrap();
            totals.add(seed, result);
            if (offset + 1) % REPORT_EVERY == 0 && offset + 1 < options.count {
                totals.print(began);
            }
        }
    };
    std::thread::scope(|scope| (0..options.jobs).for_each(|_| drop(scope.spawn(work))));
    let totals = totals.into_inner().unwrap();
    totals.print(began);
    if totals.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Totals {
    fn add(&mut self, seed: u64, result: Result<worldkeep_simulator::Run, String>) {
        match result {
            Ok(run) => {
                self.passed += 1;
                self.actions += run.acknowledged;
                self.faults += run.faults;
                self.powers += run.powers;
                self.simulated += run.simulated;
            }
            Err(cause) => {
                self.failed += 1;
                println!(
                    "seed {seed} failed {cause}\n  replay it with --seed {seed} --verbose, and --powers if this run has it"
                );
            }
        }
    }

    fn print(&self, began: Instant) {
        let Self { passed, failed, actions, faults, powers, simulated } = self;
        let confiscations = powers.from_ground + powers.from_containers + powers.from_players;
        println!(
            "{passed} seeds passed and {failed} failed in {} s: {actions} actions, {confiscations} confiscations, {faults} faults, {} s simulated",
            began.elapsed().as_secs(),
            simulated.as_secs()
        );
    }
}

/// Seconds since the first line of this thread, on the simulated clock.
fn simulated_time(writer: &mut Writer) -> std::fmt::Result {
    thread_local!(static FIRST: Cell<Option<tokio::time::Instant>> = const { Cell::new(None) });
    let first = FIRST.get().unwrap_or_else(tokio::time::Instant::now);
    FIRST.set(Some(first));
    write!(writer, "{:7.3}", first.elapsed().as_secs_f64())
}
