//! Reads map folders, text assets and world packs, and writes level objects.

pub mod assets;
pub mod cursor;
mod error;
pub mod export;
pub mod files;
mod import;
pub mod layouts;
mod load;
pub mod map;
pub mod pack;
pub mod report;
pub mod save;
mod settings;
mod text;

pub use error::{Error, Place, Warning};
pub use load::{LoadOptions, load, load_demo};
pub use settings::Difficulty;
use worldkeep_world::content::Content;

/// Content that was read, and what was odd about its source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loaded {
    pub content: Content,
    pub warnings: Vec<Warning>,
}
