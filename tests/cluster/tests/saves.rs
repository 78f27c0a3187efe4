//! `worldkeep import save` and `export save`, with real servers' saves.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use worldkeep_cluster_tests::{Cluster, corpus, run};

/// The counts of `inspect save` that do not depend on a file's version.
const KEPT: [&str; 12] = [
    "in_world",
    "on_vehicles",
    "health_sum",
    "storages",
    "displays",
    "stored_items",
    "stored_item_id_sum",
    "generators",
    "generators_on",
    "fuel_sum",
    "items",
    "item_id_sum",
];

/// With no shard, so the map's clock stands still, and no fuel burns between an import and an export.
async fn at_rest() -> Cluster {
    let cluster = Cluster::apart(0).await;
    cluster.import(&[&cluster.demo_pack().await, "--assets", &corpus("assets/vanilla")]).await;
    cluster
}

fn save_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| save_files(&entry.unwrap().path())).collect();
    }
    let is_read =
        ["Barricades.dat", "Structures.dat", "Inventory.dat"].iter().any(|name| path.ends_with(name));
    is_read.then(|| path.to_owned()).into_iter().collect()
}

/// What `inspect save` counts in a folder, by kind of file. Zeros are left out.
async fn counts(folder: &str) -> BTreeMap<String, u64> {
    let (mut counts, assets) = (BTreeMap::new(), corpus("assets/vanilla"));
    for file in save_files(Path::new(folder)) {
        let report = run(&["inspect", "save", file.to_str().unwrap(), "--assets", &assets, "--json"]).await;
        let report = report.success().json();
        for key in KEPT {
            if let Some(count @ 1..) = report[key].as_u64() {
                *counts.entry(format!("{} {key}", file.file_name().unwrap().display())).or_default() += count;
            }
        }
    }
    counts
}

async fn export(cluster: &Cluster, name: &str) -> BTreeMap<String, u64> {
    cluster.run(&["export", "save", "--out", &cluster.path(name)]).await.success();
    counts(&cluster.path(name)).await
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn corpus_import_then_export_keeps_every_count_and_a_repeat_adds_nothing() {
    for name in ["v08-backup", "v13-pei"] {
        let (cluster, save) = (at_rest().await, corpus(&format!("saves/{name}")));
        let expected = counts(&save).await;
        assert!(expected["Barricades.dat stored_items"] > 0 && expected["Barricades.dat fuel_sum"] > 0);
        cluster.run(&["import", "save", &save]).await.success();
        cluster.run(&["import", "save", &save]).await.failure("already");
        assert_eq!(export(&cluster, "out").await, expected, "{name}");
        cluster.run(&["audit"]).await.success();
    }
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn corpus_a_damaged_save_imports_nothing_unless_told_to_keep_going() {
    let cluster = at_rest().await;
    let (whole, save) = (corpus("saves/v08-backup"), cluster.path("save"));
    fs::create_dir(&save).unwrap();
    let read = |name| fs::read(format!("{whole}/{name}")).unwrap();
    fs::write(format!("{save}/Structures.dat"), read("Structures.dat")).unwrap();
    fs::write(format!("{save}/Barricades.dat"), &read("Barricades.dat")[..100_000]).unwrap();

    let refused = cluster.run(&["import", "save", &save]).await.failure("Barricades.dat");
    assert!(["byte", "record"].iter().all(|word| refused.stderr.contains(word)), "{refused:?}");
    assert_eq!(export(&cluster, "before").await, BTreeMap::new());

    let kept = cluster.run(&["import", "save", &save, "--keep-going"]).await.success();
    assert!(kept.stderr.contains("Barricades.dat"), "{kept:?}");
    let (all, imported) = (counts(&whole).await, export(&cluster, "after").await);
    assert_eq!(imported["Structures.dat in_world"], all["Structures.dat in_world"]);
    assert!((1..all["Barricades.dat in_world"]).contains(&imported["Barricades.dat in_world"]));
    cluster.run(&["audit"]).await.success();
}
