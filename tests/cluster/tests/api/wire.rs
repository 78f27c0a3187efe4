//! One way to make a call over each transport, with no generated client in between.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::{Buf, Bytes, BytesMut};
use futures::{SinkExt, StreamExt};
use http::{HeaderMap, HeaderName, Request, Response, request::Builder};
use http_body_util::{BodyExt, StreamBody};
use hyper::{
    body::{Frame, Incoming},
    client::conn,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MethodDescriptor};
use serde_json::{Value, json};
use tokio::{net::TcpStream, sync::mpsc};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{self, client::IntoClientRequest},
};
use tonic::{Code, Status, body::Body};
use worldkeep_api::PUBLIC_DESCRIPTORS;
use worldkeep_client::v1::{self, socket_request, socket_response};
use worldkeep_cluster_tests::patiently;

pub type Socket = WebSocketStream<TcpStream>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    Grpc,
    GrpcWeb,
    GrpcWebText,
    SocketBinary,
    SocketJson,
}

pub struct Call {
    transport: Transport,
    method: Option<MethodDescriptor>,
    link: Link,
}

enum Link {
    Http(Box<Exchange>),
    Socket(Box<Socket>),
}

struct Exchange {
    requests: Option<mpsc::UnboundedSender<Bytes>>,
    body: Incoming,
    status: Option<Status>,
    undecoded: BytesMut,
    decoded: BytesMut,
}

impl Transport {
    /// gRPC-Web cannot send a stream.
    pub fn sends_streams(self) -> bool {
        !matches!(self, Self::GrpcWeb | Self::GrpcWebText)
    }

    /// Opens a call such as `WorldService/Login` on a new connection, with its first request.
    pub async fn open(self, address: &str, token: &str, name: &str, first: &impl Message) -> Call {
        let name = format!("worldkeep.v1.{name}");
        let pool = DescriptorPool::decode(PUBLIC_DESCRIPTORS).unwrap();
        let (service, short) = name.split_once('/').unwrap();
        let method = pool.get_service_by_name(service).unwrap().methods().find(|it| it.name() == short);
        let first = first.encode_to_vec();
        let link = if let Self::SocketBinary | Self::SocketJson = self {
            let mut socket = connect(address, &[]).await.unwrap();
            socket.send(self.frame(method.as_ref(), &name, token, first)).await.unwrap();
            Link::Socket(Box::new(socket))
        } else {
            let goes_on = method.as_ref().is_some_and(MethodDescriptor::is_client_streaming);
            Link::Http(Box::new(self.exchange(address, token, &name, &first, goes_on).await))
        };
        Call { transport: self, method, link }
    }

    async fn exchange(self, address: &str, token: &str, name: &str, first: &[u8], goes_on: bool) -> Exchange {
        let kind = match self {
            Self::GrpcWeb => "application/grpc-web+proto",
            Self::GrpcWebText => "application/grpc-web-text",
            _ => "application/grpc",
        };
        let mut head = Request::post(format!("http://{address}/{name}")).header("content-type", kind);
        if !token.is_empty() {
            head = head.header("authorization", format!("Bearer {token}"));
        }
        let (requests, queue) = mpsc::unbounded_channel();
        let mut first = prefixed(first);
        // The length alone gets it refused, and HTTP/1 would then hang up on the rest.
        if first.len() > 4 << 20 {
            first.truncate(1024);
        }
        requests
            .send(if self == Self::GrpcWebText { BASE64_STANDARD.encode(first).into() } else { first })
            .unwrap();
        let requests = Some(requests).filter(|_| goes_on);
        let frames = UnboundedReceiverStream::new(queue).map(|bytes| Ok::<_, Status>(Frame::data(bytes)));
        let body = Body::new(StreamBody::new(frames));
        let response = if self == Self::Grpc {
            let stream = TokioIo::new(TcpStream::connect(address).await.unwrap());
            let (mut sender, connection) =
                conn::http2::handshake(TokioExecutor::new(), stream).await.unwrap();
            tokio::spawn(connection);
            sender.send_request(head.body(body).unwrap()).await.unwrap()
        } else {
            http1(address, head.header("accept", kind), body).await
        };
        assert_eq!(response.status(), 200);
        let status = Status::from_header_map(response.headers());
        Exchange {
            requests,
            body: response.into_body(),
            status,
            undecoded: BytesMut::new(),
            decoded: BytesMut::new(),
        }
    }

    fn frame(
        self,
        method: Option<&MethodDescriptor>,
        name: &str,
        token: &str,
        bytes: Vec<u8>,
    ) -> tungstenite::Message {
        if self == Self::SocketBinary {
            let kind = Some(socket_request::Kind::Message(bytes.into()));
            return v1::SocketRequest { call: 1, method: name.into(), token: token.into(), kind }
                .encode_to_vec()
                .into();
        }
        let message = method.map(|method| DynamicMessage::decode(method.input(), &*bytes).unwrap());
        json!({"call": 1, "method": name, "token": token, "message": message}).to_string().into()
    }
}

impl Call {
    pub async fn send(&mut self, request: &impl Message) {
        let bytes = request.encode_to_vec();
        match &mut self.link {
            Link::Http(exchange) => exchange.requests.as_ref().unwrap().send(prefixed(&bytes)).unwrap(),
            Link::Socket(socket) => {
                socket.send(self.transport.frame(self.method.as_ref(), "", "", bytes)).await.unwrap();
            }
        }
    }

    pub async fn end_requests(&mut self) {
        let end =
            v1::SocketRequest { call: 1, kind: Some(socket_request::Kind::End(true)), ..Default::default() };
        match (&mut self.link, self.transport) {
            (Link::Http(exchange), _) => exchange.requests = None,
            (Link::Socket(socket), Transport::SocketJson) => {
                socket.send(r#"{"call":1,"end":true}"#.into()).await.unwrap()
            }
            (Link::Socket(socket), _) => socket.send(end.encode_to_vec().into()).await.unwrap(),
        }
    }

    /// The next response, or the call's status, which may be OK.
    pub async fn next<T: Message + Default>(&mut self) -> Result<T, Status> {
        let bytes = match &mut self.link {
            Link::Http(exchange) => patiently("a response", exchange.next(self.transport)).await,
            Link::Socket(socket) => read_response(next_frame(socket).await, self.method.as_ref()),
        };
        bytes.map(|bytes| T::decode(bytes).unwrap())
    }

    /// The one response of a unary call.
    pub async fn reply<T: Message + Default>(mut self) -> Result<T, Status> {
        let reply = self.next().await?;
        assert_eq!(self.next::<()>().await.unwrap_err().code(), Code::Ok);
        Ok(reply)
    }
}

impl Exchange {
    async fn next(&mut self, transport: Transport) -> Result<Bytes, Status> {
        loop {
            if let Some(mut prefix) = self.decoded.get(..5) {
                let (flags, length) = (prefix.get_u8(), prefix.get_u32() as usize);
                if self.decoded.len() >= 5 + length {
                    let message = self.decoded.split_to(5 + length).split_off(5).freeze();
                    return if flags == 0x80 { Err(trailer_status(&message)) } else { Ok(message) };
                }
            }
            if let Some(status) = self.status.take() {
                return Err(status);
            }
            match self.body.frame().await.expect("a status comes before the end").unwrap().into_data() {
                Ok(text) if transport == Transport::GrpcWebText => {
                    // Padding may come anywhere, since each chunk is encoded by itself.
                    self.undecoded.extend(text);
                    for group in self.undecoded.split_to(self.undecoded.len() / 4 * 4).chunks(4) {
                        self.decoded.extend(BASE64_STANDARD.decode(group).unwrap());
                    }
                }
                Ok(bytes) => self.decoded.extend(bytes),
                Err(trailers) => self.status = Status::from_header_map(trailers.trailers_ref().unwrap()),
            }
        }
    }
}

fn trailer_status(block: &[u8]) -> Status {
    let fields = str::from_utf8(block).unwrap().lines().filter_map(|line| line.split_once(':'));
    let trailers: HeaderMap = fields
        .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.trim().parse().unwrap()))
        .collect();
    Status::from_header_map(&trailers).unwrap()
}

fn prefixed(message: &[u8]) -> Bytes {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat().into()
}

fn read_response(frame: tungstenite::Message, method: Option<&MethodDescriptor>) -> Result<Bytes, Status> {
    if let tungstenite::Message::Text(text) = frame {
        let frame: Value = serde_json::from_str(&text).unwrap();
        if let Some(status) = frame.get("status") {
            let code = Code::from(status["code"].as_i64().unwrap() as i32);
            return Err(Status::new(code, status["message"].as_str().unwrap()));
        }
        return Ok(DynamicMessage::deserialize(method.unwrap().output(), &frame["message"])
            .unwrap()
            .encode_to_vec()
            .into());
    }
    match v1::SocketResponse::decode(frame.into_data()).unwrap().kind.unwrap() {
        socket_response::Kind::Message(bytes) => Ok(bytes),
        socket_response::Kind::Status(status) => {
            Err(Status::new(Code::from(status.code as i32), status.message))
        }
    }
}

/// The next frame that is not a ping.
pub async fn next_frame(socket: &mut Socket) -> tungstenite::Message {
    loop {
        let frame = patiently("a frame", socket.next()).await.unwrap().unwrap();
        if !frame.is_ping() {
            return frame;
        }
    }
}

pub async fn connect(address: &str, headers: &[(&'static str, &str)]) -> tungstenite::Result<Socket> {
    let mut request = format!("ws://{address}/socket").into_client_request().unwrap();
    for (name, value) in headers {
        request.headers_mut().insert(*name, value.parse().unwrap());
    }
    Ok(tokio_tungstenite::client_async(request, TcpStream::connect(address).await.unwrap()).await?.0)
}

pub async fn http1(address: &str, head: Builder, body: Body) -> Response<Incoming> {
    let stream = TokioIo::new(TcpStream::connect(address).await.unwrap());
    let (mut sender, connection) = conn::http1::handshake(stream).await.unwrap();
    tokio::spawn(connection);
    sender.send_request(head.header("host", address).body(body).unwrap()).await.unwrap()
}
