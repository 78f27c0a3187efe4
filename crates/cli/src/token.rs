//! `worldkeep token`.

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use worldkeep_api::{names, v1};
use worldkeep_runtime::{Live, Platform, auth, logging::printable};

use crate::{output, remote::Remote};

const MAX_LIFETIME: Duration = Duration::from_secs(100 * 31_557_600);

#[derive(Clone, Copy, ValueEnum)]
enum Role {
    /// Acts as its subject
    Player,
    /// Acts for any player, watches any region, and makes and destroys items
    #[value(alias = "game_server")]
    GameServer,
    /// Edits and exports level objects, and watches any region
    Editor,
    /// Imports, audits, clears items and issues tokens
    Operator,
    /// Calls the internal services, and not the gateway. It needs the secret
    Service,
}

#[derive(clap::Args)]
pub struct Token {
    /// What the token may do
    #[arg(long, value_enum, ignore_case = true, default_value = "player")]
    role: Role,
    /// A player's id, or the name of a game server or person. Only a service's token needs none
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// How long the token is good for
    #[arg(long, value_name = "TIME", default_value = "1day", value_parser = humantime::parse_duration)]
    lifetime: Duration,
    #[command(flatten)]
    remote: Remote,
}

impl Token {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { role, subject, lifetime, remote } = self;
        ensure!(
            (Duration::from_secs(1)..=MAX_LIFETIME).contains(&lifetime),
            "--lifetime must be 1s to 100years"
        );
        let subject = subject.or_else(|| matches!(role, Role::Service).then(|| "service".to_owned()));
        let subject = subject.context("--subject is missing: name the player, game server or person")?;
        match role {
            Role::Player => names::check_player(&subject)?,
            _ => names::check_text("--subject", &subject)?,
        }
        let (signed, asked) = match role {
            Role::Player => (auth::Role::Player, v1::Role::Player),
            Role::GameServer => (auth::Role::GameServer, v1::Role::GameServer),
            Role::Editor => (auth::Role::Editor, v1::Role::Editor),
            Role::Operator => (auth::Role::Operator, v1::Role::Operator),
            Role::Service => (auth::Role::Service, v1::Role::Unspecified),
        };
        if let Some(secret) = remote.secret()? {
            return output::print(secret.sign(&subject, signed, Live.since_unix_epoch(), lifetime));
        }
        ensure!(signed != auth::Role::Service, "a service's token needs the secret: give --secret-file");
        let client =
            remote.connect().await.context("there is no secret to sign with, and no cluster to ask")?;
        let request =
            v1::IssueTokenRequest { subject, role: asked.into(), lifetime_seconds: lifetime.as_secs() };
        let issued = client.admin().issue_token(request).await.context("cannot get a token")?;
        output::print(printable(&issued.into_inner().token))
    }
}
