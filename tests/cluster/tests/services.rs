//! The services as separate processes.

use tokio::process::Command;
use worldkeep_cluster_tests::{Cluster, Database, Process, Proxy, Role, SECRET, eventually, run, token};

use crate::support::{held, take_nearest};

async fn grpcurl(args: &[&str]) -> String {
    let header = format!("authorization: Bearer {}", token("test", Role::Service));
    Process::spawn(Command::new("grpcurl").args(["-plaintext", "-H", &header]).args(args))
        .finish()
        .await
        .success()
        .stdout
}

#[tokio::test]
async fn every_service_has_reflection_and_health_and_stops_cleanly() {
    let mut cluster = Cluster::apart(1).await;
    let names: [&[&str]; 4] = [
        &["worldkeep.v1.WorldService", "worldkeep.v1.EditorService", "worldkeep.v1.AdminService"],
        &["worldkeep.internal.v1.ShardService"],
        &["worldkeep.internal.v1.PowerService"],
        &["worldkeep.internal.v1.PersistenceService"],
    ];
    for (mut process, names) in cluster.processes.drain(..).zip(names) {
        let address = process.ready().await;
        for name in names {
            assert!(grpcurl(&[&address, "list"]).await.contains(name));
            assert!(grpcurl(&[&address, "describe", name]).await.contains("rpc "));
            let health = grpcurl(&[
                "-d",
                &format!(r#"{{"service": "{name}"}}"#),
                &address,
                "grpc.health.v1.Health/Check",
            ])
            .await;
            assert!(health.contains("\"SERVING\""), "{health}");
        }
        assert_eq!(process.stop().await.success().stdout, format!("ready on {address}\n"));
    }
}

#[tokio::test]
async fn a_shard_that_is_stopped_gives_up_its_lease() {
    let mut cluster = Cluster::apart(2).await;
    cluster.import(&[&cluster.demo_pack().await]).await;
    let server = cluster.client("server", Role::GameServer).await;
    let item = take_nearest(&server, "ann").await;
    let live = async |cluster: &Cluster| {
        cluster.database.numbers("SELECT count(*) FROM leases WHERE NOT revoked").await[0][0]
    };
    eventually("both shards to join", async || (live(&cluster).await == 2).then_some(())).await;

    cluster.processes.remove(1).stop().await.success();
    assert_eq!(live(&cluster).await, 1);
    assert_eq!(held(&server, "ann").await, [item]);
}

#[tokio::test]
async fn persistence_waits_for_its_database_but_not_for_a_wrong_url_or_password() {
    let database = Database::postgres().await;
    let proxy = Proxy::to(database.address()).await;
    proxy.cut();
    let start = |url: &str| {
        Process::start(&["persistence", "--listen", "127.0.0.1:0", "--secret", SECRET, "--database-url", url])
    };
    let mut waiting = start(&database.through(&proxy.address).url);
    eventually("a line in the log", async || {
        waiting.stderr().contains("waiting for the database").then_some(())
    })
    .await;
    assert_eq!(waiting.stdout(), "");
    proxy.mend();
    waiting.ready().await;

    let wrong_password = format!("postgres://postgres:hunter2@{}/postgres", database.address());
    for url in
        [&wrong_password, "mysql://ann:hunter2@127.0.0.1/world", "sqlite:///no/such/folder/world.sqlite"]
    {
        let failed = start(url).finish().await.failure("cannot open the database");
        assert!(!failed.stderr.contains("hunter2"), "{failed:?}");
    }
}

#[tokio::test]
async fn a_service_does_not_start_without_a_sound_secret_or_a_free_port() {
    run(&["shard"]).await.failure("no default secret");
    run(&["shard", "--secret", "short"]).await.failure("at least 32 bytes");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    run(&["gateway", "--secret", SECRET, "--listen", &address]).await.failure(&address);
}
