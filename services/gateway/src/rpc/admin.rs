//! `AdminService`. Persistence does the work; the gateway checks the caller and passes the pieces on.

use std::{
    collections::BTreeSet,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use futures::{Stream, StreamExt, stream::BoxStream};
use tokio::time::sleep;
use tonic::{Request, Response, Status, Streaming};
use worldkeep_api::{
    convert,
    gateway::admin_service_server::AdminService,
    internal::{self, end_map_request::Way},
    names,
    routes::{MapId, RouteTable},
    v1,
};
use worldkeep_hooks::Script;
use worldkeep_runtime::{
    auth::Role,
    bulletin::Presence,
    peers::{self, within},
};

use super::Gateway;
use crate::hub::PATIENCE;

const DEFAULT_TOKEN_LIFETIME: Duration = Duration::from_secs(24 * 3600);

#[tonic::async_trait]
impl AdminService for Gateway {
    type ExportSaveStream = BoxStream<'static, Result<v1::ExportSaveResponse, Status>>;

    async fn import_save(
        &self,
        request: Request<Streaming<v1::ImportSaveRequest>>,
    ) -> Result<Response<v1::ImportSaveResponse>, Status> {
        let mut rest = request.into_inner();
        let mut first =
            rest.message().await?.ok_or_else(|| Status::invalid_argument("the save has no pieces"))?;
        first.map = self.map(&first.map).await?.name;
        let pieces = tokio_stream::once(first).chain(tokio_stream::StreamExt::map_while(rest, Result::ok));
        let pieces = pieces.map(|piece| internal::ImportSaveRequest { piece: Some(piece) });
        Ok(Response::new(
            self.persistence.clone().import_save(pieces).await?.into_inner().report.unwrap_or_default(),
        ))
    }

    async fn export_save(
        &self,
        request: Request<v1::ExportSaveRequest>,
    ) -> Result<Response<Self::ExportSaveStream>, Status> {
        let mut request = request.into_inner();
        request.map = self.map(&request.map).await?.name;
        let pieces = self
            .persistence
            .clone()
            .export_save(internal::ExportSaveRequest { request: Some(request) })
            .await?
            .into_inner();
        Ok(Response::new(pieces.map(|piece| Ok(piece?.piece.unwrap_or_default())).boxed()))
    }

    async fn set_hooks(
        &self,
        request: Request<v1::SetHooksRequest>,
    ) -> Result<Response<v1::SetHooksResponse>, Status> {
        let v1::SetHooksRequest { map, script, allow_on_error } = request.into_inner();
        let map_id = self.map(&map).await?.id;
        let hooks = (!script.is_empty()).then_some(internal::Hooks { script, allow_on_error });
        let defined = match hooks.clone() {
            Some(hooks) => self.check_hooks(map_id, hooks).await?,
            None => Vec::new(),
        };
        self.persistence
            .clone()
            .set_hooks(internal::SetHooksRequest { map_id, hooks: hooks.clone() })
            .await?;
        // Shards read the routes as often as gateways do, so one more interval later they all have it.
        self.routes_when(PATIENCE, |routes| {
            routes.maps.get(&map_id).is_some_and(|route| route.hooks == hooks)
        })
        .await;
        sleep(2 * peers::ROUTES_INTERVAL).await;
        Ok(Response::new(v1::SetHooksResponse { hooks: defined }))
    }

    async fn import_map(
        &self,
        request: Request<Streaming<v1::ImportMapRequest>>,
    ) -> Result<Response<v1::ImportMapResponse>, Status> {
        // An upload that breaks off ends short of its stated length, and persistence refuses it.
        let pieces = tokio_stream::StreamExt::map_while(request.into_inner(), Result::ok);
        let pieces = pieces.map(|piece| internal::ImportMapRequest { piece: Some(piece) });
        let imported = self.persistence.clone().import_map(pieces).await?.into_inner();
        let map = imported.map.unwrap_or_default();
        // The caller's next request may name the map.
        let known = |routes: &RouteTable| {
            routes.maps.get(&map.id).is_some_and(|route| route.info.content_version >= map.content_version)
        };
        self.routes_when(PATIENCE, known).await;
        Ok(Response::new(v1::ImportMapResponse { map: Some(map), warnings: imported.warnings }))
    }

    async fn audit(
        &self,
        request: Request<Streaming<v1::AuditRequest>>,
    ) -> Result<Response<v1::AuditResponse>, Status> {
        let pieces = RecordPieces(Some(request.into_inner()));
        let report = self.persistence.clone().audit(pieces).await?.into_inner().report;
        report.map(Response::new).ok_or_else(|| Status::internal("persistence sent no report"))
    }

    async fn get_status(
        &self,
        _: Request<v1::GetStatusRequest>,
    ) -> Result<Response<v1::GetStatusResponse>, Status> {
        let stored =
            within(PATIENCE, self.persistence.clone().get_status(internal::GetStatusRequest {})).await?;
        let mut status = stored.status.unwrap_or_default();
        let mut gateways = self.presences().await;
        gateways.sort_by_key(|presence| presence.gateway);
        for map in &mut status.maps {
            let id = map.map.as_ref().map(|map| map.id);
            let connected = gateways
                .iter()
                .flat_map(|gateway| &gateway.players)
                .filter(|player| Some(player.map_id) == id);
            map.players = connected.map(|player| &player.player).collect::<BTreeSet<_>>().len() as u64;
        }
        let describe = |Presence { gateway, streams, resyncs, overloads, players }| v1::GatewayStatus {
            id: gateway,
            players: players.len() as u64,
            streams,
            resyncs,
            overloads,
        };
        status.gateways = gateways.into_iter().map(describe).collect();
        Ok(Response::new(status))
    }

    async fn drain(&self, request: Request<v1::DrainRequest>) -> Result<Response<v1::DrainResponse>, Status> {
        let v1::DrainRequest { shard, undo } = request.into_inner();
        within(PATIENCE, self.persistence.clone().drain(internal::DrainRequest { lease: shard, undo }))
            .await?;
        Ok(Response::new(v1::DrainResponse {}))
    }

    async fn move_region(
        &self,
        request: Request<v1::MoveRegionRequest>,
    ) -> Result<Response<v1::MoveRegionResponse>, Status> {
        let v1::MoveRegionRequest { map, region, shard } = request.into_inner();
        let pin = internal::MoveRegionRequest {
            map_id: self.map(&map).await?.id,
            region: convert::region(region)?.index(),
            lease: shard,
        };
        within(PATIENCE, self.persistence.clone().move_region(pin)).await?;
        Ok(Response::new(v1::MoveRegionResponse {}))
    }

    async fn delete_map(
        &self,
        request: Request<v1::DeleteMapRequest>,
    ) -> Result<Response<v1::DeleteMapResponse>, Status> {
        let caller = self.caller(&request)?;
        let v1::DeleteMapRequest { map, map_id, move_to } = request.into_inner();
        let ending = self.end_map(&caller, map, map_id, Way::MoveTo(move_to)).await?;
        Ok(Response::new(v1::DeleteMapResponse { ending }))
    }

    async fn wipe_map(
        &self,
        request: Request<v1::WipeMapRequest>,
    ) -> Result<Response<v1::WipeMapResponse>, Status> {
        let caller = self.caller(&request)?;
        let v1::WipeMapRequest { map, map_id, keep_inventories } = request.into_inner();
        let ending =
            self.end_map(&caller, map, map_id, Way::WipeKeepingInventories(keep_inventories)).await?;
        Ok(Response::new(v1::WipeMapResponse { ending }))
    }

    async fn issue_token(
        &self,
        request: Request<v1::IssueTokenRequest>,
    ) -> Result<Response<v1::IssueTokenResponse>, Status> {
        let request = request.into_inner();
        let role = match request.role() {
            v1::Role::Unspecified => return Err(Status::invalid_argument("role is missing")),
            v1::Role::Player => Role::Player,
            v1::Role::GameServer => Role::GameServer,
            v1::Role::Editor => Role::Editor,
            v1::Role::Operator => Role::Operator,
        };
        names::check_subject("subject", &request.subject)?;
        let lifetime = if request.lifetime_seconds == 0 {
            DEFAULT_TOKEN_LIFETIME
        } else {
            Duration::from_secs(request.lifetime_seconds)
        };
        let token = self.config.secret.sign(&request.subject, role, self.host.since_unix_epoch(), lifetime);
        Ok(Response::new(v1::IssueTokenResponse { token }))
    }

    async fn get_history(
        &self,
        request: Request<v1::GetHistoryRequest>,
    ) -> Result<Response<v1::GetHistoryResponse>, Status> {
        self.history(request.into_inner()).await.map(Response::new)
    }

    async fn kick(&self, request: Request<v1::KickRequest>) -> Result<Response<v1::KickResponse>, Status> {
        let caller = self.caller(&request)?;
        self.kick_player(&caller, request.into_inner()).await.map(Response::new)
    }

    async fn ban(&self, request: Request<v1::BanRequest>) -> Result<Response<v1::BanResponse>, Status> {
        let caller = self.caller(&request)?;
        self.ban_player(&caller, request.into_inner()).await.map(Response::new)
    }

    async fn unban(&self, request: Request<v1::UnbanRequest>) -> Result<Response<v1::UnbanResponse>, Status> {
        let caller = self.caller(&request)?;
        self.unban_player(&caller, request.into_inner()).await.map(Response::new)
    }

    async fn list_bans(
        &self,
        request: Request<v1::ListBansRequest>,
    ) -> Result<Response<v1::ListBansResponse>, Status> {
        self.bans(request.into_inner()).await.map(Response::new)
    }

    async fn revoke_token(
        &self,
        request: Request<v1::RevokeTokenRequest>,
    ) -> Result<Response<v1::RevokeTokenResponse>, Status> {
        let caller = self.caller(&request)?;
        self.revoke(&caller, request.into_inner()).await.map(Response::new)
    }

    async fn confiscate(
        &self,
        request: Request<v1::ConfiscateRequest>,
    ) -> Result<Response<v1::ConfiscateResponse>, Status> {
        let caller = self.caller(&request)?;
        self.confiscate_item(&caller, request.into_inner()).await.map(Response::new)
    }

    async fn return_item(
        &self,
        request: Request<v1::ReturnItemRequest>,
    ) -> Result<Response<v1::ReturnItemResponse>, Status> {
        let caller = self.caller(&request)?;
        self.hand_back(&caller, request.into_inner()).await.map(Response::new)
    }

    async fn remove_barricades(
        &self,
        request: Request<v1::RemoveBarricadesRequest>,
    ) -> Result<Response<v1::RemoveBarricadesResponse>, Status> {
        let caller = self.caller(&request)?;
        self.demolish(&caller, request.into_inner()).await.map(Response::new)
    }

    async fn list_deeds(
        &self,
        request: Request<v1::ListDeedsRequest>,
    ) -> Result<Response<v1::ListDeedsResponse>, Status> {
        self.deeds(request.into_inner()).await.map(Response::new)
    }

    async fn get_overview(
        &self,
        request: Request<v1::GetOverviewRequest>,
    ) -> Result<Response<v1::GetOverviewResponse>, Status> {
        self.overview(request.into_inner()).await.map(Response::new)
    }

    async fn get_backdrop(
        &self,
        request: Request<v1::GetBackdropRequest>,
    ) -> Result<Response<v1::GetBackdropResponse>, Status> {
        self.backdrop(request.into_inner()).await.map(Response::new)
    }
}

impl Gateway {
    /// Loads a script as the map's shards will, and returns the hooks that it defines.
    async fn check_hooks(&self, map: MapId, hooks: internal::Hooks) -> Result<Vec<String>, Status> {
        let (_, content) = peers::load_content(&self.host, self.persistence.clone(), map).await?;
        let load = move || {
            Script::new(&hooks.script, hooks.allow_on_error, &content.catalogue, 0)
                .map(|script| script.defined())
        };
        let defined = self.host.compute(move || load().map_err(|error| error.to_string())).await;
        Ok(defined.map_err(Status::invalid_argument)?.into_iter().map(Into::into).collect())
    }
}

/// An audit's record, with a last piece only if the caller's stream ended whole.
struct RecordPieces(Option<Streaming<v1::AuditRequest>>);

impl Stream for RecordPieces {
    type Item = internal::AuditRequest;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Some(record) = &mut self.0 else { return Poll::Ready(None) };
        let piece = ready!(record.poll_next_unpin(context));
        if let Some(Ok(piece)) = piece {
            return Poll::Ready(Some(internal::AuditRequest { actions: piece.actions, last: false }));
        }
        self.0 = None;
        Poll::Ready(piece.is_none().then(|| internal::AuditRequest { actions: Vec::new(), last: true }))
    }
}
