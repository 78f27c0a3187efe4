//! Generates levels from a layout, a tile kit and seeds. It does no I/O and reads no clock.
//!
//! A [`Builder`] turns a [`layout::Expedition`] and a [`kit::Kit`] into a [`level::Level`]. `docs/levels.md`
//! has the rules that comments name as GEN-1 to GEN-43.

mod builder;
mod catalogue;
mod furnish;
mod items;
pub mod kit;
pub mod layout;
pub mod level;
pub mod locks;
pub mod measure;
mod names;
pub mod preview;
mod random;
mod rooms;
mod serials;
mod shell;

pub use builder::{Batch, BuildError, Builder, Options, Progress, generate};
pub use rooms::step_budget;
