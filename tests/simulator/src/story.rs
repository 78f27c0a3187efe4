//! One seeded run: a base is built, clients play through a storm of faults, and then all must come right.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures::{FutureExt, future::join_all};
use tokio::time::{Instant, sleep, timeout};
use worldkeep_api::v1::{self, action::Kind};
use worldkeep_runtime::auth::Role;

use crate::{
    Cluster, Plan, Tally,
    client::{Client, SERVER},
    editor::Editor,
    faults,
    island::{self, CORNERS, CRATE, GENERATOR, LAMP},
    network::panic_message,
    operator::Operator,
    script::{action, transform},
    simulate,
};

/// For each step of the recovery. A stream that went silent is given up after 10 s, and so is a held action.
const PATIENCE: Duration = Duration::from_secs(30);
const RECHECK: Duration = Duration::from_millis(20);

/// What a run did.
#[derive(Debug, PartialEq)]
pub struct Run {
    /// A hash of every message, with its sender, receiver and time.
    pub trace: u64,
    pub acknowledged: usize,
    pub faults: usize,
    pub powers: Tally,
    pub simulated: Duration,
}

/// An error says which promise was broken, and when.
pub fn play(plan: Plan) -> Result<Run, String> {
    simulate(async {
        let cluster = Cluster::new(plan);
        tracing::info!("{:?}", cluster.plan);
        let network = &cluster.network;
        let ended = tokio::select! {
            biased;
            () = network.until_failed() => Err(String::new()),
            ended = AssertUnwindSafe(tell(&cluster)).catch_unwind() => {
                ended.unwrap_or_else(|panic| Err(panic_message(&*panic).into()))
            }
        };
        let run = ended.map_err(|cause| network.fail(cause)).ok();
        cluster.kill_all();
        network.failure().map_or_else(|| Ok(run.unwrap()), Err)
    })
}

async fn tell(cluster: &Cluster) -> Result<Run, String> {
    let names: Vec<_> = (1..=cluster.plan.players).map(|number| format!("player-{number}")).collect();
    let vehicle = build(cluster, &names).await;
    let mut clients: Vec<_> = names.iter().map(|name| Client::player(cluster, name)).collect();
    clients.push(Client::server(cluster, &names, vehicle));
    let editor = Editor::new(cluster);
    let operator = Operator::new(cluster, &clients, &names);
    let weather_the_storm = async {
        let faults = faults::inject(cluster, &names).await;
        tracing::warn!("FAULTS are over");
        recover(cluster, &clients, &editor, &operator).await.map(|()| faults)
    };
    let faults = tokio::select! {
        biased;
        faults = weather_the_storm => faults?,
        _ = join_all(clients.iter().map(Client::play)) => unreachable!("clients never end"),
        () = editor.play() => unreachable!("the editor never ends"),
        () = operator.play() => unreachable!("the operator never ends"),
    };
    audit(cluster, cluster.model.settle()?).await?;
    timeout(PATIENCE, operator.check_histories()).await.map_err(|_| "a history has no answer")??;
    let acknowledged = clients.iter().map(|client| client.answered.get()).sum();
    Ok(Run {
        trace: cluster.network.trace(),
        acknowledged,
        faults,
        powers: cluster.model.tally(),
        simulated: cluster.network.elapsed(),
    })
}

/// Makes the players, two crates, a fuelled generator, a lamp, and a vehicle with a crate, which it returns.
async fn build(cluster: &Cluster, players: &[String]) -> v1::Target {
    let world = cluster.client(SERVER, Role::GameServer, Cluster::GATEWAYS[0]).world();
    for player in players {
        let login = v1::LoginRequest { player: player.clone(), ..Default::default() };
        world.clone().login(login).await.expect("a login before any fault");
    }
    let act = async |kind| {
        let request = v1::ActRequest { action: Some(action(kind)), ..Default::default() };
        let outcome = world
            .clone()
            .act(request)
            .await
            .expect("an action before any fault")
            .into_inner()
            .outcome
            .unwrap();
        assert_eq!(outcome.refusal(), v1::Refusal::Unspecified);
        outcome
    };
    let create =
        async |corner, kind| v1::Target { region: Some(island::region(corner)), id: act(kind).await.entity };
    let at = |corner| Some(transform(island::point(corner, 2.0)));
    let barricade = |asset, transform, vehicle| {
        Kind::CreateBarricade(v1::CreateBarricade { asset, transform, vehicle, ownership: None })
    };
    for (corner, asset) in CORNERS.into_iter().zip([CRATE, LAMP, CRATE, GENERATOR]) {
        create(corner, barricade(asset, at(corner), None)).await;
    }
    let trunk = Some(v1::Size { width: 4, height: 4 });
    let car = v1::CreateVehicle { transform: at(CORNERS[0]), health: 100, trunk, ..Default::default() };
    let car = create(CORNERS[0], Kind::CreateVehicle(car)).await;
    act(barricade(CRATE, Some(transform(Default::default())), Some(car))).await;
    car
}

/// Every client gets to play again, has all its actions answered, and comes to see what the database has.
async fn recover(
    cluster: &Cluster,
    clients: &[Client],
    editor: &Editor<'_>,
    operator: &Operator<'_>,
) -> Result<(), String> {
    editor.resting.set(true);
    operator.resting.set(true);
    let in_flight = cluster.plan.in_flight;
    let recover_one = async |client: &Client| {
        // More than it had in flight, so at least one is new.
        let enough = client.answered.get() + in_flight + 1;
        let waiting = || format!("{} has no answer to {:?}", client.name, client.oldest_unanswered());
        eventually("play did not resume", || {
            (client.answered.get() >= enough).then_some(()).ok_or_else(waiting)
        })
        .await?;
        client.resting.set(true);
        eventually("an action was lost", || client.oldest_unanswered().map_or(Ok(()), |_| Err(waiting())))
            .await
    };
    futures::future::try_join_all(clients.iter().map(recover_one)).await?;
    let is_answered = |busy: bool| (!busy).then_some(()).ok_or_else(|| "it has no answer".into());
    eventually("an edit was lost", || is_answered(editor.busy.get())).await?;
    eventually("an operator's call was lost", || is_answered(operator.busy.get())).await?;
    eventually("a buildable did not follow", || cluster.model.check_chest(editor.chest.get())).await?;
    if cluster.plan.power_replicas > 0 {
        eventually("power did not follow", || cluster.model.check_power()).await?;
    }
    for client in clients {
        let check = || cluster.model.check_current(&client.mirror.borrow(), client.players());
        eventually(&format!("the view of {} did not converge", client.name), check).await?;
    }
    Ok(())
}

async fn eventually(complaint: &str, check: impl Fn() -> Result<(), String>) -> Result<(), String> {
    let limit = Instant::now() + PATIENCE;
    while let Err(cause) = check() {
        if Instant::now() > limit {
            return Err(format!("{complaint}: {cause}"));
        }
        sleep(RECHECK).await;
    }
    Ok(())
}

/// The product's own audit must agree with the model.
async fn audit(cluster: &Cluster, actions: Vec<v1::AcknowledgedAction>) -> Result<(), String> {
    let mut admin = cluster.client("operator", Role::Operator, Cluster::GATEWAYS[0]).admin();
    let count = actions.len() as u64;
    let report = admin.audit(tokio_stream::once(v1::AuditRequest { actions })).await;
    let report = report.map_err(|status| format!("the audit failed: {status}"))?.into_inner();
    match (report.duplicated, report.missing, report.lost_actions, report.checked_actions) {
        (0, 0, 0, checked) if checked == count && report.findings.is_empty() => Ok(()),
        _ => Err(format!("the audit of {count} actions says {report:?}")),
    }
}
