//! Turns a request for an instance into a level, and the level into a map's content. It does no I/O.

mod content;
mod plan;

pub use content::{Home, content, extent};
pub use plan::{Choices, MAX_LAYOUT_BYTES, Plan, PlanError};
pub use worldkeep_levelgen::{BuildError, Progress, level::Level};
