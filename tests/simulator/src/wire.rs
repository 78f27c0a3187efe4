//! A gRPC call between simulated machines: the real bytes, without HTTP/2 or sockets.
//!
//! What was sent still arrives if its sender dies or gives up, however late.

use bytes::Bytes;
use futures::{FutureExt, StreamExt, stream};
use http_body::{Body as _, Frame};
use http_body_util::{BodyExt, StreamBody};
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status, body::Body};
use tower::ServiceExt;

use crate::network::{Name, Network};

/// Stands in for a connection's buffers: a sender waits when the receiver does not read.
const FRAMES_IN_FLIGHT: usize = 32;

/// One direction of a connection.
#[derive(Clone)]
struct Way {
    network: Network,
    from: Name,
    to: Name,
    connection: CancellationToken,
}

/// A frame, or `None` for the end, and when it arrives.
type Parcel = (Instant, Option<Frame<Bytes>>);

pub async fn call(
    network: Network,
    from: Name,
    to: Name,
    request: http::Request<Body>,
) -> Result<http::Response<Body>, Status> {
    let there = Way { connection: network.connection(&from, &to), network: network.clone(), from, to };
    let (back, due) = (there.reverse(), network.due());
    network.add_to_trace(&there.from, &there.to, request.uri().path().as_bytes());
    let Some(routes) = network.routes(&there.to) else {
        there.arrive(due).await;
        return Err(Status::unavailable(format!("{} refused the connection", there.to)));
    };
    let request = request.map(|body| there.pipe(body, due));
    let (mut reply, replied) = oneshot::channel();
    network.spawn(&back.from, async move {
        there.arrive(due).await;
        // A server may or may not learn in time that its caller has given up.
        let notices = there.network.random(2) == 0;
        let is_commit = request.uri().path().ends_with("/Commit");
        let response = tokio::select! {
            biased;
            Ok(response) = routes.oneshot(request) => response,
            () = reply.closed(), if notices => return,
        };
        if is_commit {
            check_commit(&there, response.headers());
        }
        if !there.network.loses_reply() {
            let due = there.network.due();
            let _ = reply.send((due, response.map(|body| there.reverse().pipe(body, due))));
        }
    });
    let answer = async {
        let answer = replied.await.ok();
        back.arrive(answer.as_ref().map_or_else(Instant::now, |(due, _)| *due)).await;
        Some(answer?.1)
    };
    back.connection.run_until_cancelled(answer).await.flatten().ok_or_else(broken)
}

/// A shard survives a refused batch by starting afresh, which would hide the fault that made it.
fn check_commit(way: &Way, headers: &http::HeaderMap) {
    if let Some(status) =
        Status::from_header_map(headers).filter(|status| status.code() == Code::InvalidArgument)
    {
        way.network.fail(format!("{} sent a batch that can never commit: {}", way.from, status.message()));
    }
}

impl Way {
    fn reverse(&self) -> Self {
        Self { from: self.to.clone(), to: self.from.clone(), ..self.clone() }
    }

    async fn arrive(&self, due: Instant) {
        self.network.arrive(&self.from, &self.to, due).await;
    }

    /// The body as it arrives, with what is ready now coming at `due`. If its sender dies, it ends with an error.
    fn pipe(&self, mut body: Body, due: Instant) -> Body {
        let (parcels, arriving) = mpsc::channel(FRAMES_IN_FLIGHT);
        if !self.send_ready(&mut body, &parcels, due) {
            self.network.spawn(&self.from, self.clone().send_rest(body, parcels));
        }
        let frames = stream::unfold(Some((self.clone(), arriving)), |state| async {
            let (way, mut arriving) = state?;
            match way.connection.run_until_cancelled(way.receive(&mut arriving)).await.flatten() {
                Some(frame) => frame.map(|frame| (Ok(frame), Some((way, arriving)))),
                None => Some((Err(broken()), None)),
            }
        });
        Body::new(StreamBody::new(frames.fuse()))
    }

    /// True if that was all, as it is for most calls.
    fn send_ready(&self, body: &mut Body, parcels: &mpsc::Sender<Parcel>, due: Instant) -> bool {
        while let Ok(room) = parcels.try_reserve() {
            let next = if body.is_end_stream() { Some(None) } else { body.frame().now_or_never() };
            let Some(frame) = next else { break };
            let Ok(frame) = frame.transpose() else { return true };
            let is_end = self.note(&frame);
            room.send((due, frame));
            if is_end {
                return true;
            }
        }
        false
    }

    async fn send_rest(self, mut body: Body, parcels: mpsc::Sender<Parcel>) {
        loop {
            let frame = tokio::select! {
                biased;
                () = parcels.closed() => break,
                frame = body.frame() => frame.transpose(),
            };
            let Ok(frame) = frame else { return };
            let is_end = self.note(&frame);
            if parcels.send((self.network.due(), frame)).await.is_err() || is_end {
                break;
            }
        }
        // The word that the receiver has gone must travel too.
        self.reverse().arrive(Instant::now()).await;
    }

    /// Traces a frame, and says whether it is the end.
    fn note(&self, frame: &Option<Frame<Bytes>>) -> bool {
        if let Some(data) = frame.as_ref().and_then(Frame::data_ref) {
            self.network.add_to_trace(&self.from, &self.to, data);
        }
        frame.is_none()
    }

    /// `None` if the sender died.
    async fn receive(&self, arriving: &mut mpsc::Receiver<Parcel>) -> Option<Option<Frame<Bytes>>> {
        let parcel = arriving.recv().await;
        self.arrive(parcel.as_ref().map_or_else(Instant::now, |(due, _)| *due)).await;
        Some(parcel?.1)
    }
}

fn broken() -> Status {
    Status::unavailable("the connection broke")
}
