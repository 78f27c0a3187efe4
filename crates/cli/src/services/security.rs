//! The flags by which services know each other and their players, and the ports that they protect.

use std::{net::SocketAddr, path::PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use tokio::net::TcpListener;
use worldkeep_runtime::{
    Host, Live, LiveTls,
    auth::Secret,
    jwks::Jwks,
    tls::{Authority, CLUSTER_NAME, Identity, Listener},
};

use crate::secret::{self, SecretArgs};

#[derive(clap::Args)]
pub struct SecurityArgs {
    #[command(flatten)]
    pub secret: SecretArgs,
    /// A second secret, whose tokens are taken too while the secret is changed
    #[arg(long, value_name = "FILE")]
    previous_secret_file: Option<PathBuf>,
    /// The certificate for every port, with its chain. It must be for the name `worldkeep`
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's key
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// The CA of the cluster's certificates
    #[arg(long, value_name = "FILE")]
    pub tls_ca: Option<PathBuf>,
    /// Listen beyond loopback even without TLS
    #[arg(long)]
    plaintext: bool,
}

impl SecurityArgs {
    pub fn load(&self) -> anyhow::Result<Security> {
        self.load_with(self.secret.required()?)
    }

    pub fn load_with(&self, mut secret: Secret) -> anyhow::Result<Security> {
        if let Some(path) = &self.previous_secret_file {
            secret = secret.also_accepting(&secret::read(path)?);
        }
        let (identity, authority) = self.certificates()?.unzip();
        Ok(Security { secret, identity, authority, allows_plaintext: self.plaintext })
    }

    /// For a port that needs no secret.
    pub async fn bind(&self, address: &str) -> anyhow::Result<Port> {
        Port::bind(address, self.certificates()?.map(|(identity, _)| identity), self.plaintext).await
    }

    pub fn authority(&self) -> anyhow::Result<Option<Authority>> {
        Ok(self.certificates()?.map(|(_, authority)| authority))
    }

    fn certificates(&self) -> anyhow::Result<Option<(Identity, Authority)>> {
        match (&self.tls_cert, &self.tls_key, &self.tls_ca) {
            (None, None, None) => Ok(None),
            (Some(certificate), Some(key), Some(ca)) => {
                let (identity, authority) = (Identity::load(certificate, key)?, Authority::load(ca)?);
                authority.check(&identity, CLUSTER_NAME).map_err(|cause| {
                    let (certificate, ca) = (certificate.display(), ca.display());
                    anyhow!("services that trust {ca} would refuse one that shows {certificate}: {cause}")
                })?;
                Ok(Some((identity, authority)))
            }
            _ => bail!("--tls-cert, --tls-key and --tls-ca go together: give all three, or none"),
        }
    }
}

#[derive(Clone)]
pub struct Security {
    pub secret: Secret,
    pub authority: Option<Authority>,
    identity: Option<Identity>,
    allows_plaintext: bool,
}

/// A port that is listened on.
pub struct Port {
    pub listener: Listener,
    pub address: SocketAddr,
}

impl Security {
    pub fn host(&self) -> Host {
        self.authority.clone().map_or_else(|| Host::new(Live), |authority| Host::new(LiveTls(authority)))
    }

    pub async fn bind(&self, address: &str) -> anyhow::Result<Port> {
        Port::bind(address, self.identity.clone(), self.allows_plaintext).await
    }
}

impl Port {
    async fn bind(address: &str, identity: Option<Identity>, allows_plaintext: bool) -> anyhow::Result<Self> {
        let tcp = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        let address = tcp.local_addr()?;
        ensure!(
            identity.is_some() || allows_plaintext || address.ip().to_canonical().is_loopback(),
            "{address} is beyond loopback, where tokens could be read on the way: give --tls-cert, --tls-key \
             and --tls-ca (`worldkeep keygen` makes them), or --plaintext"
        );
        Ok(Self { listener: Listener::new(tcp, identity), address })
    }
}

#[derive(clap::Args)]
pub struct PublicCertificate {
    /// The certificate that clients are shown, with its chain [default: --tls-cert]
    #[arg(long, value_name = "FILE", requires = "public_cert_key")]
    public_cert: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, value_name = "FILE", requires = "public_cert")]
    public_cert_key: Option<PathBuf>,
}

impl PublicCertificate {
    pub async fn bind(&self, security: &Security, address: &str) -> anyhow::Result<Port> {
        let mut security = security.clone();
        if let (Some(certificate), Some(key)) = (&self.public_cert, &self.public_cert_key) {
            security.identity = Some(Identity::load(certificate, key)?.beside(security.identity.as_ref()));
        }
        security.bind(address).await
    }
}

#[derive(clap::Args)]
pub struct LoginService {
    /// Also take players' tokens that are signed with the keys of this JWK Set: an https:// URL, or a file
    #[arg(long, value_name = "URL_OR_FILE", requires_all = ["jwt_issuer", "jwt_audience"])]
    jwks: Option<String>,
    /// The `iss` that those tokens must have
    #[arg(long, value_name = "TEXT", requires = "jwks")]
    jwt_issuer: Option<String>,
    /// The `aud` that those tokens must have
    #[arg(long, value_name = "TEXT", requires = "jwks")]
    jwt_audience: Option<String>,
}

impl LoginService {
    pub fn keys(&self, security: &Security) -> anyhow::Result<Option<Jwks>> {
        let (Some(place), Some(issuer), Some(audience)) = (&self.jwks, &self.jwt_issuer, &self.jwt_audience)
        else {
            return Ok(None);
        };
        Jwks::open(place, issuer.clone(), audience.clone(), security.authority.clone())
            .map(Some)
            .context("--jwks")
    }
}
