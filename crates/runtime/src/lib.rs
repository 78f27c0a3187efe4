//! What every service needs: transport, tasks, tokens, logs and shutdown.

pub mod auth;
pub mod bulletin;
pub mod feed;
mod host;
pub mod level;
mod live;
pub mod logging;
pub mod peers;
mod replicas;
mod serve;
pub mod settings;
pub mod shutdown;
pub mod telemetry;

pub use host::{Host, Platform, Transport};
pub use live::{KEEP_ALIVE_INTERVAL, KEEP_ALIVE_TIMEOUT, Live, check_address};
pub use serve::{Grpc, MAX_CALLS_PER_CONNECTION, grpc, serve};
