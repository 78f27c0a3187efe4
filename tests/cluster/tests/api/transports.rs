//! One conformance suite over gRPC, gRPC-Web and WebSocket, and what only browsers' transports have.

use futures::SinkExt;
use http::Request;
use prost::Message;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio_tungstenite::tungstenite::{self, Message as Frame};
use tonic::{Code, Status, body::Body};
use worldkeep_client::{Mirror, v1};
use worldkeep_cluster_tests::{Cluster, Role, run, token};

use crate::{
    wire::{self, Call, Socket, Transport},
    yard::*,
};

const LIST_MAPS: &str = "worldkeep.v1.WorldService/ListMaps";

#[derive(Clone)]
struct Caller<'a> {
    transport: Transport,
    address: &'a str,
    token: String,
}

impl Caller<'_> {
    async fn open(&self, method: &str, request: impl Message) -> Call {
        self.transport.open(self.address, &self.token, method, &request).await
    }

    async fn call<T: Message + Default>(&self, method: &str, request: impl Message) -> Result<T, Status> {
        self.open(method, request).await.reply().await
    }

    async fn assert_fails(&self, method: &str, request: impl Message, code: Code, cause: &str) {
        let status = self.call::<()>(method, request).await.unwrap_err();
        assert!(
            status.code() == code && status.message().contains(cause),
            "{:?}: {status:?}",
            self.transport
        );
    }
}

#[tokio::test]
async fn every_transport_has_the_same_messages_tokens_and_limits() {
    use Transport::*;
    let yard = Yard::new().await;
    for transport in [Grpc, GrpcWeb, GrpcWebText, SocketBinary, SocketJson] {
        let name = format!("{transport:?} \"Zoë\" <b>");
        let caller = Caller { transport, address: &yard.cluster.address, token: token(&name, Role::Player) };
        is_refused(&caller).await;
        plays_by_unary_calls(&yard, &caller, &name).await;
        if transport.sends_streams() {
            plays_on_one_stream(&yard, &caller).await;
        }
    }
    yard.assert_items(8).await;
}

async fn is_refused(caller: &Caller<'_>) {
    let with = |token: &str| Caller { token: token.into(), ..caller.clone() };
    with("").assert_fails("WorldService/ListMaps", (), Code::Unauthenticated, "send a token").await;
    with("a.b.c").assert_fails("WorldService/ListMaps", (), Code::Unauthenticated, "not valid").await;
    caller.assert_fails("AdminService/GetStatus", (), Code::PermissionDenied, "operator").await;
    caller.assert_fails("WorldService/Dance", (), Code::Unimplemented, "").await;
    let elsewhere = v1::GetCatalogueRequest { map: "nowhere".into(), ..Default::default() };
    caller.assert_fails("WorldService/GetCatalogue", elsewhere, Code::NotFound, "no such map").await;
    let huge = v1::LoginRequest { player: "x".repeat(4 << 20), ..Default::default() };
    caller.assert_fails("WorldService/Login", huge, Code::OutOfRange, "too large").await;
}

async fn plays_by_unary_calls(yard: &Yard, caller: &Caller<'_>, name: &str) {
    let login: v1::LoginResponse = caller.call("WorldService/Login", ()).await.unwrap();
    assert_eq!(login.player.unwrap().id, name);
    let players = vec![v1::Follow { session: login.session, ..Default::default() }];
    let mut watch =
        caller.open("WorldService/Watch", v1::WatchRequest { players, ..Default::default() }).await;
    let mut mirror = Mirror::new();
    let medkit = yard.spawn(MEDKIT, home()).await;
    read_until(&mut watch, &mut mirror, |mirror| sees(mirror, medkit)).await;

    let request = v1::ActRequest {
        session: login.session,
        sequence: 1,
        action: action(take(medkit, home())),
        ..Default::default()
    };
    let first: v1::ActResponse = caller.call("WorldService/Act", request.clone()).await.unwrap();
    let again: v1::ActResponse = caller.call("WorldService/Act", request.clone()).await.unwrap();
    assert_eq!(first.outcome.as_ref().unwrap().items, [medkit]);
    assert_eq!((again.outcome, again.repeated), (first.outcome, true));
    read_until(&mut watch, &mut mirror, |mirror| !sees(mirror, medkit)).await;
    let late: v1::ActResponse =
        caller.call("WorldService/Act", v1::ActRequest { sequence: 2, ..request }).await.unwrap();
    assert_eq!(late.outcome.unwrap().refusal(), v1::Refusal::NoSuchItem);

    caller.call::<v1::LoginResponse>("WorldService/Login", ()).await.unwrap();
    let end = loop {
        if let Err(status) = watch.next::<v1::WatchResponse>().await {
            break status;
        }
    };
    assert_eq!(end.code(), Code::Aborted);
}

async fn read_until(watch: &mut Call, mirror: &mut Mirror, done: impl Fn(&Mirror) -> bool) {
    while !done(mirror) {
        for event in watch.next::<v1::WatchResponse>().await.unwrap().events {
            mirror.apply(event).unwrap();
        }
    }
}

async fn plays_on_one_stream(yard: &Yard, caller: &Caller<'_>) {
    let login: v1::LoginResponse = caller.call("WorldService/Login", ()).await.unwrap();
    let pistol = yard.spawn(PISTOL, home()).await;
    let batch = |tag, kind| {
        let (session, sequence) = (login.session, login.next_sequence + tag);
        let request = Some(v1::ActRequest { session, sequence, action: action(kind), ..Default::default() });
        v1::PlayRequest { actions: vec![v1::TaggedAction { tag, request }], ..Default::default() }
    };
    let mut play = caller.open("WorldService/Play", batch(0, take(pistol, home()))).await;
    play.send(&batch(1, drop_item(pistol, 0))).await;
    let mut results = Vec::new();
    while results.len() < 2 {
        results.extend(play.next::<v1::PlayResponse>().await.unwrap().results);
    }
    play.end_requests().await;
    for (tag, answer) in (0..).zip(results) {
        let Some(v1::tagged_result::Result::Response(response)) = answer.result else { panic!("{answer:?}") };
        assert_eq!((answer.tag, response.outcome.unwrap().items), (tag, vec![pistol]));
    }
}

async fn exchange(socket: &mut Socket, frame: Value) -> Value {
    socket.send(frame.to_string().into()).await.unwrap();
    next_json(socket).await
}

async fn next_json(socket: &mut Socket) -> Value {
    serde_json::from_str(wire::next_frame(socket).await.to_text().unwrap()).unwrap()
}

async fn close_code(mut socket: Socket) -> u16 {
    loop {
        if let Frame::Close(farewell) = wire::next_frame(&mut socket).await {
            return farewell.unwrap().code.into();
        }
    }
}

#[tokio::test]
async fn a_bad_frame_closes_only_its_socket_and_a_bad_message_only_its_call() {
    let dev = Cluster::dev(&["--shards", "1"]).await;
    let connect = async || wire::connect(&dev.address, &[]).await.unwrap();
    let mut bystander = connect().await;
    let list = json!({"call": 1, "method": LIST_MAPS}).to_string();
    let cases: [(Vec<Frame>, u16); 7] = [
        (vec!["{".into()], 1007),
        (vec![format!(r#"{{"{}": 1}}"#, "é".repeat(100)).into()], 1007),
        (vec![format!(r#"{{"call": 1, "message": {}"#, "[".repeat(100_000)).into()], 1007),
        (vec![vec![0xff; 9].into()], 1007),
        (vec![r#"{"call": 1, "end": true}"#.into()], 1008),
        (vec![list.clone().into(), list.into()], 1008),
        (vec![vec![0; 5 << 20].into()], 1009),
    ];
    for (frames, code) in cases {
        let mut socket = connect().await;
        for frame in frames {
            socket.send(frame).await.unwrap();
        }
        assert_eq!(close_code(socket).await, code);
    }
    let mut unmasked = connect().await;
    unmasked.get_mut().write_all(&[0x81, 0x02, b'{', b'}']).await.unwrap();
    assert_eq!(close_code(unmasked).await, 1002);

    let misspelt = json!({"call": 1, "method": LIST_MAPS, "message": {"mpa": "demo"}});
    let status = &exchange(&mut bystander, misspelt).await["status"];
    assert!(status["code"] == 3 && status["message"].as_str().unwrap().contains("mpa"), "{status}");
    let listed = exchange(&mut bystander, json!({"call": 2, "method": LIST_MAPS})).await;
    assert_eq!(listed["message"]["maps"][0]["name"], "demo");
    assert_eq!(next_status(&mut bystander).await, (2, 0));

    for call in 3..260 {
        let open = json!({"call": call, "method": "worldkeep.v1.WorldService/Play"});
        bystander.send(open.to_string().into()).await.unwrap();
    }
    assert_eq!(next_status(&mut bystander).await, (259, Code::ResourceExhausted as i64));
    bystander.send(r#"{"call": 7, "cancel": true}"#.into()).await.unwrap();
    assert_eq!(next_status(&mut bystander).await, (7, Code::Cancelled as i64));
    bystander.send(json!({"call": 260, "method": LIST_MAPS}).to_string().into()).await.unwrap();
    assert_eq!(next_status(&mut bystander).await, (260, 0));
}

/// The next call to end, and its code.
async fn next_status(socket: &mut Socket) -> (i64, i64) {
    loop {
        let frame = next_json(socket).await;
        if let Some(code) = frame["status"]["code"].as_i64() {
            return (frame["call"].as_i64().unwrap(), code);
        }
    }
}

#[tokio::test]
async fn only_allowed_pages_may_call_and_dev_trusts_only_those_from_loopback() {
    let allowed = "HTTPS://Play.Example.com:443/,http://localhost:5173";
    let dev = Cluster::dev(&["--shards", "1", "--allow-origin", allowed]).await;
    let own = format!("http://{}", dev.address);
    // The status of a call with no token, or `None` if the page is turned away.
    let status_for = async |headers: &[(&'static str, &str)]| match wire::connect(&dev.address, headers).await
    {
        Ok(mut socket) => {
            let first = exchange(&mut socket, json!({"call": 1, "method": LIST_MAPS})).await;
            Some(first["status"]["code"].as_i64().unwrap_or(0))
        }
        Err(tungstenite::Error::Http(response)) if response.status() == 403 => None,
        Err(error) => panic!("{error}"),
    };
    let pages = [
        (own.as_str(), Some(0)),
        ("http://localhost:5173", Some(0)),
        ("https://play.example.com", Some(16)),
        ("http://play.example.com", None),
        ("https://play.example.com.example.org", None),
        ("http://localhost:5174", None),
        ("null", None),
    ];
    for (origin, status) in pages {
        assert_eq!(status_for(&[("origin", origin)]).await, status, "{origin}");
        let preflight = Request::options(format!("/{LIST_MAPS}"))
            .header("origin", origin)
            .header("access-control-request-method", "POST")
            .header("access-control-request-headers", "authorization,x-grpc-web");
        let response = wire::http1(&dev.address, preflight, Body::empty()).await;
        let granted = response.headers().get("access-control-allow-origin");
        assert_eq!(granted.map(|value| value.to_str().unwrap()), status.map(|_| origin));
    }
    let renamed = [("origin", "http://rebound.example"), ("host", "rebound.example")];
    assert_eq!(status_for(&renamed).await, Some(16), "a site whose name points at loopback");

    for bad in ["play.example.com", "https://example.com/game", "https://*.example.com", "http://a:b"] {
        let refused = run(&["gateway", "--allow-origin", bad]).await;
        assert!(refused.stderr.contains("SCHEME://HOST"), "{bad}");
    }
}
