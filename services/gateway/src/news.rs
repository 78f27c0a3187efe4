//! What a gateway tells the others through the bulletin, and hears from them. Nothing depends on it.

use std::time::Duration;

use tokio::time::sleep;
use worldkeep_runtime::bulletin::{Bulletin, News};

use crate::shared::Shared;

const PRESENCE_INTERVAL: Duration = Duration::from_secs(2);

pub async fn post_presence(bulletin: Bulletin, hub: Shared) {
    loop {
        let presence = hub.lock().presence();
        bulletin.post(presence);
        sleep(PRESENCE_INTERVAL).await;
    }
}

/// A shard says the same, but only over a link that works.
pub async fn hear_of_logins(bulletin: Bulletin, hub: Shared) {
    let mut news = bulletin.subscribe();
    while let Some(item) = news.recv().await {
        if let News::Replaced { player, session } = item {
            hub.lock().handle_rumoured_login(&player, session);
        }
    }
}
