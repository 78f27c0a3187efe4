//! Reads map folders, text assets and world packs.

mod error;
pub mod files;
pub mod pack;

pub use error::{Error, Place, Warning};
use worldkeep_world::content::Content;

/// Content that was read, and what was odd about its source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loaded {
    pub content: Content,
    pub warnings: Vec<Warning>,
}
