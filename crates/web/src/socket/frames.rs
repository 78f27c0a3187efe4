//! A socket's frames, in their binary and JSON forms.

use std::sync::LazyLock;

use bytes::Bytes;
use prost::Message as _;
use prost_reflect::{DescriptorPool, DynamicMessage, MethodDescriptor};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{
    Message,
    protocol::{CloseFrame, frame::coding::CloseCode},
};
use tonic::Status;
use worldkeep_api::{
    PUBLIC_DESCRIPTORS,
    v1::{self, socket_request, socket_response},
};

static PUBLIC_API: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(PUBLIC_DESCRIPTORS).expect("the build made these"));

pub fn find_method(name: &str) -> Option<MethodDescriptor> {
    let (service, method) = name.strip_prefix('/').unwrap_or(name).split_once('/')?;
    PUBLIC_API.get_service_by_name(service)?.methods().find(|known| known.name() == method)
}

/// A frame from the client.
pub struct Incoming {
    pub form: Form,
    pub call: u32,
    pub method: String,
    pub token: String,
    pub deed: Option<Deed>,
}

#[derive(Clone, Copy)]
pub enum Form {
    Binary,
    Json,
}

pub enum Deed {
    Send(Payload),
    End,
    Cancel,
}

pub enum Payload {
    Binary(Bytes),
    Json(Value),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct JsonFrame {
    call: u32,
    method: String,
    token: String,
    message: Option<Value>,
    end: bool,
    cancel: bool,
}

impl Incoming {
    pub fn from_binary(bytes: Bytes) -> Result<Self, String> {
        let v1::SocketRequest { call, method, token, kind } =
            v1::SocketRequest::decode(bytes).map_err(|error| error.to_string())?;
        let deed = kind.and_then(|kind| match kind {
            socket_request::Kind::Message(bytes) => Some(Deed::Send(Payload::Binary(bytes))),
            socket_request::Kind::End(end) => end.then_some(Deed::End),
            socket_request::Kind::Cancel(cancel) => cancel.then_some(Deed::Cancel),
        });
        Ok(Self { form: Form::Binary, call, method, token, deed })
    }

    pub fn from_json(text: &str) -> Result<Self, String> {
        let JsonFrame { call, method, token, message, end, cancel } =
            serde_json::from_str(text).map_err(|error| error.to_string())?;
        let deed = match (message, end, cancel) {
            (None, false, false) => None,
            (Some(message), false, false) => Some(Deed::Send(Payload::Json(message))),
            (None, true, false) => Some(Deed::End),
            (None, false, true) => Some(Deed::Cancel),
            _ => return Err("a frame has only one of message, end and cancel".into()),
        };
        Ok(Self { form: Form::Json, call, method, token, deed })
    }
}

impl Payload {
    /// As protobuf.
    pub fn encode(self, method: &MethodDescriptor) -> Result<Bytes, Status> {
        match self {
            Self::Binary(bytes) => Ok(bytes),
            Self::Json(value) => match DynamicMessage::deserialize(method.input(), value) {
                Ok(message) => Ok(message.encode_to_vec().into()),
                Err(error) => {
                    Err(Status::invalid_argument(format!("not a {}: {error}", method.input().name())))
                }
            },
        }
    }
}

impl Form {
    pub fn message(self, call: u32, method: &MethodDescriptor, bytes: Bytes) -> Result<Message, Status> {
        #[derive(Serialize)]
        struct Frame {
            call: u32,
            message: DynamicMessage,
        }
        match self {
            Self::Binary => Ok(binary(call, socket_response::Kind::Message(bytes))),
            Self::Json => DynamicMessage::decode(method.output(), bytes)
                .map_err(|error| error.to_string())
                .and_then(|message| {
                    serde_json::to_string(&Frame { call, message }).map_err(|error| error.to_string())
                })
                .map(Message::text)
                .map_err(|error| Status::internal(format!("cannot write the response as JSON: {error}"))),
        }
    }

    pub fn status(self, call: u32, status: &Status) -> Message {
        let (code, message) = (status.code() as u32, status.message().to_owned());
        match self {
            Self::Binary => binary(call, socket_response::Kind::Status(v1::Failure { code, message })),
            Self::Json => {
                Message::text(json!({"call": call, "status": {"code": code, "message": message}}).to_string())
            }
        }
    }
}

fn binary(call: u32, kind: socket_response::Kind) -> Message {
    Message::binary(v1::SocketResponse { call, kind: Some(kind) }.encode_to_vec())
}

pub fn close(code: CloseCode, reason: &str) -> CloseFrame {
    const MAX_REASON_BYTES: usize = 123;
    CloseFrame { code, reason: reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].into() }
}
