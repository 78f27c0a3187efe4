//! `AdminService`. Persistence does the work; the gateway checks the caller and passes the pieces on.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use futures::{Stream, StreamExt};
use tonic::{Request, Response, Status, Streaming};
use worldkeep_api::{gateway::admin_service_server::AdminService, internal, names, routes::RouteTable, v1};
use worldkeep_runtime::auth::Role;

use super::Gateway;
use crate::hub::PATIENCE;

const DEFAULT_TOKEN_LIFETIME: Duration = Duration::from_secs(24 * 3600);

#[tonic::async_trait]
impl AdminService for Gateway {
    async fn import_map(
        &self,
        request: Request<Streaming<v1::ImportMapRequest>>,
    ) -> Result<Response<v1::ImportMapResponse>, Status> {
        self.caller(&request)?.require(&[Role::Operator], "import a map")?;
        // An upload that breaks off ends short of its stated length, and persistence refuses it.
        let pieces = tokio_stream::StreamExt::map_while(request.into_inner(), Result::ok);
        let pieces = pieces.map(|piece| internal::ImportMapRequest { piece: Some(piece) });
        let map = self.persistence.clone().import_map(pieces).await?.into_inner().map.unwrap_or_default();
        // The caller's next request may name the map.
        let known = |routes: &RouteTable| {
            routes.maps.get(&map.id).is_some_and(|route| route.info.content_version >= map.content_version)
        };
        self.routes_when(PATIENCE, known).await;
        Ok(Response::new(v1::ImportMapResponse { map: Some(map) }))
    }

    async fn audit(
        &self,
        request: Request<Streaming<v1::AuditRequest>>,
    ) -> Result<Response<v1::AuditResponse>, Status> {
        self.caller(&request)?.require(&[Role::Operator], "run an audit")?;
        let pieces = RecordPieces(Some(request.into_inner()));
        let report = self.persistence.clone().audit(pieces).await?.into_inner().report;
        report.map(Response::new).ok_or_else(|| Status::internal("persistence sent no report"))
    }

    async fn issue_token(
        &self,
        request: Request<v1::IssueTokenRequest>,
    ) -> Result<Response<v1::IssueTokenResponse>, Status> {
        self.caller(&request)?.require(&[Role::Operator], "issue tokens")?;
        let request = request.into_inner();
        let role = match request.role() {
            v1::Role::Unspecified => return Err(Status::invalid_argument("role is missing")),
            v1::Role::Player => Role::Player,
            v1::Role::GameServer => Role::GameServer,
            v1::Role::Editor => Role::Editor,
            v1::Role::Operator => Role::Operator,
        };
        names::check_text("subject", &request.subject)?;
        if role == Role::Player {
            names::check_player(&request.subject)?;
        }
        let lifetime = if request.lifetime_seconds == 0 {
            DEFAULT_TOKEN_LIFETIME
        } else {
            Duration::from_secs(request.lifetime_seconds)
        };
        let token = self.config.secret.sign(&request.subject, role, self.host.since_unix_epoch(), lifetime);
        Ok(Response::new(v1::IssueTokenResponse { token }))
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
