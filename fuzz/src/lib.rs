//! What the targets share: an input that stands for a folder, and the inputs that they start from.

pub mod bundle;
#[allow(clippy::new_without_default, reason = "it is written for tests, which export nothing")]
#[path = "../../crates/formats/tests/game_files/support.rs"]
pub mod made_up;
pub mod seeds;

use worldkeep_formats::{Error, Loaded};
use worldkeep_world::content::Content;

/// The content, unless it was refused. Whatever loads must survive the form in which a cluster stores it.
pub fn accepted(loaded: Result<Loaded, Error>) -> Option<Content> {
    let content = loaded.map_err(|error| error.to_string()).ok()?.content;
    let stored = worldkeep_api::content::encode(&content);
    let read = worldkeep_api::content::decode(&stored).expect("what loads can be stored");
    assert!(worldkeep_api::content::encode(&read) == stored, "storing changed the content");
    Some(content)
}
