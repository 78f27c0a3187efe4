//! Tokens: JWTs signed with the cluster's secret (HS256), with a subject, a role and an expiry.

use std::{fmt, sync::Arc, time::Duration};

use http::request::Parts;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use tonic::{
    Request, Status,
    metadata::{AsciiMetadataValue, MetadataMap},
    service::Interceptor,
};

use crate::{Host, gate::Gate};

pub const MIN_SECRET_BYTES: usize = 32;
/// A service signs a token for each call. This is long enough for clocks that disagree.
const SERVICE_TOKEN_LIFETIME: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Player,
    GameServer,
    Editor,
    Operator,
    /// Another service of the cluster.
    Service,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    #[serde(rename = "sub")]
    pub subject: String,
    pub role: Role,
    /// Seconds since the Unix epoch.
    #[serde(rename = "exp")]
    pub expires: u64,
    #[serde(rename = "nbf", default, skip_serializing_if = "Option::is_none")]
    pub not_before: Option<u64>,
    /// With a fraction, so that a token that is made just after a revocation is good.
    #[serde(rename = "iat", default, skip_serializing_if = "Option::is_none")]
    pub issued: Option<f64>,
}

impl Claims {
    /// `now` is the time since the Unix epoch.
    pub fn good_at(self, now: Duration) -> Result<Self, Status> {
        if self.expires <= now.as_secs() {
            return Err(Status::unauthenticated("the token has expired"));
        }
        if self.not_before.is_some_and(|start| now.as_secs() < start) {
            return Err(Status::unauthenticated("the token is not valid yet"));
        }
        Ok(self)
    }
}

/// Stands for a token, and cannot be turned back into one.
pub type Digest = [u8; 32];

/// It leaves the signature out, so another spelling of that is the same token.
pub fn digest(token: &str) -> Digest {
    Sha256::digest(token.rsplit_once('.').map_or(token, |(signed, _)| signed)).into()
}

pub fn bearer_token(metadata: &MetadataMap) -> Result<&str, Status> {
    token_in(metadata.as_ref())
}

pub fn token_in(headers: &http::HeaderMap) -> Result<&str, Status> {
    let header = headers.get("authorization").and_then(|value| value.to_str().ok());
    header
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim())
        .ok_or_else(|| Status::unauthenticated("send a token as \"authorization: Bearer TOKEN\""))
}

#[derive(Debug, thiserror::Error)]
#[error("the secret must be at least {MIN_SECRET_BYTES} bytes long, not {0}")]
pub struct ShortSecret(usize);

/// The key that signs and verifies every token of a cluster.
#[derive(Clone)]
pub struct Secret(Arc<Keys>);

#[derive(Clone)]
struct Keys {
    signing: EncodingKey,
    current: DecodingKey,
    previous: Option<DecodingKey>,
    validation: Validation,
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl Secret {
    pub fn new(bytes: &[u8]) -> Result<Self, ShortSecret> {
        if bytes.len() < MIN_SECRET_BYTES {
            return Err(ShortSecret(bytes.len()));
        }
        let mut validation = Validation::new(Algorithm::HS256);
        // `verify` checks the times, against the host's clock.
        validation.validate_exp = false;
        let (signing, current) = (EncodingKey::from_secret(bytes), DecodingKey::from_secret(bytes));
        Ok(Self(Arc::new(Keys { signing, current, previous: None, validation })))
    }

    /// For a rotation: it signs as before, but also takes the tokens of `previous`.
    pub fn also_accepting(&self, previous: &Self) -> Self {
        Self(Arc::new(Keys { previous: Some(previous.0.current.clone()), ..Keys::clone(&self.0) }))
    }

    /// `now` is the time since the Unix epoch.
    pub fn sign(&self, subject: &str, role: Role, now: Duration, lifetime: Duration) -> String {
        let expires = now.saturating_add(lifetime).as_secs();
        let issued = Some(now.as_millis() as f64 / 1000.0);
        let claims = Claims { subject: subject.to_owned(), role, expires, not_before: None, issued };
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &self.0.signing)
            .expect("an HMAC key signs anything")
    }

    /// The claims of a token that this secret signed, whether or not it is good now.
    pub fn read(&self, token: &str) -> Result<Claims, Status> {
        let decode = |key| jsonwebtoken::decode::<Claims>(token, key, &self.0.validation);
        decode(&self.0.current)
            .or_else(|error| match &self.0.previous {
                Some(previous) if matches!(error.kind(), ErrorKind::InvalidSignature) => decode(previous),
                _ => Err(error),
            })
            .map(|decoded| decoded.claims)
            .map_err(|error| Status::unauthenticated(format!("the token is not valid: {error}")))
    }

    /// The claims of the bearer token in `metadata`.
    pub fn verify(&self, metadata: &MetadataMap, now: Duration) -> Result<Claims, Status> {
        self.read(bearer_token(metadata)?)?.good_at(now)
    }
}

/// Puts a service's token on outgoing calls.
#[derive(Clone)]
pub struct AsService(pub Host, pub Secret);

impl Interceptor for AsService {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let token = self.1.sign("service", Role::Service, self.0.since_unix_epoch(), SERVICE_TOKEN_LIFETIME);
        let mut value: AsciiMetadataValue = format!("Bearer {token}").parse().expect("a JWT is ASCII");
        value.set_sensitive(true);
        request.metadata_mut().insert("authorization", value);
        Ok(request)
    }
}

/// Refuses incoming calls that are not from a service of this cluster.
#[derive(Clone)]
pub struct OnlyServices(pub Host, pub Secret);

impl OnlyServices {
    fn check(&self, token: &str) -> Result<(), Status> {
        match self.1.read(token)?.good_at(self.0.since_unix_epoch())?.role {
            Role::Service => Ok(()),
            _ => Err(Status::permission_denied("only the cluster's own services may call this")),
        }
    }
}

impl Interceptor for OnlyServices {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        self.check(bearer_token(request.metadata())?).map(|()| request)
    }
}

impl Gate for OnlyServices {
    async fn admit(&self, call: &mut Parts) -> Result<(), Status> {
        self.check(token_in(&call.headers)?)
    }
}
