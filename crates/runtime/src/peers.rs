//! How services reach each other.

use std::{sync::Arc, time::Duration};

use tokio::{sync::mpsc, time};
use tonic::{Response, Status, service::interceptor::InterceptedService};
use worldkeep_api::{
    MAX_INTERNAL_MESSAGE_BYTES, content,
    internal::{
        self, history_service_client::HistoryServiceClient, level_service_client::LevelServiceClient,
        map_service_client::MapServiceClient, moderation_service_client::ModerationServiceClient,
        persistence_service_client::PersistenceServiceClient, power_service_client::PowerServiceClient,
        shard_service_client::ShardServiceClient,
    },
    routes::{MapId, RouteTable},
};
use worldkeep_world::content::Content;

use crate::{
    Host, Transport,
    auth::{AsService, Secret},
    replicas,
};

const MIN_ROUTES_PAUSE: Duration = Duration::from_millis(2);
/// The longest that a replica of persistence takes to notice routes that another has changed.
pub const ROUTES_INTERVAL: Duration = Duration::from_millis(200);
/// Persistence holds a poll for this long, and answers the moment that the routes change.
const ROUTES_WAIT: Duration = Duration::from_secs(1);
const ROUTES_TIMEOUT: Duration = Duration::from_secs(2);
const CONTENT_TIMEOUT: Duration = Duration::from_secs(120);

/// A transport whose calls carry a service's token.
type Signed = InterceptedService<Transport, AsService>;

pub type HistoryClient = HistoryServiceClient<Signed>;
pub type LevelClient = LevelServiceClient<Signed>;
pub type MapClient = MapServiceClient<Signed>;
pub type ModerationClient = ModerationServiceClient<Signed>;
pub type PersistenceClient = PersistenceServiceClient<Signed>;
pub type PowerClient = PowerServiceClient<Signed>;
pub type ShardClient = ShardServiceClient<Signed>;

fn to_persistence(host: &Host, secret: &Secret, address: &str) -> Signed {
    InterceptedService::new(replicas::connect(host, address), AsService(host.clone(), secret.clone()))
}

/// `address` may list several replicas, with commas between them.
pub fn persistence(host: &Host, secret: &Secret, address: &str) -> PersistenceClient {
    PersistenceServiceClient::new(to_persistence(host, secret, address))
        .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES)
}

/// The history of items is served at the address of persistence.
pub fn history(host: &Host, secret: &Secret, address: &str) -> HistoryClient {
    HistoryServiceClient::new(to_persistence(host, secret, address))
}

/// Level objects are served at the address of persistence.
pub fn level(host: &Host, secret: &Secret, address: &str) -> LevelClient {
    LevelServiceClient::new(to_persistence(host, secret, address))
        .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES)
}

/// Endings and instances are served at the address of persistence.
pub fn maps(host: &Host, secret: &Secret, address: &str) -> MapClient {
    MapServiceClient::new(to_persistence(host, secret, address))
}

/// Bans, revocations and deeds are served at the address of persistence.
pub fn moderation(host: &Host, secret: &Secret, address: &str) -> ModerationClient {
    ModerationServiceClient::new(to_persistence(host, secret, address))
        .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES)
}

pub fn power(host: &Host, secret: &Secret, address: &str) -> PowerClient {
    PowerServiceClient::with_interceptor(host.connect(address), AsService(host.clone(), secret.clone()))
}

pub fn shard(host: &Host, secret: &Secret, address: &str) -> ShardClient {
    ShardServiceClient::with_interceptor(host.connect(address), AsService(host.clone(), secret.clone()))
        .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES)
}

/// The reply to a call, or UNAVAILABLE after `limit`.
pub async fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<Response<T>, Status>>,
) -> Result<T, Status> {
    match time::timeout(limit, call).await {
        Ok(result) => result.map(Response::into_inner),
        Err(_) => Err(Status::unavailable(format!("no answer within {limit:?}"))),
    }
}

/// Logs the start and the end of a run of failures, not each retry.
#[derive(Default)]
pub struct Outage(bool);

impl Outage {
    pub fn failed(&mut self, what: &str, status: &Status) {
        if !std::mem::replace(&mut self.0, true) {
            tracing::warn!("cannot {what}, and will keep trying: {}", status.message());
        }
    }

    pub fn ended(&mut self, what: &str) {
        if std::mem::take(&mut self.0) {
            tracing::info!("can {what} again");
        }
    }
}

/// Sends each new version of the routes to `inbox`, until that closes.
pub async fn poll_routes(mut persistence: PersistenceClient, inbox: mpsc::Sender<Arc<RouteTable>>) {
    let mut known_version = 0;
    let mut outage = Outage::default();
    while !inbox.is_closed() {
        match within(
            ROUTES_TIMEOUT,
            persistence.get_routes(internal::GetRoutesRequest {
                known_version,
                wait_ms: ROUTES_WAIT.as_millis() as u64,
            }),
        )
        .await
        {
            Ok(response) => {
                outage.ended("read the routes");
                if let Some(routes) = response.routes {
                    known_version = routes.version;
                    let _ = inbox.send(Arc::new(routes.into())).await;
                }
            }
            Err(status) => {
                outage.failed("read the routes", &status);
                time::sleep(ROUTES_INTERVAL).await;
            }
        }
        time::sleep(MIN_ROUTES_PAUSE).await;
    }
}

/// A map's content and its version.
pub async fn load_content(
    host: &Host,
    mut persistence: PersistenceClient,
    map_id: MapId,
) -> Result<(u64, Content), Status> {
    let download = async {
        let mut pieces =
            persistence.load_content(internal::LoadContentRequest { map_id }).await?.into_inner();
        let (mut version, mut bytes) = (0, Vec::new());
        while let Some(piece) = pieces.message().await? {
            version = piece.content_version;
            bytes.extend_from_slice(&piece.chunk);
        }
        Ok(Response::new((version, bytes)))
    };
    let (version, bytes) = within(CONTENT_TIMEOUT, download).await?;
    let content = host.compute(move || content::decode(&bytes)).await;
    Ok((version, content.map_err(|error| Status::data_loss(error.to_string()))?))
}
