//! The public services: who is calling, whether they may, and whether what they sent makes sense.

mod access;
mod admin;
mod bans;
mod caller;
mod confiscation;
mod deeds;
mod demolition;
mod editor;
mod endings;
mod history;
mod instances;
mod overview;
mod power;
mod requests;
mod sanctions;
mod streaming;
mod world;

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::oneshot,
    time::{Instant, sleep},
};
use tonic::{Code, Response, Status};
use worldkeep_api::{routes::RouteTable, v1};
use worldkeep_runtime::{
    Host,
    bulletin::Presence,
    peers::{HistoryClient, LevelClient, MapClient, ModerationClient, PersistenceClient, within},
};

pub use self::{access::Access, instances::Instances, sanctions::Sanctions};
use crate::{
    Config,
    catalogues::Catalogues,
    hub::{Actor, Answer, Ask, Order, PATIENCE, ReplyTo},
    live_map::LiveMap,
    shared::Shared,
    workshop::Workshop,
};

const ROUTES_RECHECK: Duration = Duration::from_millis(20);
/// How long a map that was just imported through another gateway may take to be known here.
const NEW_MAP_PATIENCE: Duration = Duration::from_millis(500);
/// For the first try of a call that can be repeated. It doubles, in case the call is merely slow.
const FIRST_TIMEOUT: Duration = Duration::from_secs(1);
const RETRY_DELAY: Duration = Duration::from_millis(100);

pub struct Gateway {
    pub host: Host,
    pub config: Config,
    pub hub: Shared,
    pub persistence: PersistenceClient,
    pub history: HistoryClient,
    pub level: LevelClient,
    pub maps: MapClient,
    pub moderation: ModerationClient,
    pub sanctions: Sanctions,
    pub workshop: Workshop,
    pub catalogues: Catalogues,
    pub live_map: LiveMap,
    pub power: power::PowerClients,
}

impl Gateway {
    /// The routes, once `ready` says so or `patience` has passed.
    async fn routes_when(&self, patience: Duration, ready: impl Fn(&RouteTable) -> bool) -> Arc<RouteTable> {
        let deadline = Instant::now() + patience;
        loop {
            let routes = self.hub.lock().routes();
            if ready(&routes) || Instant::now() >= deadline {
                return routes;
            }
            sleep(ROUTES_RECHECK).await;
        }
    }

    /// The routes, given a moment to learn of the map with this name if there is one.
    async fn routes(&self, map: &str) -> Result<Arc<RouteTable>, Status> {
        if self.routes_when(PATIENCE, |routes| routes.version != 0).await.version == 0 {
            return Err(Status::unavailable("the gateway cannot reach persistence"));
        }
        Ok(self
            .routes_when(NEW_MAP_PATIENCE, |routes| map.is_empty() || requests::map(routes, map).is_ok())
            .await)
    }

    async fn map(&self, name: &str) -> Result<v1::MapInfo, Status> {
        requests::map(&*self.routes(name).await?, name).cloned()
    }

    /// Repeats a call to the moderation service while persistence is away, for as long as an action would be held.
    async fn moderate<T, F>(&self, call: impl Fn(ModerationClient) -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let (deadline, mut timeout) = (Instant::now() + PATIENCE, FIRST_TIMEOUT);
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            match within(timeout.min(left), call(self.moderation.clone())).await {
                Err(status)
                    if status.code() == Code::Unavailable && Instant::now() + RETRY_DELAY < deadline => {}
                answer => return answer,
            }
            timeout = PATIENCE.min(timeout * 2);
            sleep(RETRY_DELAY).await;
        }
    }

    /// This gateway's as it is now, since what it posted may be two seconds old, and then the others'.
    async fn presences(&self) -> Vec<Presence> {
        let mut all = self.config.bulletin.presences().await;
        let own = self.hub.lock().presence();
        all.retain(|posted| posted.gateway != own.gateway);
        all.insert(0, own);
        all
    }

    async fn order(&self, actor: Actor, ask: Ask) -> Result<Answer, Status> {
        let (reply, answer) = oneshot::channel();
        self.hub.lock().submit(Order::new(actor, ask, ReplyTo::Call(reply)));
        answered(answer).await
    }
}

async fn answered<T>(answer: oneshot::Receiver<Result<T, Status>>) -> Result<T, Status> {
    answer.await.unwrap_or_else(|_| Err(Status::unavailable("the gateway is stopping")))
}
