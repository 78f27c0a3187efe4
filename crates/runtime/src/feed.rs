//! A read-only subscription to the entities of regions, wherever they are held.

mod links;
mod subscriptions;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep_until},
};
use worldkeep_api::{
    internal::command,
    routes::{LeaseId, RegionKey, RouteTable},
    v1,
};

use self::{links::Links, subscriptions::Subscriptions};
use crate::{Host, auth::Secret};

/// When it is full the feed stops reading its links. A shard drops a link that lags too far.
const UPDATE_CAPACITY: usize = 256;
const COMMAND_CAPACITY: usize = 64;
const RETRY_DELAY: Duration = Duration::from_millis(200);

/// News of one region. The first after the region is followed is whole, and none is missed from there.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub key: RegionKey,
    /// A complete snapshot, which replaces the region.
    pub whole: bool,
    /// To apply before `entities`.
    pub removed: Vec<u64>,
    /// Each replaces the one with its id.
    pub entities: Vec<v1::Entity>,
}

/// Follows regions until it is dropped.
pub struct Feed {
    wanted: watch::Sender<Wanted>,
    commands: mpsc::Sender<(LeaseId, command::Kind)>,
}

#[derive(Clone, Default)]
struct Wanted {
    routes: Arc<RouteTable>,
    calls: u64,
    /// Each region, and the call since which it has been followed. The feed sees only the latest call, and
    /// must still tell a region that was dropped and taken up again, which needs a snapshot.
    regions: BTreeMap<RegionKey, u64>,
}

impl Feed {
    pub fn start(host: &Host, secret: &Secret) -> (Self, mpsc::Receiver<Update>) {
        let (wanted, wishes) = watch::channel(Wanted::default());
        let (commands, outbox) = mpsc::channel(COMMAND_CAPACITY);
        let (updates, receiver) = mpsc::channel(UPDATE_CAPACITY);
        host.spawn(run(Links::new(host.clone(), secret.clone()), wishes, outbox, updates));
        (Self { wanted, commands }, receiver)
    }

    /// Replaces what is followed. Call it with each new version of the routes. Updates of regions that are
    /// no longer followed may still be on their way.
    pub fn follow(&self, routes: Arc<RouteTable>, regions: BTreeSet<RegionKey>) {
        self.wanted.send_modify(|wanted| {
            wanted.calls += 1;
            let since = |key| (key, wanted.regions.get(&key).copied().unwrap_or(wanted.calls));
            wanted.regions = regions.into_iter().map(since).collect();
            wanted.routes = routes;
        });
    }

    /// Sends a command to the holder of a followed region. It is dropped if the link is down or busy.
    pub fn send(&self, lease: LeaseId, command: command::Kind) {
        let _ = self.commands.try_send((lease, command));
    }
}

async fn run(
    mut links: Links,
    mut wishes: watch::Receiver<Wanted>,
    mut outbox: mpsc::Receiver<(LeaseId, command::Kind)>,
    updates: mpsc::Sender<Update>,
) {
    let mut subscriptions = Subscriptions::default();
    let mut ready = VecDeque::new();
    let mut retry_at = None;
    loop {
        tokio::select! {
            biased;
            changed = wishes.changed() => {
                let Ok(()) = changed else { return };
                let wanted = wishes.borrow_and_update().clone();
                let dropped = subscriptions.follow(&wanted.routes, &wanted.regions);
                links.keep(&wanted.routes, &subscriptions.holders());
                for (lease, commands) in dropped {
                    links.tell(lease, commands);
                }
                subscribe(&mut subscriptions, &mut links);
            }
            () = sleep_until(retry_at.unwrap_or_else(Instant::now)), if retry_at.is_some() => {
                retry_at = None;
                links.reopen();
                subscribe(&mut subscriptions, &mut links);
            }
            Some((lease, command)) = outbox.recv() => links.offer(lease, command),
            room = updates.reserve(), if !ready.is_empty() => {
                let (Ok(room), Some(update)) = (room, ready.pop_front()) else { return };
                room.send(update);
            }
            (lease, heard) = links.hear(), if ready.is_empty() => {
                if heard.first {
                    subscriptions.lose(lease);
                    subscribe(&mut subscriptions, &mut links);
                }
                ready.extend(heard.notices.into_iter().filter_map(|notice| subscriptions.hear(lease, notice)));
            }
        }
        if retry_at.is_none() && (links.any_lost() || subscriptions.any_unasked()) {
            retry_at = Some(Instant::now() + RETRY_DELAY);
        }
    }
}

fn subscribe(subscriptions: &mut Subscriptions, links: &mut Links) {
    for (lease, commands) in subscriptions.ask(|lease| links.is_up(lease)) {
        links.tell(lease, commands);
    }
}
