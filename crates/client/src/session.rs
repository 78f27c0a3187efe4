//! One player's session. The handle holds all state and does no I/O; `link` keeps it connected.

mod actions;
mod catalogue;
#[cfg(test)]
pub(crate) mod fake;
mod link;
mod options;
mod outbox;
mod receiving;
#[cfg(test)]
mod tests;
mod token;
mod update;

use std::{collections::VecDeque, thread};

use tokio::{
    runtime::{self, Handle},
    sync::{
        mpsc::{self, error::TryRecvError},
        oneshot,
    },
    time::{Instant, sleep_until},
};
use tonic::Status;
use worldkeep_api::convert;

use self::{
    actions::Actions,
    catalogue::Catalogue,
    link::{Input, Link, Login, Wire},
};
pub use self::{
    options::SessionOptions,
    token::TokenSource,
    update::{ActError, Ended, Ticket, Update},
};
use crate::{ConnectError, Mirror, client, v1};

/// With this many responses unread, the stream is not read, and the gateway holds back.
const QUEUED_INPUTS: usize = 32;

/// A logged-in player, with a [`Mirror`] of what is around them.
///
/// It reconnects and resumes by itself, and runs each action at most once. Its mirror changes only inside
/// [`try_next`](Self::try_next) and [`next`](Self::next), so call one of them all the time. Only `next`
/// needs an async runtime. Dropping it closes the stream without logging out.
pub struct Session {
    object_range: u32,
    inputs: mpsc::Receiver<Input>,
    /// A message asks the link to log out. Dropping it only ends the link.
    stop: Option<oneshot::Sender<()>>,
    login: Option<Login>,
    wire: Option<Wire>,
    /// Until the present stream has sent the player: when to give up on it.
    expected_by: Option<Instant>,
    /// The last pose that the game reported.
    pose: Option<v1::Pose>,
    mirror: Mirror,
    catalogue: Option<Catalogue>,
    actions: Actions,
    /// Those of one input, at most.
    updates: VecDeque<Update>,
    ended: Option<Ended>,
}

impl Session {
    /// Starts to log in, and returns at once. The network is served by the caller's tokio runtime, or by a
    /// thread of the session's own if there is none. It fails only on an address that can never work.
    pub fn start(options: SessionOptions, tokens: impl TokenSource) -> Result<Self, ConnectError> {
        let first = options.addresses.first().map_or("", String::as_str);
        client::endpoint(first, options.tls.as_ref())?;
        options
            .addresses
            .iter()
            .try_for_each(|address| client::endpoint(address, options.tls.as_ref()).map(drop))?;
        let ((sender, inputs), (stop, stopped)) = (mpsc::channel(QUEUED_INPUTS), oneshot::channel());
        let link = Link::new(options.clone(), sender).run(tokens, stopped);
        match Handle::try_current() {
            Ok(runtime) => drop(runtime.spawn(link)),
            Err(_) => runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .and_then(|runtime| {
                    thread::Builder::new().name("worldkeep".into()).spawn(move || runtime.block_on(link))
                })
                .map(drop)
                .map_err(|error| ConnectError::new(first, error))?,
        }
        Ok(Self::over(options.object_range, inputs, stop))
    }

    fn over(object_range: u32, inputs: mpsc::Receiver<Input>, stop: oneshot::Sender<()>) -> Self {
        Self {
            object_range,
            inputs,
            stop: Some(stop),
            login: None,
            wire: None,
            expected_by: None,
            pose: None,
            mirror: Mirror::new(),
            catalogue: None,
            actions: Actions::default(),
            updates: VecDeque::new(),
            ended: None,
        }
    }

    /// Takes in what has arrived, up to the next thing that the game should know. It never waits. Call it
    /// each frame until it gives `None`. The error comes after every action is settled, and then for ever.
    pub fn try_next(&mut self) -> Result<Option<Update>, Ended> {
        loop {
            if let Some(update) = self.updates.pop_front() {
                return Ok(Some(update));
            }
            if let Some(ended) = &self.ended {
                return Err(ended.clone());
            }
            match self.inputs.try_recv() {
                Ok(input) => self.receive(Some(input)),
                Err(TryRecvError::Disconnected) => self.receive(None),
                Err(TryRecvError::Empty) => {
                    self.keep_time();
                    return Ok(self.updates.pop_front());
                }
            }
        }
    }

    /// Like [`try_next`](Self::try_next), but waits. Nothing is lost if the wait is cancelled.
    pub async fn next(&mut self) -> Result<Update, Ended> {
        loop {
            if let Some(update) = self.try_next()? {
                return Ok(update);
            }
            let deadline = if self.is_connected() { self.actions.resumes_at() } else { self.expected_by };
            tokio::select! {
                biased;
                input = self.inputs.recv() => self.receive(input),
                () = async { sleep_until(deadline.unwrap_or_else(Instant::now)).await }, if deadline.is_some() => {}
            }
        }
    }

    /// Whether a stream is open and has sent the player.
    pub fn is_connected(&self) -> bool {
        self.wire.is_some() && self.expected_by.is_none()
    }

    /// The player and the regions around them. It shows nothing while the session is not connected.
    pub fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    /// The player, while the session is connected.
    pub fn player(&self) -> Option<&v1::Player> {
        self.mirror.player(&self.login.as_ref()?.player)
    }

    /// A kind of item on the player's map, once the catalogue has come.
    pub fn asset(&self, id: u32) -> Option<&v1::Asset> {
        self.catalogue.as_ref()?.assets.get(&id)
    }

    /// Reports where the player is. A report replaces one that has not left yet, and none leaves while the
    /// session is not connected. It fails for a pose that is not finite, or outside the world.
    pub fn report(&mut self, pose: v1::Pose) -> Result<(), Status> {
        convert::pose(Some(pose))?;
        self.pose = Some(pose);
        if let (Some(wire), Some(login), None) = (&self.wire, &self.login, self.expected_by) {
            let report =
                v1::MoveRequest { player: login.player.clone(), session: login.session, pose: Some(pose) };
            wire.outbox.add(|batch| batch.moves = vec![report]);
        }
        Ok(())
    }

    /// Queues an action. Actions run in order, one round trip each, whatever happens to the connection.
    /// Each gets one [`Update::Settled`], unless it is cancelled.
    pub fn act(&mut self, action: v1::Action) -> Result<Ticket, ActError> {
        if self.stop.is_none() {
            return Err(ActError::NotRun);
        }
        let ticket = self.actions.push(action)?;
        self.send_action();
        Ok(ticket)
    }

    /// Withdraws an action, if it is certain that it has not run and will not. Says whether it did.
    pub fn cancel(&mut self, ticket: Ticket) -> bool {
        let cancelled = self.actions.cancel(ticket);
        self.send_action();
        cancelled
    }

    /// Opens a new stream now, for a game that knows that the network has changed.
    pub fn reconnect(&mut self) {
        self.abandon(Status::cancelled("the game asked for a new connection"));
    }

    /// Ends the session, and tells the gateway if it can be reached. [`Ended::LoggedOut`] follows within 5 s.
    /// Actions that are still waiting are given up.
    pub fn logout(&mut self) {
        if let Some(stop) = self.stop.take() {
            // A link that is gone has sent its own ending.
            let _ = stop.send(());
            self.disconnect();
        }
    }

    pub(crate) fn map_id(&self) -> Option<u32> {
        self.login.as_ref().map(|login| login.map_id)
    }

    pub(crate) fn object_range(&self) -> u32 {
        self.object_range
    }

    /// The map and version of the catalogue, once it has come.
    pub(crate) fn catalogue(&self) -> Option<&v1::MapInfo> {
        self.catalogue.as_ref().map(|catalogue| &catalogue.map)
    }
}
