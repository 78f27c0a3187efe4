//! Who may do what, and what becomes of requests that make no sense.

use tonic::{Code, Status};
use worldkeep_client::{
    Client,
    v1::{self, action::Kind},
};
use worldkeep_cluster_tests::Role;

use crate::yard::*;

#[track_caller]
fn assert_fails<T>(result: Result<T, Status>, code: Code, cause: &str) {
    let status = result.err().unwrap_or_else(|| panic!("it succeeded instead of failing with {cause:?}"));
    assert!(
        status.code() == code && status.message().contains(cause),
        "no {code:?} with {cause:?} in {status:?}"
    );
}

#[tokio::test]
async fn a_call_needs_a_token_of_this_cluster_even_on_loopback() {
    let yard = Yard::new().await;
    let anonymous = Client::connect(&yard.cluster.address).await.unwrap();
    let list = async |client: Client| client.world().list_maps(v1::ListMapsRequest {}).await;
    assert_fails(list(anonymous.clone()).await, Code::Unauthenticated, "send a token");
    assert_fails(list(anonymous.with_token("a.b.c").unwrap()).await, Code::Unauthenticated, "not valid");
    assert_fails(
        list(yard.cluster.client("shard", Role::Service).await).await,
        Code::PermissionDenied,
        "service",
    );
    assert_fails(
        list(yard.cluster.client("@server", Role::Player).await).await,
        Code::Unauthenticated,
        "must not start",
    );

    let request =
        v1::IssueTokenRequest { subject: "ada".into(), role: v1::Role::Player.into(), lifetime_seconds: 5 };
    let mut admin = yard.cluster.client("root", Role::Operator).await.admin();
    let brief = anonymous.with_token(&admin.issue_token(request).await.unwrap().into_inner().token).unwrap();
    assert_eq!(Player::log_in(&brief).await.watch().await.end().await.code(), Code::Unauthenticated);
    assert_fails(list(brief).await, Code::Unauthenticated, "expired");
}

#[tokio::test]
async fn a_player_acts_only_as_themselves_and_makes_nothing() {
    let yard = Yard::new().await;
    yard.join("bo").await;
    let mut ada = yard.join("ada").await;
    let denied = Code::PermissionDenied;
    let for_servers = [
        transact([grant(MEDKIT, 1)]),
        Kind::Die(Default::default()),
        Kind::Respawn(Default::default()),
        Kind::SetStatus(Default::default()),
        Kind::Teleport(v1::Teleport { pose: pose(home()) }),
        Kind::Drop(v1::Drop { item: 1, amount: 0, landing: Some(home()) }),
    ];
    for kind in for_servers {
        let request = ada.request(kind);
        assert_fails(ada.send(request).await, denied, "only a game server");
    }
    let as_bo = v1::ActRequest { player: "bo".into(), ..ada.request(take(1, home())) };
    assert_fails(ada.send(as_bo).await, denied, "own subject");
    let sessionless = v1::ActRequest { session: 0, ..ada.request(take(1, home())) };
    assert_fails(ada.send(sessionless).await, Code::InvalidArgument, "log in first");
    assert_fails(
        ada.world.get_player(v1::GetPlayerRequest { player: "bo".into() }).await,
        denied,
        "own subject",
    );
    assert_fails(
        ada.world.watch(v1::WatchRequest { regions: vec![region(home())], ..Default::default() }).await,
        denied,
        "watch",
    );
    assert_fails(
        ada.world.look(v1::LookRequest { position: Some(home()), ..Default::default() }).await,
        denied,
        "look",
    );
    assert_fails(ada.world.clear(v1::ClearRequest::default()).await, denied, "Clear");
    assert_eq!(
        ada.world.get_catalogue(v1::GetCatalogueRequest::default()).await.unwrap().get_ref().assets[0].name,
        "Medkit"
    );

    for role in [Role::Player, Role::GameServer, Role::Editor] {
        let mut admin = yard.cluster.client("ada", role).await.admin();
        assert_fails(admin.issue_token(v1::IssueTokenRequest::default()).await, denied, "operator");
        assert_fails(admin.audit(tokio_stream::empty()).await, denied, "operator");
        assert_fails(admin.import_map(tokio_stream::empty()).await, denied, "operator");
    }
}

#[tokio::test]
async fn a_request_that_the_database_could_refuse_is_refused_on_arrival() {
    let mut yard = Yard::new().await;
    yard.join("ada").await;
    let change = |state, quality| {
        transact([v1::step::Kind::Change(v1::Change { item: 1, state, quality, amount: None })])
    };
    let Kind::Transact(granting) = transact([grant(MEDKIT, 1)]) else { unreachable!() };
    let to = |page, cell| {
        Kind::Move(v1::MoveItem { item: 1, amount: 0, to: Some(v1::Destination { page, cell }) })
    };
    let cases = [
        ("ada", transact([spawn(MEDKIT, point(f32::NAN, 0.0))]), "steps[0]: position must be finite"),
        ("ada", Kind::Teleport(v1::Teleport { pose: pose(point(4096.0, 0.0)) }), "outside the world"),
        (
            "ada",
            Kind::Take(v1::Take { region: Some(v1::Region { x: 64, z: 0 }), ..Default::default() }),
            "outside the grid",
        ),
        ("ada", change(Some(vec![0; 1025]), None), "at most 1024 bytes"),
        ("ada", change(None, Some(101)), "quality must be 0 to 100"),
        ("ada", transact(vec![grant(MEDKIT, 1); 1025]), "1 to 1024 steps"),
        ("ada", Kind::Transact(v1::Transact { key: "a\0b".into(), ..granting }), "control characters"),
        ("ada", to(99, None), "page has no value 99"),
        ("ada", to(0, Some(Default::default())), "needs a page"),
        ("a\0da", take(1, home()), "control characters"),
        ("", take(1, home()), "player is missing"),
    ];
    for (player, kind, cause) in cases {
        let request = v1::ActRequest { player: player.into(), action: action(kind), ..Default::default() };
        assert_fails(yard.server.act(request).await, Code::InvalidArgument, cause);
    }
    let stranger =
        v1::ActRequest { player: "nobody".into(), action: action(take(1, home())), ..Default::default() };
    assert_fails(yard.server.act(stranger).await, Code::NotFound, "never logged in");
    assert_fails(
        yard.server.login(v1::LoginRequest { player: "bo".into(), map: "moon".into() }).await,
        Code::NotFound,
        "has yard",
    );
    yard.assert_items(0).await;
}

#[tokio::test]
async fn a_damaged_record_fails_its_own_player_only_and_is_left_as_it_is() {
    let mut yard = Yard::new().await;
    yard.join("ada").await;
    yard.cluster.kill().await;
    yard.cluster.database.execute("UPDATE players SET record = '\\xffff'").await;
    yard.cluster.start().await;
    yard.server = yard.cluster.client("server", Role::GameServer).await.world();
    assert_fails(
        yard.server.login(v1::LoginRequest { player: "ada".into(), map: String::new() }).await,
        Code::DataLoss,
        "damaged",
    );
    yard.join("bo").await;
    assert_eq!(
        yard.cluster
            .database
            .numbers("SELECT length(record)::bigint FROM players WHERE player = 'ada'")
            .await,
        [[2]]
    );
}
