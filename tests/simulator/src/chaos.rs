//! One seeded run: players loot while machines crash, pause and lose touch. Then everything is checked.

use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use worldkeep_api::v1;
use worldkeep_client::Mirror;
use worldkeep_runtime::auth::Role;

use crate::{Cluster, player::Player};

const PLAYERS: usize = 5;
const FAULTY: Duration = Duration::from_secs(25);
/// Enough for the longest wait: a gateway that holds an action, and then a client that hears nothing.
const RECOVERY: Duration = Duration::from_secs(15);
const CALM: Duration = Duration::from_secs(3);
const LIMIT: Duration = Duration::from_secs(120);

/// What a run did.
#[derive(Debug, PartialEq)]
pub struct Run {
    /// A hash of each message, with its sender, receiver and time.
    pub trace: Vec<u64>,
    pub acknowledged: usize,
    pub faults: usize,
}

/// Panics if a promise is broken.
pub async fn play(seed: u64) -> Run {
    let cluster = Cluster::new(seed).await;
    let players =
        join_all((0..PLAYERS).map(|index| Player::log_in(cluster.clone(), format!("player-{index}")))).await;
    let recovered = Instant::now() + FAULTY + RECOVERY;
    let end = recovered + CALM;
    // Longer than the respawn time, so that the world has come to rest.
    let last_word = end + Duration::from_secs(12);
    let playing = join_all(players.into_iter().map(|player| player.play(end, last_word)));
    let both = async { tokio::join!(biased; playing, inject_faults(&cluster, Instant::now() + FAULTY)) };
    let (players, faults) = timeout(LIMIT, both).await.expect("some action was never answered");

    assert!(!cluster.network.has_panicked(), "a service panicked");
    for player in &players {
        assert!(
            player.outcomes.iter().any(|(at, _)| *at > recovered),
            "{} never got to play again",
            player.name
        );
        check_view(&cluster, player).await;
    }
    let acknowledged = audit(&cluster, &players).await;
    let trace = cluster.network.trace();
    Cluster::SERVICES.iter().for_each(|name| cluster.kill(name));
    Run { trace, acknowledged, faults }
}

async fn inject_faults(cluster: &Cluster, end: Instant) -> usize {
    let network = &cluster.network;
    let any = || Cluster::SERVICES[network.random(Cluster::SERVICES.len() as u64) as usize];
    let mut faults = 0;
    while Instant::now() < end {
        sleep(Duration::from_millis(network.random(1500))).await;
        // Half are shorter than a lease, half longer.
        let longest = if network.random(2) == 0 { 500 } else { 6000 };
        let over = end.min(Instant::now() + Duration::from_millis(network.random(longest)));
        let (victim, kind) = (any(), network.random(5));
        match kind {
            0 | 1 => cluster.kill(victim),
            2 => network.pause(victim),
            3 => (0..3).for_each(|_| network.block(victim, any())),
            _ => (0..PLAYERS).for_each(|index| network.block(victim, &format!("player-{index}"))),
        }
        sleep_until(over).await;
        network.resume(victim);
        network.mend();
        if kind < 2 {
            cluster.start(victim).await;
        }
        faults += 1;
    }
    faults
}

/// A player's mirror must equal what a new stream shows.
async fn check_view(cluster: &Cluster, player: &Player) {
    let mut world = cluster.client("observer", Role::GameServer, Cluster::GATEWAYS[1]).world();
    let players = vec![v1::Follow { player: player.name.clone(), ..Default::default() }];
    let regions = player.mirror.regions().filter_map(|region| region.at().region).collect();
    let watch = v1::WatchRequest {
        players: players.into_iter().map(|follow| v1::Follow { without_regions: true, ..follow }).collect(),
        regions,
        ..Default::default()
    };
    let mut stream = world.watch(watch).await.unwrap().into_inner();
    let mut fresh = Mirror::new();
    assert_eq!(player.mirror.regions().len(), 9);
    while fresh.regions().len() < 9 || fresh.players().len() == 0 {
        stream
            .message()
            .await
            .unwrap()
            .unwrap()
            .events
            .into_iter()
            .for_each(|event| fresh.apply(event).unwrap());
    }
    for (seen, now) in player.mirror.regions().zip(fresh.regions()) {
        // Loot may have respawned since the player left.
        let appeared = (now.at().version - seen.at().version) as usize;
        assert!(
            seen.items().all(|item| now.items().any(|other| other == item)),
            "{} sees an item that is gone",
            player.name
        );
        assert_eq!(appeared == 0, now.items().len() == seen.items().len(), "{} missed a change", player.name);
    }
    let bag = |mirror: &Mirror| {
        let player = mirror.player(&player.name).unwrap();
        let mut items = player.items.clone();
        items.sort_by_key(|held| held.item.as_ref().map(|item| item.id));
        (player.version, items)
    };
    assert_eq!(bag(&player.mirror), bag(&fresh));
}

/// Returns how many acknowledged actions it checked.
async fn audit(cluster: &Cluster, players: &[Player]) -> usize {
    let mut actions = Vec::new();
    for player in players {
        let succeeded =
            player.outcomes.iter().filter(|(_, outcome)| outcome.refusal() == v1::Refusal::Unspecified);
        actions.extend(succeeded.map(|(_, outcome)| v1::AcknowledgedAction {
            player: player.name.clone(),
            sequence: outcome.sequence,
            items: outcome.items.clone(),
            ..Default::default()
        }));
    }
    let count = actions.len();
    let mut admin = cluster.client("operator", Role::Operator, Cluster::GATEWAYS[0]).admin();
    let report = admin.audit(tokio_stream::once(v1::AuditRequest { actions })).await.unwrap().into_inner();
    assert_eq!((report.duplicated, report.missing, report.lost_actions), (0, 0, 0), "{report:#?}");
    // Every action was settled, so the ledger has those that succeeded and no others.
    assert_eq!((report.checked_actions, report.ledger_actions), (count as u64, count as u64));
    count
}
