//! Connects the players, and lets them play once they have their regions.

use std::{cell::Cell, ops::Range, rc::Rc, time::Duration};

use futures::{StreamExt, stream::iter};
use tokio::{sync::watch, task::JoinSet, time::sleep};
use worldkeep_client::v1;
use worldkeep_cluster_tests::{Role, token};

use super::{
    Cluster, Pace, World,
    client::{Client, Seat},
    populate::player_name,
    stream::Stream,
};
use crate::run::Run;

/// Fewer than a listener's backlog.
const CONNECTING_AT_ONCE: usize = 64;
/// With no snapshot for this long, all have come.
const QUIET: Duration = Duration::from_millis(600);

#[derive(Clone, Copy)]
pub enum Seating {
    /// A connection for each, with their own token.
    Players,
    /// So many connections, which share the players out.
    GameServers(usize),
}

impl Cluster<'_> {
    pub async fn play(&self, run: &Rc<Run>, world: &World, seating: Seating, pace: Pace) -> JoinSet<()> {
        let players = self.layout.players;
        let connections =
            if let Seating::GameServers(count) = seating { count.min(players) } else { players };
        let share = |number| number * players / connections..(number + 1) * players / connections;
        let connect = |number| self.connect(run, world, seating, share(number));
        let mut connected = iter(0..connections).map(connect).buffer_unordered(CONNECTING_AT_ONCE);

        let (go, snapshots, mut clients) = (watch::Sender::new(()), Rc::new(Cell::new(0)), JoinSet::new());
        while let Some(mut client) = connected.next().await {
            let (mut go, snapshots) = (go.subscribe(), snapshots.clone());
            clients.spawn_local(async move {
                loop {
                    tokio::select! {
                        reply = client.stream.next() => {
                            let pieces = reply.events.iter().filter(|event| event.region_snapshot.is_some());
                            snapshots.set(snapshots.get() + pieces.count());
                        }
                        _ = go.changed() => break,
                    }
                }
                client.play(pace).await
            });
        }
        snapshots.set(1);
        while snapshots.take() > 0 {
            sleep(QUIET).await;
        }
        clients
    }

    async fn connect(&self, run: &Rc<Run>, world: &World, seating: Seating, players: Range<usize>) -> Client {
        let (token, name): (_, fn(usize) -> String) = match seating {
            Seating::Players => (token(&player_name(players.start), Role::Player), |_| String::new()),
            Seating::GameServers(_) => {
                (token(&format!("server-{}", players.start), Role::GameServer), player_name)
            }
        };
        let seat = |player| Seat {
            player,
            name: name(player),
            session: world.sessions[player],
            sequence: 1,
            pending: Default::default(),
        };
        let seats = Vec::from_iter(players.map(seat));
        let follow = |seat: &Seat| v1::Follow {
            player: seat.name.clone(),
            session: seat.session,
            without_regions: !self.layout.watches(seat.player),
        };
        let watch = v1::WatchRequest { players: seats.iter().map(follow).collect(), ..Default::default() };
        let stream = Stream::open(&self.address, &token, watch).await;
        Client { run: run.clone(), stream, seats, crates: world.crates.clone() }
    }
}
