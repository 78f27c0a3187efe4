//! TLS: the certificate that a service shows, the CA that it trusts, and ports that use them.

pub mod issue;
mod listener;
mod pem;
mod renewal;

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use rustls::{
    CertificateError, ClientConfig, InvalidMessage, RootCertStore, ServerConfig,
    client::{WebPkiServerVerifier, danger::ServerCertVerifier},
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use tokio::{net::TcpStream, sync::watch};
use tokio_rustls::{TlsAcceptor, TlsConnector, client::TlsStream};

pub use self::listener::{Connection, Listener};
pub(crate) use self::pem::read_text;

/// Services know each other by this name, whatever address they dial.
pub const CLUSTER_NAME: &str = "worldkeep";

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| Arc::new(ring::default_provider()));
const HAS_VERSIONS: &str = "ring supports TLS 1.2 and 1.3";

/// What is wrong with a file. It never repeats what the file holds.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    path: PathBuf,
    cause: String,
}

impl FileError {
    pub(crate) fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// A certificate with its key. It follows its files when they are renewed.
#[derive(Clone, Debug)]
pub struct Identity {
    usual: watch::Receiver<Arc<CertifiedKey>>,
    /// For clients that ask for [`CLUSTER_NAME`].
    cluster: Option<watch::Receiver<Arc<CertifiedKey>>>,
}

impl Identity {
    pub fn load(certificate: &Path, key: &Path) -> Result<Self, FileError> {
        let usual = renewal::follow([certificate, key], |[certificate, key]| {
            let fault = |error| match error {
                rustls::Error::InconsistentKeys(_) => key.fault(format!(
                    "is not the key of the first certificate in {}",
                    certificate.path.display()
                )),
                rustls::Error::InvalidCertificate(_) => certificate.fault(error),
                _ => key.fault("is not an RSA key of 2048 to 4096 bits, or a P-256, P-384 or Ed25519 key"),
            };
            CertifiedKey::from_der(certificate.certificates()?, key.key()?, &PROVIDER).map_err(fault)
        })?;
        Ok(Self { usual, cluster: None })
    }

    /// Shows `cluster` to those who ask for it by name, so that probes need only the cluster's CA.
    pub fn beside(self, cluster: Option<&Self>) -> Self {
        Self { cluster: cluster.map(|identity| identity.usual.clone()), ..self }
    }

    fn acceptor(self) -> TlsAcceptor {
        let builder = ServerConfig::builder_with_provider(PROVIDER.clone());
        let builder = builder.with_safe_default_protocol_versions().expect(HAS_VERSIONS);
        let mut config = builder.with_no_client_auth().with_cert_resolver(Arc::new(self));
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Arc::new(config).into()
    }
}

impl ResolvesServerCert for Identity {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let cluster = self.cluster.as_ref().filter(|_| hello.server_name() == Some(CLUSTER_NAME));
        Some(cluster.unwrap_or(&self.usual).borrow().clone())
    }
}

/// The CAs that a cluster's certificates come from. It follows its file when that is renewed.
#[derive(Clone)]
pub struct Authority(watch::Receiver<Arc<Roots>>);

struct Roots {
    certificates: Vec<CertificateDer<'static>>,
    store: Arc<RootCertStore>,
}

impl Authority {
    pub fn load(path: &Path) -> Result<Self, FileError> {
        let roots = renewal::follow([path], |[file]| {
            let (certificates, mut store) = (file.certificates()?, RootCertStore::empty());
            for certificate in &certificates {
                store.add(certificate.clone()).map_err(|error| file.fault(error))?;
            }
            Ok(Roots { certificates, store: Arc::new(store) })
        });
        roots.map(Self)
    }

    /// Whether a client that trusts this would take `identity` for `name` now.
    pub fn check(&self, identity: &Identity, name: &str) -> Result<(), String> {
        let (shown, store) = (identity.usual.borrow().clone(), self.0.borrow().store.clone());
        let name = ServerName::try_from(name).map_err(|error| error.to_string())?;
        let verifier = WebPkiServerVerifier::builder_with_provider(store, PROVIDER.clone()).build();
        let verifier = verifier.map_err(|error| error.to_string())?;
        let verdict =
            verifier.verify_server_cert(&shown.cert[0], &shown.cert[1..], &name, &[], UnixTime::now());
        verdict.map(drop).map_err(|error| explain(&error))
    }

    /// Makes sure that another service of the cluster is at the other end.
    pub(crate) async fn secure(&self, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let mut config = client_config(self.0.borrow().store.clone());
        config.alpn_protocols = vec![b"h2".into()];
        let name = ServerName::try_from(CLUSTER_NAME).expect("it is a host name");
        TlsConnector::from(Arc::new(config)).connect(name, stream).await.map_err(|error| {
            let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
            io::Error::other(cause.map_or_else(|| format!("the TLS handshake failed: {error}"), explain))
        })
    }
}

/// The system's roots and the cluster's CAs, for servers outside the cluster.
fn outside_roots(authority: Option<&Authority>) -> Vec<CertificateDer<'static>> {
    let mut roots = rustls_native_certs::load_native_certs().certs;
    roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
    roots.extend(authority.into_iter().flat_map(|authority| authority.0.borrow().certificates.clone()));
    roots
}

pub(crate) fn outside_roots_pem(authority: Option<&Authority>) -> Vec<u8> {
    outside_roots(authority).iter().flat_map(|root| pem::encode(root).into_bytes()).collect()
}

pub(crate) fn outside_config(authority: Option<&Authority>) -> ClientConfig {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(outside_roots(authority));
    client_config(Arc::new(store))
}

fn client_config(store: Arc<RootCertStore>) -> ClientConfig {
    let builder = ClientConfig::builder_with_provider(PROVIDER.clone());
    let builder = builder.with_safe_default_protocol_versions().expect(HAS_VERSIONS);
    builder.with_root_certificates(store).with_no_client_auth()
}

fn explain(error: &rustls::Error) -> String {
    match error {
        rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType) => "it does not speak TLS".into(),
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature,
        ) => "its certificate is not signed by a trusted CA".into(),
        _ => error.to_string(),
    }
}
