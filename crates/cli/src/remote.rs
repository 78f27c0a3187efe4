//! The flags of commands that talk to a cluster.

use std::time::Duration;

use anyhow::Context;
use tonic::{Code, Status};
use worldkeep_client::Client;
use worldkeep_runtime::{
    Live, Platform,
    auth::{Role, Secret},
};

use crate::{secret::SecretArgs, services::GATEWAY_ADDRESS};

const OWN_SUBJECT: &str = "worldkeep";
const OWN_TOKEN_LIFETIME: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct Remote {
    /// The gateway
    #[arg(long, default_value = GATEWAY_ADDRESS)]
    pub addr: String,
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
        let token = self.secret()?.as_ref().map(operator_token).or_else(|| self.token.clone());
        connect(&self.addr, token.as_deref()).await
    }
}

pub async fn connect(address: &str, token: Option<&str>) -> anyhow::Result<Client> {
    let client = Client::connect(address).await?;
    match token {
        Some(token) => client.with_token(token).context("--token"),
        None => Ok(client),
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
