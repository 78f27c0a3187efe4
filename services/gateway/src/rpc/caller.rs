//! Who is calling, and what their role allows.

use std::{fmt::Display, sync::Arc, time::Duration};

use http::request::Parts;
use tokio::{sync::watch, time::timeout};
use tonic::{Request, Status, transport::server::TcpConnectInfo};
use worldkeep_api::names::{self, NO_RECORD_PREFIX, SERVER_RECORD_PREFIX};
use worldkeep_runtime::{
    Host,
    auth::{self, Claims, Role, Secret},
    jwks::Jwks,
};
use worldkeep_world::ids::PlayerId;

use super::Gateway;
use crate::{
    hub::{Actor, PATIENCE, StreamOwner},
    revocations::{Credential, Revocations},
};

const TRUSTED_SUBJECT: &str = "dev";

#[derive(Clone)]
pub struct Caller {
    subject: Arc<str>,
    /// `None` for a trusted caller, who is a game server and an operator.
    role: Option<Role>,
    lifetime: Duration,
    credential: Option<Credential>,
}

impl Gateway {
    /// Whom [`Access`](super::Access) let in.
    pub(super) fn caller<T>(&self, request: &Request<T>) -> Result<Caller, Status> {
        request
            .extensions()
            .get()
            .cloned()
            .ok_or_else(|| Status::internal("the call's token was not checked"))
    }

    pub(super) async fn identify(&self, call: &Parts) -> Result<Caller, Status> {
        let peer = call.extensions.get().and_then(TcpConnectInfo::remote_addr);
        let on_loopback = peer.is_some_and(|peer| peer.ip().to_canonical().is_loopback());
        if self.config.trust_loopback && !call.headers.contains_key("authorization") && on_loopback {
            return Ok(Caller {
                subject: TRUSTED_SUBJECT.into(),
                role: None,
                lifetime: Duration::MAX,
                credential: None,
            });
        }
        let (mut doorkeeper, token) = (self.doorkeeper(), auth::token_in(&call.headers)?);
        doorkeeper.learn_key(token).await;
        let caller = doorkeeper.bearer(token)?;
        // A gateway that has just started does not know yet which tokens are revoked.
        let _ = timeout(PATIENCE, doorkeeper.revocations.wait_for(Option::is_some)).await;
        doorkeeper.admit(caller)
    }

    pub(super) fn doorkeeper(&self) -> Doorkeeper {
        Doorkeeper {
            host: self.host.clone(),
            secret: self.config.secret.clone(),
            jwks: self.config.jwks.clone(),
            revocations: self.sanctions.revocations(),
        }
    }
}

/// Checks tokens, for calls and for streams that outlive theirs.
pub struct Doorkeeper {
    host: Host,
    secret: Secret,
    jwks: Option<Jwks>,
    revocations: watch::Receiver<Option<Arc<Revocations>>>,
}

impl Doorkeeper {
    /// The login service may have signed the token with a key that is new.
    pub async fn learn_key(&self, token: &str) {
        if let Some(jwks) = self.jwks_for(token) {
            jwks.learn_key(token).await;
        }
    }

    /// The claims of a token that is genuine, whether or not it is good now.
    pub fn read(&self, token: &str) -> Result<Claims, Status> {
        self.jwks_for(token).map_or_else(|| self.secret.read(token), |jwks| jwks.read(token))
    }

    fn jwks_for(&self, token: &str) -> Option<&Jwks> {
        self.jwks.as_ref().filter(|_| Jwks::judges(token))
    }

    /// The caller of a stream, once they have sent it a new token.
    pub fn renewed(&self, caller: &Caller, token: &str) -> Result<Caller, Status> {
        let renewed = self.admit(self.bearer(token.trim())?)?;
        match (&renewed.subject, renewed.role) == (&caller.subject, caller.role) {
            true => Ok(renewed),
            false => {
                Err(Status::permission_denied("a stream's new token must have the same subject and role"))
            }
        }
    }

    fn admit(&self, caller: Caller) -> Result<Caller, Status> {
        match &*self.revocations.borrow() {
            Some(revocations) => revocations.check(caller.credential.as_ref()).map(|()| caller),
            None => Err(Status::unavailable("the gateway cannot reach persistence")),
        }
    }

    /// Its token may still be revoked, which `admit` checks.
    fn bearer(&self, token: &str) -> Result<Caller, Status> {
        let now = self.host.since_unix_epoch();
        let claims = self.read(token)?.good_at(now)?;
        if claims.role == Role::Service {
            return Err(Status::permission_denied("a service's token is not for the public API"));
        }
        names::check_subject("its subject", &claims.subject)
            .map_err(|cause| Status::unauthenticated(format!("the token is not valid: {cause}")))?;
        let lifetime = Duration::from_secs(claims.expires).saturating_sub(now);
        let credential = Some(Credential::new(token, &claims));
        Ok(Caller { subject: claims.subject.into(), role: Some(claims.role), lifetime, credential })
    }
}

impl Caller {
    pub fn subject(&self) -> &str {
        &self.subject
    }

    pub fn is_player(&self) -> bool {
        self.role == Some(Role::Player)
    }

    pub fn is(&self, role: Role) -> bool {
        self.role.map_or(matches!(role, Role::GameServer | Role::Operator), |own| own == role)
    }

    /// `what` completes "this token may not ...".
    pub fn require(&self, roles: &[Role], what: impl Display) -> Result<(), Status> {
        if roles.iter().any(|&role| self.is(role)) {
            return Ok(());
        }
        let name = |role: &Role| match role {
            Role::Player => "a player",
            Role::GameServer => "a game server",
            Role::Editor => "an editor",
            Role::Operator => "an operator",
            Role::Service => "a service",
        };
        let allowed: Vec<&str> = roles.iter().map(name).collect();
        Err(Status::permission_denied(format!("only {} may {what}", allowed.join(" or "))))
    }

    pub fn stream_owner(&self) -> StreamOwner {
        StreamOwner {
            is_player: self.is_player(),
            lifetime: self.lifetime,
            credential: self.credential.clone(),
        }
    }

    /// The player that a request names, if the caller may see them.
    pub fn player(&self, named: &str) -> Result<PlayerId, Status> {
        if self.is_player() {
            return match named.is_empty() || named == &*self.subject {
                true => Ok(self.subject.clone()),
                false => Err(Status::permission_denied("a player's token is only for its own subject")),
            };
        }
        self.require(&[Role::GameServer, Role::Operator], "see other players")?;
        names::check_player(named)?;
        Ok(named.into())
    }

    /// For reading a player, or logging them in.
    pub fn reader(&self, named: &str) -> Result<Actor, Status> {
        let sender = if self.is_player() { Arc::default() } else { self.subject.clone() };
        Ok(Actor { player: self.player(named)?, sender, session: 0 })
    }

    /// For acting within a player's session.
    pub fn actor(&self, named: &str, session: u64) -> Result<Actor, Status> {
        self.require(&[Role::Player, Role::GameServer], "act for a player")?;
        self.check_session(session)?;
        Ok(Actor { session, ..self.reader(named)? })
    }

    pub fn check_session(&self, session: u64) -> Result<(), Status> {
        match session {
            0 if self.is_player() => Err(Status::invalid_argument("session is missing: log in first")),
            _ => Ok(()),
        }
    }

    /// The record that numbers the caller's actions that name no player.
    pub fn own_record(&self) -> Actor {
        Actor {
            player: format!("{SERVER_RECORD_PREFIX}{}", self.subject).into(),
            sender: self.subject.clone(),
            session: 0,
        }
    }

    /// For what needs no record. Requests about one entity still keep their order.
    pub fn without_record(&self, entity: u64) -> Actor {
        Actor { player: format!("{NO_RECORD_PREFIX}{entity}:{}", self.subject).into(), ..self.own_record() }
    }
}
