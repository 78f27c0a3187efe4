//! One check in front of all of a service's routes, so that no call can be added without it.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response, request::Parts};
use tonic::{Status, body::Body, service::Routes};
use tower::{BoxError, Service, ServiceExt};

pub trait Gate: Send + Sync + 'static {
    /// Decides before the call's body is read. It may leave what it learns in the extensions.
    fn admit(&self, call: &mut Parts) -> impl Future<Output = Result<(), Status>> + Send;
}

/// Routes that are added to the result are not behind the gate.
pub fn behind(gate: impl Gate, routes: Routes) -> Routes {
    let gated = Gated { gate: Arc::new(gate), routes: routes.prepare() };
    Routes::default().into_axum_router().fallback_service(gated).into()
}

struct Gated<G> {
    gate: Arc<G>,
    routes: Routes,
}

impl<G> Clone for Gated<G> {
    fn clone(&self) -> Self {
        Self { gate: self.gate.clone(), routes: self.routes.clone() }
    }
}

impl<G: Gate, B> Service<Request<B>> for Gated<G>
where
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (Self { gate, routes }, (mut call, body)) = (self.clone(), request.map(Body::new).into_parts());
        Box::pin(async move {
            match gate.admit(&mut call).await {
                Ok(()) => routes.oneshot(Request::from_parts(call, body)).await,
                Err(status) => Ok(status.into_http()),
            }
        })
    }
}
