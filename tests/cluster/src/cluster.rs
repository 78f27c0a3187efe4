//! A whole cluster: its services as separate processes on Postgres, or `dev`.

use std::time::Duration;

use tempfile::TempDir;
use worldkeep_client::{Client, v1};
use worldkeep_runtime::{Live, Platform, auth::Secret};

use crate::{Database, Finished, Process, Role, eventually, free_address};

/// The secret of every cluster that the harness starts.
pub const SECRET: &str = "a secret that only these tests know";

pub fn token(subject: &str, role: Role) -> String {
    Secret::new(SECRET.as_bytes()).unwrap().sign(
        subject,
        role,
        Live.since_unix_epoch(),
        Duration::from_secs(3600),
    )
}

/// A new connection to a gateway, or to a proxy before one.
pub async fn client(address: &str, subject: &str, role: Role) -> Client {
    Client::connect(address).await.unwrap().with_token(&token(subject, role)).unwrap()
}

pub struct Cluster {
    /// The gateway's address. It stays the same across restarts.
    pub address: String,
    pub database: Database,
    /// `dev` alone; or the gateway, then each shard, then power, then persistence.
    pub processes: Vec<Process>,
    /// The arguments that start each process again.
    pub commands: Vec<Vec<String>>,
    /// For the test's own files.
    pub scratch: TempDir,
}

impl Cluster {
    /// A gateway, shards, power and persistence on a new Postgres database, with no map yet.
    pub async fn apart(shards: usize) -> Self {
        Self::apart_on(Database::postgres().await, shards, &[]).await
    }

    /// Each service is started before those that it needs, since any order must do.
    pub async fn apart_on(database: Database, shards: usize, gateway_flags: &[&str]) -> Self {
        let (address, persistence) = (free_address(), free_address());
        let mut commands =
            vec![owned(&[&["gateway", "--listen", &address, "--persistence", &persistence], gateway_flags])];
        commands.extend((0..shards).map(|_| owned(&[&["shard", "--persistence", &persistence]])));
        commands.push(owned(&[&["power", "--persistence", &persistence]]));
        commands.push(owned(&[&["persistence", "--listen", &persistence, "--database-url", &database.url]]));
        let mut cluster =
            Self { address, database, processes: Vec::new(), commands, scratch: TempDir::new().unwrap() };
        cluster.start().await;
        cluster
    }

    /// `dev` on SQLite in a new folder, with more flags.
    pub async fn dev(flags: &[&str]) -> Self {
        let (address, scratch) = (free_address(), TempDir::new().unwrap());
        let data_dir = scratch.path().join("data");
        let commands =
            vec![owned(&[&["dev", "--listen", &address, "--data-dir", data_dir.to_str().unwrap()], flags])];
        let mut cluster =
            Self { address, database: Database::of_dev(&data_dir), processes: Vec::new(), commands, scratch };
        cluster.start().await;
        cluster
    }

    /// Starts every process, and waits until each is ready.
    pub async fn start(&mut self) {
        self.processes = self.commands.iter().map(|args| Process::with_secret(args)).collect();
        for process in &mut self.processes {
            process.ready().await;
        }
    }

    /// Ends every process with SIGKILL.
    pub async fn kill(&mut self) {
        for process in &mut self.processes {
            assert!(process.is_running(), "a service ended by itself");
        }
        // First all stand still, so that none sees another go.
        self.processes.iter().for_each(|process| process.signal("STOP"));
        for process in &mut self.processes {
            process.kill().await;
        }
    }

    /// Ends one of the `processes` with SIGKILL, and starts it again.
    pub async fn restart(&mut self, index: usize) {
        self.processes[index].kill().await;
        self.processes[index] = Process::with_secret(&self.commands[index]);
        self.processes[index].ready().await;
    }

    /// Starts a command such as `bots` against the gateway, with the secret.
    pub fn command(&self, args: &[&str]) -> Process {
        Process::with_secret(&owned(&[args, &["--addr", &self.address]]))
    }

    pub async fn run(&self, args: &[&str]) -> Finished {
        self.command(args).finish().await
    }

    /// Runs `import map` with these arguments, and waits until the gateway knows the map's new version.
    pub async fn import(&self, args: &[&str]) {
        let operator = self.client("test", Role::Operator).await;
        let maps = async || {
            operator.world().list_maps(v1::ListMapsRequest {}).await.ok().map(|reply| reply.into_inner().maps)
        };
        let before = eventually("the gateway to reach persistence", maps).await;
        self.run(&[&["import", "map"], args].concat()).await.success();
        eventually("the map to be listed", async || maps().await.filter(|now| *now != before)).await;
    }

    /// Writes the demo pack into the scratch folder, and returns its path.
    pub async fn demo_pack(&self) -> String {
        let dir = self.path("demo");
        crate::run(&["init", &dir]).await.success();
        dir
    }

    pub async fn client(&self, subject: &str, role: Role) -> Client {
        client(&self.address, subject, role).await
    }

    /// A path in the scratch folder.
    pub fn path(&self, name: &str) -> String {
        self.scratch.path().join(name).display().to_string()
    }
}

fn owned(parts: &[&[&str]]) -> Vec<String> {
    parts.concat().into_iter().map(str::to_owned).collect()
}
