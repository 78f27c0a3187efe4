//! `worldkeep gateway`, `shard`, `power` and `persistence`, and the parts of them that `dev` puts together.

use std::{net::SocketAddr, pin::pin, time::Duration};

use anyhow::{Context, anyhow, ensure};
use futures::future::join_all;
use tokio::{net::TcpListener, task::JoinSet, time};
use tonic::service::Routes;
use worldkeep_api::{INTERNAL_DESCRIPTORS, PUBLIC_DESCRIPTORS};
use worldkeep_persistence::{Database, OpenError};
use worldkeep_runtime::{Host, Live, auth::Secret, bulletin::Bulletin, check_address, grpc, serve, shutdown};
use worldkeep_web::AllowedOrigin;

use crate::{import::map_name, output, secret::SecretArgs};

pub const GATEWAY_ADDRESS: &str = "127.0.0.1:7400";
const PERSISTENCE_ADDRESS: &str = "127.0.0.1:7401";
pub const ANY_PORT: &str = "127.0.0.1:0";
/// How long a shard may take to commit what is pending. Nothing that was acknowledged depends on it.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
/// How long it may take before that to hand its regions over.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);
const DATABASE_RETRY_INTERVAL: Duration = Duration::from_millis(500);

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
    redis: Redis,
    #[command(flatten)]
    secret: SecretArgs,
}

#[derive(clap::Args)]
pub struct PlayerLimits {
    /// Multiplies how many actions of each kind a player may send in a second
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = positive)]
    rate_scale: f32,
    /// How fast a player may say that they move, in metres a second
    #[arg(long, value_name = "SPEED", default_value_t = 30.0, value_parser = positive)]
    max_speed: f32,
    /// How often a player may log in, on all gateways that share a Redis
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    logins_per_minute: u32,
}

#[derive(clap::Args)]
pub struct Browsers {
    /// A site whose pages may call the gateway, such as https://play.example.com, or * for any. Repeat for more
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    allow_origin: Vec<AllowedOrigin>,
}

#[derive(clap::Args)]
pub struct Redis {
    /// Share news, presence and login limits through redis://[USER:PASSWORD@]HOST[:PORT] [default: none]
    // Not checked by clap, whose errors would repeat the password.
    #[arg(long, value_name = "URL")]
    redis_url: Option<String>,
}

impl Redis {
    pub fn bulletin(&self) -> anyhow::Result<Bulletin> {
        self.redis_url
            .as_deref()
            .map_or_else(|| Ok(Bulletin::local()), Bulletin::redis)
            .context("--redis-url")
    }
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
    secret: SecretArgs,
}

#[derive(clap::Args)]
pub struct Power {
    #[command(flatten)]
    member: Member,
    #[command(flatten)]
    secret: SecretArgs,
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
    periods: Periods,
    #[command(flatten)]
    redis: Redis,
    #[command(flatten)]
    secret: SecretArgs,
}

#[derive(clap::Args)]
pub struct Periods {
    /// How long a silent shard keeps its regions
    #[arg(long, value_name = "TIME", default_value = "3s", value_parser = humantime::parse_duration)]
    lease_period: Duration,
    /// How long the ledger keeps each action for audits [default: for ever]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    ledger_retention: Option<Duration>,
    /// How many instances the cluster may have at once
    #[arg(long, value_name = "N", default_value_t = worldkeep_persistence::DEFAULT_MAX_INSTANCES)]
    max_instances: u32,
}

impl Gateway {
    pub async fn run(self) -> anyhow::Result<()> {
        Services::run(self.secret.required()?, async |services| {
            services.bulletin = self.redis.bulletin()?;
            let port = Port::bind(&self.listen).await?;
            ready(services.gateway(port, self.persistence, &self.limits, &self.browsers, false))
        })
        .await
    }
}

impl Member {
    async fn bind(&self) -> anyhow::Result<Port> {
        let port = Port::bind(&self.listen).await?;
        ensure!(
            self.advertise.is_some() || !port.address.ip().is_unspecified(),
            "a service that listens on {} needs --advertise, the address by which others reach it",
            self.listen
        );
        Ok(port)
    }
}

impl Shard {
    pub async fn run(self) -> anyhow::Result<()> {
        Services::run(self.secret.required()?, async |services| {
            let port = self.member.bind().await?;
            services.drains = true;
            ready(services.shard(port, self.member.persistence, self.member.advertise, self.map))
        })
        .await
    }
}

impl Power {
    pub async fn run(self) -> anyhow::Result<()> {
        Services::run(self.secret.required()?, async |services| {
            let port = self.member.bind().await?;
            ready(services.power(port, self.member.persistence, self.member.advertise))
        })
        .await
    }
}

impl Persistence {
    pub async fn run(self) -> anyhow::Result<()> {
        Services::run(self.secret.required()?, async |services| {
            services.bulletin = self.redis.bulletin()?;
            let port = Port::bind(&self.listen).await?;
            let database = services.wait_for_database(&self.database_url).await?;
            ready(services.persistence(port, database, &self.periods, false).await?)
        })
        .await
    }
}

pub fn ready(address: SocketAddr) -> anyhow::Result<()> {
    output::print(format_args!("ready on {address}"))
}

/// A port that is listened on.
pub struct Port {
    listener: TcpListener,
    address: SocketAddr,
}

impl Port {
    pub async fn bind(address: &str) -> anyhow::Result<Self> {
        let listener =
            TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        Ok(Self { address: listener.local_addr()?, listener })
    }
}

/// The services of this process. Each method that starts one returns where it listens.
pub struct Services {
    pub host: Host,
    pub secret: Secret,
    pub bulletin: Bulletin,
    servers: JoinSet<anyhow::Error>,
    shards: Vec<worldkeep_shard::Handle>,
    /// Whether other shards outlive this process, to take its regions when it is asked to stop.
    drains: bool,
}

impl Services {
    /// Serves what `start` starts, until a signal or a failure.
    pub async fn run(
        secret: Secret,
        start: impl AsyncFnOnce(&mut Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut services = Self {
            host: Host::new(Live),
            secret,
            bulletin: Bulletin::local(),
            servers: JoinSet::new(),
            shards: Vec::new(),
            drains: false,
        };
        let signal = pin!(shutdown::requested()?);
        let serving = async {
            start(&mut services).await?;
            Err(services.servers.join_next().await.context("no service was started")??)
        };
        let outcome = tokio::select! {
            outcome = serving => outcome,
            () = signal => Ok(()),
        };
        // The servers go on meanwhile: the shards need persistence, and owe replies.
        let second_signal = shutdown::requested()?;
        tokio::select! {
            biased;
            has_left = services.stop_shards(services.drains && outcome.is_ok()) => if !has_left {
                tracing::warn!("stopping without giving up the lease, which will expire");
            },
            () = second_signal => tracing::warn!("stopping at a second signal; the lease will expire"),
        }
        outcome
    }

    /// Whether all gave up their leases in time.
    async fn stop_shards(&self, drain: bool) -> bool {
        if drain {
            tracing::info!("draining before it stops; another signal ends it at once");
            let stopped = join_all(self.shards.iter().map(|shard| shard.stop()));
            time::timeout(DRAIN_TIMEOUT + STOP_TIMEOUT, stopped).await.is_ok()
        } else {
            time::timeout(STOP_TIMEOUT, join_all(self.shards.iter().map(|shard| shard.halt()))).await.is_ok()
        }
    }

    pub fn gateway(
        &mut self,
        port: Port,
        persistence: String,
        limits: &PlayerLimits,
        browsers: &Browsers,
        trust_loopback: bool,
    ) -> SocketAddr {
        let &PlayerLimits { rate_scale, max_speed, logins_per_minute } = limits;
        let (secret, bulletin) = (self.secret.clone(), self.bulletin.clone());
        let config = worldkeep_gateway::Config {
            secret,
            persistence,
            trust_loopback,
            rate_scale,
            max_speed,
            logins_per_minute,
            bulletin,
        };
        let routes = worldkeep_gateway::start(self.host.clone(), config);
        let (Port { listener, address }, origins) = (port, browsers.allow_origin.clone());
        self.servers.spawn(async move {
            match grpc(routes, PUBLIC_DESCRIPTORS, &worldkeep_gateway::SERVICE_NAMES).await {
                Ok(grpc) => match worldkeep_web::serve(listener, grpc, origins).await {},
                Err(error) => anyhow!(error).context(format!("cannot serve {address}")),
            }
        });
        address
    }

    pub fn shard(
        &mut self,
        port: Port,
        persistence: String,
        advertise: Option<String>,
        map: Option<String>,
    ) -> SocketAddr {
        let advertise = advertise.unwrap_or_else(|| port.address.to_string());
        let config = worldkeep_shard::Config { secret: self.secret.clone(), persistence, advertise, map };
        let (routes, handle) = worldkeep_shard::start(self.host.clone(), config);
        self.shards.push(handle);
        self.serve(port, routes, INTERNAL_DESCRIPTORS, &[worldkeep_shard::SERVICE_NAME])
    }

    pub fn power(&mut self, port: Port, persistence: String, advertise: Option<String>) -> SocketAddr {
        let advertise = advertise.unwrap_or_else(|| port.address.to_string());
        let config = worldkeep_power::Config { secret: self.secret.clone(), persistence, advertise };
        let routes = worldkeep_power::start(self.host.clone(), config);
        self.serve(port, routes, INTERNAL_DESCRIPTORS, &[worldkeep_power::SERVICE_NAME])
    }

    pub async fn persistence(
        &mut self,
        port: Port,
        database: Database,
        periods: &Periods,
        sole_cluster: bool,
    ) -> anyhow::Result<SocketAddr> {
        let &Periods { lease_period, ledger_retention, max_instances } = periods;
        let (secret, bulletin) = (self.secret.clone(), self.bulletin.clone());
        let config = worldkeep_persistence::Config {
            secret,
            lease_period,
            ledger_retention,
            sole_cluster,
            bulletin,
            max_instances,
        };
        let routes = worldkeep_persistence::start(self.host.clone(), database, config).await?;
        Ok(self.serve(port, routes, INTERNAL_DESCRIPTORS, &[worldkeep_persistence::SERVICE_NAME]))
    }

    /// Waits while a database server is away. A fault that waiting cannot mend is an error.
    pub async fn wait_for_database(&self, url: &str) -> anyhow::Result<Database> {
        let mut logged = String::new();
        loop {
            match Database::open(url, &self.host).await {
                Err(error @ OpenError::Unreachable { .. }) if !url.starts_with("sqlite:") => {
                    if std::mem::replace(&mut logged, error.to_string()) != logged {
                        tracing::warn!("waiting for the database: {error}");
                    }
                }
                opened => return opened.context("cannot open the database"),
            }
            time::sleep(DATABASE_RETRY_INTERVAL).await;
        }
    }

    fn serve(
        &mut self,
        port: Port,
        routes: Routes,
        descriptors: &'static [u8],
        names: &'static [&str],
    ) -> SocketAddr {
        let Port { listener, address } = port;
        self.servers.spawn(async move {
            let ended = serve(listener, routes, descriptors, names).await;
            ended
                .map_or_else(|error| anyhow!(error), |()| anyhow!("the port closed"))
                .context(format!("cannot serve {address}"))
        });
        address
    }
}

fn address(text: &str) -> Result<String, String> {
    check_address(text).map(|()| text.to_owned())
}

fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f32| number.is_finite() && *number > 0.0)
        .ok_or("must be a number above 0")
}
