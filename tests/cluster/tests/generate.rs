//! `worldkeep generate`, which needs no server.

use std::{fs, path::Path};

use serde_json::{Value, json};
use worldkeep_cluster_tests::{corpus, run};

/// The generator's version, and its level of the built-in layout and kit for BuildSeed -7. A change to the
/// generator that moves the hash needs a new version. One to the kit or the layout needs only a new hash.
const RECORDED: (u64, &str) = (1, "4366ee986e771feecb9eb33fb290a265c9d5ca3385d6710b440d13a8c298316f");

async fn generated(args: &[&str]) -> Value {
    run(&[&["generate", "--json"], args].concat()).await.success().json()
}

#[tokio::test]
async fn r25_fresh_processes_with_any_number_of_threads_give_the_recorded_level() {
    for threads in ["1", "2", "8", "1"] {
        let report = generated(&["--seed", "-7", "--threads", threads]).await;
        assert_eq!((&report["generator_version"], &report["hash"]), (&json!(RECORDED.0), &json!(RECORDED.1)));
    }
}

#[tokio::test]
async fn each_seed_flag_sets_its_own_seed_and_leaves_the_zones_alone() {
    let base = generated(&[]).await;
    for (flag, key) in [
        ("--seed", "build"),
        ("--function-marker-offset", "function_marker_offset"),
        ("--standard-marker-offset", "standard_marker_offset"),
        ("--light-offset", "light_offset"),
        ("--session-seed", "session"),
        ("--host-seed", "host"),
    ] {
        let (report, mut seeds) = (generated(&[flag, "-2147483648"]).await, base["seeds"].clone());
        seeds[key] = json!(i32::MIN);
        assert_eq!((&report["seeds"], &report["zones"]), (&seeds, &base["zones"]));
        assert_ne!(report["hash"], base["hash"]);
    }
}

#[tokio::test]
async fn it_prints_a_summary_and_writes_the_preview_and_the_level() {
    let folder = tempfile::tempdir().unwrap();
    let [svg, out] = ["level.svg", "level.json"].map(|name| folder.path().join(name).display().to_string());
    let summary = run(&["generate", "--preview", &svg, "--out", &out]).await.success().stdout;
    assert!(summary.contains(generated(&[]).await["hash"].as_str().unwrap()), "{summary}");
    assert!(fs::read_to_string(svg).unwrap().contains("<svg"));
    let level: Value = serde_json::from_slice(&fs::read(out).unwrap()).unwrap();
    let keycard = level["items"].as_array().unwrap().iter().find(|item| item["kind"] == "keycard").unwrap();
    assert!(summary.contains(keycard["name"].as_str().unwrap()), "{summary}");
}

/// A rundown whose expeditions are, in turn: sound, without a layout, too large, short of a cell, disabled.
fn write_tables(folder: &Path) {
    let zone = |index: u32, coverage: u32, lock: u32| {
        let (size, lock) = (json!({"x": coverage, "y": coverage}), json!({"PuzzleType": lock}));
        json!({"LocalIndex": index, "CoverageMinMax": size, "ProgressionPuzzleToEnter": lock})
    };
    let layout = |id: u32, second: Value| json!({"persistentID": id, "Zones": [zone(0, 20, 0), second]});
    let layouts = [layout(1, zone(1, 20, 0)), layout(3, zone(1, 800, 0)), layout(4, zone(1, 20, 2))];
    let expedition = |layout: u32| {
        let name = json!({"PublicName": "\u{1b}[2Jname"});
        json!({"Enabled": layout < 5, "LevelLayoutData": layout, "Descriptive": name})
    };
    let rundown = json!({"persistentID": 9, "TierA": (1..=5).map(expedition).collect::<Vec<_>>()});
    fs::write(folder.join("LevelLayoutDataBlock.json"), json!({"Blocks": layouts}).to_string()).unwrap();
    fs::write(folder.join("RundownDataBlock.json"), json!({"Blocks": [rundown]}).to_string()).unwrap();
}

#[tokio::test]
async fn a_fault_stops_only_its_own_expedition() {
    let folder = tempfile::tempdir().unwrap();
    write_tables(folder.path());
    let dir = folder.path().to_str().unwrap();
    let all = run(&["generate", dir, "--all", "--json"]).await.failure("2 of 4 expeditions");
    assert_eq!(all.json(), json!({"built": ["9/A1", "9/A4"], "failed": ["9/A2", "9/A3"]}));
    assert!(all.stderr.contains("missing-layout") && all.stderr.contains("zone main:1 does not fit"));

    let table = run(&["generate", dir, "--all", "--strict"]).await.failure("3 of 4 expeditions").stdout;
    let results: Vec<_> = table.lines().skip(1).map(|line| line.split_whitespace().nth(1).unwrap()).collect();
    assert_eq!(results, ["built", "failed", "failed", "failed", "disabled"]);
    let one = run(&["generate", dir, "--expedition", "9/a4"]).await.success().stdout;
    assert!(one.contains("a cell was added") && !(one + &table).contains('\u{1b}'));
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().to_str().unwrap();
    let [missing, kit] = ["nowhere/level.svg", "my.kit"].map(|name| format!("{dir}/{name}"));
    write_tables(folder.path());
    fs::write(&kit, "{\"format\": 1,\n\"tiles\": 7}").unwrap();
    for (args, cause) in [
        (&[dir][..], "choose one with --expedition: 9/A1, 9/A3, 9/A4"),
        (&[dir, "--expedition", "9/B1"], "there is no expedition 9/B1"),
        (&[dir, "--expedition", "9/A2"], "missing-layout"),
        (&[&missing], "nowhere"),
        (&["--kit", &kit], "my.kit is not a valid tile kit"),
        (&["--kit", &missing], "nowhere"),
        (&["--preview", &missing], "cannot write"),
    ] {
        assert_eq!(run(&[&["generate"], args].concat()).await.failure(cause).stdout, "");
    }
    for args in [&["--seed", "2147483648"][..], &["--seed", "1.5"], &["--all", "--expedition", "9/A1"]] {
        let refused = run(&[&["generate"], args].concat()).await;
        assert!(refused.code == Some(2) && refused.stderr.contains(args[0]), "{}", refused.stderr);
    }
}

#[tokio::test]
async fn faults_outside_the_chosen_expedition_are_not_hidden() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().to_str().unwrap();
    write_tables(folder.path());
    let partial = folder.path().join("PartialData");
    fs::create_dir(&partial).unwrap();
    fs::write(partial.join("mine.json"), "{\"persistentID\": 1,").unwrap();
    let built = run(&["generate", dir, "--expedition", "9/A1"]).await;
    assert!(built.code == Some(0) && built.stderr.contains("mine.json"), "{}", built.stderr);
    fs::remove_dir_all(&partial).unwrap();

    fs::write(folder.path().join("LevelLayoutDataBlock.json"), "{}").unwrap();
    let none = run(&["generate", dir]).await;
    assert!(none.code == Some(1) && none.stderr.contains("cannot build 9/A4"), "{}", none.stderr);

    fs::remove_file(folder.path().join("RundownDataBlock.json")).unwrap();
    let none = run(&["generate", dir]).await;
    assert!(none.code == Some(1) && none.stderr.contains("a Rundown table"), "{}", none.stderr);
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn the_corpus_builds_and_its_measured_trees_are_the_expected_ones() {
    for folder in ["base-game-2023", "anarchy", "newbie-guide"] {
        let dir = corpus(&format!("layouts/{folder}"));
        let expected: Value =
            serde_json::from_slice(&fs::read(format!("{dir}/expected.json")).unwrap()).unwrap();
        let buildable: Vec<_> =
            expected["buildable"].as_array().unwrap().iter().map(|entry| &entry["id"]).collect();
        assert_eq!(run(&["generate", &dir, "--all", "--json"]).await.json()["built"], json!(buildable));
        for (id, tree) in expected["trees"].as_object().unwrap() {
            let report = generated(&[&dir, "--expedition", id]).await;
            assert_eq!(
                (&report["zones"], &report["seeds"]["build"]),
                (&tree["zones"], &tree["seeds"]["BuildSeed"])
            );
        }
    }
}
