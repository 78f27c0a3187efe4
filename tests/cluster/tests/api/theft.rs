//! An operator deals with a theft, with nothing but the commands.

use serde_json::{Value, json};
use tonic::Code;
use worldkeep_client::v1::{self, Page};
use worldkeep_cluster_tests::{Role, eventually};

use crate::{bans::assert_refused, base::*, yard::*};

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[tokio::test]
async fn a_theft_is_found_punished_and_undone_and_its_map_is_wiped_while_another_is_played() {
    let yard = Yard::new().await;
    let (mut victim, mut thief) = (yard.join("victim").await, yard.join("thief").await);
    let chest = yard.build(CRATE, nearby()).await;
    assert_eq!(victim.apply(chest, OPEN).await, DONE);
    let stocked = yard.stock(&mut victim, chest, PISTOL, 2).await;
    assert_eq!(victim.act(v1::action::Kind::Close(v1::Close {})).await.refusal(), DONE);
    assert_eq!(thief.apply(chest, OPEN).await, DONE);
    assert_eq!(thief.act_at(chest, put(stocked[1], Page::Hands)).await, DONE);
    let mut watcher = thief.watch().await;
    yard.assert_items(2).await;

    let theft = yard.json(&["history", "--container", &chest.id.to_string()]).await["moves"][0].clone();
    assert_eq!((&theft["from"], &theft["item"]), (&json!({ "container": chest.id }), &json!(stocked[1])));
    let (culprit, item) = (theft["to"]["player"].as_str().unwrap(), theft["item"].to_string());
    yard.json(&["ban", culprit, "--reason", "theft"]).await;
    assert_eq!(watcher.end().await.code(), Code::PermissionDenied);
    let mut again = yard.cluster.client("thief", Role::Player).await.world();
    assert_refused(again.login(v1::LoginRequest::default()).await, Code::PermissionDenied, "theft");
    yard.assert_items(2).await;

    assert_eq!(yard.json(&["return", &item, "victim"]).await["from"], json!({ "player": "thief" }));
    assert_eq!((yard.bag("thief").await, yard.bag("victim").await), (vec![], vec![(stocked[1], 1)]));
    let moves = yard.json(&["history", "--item", &item]).await["moves"].clone();
    assert_eq!(column(&moves, "cause"), json!(["returned", "confiscated", "moved", "moved", "granted"]));
    assert_eq!(column(&moves, "number"), json!([5, 4, 3, 2, 1]));
    assert_eq!(
        (&moves[1]["to"], &moves[1]["sender"]),
        (&json!({ "confiscated": true }), &json!("worldkeep"))
    );
    yard.assert_items(2).await;

    yard.cluster.import(&[&yard.cluster.demo_pack().await]).await;
    // So that the bots meet nothing but the wipe.
    let power = v1::GetPowerRequest { map: "demo".into(), position: Some(home()) };
    eventually("the demo to be served", async || yard.server.clone().get_power(power.clone()).await.ok())
        .await;
    let record = yard.cluster.path("record.jsonl");
    let bots = ["bots", "--map", "demo", "--players", "4", "--rate", "20", "--duration", "1h", "--json"];
    let bots = yard.cluster.command(&[&bots[..], &["--record", &record]].concat());
    let played = || std::fs::read_to_string(&record).map_or(0, |text| text.lines().count());
    eventually("the bots to play", async || (played() > 5).then_some(())).await;
    assert_eq!(
        yard.json(&["map", "wipe", "yard", "--keep-inventories", "--yes"]).await["destroyed_items"],
        1
    );
    let before = played();
    eventually("the bots to play on", async || (played() > before + 5).then_some(())).await;
    assert_eq!(bots.stop().await.success().json()["errors"], 0);
    assert_eq!(yard.json(&["audit", "--record", &record]).await["checked_actions"], played());

    assert_eq!(yard.bag("victim").await, [(stocked[1], 1)]);
    assert_refused(again.login(v1::LoginRequest::default()).await, Code::PermissionDenied, "theft");
    assert_eq!(column(&yard.json(&["deeds"]).await["deeds"], "kind"), json!(["wipe", "return", "ban"]));
}
