//! The real machine.

use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use http::Uri;
use hyper_util::{client::legacy::connect::HttpConnector, rt::TokioIo};
use tonic::{
    Status,
    transport::{Channel, Endpoint},
};
use tower::{BoxError, ServiceExt};

use crate::{Platform, Transport, tls::Authority};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// Finds connections whose other end, outside the cluster, has vanished without a word.
pub const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(10);
pub const KEEP_ALIVE_TIMEOUT: Duration = Duration::from_secs(20);
/// The same between services, where play waits for as long as a dead connection is in use. The timeout is
/// most of the sum, since it is all that a busy peer is sure to get. TCP's keep-alive would not do: it sends
/// no probe while data is unacknowledged.
pub const PEER_PING_INTERVAL: Duration = Duration::from_secs(2);
pub const PEER_PING_TIMEOUT: Duration = Duration::from_secs(8);
/// A batch then takes one frame and one write, and never waits for the window.
pub const PEER_FRAME_BYTES: u32 = 1 << 20;
pub const PEER_WINDOW_BYTES: u32 = 4 << 20;

/// TCP, tokio's tasks, and the system's clock and randomness.
pub struct Live;

/// The same, but it reaches only services that show a certificate from this CA.
pub struct LiveTls(pub Authority);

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

fn transport(address: &str, open: impl FnOnce(Endpoint) -> Channel) -> Transport {
    let endpoint = match endpoint(address) {
        Ok(endpoint) => endpoint,
        Err(cause) => {
            return Transport::new(tower::service_fn(move |_| {
                std::future::ready(Err(Status::unavailable(cause.clone())))
            }));
        }
    };
    let endpoint = endpoint
        .tcp_nodelay(true)
        .max_frame_size(PEER_FRAME_BYTES)
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(PEER_PING_INTERVAL)
        .keep_alive_timeout(PEER_PING_TIMEOUT)
        // Otherwise the wait would begin only with the next call.
        .keep_alive_while_idle(true);
    let address = address.to_owned();
    Transport::new(
        open(endpoint).map_err(move |error| {
            Status::unavailable(format!("cannot reach {address}: {}", root_cause(&error)))
        }),
    )
}

/// How the real machine opens connections, which is all that TLS changes.
pub trait Dial: Send + Sync + 'static {
    fn dial(&self, address: &str) -> Transport;
}

impl<D: Dial> Platform for D {
    fn connect(&self, address: &str) -> Transport {
        self.dial(address)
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

impl Dial for Live {
    fn dial(&self, address: &str) -> Transport {
        transport(address, |endpoint| endpoint.connect_lazy())
    }
}

impl Dial for LiveTls {
    // tonic's own TLS would never see a renewed CA.
    fn dial(&self, address: &str) -> Transport {
        let (authority, mut tcp) = (self.0.clone(), HttpConnector::new());
        tcp.set_nodelay(true);
        // It shares this out among a name's addresses.
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let connector = tower::service_fn(move |uri: Uri| {
            let (authority, connecting) = (authority.clone(), tcp.clone().oneshot(uri));
            async move { Ok::<_, BoxError>(TokioIo::new(authority.secure(connecting.await?.into_inner()).await?)) }
        });
        transport(address.trim_start_matches("https://"), |endpoint| {
            endpoint.connect_with_connector_lazy(connector)
        })
    }
}

pub(crate) fn root_cause<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    error.source().map_or(error, root_cause)
}
