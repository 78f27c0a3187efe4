//! The power service and the feed on real sockets, against a stand-in for shards and persistence.

mod cluster;
mod feed;
mod persistence;
mod service;
mod shard;
