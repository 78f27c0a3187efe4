//! The flags of commands that talk to a cluster.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use tonic::{Code, Status};
use worldkeep_client::{Client, Tls};
use worldkeep_formats::files;
use worldkeep_runtime::{
    Live, Platform,
    auth::{Role, Secret},
    tls::CLUSTER_NAME,
};

use crate::{secret::SecretArgs, services::GATEWAY_ADDRESS};

const OWN_SUBJECT: &str = "worldkeep";
const OWN_TOKEN_LIFETIME: Duration = Duration::from_secs(3600);
const MAX_CA_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Trust {
    /// Connect with TLS, and trust only the CAs in this file
    #[arg(long, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
}

impl Trust {
    /// With the TLS that worked. The certificate may be for the address's host, or be the cluster's own.
    pub async fn connect(&self, address: &str) -> anyhow::Result<(Client, Option<Tls>)> {
        let tls = self.tls_ca.as_deref().map(trusting).transpose()?;
        match (Client::connect_with(address, tls.as_ref()).await, tls) {
            (Err(error), Some(tls)) if error.is_untrusted() => {
                let tls = tls.named(CLUSTER_NAME);
                Ok((Client::connect_with(address, Some(&tls)).await.map_err(|_| error)?, Some(tls)))
            }
            (connected, tls) => Ok((connected?, tls)),
        }
    }
}

pub fn trusting(ca: &Path) -> anyhow::Result<Tls> {
    Tls::with_ca(&files::read_text(ca, MAX_CA_BYTES)?).with_context(|| ca.display().to_string())
}

#[derive(clap::Args)]
pub struct Remote {
    /// The gateway: HOST:PORT, or https://HOST:PORT for TLS with the system's roots
    #[arg(long, default_value = GATEWAY_ADDRESS)]
    pub addr: String,
    #[command(flatten)]
    trust: Trust,
    /// An operator's token. With the secret, or against `dev` on loopback, none is needed
    #[arg(long)]
    token: Option<String>,
    #[command(flatten)]
    secret: SecretArgs,
}

impl Remote {
    /// The secret to sign with, unless there is a token to use.
    pub fn secret(&self) -> anyhow::Result<Option<Secret>> {
        if self.token.is_some() { Ok(None) } else { self.secret.optional() }
    }

    /// Connects as an operator.
    pub async fn connect(&self) -> anyhow::Result<Client> {
        Ok(self.connect_and_tls().await?.0)
    }

    /// The same, with what further connections need.
    pub async fn connect_and_tls(&self) -> anyhow::Result<(Client, Option<Tls>)> {
        let token = self.secret()?.as_ref().map(operator_token).or_else(|| self.token.clone());
        match (self.trust.connect(&self.addr).await?, token) {
            ((client, tls), Some(token)) => Ok((client.with_token(&token).context("--token")?, tls)),
            (connected, None) => Ok(connected),
        }
    }
}

pub fn operator_token(secret: &Secret) -> String {
    secret.sign(OWN_SUBJECT, Role::Operator, Live.since_unix_epoch(), OWN_TOKEN_LIFETIME)
}

/// Whether a call or its answer may have been lost on the way. A broken connection has a source.
pub fn may_be_lost(status: &Status) -> bool {
    matches!(status.code(), Code::Unavailable | Code::Unknown | Code::Cancelled | Code::DeadlineExceeded)
        || std::error::Error::source(status).is_some()
}
