//! The rules, tested through the crate's public API. A test of a rule has the rule's id in its name.

mod clothing;
mod content;
mod despawning;
mod dropping;
mod fixture;
mod inventory;
mod landing;
mod loot_rolls;
mod loot_spawning;
mod model;
mod random_play;
mod stacks;
mod taking;
mod transactions;
mod world;
