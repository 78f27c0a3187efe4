//! `worldkeep history`, over moves that shards made.

use serde_json::{Value, json};
use worldkeep_client::v1::{self, Page};
use worldkeep_cluster_tests::Role;

use crate::{base::*, yard::*};

#[tokio::test]
async fn an_item_is_followed_across_shards_by_each_kind_of_subject() {
    let yard = Yard::new().await;
    let [west, east] = yard.border().await;
    let (medkit, chest) = (yard.spawn(MEDKIT, west).await, yard.build(CRATE, east).await);
    // U+202E would turn the rest of a terminal's line around.
    let name = "<b>ada\u{202e}";
    let mut ada = yard.join(name).await;
    ada.walk(east).await;
    ada.act(take(medkit, west)).await;
    ada.apply(chest, OPEN).await;
    assert_eq!(ada.act_at(chest, put(medkit, Page::Container)).await, DONE);

    let history = async |args: &[&str]| {
        yard.cluster.run(&[&["history", "--json"], args].concat()).await.success().json()
    };
    let causes = |found: Value| {
        Value::from_iter(found["moves"].as_array().unwrap().iter().map(|it| it["cause"].clone()))
    };
    let (item, container) = (medkit.to_string(), chest.id.to_string());
    let story = history(&["--item", &item]).await;
    let [stored, taken, spawned] = &story["moves"].as_array().unwrap()[..] else { panic!("{story}") };
    assert_eq!(
        [&spawned["from"], &spawned["to"]],
        [&Value::Null, &json!({ "ground": [west.x, west.y, west.z] })]
    );
    assert_eq!([&spawned["sender"], &taken["name"], &taken["to"]["player"]], ["server", "Medkit", name]);
    assert_eq!(
        [&stored["to"], &stored["position"]],
        [&json!({ "container": chest.id }), &json!([east.x, east.y, east.z])]
    );

    let point = |at: v1::Vector| format!("{},{},{}", at.x, at.y, at.z);
    assert_eq!(causes(history(&["--player", name, "--since", "1h"]).await), json!(["moved", "taken"]));
    assert_eq!(causes(history(&["--player", name, "--until", "1h"]).await), json!([]));
    assert_eq!(causes(history(&["--container", &container]).await), json!(["moved"]));
    assert_eq!(
        causes(history(&["--near", &point(west), "--radius", "1"]).await),
        json!(["taken", "spawned"])
    );
    assert_eq!(causes(history(&["--near", &point(east), "--radius", "1"]).await), json!(["moved"]));
    assert_eq!([&history(&["--item", &item, "--limit", "2"]).await["more"], &story["more"]], [true, false]);

    let table = yard.cluster.run(&["history", "--item", &item]).await.success().stdout;
    assert!(table.contains("player <b>ada") && !table.contains('\u{202e}'), "{table}");
    yard.cluster.run(&["history", "--near", "0,0,0", "--map", "moon"]).await.failure("no such map");
    let mut server = yard.cluster.client("server", Role::GameServer).await.admin();
    let refused = server.get_history(v1::GetHistoryRequest::default()).await.unwrap_err();
    assert_eq!(refused.code(), tonic::Code::PermissionDenied);
}
