//! `inspect layouts`, which needs no server.

use std::fs;

use serde_json::{Value, json};
use worldkeep_cluster_tests::{corpus, run};

#[tokio::test]
async fn findings_are_shown_beside_the_totals() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    run(&["inspect", "layouts", path]).await.failure("holds no layouts");
    for (name, parent) in [("sound.toml", 0), ("orphan.toml", 7)] {
        let text = format!("format = 1\n[[main.zones]]\n[[main.zones]]\nparent = {parent}\n");
        fs::write(folder.path().join(name), text).unwrap();
    }
    let totals = run(&["inspect", "layouts", path, "--json"]).await.success().json();
    assert_eq!(totals, json!({"layouts": 2, "zones": 4, "rundowns": 0, "expeditions": 2, "buildable": 1}));
    let shown = run(&["inspect", "layouts", path]).await.success();
    assert!(shown.stdout.contains("buildable"), "{}", shown.stdout);
    assert!(
        shown.stderr.contains("orphan.toml, line 3, zone main:1: it is built from zone 7"),
        "{}",
        shown.stderr
    );
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn real_folders_have_the_expected_totals() {
    for name in ["anarchy", "base-game-2023", "newbie-guide"] {
        let folder = corpus(&format!("layouts/{name}"));
        let expected: Value =
            serde_json::from_slice(&fs::read(format!("{folder}/expected.json")).unwrap()).unwrap();
        assert_eq!(
            run(&["inspect", "layouts", &folder, "--json"]).await.success().json(),
            expected["totals"]
        );
    }
}
