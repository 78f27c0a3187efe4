//! What goes wrong. Every fault ends by itself, and several may overlap.

use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, sleep, timeout};
use worldkeep_api::v1;
use worldkeep_runtime::auth::Role;

use crate::{
    Cluster, island,
    network::Name,
    store::{DATABASE, Moment},
};

/// How many may go on at once.
const AT_ONCE: usize = 2;
const MAX_SKEW_MS: u64 = 600_000;
/// Leases expire by this clock, so a jump back delays failover by as much.
const MAX_DATABASE_SKEW_MS: u64 = 5_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Crash,
    Pause,
    /// A machine cannot send to some others, or hear from them, or both.
    Partition,
    BrokenConnections,
    Delay,
    LostReplies,
    DoubtfulCommits,
    DatabaseOutage,
    ClockJump,
    /// A shard joins, or one is told to end and then starts again.
    Rescale,
    /// An operator moves a region, or drains a shard for a while.
    Operator,
}

impl Fault {
    /// Those that move regions and records are here twice.
    pub const ALL: [Self; 14] = [
        Self::Crash,
        Self::Crash,
        Self::Pause,
        Self::Pause,
        Self::Partition,
        Self::Partition,
        Self::BrokenConnections,
        Self::Delay,
        Self::LostReplies,
        Self::DoubtfulCommits,
        Self::DatabaseOutage,
        Self::ClockJump,
        Self::Rescale,
        Self::Operator,
    ];
}

/// Returns how many there were, once the last is over.
pub async fn inject(cluster: &Cluster, clients: &[String]) -> usize {
    let (plan, network) = (&cluster.plan, &cluster.network);
    let end = Instant::now() + plan.storm;
    let one_after_another = async |_| {
        let mut count = 0;
        loop {
            sleep(network.up_to(plan.lease_period)).await;
            if Instant::now() >= end {
                return count;
            }
            strike(cluster, clients).await;
            count += 1;
        }
    };
    join_all((0..AT_ONCE).map(one_after_another)).await.into_iter().sum()
}

async fn strike(cluster: &Cluster, clients: &[String]) {
    let Cluster { plan, network, store, .. } = cluster;
    let fault = network.pick(&plan.faults).unwrap();
    let victim = aim(cluster).await;
    let length = match network.random(20) {
        // Longer than a gateway holds an action.
        0 if network.random(5) == 0 => Duration::from_secs(11),
        0..7 => plan.lease_period + network.up_to(plan.lease_period * 3 / 2),
        _ => network.up_to(plan.lease_period / 3),
    };
    tracing::warn!("FAULT {fault:?} for {length:?}, aimed at {victim}");
    match fault {
        Fault::Crash => {
            network.kill(victim);
            sleep(length).await;
            cluster.start(victim);
        }
        Fault::Pause => lasting(length, || network.pause(victim), || network.resume(victim)).await,
        Fault::Partition => partition(cluster, victim, clients, length).await,
        Fault::BrokenConnections => network.sever(victim),
        Fault::Delay => {
            let set = |delay| network.change_weather(|weather| weather.delay = delay);
            lasting(length, || set(length), || set(Duration::ZERO)).await;
        }
        Fault::LostReplies => {
            let set = |share| network.change_weather(|weather| weather.lost_replies = share);
            lasting(length, || set(30), || set(0)).await;
        }
        Fault::DoubtfulCommits => {
            lasting(length, || store.set_doubtful_commits(40), || store.set_doubtful_commits(0)).await;
        }
        Fault::DatabaseOutage => lasting(length, || store.stop(), || store.restart()).await,
        Fault::ClockJump => {
            let (clock, most) =
                network.pick(&[(victim, MAX_SKEW_MS), (DATABASE, MAX_DATABASE_SKEW_MS)]).unwrap();
            network.set_skew(clock, network.random(2 * most) as i64 - most as i64);
        }
        Fault::Rescale => rescale(cluster, length).await,
        Fault::Operator => drop(timeout(length + plan.lease_period, operate(cluster, length)).await),
    }
}

/// Picks a machine. Half of the time it first waits until a batch is about to commit, or just has.
async fn aim(cluster: &Cluster) -> &'static str {
    let Cluster { plan, network, store, .. } = cluster;
    let mut services = cluster.services();
    let mut committer: Option<Name> = None;
    if let Some(moment) =
        network.pick(&[Some(Moment::BeforeCommit), Some(Moment::BeforeReply), None, None]).flatten()
    {
        committer = timeout(plan.lease_period / 2, store.next(moment)).await.ok();
    }
    match (committer, network.random(3)) {
        (Some(committer), 0) => services.retain(|name| **name == *committer),
        (_, 1) => services.retain(|name| Cluster::SHARDS.contains(name)),
        _ => {}
    }
    network.pick(&services).unwrap()
}

async fn lasting(length: Duration, begin: impl FnOnce(), end: impl FnOnce()) {
    begin();
    sleep(length).await;
    end();
}

async fn partition(cluster: &Cluster, victim: &str, clients: &[String], length: Duration) {
    let network = &cluster.network;
    let mut others: Vec<&str> = cluster.services();
    others.extend(clients.iter().map(String::as_str));
    // Either a kind of machine, such as all of persistence, or any.
    match network.pick(&["persistence", "shard", "gateway", ""]).unwrap() {
        "" => others.retain(|_| network.random(3) > 0),
        kind => others.retain(|name| name.starts_with(kind)),
    }
    let (out, back) = network.pick(&[(true, false), (false, true), (true, true)]).unwrap();
    let ways = others
        .into_iter()
        .flat_map(|other| [out.then_some((victim, other)), back.then_some((other, victim))]);
    let ways: Vec<_> = ways.flatten().collect();
    tracing::warn!("FAULT blocks {ways:?}");
    ways.iter().for_each(|(from, to)| network.block(from, to));
    sleep(length).await;
    ways.iter().for_each(|(from, to)| network.mend(from, to));
}

async fn rescale(cluster: &Cluster, length: Duration) {
    let network = &cluster.network;
    let shard = network.pick(&Cluster::SHARDS[..=cluster.plan.shards]).unwrap();
    if !network.is_on(shard) {
        return cluster.start(shard);
    }
    // One that takes too long is killed, as Kubernetes would.
    let _ = timeout(3 * cluster.plan.lease_period, cluster.terminate(shard)).await;
    network.kill(shard);
    if cluster.services().contains(&shard) {
        sleep(length).await;
        cluster.start(shard);
    }
}

/// Any of its calls may fail, which leaves a shard drained or a region pinned for good.
async fn operate(cluster: &Cluster, length: Duration) -> Option<()> {
    let network = &cluster.network;
    let mut admin = cluster.client("operator", Role::Operator, network.pick(&Cluster::GATEWAYS)?).admin();
    let status = admin.get_status(v1::GetStatusRequest {}).await.ok()?.into_inner();
    let shard = network.pick(&status.shards)?.id;
    if network.random(2) == 0 {
        let region = network.pick(&island::CORNERS).map(island::region);
        admin.move_region(v1::MoveRegionRequest { map: island::NAME.into(), region, shard }).await.ok()?;
    } else {
        admin.drain(v1::DrainRequest { shard, undo: false }).await.ok()?;
        sleep(length).await;
        admin.drain(v1::DrainRequest { shard, undo: true }).await.ok()?;
    }
    Some(())
}
