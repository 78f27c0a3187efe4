//! What a session tells the game.

use std::time::Duration;

use tonic::Status;

use crate::v1;

/// Names an action of one [`Session`](crate::Session).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(pub(super) u64);

/// Something that has happened to a [`Session`](crate::Session). A game may ignore any of these.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Update {
    /// A stream is open, and the player is in the mirror. The regions follow.
    Connected,
    /// The stream, or an attempt to open one, has failed. The session tries again.
    Interrupted(Status),
    /// The mirror has changed.
    Changed,
    /// The server has the player somewhere else than was reported. Put them there.
    #[non_exhaustive]
    Placed {
        /// Where.
        pose: v1::Pose,
        /// Why a report was refused. Unspecified after a login, a reconnection or a teleport.
        refusal: v1::Refusal,
    },
    /// The player's open container has closed. It may also have after [`Update::Interrupted`].
    ContainerClosed(v1::ContainerClosed),
    /// An action has no outcome yet, and will be sent again.
    #[non_exhaustive]
    Delayed {
        /// The action.
        ticket: Ticket,
        /// How long the session waits first.
        wait: Duration,
        /// The server's failure; `None` if the action only met the rate limit.
        cause: Option<Status>,
    },
    /// The last word on an action.
    #[non_exhaustive]
    Settled {
        /// The action.
        ticket: Ticket,
        /// The reply, whose outcome is in the database. A rule's refusal is in that outcome.
        result: Result<v1::ActResponse, ActError>,
    },
    /// The database has gone back in time, so what was acknowledged may be undone. The session has forgotten
    /// the world and its waiting actions, and logs in again.
    Restored,
}

/// Why an action has no outcome.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ActError {
    /// It was not queued, because 256 are waiting.
    #[error("too many actions are waiting")]
    Full,
    /// It is malformed, or not allowed, and did not run.
    #[error("the action was rejected: {}", .0.message())]
    Rejected(Status),
    /// The session ended, or the database was restored, before it ran.
    #[error("the session ended before the action ran")]
    NotRun,
    /// It was on its way when the session ended, the database was restored, or its number was lost to
    /// another sender. It ran once, or not at all: look at the player.
    #[error("it is unknown whether the action ran")]
    Unknown,
}

/// Why a [`Session`](crate::Session) is over. Start another to play on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Ended {
    /// The player has logged in elsewhere, or a game server has logged them out or taken them to another map.
    #[error("the session was replaced: the player has logged in again, or was logged out")]
    Replaced,
    /// The gateway refused the token, and then the next one that the source gave.
    #[error("the token was refused: {0}")]
    TokenRefused(String),
    /// Trying again would not help, as with an unknown map or a token of the wrong role. After a kick or a
    /// ban it is PERMISSION_DENIED, with the reason.
    #[error("the session cannot go on: {}", .0.message())]
    Failed(Status),
    /// The game called [`Session::logout`](crate::Session::logout).
    #[error("the player has logged out")]
    LoggedOut,
}
