//! Puts a service on a port, with health and reflection.

use std::{convert::Infallible, error::Error};

use futures::{FutureExt, stream};
use http::{Request, Response};
use tonic::{Status, body::Body, service::Routes, transport::Server};
use tower::{
    BoxError, ServiceBuilder, ServiceExt, limit::GlobalConcurrencyLimitLayer, service_fn,
    util::BoxCloneSyncService,
};

use crate::{
    auth::OnlyServices,
    gate,
    live::{PEER_FRAME_BYTES, PEER_PING_INTERVAL, PEER_PING_TIMEOUT, PEER_WINDOW_BYTES},
    telemetry::metrics::process::CALLS_SHED,
    tls::Listener,
};

/// Bounds what one connection can have waiting. A game server's unary calls for all its players fit.
pub const MAX_CALLS_PER_CONNECTION: u32 = 4096;
/// Calls that have no reply yet, on all connections. One more is refused at once with RESOURCE_EXHAUSTED.
/// An open stream does not count.
const MAX_CALLS: usize = 8192;

/// A service's calls, whatever carries them.
pub type Grpc = BoxCloneSyncService<Request<Body>, Response<Body>, Infallible>;

/// Adds health and reflection, which are open to all, and the limit on calls. `services` are the routes' full
/// names, found in `descriptors`.
pub async fn grpc(routes: Routes, descriptors: &'static [u8], services: &[&str]) -> Result<Grpc, BoxError> {
    Ok(with_health_and_limit(with_reflection(routes, descriptors, services)?, services).await)
}

fn with_reflection(
    routes: Routes,
    descriptors: &'static [u8],
    services: &[&str],
) -> Result<Routes, BoxError> {
    let reflection = || {
        let builder = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(descriptors)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .with_service_name(tonic_health::pb::health_server::SERVICE_NAME);
        services.iter().fold(builder, |builder, name| builder.with_service_name(*name))
    };
    Ok(routes.add_service(reflection().build_v1()?).add_service(reflection().build_v1alpha()?))
}

async fn with_health_and_limit(routes: Routes, services: &[&str]) -> Grpc {
    let (reporter, health) = tonic_health::server::health_reporter();
    for name in services {
        reporter.set_service_status(name, tonic_health::ServingStatus::Serving).await;
    }
    let limit = ServiceBuilder::new().load_shed().layer(GlobalConcurrencyLimitLayer::new(MAX_CALLS));
    let limited = limit.service(routes.add_service(health).prepare());
    Grpc::new(service_fn(move |request: Request<Body>| limited.clone().oneshot(request).map(or_overloaded)))
}

/// Routes never fail, so an error is the limit's.
fn or_overloaded(answer: Result<Response<Body>, BoxError>) -> Result<Response<Body>, Infallible> {
    CALLS_SHED.add(answer.is_err().into());
    Ok(answer.unwrap_or_else(|_| Status::resource_exhausted("too many calls are waiting").into_http()))
}

/// Serves an internal port over HTTP/2 until the future is dropped. All but health is behind `guard`.
pub async fn serve(
    listener: impl Into<Listener>,
    guard: OnlyServices,
    routes: Routes,
    descriptors: &'static [u8],
    services: &[&str],
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let routes = gate::behind(guard, with_reflection(routes, descriptors, services)?);
    let grpc = with_health_and_limit(routes, services).await;
    let incoming = stream::unfold(listener.into(), |mut listener: Listener| async move {
        Some((Ok::<_, Infallible>(listener.accept().await), listener))
    });
    Server::builder()
        .http2_keepalive_interval(Some(PEER_PING_INTERVAL))
        .http2_keepalive_timeout(Some(PEER_PING_TIMEOUT))
        .max_frame_size(PEER_FRAME_BYTES)
        .initial_stream_window_size(PEER_WINDOW_BYTES)
        .initial_connection_window_size(PEER_WINDOW_BYTES)
        .max_concurrent_streams(MAX_CALLS_PER_CONNECTION)
        .serve_with_incoming(grpc, incoming)
        .await?;
    Ok(())
}
