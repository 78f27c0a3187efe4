use tonic::Status;
use worldkeep_api::v1;

use super::Gateway;

impl Gateway {
    pub(super) async fn history(
        &self,
        _request: v1::GetHistoryRequest,
    ) -> Result<v1::GetHistoryResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    /// An item's last move, however old, which says where it is. NOT_FOUND if the ledger has none.
    pub(super) async fn whereabouts(&self, _item: u64) -> Result<v1::ItemMove, Status> {
        Err(Status::unimplemented("not built yet"))
    }
}
