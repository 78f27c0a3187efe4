//! The three calls of persistence that power makes.

use std::{
    convert::Infallible,
    future::ready,
    task::{Context, Poll},
};

use futures::{FutureExt, future::BoxFuture, stream};
use prost::Message;
use tonic::{
    Request, Response, Status,
    body::Body,
    server::{Grpc, NamedService},
};
use tonic_prost::ProstCodec;
use worldkeep_api::{content, internal, routes::LeaseId, v1};
use worldkeep_world::{content::Content, space::RegionId};

use crate::cluster::{Cluster, EAST, MAP, State, WEST};

impl State {
    pub fn holder(&self, region: RegionId) -> LeaseId {
        if region.x() < 32 || self.moved_west.contains(&region) { WEST } else { EAST }
    }

    pub fn routes(&self) -> internal::Routes {
        let share = |lease| {
            let held = RegionId::all().filter(|&region| self.holder(region) == lease);
            internal::Share { lease, regions: held.map(RegionId::index).collect() }
        };
        let map = internal::MapRoute {
            map: Some(v1::MapInfo {
                id: MAP,
                name: "test".into(),
                content_version: self.content_version,
                home_map_id: 0,
            }),
            shares: [WEST, EAST].map(share).into(),
            hooks: None,
            extent: None,
            power: self.lead.clone(),
        };
        let shards = [WEST, EAST].map(|lease| internal::ShardRoute {
            lease,
            address: self.address.clone(),
            draining: false,
        });
        let routes = internal::Routes {
            version: 0,
            timeline: self.timeline,
            shards: shards.into(),
            maps: vec![map],
            endings: vec![],
        };
        internal::Routes { version: u64::from(crc32fast::hash(&routes.encode_to_vec())) + 1, ..routes }
    }

    fn get_routes(
        &mut self,
        request: internal::GetRoutesRequest,
    ) -> Result<internal::GetRoutesResponse, Status> {
        let routes = Some(self.routes()).filter(|routes| routes.version != request.known_version);
        Ok(internal::GetRoutesResponse { routes })
    }

    fn lead_power(
        &mut self,
        request: internal::LeadPowerRequest,
    ) -> Result<internal::LeadPowerResponse, Status> {
        self.lead = self.lead.take().or(request.lead);
        Ok(internal::LeadPowerResponse { lease_period_ms: 1000 })
    }

    fn load_content(
        &mut self,
        _: internal::LoadContentRequest,
    ) -> Result<internal::LoadContentResponse, Status> {
        if self.content_withheld {
            return Err(Status::unavailable("the database is away"));
        }
        let mut content = Content::default();
        content.settings.global_electricity = self.global;
        let chunk = content::encode(&content).into();
        Ok(internal::LoadContentResponse { content_version: self.content_version, chunk })
    }
}

impl Cluster {
    /// On the wire, a stream of one message is a unary answer too.
    fn answer<Q: Message + Default + 'static, A: Message + 'static>(
        &self,
        request: http::Request<Body>,
        method: fn(&mut State, Q) -> Result<A, Status>,
    ) -> BoxFuture<'static, Result<http::Response<Body>, Infallible>> {
        let cluster = self.clone();
        let service = tower::service_fn(move |request: Request<Q>| {
            let answer = method(&mut cluster.state(), request.into_inner());
            ready(answer.map(|answer| Response::new(stream::iter([Ok(answer)]))))
        });
        async { Ok(Grpc::new(ProstCodec::<A, Q>::default()).server_streaming(service, request).await) }
            .boxed()
    }
}

impl NamedService for Cluster {
    const NAME: &str = internal::persistence_service_server::SERVICE_NAME;
}

impl tower::Service<http::Request<Body>> for Cluster {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        match request.uri().path().rsplit('/').next() {
            Some("GetRoutes") => self.answer(request, State::get_routes),
            Some("LeadPower") => self.answer(request, State::lead_power),
            Some("LoadContent") => self.answer(request, State::load_content),
            other => panic!("power has no business with {other:?}"),
        }
    }
}
