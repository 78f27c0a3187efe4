//! What operators' powers keep in the database, and look up there. No commit touches these tables.

mod bans;
mod deeds;
mod revocations;
mod targets;

use tonic::{Request, Response};
use worldkeep_api::internal::{self, moderation_service_server::ModerationService};

use crate::{Result, Store, database::Sql};

pub struct Service(pub Store);

type Reply<T> = Result<Response<T>>;

/// Runs one statement in a transaction of its own, and returns how many rows changed.
async fn change(store: &Store, statement: Sql<'_>) -> Result<u64> {
    let mut transaction = store.write().await?;
    let changed = transaction.execute(statement).await?;
    transaction.commit().await.map(|()| changed)
}

#[async_trait::async_trait]
impl ModerationService for Service {
    async fn begin_deed(
        &self,
        request: Request<internal::BeginDeedRequest>,
    ) -> Reply<internal::BeginDeedResponse> {
        let deed = deeds::begin(&self.0, request.into_inner()).await?;
        Ok(Response::new(internal::BeginDeedResponse { deed }))
    }

    async fn finish_deed(
        &self,
        request: Request<internal::FinishDeedRequest>,
    ) -> Reply<internal::FinishDeedResponse> {
        deeds::finish(&self.0, request.get_ref()).await?;
        Ok(Response::new(internal::FinishDeedResponse {}))
    }

    async fn list_deeds(
        &self,
        request: Request<internal::ListDeedsRequest>,
    ) -> Reply<internal::ListDeedsResponse> {
        let deeds = deeds::page(&self.0, request.get_ref()).await?;
        Ok(Response::new(internal::ListDeedsResponse { deeds }))
    }

    async fn store_ban(
        &self,
        request: Request<internal::StoreBanRequest>,
    ) -> Reply<internal::StoreBanResponse> {
        bans::store(&self.0, request.get_ref()).await?;
        Ok(Response::new(internal::StoreBanResponse {}))
    }

    async fn settle_ban(
        &self,
        request: Request<internal::SettleBanRequest>,
    ) -> Reply<internal::SettleBanResponse> {
        bans::settle(&self.0, request.get_ref()).await?;
        Ok(Response::new(internal::SettleBanResponse {}))
    }

    async fn lift_ban(&self, request: Request<internal::LiftBanRequest>) -> Reply<internal::LiftBanResponse> {
        bans::lift(&self.0, request.get_ref()).await?;
        Ok(Response::new(internal::LiftBanResponse {}))
    }

    async fn get_ban(&self, request: Request<internal::GetBanRequest>) -> Reply<internal::GetBanResponse> {
        let row = bans::last_of(&self.0, &request.get_ref().player).await?;
        Ok(Response::new(internal::GetBanResponse { row }))
    }

    async fn list_bans(
        &self,
        request: Request<internal::ListBansRequest>,
    ) -> Reply<internal::ListBansResponse> {
        let bans = bans::page(&self.0, &request.get_ref().after_player).await?;
        Ok(Response::new(internal::ListBansResponse { bans }))
    }

    async fn store_revocation(
        &self,
        request: Request<internal::StoreRevocationRequest>,
    ) -> Reply<internal::StoreRevocationResponse> {
        revocations::store(&self.0, &request.into_inner().revocation.unwrap_or_default()).await?;
        Ok(Response::new(internal::StoreRevocationResponse {}))
    }

    async fn get_sanctions(
        &self,
        request: Request<internal::GetSanctionsRequest>,
    ) -> Reply<internal::GetSanctionsResponse> {
        let mut reader = self.0.database.read().await?;
        let (version, revocations) = revocations::since(&mut reader, request.get_ref().known_version).await?;
        let unsettled = bans::unsettled(&mut reader).await?;
        Ok(Response::new(internal::GetSanctionsResponse { version, revocations, unsettled }))
    }

    async fn locate_entity(
        &self,
        request: Request<internal::LocateEntityRequest>,
    ) -> Reply<internal::LocateEntityResponse> {
        targets::locate(&self.0, request.get_ref().entity).await.map(Response::new)
    }

    async fn list_built(
        &self,
        request: Request<internal::ListBuiltRequest>,
    ) -> Reply<internal::ListBuiltResponse> {
        targets::built(&self.0, request.get_ref()).await.map(Response::new)
    }
}
