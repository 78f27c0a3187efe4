//! Sends each request to the transport that it is for.

use std::convert::Infallible;

use futures::{
    FutureExt,
    future::{self, BoxFuture},
};
use http::{
    HeaderName, Method, Request, Response, StatusCode,
    header::{CONTENT_TYPE, ORIGIN},
};
use tonic::{body::Body, transport::server::TcpConnectInfo};
use tower::{ServiceBuilder, ServiceExt};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};
use worldkeep_runtime::Grpc;

use crate::{
    console,
    origin::{self, AllowedOrigin, Page},
    socket,
};

const SOCKET_PATH: &str = "/socket";
const PREFLIGHT_LIFETIME: std::time::Duration = std::time::Duration::from_secs(7200);

type Answer = BoxFuture<'static, Result<Response<Body>, Infallible>>;

pub struct Site {
    grpc: Grpc,
    grpc_web: Grpc,
    origins: Vec<AllowedOrigin>,
}

impl Site {
    pub fn new(grpc: Grpc, origins: Vec<AllowedOrigin>) -> Self {
        // Origins that are not allowed never get this far.
        let cors = CorsLayer::new()
            .allow_origin(AllowOrigin::mirror_request())
            .allow_methods([Method::POST])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers(["grpc-status", "grpc-message"].map(HeaderName::from_static))
            .max_age(PREFLIGHT_LIFETIME);
        let grpc_web =
            ServiceBuilder::new().layer(cors).layer(tonic_web::GrpcWebLayer::new()).service(grpc.clone());
        Self { grpc, grpc_web: Grpc::new(grpc_web), origins }
    }

    pub fn answer(&self, mut request: Request<Body>) -> Answer {
        match request.headers().get(ORIGIN).map(|named| origin::judge(&self.origins, named, &request)) {
            Some(Page::Refused) => {
                let advice = "This page's origin may not call this gateway: see its --allow-origin.";
                return at_once(text(StatusCode::FORBIDDEN, advice));
            }
            // `dev` trusts a peer on loopback. Any site can make a browser one, by pointing its name there.
            Some(Page::Remote) => drop(request.extensions_mut().remove::<TcpConnectInfo>()),
            Some(Page::Local) | None => {}
        }
        let content_type = request.headers().get(CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
        if content_type.starts_with(b"application/grpc-web") || request.method() == Method::OPTIONS {
            self.grpc_web.clone().oneshot(request).boxed()
        } else if content_type.starts_with(b"application/grpc") {
            self.grpc.clone().oneshot(request).boxed()
        } else if request.uri().path() == SOCKET_PATH {
            at_once(socket::accept(request, self.grpc.clone()))
        } else {
            at_once(console::answer(&request))
        }
    }
}

fn at_once(response: Response<Body>) -> Answer {
    future::ready(Ok(response)).boxed()
}

pub fn text(status: StatusCode, text: &str) -> Response<Body> {
    let response = Response::builder().status(status).header(CONTENT_TYPE, "text/plain; charset=utf-8");
    response.body(Body::new(format!("{text}\n"))).expect("the headers are constants")
}
