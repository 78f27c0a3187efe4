//! What a client sends on a WebSocket, from the bytes on the wire to calls of a service that echoes.
//!
//! The gateway's source files are compiled here, because its crate would bring all that a server needs.

#![no_main]

extern crate self as worldkeep_runtime;

#[path = "../../crates/web/src/socket/call.rs"]
mod call;
#[path = "../../crates/web/src/socket/calls.rs"]
mod calls;
#[path = "../../crates/web/src/socket/frames.rs"]
mod frames;

use std::{collections::BTreeSet, convert::Infallible, io, sync::LazyLock};

use http::{HeaderMap, HeaderValue, Request, Response};
use http_body_util::BodyExt;
use libfuzzer_sys::fuzz_target;
use prost::Message as _;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, SerializeOptions};
use serde_json::{Value, json};
use tokio::{runtime, sync::mpsc, task};
use tokio_tungstenite::tungstenite::{
    Message, WebSocket,
    protocol::{Role, WebSocketConfig},
};
use tonic::body::Body;
use tower::util::BoxCloneSyncService;
use worldkeep_api::{
    PUBLIC_DESCRIPTORS,
    v1::{self, socket_request::Kind, socket_response},
};

pub type Grpc = BoxCloneSyncService<Request<Body>, Response<Body>, Infallible>;

/// Starts a text frame, or with the next byte value a binary one, where the input is not the wire's bytes.
const TEXT: u8 = 0xfd;
const BINARY: u8 = TEXT + 1;
const OUTBOX_FRAMES: usize = 1 << 16;

static RUNTIME: LazyLock<runtime::Runtime> =
    LazyLock::new(|| runtime::Builder::new_current_thread().build().unwrap());

fuzz_target!(init: worldkeep_fuzz::seeds::plant(samples()), |input: &[u8]| {
    let frames = if matches!(input, [TEXT | BINARY, ..]) { marked(input) } else { from_the_wire(input) };
    RUNTIME.block_on(converse(frames));
});

async fn converse(frames: Vec<Message>) {
    let (outbox, mut outgoing) = mpsc::channel(OUTBOX_FRAMES);
    let mut calls = calls::Calls::new(Grpc::new(tower::service_fn(echo)), None, outbox);
    for frame in frames {
        if let Err(farewell) = calls.handle(frame).await {
            assert!(farewell.reason.len() <= 123, "the reason does not fit a control frame");
            break;
        }
        task::yield_now().await;
    }
    drop(calls);
    let mut ended = BTreeSet::new();
    while let Some(frame) = outgoing.recv().await {
        let (call, is_status) = match frame {
            Message::Text(text) => {
                let frame: Value = serde_json::from_str(&text).expect("a text frame is JSON");
                (frame["call"].as_u64().expect("it names its call") as u32, frame.get("status").is_some())
            }
            other => {
                let frame = v1::SocketResponse::decode(other.into_data()).expect("a frame can be decoded");
                (frame.call, matches!(frame.kind, Some(socket_response::Kind::Status(_))))
            }
        };
        assert!(!ended.contains(&call), "call {call} has a frame after its status");
        ended.extend(is_status.then_some(call));
    }
}

async fn echo(request: Request<Body>) -> Result<Response<Body>, Infallible> {
    let trailers = HeaderMap::from_iter([(tonic::Status::GRPC_STATUS, HeaderValue::from_static("0"))]);
    Ok(Response::new(Body::new(request.into_body().with_trailers(async { Some(Ok(trailers)) }))))
}

/// With no lengths to get right, most mutations reach what a frame holds.
fn marked(input: &[u8]) -> Vec<Message> {
    let frame = |part: &[u8]| match part[0] {
        TEXT => Message::text(String::from_utf8_lossy(&part[1..]).into_owned()),
        _ => Message::binary(part[1..].to_vec()),
    };
    input.chunk_by(|_, next| ![TEXT, BINARY].contains(next)).map(frame).collect()
}

fn from_the_wire(input: &[u8]) -> Vec<Message> {
    let config = WebSocketConfig::default().read_buffer_size(4096).max_frame_size(Some(1 << 20));
    let silent = io::empty();
    let mut socket = WebSocket::from_partially_read(silent, input.to_vec(), Role::Server, Some(config));
    std::iter::from_fn(|| socket.read().ok()).collect()
}

/// A call of each method in each form, and one on the wire, in fragments with a ping between them.
fn samples() -> Vec<Vec<u8>> {
    let api = DescriptorPool::decode(PUBLIC_DESCRIPTORS).unwrap();
    let mut all = Vec::new();
    for method in api.services().flat_map(|service| Vec::from_iter(service.methods())) {
        let name = format!("{}/{}", method.parent_service().full_name(), method.name());
        let message = filled(method.input(), 3);
        let options = SerializeOptions::new().skip_default_fields(false);
        let fields = message.serialize_with_options(serde_json::value::Serializer, &options).unwrap();
        let first = json!({"call": 1, "method": name, "token": "t", "message": fields});
        let texts = [first, json!({"call": 1, "end": true}), json!({"call": 1, "cancel": true})];
        all.push(texts.map(|text| [&[TEXT][..], text.to_string().as_bytes()].concat()).concat());
        let kind = Some(Kind::Message(message.encode_to_vec().into()));
        let first = v1::SocketRequest { call: 1, method: name, token: "t".into(), kind };
        let last = v1::SocketRequest { call: 1, kind: Some(Kind::End(true)), ..Default::default() };
        all.push([first, last].map(|frame| [vec![BINARY], frame.encode_to_vec()].concat()).concat());
    }
    let frame = |head: u8, body: &[u8]| [&[head, 0x80 | body.len() as u8, 0, 0, 0, 0][..], body].concat();
    let rest = br#""method": "worldkeep.v1.WorldService/ListMaps"}"#;
    all.push(
        [frame(1, br#"{"call": 1,"#), frame(0x89, b"?"), frame(0x80, rest), frame(0x88, &[3, 232])].concat(),
    );
    all
}

/// A message with its inner messages present, so that their names are in the seeds.
fn filled(kind: MessageDescriptor, depth: u32) -> DynamicMessage {
    let mut message = DynamicMessage::new(kind.clone());
    for field in kind.fields().filter(|field| depth > 0 && !field.is_map()) {
        let Some(inner) = field.kind().as_message().cloned() else { continue };
        let inner = prost_reflect::Value::Message(filled(inner, depth - 1));
        message
            .set_field(&field, if field.is_list() { prost_reflect::Value::List(vec![inner]) } else { inner });
    }
    message
}
