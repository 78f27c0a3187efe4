//! Runs the production services on a simulated network, clock and store. A seed replays a run exactly.

mod chaos;
mod cluster;
mod island;
mod network;
mod player;
mod wire;

pub use chaos::{Run, play};
pub use cluster::Cluster;
pub use island::{AXE, SPOTS};

/// Runs `story` on one thread, with a clock that jumps to the next deadline whenever every task waits.
pub fn simulate<T>(story: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.expect("a runtime without I/O always starts").block_on(story)
}
