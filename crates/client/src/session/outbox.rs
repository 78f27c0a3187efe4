//! The one request that waits to be sent on a stream. What is added joins it, so it never becomes a queue.

use std::{
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
};

use tokio_stream::Stream;

use crate::v1;

#[derive(Clone, Default)]
pub struct Outbox(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    batch: Option<v1::PlayRequest>,
    is_closed: bool,
    sender: Option<Waker>,
}

/// Closes an outbox when it is dropped, which lets go of the stream's connection.
pub struct Closer(pub Outbox);

impl Outbox {
    pub fn add(&self, write: impl FnOnce(&mut v1::PlayRequest)) {
        self.change(|state| write(state.batch.get_or_insert_default()));
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.lock();
        change(&mut state);
        let sender = state.sender.take();
        drop(state);
        sender.into_iter().for_each(Waker::wake);
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stream for Outbox {
    type Item = v1::PlayRequest;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let mut state = self.lock();
        if state.is_closed {
            return Poll::Ready(None);
        }
        if state.batch.is_none() {
            state.sender = Some(context.waker().clone());
            return Poll::Pending;
        }
        Poll::Ready(state.batch.take())
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.change(|state| state.is_closed = true);
    }
}
