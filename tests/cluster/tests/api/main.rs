//! The public API, as a game sees it, on real processes and Postgres.

mod access;
mod actions;
mod scenarios;
mod streams;
mod yard;
