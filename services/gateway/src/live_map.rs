//! What consoles draw a map from, kept so that many of them cost no more than one.

mod activity;
mod backdrops;
mod relief;

use worldkeep_runtime::{Host, peers::PersistenceClient};

use self::{activity::Activity, backdrops::Backdrops};

pub struct LiveMap {
    pub backdrops: Backdrops,
    pub activity: Activity,
}

impl LiveMap {
    pub fn new(host: Host, persistence: PersistenceClient) -> Self {
        Self { backdrops: Backdrops::new(host, persistence.clone()), activity: Activity::new(persistence) }
    }
}
