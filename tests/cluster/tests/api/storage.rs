//! Containers across gateways, shards and crashes.

use futures::future::join_all;
use worldkeep_client::v1::{self, CloseReason, Page, Refusal, action::Kind, entity, event, r#use::Verb};
use worldkeep_cluster_tests::{Proxy, Role, client, eventually};

use crate::{base::*, yard::*};

#[tokio::test]
async fn r01_a_crash_at_any_moment_of_a_move_leaves_one_rifle() {
    let mut yard = Yard::new().await;
    let chest = yard.build(CRATE, nearby()).await;
    let mut ada = yard.join("ada").await;
    ada.apply(chest, OPEN).await;
    let rifles = yard.stock(&mut ada, chest, MEDKIT, 3).await;
    let proxy = Proxy::to(&yard.cluster.address).await;

    for (moment, rifle) in ["before the commit", "after it", "after the reply"].into_iter().zip(rifles) {
        proxy.mend();
        let mut ada = Player::log_in(&client(&proxy.address, "ada", Role::Player).await).await;
        assert_eq!(ada.apply(chest, OPEN).await, DONE);
        let request = ada.request_at(chest, put(rifle, Page::Hands));
        match moment {
            "before the commit" => {
                yard.cluster.processes.last().unwrap().signal("STOP");
                let unanswered =
                    tokio::time::timeout(std::time::Duration::from_millis(300), ada.send(request)).await;
                assert!(unanswered.is_err(), "it was answered with no database");
            }
            "after it" => {
                proxy.hold_replies();
                let committed = eventually("the move", async || {
                    (!yard.stored(chest).await.contains(&rifle)).then_some(())
                });
                tokio::select! { () = committed => {}, reply = ada.send(request) => panic!("{reply:?}") }
            }
            _ => assert_eq!(ada.send(request).await.unwrap().outcome.unwrap().items, [rifle]),
        }
        yard.crash().await;
        let places = (yard.stored(chest).await.contains(&rifle), yard.bag("ada").await.contains(&(rifle, 1)));
        assert_eq!(places, (moment == "before the commit", moment != "before the commit"), "{moment}");
    }
    yard.assert_items(3).await;
}

#[tokio::test]
async fn r06_of_twenty_on_two_shards_one_gets_the_medkit_from_a_crate() {
    let yard = Yard::new().await;
    let sides = yard.border().await;
    let chest = yard.build(CRATE, sides[0]).await;
    let mut crowd = Vec::new();
    for index in 0..20 {
        let mut player = yard.join(&format!("player-{index}")).await;
        player.walk(sides[index % 2]).await;
        player.act(take(0, sides[index % 2])).await;
        crowd.push(player);
    }
    crowd[0].apply(chest, OPEN).await;
    let medkit = yard.stock(&mut crowd[0], chest, MEDKIT, 1).await[0];
    crowd[0].act(Kind::Close(v1::Close {})).await;

    let grab = async |player: &mut Player| {
        (player.apply(chest, OPEN).await, player.act_at(chest, put(medkit, Page::Hands)).await)
    };
    let outcomes = join_all(crowd.iter_mut().map(grab)).await;
    let count = |pair| outcomes.iter().filter(|outcome| **outcome == pair).count();
    assert_eq!((count((DONE, DONE)), count((Refusal::Busy, Refusal::NotOpen))), (1, 19));
    assert_eq!(yard.stored(chest).await, [0; 0]);
    yard.assert_items(1).await;
}

#[tokio::test]
async fn r07_a_crate_that_is_destroyed_while_open_closes_and_its_five_items_remain() {
    let yard = Yard::new().await;
    let chest = yard.build(CRATE, nearby()).await;
    let mut ada = yard.join("ada").await;
    let mut watcher = ada.watch().await;
    ada.apply(chest, OPEN).await;
    let items = yard.stock(&mut ada, chest, MEDKIT, 5).await;

    let (taken, _) = tokio::join!(
        ada.act_at(chest, put(items[0], Page::Hands)),
        yard.act("", using(chest, Verb::Damage(1000)))
    );
    assert_eq!(closed(&mut watcher).await, CloseReason::Destroyed);
    assert_ne!(ada.act_at(chest, put(items[1], Page::Hands)).await, DONE);
    let carried = usize::from(taken == DONE);
    assert_eq!((yard.bag("ada").await.len(), yard.ground(home()).await.len()), (carried, 5 - carried));
    watcher.until(|mirror| entity(mirror, chest.id).is_none()).await;
    yard.assert_items(5).await;
}

#[tokio::test]
async fn r09_a_damaged_crate_is_set_aside_and_reported_once_and_its_region_loads() {
    let mut yard = Yard::new().await;
    let (damaged, sound) = (yard.build(CRATE, nearby()).await, yard.build(CRATE, point(62.0, 64.0)).await);
    let mut ada = yard.join("ada").await;
    ada.apply(damaged, OPEN).await;
    yard.stock(&mut ada, damaged, MEDKIT, 2).await;
    ada.apply(sound, OPEN).await;

    // Persistence dies in the middle of a run of writes.
    let persistence = yard.cluster.processes.len() - 1;
    let items = yard.act("ada", transact(vec![grant(MEDKIT, 1); 12])).await.items;
    let storing = async {
        for &item in &items {
            assert_eq!(ada.act_at(sound, put(item, Page::Container)).await, DONE);
        }
    };
    tokio::join!(storing, yard.cluster.restart(persistence));
    yard.assert_items(14).await;

    yard.cluster.kill().await;
    let sql = format!(
        "UPDATE entities SET storage = set_byte(storage, 12, get_byte(storage, 12) # 1) WHERE id = {}",
        damaged.id
    );
    assert_eq!(yard.cluster.database.execute(&sql).await, 1);
    yard.cluster.start().await;
    yard.server = yard.cluster.client("server", Role::GameServer).await.world();
    assert_eq!((yard.stored(damaged).await, yard.stored(sound).await), (Vec::new(), items));
    let reports = |yard: &Yard| {
        let logs: String = yard.cluster.processes.iter().map(|process| process.stderr()).collect();
        logs.matches(&format!("entity {}", damaged.id)).count()
    };
    assert_eq!(reports(&yard), 1);

    yard.crash().await;
    let mut ada = yard.join("ada").await;
    assert_eq!(ada.apply(damaged, OPEN).await, DONE);
    yard.stock(&mut ada, damaged, MEDKIT, 1).await;
    assert_eq!(reports(&yard), 0);
    assert_eq!(yard.cluster.database.numbers("SELECT entity FROM set_aside").await, [[damaged.id as i64]]);
    let audit = yard.cluster.run(&["audit", "--json"]).await.success().json();
    assert_eq!((&audit["items"], &audit["set_aside"]), (&13.into(), &2.into()));
}

#[tokio::test]
async fn r12_store_8_a_crate_is_free_at_once_when_its_opener_dies_leaves_or_opens_another() {
    let yard = Yard::new().await;
    let [west, east] = yard.border().await;
    let (chest, other) = (yard.build(CRATE, west).await, yard.build(CRATE, east).await);
    let (_gateway, elsewhere) = yard.second_gateway().await;
    let mut server = client(&elsewhere, "server", Role::GameServer).await.world();
    let (mut ada, mut bo) = (yard.join("ada").await, yard.join("bo").await);
    bo.walk(west).await;
    ada.walk(east).await;
    let mut watcher = ada.watch().await;

    for way in ["walks off", "opens another", "dies"] {
        ada.walk(east).await;
        assert_eq!(
            (ada.apply(chest, OPEN).await, bo.apply(chest, OPEN).await),
            (DONE, Refusal::Busy),
            "{way}"
        );
        match way {
            "walks off" => drop(ada.walk(point(east.x + 30.0, east.z)).await),
            "opens another" => assert_eq!(ada.apply(other, OPEN).await, DONE),
            // On the other shard, and through another gateway.
            _ => drop(
                server
                    .act(v1::ActRequest {
                        player: "ada".into(),
                        action: action(Kind::Die(Default::default())),
                        ..Default::default()
                    })
                    .await
                    .unwrap(),
            ),
        }
        assert_eq!(bo.apply(chest, OPEN).await, DONE, "{way}");
        bo.act(Kind::Close(v1::Close {})).await;
    }
    let reasons = |events: &[event::Kind]| -> Vec<CloseReason> {
        events
            .iter()
            .filter_map(|event| {
                if let event::Kind::ContainerClosed(closed) = event { Some(closed.reason()) } else { None }
            })
            .collect()
    };
    while reasons(&watcher.events).len() < 4 {
        watcher.read().await.unwrap();
    }
    assert_eq!(
        reasons(&watcher.events),
        [CloseReason::OutOfRange, CloseReason::Released, CloseReason::Released, CloseReason::Released]
    );
}

#[tokio::test]
async fn r12_store_8_a_crate_is_free_soon_when_its_opener_goes_silent_disconnects_or_loses_their_gateway() {
    let yard = Yard::new().await;
    let chest = yard.build(CRATE, nearby()).await;
    let (mut gateway, elsewhere) = yard.second_gateway().await;
    let proxy = Proxy::to(&elsewhere).await;
    let mut bo = yard.join("bo").await;

    for way in ["goes silent", "disconnects", "loses their gateway"] {
        proxy.mend();
        let mut ada = Player::log_in(&client(&proxy.address, "ada", Role::Player).await).await;
        let _watcher = ada.watch().await;
        let opened = ada.act(using(chest, OPEN)).await;
        assert_eq!((opened.refusal(), bo.apply(chest, OPEN).await), (DONE, Refusal::Busy), "{way}");
        match way {
            "goes silent" => proxy.stall(),
            "disconnects" => proxy.cut(),
            _ => gateway.kill().await,
        }
        let mut last_refused = opened.time_ms;
        eventually("the crate to open", async || {
            let outcome = bo.act(using(chest, OPEN)).await;
            if outcome.refusal() == Refusal::Busy {
                last_refused = outcome.time_ms;
            }
            (outcome.refusal() == DONE).then_some(())
        })
        .await;
        // Far below the half minute in which a dead connection is noticed.
        assert!(last_refused < opened.time_ms + 10_000, "{way}");
        bo.act(Kind::Close(v1::Close {})).await;
    }
}

#[tokio::test]
async fn a_crate_stays_open_and_theirs_for_as_long_as_a_player_is_heard_from() {
    let yard = Yard::new().await;
    let chest = yard.build(CRATE, nearby()).await;
    let (mut ada, mut bo) = (yard.join("ada").await, yard.join("bo").await);
    let opened = ada.act(using(chest, OPEN)).await.time_ms;
    eventually("two lock periods", async || {
        ada.walk(home()).await;
        let outcome = bo.act(using(chest, OPEN)).await;
        assert_eq!(outcome.refusal(), Refusal::Busy);
        (outcome.time_ms > opened + 6000).then_some(())
    })
    .await;
}

#[tokio::test]
async fn r13_a_spill_of_two_thousand_despawns_among_three_thousand_regions_and_none_goes_early() {
    let mut yard = Yard::new().await;
    let vaults = join_all((0..10).map(|_| yard.build(VAULT, nearby()))).await;
    let scatter = |index: u32| {
        let at = point((index / 60) as f32 * 128.0 - 4000.0, (index % 60) as f32 * 128.0 - 4000.0);
        v1::TaggedAction {
            tag: 0,
            request: Some(v1::ActRequest {
                action: action(transact([spawn(MEDKIT, at)])),
                ..Default::default()
            }),
        }
    };
    let scattering = (0..30).map(async |part| {
        let batch = v1::PlayRequest {
            actions: (part * 100..part * 100 + 100).map(scatter).collect(),
            ..Default::default()
        };
        let mut world = yard.cluster.client(&format!("server-{part}"), Role::GameServer).await.world();
        let mut answers = world.play(tokio_stream::once(batch)).await.unwrap().into_inner();
        while answers.message().await.unwrap().is_some() {}
    });
    join_all(scattering).await;
    join_all(vaults.into_iter().map(|vault| yard.act("", using(vault, Verb::Destroy(v1::Destroy {}))))).await;
    let ground = "SELECT count(*), count(DISTINCT region), coalesce(max(since_ms), 0) FROM ground_items";
    let [5000, 3000, spilled] = yard.cluster.database.numbers(ground).await[0][..] else {
        panic!("the spill is not whole")
    };

    yard.import("yard", "settings.loot.despawn_dropped_seconds = 4").await;
    eventually("all to despawn", async || {
        (yard.cluster.database.numbers(ground).await[0][0] == 0).then_some(())
    })
    .await;
    let sql =
        format!("SELECT time_ms FROM regions WHERE region = {}", region(home()).x * 64 + region(home()).z);
    assert!(yard.cluster.database.numbers(&sql).await[0][0] > spilled + 4000);
    yard.crash().await;
    yard.assert_items(0).await;
}

#[tokio::test]
async fn r19_four_hundred_items_keep_their_cells_and_one_more_stays_with_the_player() {
    let mut yard = Yard::new().await;
    let mut ada = yard.join("ada").await;
    let item = yard.grant("ada", LOCKER, 1).await;
    let locker = target(
        ada.act(Kind::Place(v1::Place { item, transform: transform(nearby()), vehicle: None })).await,
        nearby(),
    );
    assert_eq!(yard.join("bo").await.apply(locker, OPEN).await, Refusal::NoAccess);
    ada.apply(locker, OPEN).await;
    yard.stock(&mut ada, locker, MEDKIT, 400).await;
    let extra = yard.grant("ada", MEDKIT, 1).await;
    assert_eq!(ada.act_at(locker, put(extra, Page::Container)).await, Refusal::NoSpace);
    let before = yard.inspect(locker).await;
    assert!(
        before.packed_state.is_empty() && before.packing_error.contains("400"),
        "{}",
        before.packing_error
    );

    yard.crash().await;
    assert_eq!(yard.inspect(locker).await.contents.unwrap().items, before.contents.unwrap().items);
    assert_eq!(yard.bag("ada").await, [(extra, 1)]);
    yard.assert_items(401).await;
}

#[tokio::test]
async fn world_3_store_9_onlookers_two_regions_away_see_a_display_but_never_contents() {
    let yard = Yard::new().await;
    let (chest, plaque) = (yard.build(CRATE, nearby()).await, yard.build(PLAQUE, point(62.0, 64.0)).await);
    let (mut ada, mut near, mut far) =
        (yard.join("ada").await, yard.join("near").await, yard.join("far").await);
    near.walk(point(380.0, 64.0)).await;
    far.walk(point(390.0, 64.0)).await;
    let (mut own, mut onlooker) = (ada.watch().await, near.watch().await);
    assert!(
        entity(&onlooker.mirror, chest.id).is_some() && entity(&far.watch().await.mirror, chest.id).is_none()
    );
    onlooker.events.clear();

    ada.apply(chest, OPEN).await;
    let hidden = yard.stock(&mut ada, chest, MEDKIT, 2).await;
    own.until(|mirror| mirror.container("ada").is_some_and(|container| ids(container) == hidden)).await;
    assert_eq!(yard.inspect(chest).await.packed_state.len(), 17 + 2 * 8);
    let skin = Some(v1::Skin { id: 7, ..Default::default() });
    yard.act(
        "ada",
        Kind::SetSkins(v1::SetSkins { skins: vec![v1::AssetSkin { asset: NAILS, skin: skin.clone() }] }),
    )
    .await;
    ada.apply(plaque, OPEN).await;
    yard.stock(&mut ada, plaque, NAILS, 1).await;
    assert_eq!(ada.apply(plaque, Verb::RotateDisplay(21)).await, DONE);

    let shown = |mirror: &worldkeep_client::Mirror| match entity(mirror, plaque.id)?.kind.clone()? {
        entity::Kind::Storage(storage) => storage
            .display
            .map(|display| (display.item.map(|item| item.asset), display.skin, display.rotation)),
        _ => None,
    };
    onlooker.until(|mirror| shown(mirror) == Some((Some(NAILS), skin.clone(), 21))).await;
    assert_eq!(onlooker.events.len(), 2, "{:#?}", onlooker.events);
}

#[tokio::test]
async fn store_4_a_door_on_the_next_shard_blocks_sight_until_it_is_opened() {
    let yard = Yard::new().await;
    let [west, east] = yard.border().await;
    let (chest, door) = (yard.build(CRATE, west).await, yard.build(DOOR, east).await);
    let mut ada = yard.join("ada").await;
    ada.walk(point(east.x + 2.0, east.z)).await;
    eventually("the door to block", async || {
        (ada.apply(chest, OPEN).await == Refusal::NoLineOfSight).then_some(())
    })
    .await;
    assert_eq!(ada.apply(door, Verb::SetDoorOpen(true)).await, DONE);
    eventually("the door to be seen open", async || (ada.apply(chest, OPEN).await == DONE).then_some(()))
        .await;
}

#[tokio::test]
async fn a_maps_buildables_are_placed_once() {
    let layout =
        "layout.buildables = [{ item = \"crate\", at = [66, 64] }, { item = \"lamp\", at = [70, 64] }]";
    let mut yard = Yard::with(NO_LIMITS, layout).await;
    let look = async |yard: &Yard| {
        let request = v1::LookRequest { position: Some(home()), ..Default::default() };
        yard.server.clone().look(request).await.unwrap().into_inner().entities
    };
    let first = look(&yard).await;
    assert_eq!(first.iter().map(|nearby| &nearby.name).collect::<Vec<_>>(), ["crate", "lamp"]);
    let chest = v1::Target { region: first[0].region, id: first[0].entity.as_ref().unwrap().id };
    yard.act("", using(chest, Verb::Destroy(v1::Destroy {}))).await;
    yard.import("yard", layout).await;
    yard.crash().await;
    assert_eq!(look(&yard).await, first[1..]);
}
