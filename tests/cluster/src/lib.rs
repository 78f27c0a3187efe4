//! A harness for tests of the built binary, on real processes, sockets and databases.
//!
//! Everything here panics when it fails, waits for conditions instead of for a time, and ends what it
//! started when it is dropped. `tests/run` builds the binary and starts Postgres.

mod cluster;
mod database;
mod process;
mod proxy;
pub mod trial;

use std::{
    env,
    net::TcpListener,
    path::PathBuf,
    sync::{
        LazyLock,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

pub use cluster::{Cluster, SECRET, client, token};
pub use database::Database;
pub use process::{Finished, Process, run, worldkeep};
pub use proxy::Proxy;
pub use worldkeep_runtime::auth::Role;

/// Only a test that has failed waits this long.
const PATIENCE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The result of `future`, which is `what` the test waits for.
pub async fn patiently<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Asks until `probe` has an answer.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let polling = async {
        loop {
            match probe().await {
                Some(found) => return found,
                None => tokio::time::sleep(POLL_INTERVAL).await,
            }
        }
    };
    patiently(what, polling).await
}

/// A free loopback address that a service can be restarted on. It lies below the range from which the
/// system takes ports for port 0 and for outgoing connections, and no other test of this process gets it.
pub fn free_address() -> String {
    static NEXT: LazyLock<AtomicU32> = LazyLock::new(|| AtomicU32::new(rand::random::<u16>().into()));
    let candidates =
        (0..1000).map(|_| format!("127.0.0.1:{}", 20_000 + NEXT.fetch_add(1, Ordering::Relaxed) % 12_000));
    candidates.into_iter().find(|address| TcpListener::bind(address).is_ok()).expect("a free port")
}

/// A path inside the corpus of real maps and assets.
pub fn corpus(path: &str) -> String {
    let root = env::var_os("WORLDKEEP_TEST_CORPUS").expect("set WORLDKEEP_TEST_CORPUS to the corpus");
    PathBuf::from(root).join(path).display().to_string()
}
