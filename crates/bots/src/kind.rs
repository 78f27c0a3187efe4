//! The kinds of action that bots send, and when each may be sent again.

use std::collections::BTreeMap;

use tokio::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Take,
    Drop,
    Move,
    Swap,
    Wear,
    /// From the bag to page 7.
    Store,
    /// From page 7 to the bag.
    TakeOut,
    /// Within page 7.
    Rearrange,
    /// A swap with an item on page 7.
    Exchange,
    Place,
    Salvage,
    Open,
    Close,
    Pour,
    Switch,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Take => "take",
            Self::Drop => "drop",
            Self::Move => "move",
            Self::Swap => "swap",
            Self::Wear => "wear",
            Self::Store => "store",
            Self::TakeOut => "take_out",
            Self::Rearrange => "rearrange",
            Self::Exchange => "exchange",
            Self::Place => "place",
            Self::Salvage => "salvage",
            Self::Open => "open",
            Self::Close => "close",
            Self::Pour => "pour",
            Self::Switch => "switch",
        }
    }

    pub fn moves_items(self) -> bool {
        !matches!(self, Self::Open | Self::Close | Self::Pour | Self::Switch)
    }

    /// The kind whose rate this one counts against.
    fn rate(self) -> Self {
        match self {
            Self::Wear | Self::Store | Self::TakeOut | Self::Rearrange => Self::Move,
            Self::Exchange => Self::Swap,
            own => own,
        }
    }
}

/// When each rate allows the next request, as far as the gateway has said.
#[derive(Default)]
pub(crate) struct Rates(BTreeMap<Kind, Instant>);

impl Rates {
    pub fn allows(&self, kind: Kind, now: Instant) -> bool {
        self.0.get(&kind.rate()).is_none_or(|&allowed| allowed <= now)
    }

    pub fn hold_back(&mut self, kind: Kind, until: Instant) {
        self.0.insert(kind.rate(), until);
    }

    /// When the next kind that is held back is allowed again.
    pub fn next_allowed(&self, now: Instant) -> Option<Instant> {
        self.0.values().copied().filter(|&allowed| allowed > now).min()
    }
}
