//! The public API, as a game sees it, on real processes and Postgres.

mod access;
mod actions;
mod base;
mod hooks;
mod power;
mod scenarios;
mod storage;
mod streams;
mod vehicles;
mod yard;
