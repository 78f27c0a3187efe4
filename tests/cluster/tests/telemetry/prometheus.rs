//! The rules, the dashboard and the manual, against a real scrape and Prometheus's own tool.

use std::{collections::BTreeSet, fs};

use serde_json::{Value, json};
use tokio::process::Command;
use worldkeep_cluster_tests::{Cluster, Process, free_address};

use super::get;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn read(path: &str) -> String {
    fs::read_to_string(format!("{ROOT}/{path}")).unwrap()
}

async fn promtool(script: &str, file: &str) {
    let mut shell = Command::new("sh");
    Process::spawn(shell.args(["-c", script, "sh", file]).current_dir(ROOT)).finish().await.success();
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("worldkeep_") || word.starts_with("process_")).collect()
}

#[tokio::test]
async fn the_rules_and_the_dashboard_load_and_name_only_metrics_that_exist_from_the_start() {
    let address = free_address();
    let cluster = Cluster::dev(&["--metrics-listen", &address]).await;
    let scrape = get(&address, "/metrics").await.1;
    fs::write(cluster.path("scrape"), &scrape).unwrap();
    promtool(r#"promtool check metrics < "$1""#, &cluster.path("scrape")).await;
    promtool(r#"promtool check rules "$1""#, "deploy/observability/alerts.yml").await;
    promtool(r#"promtool test rules "$1""#, "tests/cluster/tests/telemetry/alerts.yml").await;

    let dashboard: Value = serde_json::from_str(&read("deploy/observability/dashboard.json")).unwrap();
    let panels = dashboard["panels"].as_array().unwrap();
    let targets = panels.iter().filter_map(|panel| panel["targets"].as_array()).flatten();
    let queries = targets.map(|target| target["expr"].as_str().unwrap().replace("$__rate_interval", "1m"));
    let rules: Vec<_> = queries
        .enumerate()
        .map(|(index, query)| json!({"record": format!("q{index}"), "expr": query}))
        .collect();
    assert!(rules.len() > 20);
    let queries = json!({"groups": [{"name": "dashboard", "rules": rules}]}).to_string();
    fs::write(cluster.path("queries.yml"), &queries).unwrap();
    promtool(r#"promtool check rules "$1""#, &cluster.path("queries.yml")).await;

    let (alerts, manual) = (read("deploy/observability/alerts.yml"), read("docs/telemetry.md"));
    let samples = scrape.lines().filter(|line| !line.starts_with('#'));
    let scraped: BTreeSet<_> = samples.flat_map(metric_names).collect();
    for name in metric_names(&queries).union(&metric_names(&alerts)) {
        assert!(scraped.contains(name), "no process has {name}");
    }
    let metrics = scrape.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next());
    for name in metrics.chain(alerts.lines().filter_map(|line| line.trim().strip_prefix("- alert: "))) {
        assert!(manual.contains(&format!("`{name}`")), "the manual lacks {name}");
    }
}
