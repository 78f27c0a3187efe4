//! Revokes tokens, and keeps a gateway up with what was revoked or banned through the others.
//!
//! It asks persistence, and never the bulletin, which may lose what it carries.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use bytes::Bytes;
use futures::future::join_all;
use tokio::{
    sync::{Mutex, mpsc, watch},
    time::sleep,
};
use tonic::Status;
use worldkeep_api::{
    internal, names,
    v1::{self, revoke_token_request::Tokens},
};
use worldkeep_runtime::{
    auth::{self, Role},
    peers::Outage,
};

use super::{Gateway, caller::Caller};
use crate::revocations::Revocations;

const INTERVAL: Duration = Duration::from_secs(1);
const TASK: &str = "read which tokens are revoked";

#[derive(Default)]
pub struct Sanctions {
    /// `None` until they have been read.
    revocations: watch::Sender<Option<Arc<Revocations>>>,
    /// Their version. It is locked during a read, so that an older answer never replaces a newer one.
    version: Mutex<u64>,
}

impl Sanctions {
    pub fn enforce(gateway: &Arc<Gateway>) {
        // Two tasks, because a ban waits for a shard, and revocations must not.
        let (found, unsettled) = mpsc::channel(1);
        gateway.host.spawn(keep_reading(Arc::downgrade(gateway), found));
        gateway.host.spawn(keep_settling(Arc::downgrade(gateway), unsettled));
    }

    pub(super) fn revocations(&self) -> watch::Receiver<Option<Arc<Revocations>>> {
        self.revocations.subscribe()
    }
}

async fn keep_reading(gateway: Weak<Gateway>, found: mpsc::Sender<Vec<internal::BanRow>>) {
    let mut outage = Outage::default();
    while let Some(gateway) = gateway.upgrade() {
        match gateway.read_sanctions().await {
            Ok(unsettled) => {
                outage.ended(TASK);
                let _ = found.try_send(unsettled);
                sleep(INTERVAL).await;
            }
            Err(status) => {
                outage.failed(TASK, &status);
                sleep(super::RETRY_DELAY).await;
            }
        }
    }
}

/// Finishes bans whose own gateway died, or could reach no shard. One that fails is found again.
async fn keep_settling(gateway: Weak<Gateway>, mut unsettled: mpsc::Receiver<Vec<internal::BanRow>>) {
    while let Some(bans) = unsettled.recv().await {
        let Some(gateway) = gateway.upgrade() else { return };
        join_all(bans.iter().map(|ban| gateway.settle_ban(ban))).await;
    }
}

impl Gateway {
    pub(super) async fn revoke(
        &self,
        caller: &Caller,
        request: v1::RevokeTokenRequest,
    ) -> Result<v1::RevokeTokenResponse, Status> {
        let (revocation, target) = self.revocation(request.tokens)?;
        let deed = self.begin_deed(caller, "revoke", target, &request.reason).await?;
        let request = &internal::StoreRevocationRequest { revocation: Some(revocation) };
        let stored =
            self.moderate(|mut service| async move { service.store_revocation(request.clone()).await }).await;
        if stored.is_ok() {
            // If this fails, the next read makes up for it.
            let _ = self.read_sanctions().await;
        }
        deed.finish(stored.map(|_| v1::RevokeTokenResponse {}), |_| "revoked".into()).await
    }

    /// With its description, which never holds the token.
    fn revocation(&self, tokens: Option<Tokens>) -> Result<(internal::Revocation, String), Status> {
        match tokens.ok_or_else(|| Status::invalid_argument("name a token or a subject"))? {
            Tokens::Subject(subject) => {
                names::check_subject("subject", &subject)?;
                let target = format!("all tokens of {subject}");
                let until_unix_ms = self.host.since_unix_epoch().as_millis() as u64;
                Ok((internal::Revocation { digest: Bytes::new(), subject, until_unix_ms }, target))
            }
            Tokens::Token(token) => {
                let token = token.trim();
                let claims = self
                    .doorkeeper()
                    .read(token)
                    .map_err(|status| Status::invalid_argument(status.message()))?;
                names::check_subject("the token's subject", &claims.subject)?;
                if claims.role == Role::Service {
                    return Err(Status::invalid_argument(
                        "a service's token cannot be revoked: change the secret",
                    ));
                }
                let revocation = internal::Revocation {
                    digest: Bytes::copy_from_slice(&auth::digest(token)),
                    subject: String::new(),
                    until_unix_ms: claims.expires.saturating_mul(1000),
                };
                Ok((revocation, format!("a token of {}", claims.subject)))
            }
        }
    }

    /// Brings the revocations up to date, and returns bans that have not ended their session yet.
    async fn read_sanctions(&self) -> Result<Vec<internal::BanRow>, Status> {
        let mut known = self.sanctions.version.lock().await;
        let request = internal::GetSanctionsRequest { known_version: *known };
        let read = self.moderate(|mut service| async move { service.get_sanctions(request).await }).await?;
        if std::mem::replace(&mut *known, read.version) != read.version {
            let revocations = Arc::new(Revocations::new(read.revocations));
            // In this order, a stream that renews its token meanwhile meets one check or the other.
            self.sanctions.revocations.send_replace(Some(revocations.clone()));
            self.hub.lock().handle_revocations(revocations);
        }
        Ok(read.unsettled)
    }
}
