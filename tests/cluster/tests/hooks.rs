//! `worldkeep hooks`.

use std::fs;

use worldkeep_client::v1::{self, Refusal};
use worldkeep_cluster_tests::{Cluster, Role, eventually};

use crate::support::try_to_take_nearest;

#[tokio::test]
async fn a_good_script_is_swapped_in_live_and_a_bad_one_changes_nothing() {
    let mut cluster = Cluster::dev(&[]).await;
    let path = cluster.path("rules.luau");
    let set = async |cluster: &Cluster, script: &str| {
        fs::write(&path, script).unwrap();
        cluster.run(&["hooks", "set", &path]).await
    };
    // Each try is a newcomer's, whose hands are empty.
    let mut newcomers = (1..).map(|number| format!("player-{number}"));
    let mut take = async |cluster: &Cluster| -> v1::Outcome {
        try_to_take_nearest(&cluster.client("server", Role::GameServer).await, &newcomers.next().unwrap())
            .await
    };

    let good = set(&cluster, "\u{feff}return {\r\n  before_take = function() return false end,\r\n}\r\n")
        .await
        .success();
    assert!(good.stdout.contains("before_take"), "{good:?}");
    eventually("a veto", async || (take(&cluster).await.refusal() == Refusal::Vetoed).then_some(())).await;

    set(&cluster, "return {\n  before_take = = 1,\n}\n").await.failure("line 2");
    set(&cluster, "while true do end").await.failure("budget");
    cluster.run(&["hooks", "set", &cluster.path("absent.luau")]).await.failure("absent.luau");
    set(&cluster, "\n").await.failure("hooks clear");
    cluster.restart(0).await;
    assert_eq!(take(&cluster).await.refusal(), Refusal::Vetoed);

    cluster.run(&["hooks", "clear"]).await.success();
    eventually("a take", async || (take(&cluster).await.refusal() == Refusal::Unspecified).then_some(()))
        .await;
}
