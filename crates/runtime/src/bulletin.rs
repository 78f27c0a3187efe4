//! What services tell each other that may be lost: news, who is connected where, and counts of logins.
//!
//! Nothing here is needed for play. With Redis it is shared by the cluster; without, or while Redis is
//! away, by this process.

mod local;

use std::{fmt, sync::Arc, time::Duration};

use tokio::sync::mpsc;

use self::local::Local;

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
}

impl Bulletin {
    /// A bulletin for this process alone. It is deterministic, and spawns nothing.
    pub fn local() -> Self {
        Self { local: Arc::default() }
    }

    /// Tells every subscriber, this process's own too. It never waits: who cannot keep up misses it.
    pub fn announce(&self, news: News) {
        self.local.announce(&news);
    }

    /// The news from now on.
    pub fn subscribe(&self) -> mpsc::Receiver<News> {
        self.local.subscribe()
    }

    /// Replaces what is known of a gateway, for six seconds. It never waits.
    pub fn post(&self, presence: Presence) {
        self.local.post(presence);
    }

    /// Every gateway's last post, in order of id.
    pub async fn presences(&self) -> Vec<Presence> {
        self.local.presences().into_values().collect()
    }

    /// Counts a login. Past the limit, the error says how long the player must wait.
    pub async fn count_login(&self, player: &str, per_minute: u32) -> Result<(), Duration> {
        self.local.count_login(player, per_minute)
    }
}

impl fmt::Debug for Bulletin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bulletin").finish_non_exhaustive()
    }
}
