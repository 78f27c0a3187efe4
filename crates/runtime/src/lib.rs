//! What every service needs: transport, tasks, tokens, logs and shutdown.

pub mod auth;
pub mod bulletin;
pub mod feed;
pub mod gate;
mod host;
pub mod jwks;
pub mod level;
mod live;
pub mod logging;
pub mod peers;
mod replicas;
mod serve;
pub mod settings;
pub mod shutdown;
pub mod telemetry;
pub mod tls;

pub use host::{Host, Platform, Transport};
pub use live::{KEEP_ALIVE_INTERVAL, KEEP_ALIVE_TIMEOUT, Live, LiveTls, check_address};
pub use serve::{Grpc, MAX_CALLS_PER_CONNECTION, grpc, serve};
