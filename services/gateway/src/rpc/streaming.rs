//! The two ends of `Watch` and `Play`.

use std::{
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll},
};

use tonic::{Status, Streaming};
use worldkeep_api::{Encoded, v1};

use super::{
    caller::{Caller, Doorkeeper},
    requests,
};
use crate::{
    hub::{Hub, Order, ReplyTo, StreamId},
    shared::Shared,
};

/// What a client reads. Dropping it closes the stream.
pub struct Events {
    hub: Shared,
    pub id: StreamId,
}

impl Events {
    pub fn open(hub: &Shared, caller: &Caller) -> Result<Self, Status> {
        Ok(Self { id: hub.lock().open_stream(caller.stream_owner())?, hub: hub.clone() })
    }
}

impl futures::Stream for Events {
    type Item = Result<Encoded, Status>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.hub.lock().poll_stream(self.id, context)
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.hub.lock().close_stream(self.id);
        }
    }
}

/// Reads a client's batches, but only while it keeps up with their answers.
pub async fn read_batches(
    hub: Shared,
    doorkeeper: Doorkeeper,
    caller: Caller,
    id: StreamId,
    mut batches: Streaming<v1::PlayRequest>,
) {
    while poll_fn(|context| hub.lock().poll_room(id, context)).await {
        let next = batches.message().await;
        if let Ok(Some(batch)) = &next
            && !batch.token.is_empty()
        {
            doorkeeper.learn_key(batch.token.trim()).await;
        }
        let mut hub = hub.lock();
        let handled = match next {
            Ok(Some(batch)) => handle_batch(&mut hub, &doorkeeper, &caller, id, batch),
            Ok(None) => return hub.handle_requests_ended(id),
            Err(status) => Err(status),
        };
        if let Err(status) = handled {
            return hub.end_stream(id, Some(status));
        }
    }
}

fn handle_batch(
    hub: &mut Hub,
    doorkeeper: &Doorkeeper,
    caller: &Caller,
    id: StreamId,
    batch: v1::PlayRequest,
) -> Result<(), Status> {
    if !hub.is_open(id) {
        return Ok(());
    }
    if !batch.token.is_empty() {
        hub.renew_stream(id, doorkeeper.renewed(caller, &batch.token)?.stream_owner());
    }
    let routes = hub.routes();
    if let Some(unwatch) = batch.unwatch {
        requests::check_length("players", &unwatch.players)?;
        let players: Vec<_> =
            unwatch.players.iter().map(|player| caller.player(player)).collect::<Result<_, _>>()?;
        hub.unwatch(id, &players, &requests::regions(&routes, &unwatch.map, &unwatch.regions)?);
    }
    if let Some(watch) = batch.watch {
        hub.watch(id, requests::interest(caller, &routes, watch)?);
    }
    requests::check_length("moves", &batch.moves)?;
    requests::check_length("actions", &batch.actions)?;
    hub.expect_answers(id, batch.moves.len() + batch.actions.len());
    for report in &batch.moves {
        let (actor, ask) = requests::report(caller, report)?;
        hub.submit(Order::new(actor, ask, ReplyTo::Stream(id, None)));
    }
    for v1::TaggedAction { tag, request } in batch.actions {
        match requests::act(caller, &routes, request.unwrap_or_default()) {
            Ok((actor, ask)) => hub.submit(Order::new(actor, ask, ReplyTo::Stream(id, Some(tag)))),
            Err(status) => hub.answer_on_stream(id, Some(tag), Err(status)),
        }
    }
    Ok(())
}
