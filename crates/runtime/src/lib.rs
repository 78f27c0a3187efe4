//! What every service needs: transport, tasks, tokens, logs and shutdown.

pub mod auth;
mod host;
mod live;
pub mod peers;
mod serve;

pub use host::{Host, Platform, Transport};
pub use live::{Live, check_address};
pub use serve::serve;
