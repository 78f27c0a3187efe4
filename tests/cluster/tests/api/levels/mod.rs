//! Playing a generated level from its start to its last zone (GEN-30).

mod bot;
mod plan;

use std::{collections::BTreeSet, fs};

use serde_json::Value;
use worldkeep_client::v1::{self, Refusal, action::Kind, r#use::Verb};
use worldkeep_cluster_tests::{Role, corpus, run};

use self::{
    bot::{Bot, Log},
    plan::Plan,
};
use crate::yard::*;

const EVENT: u32 = 0;
const KEYCARD: u32 = 0xffff_0000;
const CELL: u32 = KEYCARD + 1;
const BULKHEAD_KEY: u32 = KEYCARD + 2;

/// The floors and walls, as a game server would hand them to its clients.
async fn plan_of(yard: &Yard, map: &str) -> Plan {
    let mut editor = yard.cluster.client("server", Role::GameServer).await.editor();
    let mut request = v1::FindObjectsRequest { map: map.into(), limit: 5000, ..Default::default() };
    let mut objects = Vec::new();
    loop {
        let page = editor.find_objects(request.clone()).await.unwrap().into_inner();
        objects.extend(page.objects.into_iter().filter(|object| !object.asset.as_ref().unwrap().buildable));
        request.first_id = page.next_id;
        if page.next_id == 0 {
            return Plan::new(&objects);
        }
    }
}

/// The level that `flags` choose, as `generate` writes it.
pub async fn generated(yard: &Yard, flags: &[&str]) -> Value {
    let path = yard.cluster.path("level.json");
    run(&[&["generate", "--out", &path], flags].concat()).await.success();
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Has a bot play the level that `flags` choose, and compares what it met with what `generate` writes.
async fn play(yard: &mut Yard, flags: &[&str]) -> Log {
    yard.cluster.run(&[&["instance", "create", "dive"], flags].concat()).await.success();
    let mut ada = yard.join("ada").await;
    let daypack = yard.grant("ada", DAYPACK, 1).await;
    ada.act(Kind::Wear(v1::Wear { item: daypack })).await;

    let mut ada = yard.send_to("ada", "dive").await;
    let catalogue = v1::GetCatalogueRequest { map: "dive".into(), ..Default::default() };
    let catalogue = ada.world.get_catalogue(catalogue).await.unwrap().into_inner();
    let keys =
        catalogue.assets.iter().filter(|asset| asset.category == "key").map(|asset| asset.id).collect();
    let plan = plan_of(yard, "dive").await;
    let log = Bot::new(yard, "dive", ada, plan, keys).play().await;

    let level = generated(yard, flags).await;
    let [zones, items] = ["zones", "items"].map(|list| level[list].as_array().unwrap());
    assert_eq!(log.zones, zones.iter().map(|zone| format!("ZONE_{}", zone["alias"])).collect());
    assert!(log.zones.is_subset(&catalogue.places.into_iter().map(|place| place.name).collect()));
    let name = |item: &v1::Item| str::from_utf8(&item.state).unwrap().split('#').next().unwrap().to_owned();
    let found = BTreeSet::from_iter(log.found.iter().map(|item| (name(item), u64::from(item.amount))));
    let made =
        items.iter().map(|item| (item["name"].as_str().unwrap().to_owned(), item["uses"].as_u64().unwrap()));
    assert_eq!((found, log.found.len()), (made.collect(), items.len()));
    assert!(log.hidden > 0 && log.crashes == 1, "{} hidden, {} crashes", log.hidden, log.crashes);
    yard.assert_items((items.len() - log.used_up + 1) as u64).await;

    let home = yard.send_to("ada", "yard").await.login.player.unwrap();
    let carried = log.carried.iter().map(|item| item.id).chain([daypack]);
    assert_eq!(BTreeSet::from_iter(contents(&home).into_iter().map(|(id, _)| id)), carried.collect());
    yard.cluster.run(&["instance", "delete", "dive"]).await.success();
    yard.assert_items(log.carried.len() as u64 + 1).await;
    log
}

#[tokio::test]
async fn gen_30_a_bot_opens_the_built_in_level_and_its_keycard_fits_no_second_instance() {
    let mut yard = Yard::new().await;
    let log = play(&mut yard, &[]).await;
    assert_eq!(BTreeSet::from_iter(log.locks), [EVENT, KEYCARD, CELL, BULKHEAD_KEY].into());

    // The same name and the same level.
    yard.cluster.run(&["instance", "create", "dive"]).await.success();
    let keycard = log.carried.iter().find(|item| item.asset == KEYCARD).unwrap();
    let name = keycard.state.split_inclusive(|&byte| byte == b'#').next().unwrap();
    let (plan, mut ada) = (plan_of(&yard, "dive").await, yard.send_to("ada", "dive").await);
    let at = log.keycard_doors[&keycard.id];
    ada.walk(plan.stand_at(at)).await;
    let around = ada.world.look(v1::LookRequest::default()).await.unwrap().into_inner().entities;
    let door = around[0].entity.as_ref().unwrap();
    assert!(door.fitting.as_ref().unwrap().locks[0].key.as_ref().unwrap().state.starts_with(name));
    let door = v1::Target { region: around[0].region, id: door.id };
    assert_eq!(ada.apply(door, Verb::UnlockWith(keycard.id)).await, Refusal::WrongKey);
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn gen_30_a_bot_opens_a_real_expedition_with_a_keycard_a_cell_and_a_bulkhead_key() {
    let [base, guide] = ["layouts/base-game-2023", "layouts/newbie-guide"].map(corpus);
    let log = play(&mut Yard::new().await, &[&base, &guide, "--expedition", "41/B1"]).await;
    assert_eq!(BTreeSet::from_iter(log.locks), [KEYCARD, CELL, BULKHEAD_KEY].into());
}
