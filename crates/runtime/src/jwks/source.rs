//! Where a JWK Set is read from.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bytes::Bytes;
use http::{Request, StatusCode, Uri, header};
use http_body_util::{BodyExt, Empty, Limited};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use tokio::{task, time};
use tower::BoxError;

use super::keys::Keys;
use crate::{
    live::root_cause,
    tls::{self, Authority},
};

const MAX_BYTES: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(10);
const URL_INTERVAL: Duration = Duration::from_secs(300);

pub enum Source {
    File(PathBuf),
    Url(Uri, Option<Authority>),
}

impl Source {
    /// No error repeats a URL, whose query may hold a key.
    pub fn new(place: &str, authority: Option<Authority>) -> Result<Self, String> {
        if !place.contains("://") {
            return Ok(Self::File(place.into()));
        }
        let is_sound = |url: &Uri| {
            url.scheme_str() == Some("https")
                && url.authority().is_some_and(|host| !host.as_str().contains('@'))
        };
        let url = place.trim().parse().ok().filter(is_sound);
        Ok(Self::Url(url.ok_or("must be a file, or an https:// URL with no user or password")?, authority))
    }

    /// How long keys are used before they are read again.
    pub fn interval(&self) -> Duration {
        match self {
            Self::File(_) => Duration::ZERO,
            Self::Url(..) => URL_INTERVAL,
        }
    }

    /// The keys, if reading them takes no waiting.
    pub fn read_at_once(&self) -> Result<Option<Keys>, String> {
        let Self::File(path) = self else { return Ok(None) };
        match read_file(path)? {
            keys if keys.ids().is_empty() => {
                Err(format!("{}: has no key for RS256 (2048 to 4096 bits), ES256 or EdDSA", path.display()))
            }
            keys => Ok(Some(keys)),
        }
    }

    pub async fn read(&self) -> Result<Keys, String> {
        match self {
            Self::File(path) => {
                let path = path.clone();
                task::spawn_blocking(move || read_file(&path)).await.map_err(|error| error.to_string())?
            }
            Self::Url(url, authority) => {
                let keys = match time::timeout(TIMEOUT, fetch(url.clone(), authority.clone())).await {
                    Ok(Ok(bytes)) => Keys::parse(&String::from_utf8_lossy(&bytes)),
                    Ok(Err(error)) => Err(root_cause(&*error).to_string()),
                    Err(_) => Err(format!("no answer within {TIMEOUT:?}")),
                };
                keys.map_err(|cause| format!("{}: {cause}", url.host().unwrap_or_default()))
            }
        }
    }
}

fn read_file(path: &Path) -> Result<Keys, String> {
    let text = tls::read_text(path).map_err(|error| error.to_string())?;
    Keys::parse(&text).map_err(|cause| format!("{}: {cause}", path.display()))
}

/// It follows no redirect.
async fn fetch(url: Uri, authority: Option<Authority>) -> Result<Bytes, BoxError> {
    let config = task::spawn_blocking(move || tls::outside_config(authority.as_ref())).await?;
    let connector = HttpsConnectorBuilder::new().with_tls_config(config).https_only().enable_http1().build();
    let request = Request::get(url).header(header::USER_AGENT, "worldkeep").body(Empty::<Bytes>::new())?;
    let response = Client::builder(TokioExecutor::new()).build(connector).request(request).await?;
    if response.status() != StatusCode::OK {
        return Err(format!("it answers {}", response.status()).into());
    }
    let (mut body, mut bytes) = (Limited::new(response.into_body(), MAX_BYTES), Vec::new());
    while let Some(frame) = body.frame().await {
        bytes.extend(frame?.into_data().unwrap_or_default());
    }
    Ok(bytes.into())
}
