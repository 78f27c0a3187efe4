//! The port for scrapes and probes: `/metrics`, `/healthz` and `/readyz`.

use std::{convert::Infallible, future::ready, sync::Arc, time::Duration};

use http::{HeaderValue, Method, Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};

use super::{health, prometheus};
use crate::peers::Outage;

const MAX_CONNECTIONS: usize = 256;
/// A connection carries one request, and is closed after this long.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
const TASK: &str = "accept a connection for metrics";

/// Hands each connection to `handle`, which is [`answer_on`], or a TLS handshake and then that.
pub async fn serve<F>(listener: TcpListener, handle: impl Fn(TcpStream) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let (places, mut outage) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), Outage::default());
    while let Ok(place) = places.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                outage.ended(TASK);
                let connection = timeout(CONNECTION_TIMEOUT, handle(stream));
                tokio::spawn(async move {
                    let _ = connection.await;
                    drop(place);
                });
            }
            Err(error) => {
                outage.failed(TASK, &error.into());
                sleep(ACCEPT_RETRY).await;
            }
        }
    }
}

/// Answers one HTTP/1 request.
pub async fn answer_on(stream: impl AsyncRead + AsyncWrite + Unpin) {
    let service = service_fn(|request| ready(Ok::<_, Infallible>(answer(&request))));
    let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
    if let Err(error) = connection.await {
        tracing::debug!("a connection for metrics failed: {error}");
    }
}

fn answer(request: &Request<Incoming>) -> Response<String> {
    let (status, text) = match request.uri().path() {
        _ if ![Method::GET, Method::HEAD].contains(request.method()) => {
            (StatusCode::METHOD_NOT_ALLOWED, "use GET\n".into())
        }
        "/metrics" => (StatusCode::OK, health::metrics().map(ToString::to_string).collect()),
        "/healthz" => (StatusCode::OK, "alive\n".into()),
        "/readyz" if health::is_ready() => (StatusCode::OK, "ready\n".into()),
        "/readyz" => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n".into()),
        _ => (StatusCode::NOT_FOUND, "this port has /metrics, /healthz and /readyz\n".into()),
    };
    let mut response = Response::new(text);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(prometheus::CONTENT_TYPE));
    response
}
