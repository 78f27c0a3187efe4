//! The gRPC side: turns calls into messages for the current tenure.

use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};
use worldkeep_api::internal::{self, shard_service_server::ShardService};
use worldkeep_runtime::Host;

use crate::{state::Origin, tenure::Call};

/// Batches of notices that a gateway has not read yet. One that falls further behind loses its link.
const LINK_CAPACITY: usize = 4096;

pub struct Service {
    host: Host,
    calls: mpsc::Sender<Call>,
    links_made: AtomicU64,
}

impl Service {
    pub fn new(host: Host, calls: mpsc::Sender<Call>) -> Self {
        Self { host, calls, links_made: AtomicU64::new(0) }
    }
}

#[tonic::async_trait]
impl ShardService for Service {
    type LinkStream = ReceiverStream<Result<internal::LinkResponse, Status>>;

    async fn link(
        &self,
        request: Request<Streaming<internal::LinkRequest>>,
    ) -> Result<Response<Self::LinkStream>, Status> {
        let mut batches = request.into_inner();
        let first =
            batches.message().await?.ok_or_else(|| Status::invalid_argument("the link ended at once"))?;
        let origin = Origin { link: self.links_made.fetch_add(1, Ordering::Relaxed), gateway: first.gateway };
        let (notices, stream) = mpsc::channel(LINK_CAPACITY);
        let calls = self.calls.clone();
        self.host.spawn(async move {
            let _ = calls.send(Call::LinkOpened { origin, lease: first.lease, notices }).await;
            let mut next = Some(first);
            while let Some(batch) = next {
                let _ = calls.send(Call::Commands(origin, batch.commands)).await;
                next = batches.message().await.ok().flatten();
            }
            let _ = calls.send(Call::LinkClosed(origin.link)).await;
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn nudge(
        &self,
        _: Request<internal::NudgeRequest>,
    ) -> Result<Response<internal::NudgeResponse>, Status> {
        let _ = self.calls.try_send(Call::Nudge);
        Ok(Response::new(internal::NudgeResponse {}))
    }

    async fn release(
        &self,
        request: Request<internal::ReleaseRequest>,
    ) -> Result<Response<internal::ReleaseResponse>, Status> {
        let (answer, answered) = oneshot::channel();
        let _ = self.calls.send(Call::Ask(request.into_inner(), answer)).await;
        answered.await.map(Response::new).map_err(|_| Status::unavailable("the shard lost its lease"))
    }
}
