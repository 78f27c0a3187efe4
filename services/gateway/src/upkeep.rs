//! Once a second: keeps occupied instances from expiring, and forgets what was loaded of ended maps.

use std::{sync::Weak, time::Duration};

use tokio::time::{MissedTickBehavior, interval};
use worldkeep_api::internal;
use worldkeep_runtime::peers::{Outage, within};

use crate::rpc::Gateway;

const INTERVAL: Duration = Duration::from_secs(1);
const TASK: &str = "keep instances from expiring";

pub async fn run(gateway: Weak<Gateway>) {
    let (mut ticks, mut outage) = (interval(INTERVAL), Outage::default());
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        let Some(gateway) = gateway.upgrade() else { return };
        let (routes, occupied) = {
            let hub = gateway.hub.lock();
            (hub.routes(), hub.occupied_instances())
        };
        gateway.catalogues.keep(&routes);
        gateway.live_map.backdrops.keep(&routes);
        gateway.workshop.keep(&routes);
        if !occupied.is_empty() {
            let request = internal::TouchInstancesRequest { map_ids: occupied.into_iter().collect() };
            match within(2 * INTERVAL, gateway.maps.clone().touch_instances(request)).await {
                Ok(_) => outage.ended(TASK),
                Err(status) => outage.failed(TASK, &status),
            }
        }
    }
}
