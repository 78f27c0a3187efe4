//! `worldkeep bots`.

use std::{collections::BTreeSet, fs};

use worldkeep_client::v1::{self, entity::Kind as Body};
use worldkeep_cluster_tests::{Cluster, Process, Proxy, Role, eventually, free_address, run};

use crate::support::{Playing, assert_clean_audit, entities, number, read_record};

#[tokio::test]
async fn bots_end_with_a_report_when_the_server_is_gone_or_hangs() {
    for signal in ["KILL", "STOP"] {
        let cluster = Cluster::dev(&[]).await;
        let record = cluster.path("record.jsonl");
        let args = ["bots", "--players", "5", "--duration", "10s", "--json", "--record", &record];
        let mut bots = Playing { process: cluster.command(&args), record: record.clone() };
        bots.reach(1).await;
        cluster.processes[0].signal(signal);
        let report = bots.process.finish().await.success().json();
        assert_eq!(report["recorded"], read_record(&record).len());
        assert!(signal == "STOP" || number(&report, "errors") > 0, "{report:#}");
    }
}

#[tokio::test]
async fn bots_that_cannot_start_say_why_and_leave_an_earlier_record_alone() {
    let record = tempfile::NamedTempFile::new().unwrap();
    fs::write(&record, "earlier").unwrap();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for (address, cause) in
        [(free_address(), "cannot connect"), (silent.local_addr().unwrap().to_string(), "no answer")]
    {
        run(&["bots", "--addr", &address, "--duration", "1s", "--record", record.path().to_str().unwrap()])
            .await
            .failure(cause);
        assert_eq!(fs::read_to_string(&record).unwrap(), "earlier");
    }
}

#[tokio::test]
async fn a_second_run_continues_the_numbers_of_the_first() {
    let cluster = Cluster::dev(&[]).await;
    let mut sequences = Vec::new();
    for _ in 0..2 {
        let mut bots = Playing::start(&cluster, 1);
        bots.reach(20).await;
        let (_, record) = bots.stop().await;
        assert_clean_audit(&cluster, record.len()).await;
        sequences.extend(record.iter().map(|entry| entry.sequence));
    }
    assert!(sequences.is_sorted_by(|a, b| a < b), "{sequences:?}");
}

#[tokio::test]
async fn a_bot_resumes_after_a_cut_and_logs_in_again_only_when_it_is_replaced() {
    let cluster = Cluster::dev(&[]).await;
    let (proxy, record) = (Proxy::to(&cluster.address).await, cluster.path("record.jsonl"));
    let args = [
        "bots",
        "--addr",
        &proxy.address,
        "--players",
        "1",
        "--duration",
        "1h",
        "--json",
        "--record",
        &record,
    ];
    let mut bots = Playing { process: Process::start(&args), record };
    let server = cluster.client("server", Role::GameServer).await;
    let login = async |player: &str| {
        let request = v1::LoginRequest { player: player.into(), ..Default::default() };
        server.world().login(request).await.unwrap().into_inner().session
    };
    for _ in 0..3 {
        bots.reach(bots.acknowledged() + 10).await;
        proxy.cut();
        proxy.mend();
    }
    bots.reach(bots.acknowledged() + 10).await;
    assert_eq!(login("bot-demo-1").await, login("newcomer").await + 1, "the bot logged in once");
    bots.reach(bots.acknowledged() + 10).await;
    let (report, record) = bots.stop().await;
    assert!(number(&report, "errors") >= 4, "{report:#}");
    assert_clean_audit(&cluster, record.len()).await;
}

#[tokio::test]
async fn bots_do_every_kind_of_thing_on_a_map_without_loot_and_under_a_low_speed_limit() {
    let pack = tempfile::tempdir().unwrap();
    let items = "[items.cap]\nid = 1\nname = 'Cap'\nsize = [1, 1]\nclothing.garment = 'hat'\n";
    fs::write(pack.path().join("world.toml"), format!("format = 1\n[ground]\nheight = 50\n{items}")).unwrap();
    let cluster = Cluster::dev(&["--map", pack.path().to_str().unwrap(), "--max-speed", "8"]).await;
    let mut bots = Playing::start(&cluster, 6);
    bots.reach(300).await;
    eventually("every kind of action", async || {
        let kinds: BTreeSet<_> = read_record(&bots.record).into_iter().map(|entry| entry.kind).collect();
        kinds.iter().eq(["drop", "move", "swap", "take", "wear"]).then_some(())
    })
    .await;
    let (report, record) = bots.stop().await;
    assert!(number(&report, "refused") < number(&report, "acknowledged") / 4, "{report:#}");
    assert_clean_audit(&cluster, record.len()).await;
}

#[tokio::test]
async fn bots_build_store_share_raid_refuel_and_drive_without_filling_the_world() {
    const BOTS: usize = 48;
    let cluster = Cluster::dev(&[]).await;
    let is_a_bots =
        |entity: &v1::Entity| entity.ownership.as_ref().is_some_and(|by| by.owner.starts_with("bot-"));
    // A second run has other beats, and must not add to what the first built.
    for _ in 0..2 {
        let mut bots = Playing::start(&cluster, BOTS as u32);
        bots.reach(3000).await;
        eventually("every kind of errand", async || {
            let (record, built) = (read_record(&bots.record), entities(&cluster).await);
            let standing: BTreeSet<_> = built.iter().map(|entity| entity.id).collect();
            let salvaged = record.iter().filter(|entry| entry.kind == "salvage").count();
            let built: Vec<_> = built.into_iter().filter(is_a_bots).collect();
            let uses: BTreeSet<_> =
                record.iter().filter_map(|entry| Some((entry.container?, &entry.player))).collect();
            let used: BTreeSet<_> = uses.iter().map(|(container, _)| *container).collect();
            let kinds = ["place", "store", "take_out", "rearrange", "exchange"];
            let has_happened = [
                kinds.iter().all(|kind| record.iter().any(|entry| entry.kind == *kind)),
                built.iter().any(|entity| {
                    matches!(entity.kind, Some(Body::VehicleBody(_))) && used.contains(&entity.id)
                }),
                built
                    .iter()
                    .any(|entity| matches!(entity.kind, Some(Body::Generator(it)) if it.on && it.fuel > 0)),
                // Some container had more than one user.
                uses.len() > used.len(),
                // Some were raided.
                used.difference(&standing).count() > salvaged + 1,
            ];
            (has_happened == [true; 5]).then_some(())
        })
        .await;
        let (report, record) = bots.stop().await;
        assert!(number(&report, "container_actions") * 3 > number(&report, "acknowledged"), "{report:#}");
        assert!(number(&report, "refused") < number(&report, "acknowledged") / 10, "{report:#}");
        assert_clean_audit(&cluster, record.len()).await;
        // Three containers, a generator, a lamp and a vehicle at most, and few have all of them.
        assert!(entities(&cluster).await.into_iter().filter(is_a_bots).count() <= BOTS * 4);
    }
}

#[tokio::test]
async fn paced_bots_send_no_more_than_their_rate() {
    let cluster = Cluster::dev(&[]).await;
    let args = ["bots", "--players", "3", "--duration", "4s", "--rate", "1", "--json"];
    let report = cluster.run(&args).await.success().json();
    assert!((1..=3 * 5).contains(&number(&report, "acknowledged")), "{report:#}");
}
