//! Keeps one stream open to each live shard.

use std::{pin::Pin, sync::Arc, time::Duration};

use futures::{
    FutureExt, StreamExt, TryStreamExt,
    stream::{self, Peekable},
};
use tokio::{
    sync::mpsc,
    task::yield_now,
    time::{sleep, timeout},
};
use tonic::{Status, Streaming};
use worldkeep_api::{internal, packed::unpack, routes::RouteTable};
use worldkeep_runtime::{
    Host,
    auth::Secret,
    peers::{self, Outage, PersistenceClient, ShardClient, within},
};

use crate::{hub::LinkId, shared::Shared};

/// A shard speaks twice a second, so this much silence means that the link is dead.
const SILENCE: Duration = Duration::from_secs(3);
/// An action has three.
const NOTICES_PER_TURN: usize = 192;
const QUIET_FAILURES: u32 = 4;
const RETRY_DELAY: Duration = Duration::from_millis(100);

pub async fn follow_routes(host: Host, secret: Secret, persistence: PersistenceClient, hub: Shared) {
    let (new_routes, mut routes) = mpsc::channel::<Arc<RouteTable>>(1);
    host.spawn(peers::poll_routes(persistence, new_routes));
    while let Some(routes) = routes.recv().await {
        for lease in hub.lock().handle_routes(routes.clone()) {
            host.spawn(keep_linked(peers::shard(&host, &secret, &routes.shards[&lease]), lease, hub.clone()));
        }
    }
}

async fn keep_linked(mut shard: ShardClient, lease: u64, hub: Shared) {
    let what = format!("reach the shard with lease {lease}");
    let (mut outage, mut failures) = (Outage::default(), 0);
    loop {
        let Some((link, first)) = hub.lock().open_link(lease) else { return };
        let failure = run(&mut shard, &hub, link, first, || {
            failures = 0;
            outage.ended(&what);
        })
        .await;
        hub.lock().handle_link_lost(link);
        sleep(RETRY_DELAY).await;
        // A shard that stops cleanly is out of the routes by the time that a few tries have failed.
        failures += 1;
        if failures > QUIET_FAILURES {
            outage.failed(&what, &failure);
        }
    }
}

/// Carries commands and notices until the link fails.
async fn run(
    shard: &mut ShardClient,
    hub: &Shared,
    link: LinkId,
    first: internal::LinkRequest,
    mut heard: impl FnMut(),
) -> Status {
    let source = hub.clone();
    let commands =
        stream::iter([first]).chain(stream::poll_fn(move |context| source.lock().poll_link(link, context)));
    let mut notices = match within(SILENCE, shard.link(commands)).await {
        Ok(notices) => notices.peekable(),
        Err(status) => return status,
    };
    loop {
        match timeout(SILENCE, notices.try_next()).await {
            Ok(Ok(Some(batch))) if batch.farewell => {
                hub.lock().handle_farewell(link);
                return Status::unavailable("it has stopped");
            }
            Ok(Ok(Some(batch))) if hub.lock().is_current(link) => {
                heard();
                hand_over(hub, link, &batch.notices, &mut notices).await;
            }
            Ok(Ok(_)) => return Status::unavailable("its lease has ended"),
            Ok(Err(status)) => return status,
            Err(_) => return Status::unavailable(format!("it was silent for {SILENCE:?}")),
        }
    }
}

/// Clients are served between turns. Their next requests then reach the shard while the rest of a large batch
/// is answered, so that the gateway and the database work at the same time.
///
/// That stops once a `later` batch waits: clients that send faster than they are answered would take every turn.
async fn hand_over(
    hub: &Shared,
    link: LinkId,
    packed: &[u8],
    later: &mut Peekable<Streaming<internal::LinkResponse>>,
) {
    let mut notices = unpack(packed).peekable();
    loop {
        hub.lock().handle_notices(link, notices.by_ref().take(NOTICES_PER_TURN));
        if notices.peek().is_none() || !hub.lock().is_current(link) {
            return;
        }
        if Pin::new(&mut *later).peek().now_or_never().is_none() {
            yield_now().await;
        }
    }
}
