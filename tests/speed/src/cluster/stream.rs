//! A `Play` stream on a connection of its own. It is bare HTTP/2, and counts events without keeping them,
//! because the clients share the machine with what they measure.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use prost::Message;
use tokio::net::TcpStream;
use worldkeep_client::v1;

const WINDOW_BYTES: u32 = 2 << 20;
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
    requests: h2::SendStream<Bytes>,
    replies: h2::RecvStream,
    unread: BytesMut,
}

impl Stream {
    pub async fn open(address: &str, token: &str, watch: v1::WatchRequest) -> Self {
        let socket = TcpStream::connect(address).await.expect("the gateway takes a connection");
        socket.set_nodelay(true).unwrap();
        let mut builder = h2::client::Builder::new();
        builder.initial_window_size(WINDOW_BYTES).initial_connection_window_size(WINDOW_BYTES);
        let (mut calls, connection) = builder.handshake(socket).await.unwrap();
        tokio::spawn(connection);
        let call = http::Request::post(format!("http://{address}/worldkeep.v1.WorldService/Play"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("authorization", format!("Bearer {token}"));
        let (response, mut requests) = calls.send_request(call.body(()).unwrap(), false).unwrap();
        send(&mut requests, &v1::PlayRequest { watch: Some(watch), ..Default::default() });
        let (head, replies) = response.await.unwrap().into_parts();
        assert!(!head.headers.contains_key("grpc-status"), "a stream was refused: {:?}", head.headers);
        Self { requests, replies, unread: BytesMut::new() }
    }

    pub fn send(&mut self, request: &v1::PlayRequest) {
        send(&mut self.requests, request);
    }

    /// Nothing is lost if this is cancelled.
    pub async fn next(&mut self) -> Reply {
        loop {
            if let Some(mut prefix) = self.unread.get(1..PREFIX_BYTES)
                && let end = PREFIX_BYTES + prefix.get_u32() as usize
                && let Some(message) = self.unread.get(PREFIX_BYTES..end)
            {
                let reply = Reply::decode(message).unwrap();
                self.unread.advance(end);
                assert!(reply.events.iter().all(|event| event.resync.is_none()), "a stream fell behind");
                return reply;
            }
            let Some(data) = self.replies.data().await else {
                panic!("a stream was dropped: {:?}", self.replies.trailers().await)
            };
            let data = data.expect("no connection is dropped");
            self.replies.flow_control().release_capacity(data.len()).unwrap();
            self.unread.put(data);
        }
    }
}

fn send(requests: &mut h2::SendStream<Bytes>, request: &v1::PlayRequest) {
    let length = request.encoded_len();
    let mut message = Vec::with_capacity(PREFIX_BYTES + length);
    message.put_u8(0);
    message.put_u32(length as u32);
    request.encode_raw(&mut message);
    requests.send_data(message.into(), false).expect("no connection is dropped");
}
