//! As much HTTP/2 (RFC 9113) as one streaming call needs.
//!
//! The clients share the machine with what they measure, and a general client would take a sixth of it.

use bytes::{Buf, BufMut};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const HEAD_BYTES: usize = 9;
const MAX_FRAME_BYTES: usize = 16_384;
const FIRST_WINDOW: u32 = 65_535;
const WINDOW: u32 = 2 << 20;
const CONNECTION: u32 = 0;
const STREAM: u32 = 1;

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const SETTINGS: u8 = 4;
const PING: u8 = 6;
const WINDOW_UPDATE: u8 = 8;
/// Flags.
const ACK: u8 = 1;
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;
const INITIAL_WINDOW_SIZE: u16 = 4;

/// It ignores the server's window, which is far larger than what a client has in flight.
pub struct Call {
    socket: TcpStream,
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
    /// Bytes that were received since the last window update.
    consumed: u32,
}

impl Call {
    pub async fn open(address: &str, headers: &[(&str, &str)]) -> Self {
        let socket = TcpStream::connect(address).await.expect("the gateway takes a connection");
        socket.set_nodelay(true).unwrap();
        let mut call = Self { socket, incoming: Vec::new(), outgoing: PREFACE.into(), consumed: 0 };
        call.frame(
            SETTINGS,
            0,
            CONNECTION,
            &[&INITIAL_WINDOW_SIZE.to_be_bytes()[..], &WINDOW.to_be_bytes()].concat(),
        );
        call.frame(WINDOW_UPDATE, 0, CONNECTION, &(WINDOW - FIRST_WINDOW).to_be_bytes());
        let mut block = Vec::new();
        for (name, value) in headers {
            // A literal that is not indexed (RFC 7541, 6.2.2).
            block.push(0);
            put_literal(&mut block, name);
            put_literal(&mut block, value);
        }
        call.frame(HEADERS, END_HEADERS, STREAM, &block);
        call
    }

    pub fn send(&mut self, data: &[u8]) {
        data.chunks(MAX_FRAME_BYTES).for_each(|chunk| self.frame(DATA, 0, STREAM, chunk));
    }

    /// Writes what waits, and appends some of the response's body. Nothing is lost if this is cancelled.
    pub async fn receive(&mut self, body: &mut Vec<u8>) {
        let before = body.len();
        while body.len() == before {
            while !self.outgoing.is_empty() {
                let written = self.socket.write(&self.outgoing).await.expect("no connection is dropped");
                self.outgoing.drain(..written);
            }
            self.incoming.reserve(MAX_FRAME_BYTES);
            let read = self.socket.read_buf(&mut self.incoming).await.expect("no connection is dropped");
            assert!(read > 0, "a connection was closed");
            self.read_frames(body);
        }
    }

    fn read_frames(&mut self, body: &mut Vec<u8>) {
        let mut incoming = std::mem::take(&mut self.incoming);
        let mut rest = &incoming[..];
        while let Some(mut head) = rest.get(..HEAD_BYTES)
            && let end = HEAD_BYTES + head.get_uint(3) as usize
            && let Some(payload) = rest.get(HEAD_BYTES..end)
        {
            match (head.get_u8(), head.get_u8()) {
                (DATA, 0) => {
                    body.extend_from_slice(payload);
                    self.consumed += payload.len() as u32;
                }
                (SETTINGS, 0) => self.frame(SETTINGS, ACK, CONNECTION, &[]),
                (PING, 0) => self.frame(PING, ACK, CONNECTION, payload),
                (HEADERS, flags) if flags & END_STREAM == 0 => {}
                (SETTINGS | WINDOW_UPDATE, _) => {}
                (kind, _) => {
                    panic!("a stream was ended by a frame of type {kind}: {}", payload.escape_ascii())
                }
            }
            rest = &rest[end..];
        }
        incoming.drain(..incoming.len() - rest.len());
        self.incoming = incoming;
        if self.consumed >= WINDOW / 2 {
            let increment = std::mem::take(&mut self.consumed).to_be_bytes();
            [CONNECTION, STREAM]
                .into_iter()
                .for_each(|stream| self.frame(WINDOW_UPDATE, 0, stream, &increment));
        }
    }

    fn frame(&mut self, kind: u8, flags: u8, stream: u32, payload: &[u8]) {
        self.outgoing.put_uint(payload.len() as u64, 3);
        self.outgoing.extend([kind, flags]);
        self.outgoing.put_u32(stream);
        self.outgoing.extend_from_slice(payload);
    }
}

/// A length of 127 or more goes on as a varint (RFC 7541, 5.1).
fn put_literal(block: &mut Vec<u8>, text: &str) {
    block.push(text.len().min(127) as u8);
    if let Some(beyond) = text.len().checked_sub(127) {
        prost::encoding::encode_varint(beyond as u64, block);
    }
    block.extend_from_slice(text.as_bytes());
}
