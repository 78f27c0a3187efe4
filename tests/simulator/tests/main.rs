//! The cluster in memory, where time is free and a seed replays a run.

use std::{fs, path::Path, process::Command, time::Duration};

use tokio::time::sleep;
use worldkeep_api::v1::{self, action::Kind};
use worldkeep_runtime::auth::Role;
use worldkeep_simulator::{AXE, Cluster, Plan, Run, Tally, play, simulate};

const MINUTE: Duration = Duration::from_secs(60);

fn play_with_powers(seed: u64) -> Run {
    play(Plan::with_powers(seed)).unwrap_or_else(|cause| panic!("seed {seed}, with --powers, failed {cause}"))
}

#[test]
fn one_seed_gives_one_trace() {
    for seed in 1..=3 {
        assert_eq!(play_with_powers(seed), play_with_powers(seed), "seed {seed} gave another run");
    }
    assert_ne!(play_with_powers(1).trace, play_with_powers(2).trace, "another seed gave the same run");
}

#[test]
fn the_promises_hold_through_every_kind_of_fault() {
    let runs: Vec<_> = (4..24).map(play_with_powers).collect();
    assert!(runs.iter().map(|run| run.acknowledged).sum::<usize>() > 1000);
    assert!(runs.iter().map(|run| run.faults).sum::<usize>() > 60);
    let mut powers = Tally::default();
    runs.iter().for_each(|run| powers += run.powers);
    let Tally { from_ground, from_containers, from_players, returned, turned_away } = powers;
    assert!(![from_ground, from_containers, from_players, returned, turned_away].contains(&0), "{powers:?}");
}

#[test]
fn r11_a_dropped_axe_keeps_its_ten_minutes_across_a_restart() {
    simulate(async {
        let cluster = Cluster::new(Plan {
            lease_period: Duration::from_secs(3),
            shards: 2,
            power_replicas: 0,
            ..Plan::new(11)
        });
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
        cluster.kill_all();
        sleep(60 * MINUTE).await;
        cluster.start_all();

        // The map's clock may gain one lease period over a restart.
        let slack = Duration::from_secs(4);
        sleep(6 * MINUTE - slack).await;
        assert_eq!(axe().await, Some(dropped));
        sleep(2 * slack).await;
        assert_eq!(axe().await, None);
    });
}

#[test]
fn each_planted_fault_still_applies() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let plants: Vec<_> =
        fs::read_dir(here.join("plants")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(plants.len(), 4);
    for plant in plants {
        let mut patch = Command::new("patch");
        patch
            .args(["--dry-run", "--force", "--strip", "1", "--input"])
            .arg(&plant)
            .current_dir(here.join("../.."));
        let output = patch.output().expect("the program `patch` is needed");
        assert!(output.status.success(), "{}: {}", plant.display(), String::from_utf8_lossy(&output.stdout));
    }
}
