//! More than the cluster, or a client, can take.

use futures::{StreamExt, future::join_all, stream::FuturesUnordered};
use tonic::Code;
use worldkeep_client::v1::{self, event, tagged_result};
use worldkeep_cluster_tests::{Role, client, patiently};

use crate::yard::*;

async fn gateway_status(yard: &Yard) -> v1::GatewayStatus {
    let mut admin = yard.cluster.client("root", Role::Operator).await.admin();
    admin.get_status(v1::GetStatusRequest {}).await.unwrap().into_inner().gateways[0]
}

#[tokio::test]
async fn r22_one_of_fifty_watchers_stops_reading_and_only_that_one_is_resynchronised() {
    let mut yard = Yard::new().await;
    let (_gateway, elsewhere) = yard.second_gateway().await;
    let sides = yard.border().await;
    let mut watchers = Vec::new();
    for index in 0..50 {
        let address = if index % 2 == 0 { &yard.cluster.address } else { &elsewhere };
        let mut player =
            Player::log_in(&client(address, &format!("player-{index}"), Role::Player).await).await;
        player.walk(sides[0]).await;
        watchers.push(player.watch().await);
    }
    let (stalled, others) = watchers.split_first_mut().unwrap();

    // Spills of a megabyte each, until HTTP/2's window and then the gateway's limit are full.
    let mut last = 0;
    for side in sides.into_iter().cycle().take(20) {
        let area = Some(v1::clear_request::Area::Region(region(side)));
        yard.server.clear(v1::ClearRequest { map: String::new(), area }).await.unwrap();
        let v1::step::Kind::Spawn(mut heavy) = spawn(MEDKIT, side) else { unreachable!() };
        heavy.item.as_mut().unwrap().state = Some(vec![7; 1024]);
        last = yard.act("", transact(vec![v1::step::Kind::Spawn(heavy); 1000])).await.items[999];
        join_all(others.iter_mut().map(|watcher| watcher.until(|mirror| sees(mirror, last)))).await;
        others
            .iter_mut()
            .for_each(|watcher| watcher.events.retain(|event| matches!(event, event::Kind::Resync(_))));
        if gateway_status(&yard).await.resyncs > 0 {
            break;
        }
    }
    assert_eq!(gateway_status(&yard).await.resyncs, 1);
    assert!(others.iter().all(|watcher| watcher.events.is_empty()));

    stalled
        .until(|mirror| sees(mirror, last) && mirror.item_regions().len() == 9 && mirror.players().len() == 1)
        .await;
    assert_eq!(stalled.events.iter().filter(|event| matches!(event, event::Kind::Resync(_))).count(), 1);
    assert!(stalled.mirror.item_regions().eq(others[0].mirror.item_regions()));
}

#[tokio::test]
async fn with_the_database_away_a_flood_is_refused_at_once_and_the_rest_runs_when_it_is_back() {
    let yard = Yard::new().await;
    let mut ada = yard.join("ada").await;
    let persistence = yard.cluster.processes.last().unwrap();
    persistence.signal("STOP");

    let actions =
        (0..1000).map(|tag| v1::TaggedAction { tag, request: Some(ada.request(take(0, home()))) }).collect();
    let answers = ada
        .world
        .play(tokio_stream::once(v1::PlayRequest { actions, ..Default::default() }))
        .await
        .unwrap()
        .into_inner();
    let mut results = answers
        .flat_map(|answer| futures::stream::iter(answer.unwrap().results))
        .map(|result| (result.tag, result.result.unwrap()));
    for expected in 256..1000 {
        let (tag, result) = results.next().await.unwrap();
        assert!(
            tag == expected
                && matches!(result, tagged_result::Result::Failure(failure) if failure.code == Code::ResourceExhausted as u32)
        );
    }
    persistence.signal("CONT");
    let ran: Vec<_> = results
        .map(|(tag, result)| (tag, matches!(result, tagged_result::Result::Response(_))))
        .collect()
        .await;
    assert_eq!(ran, (0..256).map(|tag| (tag, true)).collect::<Vec<_>>());
    assert_eq!(gateway_status(&yard).await.overloads, 1000 - 256);
}

#[tokio::test]
async fn calls_beyond_what_a_gateway_holds_are_shed() {
    let yard = Yard::new().await;
    yard.cluster.processes.last().unwrap().signal("STOP");
    let mut calls = FuturesUnordered::new();
    for connection in 0..9 {
        let world = yard.cluster.client("server", Role::GameServer).await.world();
        for call in 0..1000 {
            let (mut world, player) = (world.clone(), format!("player-{connection}-{call}"));
            calls.push(
                async move { world.get_player(v1::GetPlayerRequest { player }).await.unwrap_err().code() },
            );
        }
    }
    assert_eq!(patiently("a refusal", calls.next()).await, Some(Code::ResourceExhausted));
}
