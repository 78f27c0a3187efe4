//! Wiping and deleting live maps.

use serde_json::{Value, json};
use tokio::process::Command;
use tonic::Code;
use worldkeep_client::v1::{self, Refusal, event};
use worldkeep_cluster_tests::{Process, Role, SECRET, eventually, worldkeep};

use crate::{base::*, yard::*};

pub const STASH: &str =
    "return { before_open = function() return { storage = { name = 'stash', width = 2, height = 2 } } end }";

impl Yard {
    pub async fn json(&self, args: &[&str]) -> Value {
        self.cluster.run(&[args, &["--json"]].concat()).await.success().json()
    }

    /// A game server's login.
    pub async fn send_to(&self, player: &str, map: &str) -> Player {
        let login = v1::LoginRequest { player: player.into(), map: map.into() };
        let login = self.server.clone().login(login).await.unwrap().into_inner();
        let world = self.cluster.client(player, Role::Player).await.world();
        let next = world
            .clone()
            .get_player(v1::GetPlayerRequest::default())
            .await
            .unwrap()
            .into_inner()
            .next_sequence;
        Player { world, login, next }
    }

    /// From the database, so that asking moves nobody.
    pub async fn map_of(&self, player: &str) -> i64 {
        self.number(&format!("SELECT map_id FROM players WHERE player = '{player}'")).await
    }

    pub async fn number(&self, sql: &str) -> i64 {
        self.cluster.database.numbers(sql).await[0][0]
    }

    /// The ending is finished, no table but those that are meant to has a row of the map, and no shard has it.
    pub async fn assert_gone(&self, map: i64) {
        let finished = format!("SELECT count(*) FROM endings WHERE map_id = {map} AND finished");
        eventually("the ending to finish", async || (self.number(&finished).await == 1).then_some(())).await;
        let rows = format!(
            "SELECT CAST(SUM(CAST(CAST((xpath('//rows/text()', query_to_xml(
                        format('SELECT count(*) AS rows FROM %I WHERE map_id = {map}', table_name), false, true, '')))[1]
                    AS TEXT) AS BIGINT)) AS BIGINT)
             FROM information_schema.columns
             WHERE table_schema = 'public' AND column_name = 'map_id' AND table_name NOT IN ('endings', 'players')"
        );
        assert_eq!(self.number(&rows).await, 0);
        let players = format!("SELECT count(*) FROM players WHERE map_id = {map} AND player NOT LIKE '@%'");
        assert_eq!(self.number(&players).await, 0);
        let loaded = format!(
            "SELECT count(*) FROM leases WHERE NOT revoked AND ',' || ready_maps || ',' LIKE '%,{map},%'"
        );
        eventually("shards to forget the map", async || (self.number(&loaded).await == 0).then_some(()))
            .await;
    }
}

/// Reads until the stream has the player, and just the regions around them, on this map.
pub async fn follow_to(watcher: &mut Watcher, player: &str, map: i64) -> v1::Player {
    let here = |id: u32| i64::from(id) == map;
    watcher
        .until(|mirror| {
            mirror.player(player).is_some_and(|player| here(player.map_id))
                && mirror.item_regions().len() == 9
                && mirror.item_regions().all(|region| here(region.at().map_id))
        })
        .await;
    assert!(!watcher.events.iter().any(|event| matches!(event, event::Kind::SessionEnded(_))));
    watcher.mirror.player(player).unwrap().clone()
}

fn fields(report: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|&key| report[key].clone()).collect()
}

#[tokio::test]
async fn a_wipe_starts_one_map_afresh_while_bots_play_another() {
    let yard = Yard::new().await;
    let (mut ada, _) = (yard.join("ada").await, yard.join("bob").await);
    yard.join("cy").await;
    let (chest, _) = (yard.build(CRATE, nearby()).await, yard.build(VAULT, point(60.0, 64.0)).await);
    yard.spawn(NAILS, home()).await;
    std::fs::write(yard.cluster.path("stash.luau"), STASH).unwrap();
    yard.cluster.run(&["hooks", "set", &yard.cluster.path("stash.luau")]).await.success();
    let stashed = yard.grant("ada", MEDKIT, 1).await;
    assert_eq!(ada.apply(chest, OPEN).await, DONE);
    assert_eq!(ada.act_at(chest, put(stashed, v1::Page::Container)).await, DONE);
    let (carried, offline, travelled) = (
        yard.grant("ada", PISTOL, 1).await,
        yard.grant("bob", NAILS, 7).await,
        yard.grant("cy", NAILS, 3).await,
    );
    let mut watcher = ada.watch().await;

    yard.cluster.import(&[&yard.cluster.demo_pack().await]).await;
    // So that the bots meet nothing but the wipes.
    let power = v1::GetPowerRequest { map: "demo".into(), position: Some(home()) };
    eventually("the demo to be served", async || yard.server.clone().get_power(power.clone()).await.ok())
        .await;
    yard.send_to("cy", "demo").await;
    let record = yard.cluster.path("record.jsonl");
    let bots = [
        "bots",
        "--map",
        "demo",
        "--players",
        "4",
        "--rate",
        "20",
        "--duration",
        "1h",
        "--json",
        "--record",
        &record,
    ];
    let bots = yard.cluster.command(&bots);
    let played = || std::fs::read_to_string(&record).map_or(0, |text| text.lines().count());
    eventually("the bots to play", async || (played() > 10).then_some(())).await;

    let kept = yard.json(&["map", "wipe", "yard", "--keep-inventories", "--yes"]).await;
    let keys = ["id", "players", "destroyed_items", "kept_inventories", "finished"];
    assert_eq!(fields(&kept, &keys), json!([1, 2, 201, true, true]));
    assert_eq!(kept["successor"], json!({ "id": 3, "name": "yard" }));
    assert_eq!((yard.map_of("ada").await, yard.map_of("bob").await), (3, 3));
    assert_eq!(contents(&follow_to(&mut watcher, "ada", 3).await), [(carried, 1)]);
    assert_eq!(yard.bag("bob").await, [(offline, 7)]);
    assert_eq!((yard.ground(home()).await.len(), entity(&watcher.mirror, chest.id)), (0, None));
    yard.assert_gone(1).await;

    // The session goes on, the hooks are still there, and so is what they stored.
    let create = v1::CreateBarricade { asset: CRATE, transform: transform(nearby()), ..Default::default() };
    let chest = target(yard.act("ada", v1::action::Kind::CreateBarricade(create)).await, nearby());
    let open = ada.request(using(chest, OPEN));
    assert_eq!(ids(&ada.send(open).await.unwrap().container.unwrap()), [stashed]);

    let said = yard.cluster.run(&["map", "wipe", "yard", "--yes"]).await.success().stdout;
    assert!(
        said.contains("Put 2 players at its spawns, with nothing") && said.contains("travelled"),
        "{said}"
    );
    assert_eq!(contents(&follow_to(&mut watcher, "ada", 4).await), []);
    assert_eq!((yard.bag("bob").await, yard.bag("cy").await), (vec![], vec![(travelled, 3)]));
    let create = v1::CreateBarricade { asset: CRATE, transform: transform(nearby()), ..Default::default() };
    let chest = target(yard.act("ada", v1::action::Kind::CreateBarricade(create)).await, nearby());
    let open = ada.request(using(chest, OPEN));
    assert_eq!(ids(&ada.send(open).await.unwrap().container.unwrap()), [0; 0]);
    yard.assert_gone(3).await;

    // A repeat that names the old id wipes nothing more.
    let mut admin = yard.cluster.client("olga", Role::Operator).await.admin();
    let repeat = v1::WipeMapRequest { map: "yard".into(), map_id: 3, keep_inventories: false };
    assert_eq!(admin.wipe_map(repeat).await.unwrap().into_inner().ending.unwrap().successor.unwrap().id, 4);

    let before = played();
    eventually("the bots to play on", async || (played() > before + 10).then_some(())).await;
    let bots = bots.stop().await.success();
    assert_eq!(bots.json()["errors"], 0, "{}", bots.stderr);
    let audit = yard.json(&["audit", "--record", &record]).await;
    assert_eq!(audit["checked_actions"], played());
}

#[tokio::test]
async fn a_deletion_outlives_a_killed_shard_and_persistence() {
    let mut yard = Yard::new().await;
    let mut ada = yard.join("ada").await;
    let carried = yard.grant("ada", PISTOL, 1).await;
    let mut crowd = Vec::new();
    for (index, side) in yard.border().await.into_iter().cycle().take(12).enumerate() {
        let name = format!("offline-{index}");
        yard.join(&name).await.walk(side).await;
        yard.build(VAULT, v1::Vector { z: side.z + index as f32, ..side }).await;
        // Dropping takes the record to that side's shard.
        let item = yard.grant(&name, NAILS, 2).await;
        let drop =
            v1::ActRequest { player: name.clone(), action: action(drop_item(item, 1)), ..Default::default() };
        yard.server.clone().act(drop).await.unwrap();
        crowd.push((name, item));
    }
    yard.assert_items(1 + 12 * 202).await;
    yard.import("isle", "").await;
    let mut watcher = ada.watch().await;

    // With its regions held by a shard that stands still, the ending cannot get far.
    yard.cluster.processes[1].signal("STOP");
    let deleting = yard.cluster.command(&["map", "delete", "yard", "--yes", "--json"]);
    let begun = "SELECT count(*) FROM endings";
    eventually("the ending to begin", async || (yard.number(begun).await == 1).then_some(())).await;
    yard.cluster.processes[1].kill().await;
    yard.cluster.restart(4).await;
    // Each audit sees a different moment of it.
    let unfinished = "SELECT count(*) FROM endings WHERE NOT finished";
    let mut killed_again = false;
    while yard.number(unfinished).await > 0 {
        let audit = yard.cluster.run(&["audit"]).await;
        assert!(audit.code == Some(0) || audit.stdout.is_empty(), "{audit:?}");
        if !killed_again && yard.number("SELECT count(*) FROM regions WHERE map_id = 1").await == 0 {
            yard.cluster.restart(4).await;
            killed_again = true;
        }
    }
    let report = deleting.finish().await.success().json();
    assert_eq!(fields(&report, &["players", "destroyed_items", "finished"]), json!([13, 12 * 201, true]));
    yard.assert_gone(1).await;
    assert_eq!(yard.number("SELECT count(*) FROM players WHERE map_id = 2").await, 13);
    assert_eq!(contents(&follow_to(&mut watcher, "ada", 2).await), [(carried, 1)]);
    assert_eq!(ada.act(drop_item(carried, 0)).await.refusal(), DONE);
    for (name, item) in crowd {
        assert_eq!(yard.bag(&name).await, [(item, 1)]);
    }
    yard.assert_items(13).await;
    let on_it = v1::ActRequest {
        map: "yard".into(),
        action: action(transact([spawn(NAILS, home())])),
        ..Default::default()
    };
    assert_eq!(yard.server.clone().act(on_it).await.unwrap_err().code(), Code::NotFound);
}

/// Runs a command on a terminal of its own, and types a line.
pub async fn typing(yard: &Yard, line: &str, args: &str) -> (Option<i32>, String) {
    let binary = worldkeep(&[]).as_std().get_program().to_owned();
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"echo "$LINE" | script -qec "\"$BINARY\" $ARGS" /dev/null"#]);
    shell.env("LINE", line).env("BINARY", binary).env("WORLDKEEP_SECRET", SECRET);
    let done =
        Process::spawn(shell.env("ARGS", format!("{args} --addr {}", yard.cluster.address))).finish().await;
    (done.code, done.stdout)
}

#[tokio::test]
async fn a_map_ends_only_when_confirmed_and_the_last_one_leaves_its_players_their_records() {
    let yard = Yard::new().await;
    let mut ada = yard.join("ada").await;
    let carried = yard.grant("ada", PISTOL, 1).await;
    let mut watcher = ada.watch().await;
    for name in ["isle", "reef"] {
        yard.import(name, "").await;
    }
    let refused = async |args: &[&str], cause| drop(yard.cluster.run(args).await.failure(cause));
    refused(&["map", "wipe", "yard"], "give --yes").await;
    refused(&["map", "delete", "moor", "--yes"], "no such map").await;
    refused(&["map", "delete", "yard", "--yes"], "one of: isle, reef").await;
    refused(&["map", "delete", "yard", "--yes", "--move-to", "yard"], "one of: isle, reef").await;
    let (code, screen) = typing(&yard, "yes", "map delete reef --move-to isle").await;
    assert!(
        code == Some(1) && screen.contains("cannot be undone") && screen.contains("nothing was changed"),
        "{screen}"
    );
    let server = yard.cluster.client("server", Role::GameServer).await;
    let delete = v1::DeleteMapRequest { map: "reef".into(), move_to: "isle".into(), map_id: 0 };
    assert_eq!(server.admin().delete_map(delete).await.unwrap_err().code(), Code::PermissionDenied);
    let names = async || -> Value {
        yard.json(&["map", "list"]).await["maps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|map| map["name"].clone())
            .collect()
    };
    assert_eq!(names().await, json!(["yard", "isle", "reef"]));

    let regions =
        v1::WatchRequest { map: "reef".into(), regions: vec![region(home())], ..Default::default() };
    let mut onlooker = Watcher::open(&mut server.world(), regions, Default::default()).await;
    onlooker.until(|mirror| mirror.item_regions().len() == 1).await;
    let (code, screen) = typing(&yard, "reef", "map delete reef --move-to isle").await;
    assert!(code == Some(0) && screen.contains("Deleted reef"), "{screen}");
    onlooker.until(|mirror| mirror.item_regions().len() == 0).await;
    yard.json(&["map", "delete", "isle", "--yes"]).await;
    assert_eq!(yard.json(&["map", "delete", "yard", "--yes"]).await["successor"], Value::Null);
    assert_eq!(names().await, json!([]));
    assert_eq!(watcher.end().await.code(), Code::Aborted);
    assert_eq!(ada.act(drop_item(carried, 0)).await.refusal(), Refusal::StaleSession);
    let drop =
        v1::ActRequest { player: "ada".into(), action: action(drop_item(carried, 0)), ..Default::default() };
    let status = yard.server.clone().act(drop).await.unwrap_err();
    assert!(status.code() == Code::FailedPrecondition && status.message().contains("deleted"), "{status}");

    yard.import("yard", "").await;
    let back = yard.join("ada").await.login.player.unwrap();
    assert_eq!((back.map_id, contents(&back)), (4, vec![(carried, 1)]));
    yard.assert_items(1).await;
}
