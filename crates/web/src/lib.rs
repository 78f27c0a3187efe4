//! The gateway's port: gRPC, the same calls for browsers over gRPC-Web and WebSocket, and the console.
//!
//! Every transport ends in one [`Grpc`] service, so tokens, limits and errors cannot differ between them.

mod console;
mod origin;
mod site;
mod socket;

use std::{convert::Infallible, sync::Arc};

use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
};
use tonic::{body::Body, transport::server::Connected};
use worldkeep_runtime::{
    Grpc, KEEP_ALIVE_INTERVAL, KEEP_ALIVE_TIMEOUT, MAX_CALLS_PER_CONNECTION,
    telemetry::metrics,
    tls::{Connection, Listener},
};

pub use crate::origin::AllowedOrigin;
use crate::{origin::Encrypted, site::Site};

/// What a stream may have encoded and not yet written. Snapshots that wait before that are shared by all clients.
const SEND_BUFFER_BYTES: usize = 64 << 10;

/// Serves until the future is dropped.
pub async fn serve(mut listener: Listener, grpc: Grpc, origins: Vec<AllowedOrigin>) -> Infallible {
    let site = Arc::new(Site::new(grpc, origins));
    loop {
        tokio::spawn(serve_connection(listener.accept().await, site.clone()));
    }
}

/// tonic's own server cannot hand a connection over to a WebSocket.
async fn serve_connection(stream: Connection, site: Arc<Site>) {
    let _counted = metrics::gateway::CONNECTIONS.share().with(1);
    let (peer, is_encrypted) = (stream.connect_info(), stream.is_encrypted());
    let service = service_fn(move |request: http::Request<Incoming>| {
        let mut request = request.map(Body::new);
        request.extensions_mut().insert(peer.clone());
        if is_encrypted {
            request.extensions_mut().insert(Encrypted);
        }
        site.answer(request)
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new());
    builder
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(KEEP_ALIVE_INTERVAL)
        .keep_alive_timeout(KEEP_ALIVE_TIMEOUT)
        .max_send_buf_size(SEND_BUFFER_BYTES)
        .max_concurrent_streams(MAX_CALLS_PER_CONNECTION);
    if let Err(error) = builder.serve_connection_with_upgrades(TokioIo::new(stream), service).await {
        tracing::debug!("a connection failed: {error}");
    }
}
