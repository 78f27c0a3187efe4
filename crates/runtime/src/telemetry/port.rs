//! The port for scrapes and probes: `/metrics`, `/healthz` and `/readyz`.

use std::{convert::Infallible, future::ready, sync::Arc, time::Duration};

use http::{HeaderValue, Method, Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use tokio::{sync::Semaphore, time::timeout};

use super::{health, prometheus};
use crate::tls::{Connection, Listener};

const MAX_CONNECTIONS: usize = 256;
/// Then a connection is closed, whatever it is doing.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);

pub async fn serve(mut listener: Listener) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let connection = timeout(CONNECTION_TIMEOUT, answer_on(listener.accept().await));
        tokio::spawn(async move {
            let _ = connection.await;
            drop(place);
        });
    }
}

async fn answer_on(stream: Connection) {
    let service = service_fn(|request| ready(Ok::<_, Infallible>(answer(&request))));
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().keep_alive(false);
    if let Err(error) = builder.serve_connection(TokioIo::new(stream), service).await {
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
