//! How busy the regions are. However many consoles ask, persistence is asked about once a second.

use std::{sync::Arc, time::Duration};

use tokio::{sync::Mutex, time::Instant};
use worldkeep_api::internal::{GetLoadRequest, GetLoadResponse};
use worldkeep_runtime::peers::{PersistenceClient, within};

/// A little under a console's interval, so that one alone gets news each time.
const LIFETIME: Duration = Duration::from_millis(900);
/// The rest of an overview does not need persistence, and waits no longer for it.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Activity {
    persistence: PersistenceClient,
    /// Held during a call, so that a crowd of callers causes one.
    last: Mutex<Option<(Instant, Arc<GetLoadResponse>)>>,
}

impl Activity {
    pub fn new(persistence: PersistenceClient) -> Self {
        Self { persistence, last: Mutex::default() }
    }

    /// While persistence is away it has no rates, and the leases that were last known.
    pub async fn recent(&self) -> Arc<GetLoadResponse> {
        let mut last = self.last.lock().await;
        if let Some((_, load)) = last.as_ref().filter(|(read, _)| read.elapsed() < LIFETIME) {
            return load.clone();
        }
        let answer = within(PATIENCE, self.persistence.clone().get_load(GetLoadRequest {})).await;
        let load = Arc::new(answer.unwrap_or_else(|_| GetLoadResponse {
            leases: last.as_ref().map(|(_, load)| load.leases.clone()).unwrap_or_default(),
            rates: Vec::new(),
        }));
        *last = Some((Instant::now(), load.clone()));
        load
    }
}
