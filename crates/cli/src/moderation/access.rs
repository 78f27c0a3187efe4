//! `worldkeep kick`, `ban`, `unban`, `bans` and `revoke`.

use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use worldkeep_api::v1::{self, revoke_token_request::Tokens};

use super::Deed;
use crate::{history::time, output, remote::Remote};

#[derive(clap::Args)]
pub struct Kick {
    /// The player
    player: String,
    #[command(flatten)]
    deed: Deed,
}

impl Kick {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { player, deed } = self;
        let request = v1::KickRequest { player: player.clone(), reason: deed.reason.clone() };
        deed.remote
            .connect()
            .await?
            .admin()
            .kick(request)
            .await
            .with_context(|| format!("cannot kick {player}"))?;
        deed.report(json!({ "player": player }), &format!("Kicked {player}."))
    }
}

#[derive(clap::Args)]
pub struct Ban {
    /// The player, who need not have logged in yet
    player: String,
    /// For how long, such as 7days [default: for good]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    term: Option<Duration>,
    #[command(flatten)]
    deed: Deed,
}

impl Ban {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { player, term, deed } = self;
        let seconds = term.map(|term| term.as_secs());
        // To the API, 0 is for good.
        ensure!(seconds != Some(0), "--term must be at least 1s");
        let request = v1::BanRequest {
            player: player.clone(),
            reason: deed.reason.clone(),
            seconds: seconds.unwrap_or(0),
        };
        deed.remote
            .connect()
            .await?
            .admin()
            .ban(request)
            .await
            .with_context(|| format!("cannot ban {player}"))?;
        let term = term.map_or("good".to_owned(), |term| humantime::format_duration(term).to_string());
        deed.report(json!({ "player": player, "seconds": seconds }), &format!("Banned {player} for {term}."))
    }
}

#[derive(clap::Args)]
pub struct Unban {
    /// The player
    player: String,
    #[command(flatten)]
    deed: Deed,
}

impl Unban {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { player, deed } = self;
        let request = v1::UnbanRequest { player: player.clone(), reason: deed.reason.clone() };
        deed.remote.connect().await?.admin().unban(request).await.context("cannot lift the ban")?;
        deed.report(json!({ "player": player }), &format!("Lifted the ban of {player}."))
    }
}

#[derive(clap::Args)]
pub struct Bans {
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Bans {
    pub async fn run(self) -> anyhow::Result<()> {
        let (mut admin, mut bans) = (self.remote.connect().await?.admin(), Vec::<v1::PlayerBan>::new());
        loop {
            let after_player = bans.last().map(|ban| ban.player.clone()).unwrap_or_default();
            let page = admin.list_bans(v1::ListBansRequest { after_player }).await;
            let page = page.context("cannot list the bans")?.into_inner().bans;
            if page.is_empty() {
                break;
            }
            bans.extend(page);
        }
        let until = |ban: &v1::PlayerBan| Some(ban.until_unix_ms).filter(|&until| until != 0);
        if self.json {
            let fields = |ban: &v1::PlayerBan| {
                json!({
                    "player": ban.player,
                    "reason": ban.reason,
                    "operator": ban.operator,
                    "unix_ms": ban.unix_ms,
                    "until_unix_ms": until(ban),
                })
            };
            return output::report(&json!({ "bans": bans.iter().map(fields).collect::<Value>() }), true, &[]);
        }
        let cells = |ban: v1::PlayerBan| {
            let until = until(&ban).map_or("for good".to_owned(), time);
            [ban.player, time(ban.unix_ms), until, ban.operator, ban.reason]
        };
        output::print(output::table(
            ["BAN", "SINCE", "UNTIL", "BY", "REASON"],
            bans.into_iter().map(cells).collect(),
        ))
    }
}

#[derive(clap::Args)]
pub struct Revoke {
    /// The token to refuse
    #[arg(value_name = "TOKEN", required_unless_present = "subject", conflicts_with = "subject")]
    revoked: Option<String>,
    /// Refuse all tokens that were issued to this subject up to now
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    #[command(flatten)]
    deed: Deed,
}

impl Revoke {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { revoked, subject, deed } = self;
        let tokens = revoked.map(Tokens::Token).or(subject.clone().map(Tokens::Subject));
        let request = v1::RevokeTokenRequest { tokens, reason: deed.reason.clone() };
        deed.remote.connect().await?.admin().revoke_token(request).await.context("cannot revoke")?;
        let summary = match &subject {
            Some(subject) => format!("Revoked all tokens that {subject} has now."),
            None => "Revoked the token.".to_owned(),
        };
        deed.report(json!({ "subject": subject }), &summary)
    }
}
