//! Trials of a cluster with replicas, under bots, on a Postgres and a Redis of its own.
//!
//! The tests run them briefly. `tests/backup`, `tests/crash` and `tests/scale` run them at length, as this crate's examples.

pub mod backup;
mod comparison;
pub mod crash;
mod crowd;
mod fault;
mod latencies;
mod placement;
mod probe;
mod rig;
pub mod scale;
mod servers;

pub use comparison::print_comparison;
pub use crowd::Crowd;
pub use latencies::Latencies;
pub use probe::Probe;
pub use rig::{Rig, Shape};
pub use servers::{Postgres, Redis};

/// Runs a trial. SIGINT or SIGTERM ends it, and all that it started.
pub async fn unless_interrupted(trial: impl Future<Output = ()>) -> std::process::ExitCode {
    let interrupted = worldkeep_runtime::shutdown::requested().expect("signals can be caught");
    tokio::select! {
        () = trial => std::process::ExitCode::SUCCESS,
        () = interrupted => std::process::ExitCode::from(130),
    }
}
