//! `worldkeep objects` and `export map`, and the Editor API behind them.

mod corpus;
mod shell;

use std::{fs, path::Path};

use serde_json::Value;
use worldkeep_cluster_tests::{Cluster, Finished};

/// Runs a command line that has no spaces within its words.
async fn sh(cluster: &Cluster, line: &str) -> Finished {
    cluster.run(&line.split_whitespace().collect::<Vec<_>>()).await
}

async fn list(cluster: &Cluster, conditions: &str) -> Vec<Value> {
    sh(cluster, &format!("objects list --json {conditions}")).await.success().json()["objects"]
        .as_array()
        .unwrap()
        .clone()
}

/// The bytes of a folder's `Objects.dat` and `Buildables.dat`.
fn level_files(dir: &str) -> [Option<Vec<u8>>; 2] {
    ["Objects.dat", "Buildables.dat"].map(|name| fs::read(Path::new(dir).join("Level").join(name)).ok())
}
