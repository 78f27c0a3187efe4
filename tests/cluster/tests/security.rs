//! TLS, tokens and roles.

mod certificates;
mod encrypted;
mod jwks;
mod roles;
mod rotation;

use std::fs;

use tempfile::TempDir;
use tokio::process::Command;
use worldkeep_cluster_tests::{Process, run};

/// A folder that `keygen` has filled.
struct Keys(TempDir);

impl Keys {
    async fn new() -> Self {
        let keys = Self(TempDir::new().unwrap());
        run(&["keygen", "--out", &keys.path("")]).await.success();
        keys
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) -> String {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    /// A service's flags for TLS.
    fn flags(&self) -> [String; 3] {
        ["cert", "key", "ca"].map(|name| format!("--tls-{name}={}", self.path(&format!("{name}.pem"))))
    }

    /// Runs `openssl` in the folder.
    async fn openssl(&self, line: &str) {
        let mut command = Command::new("openssl");
        Process::spawn(command.args(line.split(' ')).current_dir(self.0.path())).finish().await.success();
    }
}
