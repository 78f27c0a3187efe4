//! A gRPC call between simulated machines: the real bytes, without HTTP/2 or sockets.

use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::sync::{mpsc, oneshot};
use tonic::{Status, body::Body};
use tower::ServiceExt;

use crate::network::{Name, Network};

/// Stands in for a connection's buffers: a sender waits when the receiver does not read.
const FRAMES_IN_FLIGHT: usize = 8;

pub async fn call(
    network: Network,
    from: Name,
    to: Name,
    request: http::Request<Body>,
) -> Result<http::Response<Body>, Status> {
    network.carry(&from, &to, request.uri().path().as_bytes()).await;
    let routes =
        network.routes(&to).ok_or_else(|| Status::unavailable(format!("{to} refused the connection")))?;
    let request = request.map(|body| pipe(&network, &from, &to, body));
    let (reply, replied) = oneshot::channel();
    let (server, name) = (network.clone(), to.clone());
    // The handler runs on even if the caller gives up, as a request that is under way may.
    network.spawn(&name, async move {
        let Ok(response) = routes.oneshot(request).await;
        server.carry(&to, &from, &[]).await;
        let _ = reply.send(response.map(|body| pipe(&server, &to, &from, body)));
    });
    replied.await.map_err(|_| broken())
}

/// The body as it arrives. If the sender dies first, it ends with an error.
fn pipe(network: &Network, from: &Name, to: &Name, mut body: Body) -> Body {
    let (frames, arriving) = mpsc::channel::<Option<Frame<Bytes>>>(FRAMES_IN_FLIGHT);
    let (carrier, sender, receiver) = (network.clone(), from.clone(), to.clone());
    network.spawn(from, async move {
        loop {
            let frame = tokio::select! {
                biased;
                () = frames.closed() => return,
                frame = body.frame() => frame.transpose(),
            };
            let Ok(frame) = frame else { return };
            let data = frame.as_ref().and_then(Frame::data_ref).cloned().unwrap_or_default();
            carrier.carry(&sender, &receiver, &data).await;
            let is_end = frame.is_none();
            if frames.send(frame).await.is_err() || is_end {
                return;
            }
        }
    });
    Body::new(StreamBody::new(
        stream::unfold(Some(arriving), |arriving| async {
            let mut arriving = arriving?;
            match arriving.recv().await {
                Some(frame) => frame.map(|frame| (Ok(frame), Some(arriving))),
                None => Some((Err(broken()), None)),
            }
        })
        .fuse(),
    ))
}

fn broken() -> Status {
    Status::unavailable("the connection broke")
}
