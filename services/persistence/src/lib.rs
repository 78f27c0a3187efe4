//! Persistence: the only door to the database.
