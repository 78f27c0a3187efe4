//! Two gateways and two shards, while parts of them fail.

use std::time::Duration;

use worldkeep_client::v1::{self, Page, event};
use worldkeep_cluster_tests::{Proxy, Role, client, eventually};

use crate::{base::*, yard::*};

/// Restarts the first shard with a proxy between it and persistence. Returns that, and the side of the
/// border that the shard holds and the other.
async fn put_shard_behind_proxy(yard: &mut Yard) -> (Proxy, [v1::Vector; 2]) {
    let command = &mut yard.cluster.commands[1];
    let persistence = command.iter().position(|word| word == "--persistence").unwrap() + 1;
    let proxy = Proxy::to(&command[persistence]).await;
    command[persistence] = proxy.address.clone();
    yard.cluster.processes[1].signal("TERM");
    eventually("the shard to leave", async || (!yard.cluster.processes[1].is_running()).then_some(())).await;
    yard.cluster.restart(1).await;
    yard.wait_for_both_shards().await;
    let mut sides = yard.border().await;
    let address = yard.cluster.processes[1].ready().await;
    let index = region(sides[0]).x * 64 + region(sides[0]).z;
    let sql = format!(
        "SELECT 1::bigint FROM regions JOIN leases ON holder = leases.id WHERE region = {index} AND address = '{address}'"
    );
    if yard.cluster.database.numbers(&sql).await.is_empty() {
        sides.reverse();
    }
    (proxy, sides)
}

#[tokio::test]
async fn r01_whenever_a_shard_dies_in_a_move_the_retry_on_another_gateway_leaves_one_rifle() {
    let mut yard = Yard::new().await;
    let (_gateway, elsewhere) = yard.second_gateway().await;
    for moment in ["before the commit", "after it", "after the reply"] {
        let (link, [here, across]) = put_shard_behind_proxy(&mut yard).await;
        let chest = yard.build(CRATE, here).await;
        let mut ada = yard.join("ada").await;
        ada.walk(across).await;
        ada.apply(chest, OPEN).await;
        let rifle = yard.stock(&mut ada, chest, PISTOL, 1).await[0];
        let request = ada.request_at(chest, put(rifle, Page::Hands));
        match moment {
            "before the commit" => link.stall(),
            "after it" => link.hold_replies(),
            _ => {}
        }
        let first = tokio::time::timeout(
            Duration::from_millis(if moment == "after the reply" { 60_000 } else { 400 }),
            ada.send(request.clone()),
        )
        .await;
        assert_eq!(first.is_ok(), moment == "after the reply");
        yard.cluster.processes[1].kill().await;
        link.cut();

        ada.world = client(&elsewhere, "ada", Role::Player).await.world();
        let outcome =
            eventually("the retry", async || ada.send(request.clone()).await.ok()).await.outcome.unwrap();
        assert_eq!(outcome.items, [rifle], "{moment}");
        assert_eq!(
            (yard.stored(chest).await, yard.bag("ada").await.contains(&(rifle, 1))),
            (Vec::new(), true)
        );

        let direct = yard.cluster.commands[2].clone();
        yard.cluster.commands[1] = direct;
        yard.cluster.restart(1).await;
        yard.wait_for_both_shards().await;
    }
    yard.assert_items(3).await;
}

#[tokio::test]
async fn r04_a_former_holders_delayed_write_is_refused_and_nothing_returns_to_the_bag() {
    let mut yard = Yard::new().await;
    let (_gateway, elsewhere) = yard.second_gateway().await;
    let (link, [here, across]) = put_shard_behind_proxy(&mut yard).await;
    let chest = yard.build(CRATE, here).await;
    let mut ada = yard.join("ada").await;
    ada.walk(here).await;
    ada.apply(chest, OPEN).await;
    let mut stored = yard.stock(&mut ada, chest, MEDKIT, 2).await;
    let late = yard.act("ada", transact(vec![grant(MEDKIT, 1); 2])).await.items;

    // The delayed batch has the first of them in the chest, and the second still in the bag.
    link.stall();
    let request = ada.request_at(chest, put(late[0], Page::Container));
    eventually("the other shard to take over", async || ada.send(request.clone()).await.ok()).await;
    ada.world = client(&elsewhere, "ada", Role::Player).await.world();
    ada.walk(across).await;
    assert_eq!(ada.act_at(chest, put(late[1], Page::Container)).await, DONE);

    link.mend();
    eventually("the refusal", async || {
        yard.cluster.processes[1].stderr().contains("it was revoked").then_some(())
    })
    .await;
    yard.wait_for_both_shards().await;
    yard.crash().await;
    stored.extend(late);
    assert_eq!((yard.stored(chest).await, yard.bag("ada").await), (stored, Vec::new()));
    yard.assert_items(4).await;
}

#[tokio::test]
async fn r21_a_client_whose_link_was_cut_silently_catches_up_on_either_gateway() {
    let mut yard = Yard::new().await;
    let sides = yard.border().await;
    let (_gateway, elsewhere) = yard.second_gateway().await;
    let mut ada = yard.join("ada").await;
    ada.walk(sides[0]).await;
    let mut mirror = ada.watch().await.mirror;

    for way_back in ["the same gateway", "the other", "one that has forgotten everything"] {
        let proxy = Proxy::to(&yard.cluster.address).await;
        let mut world = client(&proxy.address, "ada", Role::Player).await.world();
        mirror.suspend();
        let mut lost = Watcher::open(
            &mut world,
            v1::WatchRequest { cursor: Some(mirror.cursor()), ..ada.interest() },
            mirror,
        )
        .await;
        lost.until(|mirror| mirror.item_regions().len() == 9 && mirror.entity_regions().len() == 25).await;
        proxy.stall();
        for step in 0..16 {
            let side = sides[step % 2];
            let item = yard.spawn(MEDKIT, side).await;
            yard.act("ada", if step % 4 == 0 { take(item, side) } else { transact([spawn(NAILS, side)]) })
                .await;
            yard.build(LAMP, side).await;
        }
        yard.grant("ada", NAILS, 5).await;
        let last = yard.spawn(PISTOL, sides[1]).await;
        if way_back == "one that has forgotten everything" {
            yard.cluster.restart(0).await;
        }

        let address = if way_back == "the other" { &elsewhere } else { &yard.cluster.address };
        ada.world = client(address, "ada", Role::Player).await.world();
        mirror = lost.mirror.clone();
        mirror.suspend();
        let request = v1::WatchRequest { cursor: Some(mirror.cursor()), ..ada.interest() };
        let mut back = Watcher::open(&mut ada.world, request, mirror).await;
        back.until(|mirror| {
            mirror.item_regions().len() == 9 && mirror.entity_regions().len() == 25 && sees(mirror, last)
        })
        .await;
        let fresh = ada.watch().await.mirror;
        assert!(
            back.mirror.item_regions().eq(fresh.item_regions())
                && back.mirror.entity_regions().eq(fresh.entity_regions()),
            "{way_back}"
        );
        assert_eq!(back.mirror.player("ada"), fresh.player("ada"));
        assert_eq!(
            back.events.iter().filter(|event| matches!(event, event::Kind::RegionResumed(_))).count(),
            9 + 25 - 4
        );
        mirror = back.mirror;
    }
}

#[tokio::test]
async fn an_action_that_is_sent_while_its_shard_is_dead_completes_once_on_the_other() {
    let mut yard = Yard::new().await;
    let sides = yard.border().await;
    let mut ada = yard.join("ada").await;
    ada.walk(sides[0]).await;
    let items = [yard.spawn(MEDKIT, sides[0]).await, yard.spawn(MEDKIT, sides[1]).await];
    let mut watcher = ada.watch().await;
    yard.cluster.processes[1].kill().await;
    for (item, side) in items.into_iter().zip(sides) {
        let request = ada.request(take(item, side));
        assert_eq!(
            eventually("the take", async || ada.send(request.clone()).await.ok())
                .await
                .outcome
                .unwrap()
                .items,
            [item]
        );
    }
    watcher
        .until(|mirror| {
            contents(mirror.player("ada").unwrap()).len() == 2
                && !items.iter().any(|&item| sees(mirror, item))
        })
        .await;
    yard.assert_items(2).await;
}
