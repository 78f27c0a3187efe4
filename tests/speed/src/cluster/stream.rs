//! A `Play` stream on a connection of its own, which counts events without keeping them.

use bytes::{Buf, BufMut};
use prost::Message;
use worldkeep_client::v1;

use super::http2::Call;

/// A flag and a length come before each gRPC message.
const PREFIX_BYTES: usize = 5;

/// What the benchmark reads of a `PlayResponse`.
#[derive(Message)]
pub struct Reply {
    #[prost(message, repeated, tag = 1)]
    pub events: Vec<Event>,
    #[prost(message, repeated, tag = 2)]
    pub results: Vec<v1::TaggedResult>,
    #[prost(message, repeated, tag = 3)]
    pub refused_moves: Vec<v1::MoveResponse>,
}

#[derive(Message)]
pub struct Event {
    #[prost(message, tag = 1)]
    pub region_snapshot: Option<()>,
    #[prost(message, tag = 2)]
    pub region_change: Option<()>,
    #[prost(message, tag = 8)]
    pub resync: Option<()>,
}

pub struct Stream {
    call: Call,
    unread: Vec<u8>,
}

impl Stream {
    pub async fn open(address: &str, token: &str, watch: v1::WatchRequest) -> Self {
        let headers = [
            (":method", "POST"),
            (":scheme", "http"),
            (":authority", address),
            (":path", "/worldkeep.v1.WorldService/Play"),
            ("content-type", "application/grpc"),
            ("te", "trailers"),
            ("authorization", &format!("Bearer {token}")),
        ];
        let mut stream = Self { call: Call::open(address, &headers).await, unread: Vec::new() };
        stream.send(&v1::PlayRequest { watch: Some(watch), ..Default::default() });
        // The first message is a heartbeat, so the stream is then open.
        stream.call.receive(&mut stream.unread).await;
        stream
    }

    /// It leaves when [`Self::next`] is awaited.
    pub fn send(&mut self, request: &v1::PlayRequest) {
        let length = request.encoded_len();
        let mut message = Vec::with_capacity(PREFIX_BYTES + length);
        message.put_u8(0);
        message.put_u32(length as u32);
        request.encode_raw(&mut message);
        self.call.send(&message);
    }

    /// Nothing is lost if this is cancelled.
    pub async fn next(&mut self) -> Reply {
        loop {
            if let Some(mut prefix) = self.unread.get(1..PREFIX_BYTES)
                && let end = PREFIX_BYTES + prefix.get_u32() as usize
                && let Some(message) = self.unread.get(PREFIX_BYTES..end)
            {
                let reply = Reply::decode(message).unwrap();
                self.unread.drain(..end);
                assert!(reply.events.iter().all(|event| event.resync.is_none()), "a stream fell behind");
                return reply;
            }
            self.call.receive(&mut self.unread).await;
        }
    }
}
