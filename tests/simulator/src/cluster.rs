//! The production services on simulated machines, over one database that survives them all.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock, Mutex},
    time::Duration,
};

use bytes::{BufMut, Bytes};
use http_body_util::BodyExt;
use prost::Message;
use tokio::time::sleep;
use tonic::{body::Body, service::Routes};
use tower::util::MapResponseLayer;
use worldkeep_api::{content, internal, v1};
use worldkeep_client::Client;
use worldkeep_runtime::{
    Host, Transport,
    auth::{Role, Secret},
    bulletin::Bulletin,
};

use crate::{Plan, island, model::Model, network::Network, simulate, store::Store};

const PERSISTENCE: [&str; 2] = ["persistence-1", "persistence-2"];
const POWER: [&str; 2] = ["power-1", "power-2"];
const TOKEN_LIFETIME: Duration = Duration::from_secs(86_400);
const RESTART_DELAY: Duration = Duration::from_millis(100);

/// A database that has the island, made once by a real import.
static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let import = async {
        let cluster = Cluster::stopped(Plan::new(0), None);
        PERSISTENCE.into_iter().chain([Cluster::GATEWAYS[0]]).for_each(|name| cluster.start(name));
        sleep(Duration::from_secs(1)).await;
        let chunk = Bytes::from(content::encode(&island::content()));
        let piece = v1::ImportMapRequest {
            name: island::NAME.into(),
            total_bytes: chunk.len() as u64,
            chunk,
            replace_objects: false,
        };
        let operator = cluster.client("operator", Role::Operator, Cluster::GATEWAYS[0]);
        operator.admin().import_map(tokio_stream::once(piece)).await.unwrap();
        cluster.kill_all();
        sleep(RESTART_DELAY).await;
        cluster.store.image()
    };
    std::thread::spawn(|| simulate(import)).join().unwrap()
});

#[derive(Clone)]
pub struct Cluster {
    pub(crate) plan: Arc<Plan>,
    pub(crate) network: Network,
    pub(crate) store: Store,
    pub(crate) model: Model,
    secret: Secret,
    shards: Arc<Mutex<BTreeMap<&'static str, worldkeep_shard::Handle>>>,
}

impl Cluster {
    pub const GATEWAYS: [&str; 2] = ["gateway-1", "gateway-2"];
    /// The plan says how many start. Others may join.
    pub(crate) const SHARDS: [&str; 4] = ["shard-1", "shard-2", "shard-3", "shard-4"];

    /// A cluster that has the island, and is starting.
    pub fn new(plan: Plan) -> Self {
        let cluster = Self::stopped(plan, Some(&IMAGE));
        cluster.start_all();
        cluster
    }

    fn stopped(plan: Plan, image: Option<&[u8]>) -> Self {
        let (network, model) = (Network::new(plan.seed), Model::default());
        let store = Store::new(&network, &model, image);
        let secret = Secret::new(&[7; 32]).unwrap();
        Self { plan: Arc::new(plan), network, store, model, secret, shards: Arc::default() }
    }

    /// The machines that the plan starts.
    pub(crate) fn services(&self) -> Vec<&'static str> {
        [&PERSISTENCE, &Self::SHARDS[..self.plan.shards], &Self::GATEWAYS, &POWER[..self.plan.power_replicas]]
            .concat()
    }

    pub fn start_all(&self) {
        self.services().into_iter().for_each(|name| self.start(name));
    }

    pub fn kill_all(&self) {
        self.network.kill_all();
        self.shards.lock().unwrap().clear();
    }

    /// Does nothing if it runs. No machine hears another's bulletin, as if Redis were down.
    pub(crate) fn start(&self, name: &'static str) {
        if self.network.is_on(name) {
            return;
        }
        let (host, secret, persistence) =
            (self.network.boot(name), self.secret.clone(), PERSISTENCE.join(","));
        let advertise = name.to_owned();
        let routes = if PERSISTENCE.contains(&name) {
            return host.spawn(self.clone().start_persistence(host.clone(), name));
        } else if POWER.contains(&name) {
            worldkeep_power::start(host, worldkeep_power::Config { secret, persistence, advertise })
        } else if Self::SHARDS.contains(&name) {
            let config = worldkeep_shard::Config { secret, persistence, advertise, map: None };
            let (routes, handle) = worldkeep_shard::start(host, config);
            self.shards.lock().unwrap().insert(name, handle);
            routes
        } else {
            let config = worldkeep_gateway::Config {
                secret,
                persistence,
                jwks: None,
                trust_loopback: false,
                rate_scale: f32::INFINITY,
                max_speed: 30.0,
                logins_per_minute: 10_000,
                bulletin: Bulletin::local(),
            };
            worldkeep_gateway::start(host, config)
        };
        self.network.listen(name, routes);
    }

    async fn start_persistence(self, host: Host, name: &'static str) {
        let config = worldkeep_persistence::Config {
            lease_period: self.plan.lease_period,
            bulletin: Bulletin::local(),
            ..worldkeep_persistence::Config::new(self.secret.clone())
        };
        loop {
            match worldkeep_persistence::start(host.clone(), self.store.open(name), config.clone()).await {
                Ok(routes) if self.plan.power_replicas > 0 => return self.network.listen(name, routes),
                Ok(routes) => return self.network.listen(name, with_island_only(routes)),
                Err(_) => sleep(RESTART_DELAY).await,
            }
        }
    }

    /// What SIGTERM does to a shard.
    pub(crate) async fn terminate(&self, name: &str) {
        let handle = self.shards.lock().unwrap().remove(name);
        if let Some(handle) = handle {
            handle.stop().await;
        }
    }

    /// A client on a machine of its own, named for its subject.
    pub fn client(&self, subject: &str, role: Role, gateway: &str) -> Client<Transport> {
        let host = self.network.boot(subject);
        let token = self.secret.sign(subject, role, host.since_unix_epoch(), TOKEN_LIFETIME);
        Client::new(host.connect(gateway)).with_token(&token).unwrap()
    }
}

/// Takes the regions that no player can see out of the routes, so that no time goes into holding them.
fn with_island_only(routes: Routes) -> Routes {
    let service = routes.clone();
    let cut = MapResponseLayer::new(|response: http::Response<Body>| {
        response.map(|body| Body::new(body.map_frame(|frame| frame.map_data(cut_routes))))
    });
    let path = format!("/{}/GetRoutes", worldkeep_persistence::SERVICE_NAME);
    routes.into_axum_router().route_service(&path, tower::Layer::layer(&cut, service)).into()
}

/// A gRPC message is a flag, its length and its bytes.
fn cut_routes(framed: Bytes) -> Bytes {
    let mut response = internal::GetRoutesResponse::decode(framed.slice(5..)).unwrap();
    let maps = response.routes.iter_mut().flat_map(|routes| &mut routes.maps);
    for share in maps.flat_map(|map| &mut map.shares) {
        share.regions.retain(|&region| island::is_in_sight(region));
    }
    let mut framed = vec![0];
    framed.put_u32(response.encoded_len() as u32);
    response.encode(&mut framed).unwrap();
    framed.into()
}
