//! One transport to several replicas of a service.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use tonic::{Code, Status};
use tower::ServiceExt;

use crate::{Host, Transport};

/// Stays with one replica until a call to it fails or is given up, and then turns to the next. It retries
/// nothing itself: its callers do.
pub fn connect(host: &Host, addresses: &str) -> Transport {
    let replicas: Vec<Transport> = addresses.split(',').map(|address| host.connect(address.trim())).collect();
    if let [only] = &replicas[..] {
        return only.clone();
    }
    // A random start spreads the callers over the replicas.
    let turn = Arc::new(AtomicUsize::new(host.random() as usize % replicas.len()));
    Transport::new(tower::service_fn(move |request| {
        let current = turn.load(Ordering::Relaxed);
        let mut attempt = Attempt { turn: turn.clone(), current, answered: false };
        let call = replicas[current % replicas.len()].clone().oneshot(request);
        async move {
            let response = call.await?;
            // A replica that has lost the database says so at once, in the headers.
            attempt.settle(
                Status::from_header_map(response.headers())
                    .is_none_or(|status| status.code() != Code::Unavailable),
            );
            Ok(response)
        }
    }))
}

struct Attempt {
    turn: Arc<AtomicUsize>,
    current: usize,
    answered: bool,
}

impl Attempt {
    fn settle(&mut self, answered: bool) {
        self.answered = answered;
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        if !self.answered {
            // Many calls that fail together move the turn once.
            let _ = self.turn.compare_exchange(
                self.current,
                self.current + 1,
                Ordering::Relaxed,
                Ordering::Relaxed,
            );
        }
    }
}
