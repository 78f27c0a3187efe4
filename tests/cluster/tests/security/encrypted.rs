//! A whole cluster on TLS, with its Postgres and its Redis.

use std::{sync::Arc, time::Duration};

use futures::{SinkExt, StreamExt};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::{Value, json};
use tokio::{
    net::{TcpListener, TcpStream},
    process::Command,
    time,
};
use tokio_tungstenite::tungstenite::{self, client::IntoClientRequest};
use worldkeep_client::{Client, v1};
use worldkeep_cluster_tests::{
    Database, Process, Role, SECRET, client, eventually, free_address, run,
    trial::{Postgres, Redis},
    worldkeep,
};

use super::Keys;
use crate::support::number;

/// How each token of the cluster starts, as text and as a dump of bytes.
const TOKEN_STARTS: [&str; 2] = ["eyJ0eXAi", "65794a3065584169"];

/// The first answer to a call over `wss://`, from a page of the gateway's own host under `scheme`.
#[allow(deprecated, reason = "the build has only one provider")]
async fn over_socket(address: &str, keys: &Keys, scheme: &str, token: &str) -> tungstenite::Result<Value> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(keys.path("ca.pem")).unwrap()).unwrap();
    let mut config = rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".into()];
    let tcp = TcpStream::connect(address).await?;
    let tls = tokio_rustls::TlsConnector::from(Arc::new(config))
        .connect("localhost".try_into().unwrap(), tcp)
        .await?;
    let mut request = format!("wss://{address}/socket").into_client_request()?;
    request.headers_mut().insert("origin", format!("{scheme}://{address}").parse().unwrap());
    let (mut socket, _) = tokio_tungstenite::client_async(request, tls).await?;
    let call =
        json!({"call": 1, "method": "worldkeep.v1.WorldService/ListMaps", "token": token, "message": {}});
    socket.send(call.to_string().into()).await?;
    Ok(serde_json::from_str(socket.next().await.unwrap()?.to_text()?).unwrap())
}

#[tokio::test]
async fn a_cluster_plays_on_tls_alone_and_logs_no_secret() {
    let (keys, other) = (Keys::new().await, Keys::new().await);
    let (postgres, redis) = (Postgres::with_tls(keys.0.path()).await, Redis::with_tls(keys.0.path()).await);
    let (address, persistence, ca) = (free_address(), free_address(), keys.path("ca.pem"));
    let database = |ca: &str| {
        let server = postgres.database.address();
        format!(
            "postgres://postgres@{server}/postgres?sslmode=verify-full&sslrootcert={ca}&sslpassword=hunter2"
        )
    };
    let start = |args: &[&str]| {
        let mut command = worldkeep(args);
        command
            .args(["--log", "trace"])
            .env("WORLDKEEP_ADDR", &address)
            .env("WORLDKEEP_REDIS_URL", redis.url());
        for (flag, file) in [
            ("SECRET_FILE", "secret"),
            ("TLS_CERT", "cert.pem"),
            ("TLS_KEY", "key.pem"),
            ("TLS_CA", "ca.pem"),
            ("DATABASE_PASSWORD_FILE", "postgres-password"),
            ("REDIS_PASSWORD_FILE", "redis-password"),
        ] {
            command.env(format!("WORLDKEEP_{flag}"), keys.path(file));
        }
        Process::spawn(&mut command)
    };
    let mut logs = Vec::new();
    for (ca, cause) in [(other.path("ca.pem"), "UnknownIssuer"), (keys.path("absent.pem"), "sslrootcert")] {
        let refused = start(&["persistence", "--listen", &persistence, "--database-url", &database(&ca)]);
        logs.push(refused.finish().await.failure(cause).stderr);
    }
    let mut services = [
        // The lease outlasts any pause that so much logging may cause.
        start(&[
            "persistence",
            "--listen",
            &persistence,
            "--database-url",
            &database(&ca),
            "--lease-period=30s",
        ]),
        start(&["gateway", "--listen", &address, "--persistence", &persistence]),
        start(&["shard", "--persistence", &persistence]),
        start(&["power", "--persistence", &persistence]),
    ];
    for service in &mut services {
        run(&["health", "--addr", &service.ready().await, "--tls-ca", &ca]).await.success();
    }
    let mut command = async |args: &[&str]| {
        let finished = start(args).finish().await.success();
        logs.push(finished.stderr.clone());
        finished
    };
    let (pack, record) = (keys.path("demo"), keys.path("record.jsonl"));
    run(&["init", &pack]).await.success();
    command(&["import", "map", &pack]).await;
    let bots = start(&["bots", "--players", "2", "--duration", "1h", "--record", &record]);
    let played = || std::fs::read_to_string(&record).is_ok_and(|text| text.lines().count() >= 10);
    eventually("the bots to play", async || played().then_some(())).await;
    let bots = bots.stop().await.success();
    assert!(
        number(&command(&["audit", "--json", "--record", &record]).await.json(), "checked_actions") >= 10
    );

    let token = command(&["token", "--subject", "ann"]).await.stdout;
    assert!(token.starts_with(TOKEN_STARTS[0]));
    let answer = over_socket(&address, &keys, "https", token.trim()).await.unwrap();
    assert_eq!(answer["message"]["maps"][0]["name"], "demo", "{answer}");
    assert!(
        over_socket(&address, &keys, "http", token.trim()).await.unwrap_err().to_string().contains("403")
    );
    let header =
        format!("authorization: Bearer {}", command(&["token", "--role", "service"]).await.stdout.trim());
    let call = "worldkeep.internal.v1.PersistenceService/GetRoutes";
    let mut grpcurl = Command::new("grpcurl");
    let routes =
        Process::spawn(grpcurl.args(["-cacert", &ca, "-H", &header, &persistence, call])).finish().await;
    assert!(routes.success().stdout.contains("demo"));
    eventually("the gateway to be in Redis", async || redis.has("worldkeep:gateways").await.then_some(()))
        .await;
    let mut stranger = worldkeep(&["power", "--secret", SECRET, "--persistence", &persistence]);
    let stranger = Process::spawn(stranger.args(other.flags()));
    eventually("a warning", async || stranger.stderr().contains("not signed by a trusted CA").then_some(()))
        .await;

    logs.extend(services.iter().map(Process::stderr).chain([bots.stderr]));
    logs.push(start(&["dev", "--help"]).finish().await.success().stdout);
    let files = ["secret", "postgres-password", "redis-password", "key.pem"].map(|name| keys.read(name));
    let secrets = files.iter().flat_map(|text| text.lines()).filter(|line| line.len() > 32);
    let log = logs.concat();
    assert!(log.contains("TRACE"));
    for secret in secrets.chain(TOKEN_STARTS).chain(["hunter2"]) {
        assert!(!log.contains(secret), "{:?}", log.lines().find(|line| line.contains(secret)));
    }
}

/// An address from which each connection takes longer to reach `target` than a call waits for one.
async fn slow_to_connect(target: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let target = target.clone();
            tokio::spawn(async move {
                time::sleep(Duration::from_millis(1200)).await;
                tokio::io::copy_bidirectional(&mut near, &mut TcpStream::connect(target).await?).await
            });
        }
    });
    address
}

#[tokio::test]
async fn persistence_starts_and_reconnects_however_slow_a_login_is() {
    let (database, address) = (Database::postgres().await, free_address());
    let url = database.through(&slow_to_connect(database.address().into()).await).url;
    let mut persistence =
        Process::start(&["persistence", "--secret", SECRET, "--listen", &address, "--database-url", &url]);
    persistence.ready().await;
    let mut gateway = Process::start(&[
        "gateway",
        "--secret",
        SECRET,
        "--listen",
        "127.0.0.1:0",
        "--persistence",
        &address,
    ]);
    let operator: Client = client(&gateway.ready().await, "ann", Role::Operator).await;
    let end_all = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
        WHERE datname = current_database() AND application_name = 'worldkeep'";
    assert!(database.execute(end_all).await > 0);
    eventually("an answer", async || operator.admin().get_status(v1::GetStatusRequest::default()).await.ok())
        .await;
}
