//! Where tokens come from, and when a stream is given a new one.

use std::{convert::Infallible, error::Error, future, time::Duration};

use tokio::{
    sync::watch,
    time::{Instant, sleep_until, timeout},
};
use tonic::Status;

use super::outbox::Outbox;

/// A token is renewed this long before it expires, or halfway there if that is later.
const MARGIN: Duration = Duration::from_secs(60);
const MIN_INTERVAL: Duration = Duration::from_millis(500);
const SOURCE_PATIENCE: Duration = Duration::from_secs(30);

/// Gives a [`Session`](crate::Session) its tokens: a `String`, or a closure that returns a future.
///
/// It is asked at the start, shortly before the token expires, and when a gateway refuses the token. An
/// empty token is none, which only `worldkeep dev` accepts.
pub trait TokenSource: Send + 'static {
    /// A token that is good now. After an error the session asks again.
    fn token(&mut self) -> impl Future<Output = Result<String, Box<dyn Error + Send + Sync>>> + Send;
}

impl TokenSource for String {
    fn token(&mut self) -> impl Future<Output = Result<String, Box<dyn Error + Send + Sync>>> + Send {
        future::ready(Ok(self.clone()))
    }
}

impl<F, T> TokenSource for F
where
    F: FnMut() -> T + Send + 'static,
    T: Future<Output = Result<String, Box<dyn Error + Send + Sync>>> + Send,
{
    fn token(&mut self) -> impl Future<Output = Result<String, Box<dyn Error + Send + Sync>>> + Send {
        self()
    }
}

pub async fn ask(source: &mut impl TokenSource) -> Result<String, Status> {
    match timeout(SOURCE_PATIENCE, source.token()).await {
        Ok(Ok(token)) => Ok(token.trim().to_owned()),
        Ok(Err(error)) => Err(Status::unavailable(format!("the token source failed: {error}"))),
        Err(_) => {
            Err(Status::unavailable(format!("the token source gave nothing within {SOURCE_PATIENCE:?}")))
        }
    }
}

/// Renews one stream's token. Each heartbeat tells `lifetime` what is left, so no wall clock is trusted.
pub async fn keep_fresh(
    source: &mut impl TokenSource,
    token: &watch::Sender<Option<String>>,
    mut lifetime: watch::Receiver<Duration>,
    outbox: &Outbox,
) -> Infallible {
    while lifetime.changed().await.is_ok() {
        let left = *lifetime.borrow();
        sleep_until(Instant::now() + left.saturating_sub(MARGIN).max(left / 2).max(MIN_INTERVAL)).await;
        // A source that fails, or has nothing newer, is asked again after the next heartbeat.
        let fresh = ask(source).await.ok();
        lifetime.mark_unchanged();
        if let Some(fresh) = fresh.filter(|fresh| token.borrow().as_ref() != Some(fresh)) {
            outbox.add(|batch| batch.token = fresh.clone());
            token.send_replace(Some(fresh));
        }
    }
    future::pending().await
}
