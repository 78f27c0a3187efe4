//! How often a player may ask (WORLD-6), and how fast they may move.
//!
//! `now` is the time on any steady clock of the caller's.

use std::time::Duration;

use glam::Vec3;

use crate::action::{Action, Verb};

/// A kind of request that has a rate of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limited {
    Take,
    Move,
    Swap,
    Drop,
    OpenStorage,
    RotateDisplay,
    ToggleGenerator,
}

impl Limited {
    const COUNT: usize = Self::ToggleGenerator as usize + 1;

    pub fn per_second(self) -> u32 {
        match self {
            Self::Take | Self::Move | Self::Swap | Self::Drop => 10,
            Self::OpenStorage => 4,
            Self::RotateDisplay | Self::ToggleGenerator => 2,
        }
    }
}

impl Action {
    /// The rate that this action counts against. Closing has none, nor has what only a game server may do.
    pub fn limited(&self) -> Option<Limited> {
        match self {
            Self::Take { .. } => Some(Limited::Take),
            Self::Move { .. } | Self::Merge { .. } | Self::Wear { .. } | Self::TakeOff { .. } => {
                Some(Limited::Move)
            }
            Self::Swap { .. } => Some(Limited::Swap),
            Self::Drop { .. } | Self::Place { .. } => Some(Limited::Drop),
            Self::AtContainer { action, .. } => action.limited(),
            Self::Use { verb, .. } => match verb {
                Verb::Open { .. } | Verb::SetDoor { .. } | Verb::Unlock { .. } => Some(Limited::OpenStorage),
                Verb::RotateDisplay { .. } => Some(Limited::RotateDisplay),
                Verb::SetGenerator { .. } => Some(Limited::ToggleGenerator),
                Verb::Pour { .. } | Verb::Siphon { .. } => Some(Limited::Move),
                Verb::Salvage => Some(Limited::Take),
                _ => None,
            },
            _ => None,
        }
    }
}

/// One player's requests: a leaking bucket for each kind, which holds one second's worth.
#[derive(Clone, Debug, Default)]
pub struct RateLimiter {
    buckets: [Bucket; Limited::COUNT],
}

#[derive(Clone, Copy, Debug, Default)]
struct Bucket {
    requests: f64,
    at: Duration,
}

impl RateLimiter {
    /// Counts a request, or says how long until it would be allowed. `scale` multiplies the rates.
    pub fn check(&mut self, kind: Limited, now: Duration, scale: f32) -> Result<(), Duration> {
        /// Forgives rounding, so that whoever waits as long as they were told gets in.
        const TOLERANCE: f64 = 1e-6;

        let rate = f64::from(kind.per_second()) * f64::from(scale).max(0.0);
        let bucket = &mut self.buckets[kind as usize];
        let leaked = now.saturating_sub(bucket.at).as_secs_f64() * rate;
        let requests = (bucket.requests - leaked).max(0.0) + 1.0;
        let excess = requests - rate.max(1.0);
        if excess > TOLERANCE {
            let wait = Duration::try_from_secs_f64(excess / rate).unwrap_or(Duration::MAX);
            return Err(wait.saturating_add(Duration::from_nanos(1)));
        }
        *bucket = Bucket { requests, at: now.max(bucket.at) };
        Ok(())
    }
}

/// Holds one player's reported movement to a speed. Time earns travel, and each step spends it.
#[derive(Clone, Debug)]
pub struct SpeedLimiter {
    saved_seconds: f64,
    at: Duration,
}

impl SpeedLimiter {
    /// How much unspent time is kept from one step to the next, for reports that arrive in a bunch.
    const SLACK_SECONDS: f64 = 1.0;

    pub fn new(now: Duration) -> Self {
        Self { saved_seconds: Self::SLACK_SECONDS, at: now }
    }

    /// Whether the step is allowed. A refused step spends nothing, and falling is free.
    pub fn check(&mut self, from: Vec3, to: Vec3, now: Duration, metres_per_second: f32) -> bool {
        let step = to.as_dvec3() - from.as_dvec3();
        let metres = step.with_y(step.y.max(0.0)).length();
        let needed = if metres > 0.0 { metres / f64::from(metres_per_second).max(0.0) } else { 0.0 };
        let earned = self.saved_seconds + now.saturating_sub(self.at).as_secs_f64();
        let allowed = step.is_finite() && needed <= earned;
        if allowed {
            *self = Self { saved_seconds: (earned - needed).min(Self::SLACK_SECONDS), at: now.max(self.at) };
        }
        allowed
    }
}
