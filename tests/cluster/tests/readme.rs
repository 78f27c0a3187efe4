//! The README's session, as it is printed.

use serde_json::{Deserializer, Value};
use tokio::process::Command;
use worldkeep_cluster_tests::{Cluster, Process};

#[tokio::test]
async fn the_grpcurl_session_takes_an_item_and_finds_it_in_the_bag() {
    let blocks = include_str!("../../../README.md").split("```sh\n").skip(1);
    let mut scripts = blocks.filter_map(|rest| rest.split("```").next());
    let session = scripts.find(|script| script.starts_with("grpcurl")).expect("the README has a session");
    let cluster = Cluster::dev(&[]).await;
    let session = session.replace("127.0.0.1:7400", &cluster.address);

    let printed = Process::spawn(Command::new("sh").args(["-ec", &session])).finish().await.success().stdout;
    let replies: Vec<Value> = Deserializer::from_str(&printed).into_iter().map(Result::unwrap).collect();
    let [login, look, act, bag] = &replies[..] else { panic!("not four replies: {printed}") };
    let item = &look["items"][0]["ground"]["item"]["id"];
    assert!(item.is_string() && login["player"]["items"].is_null(), "{printed}");
    assert_eq!(
        [&act["outcome"]["items"][0], &bag["player"]["items"][0]["item"]["id"]],
        [item; 2],
        "{printed}"
    );
}
