//! Runs a map's Luau script in a sandbox.
