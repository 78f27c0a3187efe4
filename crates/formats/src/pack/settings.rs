//! `[settings]`. A pack changes only the settings that it states.

use serde::Deserialize;
use worldkeep_world::content::{DeathLoss, FullQuality, LootSettings, Roll, Settings};

use super::values::{Chance, Seconds, UpTo};

/// Declares a table of optional `values` and nested `tables`, and how it applies to its target.
macro_rules! patch {
    ($name:ident for $target:ident { $($value:ident: $kind:ty),* $(; $($table:ident: $patch:ty),*)? }) => {
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "a table of settings")]
        pub struct $name {
            $($value: Option<$kind>,)*
            $($($table: $patch,)*)?
        }

        impl $name {
            pub fn apply(&self, target: &mut $target) {
                // With no `..`, a new setting does not compile until packs can state it.
                let $target { $($value,)* $($($table,)*)? } = target;
                $(if let Some(stated) = self.$value {
                    *$value = stated.into();
                })*
                $($(self.$table.apply($table);)*)?
            }
        }
    };
}

patch!(SettingsPatch for Settings {
    arena: bool,
    indoors: bool,
    global_electricity: bool,
    safezones_block_loot: bool,
    barricade_decay_seconds: Seconds,
    structure_decay_seconds: Seconds,
    reuse_object_ids: bool,
    undo_steps: u32;
    loot: LootPatch,
    death_pvp: DeathPatch,
    death_pve: DeathPatch
});

patch!(LootPatch for LootSettings {
    spawn_chance: Chance,
    respawn_seconds: Seconds,
    despawn_dropped_seconds: Seconds,
    despawn_natural_seconds: Seconds,
    durability: bool;
    quality: RollPatch,
    gun_rounds: RollPatch,
    magazine_amount: RollPatch,
    other_amount: RollPatch,
    full_quality: FullQualityPatch
});

patch!(RollPatch for Roll { full_chance: Chance, multiplier: UpTo<1000> });

patch!(FullQualityPatch for FullQuality { food: bool, water: bool, clothing: bool, weapons: bool, other: bool });

patch!(DeathPatch for DeathLoss { weapons: bool, clothes: bool, item_chance: Chance });
