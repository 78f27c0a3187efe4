//! The history of items: look-ups in the ledger, by an index that is built after the commits.
//!
//! A trigger lists each new ledger row in `ledger_backlog`. [`indexer`] takes thousands of them at a time, and
//! writes one *block* for each key, which says in which of those rows its [`subject`]s occur. A look-up reads the
//! backlog as well as the blocks, so it misses nothing that was committed.

mod candidates;
mod indexer;
mod moves;
mod query;
mod search;
mod subject;

use std::time::Duration;

use tokio::{sync::Semaphore, time};
use tonic::{Request, Response, Status};
use worldkeep_api::internal::{self, history_service_server::HistoryService};

use self::query::Query;
use crate::{Result, Store};

/// Each holds a connection that commits may want.
const MAX_SEARCHES: usize = 2;
const MAX_WAIT: Duration = Duration::from_secs(5);
/// The ids of a block's ledger rows are less than this apart, which tells a look-up where to start.
const BLOCK_SPAN: i64 = 4096;

pub struct Service {
    store: Store,
    places: Semaphore,
}

impl Service {
    pub fn start(store: Store) -> Self {
        store.host.spawn(indexer::run(store.clone()));
        Self { store, places: Semaphore::new(MAX_SEARCHES) }
    }
}

#[async_trait::async_trait]
impl HistoryService for Service {
    async fn find_moves(
        &self,
        request: Request<internal::FindMovesRequest>,
    ) -> Result<Response<internal::FindMovesResponse>> {
        let query = Query::try_from(request.into_inner())?;
        let _place = time::timeout(MAX_WAIT, self.places.acquire())
            .await
            .map_err(|_| Status::unavailable("too many look-ups are running: try again later"))?;
        Ok(Response::new(internal::FindMovesResponse { page: Some(search::page(&self.store, query).await?) }))
    }
}
