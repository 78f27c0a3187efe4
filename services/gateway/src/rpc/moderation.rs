use tonic::Status;
use worldkeep_api::v1;

use super::Gateway;

impl Gateway {
    pub(super) async fn kick_player(
        &self,
        _caller: &super::caller::Caller,
        _request: v1::KickRequest,
    ) -> Result<v1::KickResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    pub(super) async fn ban_player(
        &self,
        _caller: &super::caller::Caller,
        _request: v1::BanRequest,
    ) -> Result<v1::BanResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    pub(super) async fn unban_player(
        &self,
        _caller: &super::caller::Caller,
        _request: v1::UnbanRequest,
    ) -> Result<v1::UnbanResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    pub(super) async fn bans(&self, _request: v1::ListBansRequest) -> Result<v1::ListBansResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    pub(super) async fn revoke(
        &self,
        _caller: &super::caller::Caller,
        _request: v1::RevokeTokenRequest,
    ) -> Result<v1::RevokeTokenResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    pub(super) async fn confiscate_item(
        &self,
        _caller: &super::caller::Caller,
        _request: v1::ConfiscateRequest,
    ) -> Result<v1::ConfiscateResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    pub(super) async fn hand_back(
        &self,
        _caller: &super::caller::Caller,
        _request: v1::ReturnItemRequest,
    ) -> Result<v1::ReturnItemResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    pub(super) async fn demolish(
        &self,
        _caller: &super::caller::Caller,
        _request: v1::RemoveBarricadesRequest,
    ) -> Result<v1::RemoveBarricadesResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }

    pub(super) async fn deeds(
        &self,
        _request: v1::ListDeedsRequest,
    ) -> Result<v1::ListDeedsResponse, Status> {
        Err(Status::unimplemented("not built yet"))
    }
}
