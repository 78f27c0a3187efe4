//! Reads map folders, text assets and world packs.
