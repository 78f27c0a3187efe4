//! Runs the production services on a simulated network, clock and store. A seed replays a run exactly.
//!
//! `story` tells one run, with `client`s that play and `faults` that get in their way. `model` judges it.

mod client;
mod cluster;
mod editor;
mod faults;
mod island;
mod model;
mod network;
mod operator;
mod plan;
mod script;
mod store;
mod story;
mod wire;

pub use cluster::Cluster;
pub use island::AXE;
pub use model::Tally;
pub use plan::Plan;
pub use story::{Run, play};

/// Runs `story` on one thread, with a clock that jumps to the next deadline whenever every task waits.
pub fn simulate<T>(story: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.expect("a runtime without I/O always starts").block_on(story)
}
