//! Plays the link's part for a session, with no network and no runtime.

use std::{
    pin::Pin,
    task::{Context, Poll, Waker},
};

use tokio::sync::{mpsc, oneshot};
use tokio_stream::Stream;
use tonic::Status;

use super::{
    Session, Update,
    catalogue::Catalogue,
    link::{Input, Login, Wire},
    outbox::Outbox,
};
use crate::v1::{self, event::Kind};

pub const MAP: u32 = 1;

pub struct Fake {
    pub session: Session,
    /// Has a message if the session left its stream to ask for a number.
    pub abandoned: oneshot::Receiver<()>,
    inputs: mpsc::Sender<Input>,
    outbox: Outbox,
}

impl Fake {
    /// Ann, of group 5, is connected, and her next action is number 7.
    pub fn new(object_range: u32) -> Self {
        let (inputs, receiver) = mpsc::channel(1);
        let session = Session::over(object_range, receiver, oneshot::channel().0);
        let mut fake = Self { session, abandoned: oneshot::channel().1, inputs, outbox: Outbox::default() };
        fake.connect(Some(7));
        fake.sent();
        fake
    }

    pub fn connect(&mut self, next_sequence: Option<u64>) -> Vec<Update> {
        let (renumber, abandoned) = oneshot::channel();
        (self.outbox, self.abandoned) = (Outbox::default(), abandoned);
        let login = Login { session: 3, player: "ann".into(), map_id: MAP };
        self.give(Input::Opened {
            wire: Wire { outbox: self.outbox.clone(), renumber },
            login,
            next_sequence,
        });
        let status = Some(v1::PlayerStatus { group: 5, ..Default::default() });
        let heartbeat = v1::Heartbeat { timeline: 9, token_seconds: 100 };
        let ann = v1::Player { id: "ann".into(), status, pose: Some(Self::spawn()), ..Default::default() };
        self.send([Kind::Heartbeat(heartbeat), Kind::PlayerSnapshot(ann)])
    }

    pub fn spawn() -> v1::Pose {
        v1::Pose { position: Some(v1::Vector::default()), yaw: 0.0 }
    }

    pub fn cut(&mut self) -> Vec<Update> {
        self.give(Input::Lost(Status::unavailable("cut")))
    }

    pub fn restore(&mut self) -> Vec<Update> {
        self.give(Input::Restored)
    }

    pub fn stock(&mut self, content_version: u64, assets: impl IntoIterator<Item = v1::Asset>) {
        let map = v1::MapInfo { id: MAP, name: "map".into(), content_version, home_map_id: 0 };
        self.give(Input::Catalogue(Catalogue {
            map,
            assets: assets.into_iter().map(|asset| (asset.id, asset)).collect(),
        }));
    }

    pub fn send(&mut self, events: impl IntoIterator<Item = Kind>) -> Vec<Update> {
        let events = events.into_iter().map(|kind| v1::Event { kind: Some(kind) }).collect();
        self.respond(v1::PlayResponse { events, ..Default::default() })
    }

    pub fn respond(&mut self, response: v1::PlayResponse) -> Vec<Update> {
        self.give(Input::Batch(response))
    }

    /// What the session has put on the stream since the last call.
    pub fn sent(&mut self) -> v1::PlayRequest {
        match Pin::new(&mut self.outbox).poll_next(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Some(request)) => request,
            _ => v1::PlayRequest::default(),
        }
    }

    fn give(&mut self, input: Input) -> Vec<Update> {
        assert!(self.inputs.try_send(input).is_ok());
        std::iter::from_fn(|| self.session.try_next().ok().flatten()).collect()
    }
}
