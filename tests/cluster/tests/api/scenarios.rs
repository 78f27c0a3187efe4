//! Trouble that players report from other worlds.

use futures::future::join_all;
use tonic::Code;
use worldkeep_client::v1::{self, Refusal, action::Kind, event};
use worldkeep_cluster_tests::{Proxy, Role, client, eventually};

use crate::yard::*;

#[tokio::test]
async fn r02_a_retry_after_a_cut_gets_the_first_result_even_after_a_crash() {
    let mut yard = Yard::new().await;
    let proxy = Proxy::to(&yard.cluster.address).await;
    let mut ada = Player::log_in(&client(&proxy.address, "ada", Role::Player).await).await;
    let nails = yard.grant("ada", NAILS, 30).await;
    let request = ada.request(drop_item(nails, 10));

    proxy.hold_replies();
    let cut = async {
        eventually("the drop", async || (yard.bag("ada").await == [(nails, 20)]).then_some(())).await;
        proxy.cut();
    };
    assert!(tokio::join!(ada.send(request.clone()), cut).0.is_err());

    ada.world = yard.cluster.client("ada", Role::Player).await.world();
    let first = ada.send(request.clone()).await.unwrap();
    assert!(first.repeated);
    let outcome = first.outcome.clone().unwrap();
    assert_eq!(outcome.refusal(), Refusal::Unspecified);

    yard.crash().await;
    ada.world = yard.cluster.client("ada", Role::Player).await.world();
    assert_eq!(ada.send(request).await.unwrap(), first);
    assert_eq!(yard.join("ada").await.login.recent, std::slice::from_ref(&outcome));
    assert_eq!(yard.bag("ada").await, [(nails, 20)]);
    let ground: Vec<_> = yard
        .ground(home())
        .await
        .into_iter()
        .flat_map(|ground| ground.item)
        .map(|item| (item.id, item.amount))
        .collect();
    assert_eq!(ground, [(outcome.items[0], 10)]);
    yard.assert_items(2).await;
}

#[tokio::test]
async fn r03_a_second_login_closes_the_first_and_one_pistol_exists() {
    let yard = Yard::new().await;
    let (_gateway, elsewhere) = yard.second_gateway().await;
    let mut older = yard.join("ada").await;
    let pistol = yard.grant("ada", PISTOL, 1).await;
    let mut watcher = older.watch().await;

    let mut newer = Player::log_in(&client(&elsewhere, "ada", Role::Player).await).await;
    assert_eq!(older.next, newer.next);
    let (refused, dropped) = tokio::join!(older.act(drop_item(pistol, 0)), newer.act(drop_item(pistol, 0)));
    assert_eq!((refused.refusal(), dropped.refusal()), (Refusal::StaleSession, Refusal::Unspecified));

    let status = watcher.end().await;
    assert_eq!(status.code(), Code::Aborted);
    assert!(status.message().contains("logged in again"));
    assert!(
        matches!(watcher.events.last(), Some(event::Kind::SessionEnded(ended)) if ended.session == older.login.session)
    );
    assert_eq!(older.act(take(pistol, home())).await.refusal(), Refusal::StaleSession);
    assert_eq!(older.walk(home()).await.refusal(), Refusal::StaleSession);
    assert_eq!((yard.bag("ada").await.len(), yard.ground(home()).await.len()), (0, 1));
    yard.assert_items(1).await;
}

#[tokio::test]
async fn r06_of_twenty_takers_on_two_shards_one_gets_the_medkit() {
    let yard = Yard::new().await;
    let sides = yard.border().await;
    let mut crowd = Vec::new();
    for index in 0..20 {
        let (name, side) = (format!("player-{index}"), sides[index % 2]);
        let mut player = yard.join(&name).await;
        player.walk(side).await;
        // A take that finds nothing still brings the player's record to their own side.
        assert_eq!(player.act(take(0, side)).await.refusal(), Refusal::NoSuchItem);
        crowd.push((player.watch().await, player, name));
    }
    assert_eq!(
        yard.cluster.database.numbers("SELECT count(*) FROM players GROUP BY holder").await,
        [[10], [10]]
    );
    let medkit = yard.spawn(MEDKIT, sides[0]).await;
    join_all(crowd.iter_mut().map(|(watcher, ..)| watcher.until(|mirror| sees(mirror, medkit)))).await;

    let outcomes = join_all(crowd.iter_mut().map(|(_, player, _)| player.act(take(medkit, sides[0])))).await;
    let count = |refusal| outcomes.iter().filter(|outcome| outcome.refusal() == refusal).count();
    assert_eq!((count(Refusal::Unspecified), count(Refusal::NoSuchItem)), (1, 19));
    for ((watcher, _, name), outcome) in crowd.iter_mut().zip(&outcomes) {
        watcher.until(|mirror| !sees(mirror, medkit)).await;
        assert_eq!(yard.bag(name).await.len(), outcome.items.len());
    }
    yard.assert_items(1).await;
}

/// The simulator runs this with the full ten minutes.
#[tokio::test]
async fn r11_world_5_item_2_a_drop_survives_a_restart_and_expires_by_the_maps_clock() {
    let mut yard = Yard::with(NO_LIMITS, "settings.loot.despawn_dropped_seconds = 25").await;
    let mut ada = yard.join("ada").await;
    let item = yard.grant("ada", PISTOL, 1).await;
    let wear = v1::step::Kind::Change(v1::Change { item, quality: Some(37), ..Default::default() });
    yard.act("ada", transact([wear])).await;
    ada.act(drop_item(item, 0)).await;
    let before = yard.ground(home()).await;
    assert_eq!(before[0].item.as_ref().map(|found| (found.id, found.quality)), Some((item, 37)));

    yard.crash().await;
    assert_eq!(yard.ground(home()).await, before);
    assert!(yard.grant("ada", MEDKIT, 1).await > item, "an id was used again");

    eventually("the pistol to despawn", async || yard.ground(home()).await.is_empty().then_some(())).await;
    let now = yard.act("ada", Kind::SetStatus(Default::default())).await.time_ms;
    assert!(now > before[0].since_ms + 25_000, "it went early, at {now}");
    yard.assert_items(1).await;
}
