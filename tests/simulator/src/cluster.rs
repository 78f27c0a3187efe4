//! Gateways, shards and persistence on simulated machines, over one database that survives them all.

use std::time::Duration;

use worldkeep_api::{content, v1};
use worldkeep_client::Client;
use worldkeep_persistence::Database;
use worldkeep_runtime::{
    Transport,
    auth::{Role, Secret},
};

use crate::{island, network::Network};

const PERSISTENCE: &str = "persistence";
const TOKEN_LIFETIME: Duration = Duration::from_secs(86_400);

#[derive(Clone)]
pub struct Cluster {
    pub(crate) network: Network,
    database: Database,
    secret: Secret,
}

impl Cluster {
    pub const GATEWAYS: [&str; 2] = ["gateway-1", "gateway-2"];
    pub const SERVICES: [&str; 6] = [PERSISTENCE, "shard-1", "shard-2", "shard-3", "gateway-1", "gateway-2"];

    /// A running cluster that has the island.
    pub async fn new(seed: u64) -> Self {
        let network = Network::new(seed);
        let database = Database::open("sqlite::memory:", &network.boot("database")).await.unwrap();
        let cluster = Self { network, database, secret: Secret::new(&[7; 32]).unwrap() };
        for name in Self::SERVICES {
            cluster.start(name).await;
        }
        let chunk = content::encode(&island::content());
        let piece = v1::ImportMapRequest {
            name: "island".into(),
            total_bytes: chunk.len() as u64,
            chunk: chunk.into(),
        };
        let operator = cluster.client("operator", Role::Operator, Self::GATEWAYS[0]);
        operator.admin().import_map(tokio_stream::once(piece)).await.unwrap();
        cluster
    }

    pub async fn start(&self, name: &str) {
        let (host, secret, persistence) =
            (self.network.boot(name), self.secret.clone(), PERSISTENCE.to_owned());
        let routes = if name == PERSISTENCE {
            let config = worldkeep_persistence::Config::new(secret);
            worldkeep_persistence::start(host, self.database.clone(), config).await.unwrap()
        } else if Self::GATEWAYS.contains(&name) {
            let config = worldkeep_gateway::Config {
                secret,
                persistence,
                trust_loopback: false,
                rate_scale: f32::INFINITY,
                max_speed: 30.0,
            };
            worldkeep_gateway::start(host, config)
        } else {
            worldkeep_shard::start(
                host,
                worldkeep_shard::Config { secret, persistence, advertise: name.into(), map: None },
            )
            .0
        };
        self.network.listen(name, routes);
    }

    pub fn kill(&self, name: &str) {
        self.network.kill(name);
    }

    /// A client on a machine of its own, named for its subject.
    pub fn client(&self, subject: &str, role: Role, gateway: &str) -> Client<Transport> {
        let host = self.network.boot(subject);
        let token = self.secret.sign(subject, role, host.since_unix_epoch(), TOKEN_LIFETIME);
        Client::new(host.connect(gateway)).with_token(&token).unwrap()
    }
}
