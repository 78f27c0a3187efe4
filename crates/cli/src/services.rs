//! `worldkeep gateway`, `shard`, `power` and `persistence`, and the parts of them that `dev` puts together.

mod flags;
mod running;
mod security;

use std::net::SocketAddr;

use anyhow::ensure;
use worldkeep_runtime::check_address;

use self::security::PublicCertificate;
pub use self::{
    flags::{Browsers, Periods, PlayerLimits, Redis},
    running::Services,
    security::{LoginService, Port, Security, SecurityArgs},
};
use crate::{import::map_name, output, secret::DatabasePassword};

pub const GATEWAY_ADDRESS: &str = "127.0.0.1:7400";
const PERSISTENCE_ADDRESS: &str = "127.0.0.1:7401";
pub const ANY_PORT: &str = "127.0.0.1:0";

#[derive(clap::Args)]
pub struct Gateway {
    /// Where clients connect
    #[arg(long, value_name = "ADDR", default_value = GATEWAY_ADDRESS)]
    listen: String,
    /// Where the persistence service listens. Separate replicas with commas
    #[arg(long, value_name = "ADDRS", default_value = PERSISTENCE_ADDRESS, value_parser = address)]
    persistence: String,
    #[command(flatten)]
    limits: PlayerLimits,
    #[command(flatten)]
    browsers: Browsers,
    #[command(flatten)]
    login_service: LoginService,
    #[command(flatten)]
    public: PublicCertificate,
    #[command(flatten)]
    redis: Redis,
    #[command(flatten)]
    security: SecurityArgs,
}

// The flags of a service that others find through persistence.
#[derive(clap::Args)]
struct Member {
    /// Where other services connect. Port 0 is any free one
    #[arg(long, value_name = "ADDR", default_value = ANY_PORT)]
    listen: String,
    /// The address by which they reach this one [default: where it listens]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    advertise: Option<String>,
    /// Where the persistence service listens. Separate replicas with commas
    #[arg(long, value_name = "ADDRS", default_value = PERSISTENCE_ADDRESS, value_parser = address)]
    persistence: String,
}

#[derive(clap::Args)]
pub struct Shard {
    #[command(flatten)]
    member: Member,
    /// Serve only this map [default: every map that has no shards of its own]
    #[arg(long, value_name = "NAME", value_parser = map_name)]
    map: Option<String>,
    #[command(flatten)]
    security: SecurityArgs,
}

#[derive(clap::Args)]
pub struct Power {
    #[command(flatten)]
    member: Member,
    #[command(flatten)]
    security: SecurityArgs,
}

#[derive(clap::Args)]
pub struct Persistence {
    /// Where the other services connect
    #[arg(long, value_name = "ADDR", default_value = PERSISTENCE_ADDRESS)]
    listen: String,
    /// postgres://USER:PASSWORD@HOST/DATABASE, or sqlite://PATH
    #[arg(long, value_name = "URL")]
    database_url: String,
    #[command(flatten)]
    password: DatabasePassword,
    #[command(flatten)]
    periods: Periods,
    #[command(flatten)]
    redis: Redis,
    #[command(flatten)]
    security: SecurityArgs,
}

impl AsRef<SecurityArgs> for Gateway {
    fn as_ref(&self) -> &SecurityArgs {
        &self.security
    }
}

impl Gateway {
    pub async fn run(self) -> anyhow::Result<()> {
        let security = self.security.load()?;
        Services::run(&security, async |services| {
            services.bulletin = self.redis.bulletin(&security)?;
            let port = self.public.bind(&security, &self.listen).await?;
            let jwks = self.login_service.keys(&security)?;
            ready(services.gateway(port, self.persistence, &self.limits, &self.browsers, jwks, false))
        })
        .await
    }
}

impl Member {
    async fn bind(&self, security: &Security) -> anyhow::Result<Port> {
        let port = security.bind(&self.listen).await?;
        ensure!(
            self.advertise.is_some() || !port.address.ip().is_unspecified(),
            "a service that listens on {} needs --advertise, the address by which others reach it",
            self.listen
        );
        Ok(port)
    }
}

impl AsRef<SecurityArgs> for Shard {
    fn as_ref(&self) -> &SecurityArgs {
        &self.security
    }
}

impl Shard {
    pub async fn run(self) -> anyhow::Result<()> {
        let security = self.security.load()?;
        Services::run(&security, async |services| {
            let port = self.member.bind(&security).await?;
            services.drains = true;
            ready(services.shard(port, self.member.persistence, self.member.advertise, self.map))
        })
        .await
    }
}

impl AsRef<SecurityArgs> for Power {
    fn as_ref(&self) -> &SecurityArgs {
        &self.security
    }
}

impl Power {
    pub async fn run(self) -> anyhow::Result<()> {
        let security = self.security.load()?;
        Services::run(&security, async |services| {
            let port = self.member.bind(&security).await?;
            ready(services.power(port, self.member.persistence, self.member.advertise))
        })
        .await
    }
}

impl AsRef<SecurityArgs> for Persistence {
    fn as_ref(&self) -> &SecurityArgs {
        &self.security
    }
}

impl Persistence {
    pub async fn run(self) -> anyhow::Result<()> {
        let security = self.security.load()?;
        Services::run(&security, async |services| {
            services.bulletin = self.redis.bulletin(&security)?;
            let port = security.bind(&self.listen).await?;
            let database = services.wait_for_database(&self.password.add_to(&self.database_url)?).await?;
            ready(services.persistence(port, database, &self.periods, false).await?)
        })
        .await
    }
}

pub fn ready(address: SocketAddr) -> anyhow::Result<()> {
    output::print(format_args!("ready on {address}"))
}

fn address(text: &str) -> Result<String, String> {
    check_address(text).map(|()| text.to_owned())
}
