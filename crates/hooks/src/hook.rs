//! The hooks that a script can define.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    Spawn,
    Take,
    Open,
    State,
    Drop,
    Place,
    Move,
}

impl Hook {
    pub const ALL: [Self; 7] =
        [Self::Spawn, Self::Take, Self::Open, Self::State, Self::Drop, Self::Place, Self::Move];

    pub fn name(self) -> &'static str {
        match self {
            Self::Spawn => "before_spawn",
            Self::Take => "before_take",
            Self::Open => "before_open",
            Self::State => "state_rebuilt",
            Self::Drop => "before_drop",
            Self::Place => "before_place",
            Self::Move => "before_move",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|hook| hook.name() == name)
    }
}
