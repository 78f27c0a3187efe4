//! `InstanceService`.

use std::sync::Arc;

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use tokio::sync::watch;
use tonic::{Request, Response, Status};
use worldkeep_api::{
    gateway::instance_service_server::InstanceService,
    internal::{self, end_map_request::Way},
    names,
    v1::{self, create_instance_response::News},
};
use worldkeep_instances::Choices;
use worldkeep_runtime::peers::within;

use super::{Gateway, caller::Caller};
use crate::{hub::PATIENCE, workshop::Order};

const DEFAULT_IDLE_SECONDS: u32 = 600;
const MAX_IDLE_SECONDS: u32 = 30 * 24 * 3600;

/// A call's stream does the work, so it shares the gateway.
pub struct Instances(pub Arc<Gateway>);

impl Instances {
    async fn order(&self, caller: &Caller, request: v1::CreateInstanceRequest) -> Result<Order, Status> {
        let v1::CreateInstanceRequest {
            name,
            home,
            layout,
            kit,
            build_seed,
            host_seed,
            session_seed,
            strict,
            ..
        } = request;
        names::check_map(&name)?;
        let idle_seconds = match request.idle_seconds {
            0 => DEFAULT_IDLE_SECONDS,
            seconds @ ..=MAX_IDLE_SECONDS => seconds,
            _ => return Err(Status::invalid_argument("the idle time must be at most 30 days")),
        };
        Ok(Order {
            name,
            home: self.0.map(&home).await?,
            choices: Choices { layout, kit, build_seed, host_seed, session_seed, strict },
            idle_seconds,
            creator: caller.subject().into(),
        })
    }
}

#[tonic::async_trait]
impl InstanceService for Instances {
    type CreateInstanceStream = BoxStream<'static, Result<v1::CreateInstanceResponse, Status>>;

    async fn create_instance(
        &self,
        request: Request<v1::CreateInstanceRequest>,
    ) -> Result<Response<Self::CreateInstanceStream>, Status> {
        let caller = self.0.caller(&request)?;
        let (place, gateway) = (self.0.workshop.admit()?, self.0.clone());
        let order = self.order(&caller, request.into_inner()).await?;
        let (progress, mut watched) = watch::channel(v1::Progress { stage: "waiting".into(), done: 0.0 });
        watched.mark_changed();
        let making = Box::pin(async move {
            let _place = place;
            let instance = gateway.workshop.make(order, progress).await?;
            // The caller's next request may name it.
            let id = instance.map.as_ref().map_or(0, |map| map.id);
            gateway.routes_when(PATIENCE, |routes| routes.maps.contains_key(&id)).await;
            Ok(instance)
        });
        // Dropping the stream drops the work, and the receiver whose absence stops the generator.
        let news = stream::unfold(Some((making, watched)), |state| async move {
            let (mut making, mut watched) = state?;
            let made: Option<Result<v1::Instance, Status>> = tokio::select! {
                biased;
                Ok(()) = watched.changed() => None,
                made = &mut making => Some(made),
            };
            if let Some(made) = made {
                return Some((made.map(News::Instance), None));
            }
            let progress = watched.borrow_and_update().clone();
            Some((Ok(News::Progress(progress)), Some((making, watched))))
        });
        Ok(Response::new(news.map(|news| Ok(v1::CreateInstanceResponse { news: Some(news?) })).boxed()))
    }

    async fn list_instances(
        &self,
        _: Request<v1::ListInstancesRequest>,
    ) -> Result<Response<v1::ListInstancesResponse>, Status> {
        let listed =
            within(PATIENCE, self.0.maps.clone().list_instances(internal::ListInstancesRequest {})).await?;
        Ok(Response::new(v1::ListInstancesResponse { instances: listed.instances }))
    }

    async fn delete_instance(
        &self,
        request: Request<v1::DeleteInstanceRequest>,
    ) -> Result<Response<v1::DeleteInstanceResponse>, Status> {
        let caller = self.0.caller(&request)?;
        let v1::DeleteInstanceRequest { name, map_id } = request.into_inner();
        let ending = self.0.end_map(&caller, name, map_id, Way::AsInstance(true)).await?;
        Ok(Response::new(v1::DeleteInstanceResponse { ending }))
    }
}
