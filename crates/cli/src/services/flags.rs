//! Groups of flags that a service shares with `dev`.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use worldkeep_runtime::bulletin::{Bulletin, RedisAccess};
use worldkeep_web::AllowedOrigin;

use super::Security;
use crate::secret;

#[derive(clap::Args)]
pub struct PlayerLimits {
    /// Multiplies how many actions of each kind a player may send in a second
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = positive)]
    pub rate_scale: f32,
    /// How fast a player may say that they move, in metres a second
    #[arg(long, value_name = "SPEED", default_value_t = 30.0, value_parser = positive)]
    pub max_speed: f32,
    /// How often a player may log in, on all gateways that share a Redis
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    pub logins_per_minute: u32,
}

#[derive(clap::Args)]
pub struct Browsers {
    /// A site whose pages may call the gateway, such as https://play.example.com, or * for any. Repeat for more
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    pub allow_origin: Vec<AllowedOrigin>,
}

#[derive(clap::Args)]
pub struct Redis {
    /// Share news, presence and login limits through redis[s]://[USER:PASSWORD@]HOST[:PORT] [default: none]
    // Not checked by clap, whose errors would repeat the password.
    #[arg(long, value_name = "URL")]
    redis_url: Option<String>,
    /// A file that holds Redis's password
    #[arg(long, value_name = "FILE")]
    redis_password_file: Option<PathBuf>,
}

impl Redis {
    pub fn bulletin(&self, security: &Security) -> anyhow::Result<Bulletin> {
        let Some(url) = &self.redis_url else { return Ok(Bulletin::local()) };
        let password = self.redis_password_file.as_deref().map(secret::password).transpose()?;
        let access = RedisAccess { password, authority: security.authority.clone() };
        Bulletin::redis_with(url, &access).context("--redis-url")
    }
}

#[derive(clap::Args)]
pub struct Periods {
    /// How long a silent shard keeps its regions
    #[arg(long, value_name = "TIME", default_value = "3s", value_parser = humantime::parse_duration)]
    pub lease_period: Duration,
    /// How long the ledger keeps each action for audits [default: for ever]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub ledger_retention: Option<Duration>,
    /// How many instances the cluster may have at once
    #[arg(long, value_name = "N", default_value_t = worldkeep_persistence::DEFAULT_MAX_INSTANCES)]
    pub max_instances: u32,
}

fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f32| number.is_finite() && *number > 0.0)
        .ok_or("must be a number above 0")
}
