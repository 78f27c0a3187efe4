//! What a crash trial does to a cluster, and in which order.

use std::{fmt, iter, time::Duration};

use rand::{Rng, SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;
use tokio::time::sleep;

use super::{Rig, rig::Service};
use crate::Proxy;

/// A fault lasts up to this many lease periods, so that some end within a lease and some outlast it.
const LONGEST_LEASES: f64 = 1.5;
/// A link that is cut first loses its replies for this long, which leaves their outcomes unknown.
const DEAFNESS: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    ClientsToGateway,
    /// The shard's peers and power lose it too.
    GatewaysToShard,
    /// To every replica.
    ShardToPersistence,
    PersistenceToPostgres,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    KillGateway,
    KillShard,
    KillPersistence,
    KillPower,
    PauseShard,
    TerminateShard,
    CrashPostgres,
    FlushRedis,
    KillRedis,
    Cut(Link),
    Stall(Link),
}

impl Kind {
    pub fn all() -> Vec<Self> {
        use {Kind::*, Link::*};
        let services = [KillGateway, KillShard, KillPersistence, KillPower, PauseShard, TerminateShard];
        let links = [ClientsToGateway, GatewaysToShard, ShardToPersistence, PersistenceToPostgres];
        [&services[..], &[CrashPostgres, FlushRedis, KillRedis], &links.map(Cut), &links.map(Stall)].concat()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = |link| match link {
            Link::ClientsToGateway => "clients to a gateway",
            Link::GatewaysToShard => "gateways to a shard",
            Link::ShardToPersistence => "a shard to persistence",
            Link::PersistenceToPostgres => "persistence to Postgres",
        };
        formatter.pad(&match *self {
            Self::KillGateway => "SIGKILL of a gateway".into(),
            Self::KillShard => "SIGKILL of a shard".into(),
            Self::KillPersistence => "SIGKILL of persistence".into(),
            Self::KillPower => "SIGKILL of power".into(),
            Self::PauseShard => "SIGSTOP of a shard".into(),
            Self::TerminateShard => "SIGTERM of a shard".into(),
            Self::CrashPostgres => "Postgres crashed".into(),
            Self::FlushRedis => "Redis flushed".into(),
            Self::KillRedis => "SIGKILL of Redis".into(),
            Self::Cut(link) => format!("cut: {}", name(link)),
            Self::Stall(link) => format!("stall: {}", name(link)),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub kind: Kind,
    /// Picks one of the replicas.
    victim: u32,
    /// How long it lasts, in lease periods.
    leases: f64,
}

/// Rounds without end, each with every kind of fault once.
pub fn schedule(seed: u64) -> impl Iterator<Item = Fault> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let round = move || {
        let mut kinds = Kind::all();
        kinds.shuffle(&mut rng);
        let fault =
            |kind| Fault { kind, victim: rng.random(), leases: rng.random_range(0.0..LONGEST_LEASES) };
        kinds.into_iter().map(fault).collect::<Vec<_>>()
    };
    iter::repeat_with(round).flatten()
}

impl Fault {
    /// Does the harm, lets it last, and heals it.
    pub async fn strike(self, rig: &mut Rig) {
        let time = rig.shape.lease_period.mul_f64(self.leases);
        match self.kind {
            Kind::KillGateway => self.kill_gateway(&mut rig.gateways, time).await,
            Kind::KillShard => kill(self.pick(&mut rig.shards), time).await,
            Kind::KillPersistence => kill(self.pick(&mut rig.persistence), time).await,
            Kind::KillPower => kill(self.pick(&mut rig.power), time).await,
            Kind::PauseShard => self.pause_shard(rig).await,
            Kind::TerminateShard => {
                let shard = self.pick(&mut rig.shards);
                shard.stop().await;
                shard.start().await;
            }
            Kind::CrashPostgres => {
                rig.postgres.crash().await;
                sleep(time).await;
                rig.postgres.start().await;
            }
            Kind::FlushRedis => rig.redis.flush().await,
            Kind::KillRedis => {
                rig.redis.kill().await;
                sleep(time).await;
                rig.redis.start().await;
            }
            Kind::Cut(link) | Kind::Stall(link) => {
                let proxies = self.proxies(rig, link);
                if self.kind == Kind::Cut(link) {
                    proxies.iter().for_each(Proxy::hold_replies);
                    sleep(DEAFNESS).await;
                    proxies.iter().for_each(Proxy::cut);
                } else {
                    proxies.iter().for_each(Proxy::stall);
                }
                sleep(time).await;
                proxies.iter().for_each(Proxy::mend);
            }
        }
    }

    /// Its clients resume on another gateway, and are sent back once it runs again.
    async fn kill_gateway(self, gateways: &mut [Service], time: Duration) {
        let other = gateways[(self.victim as usize + 1) % gateways.len()].listen.clone();
        let gateway = self.pick(gateways);
        gateway.inbound[0].redirect(&other);
        kill(gateway, time).await;
        gateway.inbound[0].redirect(&gateway.listen);
        gateway.inbound[0].cut();
        gateway.inbound[0].mend();
    }

    /// It wakes up when its lease is gone and the others have its regions.
    async fn pause_shard(self, rig: &mut Rig) {
        let shard = self.pick(&mut rig.shards);
        shard.signal("STOP");
        let address = shard.address.clone();
        rig.wait_for("the others to take a paused shard's regions", |status| {
            status.shards.iter().all(|shard| shard.address != address)
                && status.maps.iter().all(|map| map.unserved_regions == 0)
        })
        .await;
        self.pick(&mut rig.shards).signal("CONT");
    }

    fn proxies(self, rig: &mut Rig, link: Link) -> &[Proxy] {
        match link {
            Link::ClientsToGateway => &self.pick(&mut rig.gateways).inbound,
            Link::GatewaysToShard => &self.pick(&mut rig.shards).inbound,
            Link::ShardToPersistence => &self.pick(&mut rig.shards).outbound,
            Link::PersistenceToPostgres => &self.pick(&mut rig.persistence).outbound,
        }
    }

    fn pick(self, replicas: &mut [Service]) -> &mut Service {
        &mut replicas[self.victim as usize % replicas.len()]
    }
}

async fn kill(service: &mut Service, time: Duration) {
    service.kill().await;
    sleep(time).await;
    service.start().await;
}
