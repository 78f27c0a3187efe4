//! The game's three text syntaxes, each read into the same tree, and the project's own TOML.

pub mod dat;
pub mod json;
pub mod quoted;
#[cfg(test)]
mod tests;
pub mod toml;
mod tree;

pub use tree::{Dict, Node, parse_bool, parse_float, parse_integer};

/// How deep blocks may nest, in any syntax.
pub const MAX_DEPTH: usize = 64;

fn too_deep() -> String {
    format!("blocks are nested deeper than the limit of {MAX_DEPTH}")
}
