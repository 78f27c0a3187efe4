//! The ending of maps, and the life of instances.
//!
//! An ending has three parts, and the database says how far each has come, so any replica goes on with it.
//!
//! 1. [`ending`] takes the map out of the routes in one transaction. Its shards let go of its regions.
//! 2. Shards move its players, whom [`evacuation`] lists. A record is only ever written by its holder.
//! 3. [`sweep`] deletes each region's row once no live lease holds it. With the last of them gone nobody can
//!    write to the map, and its items are destroyed and its other rows removed, a page at a time.
//!
//! [`reaper`] drives the third part, and closes the ending once all are done.

mod ending;
pub mod evacuation;
pub mod instances;
mod items;
mod reaper;
mod sweep;
mod tables;

use std::sync::Arc;

use tokio::sync::Notify;
use tonic::{Request, Response};
use worldkeep_api::internal::{self, map_service_server::MapService};

use crate::{Planner, Result};

pub struct Service {
    planner: Planner,
    max_instances: u32,
    /// Wakes the reaper.
    begun: Arc<Notify>,
}

impl Service {
    pub fn start(planner: Planner, max_instances: u32) -> Self {
        let begun = Arc::new(Notify::new());
        planner.host.spawn(reaper::run(planner.clone(), begun.clone()));
        Self { planner, max_instances, begun }
    }
}

#[async_trait::async_trait]
impl MapService for Service {
    async fn end_map(
        &self,
        request: Request<internal::EndMapRequest>,
    ) -> Result<Response<internal::EndMapResponse>> {
        let order = ending::Order::try_from(request.into_inner())?;
        let mut report = ending::report(&self.planner, &order).await?;
        if report.is_none() {
            ending::begin(&self.planner, &order).await?;
            self.begun.notify_one();
            report = ending::report(&self.planner, &order).await?;
        }
        Ok(Response::new(internal::EndMapResponse {
            ending: Some(report.ok_or_else(|| order.no_such_map())?),
        }))
    }

    async fn list_evacuees(
        &self,
        request: Request<internal::ListEvacueesRequest>,
    ) -> Result<Response<internal::ListEvacueesResponse>> {
        let players = evacuation::page(&self.planner, request.get_ref()).await?;
        Ok(Response::new(internal::ListEvacueesResponse { players }))
    }

    async fn store_instance(
        &self,
        request: Request<internal::StoreInstanceRequest>,
    ) -> Result<Response<internal::StoreInstanceResponse>> {
        let instance = instances::store(&self.planner, request.into_inner(), self.max_instances).await?;
        Ok(Response::new(internal::StoreInstanceResponse { instance }))
    }

    async fn list_instances(
        &self,
        _: Request<internal::ListInstancesRequest>,
    ) -> Result<Response<internal::ListInstancesResponse>> {
        let instances = instances::list(&mut self.planner.database.snapshot().await?, "").await?;
        Ok(Response::new(internal::ListInstancesResponse { instances }))
    }

    async fn touch_instances(
        &self,
        request: Request<internal::TouchInstancesRequest>,
    ) -> Result<Response<internal::TouchInstancesResponse>> {
        instances::touch(&self.planner, &request.get_ref().map_ids).await?;
        Ok(Response::new(internal::TouchInstancesResponse {}))
    }
}
