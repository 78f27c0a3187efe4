//! Which gateways a client trusts.

use std::{error::Error, io};

use rustls::{
    CertificateError, InvalidMessage, RootCertStore,
    pki_types::{CertificateDer, TrustAnchor, pem::PemObject},
};
use tonic::transport::ClientTlsConfig;

/// The text holds no CA's certificate.
#[derive(Debug, thiserror::Error)]
#[error("not a certificate in PEM form")]
#[non_exhaustive]
pub struct InvalidCertificate;

/// How a gateway proves who it is. The default trusts the system's roots.
#[derive(Clone, Debug, Default)]
pub struct Tls {
    roots: Option<Vec<TrustAnchor<'static>>>,
    name: Option<String>,
}

impl Tls {
    /// Trusts only the CAs in `pem`, such as a cluster's `ca.pem`.
    pub fn with_ca(pem: &str) -> Result<Self, InvalidCertificate> {
        let pem = pem.replace('\u{feff}', "").replace("-----BEGIN", "\n-----BEGIN");
        let pem: String = pem.lines().flat_map(|line| [line.trim(), "\n"]).collect();
        let mut store = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
            store.add(certificate.map_err(|_| InvalidCertificate)?).map_err(|_| InvalidCertificate)?;
        }
        if store.is_empty() {
            Err(InvalidCertificate)
        } else {
            Ok(Self { roots: Some(store.roots), name: None })
        }
    }

    /// Asks for a certificate of this name, instead of the address's host.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    pub(crate) fn config(&self, host: &str) -> ClientTlsConfig {
        let config =
            ClientTlsConfig::new().domain_name(self.name.as_deref().unwrap_or(host.trim_matches(['[', ']'])));
        match &self.roots {
            Some(roots) => config.trust_anchors(roots.clone()),
            None => config.with_native_roots(),
        }
    }
}

/// The words for a failure to connect, and whether the gateway's certificate was at fault.
pub(crate) fn explain(cause: &(dyn Error + 'static)) -> (String, bool) {
    let fault = cause.downcast_ref().and_then(io::Error::get_ref).and_then(|inner| inner.downcast_ref());
    let words = match fault {
        Some(rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType)) => {
            "it does not speak TLS".into()
        }
        Some(rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature,
        )) => "its certificate is not signed by a trusted CA".into(),
        _ => cause.to_string(),
    };
    (words, matches!(fault, Some(rustls::Error::InvalidCertificate(_))))
}
