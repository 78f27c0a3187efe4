//! `EditorService`. Persistence does the work; the gateway checks the caller and says how objects look.

use std::time::Duration;

use futures::{StreamExt, stream::BoxStream};
use tonic::{Request, Response, Status};
use worldkeep_api::{
    gateway::editor_service_server::EditorService,
    internal::{self, step_request},
    v1,
};
use worldkeep_runtime::peers::within;

use super::{Gateway, caller::Caller};
use crate::hub::PATIENCE;

const MAX_EDITS: usize = 10_000;
const MAX_KEY_BYTES: usize = 64;
const MAX_IDS: usize = 1000;
/// A step may wait for other editors' steps, or for an import.
const STEP_PATIENCE: Duration = Duration::from_secs(60);

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl EditorService for Gateway {
    type ExportMapStream = BoxStream<'static, Result<v1::ExportMapResponse, Status>>;

    async fn edit(&self, request: Request<v1::EditRequest>) -> Reply<v1::EditResponse> {
        let (editor, request) = (self.caller(&request)?, request.into_inner());
        let count = request.edits.len();
        if !(1..=MAX_EDITS).contains(&count) {
            return Err(Status::invalid_argument(format!("a step has 1 to {MAX_EDITS} edits, not {count}")));
        }
        let result = self.step(&editor, step_request::Request::Edit(request)).await?;
        Ok(Response::new(v1::EditResponse { result }))
    }

    async fn undo(&self, request: Request<v1::UndoRequest>) -> Reply<v1::UndoResponse> {
        let editor = self.caller(&request)?;
        let result = self.step(&editor, step_request::Request::Undo(request.into_inner())).await?;
        Ok(Response::new(v1::UndoResponse { result }))
    }

    async fn redo(&self, request: Request<v1::RedoRequest>) -> Reply<v1::RedoResponse> {
        let editor = self.caller(&request)?;
        let result = self.step(&editor, step_request::Request::Redo(request.into_inner())).await?;
        Ok(Response::new(v1::RedoResponse { result }))
    }

    async fn find_objects(&self, request: Request<v1::FindObjectsRequest>) -> Reply<v1::FindObjectsResponse> {
        let request = request.into_inner();
        let count = request.ids.len();
        if count > MAX_IDS {
            return Err(Status::invalid_argument(format!("ids holds at most {MAX_IDS}, not {count}")));
        }
        let map = self.map(&request.map).await?;
        let find = internal::FindObjectsRequest { map_id: map.id, request: Some(request) };
        let mut page =
            within(PATIENCE, self.level.clone().find_objects(find)).await?.page.unwrap_or_default();
        let catalogue = self.catalogues.get(&map).await?;
        page.objects.iter_mut().for_each(|object| catalogue.fill_appearance(object));
        Ok(Response::new(page))
    }

    async fn export_map(&self, request: Request<v1::ExportMapRequest>) -> Reply<Self::ExportMapStream> {
        let request = request.into_inner();
        let map_id = self.map(&request.map).await?.id;
        let export = internal::ExportMapRequest { map_id, request: Some(request) };
        let pieces = self.level.clone().export_map(export).await?.into_inner();
        Ok(Response::new(pieces.map(|piece| Ok(piece?.piece.unwrap_or_default())).boxed()))
    }
}

impl Gateway {
    async fn step(
        &self,
        editor: &Caller,
        request: step_request::Request,
    ) -> Result<Option<v1::StepResult>, Status> {
        let (step_request::Request::Edit(v1::EditRequest { map, key, .. })
        | step_request::Request::Undo(v1::UndoRequest { map, key })
        | step_request::Request::Redo(v1::RedoRequest { map, key })) = &request;
        if key.len() > MAX_KEY_BYTES || key.contains(char::is_control) {
            let rule = format!("key must be at most {MAX_KEY_BYTES} bytes long, with no control characters");
            return Err(Status::invalid_argument(rule));
        }
        let map_id = self.map(map).await?.id;
        let step =
            internal::StepRequest { map_id, editor: editor.subject().to_owned(), request: Some(request) };
        Ok(within(STEP_PATIENCE, self.level.clone().step(step)).await?.result)
    }
}
