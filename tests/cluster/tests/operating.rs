//! What an operator sees and does: `status`, `drain`, `move-region`, and Redis.

use serde_json::{Value, json};
use tokio::process::Command;
use tonic::Code;
use worldkeep_client::{Client, v1};
use worldkeep_cluster_tests::{
    Cluster, Database, Process, Role, SECRET, client, eventually, free_address, run, token,
};

use crate::support::{held, number, take_nearest};

const REGIONS: u64 = 4096;

/// A Redis of the test's own, and its URL.
async fn redis() -> (Process, String) {
    let address = free_address();
    let (host, port) = address.split_once(':').unwrap();
    let server =
        Process::spawn(Command::new("redis-server").args(["--bind", host, "--port", port, "--save", ""]));
    eventually("Redis to start", async || server.stdout().contains("Ready to accept").then_some(())).await;
    (server, format!("redis://{address}"))
}

/// Starts one more service of the cluster, and returns where it listens.
async fn join(cluster: &Cluster, args: &[&str]) -> (Process, String) {
    let persistence = cluster.commands[0].iter().skip_while(|word| *word != "--persistence").nth(1).unwrap();
    let common = ["--listen", "127.0.0.1:0", "--secret", SECRET, "--persistence", persistence];
    let mut process = Process::start(&[args, &common].concat());
    let address = process.ready().await;
    (process, address)
}

/// The demo, once all of these shards serve it.
async fn demo_on(shards: usize, gateway_flags: &[&str]) -> Cluster {
    let cluster = Cluster::apart_on(Database::postgres().await, shards, gateway_flags).await;
    serve_demo(&cluster, shards).await;
    cluster
}

/// Each shard that is noted as ready changes the plan, so the plan is final only after the last.
async fn serve_demo(cluster: &Cluster, shards: usize) {
    cluster.import(&[&cluster.demo_pack().await]).await;
    let ready = "SELECT COUNT(*) FROM leases WHERE ready_maps <> '' AND NOT revoked";
    eventually("the shards to load the demo", async || {
        (cluster.database.numbers(ready).await[0][0] == shards as i64).then_some(())
    })
    .await;
    status_when(cluster, |status| holders(status, 0).is_some_and(|holders| holders.len() == shards)).await;
}

async fn status(cluster: &Cluster) -> Value {
    cluster.run(&["status", "--json"]).await.success().json()
}

async fn status_when(cluster: &Cluster, holds: impl Fn(&Value) -> bool) -> Value {
    eventually("a certain status", async || Some(status(cluster).await).filter(&holds)).await
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The ids of the shards that hold regions of a map, if every region is held as planned.
fn holders(status: &Value, map: usize) -> Option<Vec<&str>> {
    let shares = list(&status["maps"][map]["shares"]);
    let is_settled = shares.iter().all(|share| share["regions"] == share["planned_regions"])
        && status["maps"][map]["misplaced_regions"] == 0
        && shares.iter().map(|share| number(share, "regions")).sum::<u64>() == REGIONS;
    is_settled.then(|| {
        shares.iter().filter(|share| share["regions"] != 0).map(|share| text(&share["shard"])).collect()
    })
}

/// What the database itself says.
async fn holder_of(cluster: &Cluster, x: u32, z: u32) -> String {
    let query = format!("SELECT holder FROM regions WHERE region = {}", x * 64 + z);
    cluster.database.numbers(&query).await[0][0].to_string()
}

async fn log_in(server: &Client, player: &str) -> Result<u64, tonic::Status> {
    let login = v1::LoginRequest { player: player.into(), ..Default::default() };
    Ok(server.world().login(login).await?.into_inner().session)
}

/// Keeps a player connected.
async fn connect(address: &str, player: &str) -> tonic::Streaming<v1::WatchResponse> {
    let own = client(address, player, Role::Player).await;
    let session = log_in(&own, player).await.unwrap();
    let players = vec![v1::Follow { player: player.into(), session, without_regions: true }];
    own.world().watch(v1::WatchRequest { players, ..Default::default() }).await.unwrap().into_inner()
}

#[tokio::test]
async fn status_shows_the_maps_shards_and_gateway_of_dev() {
    let cluster = Cluster::dev(&[]).await;
    take_nearest(&cluster.client("server", Role::GameServer).await, "ann").await;
    let _bob = connect(&cluster.address, "bob").await;
    let status = status_when(&cluster, |status| {
        let sum = |key| list(&status["shards"]).iter().map(|shard| number(shard, key)).sum::<u64>();
        holders(status, 0).is_some_and(|holders| holders.len() == 2)
            && status["maps"][0]["players"] == 1
            && status["maps"][0]["power"].is_string()
            && sum("actions") > 0
            && sum("records") > 0
    })
    .await;
    assert_eq!(
        (&status["maps"][0]["name"], &status["maps"][0]["unserved_regions"]),
        (&json!("demo"), &json!(0))
    );
    let [gateway] = list(&status["gateways"]) else { panic!("{status:#}") };
    assert_eq!((number(gateway, "players"), number(gateway, "streams")), (1, 1));

    let tables = cluster.run(&["status"]).await.success().stdout;
    let row = |first: &Value| -> Vec<&str> {
        let line = tables.lines().find(|line| line.starts_with(text(first)));
        line.unwrap_or_else(|| panic!("no {first} in {tables}")).split_whitespace().collect()
    };
    assert_eq!(row(&json!("demo"))[..4], ["demo", "served", "1", "2"]);
    assert_eq!(row(&gateway["id"])[1..], ["1", "1", "0", "0"]);
    for shard in list(&status["shards"]) {
        assert_eq!(row(&shard["id"])[1..4], [text(&shard["address"]), "pool", "demo"]);
    }
}

#[tokio::test]
async fn gateways_that_share_a_redis_list_each_others_players_and_outlive_it() {
    let (mut redis, url) = redis().await;
    let cluster = demo_on(1, &["--redis-url", &url]).await;
    let (_second, address) = join(&cluster, &["gateway", "--redis-url", &url]).await;
    let _streams = [
        connect(&cluster.address, "ann").await,
        connect(&address, "bob").await,
        connect(&address, "cat").await,
    ];
    let both = status_when(&cluster, |status| status["maps"][0]["players"] == 3).await;
    let mut players: Vec<_> =
        list(&both["gateways"]).iter().map(|gateway| number(gateway, "players")).collect();
    players.sort_unstable();
    assert_eq!(players, [1, 2]);

    redis.kill().await;
    let alone = status(&cluster).await;
    assert_eq!((list(&alone["gateways"]).len(), number(&alone["maps"][0], "players")), (1, 1));
    take_nearest(&client(&address, "server", Role::GameServer).await, "dan").await;
}

#[tokio::test]
async fn gateways_that_share_a_redis_share_the_login_limit() {
    let (_redis, url) = redis().await;
    let flags = ["--redis-url", &url, "--logins-per-minute", "2"];
    let cluster = demo_on(1, &flags).await;
    let (_second, address) = join(&cluster, &[&["gateway"][..], &flags].concat()).await;
    let first = cluster.client("server", Role::GameServer).await;
    let second = client(&address, "server", Role::GameServer).await;
    // On a busy machine a gateway may not wait for Redis, and counts that login by itself.
    let mut players = (0..).map(|number| format!("player-{number}"));
    let refusal = eventually("a login to be refused for those on another gateway", async || {
        let player = players.next().unwrap();
        for _ in 0..2 {
            log_in(&first, &player).await.unwrap();
        }
        log_in(&second, &player).await.err()
    })
    .await;
    assert_eq!(refusal.code(), Code::ResourceExhausted, "{refusal}");
    log_in(&second, "ann").await.unwrap();
}

#[tokio::test]
async fn a_drained_shard_holds_nothing_until_that_is_undone() {
    let cluster = demo_on(2, &[]).await;
    let server = cluster.client("server", Role::GameServer).await;
    let item = take_nearest(&server, "ann").await;
    let before = status(&cluster).await;
    let [first, second] = [0, 1].map(|index| text(&before["shards"][index]["id"]));

    let drained = cluster.run(&["drain", text(&before["shards"][0]["address"])]).await.success();
    assert_eq!(drained.stdout, format!("shard {first} is drained\n"));
    let after = status(&cluster).await;
    assert_eq!((holders(&after, 0), &after["shards"][0]["draining"]), (Some(vec![second]), &json!(true)));
    assert_eq!(held(&server, "ann").await, [item]);
    cluster.run(&["move-region", "1", "2", "--to", first]).await.failure("is draining");

    cluster.run(&["drain", &first[..first.len() - 1], "--undo"]).await.success();
    let after = status(&cluster).await;
    assert_eq!(
        (holders(&after, 0), &after["shards"][0]["draining"]),
        (Some(vec![first, second]), &json!(false))
    );
}

#[tokio::test]
async fn a_maps_last_shard_keeps_its_regions_until_another_comes() {
    let cluster = demo_on(1, &[]).await;
    let before = status(&cluster).await;
    let only = text(&before["shards"][0]["id"]);
    cluster.run(&["drain", only]).await.failure("is the last of demo");
    assert_eq!(holders(&status(&cluster).await, 0), Some(vec![only]));

    let _other = join(&cluster, &["shard"]).await;
    let joined = status_when(&cluster, |status| list(&status["shards"]).len() == 2).await;
    cluster.run(&["drain", only]).await.success();
    assert_eq!(holders(&status(&cluster).await, 0), Some(vec![text(&joined["shards"][1]["id"])]));
}

#[tokio::test]
async fn a_moved_region_stays_on_its_shard_until_it_is_unpinned() {
    let cluster = demo_on(2, &[]).await;
    let (home, before) = (holder_of(&cluster, 3, 60).await, status(&cluster).await);
    let other = list(&before["shards"]).iter().position(|shard| shard["id"] != *home).unwrap();
    let away = text(&before["shards"][other]["id"]);

    let moved = cluster.run(&["move-region", "3", "60", "--to", away]).await.success();
    assert_eq!(moved.stdout, format!("region 3,60 of demo is kept on shard {away}\n"));
    assert_eq!(holder_of(&cluster, 3, 60).await, away);
    assert_eq!(status(&cluster).await["maps"][0]["shares"][other]["pinned"], json!([[3, 60]]));

    cluster.run(&["move-region", "3", "60", "--unpin", "--map", "demo"]).await.success();
    assert_eq!(holder_of(&cluster, 3, 60).await, home);
    assert_eq!(status(&cluster).await["maps"][0]["shares"][other]["pinned"], json!([]));
}

#[tokio::test]
async fn a_move_that_is_held_up_is_an_error_and_a_second_signal_ends_a_drain() {
    let mut cluster = Cluster::apart(2).await;
    let persistence = cluster.processes.len() - 1;
    cluster.commands[persistence].extend(["--lease-period".into(), "1h".into()]);
    cluster.restart(persistence).await;
    serve_demo(&cluster, 2).await;
    let address = cluster.processes[1].ready().await;
    cluster.processes[1].signal("STOP");
    cluster.run(&["drain", &address, "--timeout", "5s"]).await.failure("the move is planned and goes on");

    cluster.processes[persistence].signal("STOP");
    let shard = cluster.processes.remove(2);
    shard.signal("TERM");
    eventually("the drain to start", async || shard.stderr().contains("another signal").then_some(())).await;
    assert!(shard.stop().await.success().stderr.contains("at a second signal"));
}

#[tokio::test]
async fn a_shard_with_a_map_takes_it_from_the_pool_and_gives_it_back() {
    let cluster = demo_on(1, &[]).await;
    cluster.import(&[&cluster.path("demo"), "--name", "moon"]).await;
    let (dedicated, address) = join(&cluster, &["shard", "--map", "moon"]).await;
    let apart = status_when(&cluster, |status| {
        status["shards"][1]["id"].as_str().is_some_and(|id| holders(status, 1) == Some(vec![id]))
    })
    .await;
    let pool = text(&apart["shards"][0]["id"]);
    assert_eq!(holders(&apart, 0), Some(vec![pool]));
    assert_eq!([&apart["shards"][0]["map"], &apart["shards"][1]["map"]], [&Value::Null, &json!("moon")]);

    let to_dedicated = ["move-region", "0", "0", "--to", &address];
    cluster.run(&to_dedicated).await.failure("moon");
    cluster.run(&[&to_dedicated[..], &["--map", "demo"]].concat()).await.failure("does not serve demo");
    cluster.run(&[&to_dedicated[..], &["--map", "moon"]].concat()).await.success();

    dedicated.stop().await.success();
    let after = status_when(&cluster, |status| holders(status, 1) == Some(vec![pool])).await;
    assert_eq!(list(&after["shards"]).len(), 1);
}

#[tokio::test]
async fn bad_arguments_are_named_and_change_nothing() {
    let cluster = demo_on(1, &[]).await;
    let only = status(&cluster).await["shards"][0]["id"].clone();
    for (args, cause) in [
        (&["drain"][..], "<SHARD>"),
        (&["drain", "1", "--timeout", "soon"], "--timeout"),
        (&["move-region", "64", "0", "--unpin"], "0..64"),
        (&["move-region", "1", "1"], "--to"),
        (&["move-region", "1", "1", "--to", "1", "--unpin"], "cannot be used with"),
        (&["gateway", "--logins-per-minute", "0"], "--logins-per-minute"),
        (&["shard", "--persistence", "127.0.0.1:1,"], "HOST:PORT"),
    ] {
        let refused = run(args).await;
        assert!(refused.code == Some(2) && refused.stderr.contains(cause), "{refused:#?}");
    }
    cluster.run(&["drain", "0"]).await.failure("no live shard");
    cluster.run(&["drain", ""]).await.failure("no live shard");
    cluster.run(&["move-region", "1", "1", "--to", "127.0.0.1:1"]).await.failure("no live shard");
    cluster.run(&["move-region", "1", "1", "--unpin", "--map", "mars"]).await.failure("no such map");
    for command in [&["status"][..], &["drain", text(&only)], &["move-region", "1", "1", "--unpin"]] {
        cluster.run(&[command, &["--token", &token("ann", Role::Player)]].concat()).await.failure("operator");
    }
    assert_eq!(status(&cluster).await["shards"][0]["draining"], false);

    let url = "redis://:hunter2@127.0.0.1:port";
    let refused = run(&["gateway", "--secret", SECRET, "--redis-url", url]).await.failure("--redis-url");
    assert!(!refused.stderr.contains("hunter2"), "{refused:#?}");
}
