//! World packs: content written in TOML.
