//! The Rust client of Worldkeep.
