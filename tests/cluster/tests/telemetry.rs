//! Traces, metrics, probes and JSON logs, from separate processes.

mod collector;
mod prometheus;

use std::fs;

use futures::{SinkExt, StreamExt};
use opentelemetry_proto::tonic::{metrics::v1::metric::Data, trace::v1::Span};
use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_tungstenite::{client_async, tungstenite::Message};
use tonic::transport::Identity;
use worldkeep_client::{Client, v1};
use worldkeep_cluster_tests::{
    Cluster, Database, Process, Proxy, Role, SECRET, eventually, free_address, run,
};

use self::collector::Collector;
use crate::support::take_nearest;

const GATEWAY: usize = 0;
const SHARD: usize = 1;
const PERSISTENCE: usize = 3;
const CALLERS_SPAN: u64 = 7;

/// A gateway, a shard, power and persistence, and the metrics port of each.
async fn observed(database: Database, url: &str, flags: &[&str]) -> (Cluster, [String; 4]) {
    let (address, persistence) = (free_address(), free_address());
    let ports: [String; 4] = std::array::from_fn(|_| free_address());
    let services: [&[&str]; 4] = [
        &["gateway", "--listen", &address, "--persistence", &persistence, "--rate-scale", "100"],
        &["shard", "--persistence", &persistence],
        &["power", "--persistence", &persistence],
        &["persistence", "--listen", &persistence, "--database-url", url],
    ];
    let command = |(service, port): (&[&str], &String)| -> Vec<String> {
        [service, flags, &["--metrics-listen", port.as_str()]]
            .concat()
            .into_iter()
            .map(str::to_owned)
            .collect()
    };
    let commands = services.into_iter().zip(&ports).map(command).collect();
    let mut cluster =
        Cluster { address, database, processes: Vec::new(), commands, scratch: TempDir::new().unwrap() };
    cluster.start().await;
    cluster.import(&[&cluster.demo_pack().await]).await;
    for port in &ports {
        readiness(port, 200).await;
    }
    (cluster, ports)
}

/// The status and the body.
async fn get(address: &str, path: &str) -> (u16, String) {
    let (mut stream, mut reply) = (TcpStream::connect(address).await.unwrap(), String::new());
    stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: test\r\n\r\n").as_bytes()).await.unwrap();
    stream.read_to_string(&mut reply).await.unwrap();
    (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
}

async fn readiness(port: &str, status: u16) {
    eventually(&format!("/readyz to say {status}"), async || {
        (get(port, "/readyz").await.0 == status).then_some(())
    })
    .await;
}

async fn metric(port: &str, series: &str) -> f64 {
    let scrape = get(port, "/metrics").await.1;
    let value = scrape.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in {scrape}")).parse().unwrap()
}

async fn reaches(port: &str, series: &str, least: f64) {
    eventually(series, async || (metric(port, series).await >= least).then_some(())).await;
}

/// Has a player close no container, as part of the caller's `trace`.
async fn act(server: &Client, player: &str, trace: u128) -> v1::Outcome {
    let action = v1::Action { kind: Some(v1::action::Kind::Close(Default::default())), container: None };
    let request = v1::ActRequest { player: player.into(), action: Some(action), ..Default::default() };
    let mut request = tonic::Request::new(request);
    let header = format!("00-{trace:032x}-{CALLERS_SPAN:016x}-01");
    request.metadata_mut().insert("traceparent", header.parse().unwrap());
    server.world().act(request).await.unwrap().into_inner().outcome.unwrap()
}

/// Follows a trace by its parent ids, from the caller to the database, and returns persistence's span.
async fn follow(collector: &Collector, trace: u128) -> Span {
    eventually("a whole trace", async || {
        let spans = collector.spans();
        let child = |parent: &[u8], service: &str, name: &str| {
            let is_it = |(from, span): &&(String, Span)| {
                span.trace_id == trace.to_be_bytes()
                    && (from.as_str(), span.name.as_str(), &span.parent_span_id[..])
                        == (service, name, parent)
            };
            spans.iter().rfind(is_it).map(|(_, span)| span)
        };
        let gateway = child(&CALLERS_SPAN.to_be_bytes(), "worldkeep-gateway", "gateway.act")?;
        let shard = child(&gateway.span_id, "worldkeep-shard", "shard.act")?;
        for stage in ["shard.wait_for_record", "shard.run", "shard.wait_for_commit"] {
            child(&shard.span_id, "worldkeep-shard", stage)?;
        }
        let commit = child(&shard.span_id, "worldkeep-shard", "shard.commit")?;
        let transaction = child(&commit.span_id, "worldkeep-persistence", "persistence.commit")?;
        let has = |stage| child(&transaction.span_id, "worldkeep-persistence", stage).is_some();
        let step_by_step = ["database.begin", "database.statements", "database.flush"];
        (has("database.at_once") || step_by_step.into_iter().all(has)).then_some(())?;
        for outer in [gateway, shard, commit] {
            assert!(outer.start_time_unix_nano <= transaction.start_time_unix_nano, "{outer:?}");
            assert!(outer.end_time_unix_nano >= transaction.end_time_unix_nano, "{outer:?}");
        }
        Some(transaction.clone())
    })
    .await
}

#[tokio::test]
async fn one_trace_follows_an_action_to_its_commit_and_into_the_logs() {
    let (collector, address) = Collector::start().await;
    let (database, endpoint) = (Database::postgres().await, format!("http://{address}"));
    let (url, log) =
        (database.url.clone(), "info,sqlx=warn,worldkeep_gateway=debug,worldkeep_persistence=debug");
    let flags = ["--otlp-endpoint", &endpoint, "--trace-ratio", "0", "--log-format", "json", "--log", log];
    let (mut cluster, ports) = observed(database, &url, &flags).await;
    let server = cluster.client("server", Role::GameServer).await;
    for player in ["ann", "bob"] {
        take_nearest(&server, player).await;
    }

    act(&server, "ann", 1).await;
    assert_eq!(follow(&collector, 1).await.links, []);
    assert!(collector.spans().iter().all(|(_, span)| span.trace_id == 1u128.to_be_bytes()));
    for (service, span) in [(GATEWAY, "gateway.act"), (PERSISTENCE, "persistence.commit")] {
        let log = cluster.processes[service].stderr();
        let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let line = lines.iter().find(|line| line["trace_id"] == format!("{:032x}", 1)).expect(&log);
        let id = u64::from_str_radix(line["span_id"].as_str().unwrap(), 16).unwrap().to_be_bytes();
        assert!(collector.spans().iter().any(|(_, each)| each.name == span && each.span_id == id), "{line}");
        assert!(["time", "level", "target", "message"].iter().all(|key| line[key].is_string()), "{line}");
    }

    // Two actions gather in one batch while the one before it cannot commit.
    cluster.processes[PERSISTENCE].signal("STOP");
    let is_stuck = async || cluster.processes[SHARD].stderr().contains("cannot commit").then_some(());
    eventually("a batch to be stuck", is_stuck).await;
    reaches(&ports[SHARD], "worldkeep_shard_waiting_batches", 1.0).await;
    let both = async {
        reaches(&ports[GATEWAY], "worldkeep_gateway_waiting_requests", 2.0).await;
        cluster.processes[PERSISTENCE].signal("CONT");
    };
    tokio::join!(act(&server, "ann", 2), act(&server, "bob", 3), both);
    let (first, second) = (follow(&collector, 2).await, follow(&collector, 3).await);
    for (from, to) in [(&first, &second), (&second, &first)] {
        let links: Vec<_> = from.links.iter().map(|link| (&link.trace_id, &link.span_id)).collect();
        assert_eq!(links, [(&to.trace_id, &to.span_id)]);
    }

    assert_eq!(metric(&ports[GATEWAY], "worldkeep_gateway_action_seconds_count").await, 5.0);
    assert_eq!(metric(&ports[SHARD], "worldkeep_shard_actions_total").await, 5.0);
    assert_eq!(metric(&ports[PERSISTENCE], "worldkeep_persistence_leases_joined_total").await, 1.0);
    cluster.processes.remove(SHARD).stop().await.success();
    let left = r#"worldkeep_persistence_leases_revoked_total{cause="left"}"#;
    assert_eq!(metric(&ports[PERSISTENCE], left).await, 1.0);
    let exported = async || match collector.latest("worldkeep_gateway_action_seconds")?.data? {
        Data::Histogram(times) => (times.data_points[0].count == 5).then_some(()),
        other => panic!("{other:?}"),
    };
    cluster.processes.remove(GATEWAY).stop().await.success();
    eventually("the gateway's last metrics", exported).await;
}

#[tokio::test]
async fn play_goes_on_without_a_collector_and_readiness_outlasts_the_database() {
    let (collector, address) = Collector::start().await;
    let database = Database::postgres().await;
    let (to_collector, to_database) = (Proxy::to(&address).await, Proxy::to(database.address()).await);
    to_collector.cut();
    let (url, endpoint) =
        (database.through(&to_database.address).url, format!("http://{}", to_collector.address));
    let (mut cluster, ports) =
        observed(database, &url, &["--otlp-endpoint", &endpoint, "--trace-ratio", "1"]).await;
    let server = cluster.client("server", Role::GameServer).await;
    for (round, player) in [(1.0, "ann"), (2.0, "bob")] {
        take_nearest(&server, player).await;
        reaches(&ports[GATEWAY], "worldkeep_spans_dropped_total", round).await;
    }
    assert_eq!(cluster.processes[GATEWAY].stderr().matches("cannot export traces").count(), 1);
    to_collector.mend();
    act(&server, "ann", 1).await;
    follow(&collector, 1).await;

    to_database.cut();
    reaches(&ports[PERSISTENCE], "worldkeep_persistence_commit_failures_total", 1.0).await;
    for port in &ports {
        assert_eq!((get(port, "/healthz").await.0, get(port, "/readyz").await.0), (200, 200));
    }
    to_database.mend();
    take_nearest(&server, "cat").await;

    let lease = cluster.database.numbers("SELECT id FROM leases WHERE NOT revoked").await[0][0] as u64;
    let operator = cluster.client("operator", Role::Operator).await;
    operator.admin().drain(v1::DrainRequest { shard: lease, undo: false }).await.unwrap();
    readiness(&ports[SHARD], 503).await;

    to_collector.stall();
    take_nearest(&server, "dan").await;
    for process in cluster.processes.drain(..) {
        process.stop().await.success();
    }
}

#[tokio::test]
async fn a_service_is_alive_before_it_is_ready_and_faulty_flags_are_refused() {
    let (port, nobody) = (free_address(), free_address());
    let gateway = ["gateway", "--secret", SECRET, "--listen", "127.0.0.1:0", "--persistence", &nobody];
    let with = async |flags: &[&str]| run(&[&gateway[..], flags].concat()).await;
    let mut alone = Process::start(&[&gateway[..], &["--metrics-listen", &port]].concat());
    alone.ready().await;
    for (path, status) in [("/healthz", 200), ("/readyz", 503), ("/metrics", 200), ("/", 404)] {
        assert_eq!(get(&port, path).await.0, status, "{path}");
    }

    with(&["--metrics-listen", &port]).await.failure(&port);
    assert_eq!(with(&["--trace-ratio", "1.5"]).await.code, Some(2));
    for url in [nobody.clone(), format!("http://{nobody}/v1/traces"), format!("http://ann:hunter2@{nobody}")]
    {
        let failed = with(&["--otlp-endpoint", &url]).await.failure("write http://HOST:PORT");
        assert!(!failed.stderr.contains("hunter2"));
    }
}

/// A gateway whose persistence never comes.
fn lone_gateway(flags: &[&str]) -> Process {
    let nobody = free_address();
    let gateway = ["gateway", "--secret", SECRET, "--listen", "127.0.0.1:0", "--persistence", &nobody];
    Process::start(&[&gateway[..], flags].concat())
}

#[tokio::test]
async fn a_collector_is_trusted_only_with_the_ca_of_its_certificate() {
    let keys = TempDir::new().unwrap();
    let path = |name: &str| keys.path().join(name).display().to_string();
    for folder in ["own", "other"] {
        run(&["keygen", "--out", &path(folder)]).await.success();
    }
    let [certificate, key] = ["own/cert.pem", "own/key.pem"].map(|name| fs::read(path(name)).unwrap());
    let (collector, address) = Collector::start_with_tls(Identity::from_pem(certificate, key)).await;
    let endpoint = format!("https://{address}");
    let start = |folder: &str| {
        let [cert, key, ca] = ["cert", "key", "ca"].map(|name| path(&format!("{folder}/{name}.pem")));
        lone_gateway(&["--otlp-endpoint", &endpoint, "--tls-cert", &cert, "--tls-key", &key, "--tls-ca", &ca])
    };

    let stranger = start("other");
    eventually("a warning", async || stranger.stderr().contains("cannot export metrics").then_some(())).await;
    assert!(collector.latest("worldkeep_ready").is_none());
    let _gateway = start("own");
    eventually("metrics", async || collector.latest("worldkeep_ready")).await;
}

#[tokio::test]
async fn a_websocket_counts_as_one_connection_until_it_closes() {
    let port = free_address();
    let mut gateway = lone_gateway(&["--metrics-listen", &port]);
    let address = gateway.ready().await;
    let stream = TcpStream::connect(&address).await.unwrap();
    let (mut socket, _) = client_async(format!("ws://{address}/socket"), stream).await.unwrap();
    // Any frame shows that the upgrade is over.
    socket.send(Message::Ping(Default::default())).await.unwrap();
    socket.next().await.unwrap().unwrap();
    let series = "worldkeep_gateway_connections";
    eventually("one connection", async || (metric(&port, series).await == 1.0).then_some(())).await;
    drop(socket);
    eventually("no connection", async || (metric(&port, series).await == 0.0).then_some(())).await;
}
