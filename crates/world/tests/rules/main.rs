//! The rules, tested through the crate's public API. A test of a rule has the rule's id in its name.

mod base;
mod building;
mod clothing;
mod content;
mod despawning;
mod displays;
mod dropping;
mod fixture;
mod hooks;
mod inventory;
mod landing;
mod loot_rolls;
mod loot_spawning;
mod model;
mod power;
mod random_bases;
mod random_play;
mod script;
mod sight;
mod stacks;
mod storage;
mod taking;
mod transactions;
mod vehicles;
mod world;
