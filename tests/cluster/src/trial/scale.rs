//! Shards come and go under a crowd.

use std::time::Duration;

use tokio::time::Instant;
use worldkeep_client::v1;

use super::{Crowd, Rig, Shape};
use crate::eventually;

pub const SHAPE: Shape = Shape { shards: 1, lease_period: Duration::from_secs(3), proxied: false };
pub const BOTS: usize = 500;
pub const MOST_SHARDS: usize = 4;
/// A window has this many actions, so that chance changes a share by about one point in a hundred.
const WINDOW_ACTIONS: u64 = 2000;
/// And it lasts this long, so that the placement has had the time to act on what it measured.
const WINDOW_TIME: Duration = Duration::from_secs(8);

/// What the shards did over a stretch of play.
#[derive(Debug)]
pub struct Window {
    /// The actions that each shard ran, oldest first.
    pub actions: Vec<u64>,
    /// Whether any region changed hands.
    pub has_moves: bool,
}

impl Window {
    async fn watch(rig: &mut Rig) -> Self {
        let before = rig.wait_until_placed().await.shards;
        let (begun, epochs) = (Instant::now(), rig.region_epochs().await);
        let actions = |status: &v1::GetStatusResponse| -> Vec<u64> {
            let since = |old: &v1::ShardStatus| {
                let new = status.shards.iter().find(|new| new.id == old.id);
                new.expect("no shard loses its lease").actions - old.actions
            };
            before.iter().map(since).collect()
        };
        let is_over = |status: &v1::GetStatusResponse| {
            begun.elapsed() >= WINDOW_TIME && actions(status).iter().sum::<u64>() >= WINDOW_ACTIONS
        };
        let after = rig.wait_for("a window's actions", is_over).await;
        Self { actions: actions(&after), has_moves: rig.region_epochs().await != epochs }
    }

    /// Each shard's part of the actions, in percent.
    pub fn shares(&self) -> Vec<f64> {
        let total: u64 = self.actions.iter().sum();
        self.actions.iter().map(|&actions| 100.0 * actions as f64 / total as f64).collect()
    }
}

/// Starts shards until there are four.
pub async fn grow(rig: &mut Rig) {
    while rig.shards.len() < MOST_SHARDS {
        rig.add_shard().await;
    }
    rig.wait_until_placed().await;
}

/// Goes from one shard to four, and by SIGTERM back to one, which is not the first.
/// Returns the window that followed the first in which no region moved.
pub async fn out_and_back(rig: &mut Rig, crowd: &Crowd) -> Window {
    grow(rig).await;
    eventually("the placement to settle", async || (!Window::watch(rig).await.has_moves).then_some(())).await;
    let window = Window::watch(rig).await;
    while rig.shards.len() > 1 {
        rig.shards.remove(0).stop().await;
    }
    rig.wait_until_placed().await;
    crowd.wait_until_served(rig, Instant::now(), 100).await;
    window
}
