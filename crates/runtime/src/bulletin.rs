//! What services tell each other that may be lost: news, who is connected where, and counts of logins.
//!
//! Nothing here is needed for play. With Redis it is shared by the cluster; without, or while Redis is
//! away, by this process.

mod link;
mod local;
mod shared;
#[cfg(test)]
mod tests;
mod wire;

use std::{fmt, sync::Arc, time::Duration};

use tokio::sync::mpsc;

pub use self::link::{InvalidUrl, RedisAccess};
use self::{local::Local, shared::Shared};

/// How long a gateway is listed after its last post.
const PRESENCE_LIFETIME: Duration = Duration::from_secs(6);
/// A player's logins are counted for this long from the first, and then afresh.
const LOGIN_WINDOW: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum News {
    /// The routes are worth reading again.
    RoutesChanged,
    /// The player has logged in as `session`, which ends the sessions before it.
    Replaced { player: String, session: u64 },
}

/// What one gateway says of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Presence {
    pub gateway: u64,
    pub streams: u64,
    pub resyncs: u64,
    pub overloads: u64,
    pub players: Vec<Connected>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connected {
    pub player: String,
    pub map_id: u32,
    pub position: [f32; 3],
}

/// Clones share one bulletin.
#[derive(Clone)]
pub struct Bulletin {
    local: Arc<Local>,
    shared: Option<Arc<Shared>>,
}

impl Bulletin {
    /// A bulletin for this process alone. It is deterministic, and spawns nothing.
    pub fn local() -> Self {
        Self { local: Arc::default(), shared: None }
    }

    /// A bulletin for all who use this Redis. A tokio task connects, and reconnects until the last clone is
    /// dropped. A Redis that hangs delays the calls of one moment by 50 ms, and then none until it is back.
    pub fn redis(url: &str) -> Result<Self, InvalidUrl> {
        Self::redis_with(url, &RedisAccess::default())
    }

    pub fn redis_with(url: &str, access: &RedisAccess) -> Result<Self, InvalidUrl> {
        let local = Arc::<Local>::default();
        Ok(Self { shared: Some(Arc::new(Shared::open(url, access, local.clone())?)), local })
    }

    /// Tells every subscriber, this process's own too. It never waits: who cannot keep up misses it.
    pub fn announce(&self, news: News) {
        self.local.announce(&news);
        if let Some(shared) = &self.shared {
            shared.announce(news);
        }
    }

    /// The news from now on.
    pub fn subscribe(&self) -> mpsc::Receiver<News> {
        self.local.subscribe()
    }

    /// Replaces what is known of a gateway, for six seconds. It never waits.
    pub fn post(&self, presence: Presence) {
        if let Some(shared) = &self.shared {
            shared.post(&presence);
        }
        self.local.post(presence);
    }

    /// Every gateway's last post, in order of id. While Redis is away, only this process's own.
    pub async fn presences(&self) -> Vec<Presence> {
        let mut presences = self.local.presences();
        if let Some(shared) = &self.shared {
            for presence in shared.presences().await {
                presences.entry(presence.gateway).or_insert(presence);
            }
        }
        presences.into_values().collect()
    }

    /// Counts a login. Past the limit, the error says how long the player must wait.
    pub async fn count_login(&self, player: &str, per_minute: u32) -> Result<(), Duration> {
        // Counting here as well keeps the start of an outage from being a fresh allowance.
        let here = self.local.count_login(player, per_minute);
        match &self.shared {
            Some(shared) => shared.count_login(player, per_minute).await.unwrap_or(here),
            None => here,
        }
    }
}

impl fmt::Debug for Bulletin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bulletin").field("redis", &self.shared.is_some()).finish_non_exhaustive()
    }
}
