//! The gRPC side: turns calls into questions for the replica.

use glam::Vec3;
use tokio::sync::{mpsc, oneshot};
use tonic::{Request, Response, Status};
use worldkeep_api::{
    convert,
    internal::{self, power_service_server::PowerService},
    routes::MapId,
    v1,
};

pub struct Question {
    pub map: MapId,
    pub point: Vec3,
    pub answer: oneshot::Sender<Result<v1::GetPowerResponse, Status>>,
}

pub struct Service(pub mpsc::Sender<Question>);

#[tonic::async_trait]
impl PowerService for Service {
    async fn get_power(
        &self,
        request: Request<internal::GetPowerRequest>,
    ) -> Result<Response<internal::GetPowerResponse>, Status> {
        let request = request.into_inner();
        let point = convert::vector("position", request.position)?;
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send(Question { map: request.map_id, point, answer }).await;
        let power = answered.await.map_err(|_| Status::unavailable("the power service is stopping"))??;
        Ok(Response::new(internal::GetPowerResponse { power: Some(power) }))
    }
}
