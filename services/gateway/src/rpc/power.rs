//! Passes questions on to the power service that leads a map.

use std::{collections::BTreeMap, sync::Mutex, time::Duration};

use tokio::time::{Instant, sleep};
use tonic::{Code, Status};
use worldkeep_api::{
    internal,
    routes::{self, MapId},
    v1,
};
use worldkeep_runtime::peers::{self, PowerClient, within};

use super::Gateway;
use crate::hub::PATIENCE;

const CALL_TIMEOUT: Duration = Duration::from_secs(2);
const RETRY_DELAY: Duration = Duration::from_millis(100);

/// By address.
#[derive(Default)]
pub struct PowerClients(Mutex<BTreeMap<String, PowerClient>>);

impl Gateway {
    /// Holds the question while the map has no lead, or its lead is still reading it.
    pub(super) async fn ask_power(
        &self,
        request: internal::GetPowerRequest,
    ) -> Result<v1::GetPowerResponse, Status> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let answer = match self.lead(request.map_id) {
                Some(mut lead) => within(CALL_TIMEOUT, lead.get_power(request)).await,
                None if !self.hub.lock().routes().maps.contains_key(&request.map_id) => {
                    Err(routes::map_ended())
                }
                None => Err(Status::unavailable("no power service is running")),
            };
            match answer {
                Err(status) if status.code() == Code::Unavailable && Instant::now() < deadline => {
                    sleep(RETRY_DELAY).await
                }
                answer => return Ok(answer?.power.unwrap_or_default()),
            }
        }
    }

    fn lead(&self, map: MapId) -> Option<PowerClient> {
        let routes = self.hub.lock().routes();
        let address = &routes.maps.get(&map)?.power.as_ref()?.address;
        let mut clients = self.power.0.lock().expect("a panic ends the process");
        if !clients.contains_key(address) {
            clients.retain(|known, _| {
                routes.maps.values().flat_map(|route| &route.power).any(|lead| lead.address == *known)
            });
            clients.insert(address.clone(), peers::power(&self.host, &self.config.secret, address));
        }
        clients.get(address).cloned()
    }
}
