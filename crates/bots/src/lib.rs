//! Players that load a cluster through its public API, and write down what they were told.
//!
//! A [`Swarm`] surveys a map's loot as a game server and gives each bot a beat across a region border.
//! Each bot then plays with a player's token, on a connection of its own, one action at a time. It
//! plays with loot as it walks, and leaves its beat for errands: containers, generators and raids.

mod bag;
mod beat;
mod bot;
mod choice;
mod errand;
mod kind;
mod kit;
mod progress;
pub mod record;
mod report;
mod sites;
mod stash;
mod steward;
mod swarm;
mod walker;

pub use progress::Progress;
pub use report::Report;
pub use steward::survey;
pub use swarm::{Config, Error, Swarm};

type Rng = rand_xoshiro::Xoshiro256PlusPlus;
