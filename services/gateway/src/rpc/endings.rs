//! Asks persistence to end a map, and waits for it.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use tonic::{Code, Status};
use worldkeep_api::{
    internal::{self, end_map_request::Way},
    names,
    routes::RouteTable,
    v1,
};
use worldkeep_runtime::peers::within;

use super::{Gateway, caller::Caller};
use crate::hub::PATIENCE;

/// A wipe hands all of a map's level objects over in its first transaction.
const CALL_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

impl Gateway {
    /// `map_id` is 0 for the map that has the name now.
    pub(super) async fn end_map(
        &self,
        caller: &Caller,
        name: String,
        map_id: u32,
        way: Way,
    ) -> Result<Option<v1::MapEnding>, Status> {
        names::check_map(&name)?;
        let map_id = if map_id == 0 { self.map(&name).await?.id } else { map_id };
        let kind = if matches!(way, Way::WipeKeepingInventories(_)) { "wipe" } else { "delete" };
        let deed = self.begin_deed(caller, kind, format!("{name} (map {map_id})"), "").await?;
        let inventories = if way == Way::WipeKeepingInventories(false) { "destroyed" } else { "kept" };
        let request =
            internal::EndMapRequest { map_id, name, subject: caller.subject().into(), way: Some(way) };
        let describe = |ending: &Option<v1::MapEnding>| match ending {
            Some(ending) if ending.finished => {
                format!("items destroyed: {}; inventories {inventories}", ending.destroyed_items)
            }
            _ => format!("begun; inventories {inventories}"),
        };
        deed.finish(self.await_ending(request).await, describe).await
    }

    async fn await_ending(&self, request: internal::EndMapRequest) -> Result<Option<v1::MapEnding>, Status> {
        let map_id = request.map_id;
        let (deadline, mut known) = (Instant::now() + PATIENCE, None);
        loop {
            let late = Instant::now() >= deadline;
            match within(CALL_TIMEOUT, self.maps.clone().end_map(request.clone())).await {
                Ok(response) => known = response.ending,
                Err(status) if status.code() != Code::Unavailable || (late && known.is_none()) => {
                    return Err(status);
                }
                Err(_) => {}
            }
            if late || known.as_ref().is_some_and(|ending| ending.finished) {
                break;
            }
            sleep(POLL_INTERVAL).await;
        }
        // The caller's next request may use the name.
        self.routes_when(PATIENCE, |routes: &RouteTable| !routes.maps.contains_key(&map_id)).await;
        Ok(known)
    }
}
