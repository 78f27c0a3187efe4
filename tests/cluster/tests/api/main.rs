//! The public API, as a game sees it, on real processes and Postgres.

mod access;
mod actions;
mod bans;
mod base;
mod confiscation;
mod endings;
mod failover;
mod history;
mod hooks;
mod instances;
mod levels;
mod live_edits;
mod object_streams;
mod overload;
mod power;
mod scenarios;
mod sessions;
mod storage;
mod streams;
mod theft;
mod transports;
mod vehicles;
mod wire;
mod yard;
