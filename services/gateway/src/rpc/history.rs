//! Asks persistence for moves, and names their kinds.

use std::{collections::BTreeSet, time::Duration};

use tonic::Status;
use worldkeep_api::{
    internal,
    v1::{self, get_history_request::Subject},
};
use worldkeep_runtime::peers::within;

use super::Gateway;

const CALL_TIMEOUT: Duration = Duration::from_secs(30);

impl Gateway {
    pub(super) async fn history(
        &self,
        query: v1::GetHistoryRequest,
    ) -> Result<v1::GetHistoryResponse, Status> {
        let mut page = self.find_moves(query).await?;
        let routes = self.hub.lock().routes();
        let maps: BTreeSet<_> = page.moves.iter().map(|step| step.map_id).collect();
        for route in maps.iter().filter_map(|map| routes.maps.get(map)) {
            // A map may end at any moment, and its moves are worth having without names.
            let Ok(catalogue) = self.catalogues.get(&route.info).await else { continue };
            for step in page.moves.iter_mut().filter(|step| step.map_id == route.info.id) {
                step.name = catalogue.name_of(step.asset).into();
            }
        }
        Ok(page)
    }

    /// An item's last move, however old, which says where it is. NOT_FOUND if the ledger has none.
    pub(super) async fn whereabouts(&self, item: u64) -> Result<v1::ItemMove, Status> {
        let mut query =
            v1::GetHistoryRequest { subject: Some(Subject::Item(item)), limit: 1, ..Default::default() };
        loop {
            let mut page = self.find_moves(query.clone()).await?;
            match page.moves.pop() {
                Some(last) => return Ok(last),
                None if page.next_page.is_empty() => {
                    return Err(Status::not_found(format!("there is no item {item}")));
                }
                None => query.page = page.next_page,
            }
        }
    }

    async fn find_moves(&self, query: v1::GetHistoryRequest) -> Result<v1::GetHistoryResponse, Status> {
        let map_id = match query.subject {
            Some(Subject::Area(_)) => self.map(&query.map).await?.id,
            _ => 0,
        };
        let request = internal::FindMovesRequest { query: Some(query), map_id };
        Ok(within(CALL_TIMEOUT, self.history.clone().find_moves(request)).await?.page.unwrap_or_default())
    }
}
