//! A Postgres and a Redis that a trial may crash.

use std::{
    env, fs,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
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
        Self::with_settings(&[]).await
    }

    /// Each setting is a line of `postgresql.conf`.
    pub async fn with_settings(settings: &[&str]) -> Self {
        // An unoptimised build is too slow at SCRAM's thousands of hashes.
        let auth = if cfg!(debug_assertions) { "--auth=md5" } else { "--auth=scram-sha-256" };
        let mut postgres = Self::create(&format!("{:032x}", rand::random::<u128>()), auth).await;
        fs::write(postgres.folder.path().join("data/postgresql.auto.conf"), settings.join("\n")).unwrap();
        postgres.start().await;
        postgres
    }

    /// It takes only TLS and SCRAM, with the certificate and the password that `keygen` wrote into `keys`.
    pub async fn with_tls(keys: &Path) -> Self {
        let password = fs::read_to_string(keys.join("postgres-password")).unwrap();
        let mut postgres = Self::create(password.trim(), "--auth=scram-sha-256").await;
        let data = postgres.folder.path().join("data");
        for (from, to) in [("cert.pem", "server.crt"), ("key.pem", "server.key")] {
            fs::copy(keys.join(from), data.join(to)).unwrap();
            chown(data.join(to), Some(data.metadata().unwrap().uid()), None).unwrap();
        }
        fs::write(data.join("postgresql.auto.conf"), "ssl = on\n").unwrap();
        fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n").unwrap();
        postgres.start().await;
        postgres
    }

    async fn create(password: &str, auth: &str) -> Self {
        // Not under $TMPDIR, which that user may be unable to enter.
        let folder = TempDir::with_prefix_in("worldkeep-trial.", "/tmp").unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        // Other users of this machine can reach the port.
        fs::write(folder.path().join("password"), password).unwrap();
        let url = format!("postgres://postgres:{password}@{}/postgres", free_address());
        let postgres = Self { database: Database { url }, process: None, folder };
        let mut initdb = postgres.tool("initdb");
        initdb.args(["-U", "postgres", auth, "--pwfile=password"]);
        initdb.args(["--encoding=UTF8", "--locale=C", "--no-sync"]);
        Process::spawn(&mut initdb.into()).finish().await.success();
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

    pub fn id(&self) -> u32 {
        self.process.as_ref().expect("Postgres is running").id()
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
    /// Where its certificate and password are, if it takes only TLS.
    keys: Option<PathBuf>,
    flags: &'static [&'static str],
    address: String,
    process: Option<Process>,
    folder: TempDir,
}

impl Redis {
    pub async fn new() -> Self {
        Self::with_flags(&[]).await
    }

    pub async fn with_flags(flags: &'static [&'static str]) -> Self {
        let mut redis = Self {
            keys: None,
            flags,
            address: free_address(),
            process: None,
            folder: TempDir::new().unwrap(),
        };
        redis.start().await;
        redis
    }

    /// It takes only TLS, with the certificate and the password that `keygen` wrote into `keys`.
    pub async fn with_tls(keys: &Path) -> Self {
        let (address, mut server) = (free_address(), Command::new("redis-server"));
        let password = fs::read_to_string(keys.join("redis-password")).unwrap();
        server.args(["--bind", "127.0.0.1", "--port", "0", "--tls-port", port(&address), "--save", ""]);
        server.args(["--tls-cert-file", "cert.pem", "--tls-key-file", "key.pem", "--tls-auth-clients", "no"]);
        server.args(["--requirepass", password.trim()]).current_dir(keys);
        let process = Some(Process::spawn(&mut server.into()));
        let mut redis = Self {
            keys: Some(keys.to_owned()),
            flags: &[],
            address,
            process,
            folder: TempDir::new().unwrap(),
        };
        eventually("Redis to start", async || {
            redis.assert_running();
            TcpStream::connect(&redis.address).await.ok()
        })
        .await;
        redis
    }

    pub fn id(&self) -> u32 {
        self.process.as_ref().expect("Redis is running").id()
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.keys.is_some() { "rediss" } else { "redis" }, self.address)
    }

    pub async fn has(&self, key: &str) -> bool {
        let mut client = Command::new("redis-cli");
        client.args(["-p", port(&self.address)]);
        if let Some(keys) = &self.keys {
            let password = fs::read_to_string(keys.join("redis-password")).unwrap();
            client.args(["--tls", "--cacert"]).arg(keys.join("ca.pem")).env("REDISCLI_AUTH", password.trim());
        }
        client.args(["EXISTS", key]);
        Process::spawn(&mut client.into()).finish().await.success().stdout.trim() == "1"
    }

    /// It starts empty.
    pub async fn start(&mut self) {
        let mut server = Command::new("redis-server");
        server.args(["--bind", "127.0.0.1", "--port", port(&self.address), "--save", ""]);
        server.args(self.flags).current_dir(self.folder.path());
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
