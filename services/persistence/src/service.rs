//! The gRPC face of the service.

use std::{sync::Arc, time::Duration};

use futures::stream::BoxStream;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time,
};
use tonic::{Request, Response, Status, Streaming};
use worldkeep_api::internal::{self, persistence_service_server::PersistenceService};
use worldkeep_runtime::telemetry::{self, Share};

use crate::{
    Planner, Result, audit, commit, content, entities, ground, hooks, leases, level::LevelWatch, pins, power,
    saves, status,
};

/// Of imports, of exports and of audits: each holds much memory and a connection.
const MAX_LONG_CALLS: usize = 2;
/// Keeps a caller that has stalled from holding one of those places.
pub const PIECE_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Service {
    planner: Planner,
    levels: LevelWatch,
    imports: Arc<Semaphore>,
    exports: Arc<Semaphore>,
    audits: Arc<Semaphore>,
    _ready: Share,
}

impl Service {
    pub fn new(planner: Planner, levels: LevelWatch) -> Self {
        let _ready = telemetry::Service::Persistence.readiness().with(1);
        Self { planner, levels, imports: places(), exports: places(), audits: places(), _ready }
    }
}

pub fn places() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(MAX_LONG_CALLS))
}

pub fn admit(places: &Arc<Semaphore>, calls: &str) -> Result<OwnedSemaphorePermit> {
    places.clone().try_acquire_owned().map_err(|_| {
        Status::unavailable(format!("{MAX_LONG_CALLS} {calls} are running already: try again later"))
    })
}

pub async fn next_piece<T>(pieces: &mut Streaming<T>) -> Result<Option<T>> {
    time::timeout(PIECE_TIMEOUT, pieces.message())
        .await
        .map_err(|_| Status::deadline_exceeded(format!("nothing arrived for {PIECE_TIMEOUT:?}")))?
}

#[async_trait::async_trait]
impl PersistenceService for Service {
    async fn join(
        &self,
        request: Request<internal::JoinRequest>,
    ) -> Result<Response<internal::JoinResponse>> {
        leases::join(&self.planner, request.get_ref()).await?;
        Ok(Response::new(internal::JoinResponse { lease_period_ms: self.planner.lease_period_ms() as u64 }))
    }

    async fn commit(
        &self,
        request: Request<internal::CommitRequest>,
    ) -> Result<Response<internal::CommitResponse>> {
        commit::commit(&self.planner, request.get_ref()).await.map(Response::new)
    }

    async fn leave(
        &self,
        request: Request<internal::LeaveRequest>,
    ) -> Result<Response<internal::LeaveResponse>> {
        leases::leave(&self.planner, request.get_ref().lease).await?;
        Ok(Response::new(internal::LeaveResponse {}))
    }

    async fn get_routes(
        &self,
        request: Request<internal::GetRoutesRequest>,
    ) -> Result<Response<internal::GetRoutesResponse>> {
        let internal::GetRoutesRequest { known_version, wait_ms } = request.into_inner();
        let routes = self.planner.routes.newer_than(known_version, Duration::from_millis(wait_ms)).await?;
        Ok(Response::new(internal::GetRoutesResponse { routes }))
    }

    async fn get_status(
        &self,
        _: Request<internal::GetStatusRequest>,
    ) -> Result<Response<internal::GetStatusResponse>> {
        Ok(Response::new(internal::GetStatusResponse { status: Some(status::read(&self.planner).await?) }))
    }

    async fn get_load(
        &self,
        _: Request<internal::GetLoadRequest>,
    ) -> Result<Response<internal::GetLoadResponse>> {
        status::load(&self.planner).await.map(Response::new)
    }

    async fn drain(
        &self,
        request: Request<internal::DrainRequest>,
    ) -> Result<Response<internal::DrainResponse>> {
        leases::drain(&self.planner, request.into_inner()).await?;
        Ok(Response::new(internal::DrainResponse {}))
    }

    async fn move_region(
        &self,
        request: Request<internal::MoveRegionRequest>,
    ) -> Result<Response<internal::MoveRegionResponse>> {
        pins::set(&self.planner, request.into_inner()).await?;
        Ok(Response::new(internal::MoveRegionResponse {}))
    }

    async fn load_ground(
        &self,
        request: Request<internal::LoadGroundRequest>,
    ) -> Result<Response<internal::LoadGroundResponse>> {
        ground::load(&self.planner, request.into_inner()).await.map(Response::new)
    }

    async fn load_entities(
        &self,
        request: Request<internal::LoadEntitiesRequest>,
    ) -> Result<Response<internal::LoadEntitiesResponse>> {
        entities::load(&self.planner, request.into_inner()).await.map(Response::new)
    }

    async fn lead_power(
        &self,
        request: Request<internal::LeadPowerRequest>,
    ) -> Result<Response<internal::LeadPowerResponse>> {
        power::lead(&self.planner, &request.into_inner().lead.unwrap_or_default()).await?;
        Ok(Response::new(internal::LeadPowerResponse {
            lease_period_ms: self.planner.lease_period_ms() as u64,
        }))
    }

    async fn set_hooks(
        &self,
        request: Request<internal::SetHooksRequest>,
    ) -> Result<Response<internal::SetHooksResponse>> {
        hooks::set(&self.planner, request.into_inner()).await?;
        Ok(Response::new(internal::SetHooksResponse {}))
    }

    async fn import_save(
        &self,
        request: Request<Streaming<internal::ImportSaveRequest>>,
    ) -> Result<Response<internal::ImportSaveResponse>> {
        let _place = admit(&self.imports, "imports")?;
        let report = saves::import(&self.planner, request.into_inner()).await?;
        Ok(Response::new(internal::ImportSaveResponse { report: Some(report) }))
    }

    type ExportSaveStream = BoxStream<'static, Result<internal::ExportSaveResponse>>;

    async fn export_save(
        &self,
        request: Request<internal::ExportSaveRequest>,
    ) -> Result<Response<Self::ExportSaveStream>> {
        let place = admit(&self.exports, "exports")?;
        saves::export(&self.planner, request.into_inner().request.unwrap_or_default(), place)
            .await
            .map(Response::new)
    }

    type LoadContentStream = BoxStream<'static, Result<internal::LoadContentResponse>>;

    async fn load_content(
        &self,
        request: Request<internal::LoadContentRequest>,
    ) -> Result<Response<Self::LoadContentStream>> {
        content::load(self.planner.store.clone(), request.get_ref().map_id).await.map(Response::new)
    }

    async fn import_map(
        &self,
        request: Request<Streaming<internal::ImportMapRequest>>,
    ) -> Result<Response<internal::ImportMapResponse>> {
        let _place = admit(&self.imports, "imports")?;
        content::import(&self.planner, &self.levels, request.into_inner()).await.map(Response::new)
    }

    async fn audit(
        &self,
        request: Request<Streaming<internal::AuditRequest>>,
    ) -> Result<Response<internal::AuditResponse>> {
        let _place = admit(&self.audits, "audits")?;
        let report = audit::audit(&self.planner, request.into_inner()).await?;
        Ok(Response::new(internal::AuditResponse { report: Some(report) }))
    }
}
