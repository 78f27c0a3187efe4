//! A connection to a gateway, and the token that its calls carry.

use std::{error::Error, time::Duration};

use tonic::{
    Request, Status,
    body::Body,
    codegen::{self, Bytes, Service, StdError, http},
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Channel, Endpoint},
};

use crate::{
    tls::{self, Tls},
    v1::{
        admin_service_client::AdminServiceClient, editor_service_client::EditorServiceClient,
        instance_service_client::InstanceServiceClient, world_service_client::WorldServiceClient,
    },
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(10);
const KEEP_ALIVE_TIMEOUT: Duration = Duration::from_secs(20);
/// A batch with the snapshots of many regions can pass tonic's default of 4 MiB.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The calls of `WorldService`.
pub type WorldClient<T = Channel> = WorldServiceClient<InterceptedService<T, Bearer>>;
/// The calls of `EditorService`.
pub type EditorClient<T = Channel> = EditorServiceClient<InterceptedService<T, Bearer>>;
/// The calls of `AdminService`.
pub type AdminClient<T = Channel> = AdminServiceClient<InterceptedService<T, Bearer>>;
/// The calls of `InstanceService`.
pub type InstanceClient<T = Channel> = InstanceServiceClient<InterceptedService<T, Bearer>>;

/// The gateway could not be reached.
#[derive(Debug, thiserror::Error)]
#[error("cannot connect to {address}: {cause}")]
pub struct ConnectError {
    address: String,
    cause: String,
    is_untrusted: bool,
}

impl ConnectError {
    pub(crate) fn new(address: &str, cause: impl ToString) -> Self {
        Self { address: address.to_owned(), cause: cause.to_string(), is_untrusted: false }
    }

    /// Whether something answered, but with a certificate that the client does not trust.
    pub fn is_untrusted(&self) -> bool {
        self.is_untrusted
    }
}

/// The text cannot be a token.
#[derive(Debug, thiserror::Error)]
#[error("a token is one word of printable ASCII")]
#[non_exhaustive]
pub struct InvalidToken;

/// A way to a gateway over the transport `T`. Clones share the transport.
#[derive(Clone, Debug)]
pub struct Client<T = Channel> {
    transport: T,
    bearer: Bearer,
}

impl Client {
    /// Opens a connection to `HOST:PORT`, or to `https://HOST[:PORT]` with TLS and the system's roots. If it
    /// breaks, calls fail, and the next call opens it again.
    pub async fn connect(address: &str) -> Result<Self, ConnectError> {
        Self::connect_with(address, None).await
    }

    /// The same, but with `tls` the connection is always encrypted.
    pub async fn connect_with(address: &str, tls: Option<&Tls>) -> Result<Self, ConnectError> {
        let fault = |error: tonic::transport::Error| {
            let (cause, is_untrusted) = tls::explain(root_cause(&error));
            ConnectError { address: address.to_owned(), cause, is_untrusted }
        };
        let mut endpoint = endpoint(address, tls)?;
        if endpoint.uri().scheme_str() == Some("https") {
            let config = tls.unwrap_or(&Tls::default()).config(endpoint.uri().host().unwrap_or_default());
            endpoint = endpoint.tls_config(config.timeout(CONNECT_TIMEOUT)).map_err(fault)?;
        }
        endpoint.connect().await.map(Self::new).map_err(fault)
    }
}

impl<T, B> Client<T>
where
    T: Service<http::Request<Body>, Response = http::Response<B>, Error: Into<StdError>> + Clone,
    B: codegen::Body<Data = Bytes, Error: Into<StdError> + Send> + Send + 'static,
{
    /// Calls over any transport of tonic's, such as a channel with TLS. They carry no token yet.
    pub fn new(transport: T) -> Self {
        Self { transport, bearer: Bearer(None) }
    }

    /// The same transport, with calls that carry `token`.
    pub fn with_token(&self, token: &str) -> Result<Self, InvalidToken> {
        let token = token.trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(InvalidToken);
        }
        let mut header: AsciiMetadataValue = format!("Bearer {token}").parse().map_err(|_| InvalidToken)?;
        header.set_sensitive(true);
        Ok(Self { transport: self.transport.clone(), bearer: Bearer(Some(header)) })
    }

    /// The transport, for other services on the gateway's port, such as health.
    pub fn transport(&self) -> &T {
        &self.transport
    }

    /// What games call.
    pub fn world(&self) -> WorldClient<T> {
        WorldServiceClient::new(self.service()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// What map makers call.
    pub fn editor(&self) -> EditorClient<T> {
        EditorServiceClient::new(self.service()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// What operators call.
    pub fn admin(&self) -> AdminClient<T> {
        AdminServiceClient::new(self.service())
    }

    /// What makes and ends instances.
    pub fn instances(&self) -> InstanceClient<T> {
        InstanceServiceClient::new(self.service())
    }

    fn service(&self) -> InterceptedService<T, Bearer> {
        InterceptedService::new(self.transport.clone(), self.bearer.clone())
    }
}

/// Puts a [`Client`]'s token on each call.
#[derive(Clone, Debug)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

pub(crate) fn endpoint(address: &str, tls: Option<&Tls>) -> Result<Endpoint, ConnectError> {
    let (url, has_usual_port) = match (address.split_once("://"), tls) {
        (Some(("https", _)), _) => (address.to_owned(), true),
        (Some(("http", _)), None) => (address.to_owned(), false),
        (Some(("http", _)), Some(_)) => {
            return Err(ConnectError::new(address, "TLS needs https://, or no scheme"));
        }
        (_, Some(_)) => (format!("https://{address}"), false),
        (_, None) => (format!("http://{address}"), false),
    };
    let is_sound = |uri: &http::Uri| {
        uri.port().is_some() || has_usual_port && uri.authority().map(|whole| whole.as_str()) == uri.host()
    };
    let endpoint = Endpoint::from_shared(url).ok().filter(|endpoint| is_sound(endpoint.uri()));
    Ok(endpoint
        .ok_or_else(|| ConnectError::new(address, "an address has the form HOST:PORT"))?
        .tcp_nodelay(true)
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(KEEP_ALIVE_INTERVAL)
        .keep_alive_timeout(KEEP_ALIVE_TIMEOUT))
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}
