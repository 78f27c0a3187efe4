//! `worldkeep dev`: every service in one process, over real gRPC.

pub mod folder;
mod residents;

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, ensure};
use tokio::time;
use tonic::Code;
use worldkeep_api::{internal, routes::RouteTable};
use worldkeep_client::Client;
use worldkeep_persistence::Database;
use worldkeep_runtime::{
    peers::{self, PersistenceClient},
    tls::CLUSTER_NAME,
};

use self::folder::Folder;
use crate::{
    content::ContentArgs,
    import::{Upload, map_name, name_of},
    output, remote,
    secret::DatabasePassword,
    services::{
        self, ANY_PORT, Browsers, GATEWAY_ADDRESS, LoginService, Periods, PlayerLimits, Port, Redis,
        Security, SecurityArgs, Services,
    },
};

const DEMO_NAME: &str = "demo";
const POLL_INTERVAL: Duration = Duration::from_millis(25);

#[derive(clap::Args)]
pub struct Dev {
    /// A map folder or world pack to import. Without it, a new world is the demo island
    #[arg(long, value_name = "DIR")]
    map: Option<PathBuf>,
    #[command(flatten)]
    content: ContentArgs,
    /// The imported map's name [default: the folder's name]
    #[arg(long, value_parser = map_name)]
    name: Option<String>,
    /// Take the imported objects and buildables even if the map's were edited, and lose those edits
    #[arg(long)]
    replace_objects: bool,
    /// Where the world and its secret are kept
    #[arg(long, value_name = "DIR", default_value = "worldkeep-data")]
    data_dir: PathBuf,
    /// Where clients connect. Those on loopback need no token
    #[arg(long, value_name = "ADDR", default_value = GATEWAY_ADDRESS)]
    listen: String,
    /// How many shards share the map
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=64))]
    shards: u8,
    /// How many bots live in the world, so that the console has something to show
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u16).range(..=5000))]
    bots: u16,
    /// Keep the world here, such as postgres://USER@HOST/DATABASE [default: SQLite in the data folder]
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
    #[command(flatten)]
    password: DatabasePassword,
    #[command(flatten)]
    redis: Redis,
    #[command(flatten)]
    limits: PlayerLimits,
    #[command(flatten)]
    browsers: Browsers,
    #[command(flatten)]
    periods: Periods,
    #[command(flatten)]
    login_service: LoginService,
    #[command(flatten)]
    security: SecurityArgs,
}

impl AsRef<SecurityArgs> for Dev {
    fn as_ref(&self) -> &SecurityArgs {
        &self.security
    }
}

impl Dev {
    pub async fn run(self) -> anyhow::Result<()> {
        // What is most likely to be wrong comes first, before anything is written.
        let upload = self.load_map()?;
        let given_secret = self.security.secret.optional()?;
        let folder = Folder::lock(&self.data_dir)?;
        let security = self.security.load_with(given_secret.map_or_else(|| folder.secret(), Ok)?)?;
        let bulletin = self.redis.bulletin(&security)?;
        let port = security.bind(&self.listen).await?;
        Services::run(&security, async |services| {
            services.bulletin = bulletin;
            self.start(services, &security, port, &folder, upload).await
        })
        .await
    }

    /// The map that the flags describe: a folder, or the demo with more content.
    fn load_map(&self) -> anyhow::Result<Option<Upload>> {
        let ContentArgs { assets, server_config, pack, .. } = &self.content;
        match &self.map {
            Some(dir) => {
                Upload::new(self.name.clone().unwrap_or_else(|| name_of(dir)), &self.content.load(dir)?)
                    .map(Some)
            }
            None if assets.is_empty()
                && server_config.is_none()
                && pack.is_none()
                && !self.replace_objects =>
            {
                Ok(None)
            }
            None => self.load_demo().map(Some),
        }
    }

    fn load_demo(&self) -> anyhow::Result<Upload> {
        Upload::new(self.name.clone().unwrap_or_else(|| DEMO_NAME.to_owned()), &self.content.load_demo()?)
    }

    /// What to import into a world that has these `maps`. The demo never displaces or joins another map.
    fn choose_upload(&self, loaded: Option<Upload>, maps: &[String]) -> anyhow::Result<Option<Upload>> {
        let is_the_demo = self.name.as_ref().is_none_or(|name| name == DEMO_NAME)
            && maps.iter().any(|map| map == DEMO_NAME);
        match loaded {
            None if maps.is_empty() => self.load_demo().map(Some),
            Some(_) if self.map.is_none() && !maps.is_empty() && !is_the_demo => {
                let advice =
                    "--assets, --server-config, --pack and --replace-objects need --map outside the demo";
                output::remark("warning", advice);
                Ok(None)
            }
            loaded => Ok(loaded),
        }
    }

    async fn start(
        &self,
        services: &mut Services,
        security: &Security,
        port: Port,
        folder: &Folder,
        upload: Option<Upload>,
    ) -> anyhow::Result<()> {
        let jwks = self.login_service.keys(security)?;
        let url =
            self.password.add_to(&self.database_url.clone().map_or_else(|| folder.database_url(), Ok)?)?;
        let database = Database::open(&url, &services.host).await.context("cannot open the database")?;
        let sole_cluster = self.database_url.is_none();
        let persistence =
            services.persistence(security.bind(ANY_PORT).await?, database, &self.periods, sole_cluster);
        let persistence = persistence.await?.to_string();
        let mut store = peers::persistence(&services.host, &services.secret, &persistence);
        let address = services.gateway(port, persistence.clone(), &self.limits, &self.browsers, jwks, true);
        let token = remote::operator_token(&services.secret);
        let ca = self.security.tls_ca.as_deref();
        let tls = ca.map(remote::trusting).transpose()?.map(|tls| tls.named(CLUSTER_NAME));
        let operator =
            Client::connect_with(&reachable(address).to_string(), tls.as_ref()).await?.with_token(&token)?;

        let known = map_names(routes(&mut store).await?);
        let imported = match self.choose_upload(upload, &known)? {
            Some(upload) => Some(upload.send(&operator, self.replace_objects).await?.name),
            None => None,
        };
        let mut shards = Vec::new();
        for _ in 0..self.shards {
            shards.push(
                services.shard(security.bind(ANY_PORT).await?, persistence.clone(), None, None).to_string(),
            );
        }
        services.power(security.bind(ANY_PORT).await?, persistence, None);
        let maps = served_maps(&mut store, &operator, &shards).await?;
        if let Some(map) = imported.as_ref().or(maps.first()).filter(|_| self.bots > 0) {
            residents::start(services, operator, reachable(address), tls, map, self.bots)?;
        }
        services::ready(address)?;
        output::print(next_steps(reachable(address), ca, &maps, imported.as_ref()))
    }
}

async fn routes(store: &mut PersistenceClient) -> anyhow::Result<RouteTable> {
    let response =
        store.get_routes(internal::GetRoutesRequest::default()).await.context("cannot read the routes")?;
    Ok(response.into_inner().routes.unwrap_or_default().into())
}

fn map_names(table: RouteTable) -> Vec<String> {
    table.worlds().map(|map| map.name.clone()).collect()
}

/// The maps' names, once all `shards` have joined and every region has shown its loot through the gateway.
async fn served_maps(
    store: &mut PersistenceClient,
    operator: &Client,
    shards: &[String],
) -> anyhow::Result<Vec<String>> {
    let table = loop {
        let table = routes(store).await?;
        if shards.iter().all(|ours| table.shards.values().any(|joined| joined == ours)) {
            break table;
        }
        time::sleep(POLL_INTERVAL).await;
    };
    let maps = map_names(table);
    for map in &maps {
        while let Err(status) = worldkeep_bots::survey(operator.world(), map).await {
            // The gateway may not have heard of the map yet.
            ensure!(
                matches!(status.code(), Code::Unavailable | Code::NotFound),
                "cannot serve {map}: {}",
                status.message()
            );
            time::sleep(POLL_INTERVAL).await;
        }
    }
    Ok(maps)
}

/// Where this machine reaches a port that listens on `address`.
fn reachable(address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => address,
        SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, address.port()).into(),
    }
}

fn next_steps(address: SocketAddr, ca: Option<&Path>, maps: &[String], imported: Option<&String>) -> String {
    let mut addr =
        if address.to_string() == GATEWAY_ADDRESS { String::new() } else { format!(" --addr {address}") };
    let (scheme, security) = match ca.map(Path::display) {
        Some(ca) => {
            addr += &format!(" --tls-ca {ca}");
            ("https", format!("-cacert {ca}"))
        }
        None => ("http", "-plaintext".to_owned()),
    };
    let (mut serving, mut field, mut flag) =
        (format!("Serving {}.", maps.join(", ")), String::new(), String::new());
    if let [first, _, ..] = maps {
        let map = imported.unwrap_or(first);
        serving += " Requests must name one of them; another --data-dir starts a world apart.";
        (field, flag) = (format!(r#", "map": "{map}""#), format!(" --map {map}"));
    }
    if !address.ip().is_loopback() {
        serving += " Calls to this address need a token: see `worldkeep token --help`.";
    }
    format!(
        r#"
Console: {scheme}://{address}/

{serving} Try:

  grpcurl {security} -d '{{"player": "ann"{field}}}' {address} worldkeep.v1.WorldService/Login
  grpcurl {security} -d '{{"player": "ann"}}' {address} worldkeep.v1.WorldService/Look
  worldkeep bots{addr}{flag} --players 50 --duration 10s --record bots.jsonl
  worldkeep audit{addr} --record bots.jsonl
  worldkeep init my-world
"#
    )
}
