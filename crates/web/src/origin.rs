//! Which sites' pages may call. A browser names the page's site in `Origin`, and no page can change that.

use std::{net::IpAddr, str::FromStr};

use http::{HeaderValue, Request, Uri, header::HOST};

/// Marks a request that came over TLS.
#[derive(Clone)]
pub struct Encrypted;

/// An entry of the allow-list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AllowedOrigin(Option<Origin>);

impl FromStr for AllowedOrigin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            "*" => Ok(Self(None)),
            text => Origin::parse(text)
                .map(|origin| Self(Some(origin)))
                .ok_or("must be * or SCHEME://HOST[:PORT], with no path, such as https://play.example.com"),
        }
    }
}

/// In lower case, and without its scheme's default port.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Origin {
    scheme: String,
    host: String,
    port: Option<u16>,
}

impl Origin {
    fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.to_ascii_lowercase().parse().ok()?;
        let (scheme, authority, host) = (uri.scheme_str()?, uri.authority()?.as_str(), uri.host()?);
        let port = match authority.strip_prefix(host)? {
            "" => None,
            port => Some(port.strip_prefix(':')?.parse().ok()?),
        };
        let port = port.filter(|&port| !matches!((scheme, port), ("http", 80) | ("https", 443)));
        let is_bare = uri.path() == "/" && uri.query().is_none() && !host.is_empty() && !host.contains('*');
        is_bare.then(|| Self { scheme: scheme.to_owned(), host: host.to_owned(), port })
    }

    fn is_loopback(&self) -> bool {
        let address = self.host.trim_matches(['[', ']']).parse::<IpAddr>();
        self.host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }

    /// Whether the page came from the place that it calls. A proxy may have taken off TLS.
    fn serves<B>(&self, request: &Request<B>) -> bool {
        if self.scheme != "https" && request.extensions().get::<Encrypted>().is_some() {
            return false;
        }
        let from_header = || request.headers().get(HOST)?.to_str().ok();
        let host = request.uri().authority().map(|authority| authority.as_str()).or_else(from_header);
        host.and_then(|host| Self::parse(&format!("{}://{host}", self.scheme))).as_ref() == Some(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    Refused,
    /// Allowed, but from another machine, though the browser may be on this one.
    Remote,
    /// Allowed, and served from loopback.
    Local,
}

pub fn judge<B>(allowed: &[AllowedOrigin], origin: &HeaderValue, request: &Request<B>) -> Page {
    let origin = origin.to_str().ok().and_then(Origin::parse);
    let is_listed = allowed.iter().any(|entry| entry.0.is_none() || entry.0 == origin);
    if !is_listed && !origin.as_ref().is_some_and(|origin| origin.serves(request)) {
        Page::Refused
    } else if origin.is_some_and(|origin| origin.is_loopback()) {
        Page::Local
    } else {
        Page::Remote
    }
}
