//! Generated levels as maps: making them, going in and out, and their end.

use serde_json::json;
use tonic::{Code, Status};
use worldkeep_client::v1::{self, Refusal, create_instance_response::News};
use worldkeep_cluster_tests::{Cluster, Database, Role, run};

use crate::{base::*, endings::follow_to, levels::generated, yard::*};

const KEYCARD: u32 = 0xffff_0000;

fn named(name: &str) -> v1::CreateInstanceRequest {
    v1::CreateInstanceRequest { name: name.into(), ..Default::default() }
}

/// The instance, and how much was done at each report before it.
async fn create(
    cluster: &Cluster,
    request: v1::CreateInstanceRequest,
) -> Result<(v1::Instance, Vec<f32>), Status> {
    let mut instances = cluster.client("server", Role::GameServer).await.instances();
    let (mut stream, mut done) = (instances.create_instance(request).await?.into_inner(), Vec::new());
    loop {
        match stream.message().await?.unwrap().news.unwrap() {
            News::Progress(progress) => done.push(progress.done),
            News::Instance(instance) => return Ok((instance, done)),
        }
    }
}

async fn refusal(cluster: &Cluster, request: v1::CreateInstanceRequest, code: Code, cause: &str) {
    let status = create(cluster, request).await.unwrap_err();
    assert!(status.code() == code && status.message().contains(cause), "{status}");
}

fn position(player: &v1::Player) -> v1::Vector {
    player.pose.unwrap().position.unwrap()
}

#[tokio::test]
async fn players_enter_and_leave_an_instance_and_are_put_back_when_it_is_deleted() {
    let mut yard = Yard::new().await;
    let made = yard.json(&["instance", "create", "dive", "--seed", "5"]).await;
    assert_eq!(made["hash"], run(&["generate", "--seed", "5", "--json"]).await.success().json()["hash"]);
    assert_eq!([&made["id"], &made["home"], &made["seeds"]["build"]], [&json!(2), &json!("yard"), &json!(5)]);
    let same = v1::CreateInstanceRequest { build_seed: Some(5), ..named("dive") };
    assert_eq!(create(&yard.cluster, same).await.unwrap().0.map.unwrap().id, 2);
    let regions = yard.number("SELECT count(*) FROM regions WHERE map_id = 2").await;
    assert!((9..256).contains(&regions), "{regions}");

    // None of these names a map.
    let (door, well) = (point(70.0, 70.0), point(50.0, 50.0));
    for (name, at) in [("ada", door), ("bob", well)] {
        yard.join(name).await.walk(at).await;
    }
    let (pistol, nails) = (yard.grant("ada", PISTOL, 1).await, yard.grant("bob", NAILS, 9).await);
    let own = yard.cluster.client("eve", Role::Player).await;
    let uninvited = own.world().login(v1::LoginRequest { map: "dive".into(), ..Default::default() }).await;
    assert_eq!(uninvited.unwrap_err().code(), Code::FailedPrecondition);

    let inside = yard.send_to("ada", "dive").await.login.player.unwrap();
    assert_eq!((inside.map_id, contents(&inside)), (2, vec![(pistol, 1)]));
    let keycard = yard.grant("ada", KEYCARD, 1).await;
    let far = point(4000.0, 4000.0);
    assert_eq!(yard.act("ada", transact([spawn(NAILS, far)])).await.refusal(), Refusal::OutsideWorld);
    let look = v1::LookRequest { position: Some(far), map: "dive".into(), ..Default::default() };
    assert_eq!(yard.server.look(look).await.unwrap().into_inner().items, []);
    let power = v1::GetPowerRequest { map: "dive".into(), position: Some(position(&inside)) };
    assert!(!yard.server.get_power(power).await.unwrap().into_inner().powered);

    let mut ada = yard.send_to("ada", "yard").await;
    assert_eq!(position(ada.login.player.as_ref().unwrap()), door);
    assert_eq!(ada.act(drop_item(keycard, 0)).await.refusal(), DONE);

    let mut ada = yard.send_to("ada", "dive").await;
    let bob = yard.send_to("bob", "dive").await.login.session;
    assert_eq!(yard.act("bob", drop_item(nails, 4)).await.refusal(), DONE);
    yard.server.logout(v1::LogoutRequest { player: "bob".into(), session: bob }).await.unwrap();
    let mut watcher = ada.watch().await;

    // It moves to the other shard like any map.
    let listed = &yard.json(&["instance", "list"]).await["instances"][0];
    assert_eq!((&listed["players"], &listed["creator"]), (&json!(2), &json!("worldkeep")));
    let shard = listed["shard"].as_str().unwrap();
    yard.cluster.run(&["drain", shard]).await.success();
    assert_ne!(yard.json(&["instance", "list"]).await["instances"][0]["shard"], shard);

    let own_items = generated(&yard, &["--seed", "5"]).await["items"].as_array().unwrap().len();
    let ended = yard.json(&["instance", "delete", "dive"]).await;
    assert_eq!(
        [&ended["players"], &ended["destroyed_items"], &ended["finished"]],
        [&json!(2), &json!(own_items + 1), &json!(true)]
    );
    let stored = "SELECT count(*) FROM players WHERE player = 'bob' AND map_id = 1 AND x = 50 AND z = 50";
    assert_eq!(yard.number(stored).await, 1);
    let back = follow_to(&mut watcher, "ada", 1).await;
    assert_eq!((position(&back), contents(&back)), (door, vec![(pistol, 1)]));
    assert_eq!(ada.act(take(keycard, door)).await.refusal(), DONE);
    assert_eq!(yard.bag("bob").await, [(nails, 5)]);
    yard.assert_gone(2).await;
    yard.assert_items(3).await;

    // An instance ends with its home, and its players share the lot of those at home.
    create(&yard.cluster, named("dive")).await.unwrap();
    yard.send_to("bob", "dive").await;
    let wiped = yard.json(&["map", "wipe", "yard", "--yes"]).await;
    assert_eq!((&wiped["instances"], &wiped["players"]), (&json!(1), &json!(2)));
    assert_eq!(yard.map_of("bob").await, 4);
    yard.assert_gone(3).await;
    yard.assert_items(0).await;
}

#[tokio::test]
async fn an_instance_expires_once_nobody_is_connected_to_it() {
    let yard = Yard::new().await;
    let brief = |name| v1::CreateInstanceRequest { idle_seconds: 2, ..named(name) };
    for name in ["ada", "bob"] {
        yard.join(name).await;
    }
    let nails = yard.grant("bob", NAILS, 9).await;
    // The one that must stay is the older, and so would be the first to go.
    let (_, done) = create(&yard.cluster, brief("busy")).await.unwrap();
    assert!(
        !done.is_empty() && done.is_sorted() && done.iter().all(|done| (0.0..=1.0).contains(done)),
        "{done:?}"
    );
    let watcher = yard.send_to("ada", "busy").await.watch().await;
    create(&yard.cluster, brief("quiet")).await.unwrap();
    yard.send_to("bob", "quiet").await;
    assert_eq!(yard.act("bob", drop_item(nails, 4)).await.refusal(), DONE);

    yard.assert_gone(3).await;
    assert_eq!((yard.map_of("ada").await, yard.map_of("bob").await), (2, 1));
    assert_eq!(yard.bag("bob").await, [(nails, 5)]);
    drop(watcher);
    yard.assert_gone(2).await;
    assert_eq!(yard.map_of("ada").await, 1);
    assert_eq!(yard.number("SELECT count(*) FROM endings WHERE cause = 'expired'").await, 2);
    yard.assert_items(1).await;
}

#[tokio::test]
async fn what_cannot_be_made_is_refused_with_its_cause_and_leaves_nothing() {
    let cluster = Cluster::dev(&["--max-instances", "1", "--shards", "1"]).await;
    let with = |layout: &str, kit: &str| v1::CreateInstanceRequest {
        layout: layout.into(),
        kit: kit.into(),
        ..named("a")
    };
    refusal(&cluster, named("no spaces"), Code::InvalidArgument, "name").await;
    refusal(&cluster, named("demo"), Code::AlreadyExists, "a map has the name").await;
    refusal(&cluster, with(r#"{"format": 2}"#, ""), Code::InvalidArgument, "format 2").await;
    refusal(&cluster, with("", "{}"), Code::InvalidArgument, "kit").await;
    refusal(
        &cluster,
        v1::CreateInstanceRequest { home: "moor".into(), ..named("a") },
        Code::NotFound,
        "no such map",
    )
    .await;
    let mut player = cluster.client("ada", Role::Player).await.instances();
    assert_eq!(player.create_instance(named("a")).await.unwrap_err().code(), Code::PermissionDenied);
    assert_eq!(cluster.database.numbers("SELECT count(*) FROM maps").await, [[1]]);

    let (first, second) = tokio::join!(create(&cluster, named("a")), create(&cluster, named("a")));
    assert_eq!(first.unwrap().0.map, second.unwrap().0.map);
    let mut world = cluster.client("server", Role::GameServer).await.world();
    world.login(v1::LoginRequest { player: "ada".into(), map: "a".into() }).await.unwrap();
    refusal(
        &cluster,
        v1::CreateInstanceRequest { session_seed: 1, ..named("a") },
        Code::AlreadyExists,
        "other",
    )
    .await;
    refusal(
        &cluster,
        v1::CreateInstanceRequest { home: "a".into(), ..named("b") },
        Code::InvalidArgument,
        "home",
    )
    .await;
    refusal(&cluster, named("b"), Code::ResourceExhausted, "--max-instances").await;
    cluster.run(&["map", "wipe", "a", "--yes"]).await.failure("is an instance");
    cluster.run(&["instance", "delete", "demo"]).await.failure("is not an instance");
    cluster
        .run(&["import", "map", &cluster.demo_pack().await, "--name", "a"])
        .await
        .failure("is an instance");
    cluster.run(&["instance", "delete", "a"]).await.success();
    cluster.run(&["instance", "create", "b"]).await.success();
    cluster.run(&["audit"]).await.success();

    let bare = Cluster::apart_on(Database::postgres().await, 0, &[]).await;
    bare.import(&[&bare.demo_pack().await]).await;
    bare.run(&["instance", "create", "a"]).await.failure("the pool has no shard");
    assert_eq!(bare.database.numbers("SELECT count(*) FROM maps").await, [[1]]);
}
