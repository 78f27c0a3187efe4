//! The session's side of the network: it logs in, opens one stream after another, and notices their ends.

use std::{convert::Infallible, future, time::Duration};

use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, sleep, timeout},
};
use tonic::{Code, Response, Status, Streaming};

use super::{
    Ended, SessionOptions, TokenSource,
    catalogue::Catalogue,
    outbox::{Closer, Outbox},
    token,
};
use crate::{
    Client, WorldClient,
    v1::{self, event::Kind},
};

/// Two heartbeats are missing.
const SILENCE: Duration = Duration::from_secs(11);
/// Longer than a gateway holds a request whose shard is away.
pub const PATIENCE: Duration = Duration::from_secs(15);
/// For calls that a working gateway answers at once.
const PROMPTLY: Duration = Duration::from_secs(5);
const BACKOFF: [Duration; 2] = [Duration::from_millis(50), Duration::from_secs(2)];
/// A stream that lasted this long has shown that the trouble before it is over.
const STEADY: Duration = Duration::from_secs(3);
const CATALOGUE_PATIENCE: Duration = Duration::from_secs(120);
/// How often to ask whether the catalogue has changed, and how soon after a failure.
const CATALOGUE_INTERVALS: [Duration; 2] = [Duration::from_secs(30), Duration::from_secs(1)];

#[derive(Clone)]
pub struct Login {
    pub session: u64,
    pub player: String,
    pub map_id: u32,
}

/// The handle's end of one stream. Dropping it makes the link open another.
pub struct Wire {
    pub outbox: Outbox,
    /// A message also asks for the number of the next action.
    pub renumber: oneshot::Sender<()>,
}

/// What the link tells the handle, in order.
pub enum Input {
    Opened { wire: Wire, login: Login, next_sequence: Option<u64> },
    Batch(v1::PlayResponse),
    Catalogue(Catalogue),
    Lost(Status),
    Restored,
    Ended(Ended),
}

/// Why a stream is over, if it did not fail.
enum Parting {
    Abandoned { renumber: bool },
    Restored,
}

pub struct Link {
    options: SessionOptions,
    inputs: mpsc::Sender<Input>,
    /// The index of the address in use.
    gateway: usize,
    token: watch::Sender<Option<String>>,
    /// Of tokens, since the last response.
    refusals: u32,
    login: Option<Login>,
    /// As the server last gave it, until the handle has it.
    next_sequence: Option<u64>,
    needs_sequence: bool,
    /// 0 until the first heartbeat of a login.
    timeline: u64,
    catalogue: Option<v1::MapInfo>,
}

impl Link {
    pub fn new(options: SessionOptions, inputs: mpsc::Sender<Input>) -> Self {
        Self {
            options,
            inputs,
            gateway: 0,
            token: watch::Sender::new(None),
            refusals: 0,
            login: None,
            next_sequence: None,
            needs_sequence: false,
            timeline: 0,
            catalogue: None,
        }
    }

    pub async fn run(mut self, mut tokens: impl TokenSource, stop: oneshot::Receiver<()>) {
        let ended = tokio::select! {
            biased;
            asked = stop => asked.ok().map(|()| Ended::LoggedOut),
            ended = self.stay_connected(&mut tokens) => Some(ended),
        };
        let Some(ended) = ended else { return };
        if let (Ended::LoggedOut, Some(Login { session, player, .. })) = (&ended, self.login.clone()) {
            // A session that cannot be ended now ends with the next login.
            let _ = within(PROMPTLY, async {
                self.connect().await?.logout(v1::LogoutRequest { player, session }).await
            })
            .await;
        }
        tell(&self.inputs, Input::Ended(ended)).await;
    }

    async fn stay_connected(&mut self, tokens: &mut impl TokenSource) -> Ended {
        let mut backoff = BACKOFF[0];
        loop {
            let mut opened_at = None;
            match self.play(tokens, &mut opened_at).await {
                Ok(Parting::Abandoned { renumber }) => self.needs_sequence = renumber,
                Ok(Parting::Restored) => {
                    (self.login, self.timeline, self.catalogue) = (None, 0, None);
                    tell(&self.inputs, Input::Restored).await;
                }
                Err(status) => match self.ending(&status) {
                    Some(ended) => return ended,
                    None => tell(&self.inputs, Input::Lost(status)).await,
                },
            }
            // A refused token is no fault of the gateway's, which has the player's newest position.
            if self.token.borrow().is_some() {
                self.gateway = (self.gateway + 1) % self.options.addresses.len();
            }
            if opened_at.is_some_and(|at| at.elapsed() >= STEADY) {
                backoff = BACKOFF[0];
            }
            sleep(backoff.mul_f32(rand::random_range(0.5..1.0))).await;
            backoff = BACKOFF[1].min(backoff * 2);
        }
    }

    /// `None` if another attempt may do better.
    fn ending(&mut self, status: &Status) -> Option<Ended> {
        match status.code() {
            Code::Unauthenticated => {
                self.token.send_replace(None);
                self.refusals += 1;
                (self.refusals > 1).then(|| Ended::TokenRefused(status.message().to_owned()))
            }
            Code::Aborted => Some(Ended::Replaced),
            Code::InvalidArgument
            | Code::NotFound
            | Code::FailedPrecondition
            | Code::PermissionDenied
            | Code::DataLoss => Some(Ended::Failed(status.clone())),
            _ => None,
        }
    }

    /// One connection, from its start to its end.
    async fn play(
        &mut self,
        tokens: &mut impl TokenSource,
        opened_at: &mut Option<Instant>,
    ) -> Result<Parting, Status> {
        if self.token.borrow().is_none() {
            let token = token::ask(tokens).await?;
            self.token.send_replace(Some(token));
        }
        let client = self.client().await?;
        let mut world = authorised(&client, &self.token)?;
        let login = self.enter(&mut world).await?;
        let (outbox, (renumber, abandoned)) = (Outbox::default(), oneshot::channel());
        let _closer = Closer(outbox.clone());
        let stream = within(PROMPTLY, world.play(outbox.clone())).await?;
        *opened_at = Some(Instant::now());

        let ((map, on_map), wire) = (watch::channel(login.map_id), Wire { outbox: outbox.clone(), renumber });
        tell(&self.inputs, Input::Opened { wire, login, next_sequence: self.next_sequence.take() }).await;
        let (lifetime, heard) = watch::channel(Duration::ZERO);
        let catalogue = keep_catalogue(&client, &self.token, &self.inputs, on_map, &mut self.catalogue);
        tokio::select! {
            biased;
            asked = abandoned => Ok(Parting::Abandoned { renumber: asked.is_ok() }),
            end = read(stream, &self.inputs, lifetime, &map, &mut self.timeline, &mut self.refusals) => end,
            never = token::keep_fresh(tokens, &self.token, heard, &outbox) => match never {},
            never = catalogue, if self.options.fetch_catalogue => match never {},
        }
    }

    /// Gets whichever of a session and a number is lacking.
    async fn enter(&mut self, world: &mut WorldClient) -> Result<Login, Status> {
        let SessionOptions { player, map, .. } = self.options.clone();
        let login = match self.login.clone() {
            Some(login) if self.needs_sequence => {
                let read = within(PATIENCE, world.get_player(v1::GetPlayerRequest { player })).await?;
                self.next_sequence = Some(read.next_sequence);
                login
            }
            Some(login) => login,
            None => {
                let begun = within(PATIENCE, world.login(v1::LoginRequest { player, map })).await?;
                self.next_sequence = Some(begun.next_sequence);
                let v1::Player { id, map_id, .. } = begun.player.unwrap_or_default();
                Login { session: begun.session, player: id, map_id }
            }
        };
        self.needs_sequence = false;
        Ok(self.login.insert(login).clone())
    }

    async fn client(&self) -> Result<Client, Status> {
        let address = &self.options.addresses[self.gateway];
        let connected = timeout(PROMPTLY, Client::connect_with(address, self.options.tls.as_ref())).await;
        connected
            .map_err(|_| Status::unavailable(format!("cannot connect to {address} within {PROMPTLY:?}")))?
            .map_err(|error| Status::unavailable(error.to_string()))
    }

    async fn connect(&self) -> Result<WorldClient, Status> {
        authorised(&self.client().await?, &self.token)
    }
}

/// Hands on a stream's responses, until it fails or shows another timeline.
async fn read(
    mut stream: Streaming<v1::PlayResponse>,
    inputs: &mpsc::Sender<Input>,
    lifetime: watch::Sender<Duration>,
    map: &watch::Sender<u32>,
    timeline: &mut u64,
    refusals: &mut u32,
) -> Result<Parting, Status> {
    loop {
        let batch = timeout(SILENCE, stream.message())
            .await
            .map_err(|_| Status::unavailable(format!("the gateway was silent for {SILENCE:?}")))??
            .ok_or_else(|| Status::unavailable("the stream ended"))?;
        *refusals = 0;
        for event in &batch.events {
            if let Some(Kind::Heartbeat(heartbeat)) = &event.kind {
                if ![0, heartbeat.timeline].contains(timeline) {
                    return Ok(Parting::Restored);
                }
                *timeline = heartbeat.timeline;
                lifetime.send_replace(Duration::from_secs(heartbeat.token_seconds.into()));
            }
            // A player whose map ends is moved within their session.
            if let Some(Kind::PlayerSnapshot(player)) = &event.kind {
                map.send_if_modified(|map| std::mem::replace(map, player.map_id) != player.map_id);
            }
        }
        tell(inputs, Input::Batch(batch)).await;
    }
}

async fn keep_catalogue(
    client: &Client,
    token: &watch::Sender<Option<String>>,
    inputs: &mpsc::Sender<Input>,
    mut on_map: watch::Receiver<u32>,
    known: &mut Option<v1::MapInfo>,
) -> Infallible {
    while let Ok(world) = authorised(client, token) {
        let map_id = *on_map.borrow_and_update();
        let fetched = timeout(CATALOGUE_PATIENCE, Catalogue::fetch(world, map_id, known.as_ref())).await;
        let failed = !matches!(fetched, Ok(Ok(_)));
        if let Ok(Ok(Some(catalogue))) = fetched {
            let map = catalogue.map.clone();
            tell(inputs, Input::Catalogue(catalogue)).await;
            *known = Some(map);
        }
        let _ = timeout(CATALOGUE_INTERVALS[usize::from(failed)], on_map.changed()).await;
    }
    future::pending().await
}

fn authorised(client: &Client, token: &watch::Sender<Option<String>>) -> Result<WorldClient, Status> {
    match token.borrow().as_deref() {
        None | Some("") => Ok(client.world()),
        Some(token) => {
            Ok(client.with_token(token).map_err(|error| Status::unauthenticated(error.to_string()))?.world())
        }
    }
}

async fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<Response<T>, Status>>,
) -> Result<T, Status> {
    let answer =
        timeout(limit, call).await.map_err(|_| Status::unavailable(format!("no answer within {limit:?}")))?;
    answer.map(Response::into_inner)
}

async fn tell(inputs: &mpsc::Sender<Input>, input: Input) {
    // If the handle is gone, so is the sender of `stop`, which ends the link.
    let _ = inputs.send(input).await;
}
