//! One map on two shards, which meet at x = 0.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use glam::Vec3;
use tokio::{net::TcpListener, time};
use tonic::service::Routes;
use worldkeep_api::{
    INTERNAL_DESCRIPTORS,
    internal::{self, shard_service_server::ShardServiceServer},
    routes::{LeaseId, MapId},
    v1,
};
use worldkeep_runtime::{
    Host, Live,
    auth::{OnlyServices, Secret},
};
use worldkeep_world::space::RegionId;

use crate::shard::{Link, Region};

pub const MAP: MapId = 7;
pub const WEST: LeaseId = 1;
pub const EAST: LeaseId = 2;
pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct Cluster(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    /// Persistence and both shards listen here.
    pub address: String,
    pub timeline: u64,
    pub lead: Option<internal::PowerLead>,
    pub content_version: u64,
    pub global: bool,
    pub content_withheld: bool,
    /// Regions that the western shard holds, though they lie east.
    pub moved_west: BTreeSet<RegionId>,
    /// Regions that their shard has not loaded.
    pub withheld: BTreeSet<RegionId>,
    pub regions: BTreeMap<RegionId, Region>,
    pub links: Vec<Link>,
    /// The lease of each link that was ever opened.
    pub linked: Vec<LeaseId>,
    pub subscriptions: Vec<(LeaseId, v1::RegionVersion)>,
    /// Every consumer that a `Cover` has named.
    pub corrections: Vec<(u64, bool)>,
    pub ignores_covers: bool,
}

pub fn secret() -> Secret {
    Secret::new(&[7; 32]).unwrap()
}

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

pub async fn serve(listener: TcpListener, routes: Routes) {
    let guard = OnlyServices(Host::new(Live), secret());
    worldkeep_runtime::serve(listener, guard, routes, INTERNAL_DESCRIPTORS, &[]).await.unwrap();
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            time::sleep(Duration::from_millis(10)).await;
        }
    };
    time::timeout(PATIENCE, waiting).await.unwrap_or_else(|_| panic!("never saw {what}"));
}

impl Cluster {
    pub async fn start() -> Self {
        let (cluster, (listener, address)) = (Self::default(), listen().await);
        *cluster.state() = State { address, timeline: 1, content_version: 1, ..Default::default() };
        let routes = Routes::new(cluster.clone()).add_service(ShardServiceServer::new(cluster.clone()));
        tokio::spawn(serve(listener, routes));
        cluster
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub async fn until(&self, what: &str, holds: impl Fn(&State) -> bool) {
        eventually(what, async || holds(&self.state())).await;
    }
}

pub fn at(x: f32) -> Vec3 {
    Vec3::new(x, 0.0, 10.0)
}

pub fn region_at(x: f32) -> RegionId {
    RegionId::containing(at(x)).unwrap()
}

fn entity(id: u64, x: f32) -> v1::Entity {
    let transform = Some(v1::Transform { position: Some(at(x).into()), rotation: None });
    v1::Entity { id, transform, ..Default::default() }
}

pub fn lamp(id: u64, x: f32) -> v1::Entity {
    v1::Entity { power: Some(v1::Power::default()), ..entity(id, x) }
}

pub fn generator(id: u64, x: f32, range: f32, on: bool, fuel: u32) -> v1::Entity {
    let kind = v1::entity::Kind::Generator(v1::Generator { on, fuel, as_of_ms: 0, range });
    v1::Entity { kind: Some(kind), ..entity(id, x) }
}
