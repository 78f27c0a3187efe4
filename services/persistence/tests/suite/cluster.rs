//! A database of the test's own, a persistence service on a port, and shards that the test plays.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::future::BoxFuture;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tempfile::TempDir;
use tokio::{net::TcpListener, task::AbortHandle, time};
use tonic::{Response, Status};
use worldkeep_api::{INTERNAL_DESCRIPTORS, internal::*, v1};
use worldkeep_persistence::{Config, Database, SERVICE_NAME};
use worldkeep_runtime::{
    Host, Live, Platform, Transport,
    auth::{OnlyServices, Secret},
    peers::{self, PersistenceClient},
};

use crate::rows::{self, MAP};

/// So long that no lease expires unless a test makes it.
pub const LONG_PERIOD: Duration = Duration::from_secs(600);

pub fn config() -> Config {
    Config { lease_period: LONG_PERIOD, ..Config::new(Secret::new(&[7; 32]).unwrap()) }
}

/// Waits for what must happen. The limit only keeps a failure from hanging.
pub async fn eventually(what: &str, mut happened: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !happened().await {
            time::sleep(Duration::from_millis(20)).await;
        }
    };
    time::timeout(Duration::from_secs(120), wait).await.unwrap_or_else(|_| panic!("never happened: {what}"));
}

/// The real machine, with tasks that a test can end.
#[derive(Clone, Default)]
struct Process(Arc<Mutex<Vec<AbortHandle>>>);

impl Platform for Process {
    fn connect(&self, address: &str) -> Transport {
        Live.connect(address)
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) {
        self.0.lock().unwrap().push(tokio::spawn(task).abort_handle());
    }

    fn compute(&self, work: Box<dyn FnOnce() + Send>) {
        Live.compute(work);
    }

    fn since_unix_epoch(&self) -> Duration {
        Live.since_unix_epoch()
    }

    fn random(&self) -> u64 {
        Live.random()
    }
}

pub fn postgres_server() -> String {
    std::env::var("WORLDKEEP_TEST_POSTGRES").expect("WORLDKEEP_TEST_POSTGRES is not set: run tests/run")
}

/// A new, empty database.
pub struct Place {
    pub url: String,
    folder: Option<TempDir>,
}

impl Place {
    pub async fn postgres() -> Self {
        let (server, name) = (postgres_server(), format!("persistence_{:x}", Live.random()));
        let mut connection = PgConnection::connect(&server).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")))
            .execute(&mut connection)
            .await
            .unwrap();
        let (before, after) = server.rsplit_once("/postgres").expect("the URL names the postgres database");
        Self { url: format!("{before}/{name}{after}"), folder: None }
    }

    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self { url: format!("sqlite://{}", folder.path().join("a world.db").display()), folder: Some(folder) }
    }

    /// Runs SQL as an operator would.
    pub async fn by_hand(&self, sql: &str) {
        let statements = sqlx::raw_sql(AssertSqlSafe(sql));
        if self.folder.is_some() {
            statements.execute(&mut SqliteConnection::connect(&self.url).await.unwrap()).await.unwrap();
        } else {
            statements.execute(&mut PgConnection::connect(&self.url).await.unwrap()).await.unwrap();
        }
    }

    pub async fn number(&self, sql: &str) -> i64 {
        if self.folder.is_some() {
            let mut connection = SqliteConnection::connect(&self.url).await.unwrap();
            sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(&mut connection).await.unwrap()
        } else {
            let mut connection = PgConnection::connect(&self.url).await.unwrap();
            sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(&mut connection).await.unwrap()
        }
    }
}

/// Starts with one map, "island", and no shards.
pub struct Cluster {
    pub place: Place,
    pub address: String,
    process: Process,
    database: Database,
    client: PersistenceClient,
}

impl Cluster {
    pub async fn on_postgres() -> Self {
        Self::on(Place::postgres().await).await
    }

    pub async fn on_sqlite() -> Self {
        Self::on(Place::sqlite()).await
    }

    async fn on(place: Place) -> Self {
        let process = Process::default();
        let database = Database::open(&place.url, &Host::new(Live)).await.unwrap();
        let (address, client) = serve(&process, &database, config()).await;
        let cluster = Self { place, address, process, database, client };
        assert_eq!(cluster.import("island", &rows::content(&[])).await.unwrap().id, MAP);
        cluster
    }

    /// Shards that joined before must be made again, with [`Cluster::shard`].
    pub async fn restart(&mut self, config: Config) {
        self.process.0.lock().unwrap().drain(..).for_each(|task| task.abort());
        (self.address, self.client) = serve(&self.process, &self.database, config).await;
    }

    /// Starts a second service on the same database, and returns its address.
    pub async fn replica(&self) -> String {
        serve(&self.process, &self.database, config()).await.0
    }

    pub fn client(&self) -> PersistenceClient {
        self.client.clone()
    }

    pub async fn import(&self, name: &str, bytes: &[u8]) -> Result<v1::MapInfo, Status> {
        self.import_pieces(rows::pieces(name, bytes)).await
    }

    pub async fn import_pieces(&self, pieces: Vec<ImportMapRequest>) -> Result<v1::MapInfo, Status> {
        Ok(self.client().import_map(futures::stream::iter(pieces)).await?.into_inner().map.unwrap())
    }

    pub async fn join(&self, lease: u64) -> Shard {
        self.join_at(lease, &format!("shard-{lease}:1"), "").await
    }

    pub async fn join_at(&self, lease: u64, address: &str, map: &str) -> Shard {
        self.client().join(JoinRequest { lease, address: address.into(), map: map.into() }).await.unwrap();
        self.shard(lease, 0)
    }

    pub fn shard(&self, lease: u64, batch: u64) -> Shard {
        Shard { lease, batch, client: self.client() }
    }

    pub async fn leave(&self, lease: u64) {
        self.client().leave(LeaveRequest { lease }).await.unwrap();
    }

    pub async fn routes(&self) -> Routes {
        self.client().get_routes(GetRoutesRequest::default()).await.unwrap().into_inner().routes.unwrap()
    }

    pub async fn live_leases(&self) -> Vec<u64> {
        self.routes().await.shards.iter().map(|shard| shard.lease).collect()
    }

    /// Every page of some regions of the first map.
    pub async fn ground_pages(&self, regions: &[u32]) -> Vec<Vec<GroundRow>> {
        let mut request = LoadGroundRequest { regions: rows::set(regions).pop(), ..Default::default() };
        let mut pages = Vec::new();
        loop {
            let page = self.client().load_ground(request.clone()).await.unwrap().into_inner();
            if let Some(last) = page.ground.last() {
                (request.after_region, request.after_item) = (last.region, rows::id_of(last));
            }
            pages.push(page.ground);
            if !page.more {
                return pages;
            }
        }
    }

    pub async fn entity_pages(&self, regions: &[u32]) -> Vec<Vec<EntityRow>> {
        let mut request = LoadEntitiesRequest { regions: rows::set(regions).pop(), ..Default::default() };
        let mut pages = Vec::new();
        loop {
            let page = self.client().load_entities(request.clone()).await.unwrap().into_inner();
            if let Some(last) = page.entities.last() {
                (request.after_region, request.after_entity) = (last.region, last.id);
            }
            pages.push(page.entities);
            if !page.more {
                return pages;
            }
        }
    }

    pub async fn ground_ids(&self) -> Vec<u64> {
        self.ground_pages(&[rows::REGION]).await.concat().iter().map(rows::id_of).collect()
    }

    pub async fn audit(&self, actions: &[v1::AcknowledgedAction]) -> v1::AuditResponse {
        let pieces = [
            AuditRequest { actions: actions.into(), last: false },
            AuditRequest { actions: vec![], last: true },
        ];
        self.client().audit(futures::stream::iter(pieces)).await.unwrap().into_inner().report.unwrap()
    }
}

async fn serve(process: &Process, database: &Database, config: Config) -> (String, PersistenceClient) {
    let (host, secret) = (Host::new(process.clone()), config.secret.clone());
    let routes = worldkeep_persistence::start(host.clone(), database.clone(), config).await.unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let guard = OnlyServices(host.clone(), secret.clone());
    host.spawn(async {
        worldkeep_runtime::serve(listener, guard, routes, INTERNAL_DESCRIPTORS, &[SERVICE_NAME])
            .await
            .unwrap()
    });
    let client = peers::persistence(&host, &secret, &address);
    (address, client)
}

#[derive(Clone)]
pub struct Shard {
    pub lease: u64,
    /// The last batch that was committed.
    pub batch: u64,
    pub client: PersistenceClient,
}

impl Shard {
    pub async fn send(&self, batch: u64, request: CommitRequest) -> Result<CommitResponse, Status> {
        let request = CommitRequest { lease: self.lease, batch, ..request };
        self.client.clone().commit(request).await.map(Response::into_inner)
    }

    pub async fn send_next(&self, request: CommitRequest) -> Result<CommitResponse, Status> {
        self.send(self.batch + 1, request).await
    }

    /// Sends the next batch, which must be committed.
    pub async fn commit(&mut self, request: CommitRequest) -> CommitResponse {
        let response = self.send_next(request).await.unwrap();
        assert_eq!(response.status(), CommitStatus::Committed);
        self.batch += 1;
        response
    }

    pub async fn claim(&mut self, player: &str) -> claimed_record::State {
        self.commit(rows::claiming(&[player])).await.records.remove(0).state.unwrap()
    }

    pub async fn claim_regions(&mut self, regions: &[u32]) -> Vec<RegionRow> {
        self.commit(CommitRequest { claimed_regions: rows::set(regions), ..Default::default() }).await.regions
    }

    pub async fn clock(&mut self) -> u64 {
        self.commit(CommitRequest { clocks: vec![MAP], ..Default::default() }).await.clocks[0].time_ms
    }
}
