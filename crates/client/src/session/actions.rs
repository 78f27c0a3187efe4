//! The actions that have no outcome yet. Only the first has a number, so that one which never runs leaves no
//! gap, and no action is ever on its way under two numbers.

use std::{collections::VecDeque, mem, time::Duration};

use prost::Message;
use tokio::time::Instant;
use tonic::{Code, Status};

use super::{ActError, Ticket, Update};
use crate::v1::{self, Refusal, tagged_result::Result as Answer};

const MAX_WAITING: usize = 256;
/// A request past 4 MiB would end the stream, each time that it was sent.
const MAX_BYTES: usize = (4 << 20) - (64 << 10);
const PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(2);
/// After this many failures in a row, another gateway may do better.
const FAILURES_PER_STREAM: u32 = 3;

#[derive(Default)]
pub struct Actions {
    waiting: VecDeque<(Ticket, v1::Action)>,
    first: Progress,
    /// The number of the first, unless the server must be asked for it.
    pub sequence: Option<u64>,
    tickets: u64,
}

#[derive(Default)]
struct Progress {
    /// The present stream owes an answer.
    is_sent: bool,
    /// A copy went unanswered, and may have run.
    is_in_doubt: bool,
    not_before: Option<Instant>,
    failures: u32,
}

/// What an answer means for the session.
pub enum Sequel {
    Nothing,
    Reconnect(Status),
    Replaced,
}

impl Actions {
    pub fn push(&mut self, action: v1::Action) -> Result<Ticket, ActError> {
        if action.encoded_len() > MAX_BYTES {
            let cause = format!("an action may have {MAX_BYTES} bytes, not {}", action.encoded_len());
            return Err(ActError::Rejected(Status::invalid_argument(cause)));
        }
        if self.waiting.len() >= MAX_WAITING {
            return Err(ActError::Full);
        }
        self.tickets += 1;
        self.waiting.push_back((Ticket(self.tickets), action));
        Ok(Ticket(self.tickets))
    }

    pub fn cancel(&mut self, ticket: Ticket) -> bool {
        match self.waiting.iter().position(|(waiting, _)| *waiting == ticket) {
            Some(0) if self.may_have_run() => false,
            Some(0) => self.pop().is_some(),
            Some(index) => self.waiting.remove(index).is_some(),
            None => false,
        }
    }

    /// When the first is to be sent again.
    pub fn resumes_at(&self) -> Option<Instant> {
        self.first.not_before
    }

    /// The action to send now, if there is one. It counts as sent.
    pub fn next_to_send(&mut self) -> Option<(Ticket, u64, v1::Action)> {
        self.first.not_before.take_if(|at| *at <= Instant::now());
        let (ticket, action) =
            self.waiting.front().filter(|_| !self.first.is_sent && self.first.not_before.is_none())?;
        let sequence = self.sequence?;
        self.first.is_sent = true;
        Some((*ticket, sequence, action.clone()))
    }

    pub fn lose_stream(&mut self) {
        self.first = Progress { is_in_doubt: self.may_have_run(), ..Progress::default() };
    }

    pub fn give_up(&mut self, updates: &mut VecDeque<Update>) {
        while !self.waiting.is_empty() {
            let error = if self.may_have_run() { ActError::Unknown } else { ActError::NotRun };
            updates.extend(self.settle(Err(error)));
        }
        self.sequence = None;
    }

    pub fn answer(&mut self, tagged: v1::TaggedResult, updates: &mut VecDeque<Update>) -> Sequel {
        let ticket = Ticket(tagged.tag);
        if self.waiting.front().is_none_or(|(first, _)| *first != ticket)
            || !mem::take(&mut self.first.is_sent)
        {
            return Sequel::Nothing;
        }
        let response = match tagged.result {
            Some(Answer::Response(response)) => response,
            Some(Answer::Failure(failure)) => {
                return self.fail(
                    ticket,
                    Status::new(Code::from(failure.code as i32), failure.message),
                    updates,
                );
            }
            None => return self.fail(ticket, Status::unknown("the answer is of an unknown kind"), updates),
        };
        match response.outcome.as_ref().map(v1::Outcome::refusal) {
            // Either may answer a second copy that the gateway made when it lost a shard.
            Some(refusal @ (Refusal::StaleSession | Refusal::SequenceTooOld)) => {
                self.first.is_in_doubt = true;
                return if refusal == Refusal::StaleSession {
                    Sequel::Replaced
                } else {
                    self.renumber(updates)
                };
            }
            Some(Refusal::RateLimited) => {
                updates.push_back(self.delay(
                    ticket,
                    Duration::from_millis(response.retry_after_ms.into()),
                    None,
                ));
            }
            _ => {
                self.sequence = self.sequence.map(|used| used + 1);
                updates.extend(self.settle(Ok(response)));
            }
        }
        Sequel::Nothing
    }

    fn fail(&mut self, ticket: Ticket, status: Status, updates: &mut VecDeque<Update>) -> Sequel {
        match status.code() {
            Code::Aborted => return self.renumber(updates),
            // Every copy meets the same refusal.
            Code::InvalidArgument | Code::PermissionDenied => {
                updates.extend(self.settle(Err(ActError::Rejected(status))))
            }
            Code::NotFound | Code::FailedPrecondition | Code::DataLoss => match self.first.is_in_doubt {
                true => return self.renumber(updates),
                false => updates.extend(self.settle(Err(ActError::Rejected(status)))),
            },
            code => {
                self.first.is_in_doubt = true;
                updates.push_back(self.back_off(ticket, status.clone()));
                if self.first.failures >= FAILURES_PER_STREAM && code != Code::ResourceExhausted {
                    return Sequel::Reconnect(status);
                }
            }
        }
        Sequel::Nothing
    }

    fn back_off(&mut self, ticket: Ticket, cause: Status) -> Update {
        let wait = MAX_PAUSE.min(PAUSE.saturating_mul(2_u32.saturating_pow(self.first.failures)));
        self.first.failures += 1;
        self.delay(ticket, wait, Some(cause))
    }

    fn delay(&mut self, ticket: Ticket, wait: Duration, cause: Option<Status>) -> Update {
        self.first.not_before = Some(Instant::now() + wait);
        Update::Delayed { ticket, wait, cause }
    }

    /// An action that may have run under its old number must not run under a new one.
    fn renumber(&mut self, updates: &mut VecDeque<Update>) -> Sequel {
        self.sequence = None;
        if self.first.is_in_doubt {
            updates.extend(self.settle(Err(ActError::Unknown)));
        }
        Sequel::Reconnect(Status::aborted("the server counts the player's actions otherwise"))
    }

    fn may_have_run(&self) -> bool {
        self.first.is_sent || self.first.is_in_doubt
    }

    fn settle(&mut self, result: Result<v1::ActResponse, ActError>) -> Option<Update> {
        self.pop().map(|ticket| Update::Settled { ticket, result })
    }

    fn pop(&mut self) -> Option<Ticket> {
        self.first = Progress::default();
        self.waiting.pop_front().map(|(ticket, _)| ticket)
    }
}
