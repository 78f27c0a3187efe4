//! A WebSocket that carries many calls. See `socket.proto`.

mod call;
mod calls;
mod frames;

use std::time::Duration;

use futures::{SinkExt, StreamExt, stream::SplitSink};
use http::{Request, Response, StatusCode};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::{
    io::{self, AsyncWriteExt},
    sync::mpsc,
    time,
};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        self, Message,
        handshake::server::create_response_with_body,
        protocol::{CloseFrame, Role, WebSocketConfig, frame::coding::CloseCode},
    },
};
use tonic::{body::Body, transport::server::TcpConnectInfo};
use worldkeep_runtime::{Grpc, KEEP_ALIVE_INTERVAL, KEEP_ALIVE_TIMEOUT, telemetry::metrics};

use self::{calls::Calls, frames::close};
use crate::site::text;

/// A little more than a request may have, so that one just over that limit fails alone, as it does in gRPC.
const MAX_FRAME_BYTES: usize = (4 << 20) + (64 << 10);
/// Each socket keeps this much, whether it is busy or not.
const READ_BUFFER_BYTES: usize = 4096;
/// Beyond this the calls wait, and the gateway treats their client as slow.
const OUTBOX_FRAMES: usize = 8;
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

type Socket = WebSocketStream<TokioIo<Upgraded>>;

pub fn accept(mut request: Request<Body>, grpc: Grpc) -> Response<Body> {
    let response = match create_response_with_body(&request, Body::empty) {
        Ok(response) => response,
        Err(error) => return text(StatusCode::BAD_REQUEST, &error.to_string()),
    };
    let peer = request.extensions().get::<TcpConnectInfo>().cloned();
    let upgrade = hyper::upgrade::on(&mut request);
    tokio::spawn(async move {
        let Ok(upgraded) = upgrade.await else { return };
        // The HTTP connection's count ends with the upgrade.
        let _counted = metrics::gateway::CONNECTIONS.share().with(1);
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_frame_size(Some(MAX_FRAME_BYTES))
            .max_message_size(Some(MAX_FRAME_BYTES));
        run(Socket::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(config)).await, grpc, peer)
            .await;
    });
    response
}

async fn run(socket: Socket, grpc: Grpc, peer: Option<TcpConnectInfo>) {
    let (mut sink, mut frames) = socket.split();
    let (outbox, outgoing) = mpsc::channel(OUTBOX_FRAMES);
    let mut calls = Calls::new(grpc, peer, outbox);
    let reading = async {
        loop {
            // A live client answers pings, so this also ends one that blocks its own calls by not reading.
            let step = async {
                calls.handle(frames.next().await.ok_or(None)?.map_err(close_for)?).await.map_err(Some)
            };
            match time::timeout(KEEP_ALIVE_INTERVAL + KEEP_ALIVE_TIMEOUT, step).await {
                Ok(Ok(())) => {}
                Ok(Err(farewell)) => return farewell,
                Err(_) => return Some(close(CloseCode::Away, "no answer to pings")),
            }
        }
    };
    let farewell = tokio::select! {
        biased;
        _ = write(&mut sink, outgoing) => None,
        farewell = reading => farewell,
    };
    drop(calls);
    if let (Some(farewell), Ok(socket)) = (farewell, sink.reunite(frames)) {
        let _ = time::timeout(CLOSE_PATIENCE, say_farewell(socket, farewell)).await;
    }
}

async fn write(
    sink: &mut SplitSink<Socket, Message>,
    mut outgoing: mpsc::Receiver<Message>,
) -> tungstenite::Result<()> {
    let mut pings = time::interval_at(time::Instant::now() + KEEP_ALIVE_INTERVAL, KEEP_ALIVE_INTERVAL);
    pings.set_missed_tick_behavior(time::MissedTickBehavior::Delay);
    loop {
        let frame = tokio::select! {
            biased;
            _ = pings.tick() => Message::Ping(Default::default()),
            Some(frame) = outgoing.recv() => frame,
        };
        sink.feed(frame).await?;
        if outgoing.is_empty() {
            sink.flush().await?;
        }
    }
}

async fn say_farewell(mut socket: Socket, farewell: CloseFrame) -> tungstenite::Result<()> {
    socket.close(Some(farewell)).await?;
    let stream = socket.get_mut();
    stream.shutdown().await?;
    // Closing with bytes unread would reset the connection, and the client could miss the reason.
    io::copy(stream, &mut io::sink()).await?;
    Ok(())
}

/// `None` if nobody is left to tell.
fn close_for(error: tungstenite::Error) -> Option<CloseFrame> {
    match error {
        tungstenite::Error::Capacity(_) => Some(close(CloseCode::Size, "a frame may have 4 MiB")),
        tungstenite::Error::Utf8(_) => Some(close(CloseCode::Invalid, "a text frame is not UTF-8")),
        tungstenite::Error::Protocol(error) => Some(close(CloseCode::Protocol, &error.to_string())),
        _ => None,
    }
}
