//! Numbers, keys, transactions, limits and clearing.

use tokio_stream::StreamExt;
use tonic::Code;
use worldkeep_client::v1::{self, Refusal, action::Kind, clear_request::Area, tagged_result};

use crate::yard::*;

#[tokio::test]
async fn only_the_next_number_runs_and_a_refusal_is_remembered_too() {
    let yard = Yard::new().await;
    let mut ada = yard.join("ada").await;
    let medkit = yard.spawn(MEDKIT, point(100.0, 64.0)).await;
    let (first, second) = (ada.request(take(medkit, home())), ada.request(take(medkit, home())));

    assert_eq!(ada.send(second.clone()).await.unwrap_err().code(), Code::Aborted);
    let too_far = ada.send(first.clone()).await.unwrap().outcome;
    assert_eq!(too_far.as_ref().unwrap().refusal(), Refusal::TooFar);
    ada.walk(point(99.0, 64.0)).await;
    assert_eq!(ada.send(first.clone()).await.unwrap().outcome, too_far);
    assert_eq!(ada.send(second).await.unwrap().outcome.unwrap().items, [medkit]);

    for _ in 0..32 {
        ada.act(take(0, home())).await;
    }
    assert_eq!(ada.send(first).await.unwrap().outcome.unwrap().refusal(), Refusal::SequenceTooOld);
    assert_eq!(yard.join("ada").await.next, ada.next);
}

#[tokio::test]
async fn a_batch_that_crosses_shards_at_every_step_runs_in_order() {
    let yard = Yard::new().await;
    let sides = yard.border().await;
    let mut ada = yard.join("ada").await;
    let medkit = yard.grant("ada", MEDKIT, 1).await;
    // Each drop is on one side and each take from there, so the record must move ten times.
    let steps = (0..10).flat_map(|round| {
        [(drop_item(medkit, 0), sides[round % 2]), (take(medkit, sides[round % 2]), sides[0])]
    });
    let tagged = |(tag, (kind, at))| v1::TaggedAction {
        tag,
        request: Some(v1::ActRequest { pose: pose(at), ..ada.request(kind) }),
    };
    let mut actions: Vec<_> = (1..).zip(steps).map(tagged).collect();
    actions.insert(5, v1::TaggedAction { tag: 0, request: None });

    let batch = v1::PlayRequest { actions, ..Default::default() };
    let answers = ada.world.play(tokio_stream::once(batch)).await.unwrap().into_inner();
    let answers: Vec<_> = answers.map(|answer| answer.unwrap().results).collect().await;
    let results: Vec<_> =
        answers.concat().into_iter().map(|result| (result.tag, result.result.unwrap())).collect();
    assert!(
        matches!(&results[0], (0, tagged_result::Result::Failure(failure)) if failure.code == Code::InvalidArgument as u32)
    );
    assert_eq!(results.len(), 21);
    for (expected, (tag, result)) in (1..).zip(&results[1..]) {
        let tagged_result::Result::Response(response) = result else { panic!("{result:?}") };
        assert_eq!((*tag, &response.outcome.as_ref().unwrap().items), (expected, &vec![medkit]));
    }
    assert!(
        yard.cluster.database.numbers("SELECT epoch FROM players WHERE player = 'ada'").await[0][0] >= 10
    );
    yard.assert_items(1).await;
}

#[tokio::test]
async fn crafting_is_all_or_nothing_and_a_key_grants_once() {
    let mut yard = Yard::new().await;
    yard.join("ada").await;
    let nails = yard.grant("ada", NAILS, 30).await;
    let consume = |amount| v1::step::Kind::Consume(v1::Consume { item: nails, amount });

    let refused = yard.act("ada", transact([consume(20), grant(PISTOL, 1), consume(20)])).await;
    assert_eq!(refused.refusal(), Refusal::BadAmount);
    assert_eq!(yard.bag("ada").await, [(nails, 30)]);

    let Kind::Transact(craft) = transact([consume(10), grant(PISTOL, 1)]) else { unreachable!() };
    let keyed = Kind::Transact(v1::Transact { key: "order-'7'".into(), ..craft });
    let (first, second) = tokio::join!(yard.act("ada", keyed.clone()), yard.act("ada", keyed.clone()));
    assert_eq!(first, second);
    yard.crash().await;
    assert_eq!(yard.act("ada", keyed).await, first);
    // Each shard has its own block of ids, so a later item may have a lower one.
    let mut expected = [(nails, 20), (first.items[0], 1)];
    expected.sort_unstable();
    assert_eq!(yard.bag("ada").await, expected);
    yard.assert_items(2).await;
}

#[tokio::test]
async fn a_game_servers_spawns_are_numbered_like_a_players_actions() {
    let mut yard = Yard::new().await;
    let sequence =
        yard.server.get_player(v1::GetPlayerRequest::default()).await.unwrap().into_inner().next_sequence;
    let request =
        v1::ActRequest { sequence, action: action(transact([spawn(MEDKIT, home())])), ..Default::default() };
    let first = yard.server.act(request.clone()).await.unwrap().into_inner();
    assert_eq!(
        yard.server.act(request).await.unwrap().into_inner(),
        v1::ActResponse { repeated: true, ..first }
    );
    assert_eq!(
        yard.act("", transact([spawn(MEDKIT, point(5000.0, 0.0))])).await.refusal(),
        Refusal::OutsideWorld
    );
    yard.assert_items(1).await;
}

#[tokio::test]
async fn world_6_a_flood_is_refused_without_using_numbers_and_so_is_a_jump() {
    // A take in a hundred seconds, so that no machine is slow enough to earn another.
    let yard = Yard::with(&["--rate-scale", "0.001", "--max-speed", "0.1"], "").await;
    let mut ada = yard.join("ada").await;
    assert_eq!(ada.act(take(0, home())).await.refusal(), Refusal::NoSuchItem);
    let request = ada.request(take(0, home()));
    let limited = ada.send(request).await.unwrap();
    assert_eq!(limited.outcome.unwrap().refusal(), Refusal::RateLimited);
    assert!(limited.retry_after_ms > 0);
    ada.next -= 1;
    assert_eq!(ada.act(drop_item(0, 0)).await.refusal(), Refusal::NoSuchItem);

    let jump = ada.walk(point(500.0, 64.0)).await;
    assert_eq!((jump.refusal(), jump.pose), (Refusal::TooFast, pose(home())));
    yard.act("ada", Kind::Teleport(v1::Teleport { pose: pose(point(500.0, 64.0)) })).await;
    assert_eq!(ada.walk(point(500.0, 64.0)).await.refusal(), Refusal::Unspecified);
}

#[tokio::test]
async fn item_15_item_16_clearing_reaches_every_shard() {
    let mut yard = Yard::new().await;
    let [west, east] = yard.border().await;
    let far = point(700.0, -700.0);
    for at in [west, east, point(east.x + 10.0, east.z), far, far, point(-900.0, 900.0)] {
        yard.spawn(MEDKIT, at).await;
    }
    let mut clear = async |area| {
        yard.server
            .clear(v1::ClearRequest { map: String::new(), area: Some(area) })
            .await
            .unwrap()
            .into_inner()
            .removed
    };
    assert_eq!(clear(Area::Sphere(v1::Sphere { centre: Some(west), radius: 4.0 })).await, 2);
    assert_eq!(clear(Area::Region(region(far))).await, 2);
    assert_eq!(clear(Area::Everything(true)).await, 2);
    yard.assert_items(0).await;
}

#[tokio::test]
async fn a_position_is_stored_at_logout_and_only_a_game_server_changes_a_players_map() {
    let mut yard = Yard::new().await;
    let mut ada = yard.join("ada").await;
    let medkit = yard.grant("ada", MEDKIT, 1).await;
    ada.walk(point(300.0, -20.0)).await;
    ada.world.logout(v1::LogoutRequest { session: ada.login.session, ..Default::default() }).await.unwrap();
    assert_eq!(ada.act(drop_item(medkit, 0)).await.refusal(), Refusal::StaleSession);
    yard.import("other", "").await;
    yard.crash().await;

    let mut ada = yard.join("ada").await;
    assert_eq!(ada.login.player.as_ref().unwrap().pose, pose(point(300.0, -20.0)));
    let travel = v1::LoginRequest { player: "ada".into(), map: "other".into() };
    assert_eq!(ada.world.login(travel.clone()).await.unwrap_err().code(), Code::FailedPrecondition);
    let arrived = yard.server.login(travel).await.unwrap().into_inner().player.unwrap();
    assert_eq!((arrived.map_id, arrived.pose, contents(&arrived)), (2, pose(home()), vec![(medkit, 1)]));
    let newcomer = v1::LoginRequest { player: "bo".into(), map: String::new() };
    assert!(yard.server.login(newcomer).await.unwrap_err().message().contains("several maps"));
}
