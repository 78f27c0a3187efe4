//! Kicks, bans and revoked tokens, across two gateways that share no Redis.

use std::fmt::Debug;

use serde_json::json;
use tonic::{Code, Status};
use worldkeep_client::{
    Client, Ended, Session, SessionOptions, Update,
    v1::{self, Refusal, event, revoke_token_request::Tokens},
};
use worldkeep_cluster_tests::{Role, client, eventually, patiently, token};

use crate::{base::*, yard::*};

#[track_caller]
pub fn assert_refused(answer: Result<impl Debug, Status>, code: Code, cause: &str) {
    let status = answer.unwrap_err();
    assert!(status.code() == code && status.message().contains(cause), "{status}");
}

async fn log_in(client: &Client, player: &str) -> Result<v1::LoginResponse, Status> {
    let request = v1::LoginRequest { player: player.into(), ..Default::default() };
    client.world().login(request).await.map(tonic::Response::into_inner)
}

async fn list_maps(address: &str, token: &str) -> Result<(), Status> {
    let client = Client::connect(address).await.unwrap().with_token(token).unwrap();
    client.world().list_maps(v1::ListMapsRequest {}).await.map(drop)
}

#[tokio::test]
async fn kicks_bans_and_revocations_hold_on_every_gateway_and_outlast_a_crash() {
    let mut yard = Yard::new().await;
    let (_gateway, other) = yard.second_gateway().await;
    a_kick_ends_the_session_for_good(&yard, &other).await;
    a_ban_refuses_logins_and_actions(&yard, &other).await;
    a_ban_whose_gateway_died_is_finished_by_another(&yard, &other).await;
    let (revoked, good) = a_revoked_token_is_refused(&yard, &other).await;
    only_operators_with_good_input_have_powers(&yard).await;

    yard.crash().await;
    assert_refused(list_maps(&yard.cluster.address, &revoked).await, Code::Unauthenticated, "revoked");
    list_maps(&yard.cluster.address, &good).await.unwrap();
    let bob = yard.cluster.client("bob", Role::Player).await;
    assert_refused(log_in(&bob, "").await, Code::PermissionDenied, "duping");
    yard.json(&["unban", "bob"]).await;
    let mut bob = Player::log_in(&bob).await;
    assert_eq!(bob.act(drop_item(yard.bag("bob").await[0].0, 0)).await.refusal(), DONE);
    yard.cluster.run(&["unban", "bob"]).await.failure("is not banned");

    let newest = yard.json(&["deeds", "--limit", "2"]).await["deeds"].clone();
    assert_eq!((&newest[1]["kind"], &newest[1]["result"]), (&json!("unban"), &json!("lifted")));
    assert_eq!(newest[0]["result"], "failed: player \"bob\" is not banned");
    let first = &yard.json(&["deeds", "--before", "2"]).await["deeds"];
    let fields = ["operator", "kind", "target", "reason", "result"].map(|key| first[0][key].clone());
    assert_eq!(fields, ["worldkeep", "kick", "ada", "idle", "kicked"]);
    // A reason may hold a character that turns a terminal's text around.
    for args in [&["bans"][..], &["bans", "--json"], &["deeds"], &["deeds", "--json"]] {
        let shown = yard.cluster.run(args).await.success().stdout;
        assert!(
            shown.contains("202e") && !shown.contains('\u{202e}') && !shown.contains(&revoked),
            "{shown}"
        );
    }
}

async fn a_kick_ends_the_session_for_good(yard: &Yard, other: &str) {
    let mut game = Session::start(SessionOptions::new([other]), token("ada", Role::Player)).unwrap();
    patiently("a session", async { while !matches!(game.next().await.unwrap(), Update::Connected) {} }).await;
    yard.json(&["kick", "ada", "--reason", "idle"]).await;
    let playing = async {
        loop {
            if let Err(ended) = game.next().await {
                return ended;
            }
        }
    };
    let Ended::Failed(status) = patiently("the kick", playing).await else { panic!("it was not a failure") };
    assert_eq!((status.code(), status.message()), (Code::PermissionDenied, "the player was kicked: idle"));
    // One login, the kick, and this one: the SDK made none of its own.
    assert_eq!(yard.join("ada").await.login.session, 3);
    yard.cluster.run(&["kick", "nobody"]).await.failure("has never logged in");
}

async fn a_ban_refuses_logins_and_actions(yard: &Yard, other: &str) {
    let [west, east] = yard.border().await;
    let (own, server) =
        (client(other, "bob", Role::Player).await, client(other, "server", Role::GameServer).await);
    let (mut bob, mut ada) = (Player::log_in(&own).await, yard.join("ada").await);
    let (chest, item) = (yard.build(CRATE, east).await, yard.grant("bob", MEDKIT, 1).await);
    bob.walk(west).await;
    ada.walk(west).await;
    let mut watcher = bob.watch().await;
    let follow = v1::Follow { player: "bob".into(), session: bob.login.session, ..Default::default() };
    let interest = v1::WatchRequest { players: vec![follow], ..Default::default() };
    let mut onlooker = Watcher::open(&mut server.world(), interest, Default::default()).await;
    onlooker.until(|mirror| mirror.player("bob").is_some()).await;
    assert_eq!(bob.apply(chest, OPEN).await, DONE);

    yard.json(&["ban", "bob", "--reason", "duping"]).await;
    let status = watcher.end().await;
    assert_eq!(
        (status.code(), status.message()),
        (Code::PermissionDenied, "the player is banned for good: duping")
    );
    assert!(watcher.events.iter().any(|event| matches!(event, event::Kind::ContainerClosed(_))));
    eventually("the crate to be free", async || (ada.apply(chest, OPEN).await == DONE).then_some(())).await;
    onlooker.until(|mirror| mirror.player("bob").is_none()).await;
    let told =
        |event: &_| matches!(event, event::Kind::SessionEnded(ended) if ended.dismissal.ends_with("duping"));
    assert!(onlooker.events.iter().any(told));

    let request = bob.request(drop_item(item, 0));
    for session in [bob.login.session, bob.login.session + 1] {
        let answer = bob.send(v1::ActRequest { session, ..request.clone() }).await.unwrap();
        assert_eq!(answer.outcome.unwrap().refusal(), Refusal::StaleSession);
    }
    assert_eq!(yard.act("bob", drop_item(item, 0)).await.refusal(), Refusal::StaleSession);
    let gift = yard.grant("bob", NAILS, 3).await;
    let bag = yard.bag("bob").await;
    assert!(bag.contains(&(item, 1)) && bag.contains(&(gift, 3)), "{bag:?}");
    assert_refused(log_in(&own, "").await, Code::PermissionDenied, "duping");
    assert_refused(log_in(&server, "bob").await, Code::PermissionDenied, "duping");

    yard.json(&["ban", "stranger", "--term", "1day", "--reason", "a\u{202e}b"]).await;
    assert_refused(log_in(&server, "stranger").await, Code::PermissionDenied, "banned until 20");
    yard.json(&["ban", "ada", "--term", "1s"]).await;
    eventually("the ban to run out", async || log_in(&server, "ada").await.ok()).await;
    let bans = yard.json(&["bans"]).await["bans"].as_array().unwrap().clone();
    let term = |ban: &serde_json::Value| Some(ban["until_unix_ms"].as_u64()? - ban["unix_ms"].as_u64()?);
    let listed: Vec<_> = bans.iter().map(|ban| (ban["player"].as_str().unwrap(), term(ban))).collect();
    assert_eq!(listed, [("bob", None), ("stranger", Some(86_400_000))]);
}

async fn a_ban_whose_gateway_died_is_finished_by_another(yard: &Yard, other: &str) {
    let mut watcher = Player::log_in(&client(other, "cy", Role::Player).await).await.watch().await;
    let stored = "WITH deed AS (
                      INSERT INTO deeds (attempt, begun_unix_ms, operator, kind, target, reason)
                      VALUES (0, 0, 'olga', 'ban', 'cy', 'left half done') RETURNING id)
                  INSERT INTO bans (player, deed, until_unix_ms) SELECT 'cy', id, 0 FROM deed";
    yard.cluster.database.execute(stored).await;
    assert!(watcher.end().await.message().ends_with("left half done"));
    let unsettled = "SELECT count(*) FROM bans WHERE player = 'cy' AND NOT settled";
    eventually("the ban to be settled", async || (yard.number(unsettled).await == 0).then_some(())).await;
}

/// Returns a token that is revoked, and one of the same subject that is not.
async fn a_revoked_token_is_refused(yard: &Yard, other: &str) -> (String, String) {
    let watch_with = async |token: &str| {
        let client = Client::connect(other).await.unwrap().with_token(token).unwrap();
        Player::log_in(&client).await.watch().await
    };
    let first = token("dee", Role::Player);
    let mut watcher = watch_with(&first).await;
    let second = token("dee", Role::Player);
    yard.cluster.database.execute("INSERT INTO revocations VALUES ('long expired', '', 1)").await;
    yard.json(&["revoke", &first]).await;
    assert_eq!(yard.number("SELECT count(*) FROM revocations").await, 1);
    assert_refused(list_maps(&yard.cluster.address, &first).await, Code::Unauthenticated, "revoked");
    assert_eq!(watcher.end().await.code(), Code::Unauthenticated);
    assert_refused(list_maps(other, &first).await, Code::Unauthenticated, "revoked");

    let mut watcher = watch_with(&second).await;
    yard.json(&["revoke", "--subject", "dee"]).await;
    assert_eq!(watcher.end().await.code(), Code::Unauthenticated);
    let fresh = token("dee", Role::Player);
    list_maps(other, &fresh).await.unwrap();
    // The command's own subject: with the secret, the next command signs itself a good token.
    yard.json(&["revoke", "--subject", "worldkeep"]).await;
    yard.json(&["bans"]).await;
    (second, fresh)
}

async fn only_operators_with_good_input_have_powers(yard: &Yard) {
    let deeds = yard.number("SELECT count(*) FROM deeds").await;
    for role in [Role::Player, Role::GameServer, Role::Editor] {
        let mut admin = yard.cluster.client("eve", role).await.admin();
        let answers = [
            admin.kick(v1::KickRequest::default()).await.map(drop),
            admin.ban(v1::BanRequest::default()).await.map(drop),
            admin.unban(v1::UnbanRequest::default()).await.map(drop),
            admin.list_bans(v1::ListBansRequest::default()).await.map(drop),
            admin.revoke_token(v1::RevokeTokenRequest::default()).await.map(drop),
            admin.confiscate(v1::ConfiscateRequest::default()).await.map(drop),
            admin.return_item(v1::ReturnItemRequest::default()).await.map(drop),
            admin.remove_barricades(v1::RemoveBarricadesRequest::default()).await.map(drop),
            admin.list_deeds(v1::ListDeedsRequest::default()).await.map(drop),
        ];
        answers
            .into_iter()
            .for_each(|answer| assert_refused(answer, Code::PermissionDenied, "only an operator"));
    }
    let mut admin = yard.cluster.client("olga", Role::Operator).await.admin();
    let ban = |player: &str, reason: &str, seconds| v1::BanRequest {
        player: player.into(),
        reason: reason.into(),
        seconds,
    };
    let revoke = |tokens| v1::RevokeTokenRequest { tokens, reason: String::new() };
    let answers = [
        (admin.kick(v1::KickRequest::default()).await.map(drop), "player must be 1 to 128 bytes"),
        (admin.ban(ban("@server", "", 0)).await.map(drop), "must not start with"),
        (admin.ban(ban("ada", &"x".repeat(501), 0)).await.map(drop), "at most 500 bytes"),
        (admin.ban(ban("ada", "\x1b[2J", 0)).await.map(drop), "control characters"),
        (admin.ban(ban("ada", "", u64::MAX)).await.map(drop), "100 years"),
        (
            admin.list_bans(v1::ListBansRequest { after_player: "\0".into() }).await.map(drop),
            "control characters",
        ),
        (admin.revoke_token(revoke(None)).await.map(drop), "a token or a subject"),
        (admin.revoke_token(revoke(Some(Tokens::Token("a.b.c".into())))).await.map(drop), "not valid"),
        (admin.confiscate(v1::ConfiscateRequest::default()).await.map(drop), "item is missing"),
        (admin.remove_barricades(v1::RemoveBarricadesRequest::default()).await.map(drop), "owner must be"),
        (
            admin.list_deeds(v1::ListDeedsRequest { before_id: 0, limit: 1001 }).await.map(drop),
            "at most 1000",
        ),
    ];
    answers.into_iter().for_each(|(answer, cause)| assert_refused(answer, Code::InvalidArgument, cause));
    yard.cluster.run(&["ban", "ada", "--term", "5ms"]).await.failure("at least 1s");
    assert_eq!(yard.number("SELECT count(*) FROM deeds").await, deeds);
}
