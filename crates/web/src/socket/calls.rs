//! The open calls of one socket.

use std::collections::HashMap;

use bytes::Bytes;
use prost_reflect::MethodDescriptor;
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
};
use tokio_tungstenite::tungstenite::{
    Message,
    protocol::{CloseFrame, frame::coding::CloseCode},
};
use tonic::{Status, transport::server::TcpConnectInfo};
use worldkeep_runtime::Grpc;

use super::{
    call::{self, Call},
    frames::{Deed, Form, Incoming, Payload, close, find_method},
};

const MAX_OPEN_CALLS: usize = 256;

/// Dropping it ends them.
pub struct Calls {
    grpc: Grpc,
    peer: Option<TcpConnectInfo>,
    outbox: mpsc::Sender<Message>,
    open: HashMap<u32, Open>,
    /// Each returns the number of its call.
    tasks: JoinSet<u32>,
    newest: u32,
}

struct Open {
    method: MethodDescriptor,
    /// `None` once the requests have ended.
    requests: Option<mpsc::Sender<Bytes>>,
    stop: oneshot::Sender<Status>,
}

impl Calls {
    pub fn new(grpc: Grpc, peer: Option<TcpConnectInfo>, outbox: mpsc::Sender<Message>) -> Self {
        Self { grpc, peer, outbox, open: HashMap::new(), tasks: JoinSet::new(), newest: 0 }
    }

    /// An error closes the socket. It waits while the frame's call has no room.
    pub async fn handle(&mut self, frame: Message) -> Result<(), CloseFrame> {
        let incoming = match frame {
            Message::Binary(bytes) => Incoming::from_binary(bytes),
            Message::Text(text) => Incoming::from_json(&text),
            _ => return Ok(()),
        };
        let Incoming { form, call, method, token, mut deed } =
            incoming.map_err(|cause| close(CloseCode::Invalid, &format!("not a SocketRequest: {cause}")))?;
        while let Some(Ok(ended)) = self.tasks.try_join_next() {
            self.open.remove(&ended);
        }
        match (method.is_empty(), call > self.newest) {
            (false, true) => {
                self.newest = call;
                match self.open(form, call, &method, &token) {
                    Ok(method) if method.is_client_streaming() => {}
                    Ok(_) => deed = deed.or(Some(Deed::Send(Payload::Binary(Bytes::new())))),
                    Err(status) => drop(self.outbox.send(form.status(call, &status)).await),
                }
            }
            (true, false) if call != 0 => {}
            (false, false) => return Err(close(CloseCode::Policy, "a new call needs a higher number")),
            (true, _) => return Err(close(CloseCode::Policy, "a new call needs a number and a method")),
        }
        if let Some(deed) = deed
            && let Err(status) = self.carry_out(call, deed).await
            && let Some(open) = self.open.remove(&call)
        {
            let _ = open.stop.send(status);
        }
        Ok(())
    }

    fn open(
        &mut self,
        form: Form,
        number: u32,
        method: &str,
        token: &str,
    ) -> Result<MethodDescriptor, Status> {
        if self.tasks.len() >= MAX_OPEN_CALLS {
            return Err(Status::resource_exhausted(format!("a socket may have {MAX_OPEN_CALLS} open calls")));
        }
        let method = find_method(method).ok_or_else(|| Status::unimplemented("there is no such method"))?;
        let ((requests, queue), (stop, stopped)) = (mpsc::channel(1), oneshot::channel());
        let mut request = call::request(&method, token, queue)?;
        if let Some(peer) = &self.peer {
            request.extensions_mut().insert(peer.clone());
        }
        let call = Call { number, form, method: method.clone(), outbox: self.outbox.clone() };
        self.tasks.spawn(call.run(self.grpc.clone(), request, stopped));
        self.open.insert(number, Open { method: method.clone(), requests: Some(requests), stop });
        Ok(method)
    }

    /// An error ends the call. Frames that crossed its end on the way are ignored.
    async fn carry_out(&mut self, call: u32, deed: Deed) -> Result<(), Status> {
        let Some(open) = self.open.get_mut(&call) else { return Ok(()) };
        match deed {
            Deed::Cancel => return Err(Status::cancelled("the client cancelled the call")),
            Deed::End => open.requests = None,
            Deed::Send(payload) => {
                let Some(requests) = &open.requests else { return Ok(()) };
                let is_read = requests.send(payload.encode(&open.method)?).await.is_ok();
                if !is_read || !open.method.is_client_streaming() {
                    open.requests = None;
                }
            }
        }
        Ok(())
    }
}
