//! The calls that a shard makes, each retried until it has an answer.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use tokio::time::{Instant, sleep};
use tonic::{Code, Status};
use worldkeep_api::{
    internal::{self, CommitStatus},
    routes::{LeaseId, MapId},
};
use worldkeep_runtime::{
    Host,
    peers::{self, Outage, PersistenceClient, ShardClient, within},
    telemetry::{self, TraceContext, metrics::shard as metrics},
};
use worldkeep_world::{Map, item::GroundItem, space::RegionId};

use crate::state::LoadedRegion;

const RETRY_DELAY: Duration = Duration::from_millis(50);
const CONTENT_RETRY_DELAY: Duration = Duration::from_secs(1);
/// A call that stays unanswered is tried again with twice the patience, since it may just be large.
const FIRST_PATIENCE: Duration = Duration::from_secs(1);
const MAX_PATIENCE: Duration = Duration::from_secs(64);

/// Repeats a call until it succeeds, or fails in a way that repeating cannot cure.
async fn persist<T, F>(what: &str, mut call: impl FnMut() -> F) -> Result<T, Status>
where
    F: Future<Output = Result<tonic::Response<T>, Status>>,
{
    let (mut outage, mut patience) = (Outage::default(), FIRST_PATIENCE);
    loop {
        match tokio::time::timeout(patience, call()).await {
            Ok(Ok(response)) => {
                outage.ended(what);
                return Ok(response.into_inner());
            }
            Ok(Err(status)) if matches!(status.code(), Code::InvalidArgument | Code::OutOfRange) => {
                return Err(status);
            }
            Ok(Err(status)) => outage.failed(what, &status),
            Err(_) => {
                outage.failed(what, &Status::unavailable(format!("no answer within {patience:?}")));
                patience = MAX_PATIENCE.min(patience * 2);
            }
        }
        sleep(RETRY_DELAY).await;
    }
}

/// The lease period.
pub async fn join(
    persistence: &PersistenceClient,
    request: internal::JoinRequest,
) -> Result<Duration, Status> {
    let call = || {
        let (mut persistence, request) = (persistence.clone(), request.clone());
        async move { persistence.join(request).await }
    };
    Ok(Duration::from_millis(persist("join the cluster", call).await?.lease_period_ms))
}

/// If this fails, the lease is gone, and its regions with it.
pub async fn drain(persistence: PersistenceClient, lease: LeaseId) {
    let call = || {
        let mut persistence = persistence.clone();
        async move { persistence.drain(internal::DrainRequest { lease, undo: false }).await }
    };
    let _ = persist("drain", call).await;
}

/// One try is enough: a lease that is not renewed is revoked anyway.
pub async fn leave(mut persistence: PersistenceClient, lease: LeaseId) {
    let _ = within(FIRST_PATIENCE, persistence.leave(internal::LeaveRequest { lease })).await;
}

/// The answer of a committed batch, or why the lease is of no more use.
pub async fn commit(
    persistence: PersistenceClient,
    batch: internal::CommitRequest,
) -> Result<internal::CommitResponse, String> {
    let call = || {
        let (mut persistence, batch) = (persistence.clone(), batch.clone());
        async move { persistence.commit(batch).await }
    };
    let (began, trace) = (Instant::now(), batch.traces.first().and_then(|trace| TraceContext::decode(trace)));
    let response = telemetry::within(trace, persist("commit", call))
        .await
        .map_err(|status| format!("a batch can never commit: {}", status.message()))?;
    metrics::COMMIT_TIME.observe_time(began.elapsed());
    match response.status() {
        CommitStatus::Committed | CommitStatus::AlreadyCommitted => Ok(response),
        CommitStatus::Revoked => Err("it was revoked".into()),
        CommitStatus::Gap => Err("the database has gone back in time".into()),
        CommitStatus::Unspecified => Err("persistence gave an answer that this version does not know".into()),
    }
}

/// The record, if its holder has committed a release to `lease`.
pub async fn ask_peer(peer: Option<ShardClient>, player: &str, lease: LeaseId) -> Option<Bytes> {
    let request = internal::ReleaseRequest { player: player.to_owned(), to_lease: lease };
    if let Some(mut peer) = peer
        && let Ok(answer) = within(FIRST_PATIENCE, peer.release(request)).await
    {
        return answer.released.then_some(answer.record);
    }
    // The holder may be dead. There is no use in claiming until its lease has been revoked.
    sleep(RETRY_DELAY).await;
    None
}

pub async fn load_map(host: Host, persistence: PersistenceClient, id: MapId) -> (u64, Map) {
    let mut outage = Outage::default();
    loop {
        let failure = match peers::load_content(&host, persistence.clone(), id).await {
            Ok((version, content)) => match host.compute(move || Map::new(content)).await {
                Ok(map) => return (version, map),
                Err(invalid) => Status::data_loss(invalid.to_string()),
            },
            Err(status) => status,
        };
        outage.failed(&format!("load the content of map {id}"), &failure);
        sleep(CONTENT_RETRY_DELAY).await;
    }
}

/// One try is enough: the next pass asks again.
pub async fn list_evacuees(
    mut maps: peers::MapClient,
    request: internal::ListEvacueesRequest,
) -> Vec<String> {
    within(5 * FIRST_PATIENCE, maps.list_evacuees(request)).await.map(|page| page.players).unwrap_or_default()
}

/// One try is enough: a shard also looks for arrivals at each renewal.
pub async fn nudge(mut peer: ShardClient) {
    let _ = within(FIRST_PATIENCE, peer.nudge(internal::NudgeRequest {})).await;
}

pub async fn load_regions(
    persistence: PersistenceClient,
    map_id: MapId,
    rows: Vec<internal::RegionRow>,
) -> Result<Vec<LoadedRegion>, String> {
    let empty = |row: internal::RegionRow| {
        Some((
            row.region,
            LoadedRegion {
                id: RegionId::from_index(row.region)?,
                row,
                items: Vec::new(),
                entities: Vec::new(),
            },
        ))
    };
    let mut regions: BTreeMap<u32, LoadedRegion> = rows.into_iter().filter_map(empty).collect();
    let set = internal::RegionSet { map_id, regions: regions.keys().copied().collect() };
    let loaded = async {
        load_ground(&persistence, set.clone(), &mut regions).await?;
        load_entities(&persistence, set, &mut regions).await
    };
    loaded.await.map_err(|status| format!("regions cannot load: {}", status.message()))?;
    Ok(regions.into_values().collect())
}

fn asked_for(regions: &mut BTreeMap<u32, LoadedRegion>, index: u32) -> Result<&mut LoadedRegion, Status> {
    regions.get_mut(&index).ok_or_else(|| Status::internal("persistence sent a row of another region"))
}

async fn load_ground(
    persistence: &PersistenceClient,
    set: internal::RegionSet,
    regions: &mut BTreeMap<u32, LoadedRegion>,
) -> Result<(), Status> {
    let mut request = internal::LoadGroundRequest { regions: Some(set), ..Default::default() };
    loop {
        let call = || {
            let (mut persistence, request) = (persistence.clone(), request.clone());
            async move { persistence.load_ground(request).await }
        };
        let page = persist("load ground items", call).await?;
        for row in page.ground {
            request.after_region = row.region;
            request.after_item =
                row.ground.as_ref().and_then(|ground| ground.item.as_ref()).map_or(0, |item| item.id);
            match GroundItem::try_from(row) {
                Ok(item) => asked_for(regions, request.after_region)?.items.push(item),
                Err(cause) => {
                    tracing::error!("ground item {} is left out of play: {cause}", request.after_item)
                }
            }
        }
        if !page.more {
            return Ok(());
        }
    }
}

async fn load_entities(
    persistence: &PersistenceClient,
    set: internal::RegionSet,
    regions: &mut BTreeMap<u32, LoadedRegion>,
) -> Result<(), Status> {
    let mut request = internal::LoadEntitiesRequest { regions: Some(set), ..Default::default() };
    loop {
        let call = || {
            let (mut persistence, request) = (persistence.clone(), request.clone());
            async move { persistence.load_entities(request).await }
        };
        let page = persist("load entities", call).await?;
        for row in page.entities {
            (request.after_region, request.after_entity) = (row.region, row.id);
            asked_for(regions, row.region)?.entities.push(row);
        }
        if !page.more {
            return Ok(());
        }
    }
}
