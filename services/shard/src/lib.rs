//! The shard: runs the rules on the regions and records it holds.
