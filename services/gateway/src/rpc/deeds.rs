//! The record of what operators do. A deed is written before it takes effect, and its result afterwards.

use tonic::Status;
use worldkeep_api::{internal, names, v1};
use worldkeep_runtime::auth::Role;

use super::{Gateway, caller::Caller};

const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;

/// A deed that is recorded, and has no result yet.
#[must_use = "a deed gets its result from `finish`"]
pub(super) struct Deed<'a> {
    gateway: &'a Gateway,
    /// 0 for a game server's call, which is part of the game and is not recorded.
    pub id: u64,
}

impl Gateway {
    pub(super) async fn begin_deed(
        &self,
        caller: &Caller,
        kind: &str,
        target: String,
        reason: &str,
    ) -> Result<Deed<'_>, Status> {
        names::check_reason(reason)?;
        if !caller.is(Role::Operator) {
            return Ok(Deed { gateway: self, id: 0 });
        }
        let (operator, kind, reason) = (caller.subject().into(), kind.into(), reason.into());
        let deed = Some(v1::Deed { operator, kind, target, reason, ..Default::default() });
        let request = &internal::BeginDeedRequest { attempt: self.host.random_id(), deed };
        let begun =
            self.moderate(|mut service| async move { service.begin_deed(request.clone()).await }).await?;
        Ok(Deed { gateway: self, id: begun.deed })
    }

    pub(super) async fn deeds(&self, request: v1::ListDeedsRequest) -> Result<v1::ListDeedsResponse, Status> {
        let limit = match request.limit {
            0 => DEFAULT_PAGE,
            limit @ ..=MAX_PAGE => limit,
            limit => {
                return Err(Status::invalid_argument(format!(
                    "limit must be at most {MAX_PAGE}, not {limit}"
                )));
            }
        };
        let before_id = if request.before_id == 0 { u64::MAX } else { request.before_id };
        let request = internal::ListDeedsRequest { before_id, limit };
        let page = self.moderate(|mut service| async move { service.list_deeds(request).await }).await?;
        Ok(v1::ListDeedsResponse { deeds: page.deeds })
    }
}

impl Deed<'_> {
    /// Records the outcome, and passes it on. It stands even if it cannot be recorded.
    pub async fn finish<T>(
        self,
        outcome: Result<T, Status>,
        describe: impl FnOnce(&T) -> String,
    ) -> Result<T, Status> {
        if self.id == 0 {
            return outcome;
        }
        let result = outcome.as_ref().map_or_else(|status| format!("failed: {}", status.message()), describe);
        let request = &internal::FinishDeedRequest { deed: self.id, result };
        let finish =
            self.gateway.moderate(|mut service| async move { service.finish_deed(request.clone()).await });
        if let Err(status) = finish.await {
            tracing::warn!(
                "cannot record the result of deed {} ({:?}): {}",
                self.id,
                request.result,
                status.message()
            );
        }
        outcome
    }
}
