//! One call of a socket, made as a gRPC call within this process.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use futures::{StreamExt, stream};
use http::{HeaderValue, Request, header};
use http_body::Frame;
use http_body_util::StreamBody;
use prost_reflect::MethodDescriptor;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use tokio_tungstenite::tungstenite::Message;
use tonic::{
    Code, Status, Streaming,
    body::Body,
    codec::{DecodeBuf, Decoder},
};
use tower::ServiceExt;
use worldkeep_runtime::Grpc;

use super::frames::Form;

pub fn request(
    method: &MethodDescriptor,
    token: &str,
    messages: mpsc::Receiver<Bytes>,
) -> Result<Request<Body>, Status> {
    let mut request = Request::post(format!("/{}/{}", method.parent_service().full_name(), method.name()))
        .header(header::CONTENT_TYPE, "application/grpc");
    if !token.is_empty() {
        let bearer = HeaderValue::try_from(format!("Bearer {token}"))
            .map_err(|_| Status::unauthenticated("the token is not valid: it has a control character"))?;
        request = request.header(header::AUTHORIZATION, bearer);
    }
    let chunks = ReceiverStream::new(messages).flat_map(with_prefix).map(data_frame);
    Ok(request.body(Body::new(StreamBody::new(chunks))).expect("a method's name is a path"))
}

/// gRPC puts a compression flag and a length before each message.
fn with_prefix(message: Bytes) -> stream::Iter<std::array::IntoIter<Bytes, 2>> {
    let mut prefix = BytesMut::with_capacity(5);
    prefix.put_u8(0);
    prefix.put_u32(message.len() as u32);
    stream::iter([prefix.freeze(), message])
}

fn data_frame(chunk: Bytes) -> Result<Frame<Bytes>, Status> {
    Ok(Frame::data(chunk))
}

pub struct Call {
    pub number: u32,
    pub form: Form,
    pub method: MethodDescriptor,
    pub outbox: mpsc::Sender<Message>,
}

impl Call {
    /// Sends the responses and then one status, and returns the call's number.
    pub async fn run(self, grpc: Grpc, request: Request<Body>, stopped: oneshot::Receiver<Status>) -> u32 {
        let status = tokio::select! {
            biased;
            Ok(status) = stopped => status,
            ended = self.relay(grpc, request) => ended.err().unwrap_or_else(|| Status::new(Code::Ok, "")),
        };
        let _ = self.outbox.send(self.form.status(self.number, &status)).await;
        self.number
    }

    async fn relay(&self, grpc: Grpc, request: Request<Body>) -> Result<(), Status> {
        let Ok(response) = grpc.oneshot(request).await;
        let (head, body) = response.into_parts();
        if let Some(status) = Status::from_header_map(&head.headers) {
            return Err(status);
        }
        let mut responses = Streaming::new_response(Undecoded, body, head.status, None, Some(usize::MAX));
        while let Some(bytes) = responses.message().await? {
            let _ = self.outbox.send(self.form.message(self.number, &self.method, bytes)?).await;
        }
        Ok(())
    }
}

struct Undecoded;

impl Decoder for Undecoded {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
