//! Which roles may make each call. A call that is not listed here is refused to all.
//!
//! What depends on the request, such as who may ask for an action, is left to its handler.

use std::sync::Arc;

use http::request::Parts;
use tonic::Status;
use worldkeep_runtime::{
    auth::Role::{self, Editor, GameServer, Operator, Player},
    gate::Gate,
};

use super::Gateway;

fn roles(service: &str, method: &str) -> Option<&'static [Role]> {
    Some(match (service, method) {
        ("WorldService", "Look" | "Watch" | "Play" | "ListMaps" | "GetCatalogue") => {
            &[Player, GameServer, Editor, Operator]
        }
        ("WorldService", "Login" | "Logout" | "Move") => &[Player, GameServer],
        ("WorldService", "Act" | "GetPlayer") => &[Player, GameServer, Operator],
        ("WorldService", "GetEntity" | "Clear") => &[GameServer, Operator],
        ("WorldService", "GetPower") => &[GameServer, Editor, Operator],
        ("EditorService", "FindObjects") => &[Editor, GameServer, Operator],
        ("EditorService", "Edit" | "Undo" | "Redo" | "ExportMap") => &[Editor, Operator],
        ("InstanceService", "CreateInstance" | "ListInstances" | "DeleteInstance") => &[GameServer, Operator],
        (
            "AdminService",
            "ImportMap" | "WipeMap" | "DeleteMap" | "SetHooks" | "ImportSave" | "ExportSave",
        )
        | ("AdminService", "GetStatus" | "Drain" | "MoveRegion" | "GetOverview" | "GetBackdrop")
        | ("AdminService", "Audit" | "GetHistory" | "IssueToken" | "RevokeToken" | "ListDeeds")
        | ("AdminService", "Kick" | "Ban" | "Unban" | "ListBans")
        | ("AdminService", "Confiscate" | "ReturnItem" | "RemoveBarricades") => &[Operator],
        _ => return None,
    })
}

/// Stands before every route, and hands the caller on to the handler.
pub struct Access(pub Arc<Gateway>);

impl Gate for Access {
    async fn admit(&self, call: &mut Parts) -> Result<(), Status> {
        let path = call.uri.path().strip_prefix("/worldkeep.v1.");
        let (service, method) = path.and_then(|path| path.split_once('/')).unwrap_or_default();
        let roles = roles(service, method).ok_or_else(|| Status::unimplemented("there is no such call"))?;
        let caller = self.0.identify(call).await?;
        caller.require(roles, format_args!("call {method}"))?;
        call.extensions.insert(caller);
        Ok(())
    }
}
