//! What streams send, and what they leave out.

use worldkeep_client::{
    Mirror,
    v1::{self, action::Kind, event},
};
use worldkeep_cluster_tests::{Role, client};

use crate::yard::*;

fn snapshots(events: &[event::Kind]) -> Vec<v1::Region> {
    let region = |event: &event::Kind| match event {
        event::Kind::RegionSnapshot(piece) if piece.piece == 0 => {
            piece.at.filter(|at| at.layer() == v1::Layer::Unspecified)?.region
        }
        _ => None,
    };
    events.iter().filter_map(region).collect()
}

#[tokio::test]
async fn world_2_world_4_nine_regions_come_once_nearest_first_and_again_only_after_leaving() {
    let yard = Yard::new().await;
    let mut ada = yard.join("ada").await;
    let mut watcher = ada.watch().await;
    assert_eq!(snapshots(&watcher.events).len(), 9);

    let (near, far) = (point(250.0, 64.0), point(260.0, 64.0));
    let unseen = yard.spawn(MEDKIT, far).await;
    let seen = yard.spawn(MEDKIT, near).await;
    watcher.until(|mirror| sees(mirror, seen)).await;
    assert!(!sees(&watcher.mirror, unseen));

    watcher.events.clear();
    ada.walk(point(130.0, 64.0)).await;
    watcher.until(|mirror| sees(mirror, unseen) && mirror.item_regions().len() == 9).await;
    assert_eq!(snapshots(&watcher.events).iter().map(|region| region.x).collect::<Vec<_>>(), [34; 3]);

    watcher.events.clear();
    ada.walk(home()).await;
    watcher.until(|mirror| !sees(mirror, unseen) && mirror.item_regions().len() == 9).await;
    assert_eq!(snapshots(&watcher.events).iter().map(|region| region.x).collect::<Vec<_>>(), [31; 3]);
    assert_eq!(snapshots(&ada.watch().await.events)[0], region(home()));
}

#[tokio::test]
async fn a_resumed_stream_sends_only_the_regions_that_changed_even_on_another_gateway() {
    let yard = Yard::new().await;
    let (_gateway, elsewhere) = yard.second_gateway().await;
    let mut ada = yard.join("ada").await;
    let mut mirror = ada.watch().await.mirror;
    mirror.suspend();
    let pile = yard.act("", transact(vec![spawn(MEDKIT, home()); 600])).await.items;

    let request = v1::WatchRequest { cursor: Some(mirror.cursor()), ..ada.interest() };
    let mut watcher =
        Watcher::open(&mut client(&elsewhere, "ada", Role::Player).await.world(), request, mirror).await;
    watcher.until(|mirror| mirror.item_regions().len() == 9).await;
    assert_eq!(snapshots(&watcher.events), [region(home())]);
    assert!(pile.iter().all(|&item| sees(&watcher.mirror, item)));

    // The game server is on the first gateway, and the player now on the second.
    let nails = yard.grant("ada", NAILS, 5).await;
    watcher.until(|mirror| contents(mirror.player("ada").unwrap()) == [(nails, 5)]).await;
}

#[tokio::test]
async fn a_followers_copy_of_a_player_stays_equal_to_the_database() {
    let mut yard = Yard::new().await;
    let mut ada = yard.join("ada").await;
    let mut watcher = ada.watch().await;
    let (daypack, nails) = (yard.grant("ada", DAYPACK, 1).await, yard.grant("ada", NAILS, 30).await);
    let to = Some(v1::Destination { page: v1::Page::Backpack.into(), cell: None });
    let part = ada.act(Kind::Move(v1::MoveItem { item: nails, amount: 10, to })).await.items[0];
    let steps = [
        Kind::Merge(v1::Merge { item: part, onto: nails }),
        Kind::TakeOff(v1::TakeOff { garment: v1::Garment::Backpack.into() }),
        Kind::Wear(v1::Wear { item: daypack }),
        Kind::SetStatus(v1::SetStatus { group: Some(7), ..Default::default() }),
        Kind::Die(v1::Die { pvp: true }),
        Kind::Respawn(v1::Respawn { pose: pose(point(-500.0, 0.0)) }),
    ];
    for step in steps {
        let outcome = yard.act("ada", step.clone()).await;
        assert_eq!(outcome.refusal(), v1::Refusal::Unspecified, "{step:?}");
        watcher.until(|mirror| mirror.player("ada").unwrap().version == outcome.player_version).await;
        let stored = yard
            .server
            .get_player(v1::GetPlayerRequest { player: "ada".into() })
            .await
            .unwrap()
            .into_inner()
            .player
            .unwrap();
        let copy = watcher.mirror.player("ada").unwrap();
        assert_eq!(
            (contents(copy), &copy.pages, copy.status, copy.pose),
            (contents(&stored), &stored.pages, stored.status, stored.pose)
        );
    }
    watcher.until(|mirror| mirror.item_region(1, region(point(-500.0, 0.0))).is_some()).await;
    assert_eq!(
        watcher.events.iter().filter(|event| matches!(event, event::Kind::PlayerSnapshot(_))).count(),
        1
    );
}

#[tokio::test]
async fn a_game_server_gets_each_event_once_however_many_of_its_players_are_near() {
    let mut yard = Yard::new().await;
    for name in ["ada", "bo"] {
        yard.join(name).await;
    }
    let players = ["ada", "bo"].map(|name| v1::Follow { player: name.into(), ..Default::default() }).to_vec();
    let request = v1::WatchRequest {
        players,
        regions: vec![region(home()), v1::Region { x: 0, z: 0 }],
        ..Default::default()
    };
    let mut watcher = Watcher::open(&mut yard.server, request, Mirror::new()).await;
    watcher
        .until(|mirror| {
            mirror.item_regions().len() == 10
                && mirror.entity_regions().len() == 26
                && mirror.players().len() == 2
        })
        .await;
    for at in [home(), point(-4090.0, -4090.0)] {
        let item = yard.spawn(MEDKIT, at).await;
        watcher.until(|mirror| sees(mirror, item)).await;
    }
    assert_eq!(watcher.events.len(), 10 + 26 + 2 + 2);
}

#[tokio::test]
async fn a_stream_goes_on_without_a_gap_when_its_shards_are_killed() {
    let mut yard = Yard::new().await;
    let mut ada = yard.join("ada").await;
    let mut watcher = ada.watch().await;
    for shard in [1, 2] {
        let medkit = yard.spawn(MEDKIT, home()).await;
        yard.cluster.restart(shard).await;
        assert_eq!(ada.act(take(medkit, home())).await.items, [medkit]);
        watcher
            .until(|mirror| {
                contents(mirror.player("ada").unwrap()).contains(&(medkit, 1)) && !sees(mirror, medkit)
            })
            .await;
    }
    yard.assert_items(2).await;
}
