//! Makes instances: reads a request, generates its level and has it stored, a few at a time.

use std::{
    collections::BTreeMap,
    ops::ControlFlow,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, watch},
    time::{Instant, sleep},
};
use tonic::{Code, Status};
use worldkeep_api::{
    content,
    internal::StoreInstanceRequest,
    routes::{MapId, RouteTable},
    v1,
};
use worldkeep_instances::{BuildError, Choices, Home, Level, Plan};
use worldkeep_runtime::{
    Host,
    peers::{self, MapClient, PersistenceClient, within},
};

use crate::hub::PATIENCE;

/// Each takes a thread.
const MAX_RUNNING: usize = 2;
/// With those that wait for their turn.
const MAX_ORDERS: usize = 32;
const STORE_TIMEOUT: Duration = Duration::from_secs(60);
const RETRY_DELAY: Duration = Duration::from_millis(200);
/// The share of the progress that generating stands for. Storing is the rest.
const GENERATING: f32 = 0.9;

pub struct Workshop {
    host: Host,
    persistence: PersistenceClient,
    maps: MapClient,
    orders: Arc<Semaphore>,
    running: Arc<Semaphore>,
    /// With their content versions.
    homes: Mutex<BTreeMap<MapId, (u64, Arc<Home>)>>,
}

pub struct Order {
    pub name: String,
    pub home: v1::MapInfo,
    pub choices: Choices,
    pub idle_seconds: u32,
    pub creator: String,
}

impl Workshop {
    pub fn new(host: Host, persistence: PersistenceClient, maps: MapClient) -> Self {
        let [orders, running] = [MAX_ORDERS, MAX_RUNNING].map(|places| Arc::new(Semaphore::new(places)));
        Self { host, persistence, maps, orders, running, homes: Mutex::default() }
    }

    /// A place for one order, to hold while it is made.
    pub fn admit(&self) -> Result<OwnedSemaphorePermit, Status> {
        self.orders.clone().try_acquire_owned().map_err(|_| {
            Status::resource_exhausted(format!(
                "{MAX_ORDERS} instances are being made: send the request again later"
            ))
        })
    }

    /// Forgets what it has of other maps.
    pub fn keep(&self, routes: &RouteTable) {
        self.homes().retain(|map, _| routes.maps.contains_key(map));
    }

    /// Generating stops within a step of the last receiver of `progress` being dropped.
    pub async fn make(
        &self,
        order: Order,
        progress: watch::Sender<v1::Progress>,
    ) -> Result<v1::Instance, Status> {
        let Order { name, home, choices, idle_seconds, creator } = order;
        let turn = self.running.clone().acquire_owned().await.expect("it is never closed");
        // The turn goes along with the work, which may outlast a caller who hangs up.
        let read = move || (Plan::read(&choices).map(|plan| (plan.fingerprint(), plan)), turn);
        let (read, turn) = self.host.compute(read).await;
        let (fingerprint, plan) = read.map_err(|error| Status::invalid_argument(error.to_string()))?;
        let request = StoreInstanceRequest {
            name,
            home_map_id: home.id,
            fingerprint: format!("{fingerprint} {} {idle_seconds}", home.id),
            idle_seconds,
            creator,
            ..Default::default()
        };
        if let Some(made_before) = self.store(&request).await? {
            return Ok(made_before);
        }
        let (home, mark) = (self.home(&home).await?, self.host.random());
        let work = move || {
            let _turn = turn;
            let level = generate(&plan, &progress)?;
            let _ = progress.send(v1::Progress { stage: "storing".into(), done: GENERATING });
            Ok::<_, Status>(StoreInstanceRequest {
                content: content::encode(&worldkeep_instances::content(&level, &home, mark)).into(),
                extent: Some(worldkeep_instances::extent(&level).into()),
                recipe: Some(recipe(&level)),
                ..request
            })
        };
        let request = self.host.compute(work).await?;
        self.store(&request).await?.ok_or_else(|| Status::internal("persistence stored no instance"))
    }

    async fn store(&self, request: &StoreInstanceRequest) -> Result<Option<v1::Instance>, Status> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match within(STORE_TIMEOUT, self.maps.clone().store_instance(request.clone())).await {
                Err(status) if status.code() == Code::Unavailable && Instant::now() < deadline => {
                    sleep(RETRY_DELAY).await
                }
                answer => return Ok(answer?.instance),
            }
        }
    }

    async fn home(&self, map: &v1::MapInfo) -> Result<Arc<Home>, Status> {
        let known = self.homes().get(&map.id).filter(|(version, _)| *version >= map.content_version).cloned();
        if let Some((_, home)) = known {
            return Ok(home);
        }
        let (version, content) = peers::load_content(&self.host, self.persistence.clone(), map.id).await?;
        let home = Arc::new(Home::from(content));
        self.homes().insert(map.id, (version, home.clone()));
        Ok(home)
    }

    fn homes(&self) -> MutexGuard<'_, BTreeMap<MapId, (u64, Arc<Home>)>> {
        self.homes.lock().expect("a panic ends the process")
    }
}

fn generate(plan: &Plan, progress: &watch::Sender<v1::Progress>) -> Result<Level, Status> {
    let mut told = None;
    let built = plan.generate(|now| {
        if told.replace(now) != Some(now) {
            let done = f32::from(now.percent) / 100.0 * GENERATING;
            let _ = progress.send(v1::Progress { stage: now.batch.name().into(), done });
        }
        if progress.is_closed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    built.map_err(|error| {
        let code = match error {
            BuildError::Cancelled => Code::Cancelled,
            BuildError::Unsound(_) => Code::Internal,
            _ => Code::InvalidArgument,
        };
        Status::new(code, format!("the level cannot be built: {error}"))
    })
}

fn recipe(level: &Level) -> v1::Recipe {
    v1::Recipe {
        expedition: level.expedition.clone(),
        generator_version: level.generator_version,
        kit_hash: level.kit_hash.clone(),
        build_seed: level.seeds.build,
        function_marker_offset: level.seeds.function_marker_offset,
        standard_marker_offset: level.seeds.standard_marker_offset,
        light_offset: level.seeds.light_offset,
        host_seed: level.seeds.host,
        session_seed: level.seeds.session,
        level_hash: level.hash(),
    }
}
