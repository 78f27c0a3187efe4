//! The hub behind a lock, with the time.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use tokio::time::{Instant, sleep, sleep_until};

use crate::hub::Hub;

/// Other players' events are gathered for this long. A player's own replies never wait for it.
const TICK: Duration = Duration::from_millis(50);
/// The writes that a tick causes are spread over its slices, so that no reply waits behind all of them.
const SLICE: Duration = Duration::from_millis(2);

/// No one waits while holding the lock.
#[derive(Clone)]
pub struct Shared(Arc<(Mutex<Hub>, Instant)>);

impl Shared {
    pub fn new(hub: Hub) -> Self {
        Self(Arc::new((Mutex::new(hub), Instant::now())))
    }

    pub fn lock(&self) -> MutexGuard<'_, Hub> {
        let mut hub = self.0.0.lock().expect("a panic in the hub ends the process");
        hub.handle_time(self.0.1.elapsed());
        hub
    }

    pub async fn tick_forever(self) {
        loop {
            let next_tick = Instant::now() + TICK;
            self.lock().handle_tick();
            let slices_left = || (next_tick - Instant::now()).div_duration_f32(SLICE) as usize;
            while self.lock().wake_watchers(slices_left()) {
                sleep(SLICE).await;
            }
            sleep_until(next_tick).await;
        }
    }
}
