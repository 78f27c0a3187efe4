//! The gateway's port: gRPC, the same calls for browsers over gRPC-Web and WebSocket, and the console.
//!
//! Every transport ends in one [`Grpc`] service, so tokens, limits and errors cannot differ between them.

mod console;
mod origin;
mod site;
mod socket;

use std::{convert::Infallible, sync::Arc, time::Duration};

use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
};
use tokio::{
    net::{TcpListener, TcpStream},
    time,
};
use tonic::{body::Body, transport::server::Connected};
use worldkeep_runtime::{
    Grpc, KEEP_ALIVE_INTERVAL, KEEP_ALIVE_TIMEOUT, MAX_CALLS_PER_CONNECTION, peers::Outage,
    telemetry::metrics,
};

pub use crate::origin::AllowedOrigin;
use crate::site::Site;

/// The usual cause is a lack of file descriptors, which trying again at once would not mend.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
const TASK: &str = "accept a connection";

/// Serves until the future is dropped.
pub async fn serve(listener: TcpListener, grpc: Grpc, origins: Vec<AllowedOrigin>) -> Infallible {
    let site = Arc::new(Site::new(grpc, origins));
    let mut outage = Outage::default();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                outage.ended(TASK);
                tokio::spawn(serve_connection(stream, site.clone()));
            }
            Err(error) => {
                outage.failed(TASK, &error.into());
                time::sleep(ACCEPT_RETRY).await;
            }
        }
    }
}

/// tonic's own server cannot hand a connection over to a WebSocket.
async fn serve_connection(stream: TcpStream, site: Arc<Site>) {
    let _counted = metrics::gateway::CONNECTIONS.share().with(1);
    let _ = stream.set_nodelay(true);
    let peer = stream.connect_info();
    let service = service_fn(move |request: http::Request<Incoming>| {
        let mut request = request.map(Body::new);
        request.extensions_mut().insert(peer.clone());
        site.answer(request)
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new());
    builder
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(KEEP_ALIVE_INTERVAL)
        .keep_alive_timeout(KEEP_ALIVE_TIMEOUT)
        .max_concurrent_streams(MAX_CALLS_PER_CONNECTION);
    if let Err(error) = builder.serve_connection_with_upgrades(TokioIo::new(stream), service).await {
        tracing::debug!("a connection failed: {error}");
    }
}
