//! What all runs share: a Postgres, a Redis for the bulletin, and a collector of telemetry.

use bytes::Bytes;
use http::{HeaderMap, Response};
use tokio::net::{TcpListener, TcpStream};
use worldkeep_cluster_tests::{
    Database,
    trial::{Postgres, Redis},
};

/// The same for Worldkeep and for baseline P.
pub const POSTGRES_SETTINGS: [&str; 5] =
    ["fsync=on", "synchronous_commit=on", "shared_buffers=1GB", "min_wal_size=1GB", "max_wal_size=4GB"];
/// A file of WAL has 16 MB, so 1,000 players get `min_wal_size`.
const PLAYERS_PER_WAL_FILE: usize = 16;

pub struct Servers {
    pub postgres: Postgres,
    pub redis: Redis,
    pub collector_url: String,
}

impl Servers {
    pub async fn start(players: usize) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let collector_url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            loop {
                tokio::spawn(collect(listener.accept().await.unwrap().0));
            }
        });
        let postgres = Postgres::with_settings(&POSTGRES_SETTINGS).await;
        make_wal_files(&postgres.database, players / PLAYERS_PER_WAL_FILE).await;
        Self { postgres, redis: Redis::new().await, collector_url }
    }

    /// Drops the last run's, so that no vacuum or checkpoint of it falls into the next.
    pub async fn new_database(&self) -> Database {
        let server = &self.postgres.database;
        server.execute("DROP DATABASE IF EXISTS bench WITH (FORCE)").await;
        server.execute("CREATE DATABASE bench").await;
        self.redis.flush().await;
        server.named("bench")
    }
}

/// A server that has run for a while reuses its files of WAL. A new one fills each with zeros while a commit waits.
async fn make_wal_files(server: &Database, count: usize) {
    for _ in 0..count {
        server.execute("SELECT pg_logical_emit_message(FALSE, '', ''), pg_switch_wal()").await;
    }
    server.execute("CHECKPOINT").await;
}

/// Reads each export, and answers that it was taken.
async fn collect(socket: TcpStream) -> Result<(), h2::Error> {
    let mut connection = h2::server::handshake(socket).await?;
    while let Some(call) = connection.accept().await {
        let (request, mut respond) = call?;
        tokio::spawn(async move {
            let mut body = request.into_body();
            while let Some(data) = body.data().await {
                body.flow_control().release_capacity(data?.len())?;
            }
            let head = Response::builder().header("content-type", "application/grpc").body(()).unwrap();
            let mut reply = respond.send_response(head, false)?;
            reply.send_data(Bytes::from_static(&[0; 5]), false)?;
            reply.send_trailers(HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())]))
        });
    }
    Ok(())
}
