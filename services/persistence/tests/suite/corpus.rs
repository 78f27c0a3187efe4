//! Real servers' saves, into the database and out again.

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde_json::Value;
use worldkeep_api::{content, v1};
use worldkeep_formats::assets::Assets;
use worldkeep_saves::File;
use worldkeep_world::content::Content;

use crate::{audit::faults, cluster::Cluster, save_files::as_uploaded};

fn corpus() -> PathBuf {
    std::env::var_os("WORLDKEEP_TEST_CORPUS").expect("WORLDKEEP_TEST_CORPUS is not set").into()
}

/// Each save's files, and what the corpus says they hold. It does not count the vehicles that carry something.
fn saves() -> BTreeMap<String, (Vec<File>, v1::SaveCounts)> {
    let folder = corpus().join("saves");
    let expected: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let mut saves = BTreeMap::<String, (Vec<File>, v1::SaveCounts)>::new();
    for (name, facts) in expected["files"].as_object().unwrap() {
        let (save, path) = name.split_once('/').unwrap();
        let (files, counts) = saves.entry(save.into()).or_default();
        let file = as_uploaded(File { path: path.into(), bytes: fs::read(folder.join(name)).unwrap() });
        let count = |key| facts[key].as_u64().unwrap_or(0);
        match file.path.rsplit('/').next().unwrap() {
            "Barricades.dat" => counts.barricades += count("in_world") + count("on_vehicles"),
            "Structures.dat" => counts.structures += count("in_world"),
            "Inventory.dat" => counts.players += 1,
            other => panic!("{other} is no file of a save"),
        }
        files.push(file);
        counts.items += count("stored_items") + count("items");
        counts.fuel += count("fuel_sum");
    }
    saves
}

/// Imports the files into an empty world, which must then audit clean.
async fn import(cluster: &Cluster, map: &[u8], files: &[File]) -> v1::SaveCounts {
    cluster.import("island", map).await.unwrap();
    let counts = cluster.import_save(files, false).await.unwrap().counts.unwrap();
    let report = cluster.audit(&[]).await;
    assert!(
        faults(&report) == [0; 3] && report.findings.is_empty() && report.items >= counts.items,
        "{report:?}"
    );
    counts
}

async fn every_save_survives(new_cluster: impl AsyncFn() -> Cluster) {
    let roots =
        ["vanilla", "mod-polaris", "mod-polaris-addon"].map(|root| corpus().join("assets").join(root));
    let map = content::encode(&Content {
        catalogue: Assets::load(&roots).unwrap().catalogue,
        ..Default::default()
    });
    let saves = saves();
    assert!(!saves.is_empty());
    for (name, (files, expected)) in saves {
        let cluster = new_cluster().await;
        let counts = import(&cluster, &map, &files).await;
        assert_eq!(v1::SaveCounts { vehicles: 0, ..counts }, expected, "{name}");
        let (exported, last) = cluster.export_save("island", false).await.unwrap();
        assert_eq!(last.counts, Some(counts), "{name}");
        assert_eq!(import(&new_cluster().await, &map, &exported).await, counts, "{name}");
    }
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn every_save_survives_postgres() {
    every_save_survives(Cluster::on_postgres).await;
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn every_save_survives_sqlite() {
    every_save_survives(Cluster::on_sqlite).await;
}
