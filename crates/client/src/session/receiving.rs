//! What a session does with each word from its link.

use tokio::time::Instant;
use tonic::Status;

use super::{
    Ended, Session, Update,
    actions::Sequel,
    link::{Input, Login, PATIENCE, Wire},
};
use crate::{
    Gap, Mirror,
    v1::{self, Refusal, event::Kind},
};

impl Session {
    /// `None` if the link is gone.
    pub(super) fn receive(&mut self, input: Option<Input>) {
        match input {
            Some(Input::Ended(ended)) => self.end(ended),
            None => self.end(Ended::Failed(Status::cancelled("the session's runtime has stopped"))),
            Some(_) if self.stop.is_none() => {}
            Some(Input::Opened { wire, login, next_sequence }) => self.open(wire, login, next_sequence),
            Some(Input::Batch(batch)) if self.wire.is_some() => self.read(batch),
            Some(Input::Batch(_)) => {}
            Some(Input::Catalogue(catalogue)) => self.catalogue = Some(catalogue),
            Some(Input::Lost(status)) => {
                self.disconnect();
                self.updates.push_back(Update::Interrupted(status));
            }
            Some(Input::Restored) => {
                self.disconnect();
                self.actions.give_up(&mut self.updates);
                (self.mirror, self.catalogue) = (Mirror::new(), None);
                self.updates.push_back(Update::Restored);
            }
        }
    }

    pub(super) fn keep_time(&mut self) {
        if self.expected_by.is_some_and(|at| at <= Instant::now()) {
            self.abandon(Status::unavailable(format!(
                "the gateway did not send the player within {PATIENCE:?}"
            )));
        }
        self.send_action();
    }

    pub(super) fn send_action(&mut self) {
        if let (Some(wire), Some(login), None) = (&self.wire, &self.login, self.expected_by)
            && let Some((ticket, sequence, action)) = self.actions.next_to_send()
        {
            let Login { session, player, .. } = login.clone();
            let request =
                v1::ActRequest { player, session, sequence, action: Some(action), ..Default::default() };
            wire.outbox
                .add(|batch| batch.actions.push(v1::TaggedAction { tag: ticket.0, request: Some(request) }));
        }
    }

    /// Gives up a stream that the link takes to be working.
    pub(super) fn abandon(&mut self, cause: Status) {
        if self.wire.is_some() {
            self.disconnect();
            self.updates.push_back(Update::Interrupted(cause));
        }
    }

    pub(super) fn disconnect(&mut self) {
        if let Some(wire) = self.wire.take().filter(|_| self.actions.sequence.is_none()) {
            // If the link has left this stream already, it is asked on the next.
            let _ = wire.renumber.send(());
        }
        self.expected_by = None;
        self.mirror.suspend();
        self.actions.lose_stream();
    }

    fn end(&mut self, ended: Ended) {
        self.disconnect();
        self.actions.give_up(&mut self.updates);
        (self.stop, self.ended) = (None, Some(ended));
        self.inputs.close();
    }

    fn open(&mut self, wire: Wire, login: Login, next_sequence: Option<u64>) {
        let watch = v1::WatchRequest {
            players: vec![v1::Follow {
                player: login.player.clone(),
                session: login.session,
                without_regions: false,
            }],
            cursor: Some(self.mirror.cursor()),
            object_range: self.object_range,
            keeps_objects: true,
            ..Default::default()
        };
        wire.outbox.add(|batch| batch.watch = Some(watch));
        (self.wire, self.login, self.expected_by) =
            (Some(wire), Some(login), Some(Instant::now() + PATIENCE));
        self.actions.sequence = self.actions.sequence.or(next_sequence);
        if self.actions.sequence.is_none() {
            self.disconnect();
        }
    }

    fn read(&mut self, batch: v1::PlayResponse) {
        let dismissal = batch.events.iter().find_map(|event| match &event.kind {
            Some(Kind::SessionEnded(ended)) => Some(ended.dismissal.clone()),
            _ => None,
        });
        let mut is_replaced = dismissal.is_some();
        let has_changed = batch.events.iter().any(|event| !matches!(event.kind, Some(Kind::Heartbeat(_))));
        let gap = batch.events.into_iter().try_for_each(|event| self.apply(event)).err();
        let mut fault = gap.map(|gap| Status::data_loss(gap.to_string()));
        self.updates.extend(has_changed.then_some(Update::Changed));
        for refused in batch.refused_moves {
            is_replaced |= refused.refusal() == Refusal::StaleSession;
            self.place(refused.pose.filter(|_| !is_replaced), refused.refusal());
        }
        for tagged in batch.results {
            match self.actions.answer(tagged, &mut self.updates) {
                Sequel::Nothing => {}
                Sequel::Reconnect(cause) => fault = Some(cause),
                Sequel::Replaced => is_replaced = true,
            }
        }
        match (dismissal.filter(|message| !message.is_empty()), fault) {
            (Some(message), _) => self.end(Ended::Failed(Status::permission_denied(message))),
            _ if is_replaced => self.end(Ended::Replaced),
            (_, Some(cause)) => self.abandon(cause),
            (_, None) => self.send_action(),
        }
    }

    fn apply(&mut self, event: v1::Event) -> Result<(), Gap> {
        match &event.kind {
            Some(Kind::PlayerSnapshot(player)) => {
                self.place(player.pose.filter(|&pose| Some(pose) != self.pose), Refusal::Unspecified);
                self.updates.extend(self.expected_by.take().map(|_| Update::Connected));
            }
            Some(Kind::PlayerChange(change)) => self.place(change.pose, Refusal::Unspecified),
            Some(Kind::ContainerClosed(closed)) => {
                self.updates.push_back(Update::ContainerClosed(closed.clone()))
            }
            _ => {}
        }
        self.mirror.apply(event)
    }

    fn place(&mut self, pose: Option<v1::Pose>, refusal: Refusal) {
        self.updates.extend(pose.map(|pose| Update::Placed { pose, refusal }));
    }
}
