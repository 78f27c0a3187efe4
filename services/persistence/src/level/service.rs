//! The gRPC face of level objects.

use std::{sync::Arc, time::Duration};

use futures::stream::BoxStream;
use tokio::sync::Semaphore;
use tonic::{Request, Response};
use worldkeep_api::internal::{self, ObjectRow, level_service_server::LevelService};

use super::{
    changes, export, find,
    head::Head,
    rows, step,
    turns::Turns,
    watch::{LOOK_INTERVAL, LevelWatch},
};
use crate::{
    Result, Store,
    service::{admit, places},
};

pub struct Service {
    store: Store,
    watch: LevelWatch,
    turns: Turns,
    exports: Arc<Semaphore>,
}

impl Service {
    pub fn new(store: Store, watch: LevelWatch) -> Self {
        Self { store, watch, turns: Turns::default(), exports: places() }
    }
}

#[async_trait::async_trait]
impl LevelService for Service {
    async fn step(
        &self,
        request: Request<internal::StepRequest>,
    ) -> Result<Response<internal::StepResponse>> {
        let request = step::Request::try_from(request.into_inner())?;
        let map = request.map;
        let _turn = self.turns.to_write(map).await?;
        let result = step::run(&self.store, request).await?;
        if !result.repeated {
            self.watch.saw(map, result.revision);
        }
        Ok(Response::new(internal::StepResponse { result: Some(result) }))
    }

    async fn find_objects(
        &self,
        request: Request<internal::FindObjectsRequest>,
    ) -> Result<Response<internal::FindObjectsResponse>> {
        let internal::FindObjectsRequest { map_id, request } = request.into_inner();
        let _turn = self.turns.to_read().await?;
        let mut snapshot = self.store.database.snapshot().await?;
        Head::read(&mut snapshot, map_id).await?;
        let page = find::find(&mut snapshot, map_id, request.unwrap_or_default()).await?;
        Ok(Response::new(internal::FindObjectsResponse { page: Some(page) }))
    }

    type ExportMapStream = BoxStream<'static, Result<internal::ExportMapResponse>>;

    async fn export_map(
        &self,
        request: Request<internal::ExportMapRequest>,
    ) -> Result<Response<Self::ExportMapStream>> {
        let place = admit(&self.exports, "exports")?;
        let internal::ExportMapRequest { map_id, request } = request.into_inner();
        export::export(&self.store, map_id, request.unwrap_or_default(), place).await.map(Response::new)
    }

    async fn load_objects(
        &self,
        request: Request<internal::LoadObjectsRequest>,
    ) -> Result<Response<internal::LoadObjectsResponse>> {
        let internal::LoadObjectsRequest { map_id, first_id } = request.into_inner();
        let _turn = self.turns.to_read().await?;
        let mut snapshot = self.store.database.snapshot().await?;
        let revision = Head::read(&mut snapshot, map_id).await?.counters.revision;
        let (rows, next_id) = rows::page(&mut snapshot, map_id, first_id).await?;
        Ok(Response::new(internal::LoadObjectsResponse {
            revision,
            rows: rows.iter().filter_map(ObjectRow::of).collect(),
            next_id: next_id.unwrap_or(0),
            regions: if first_id == 0 { changes::regions(&mut snapshot, map_id).await? } else { Vec::new() },
        }))
    }

    async fn get_object_changes(
        &self,
        request: Request<internal::GetObjectChangesRequest>,
    ) -> Result<Response<internal::GetObjectChangesResponse>> {
        let internal::GetObjectChangesRequest { map_id, revision: known, wait_ms } = request.into_inner();
        let wait = Duration::from_millis(wait_ms);
        // A short wait may end before the watch has looked.
        if !wait.is_zero() && !self.watch.moves_from(map_id, known, wait).await? && wait > 2 * LOOK_INTERVAL {
            return Ok(Response::new(internal::GetObjectChangesResponse::default()));
        }
        let _turn = self.turns.to_read().await?;
        let mut snapshot = self.store.database.snapshot().await?;
        let current = Head::read(&mut snapshot, map_id).await?.counters.revision;
        if current <= known {
            // The watch may be ahead of a database that was restored.
            self.watch.saw(map_id, current);
        }
        changes::after(&mut snapshot, map_id, known, current).await.map(Response::new)
    }
}
