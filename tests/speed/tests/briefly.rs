//! Keeps the benchmark working. Its audits are the checks; no speed is asserted.

use std::process::Command;

use serde_json::Value;

#[test]
fn the_baselines_and_each_kind_of_load_run_and_audit_clean_in_a_small_world() {
    let worldkeep = worldkeep_cluster_tests::worldkeep(&[]);
    let output = Command::new(env!("CARGO_BIN_EXE_bench"))
        .args(["--json", "--players", "20", "--rounds", "1", "--seconds", "2", "--hold-seconds", "3"])
        .args(["--only", "postgres,redis,players,game_servers,two_shards,contended,crowd"])
        .env("WORLDKEEP_TEST_BINARY", worldkeep.as_std().get_program())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let rates = report["actions_per_second"].as_object().unwrap();
    assert_eq!(rates.len(), 4);
    for name in ["postgres", "redis", "players", "game_servers"] {
        assert!(rates[name].as_f64().unwrap() > 0.0, "{report:#}");
    }
    assert!(report["cases"]["two_shards"]["crossings_per_action"]["median"].as_f64().unwrap() > 0.0);
}
