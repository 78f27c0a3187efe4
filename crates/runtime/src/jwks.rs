//! Players' tokens that a studio's login service signs, with the keys that it publishes as a JWK Set.

mod keys;
mod source;

use std::{fmt, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{
    sync::{Notify, watch},
    time,
};
use tokio_util::task::AbortOnDropHandle;
use tonic::Status;

use self::{keys::Keys, source::Source};
use crate::{
    auth::{Claims, Role},
    tls::Authority,
};

/// The source is never read more often, whatever tokens arrive.
const REST: Duration = Duration::from_secs(5);
/// How long a call with an unknown key waits for a read.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_TOKEN_BYTES: usize = 16 << 10;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidSource(String);

/// Clones share the keys, which a tokio task keeps fresh.
#[derive(Clone)]
pub struct Jwks(Arc<Studio>);

struct Studio {
    issuer: String,
    audience: String,
    state: watch::Receiver<State>,
    wanted: Arc<Notify>,
    _reader: AbortOnDropHandle<()>,
}

struct State {
    /// `None` until they have been read.
    keys: Option<Arc<Keys>>,
    is_resting: bool,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    #[serde(default)]
    kid: String,
    crit: Option<Value>,
}

/// Any `role` is the studio's own affair.
#[derive(Deserialize)]
struct Payload {
    sub: String,
    iss: String,
    aud: Value,
    exp: f64,
    nbf: Option<f64>,
    iat: Option<f64>,
}

impl Jwks {
    /// A file must be sound now. An `https://` URL is not waited for, and may have a certificate of `authority`.
    pub fn open(
        place: &str,
        issuer: String,
        audience: String,
        authority: Option<Authority>,
    ) -> Result<Self, InvalidSource> {
        let source = Source::new(place, authority).map_err(InvalidSource)?;
        let keys = source.read_at_once().map_err(InvalidSource)?.map(Arc::new);
        let (sender, state) = watch::channel(State { keys, is_resting: false });
        let wanted = Arc::new(Notify::new());
        let reader = AbortOnDropHandle::new(tokio::spawn(keep_reading(source, sender, wanted.clone())));
        Ok(Self(Arc::new(Studio { issuer, audience, state, wanted, _reader: reader })))
    }

    /// Whether a token is for these keys to judge, and not for the cluster's secret.
    pub fn judges(token: &str) -> bool {
        header(token).is_ok_and(|header| header.alg != "HS256")
    }

    /// Reads the source again if the token names an unknown key, unless it has just been read.
    pub async fn learn_key(&self, token: &str) {
        let Ok(Header { kid, .. }) = header(token) else { return };
        let mut state = self.0.state.clone();
        if !state.borrow().keys.as_ref().is_some_and(|keys| keys.has(&kid)) {
            self.0.wanted.notify_one();
            let _ = time::timeout(PATIENCE, state.wait_for(|state| state.is_resting)).await;
        }
    }

    /// The claims of a token that the studio signed for this cluster, whether or not it is good now.
    pub fn read(&self, token: &str) -> Result<Claims, Status> {
        let keys = self.0.state.borrow().keys.clone();
        let keys =
            keys.ok_or_else(|| Status::unavailable("the gateway cannot read the login service's keys"))?;
        self.claims(&keys, token)
            .map_err(|cause| Status::unauthenticated(format!("the token is not valid: {cause}")))
    }

    fn claims(&self, keys: &Keys, token: &str) -> Result<Claims, String> {
        let Header { alg, kid, crit } = header(token)?;
        if crit.is_some() {
            return Err("it has a critical extension".into());
        }
        keys.verify(token, &kid, &alg)?;
        let Payload { sub, iss, aud, exp, nbf, iat } = part(token, 1)?;
        if iss != self.0.issuer {
            return Err("it is from another issuer".into());
        }
        let audiences = aud.as_array().map_or(std::slice::from_ref(&aud), Vec::as_slice);
        if !audiences.iter().any(|audience| *audience == self.0.audience) {
            return Err("it is for another audience".into());
        }
        let not_before = nbf.map(|start| start as u64);
        Ok(Claims { subject: sub, role: Role::Player, expires: exp as u64, not_before, issued: iat })
    }
}

impl fmt::Debug for Jwks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jwks").field("issuer", &self.0.issuer).finish_non_exhaustive()
    }
}

fn header(token: &str) -> Result<Header, String> {
    if token.len() > MAX_TOKEN_BYTES { Err("it is too long".into()) } else { part(token, 0) }
}

fn part<T: DeserializeOwned>(token: &str, index: usize) -> Result<T, String> {
    let json = token.split('.').nth(index).and_then(|part| BASE64_URL_SAFE_NO_PAD.decode(part).ok());
    serde_json::from_slice(&json.ok_or("it is not a JWT")?).map_err(|error| error.to_string())
}

async fn keep_reading(source: Source, state: watch::Sender<State>, wanted: Arc<Notify>) {
    let mut logged = String::new();
    loop {
        let read = source.read().await;
        let fault = read.as_ref().err().cloned().unwrap_or_default();
        if !fault.is_empty() && fault != logged {
            tracing::warn!("cannot read the login service's keys, and keeps those that it has: {fault}");
        }
        state.send_modify(|state| {
            state.is_resting = true;
            if let Ok(keys) = read
                && (state.keys.as_deref() != Some(&keys) || !logged.is_empty())
            {
                tracing::info!("the login service has these keys: {:?}", keys.ids());
                state.keys = Some(Arc::new(keys));
            }
        });
        logged = fault;
        time::sleep(REST).await;
        state.send_modify(|state| state.is_resting = false);
        let interval = if logged.is_empty() { source.interval() } else { REST };
        let _ = time::timeout(interval.saturating_sub(REST), wanted.notified()).await;
    }
}
