//! A map's settings. The defaults are those of normal difficulty.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// On an arena nothing spawns or despawns by itself (ITEM-14).
    pub arena: bool,
    /// A player takes only what they can see, and items land below height 0 too.
    pub indoors: bool,
    pub global_electricity: bool,
    /// Whether the map's safezones keep loot out (LOOT-3).
    pub safezones_block_loot: bool,
    pub loot: LootSettings,
    pub death_pvp: DeathLoss,
    pub death_pve: DeathLoss,
    /// Seconds without use after which a barricade decays; 0 is never.
    pub barricade_decay_seconds: f32,
    pub structure_decay_seconds: f32,
    /// Whether a new level object takes the lowest unused id below the counter (OBJ-4).
    pub reuse_object_ids: bool,
    /// How many steps each editor can undo (OBJ-10).
    pub undo_steps: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let everything = DeathLoss { weapons: true, clothes: true, item_chance: 1.0 };
        Self {
            arena: false,
            indoors: false,
            global_electricity: false,
            safezones_block_loot: false,
            loot: LootSettings::default(),
            death_pvp: everything,
            death_pve: everything,
            barricade_decay_seconds: 0.0,
            structure_decay_seconds: 0.0,
            reuse_object_ids: false,
            undo_steps: 64,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LootSettings {
    /// The share of a region's loot points in use.
    pub spawn_chance: f32,
    pub respawn_seconds: f32,
    pub despawn_dropped_seconds: f32,
    pub despawn_natural_seconds: f32,
    pub quality: Roll,
    pub gun_rounds: Roll,
    pub magazine_amount: Roll,
    pub other_amount: Roll,
    pub durability: bool,
    pub full_quality: FullQuality,
}

impl Default for LootSettings {
    fn default() -> Self {
        Self {
            spawn_chance: 0.35,
            respawn_seconds: 100.0,
            despawn_dropped_seconds: 600.0,
            despawn_natural_seconds: 900.0,
            quality: Roll { full_chance: 0.1, multiplier: 1.0 },
            gun_rounds: Roll { full_chance: 0.05, multiplier: 0.25 },
            magazine_amount: Roll { full_chance: 0.05, multiplier: 0.5 },
            other_amount: Roll { full_chance: 0.05, multiplier: 1.0 },
            durability: true,
            full_quality: FullQuality::default(),
        }
    }
}

/// A value is full with `full_chance`, and otherwise drawn from its range and multiplied.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roll {
    pub full_chance: f32,
    pub multiplier: f32,
}

/// The classes of loot that always spawn at quality 100 (LOOT-12).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FullQuality {
    pub food: bool,
    pub water: bool,
    pub clothing: bool,
    pub weapons: bool,
    pub other: bool,
}

/// What a player loses on death (INV-12, INV-13).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeathLoss {
    pub weapons: bool,
    pub clothes: bool,
    /// Without `clothes`, the chance of losing each carried item.
    pub item_chance: f32,
}
