//! The real machine.

use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use tonic::{Status, transport::Endpoint};
use tower::ServiceExt;

use crate::{Platform, Transport};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// Finds connections whose other end has vanished without a word.
pub const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(10);
pub const KEEP_ALIVE_TIMEOUT: Duration = Duration::from_secs(20);

/// TCP, tokio's tasks, and the system's clock and randomness.
pub struct Live;

fn endpoint(address: &str) -> Result<Endpoint, String> {
    let url = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
    match Endpoint::from_shared(url) {
        Ok(endpoint) if endpoint.uri().port().is_some() => Ok(endpoint),
        _ => Err(format!("{address:?} is not an address of the form HOST:PORT")),
    }
}

/// Whether [`Live`] could connect to each of these comma-separated addresses, if something listened there.
pub fn check_address(addresses: &str) -> Result<(), String> {
    addresses.split(',').try_for_each(|address| endpoint(address.trim()).map(drop))
}

impl Platform for Live {
    fn connect(&self, address: &str) -> Transport {
        let endpoint = match endpoint(address) {
            Ok(endpoint) => endpoint,
            Err(cause) => {
                return Transport::new(tower::service_fn(move |_| {
                    std::future::ready(Err(Status::unavailable(cause.clone())))
                }));
            }
        };
        let channel = endpoint
            .tcp_nodelay(true)
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(KEEP_ALIVE_INTERVAL)
            .keep_alive_timeout(KEEP_ALIVE_TIMEOUT)
            .connect_lazy();
        let address = address.to_owned();
        Transport::new(channel.map_err(move |error| {
            Status::unavailable(format!("cannot reach {address}: {}", root_cause(&error)))
        }))
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) {
        tokio::spawn(task);
    }

    fn compute(&self, work: Box<dyn FnOnce() + Send>) {
        tokio::task::spawn_blocking(work);
    }

    fn since_unix_epoch(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn random(&self) -> u64 {
        rand::random()
    }
}

fn root_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a (dyn std::error::Error + 'static) {
    error.source().map_or(error, root_cause)
}
