//! Runs a map's Luau script in a sandbox. `docs/hooks.md` describes what a script sees.
//!
//! Budgets count work and never time, so the same calls give the same answers on any machine.

mod data;
mod error;
mod event;
mod hook;
mod log;
mod meter;
mod sandbox;
mod script;
mod source;
mod verdict;

pub use error::ScriptError;
pub use script::Script;
pub use source::MAX_SCRIPT_BYTES;
