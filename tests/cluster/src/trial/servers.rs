//! A Postgres and a Redis that a trial may crash.

use std::{
    env, fs,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::Command,
};

use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::{Database, Process, eventually, free_address};

/// Postgres refuses to run as root, and then runs as this user and group.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub database: Database,
    process: Option<Process>,
    folder: TempDir,
}

impl Postgres {
    pub async fn new() -> Self {
        // Not under $TMPDIR, which that user may be unable to enter.
        let folder = TempDir::with_prefix_in("worldkeep-trial.", "/tmp").unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        // Other users of this machine can reach the port.
        let password = format!("{:032x}", rand::random::<u128>());
        fs::write(folder.path().join("password"), &password).unwrap();
        let url = format!("postgres://postgres:{password}@{}/postgres", free_address());
        let mut postgres = Self { database: Database { url }, process: None, folder };
        let mut initdb = postgres.tool("initdb");
        // An unoptimised build is too slow at SCRAM's thousands of hashes.
        let auth = if cfg!(debug_assertions) { "--auth=md5" } else { "--auth=scram-sha-256" };
        initdb.args(["-U", "postgres", auth, "--pwfile=password"]);
        initdb.args(["--encoding=UTF8", "--locale=C", "--no-sync"]);
        Process::spawn(&mut initdb.into()).finish().await.success();
        postgres.start().await;
        postgres
    }

    /// Waits until it has recovered.
    pub async fn start(&mut self) {
        let mut server = self.tool("postgres");
        server.args(["-h", "127.0.0.1", "-p", port(self.database.address()), "-k", ""]);
        self.process = Some(Process::spawn(&mut server.into()));
        eventually("Postgres to start", async || {
            self.assert_running();
            PgConnection::connect(&self.database.url).await.ok()
        })
        .await;
    }

    /// An immediate shutdown, which writes nothing more: the next start is a crash recovery.
    pub async fn crash(&mut self) {
        let process = self.process.take().expect("Postgres is running");
        process.signal("QUIT");
        process.finish().await;
    }

    pub fn assert_running(&mut self) {
        assert!(self.process.as_mut().is_none_or(Process::is_running), "Postgres ended by itself");
    }

    fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(installed("initdb").with_file_name(name));
        command.current_dir(self.folder.path()).env("PGDATA", self.folder.path().join("data"));
        if self.folder.path().metadata().unwrap().uid() == NOBODY {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    /// SIGKILL alone would leave its shared memory behind.
    fn drop(&mut self) {
        if self.process.is_some() {
            let _ = self.tool("pg_ctl").args(["stop", "-m", "immediate"]).output();
        }
    }
}

pub struct Redis {
    address: String,
    process: Option<Process>,
    folder: TempDir,
}

impl Redis {
    pub async fn new() -> Self {
        let mut redis = Self { address: free_address(), process: None, folder: TempDir::new().unwrap() };
        redis.start().await;
        redis
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    /// It starts empty.
    pub async fn start(&mut self) {
        let mut server = Command::new("redis-server");
        server.args(["--bind", "127.0.0.1", "--port", port(&self.address), "--save", ""]);
        server.current_dir(self.folder.path());
        self.process = Some(Process::spawn(&mut server.into()));
        eventually("Redis to start", async || {
            self.assert_running();
            self.ask("PING").await.filter(|reply| reply == "+PONG")
        })
        .await;
    }

    pub async fn kill(&mut self) {
        self.process.take().expect("Redis is running").kill().await;
    }

    pub async fn flush(&self) {
        assert_eq!(self.ask("FLUSHALL").await.as_deref(), Some("+OK"));
    }

    pub fn assert_running(&mut self) {
        assert!(self.process.as_mut().is_none_or(Process::is_running), "Redis ended by itself");
    }

    async fn ask(&self, command: &str) -> Option<String> {
        let mut stream = TcpStream::connect(&self.address).await.ok()?;
        stream.write_all(format!("{command}\r\n").as_bytes()).await.ok()?;
        BufReader::new(stream).lines().next_line().await.ok()?
    }
}

fn port(address: &str) -> &str {
    address.rsplit_once(':').expect("an address has a port").1
}

/// Where a program on the `PATH` really is.
pub(super) fn installed(program: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).find_map(|folder| folder.join(program).canonicalize().ok());
    found.unwrap_or_else(|| panic!("{program} is not on the PATH: run tests/run"))
}
