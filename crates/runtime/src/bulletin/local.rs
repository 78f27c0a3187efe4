//! The part of a bulletin that lives in this process.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{
    sync::mpsc::{self, error::TrySendError},
    time::Instant,
};

use super::{LOGIN_WINDOW, News, PRESENCE_LIFETIME, Presence};

pub const QUEUED_NEWS: usize = 1024;
/// With more players than this logging in within a minute, the oldest counts are forgotten.
pub const COUNTED_PLAYERS: usize = 65_536;

#[derive(Default)]
pub struct Local {
    subscribers: Mutex<Vec<mpsc::Sender<News>>>,
    /// By gateway, each with the time of its end.
    presences: Mutex<BTreeMap<u64, (Instant, Presence)>>,
    logins: Mutex<Logins>,
}

#[derive(Default)]
struct Logins {
    windows: BTreeMap<String, Window>,
    /// The keys of `windows`, oldest first.
    order: VecDeque<String>,
}

struct Window {
    end: Instant,
    logins: u32,
}

impl Local {
    pub fn announce(&self, news: &News) {
        lock(&self.subscribers)
            .retain(|subscriber| !matches!(subscriber.try_send(news.clone()), Err(TrySendError::Closed(_))));
    }

    pub fn subscribe(&self) -> mpsc::Receiver<News> {
        let (subscriber, news) = mpsc::channel(QUEUED_NEWS);
        lock(&self.subscribers).push(subscriber);
        news
    }

    pub fn post(&self, presence: Presence) {
        self.live_presences().insert(presence.gateway, (Instant::now() + PRESENCE_LIFETIME, presence));
    }

    pub fn presences(&self) -> BTreeMap<u64, Presence> {
        self.live_presences().iter().map(|(&gateway, (_, presence))| (gateway, presence.clone())).collect()
    }

    fn live_presences(&self) -> MutexGuard<'_, BTreeMap<u64, (Instant, Presence)>> {
        let (mut presences, now) = (lock(&self.presences), Instant::now());
        presences.retain(|_, (end, _)| *end > now);
        presences
    }

    pub fn count_login(&self, player: &str, per_minute: u32) -> Result<(), Duration> {
        let Logins { windows, order } = &mut *lock(&self.logins);
        let now = Instant::now();
        while let Some(oldest) = order.front()
            && (windows[oldest].end <= now || order.len() >= COUNTED_PLAYERS && !windows.contains_key(player))
        {
            windows.remove(oldest);
            order.pop_front();
        }
        let window = windows.entry(player.to_owned()).or_insert_with(|| {
            order.push_back(player.to_owned());
            Window { end: now + LOGIN_WINDOW, logins: 0 }
        });
        if window.logins >= per_minute {
            return Err(window.end - now);
        }
        window.logins += 1;
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
