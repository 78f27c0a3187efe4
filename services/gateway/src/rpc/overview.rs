use tonic::Status;
use worldkeep_api::v1;

use super::Gateway;

impl Gateway {
    pub(super) async fn overview(
        &self,
        _request: v1::GetOverviewRequest,
    ) -> Result<v1::GetOverviewResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    pub(super) async fn backdrop(
        &self,
        _request: v1::GetBackdropRequest,
    ) -> Result<v1::GetBackdropResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }
}
