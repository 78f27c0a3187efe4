//! Puts a service on a port, with health and reflection.

use std::error::Error;

use tokio::net::TcpListener;
use tonic::{
    service::Routes,
    transport::{Server, server::TcpIncoming},
};
use tower::{ServiceBuilder, limit::GlobalConcurrencyLimitLayer};

use crate::live::{KEEP_ALIVE_INTERVAL, KEEP_ALIVE_TIMEOUT};

/// Bounds what one connection can have waiting. A game server's unary calls for all its players fit.
const MAX_CALLS_PER_CONNECTION: u32 = 4096;
/// Calls that have no reply yet, on all connections. One more is refused at once with RESOURCE_EXHAUSTED.
/// An open stream does not count.
const MAX_CALLS: usize = 8192;

/// Serves `routes` until the future is dropped. `services` are their full names, found in `descriptors`.
pub async fn serve(
    listener: TcpListener,
    routes: Routes,
    descriptors: &'static [u8],
    services: &[&str],
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let (reporter, health) = tonic_health::server::health_reporter();
    for name in services {
        reporter.set_service_status(name, tonic_health::ServingStatus::Serving).await;
    }
    let reflection = || {
        let builder = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(descriptors)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .with_service_name(tonic_health::pb::health_server::SERVICE_NAME);
        services.iter().fold(builder, |builder, name| builder.with_service_name(*name))
    };
    let routes = routes
        .add_service(health)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?);
    // The server's own `tcp_nodelay` does not apply to a listener that it is handed.
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    Server::builder()
        .http2_keepalive_interval(Some(KEEP_ALIVE_INTERVAL))
        .http2_keepalive_timeout(Some(KEEP_ALIVE_TIMEOUT))
        .max_concurrent_streams(MAX_CALLS_PER_CONNECTION)
        .layer(ServiceBuilder::new().load_shed().layer(GlobalConcurrencyLimitLayer::new(MAX_CALLS)))
        .add_routes(routes)
        .serve_with_incoming(incoming)
        .await?;
    Ok(())
}
