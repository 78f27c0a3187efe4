//! The cluster in memory, where time is free and a seed replays a run.

use std::{env, ops::Range, time::Duration};

use tokio::time::sleep;
use worldkeep_api::v1::{self, action::Kind};
use worldkeep_runtime::auth::Role;
use worldkeep_simulator::{AXE, Cluster, play, simulate};

const MINUTE: Duration = Duration::from_secs(60);

#[test]
fn one_seed_gives_one_trace() {
    let first = simulate(play(1));
    assert!(
        first.acknowledged > 100 && first.faults > 3,
        "{} actions, {} faults",
        first.acknowledged,
        first.faults
    );
    assert!(first == simulate(play(1)), "the same seed gave another run");
    assert!(first.trace != simulate(play(2)).trace, "another seed gave the same run");
}

/// `WORLDKEEP_TEST_SEEDS=100..2000` runs those instead.
fn seeds() -> Range<u64> {
    let Ok(range) = env::var("WORLDKEEP_TEST_SEEDS") else { return 3..7 };
    let (first, end) = range.split_once("..").expect("FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn the_promises_hold_through_crashes_pauses_and_partitions() {
    for seed in seeds() {
        println!("seed {seed}");
        simulate(play(seed));
    }
}

#[test]
fn r11_a_dropped_axe_keeps_its_ten_minutes_across_a_restart() {
    simulate(async {
        let cluster = Cluster::new(11).await;
        let mut world = cluster.client("server", Role::GameServer, Cluster::GATEWAYS[0]).world();
        world.login(v1::LoginRequest { player: "ada".into(), ..Default::default() }).await.unwrap();
        let mut act = async |kind| {
            let request = v1::ActRequest {
                player: "ada".into(),
                action: Some(v1::Action { kind: Some(kind), container: None }),
                ..Default::default()
            };
            world.act(request).await.unwrap().into_inner().outcome.unwrap().items[0]
        };
        let worn = v1::NewItem { asset: AXE, quality: Some(37), ..Default::default() };
        let grant = v1::Step {
            kind: Some(v1::step::Kind::Grant(v1::Grant { item: Some(worn), ..Default::default() })),
        };
        let id = act(Kind::Transact(v1::Transact { steps: vec![grant], key: String::new() })).await;
        act(Kind::Drop(v1::Drop { item: id, ..Default::default() })).await;
        let mut axe = async || {
            let around = world
                .look(v1::LookRequest { player: "ada".into(), limit: 100, ..Default::default() })
                .await
                .unwrap();
            around
                .into_inner()
                .items
                .into_iter()
                .filter_map(|nearby| nearby.ground)
                .find(|ground| ground.item.as_ref().unwrap().id == id)
        };
        let dropped = axe().await.unwrap();
        assert_eq!(dropped.item.as_ref().unwrap().quality, 37);

        sleep(4 * MINUTE).await;
        Cluster::SERVICES.iter().for_each(|name| cluster.kill(name));
        sleep(60 * MINUTE).await;
        for name in Cluster::SERVICES {
            cluster.start(name).await;
        }

        // The map's clock may gain one lease period over a restart.
        let slack = Duration::from_secs(4);
        sleep(6 * MINUTE - slack).await;
        assert_eq!(axe().await, Some(dropped));
        sleep(2 * slack).await;
        assert_eq!(axe().await, None);
    });
}
