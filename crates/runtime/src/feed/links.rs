//! One stream to each shard that a feed needs.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use futures::{StreamExt, stream};
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;
use worldkeep_api::{
    internal::{self, command},
    packed::{Packed, unpack},
    routes::{LeaseId, RouteTable},
};

use crate::{
    Host,
    auth::Secret,
    peers::{self, Outage, ShardClient, within},
};

/// A shard speaks twice a second, so this much silence means that the link is dead.
const SILENCE: Duration = Duration::from_secs(3);
/// Batches that wait for one shard. Half are kept for subscriptions.
const LINK_CAPACITY: usize = 128;
const INBOX_CAPACITY: usize = 16;

pub struct Links {
    host: Host,
    secret: Secret,
    gateway: u64,
    shards: BTreeMap<LeaseId, Shard>,
    opened: u64,
    reports: mpsc::Sender<Report>,
    inbox: mpsc::Receiver<Report>,
}

struct Shard {
    address: String,
    link: Option<Link>,
    outage: Outage,
}

struct Link {
    id: u64,
    up: bool,
    batches: mpsc::Sender<internal::LinkRequest>,
    /// Dropping it ends the link's task.
    _alive: oneshot::Sender<()>,
}

struct Report {
    lease: LeaseId,
    link: u64,
    /// The error is `None` if the shard has stopped cleanly.
    notices: Result<Vec<internal::Notice>, Option<Status>>,
}

/// A batch from a shard, or an empty one when its link is lost.
#[derive(Default)]
pub struct Heard {
    /// The link is new, so it has no subscriptions.
    pub first: bool,
    pub notices: Vec<internal::Notice>,
}

impl Links {
    pub fn new(host: Host, secret: Secret) -> Self {
        let (reports, inbox) = mpsc::channel(INBOX_CAPACITY);
        Self { gateway: host.random_id(), host, secret, shards: BTreeMap::new(), opened: 0, reports, inbox }
    }

    /// Links to these leases, and to no others.
    pub fn keep(&mut self, routes: &RouteTable, leases: &BTreeSet<LeaseId>) {
        self.shards.retain(|lease, _| leases.contains(lease) && routes.shards.contains_key(lease));
        for (&lease, address) in routes.shards.iter().filter(|(lease, _)| leases.contains(lease)) {
            let shard = || Shard { address: address.clone(), link: None, outage: Outage::default() };
            self.shards.entry(lease).or_insert_with(shard);
        }
        self.reopen();
    }

    pub fn any_lost(&self) -> bool {
        self.shards.values().any(|shard| shard.link.is_none())
    }

    pub fn is_up(&self, lease: LeaseId) -> bool {
        self.link(lease).is_some_and(|link| link.up)
    }

    fn link(&self, lease: LeaseId) -> Option<&Link> {
        self.shards.get(&lease)?.link.as_ref()
    }

    pub fn reopen(&mut self) {
        for (&lease, shard) in self.shards.iter_mut().filter(|(_, shard)| shard.link.is_none()) {
            self.opened += 1;
            let (batches, outgoing) = mpsc::channel(LINK_CAPACITY);
            let (alive, dropped) = oneshot::channel();
            shard.link = Some(Link { id: self.opened, up: false, batches, _alive: alive });
            let client = peers::shard(&self.host, &self.secret, &shard.address);
            let first = internal::LinkRequest { gateway: self.gateway, lease, ..Default::default() };
            let carrying = carry(client, self.opened, first, outgoing, self.reports.clone());
            self.host.spawn(async move {
                tokio::select! {
                    biased;
                    _ = dropped => {}
                    () = carrying => {}
                }
            });
        }
    }

    /// Sends commands that must not go missing: a link that cannot take them is given up.
    pub fn tell(&mut self, lease: LeaseId, commands: Vec<command::Kind>) {
        if let Some(shard) = self.shards.get_mut(&lease) {
            shard.link.take_if(|link| link.batches.try_send(batch(commands)).is_err());
        }
    }

    /// Sends a command if there is room to spare.
    pub fn offer(&self, lease: LeaseId, command: command::Kind) {
        if let Some(link) = self.link(lease).filter(|link| link.batches.capacity() > LINK_CAPACITY / 2) {
            let _ = link.batches.try_send(batch(vec![command]));
        }
    }

    /// The next news from any link. Cancelling it loses nothing.
    pub async fn hear(&mut self) -> (LeaseId, Heard) {
        loop {
            let Report { lease, link: id, notices } = self.inbox.recv().await.expect("`reports` is a sender");
            let Some(shard) = self.shards.get_mut(&lease) else { continue };
            let Some(link) = shard.link.as_mut().filter(|link| link.id == id) else { continue };
            let what = || format!("follow the shard with lease {lease}");
            match notices {
                Ok(notices) => {
                    let first = !std::mem::replace(&mut link.up, true);
                    if first {
                        shard.outage.ended(&what());
                    }
                    return (lease, Heard { first, notices });
                }
                Err(failure) => {
                    shard.link = None;
                    if let Some(status) = failure {
                        shard.outage.failed(&what(), &status);
                    }
                    return (lease, Heard::default());
                }
            }
        }
    }
}

fn batch(commands: Vec<command::Kind>) -> internal::LinkRequest {
    let commands = commands.into_iter().map(|kind| internal::Command { ticket: 0, kind: Some(kind) });
    internal::LinkRequest { commands: Packed::of(commands).into(), ..Default::default() }
}

/// Carries one link's batches both ways, and reports its failure.
async fn carry(
    mut shard: ShardClient,
    link: u64,
    first: internal::LinkRequest,
    outgoing: mpsc::Receiver<internal::LinkRequest>,
    reports: mpsc::Sender<Report>,
) {
    let lease = first.lease;
    let report = |notices| reports.send(Report { lease, link, notices });
    let batches = stream::iter([first]).chain(ReceiverStream::new(outgoing));
    let failure = match within(SILENCE, shard.link(batches)).await {
        Err(status) => Some(status),
        Ok(mut incoming) => loop {
            match timeout(SILENCE, incoming.message()).await {
                Ok(Ok(Some(batch))) if batch.farewell => break None,
                Ok(Ok(Some(batch))) => {
                    let notices = unpack(&batch.notices).collect();
                    let _ = report(Ok(notices)).await;
                }
                Ok(Ok(None)) => break Some(Status::unavailable("it closed the link")),
                Ok(Err(status)) => break Some(status),
                Err(_) => break Some(Status::unavailable(format!("it was silent for {SILENCE:?}"))),
            }
        },
    };
    let _ = report(Err(failure)).await;
}
