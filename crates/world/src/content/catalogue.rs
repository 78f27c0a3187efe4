//! The kinds of items and objects that a map knows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{SpawnTable, SpawnTarget};
use crate::{ids::AssetId, space::OrientedBox};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Catalogue {
    pub items: BTreeMap<AssetId, ItemKind>,
    /// Linked already. [`SpawnTarget::Table`] is an index into this list.
    pub spawn_tables: Vec<SpawnTable>,
    pub objects: Vec<ObjectKind>,
    /// How many materials each palette has.
    pub palettes: BTreeMap<Uuid, u32>,
}

impl Catalogue {
    /// What an asset is when it is built.
    pub fn barricade(&self, asset: AssetId) -> Option<&BarricadeKind> {
        self.items.get(&asset)?.barricade.as_ref()
    }

    pub fn storage(&self, asset: AssetId) -> Option<&StorageKind> {
        match &self.barricade(asset)?.role {
            Role::Storage(storage) => Some(storage),
            _ => None,
        }
    }

    pub fn generator(&self, asset: AssetId) -> Option<&GeneratorKind> {
        match &self.barricade(asset)?.role {
            Role::Generator(generator) => Some(generator),
            _ => None,
        }
    }
}

/// Both ends are included. `max` may be below `min` in real assets; a roll then gives `min`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub min: u32,
    pub max: u32,
}

/// A size in inventory cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub width: u16,
    pub height: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ItemKind {
    pub guid: Uuid,
    /// Its id in the game's files, if it came from them and still has one; else 0.
    pub legacy_id: u16,
    pub name: String,
    /// A lower-case word such as `gun` or `food`, for games and people. No rule reads it.
    pub category: String,
    pub size: Size,
    /// The full amount: the rounds of a magazine, or the most a stack holds.
    pub amount: u32,
    /// Whether items of this kind merge and split by amount (INV-3).
    pub stackable: bool,
    pub loot_amount: Span,
    pub loot_quality: Span,
    pub loot_class: LootClass,
    /// A cosmetic, which never reaches a bag or the ground.
    pub pro: bool,
    pub slot: Slot,
    pub equippable: bool,
    pub drops_on_death: bool,
    pub manual_drop: bool,
    pub skin_lookup: AssetId,
    pub clothing: Option<Clothing>,
    pub gun: Option<Gun>,
    pub fuel_can: Option<FuelCan>,
    pub barricade: Option<BarricadeKind>,
    /// The state bytes of a new item.
    #[serde(with = "serde_bytes")]
    pub state: Vec<u8>,
    /// The state bytes for [`Origin::Admin`], where they differ: a full can, clean water.
    #[serde(with = "serde_bytes")]
    pub admin_state: Option<Vec<u8>>,
}

impl Default for ItemKind {
    fn default() -> Self {
        Self {
            guid: Uuid::nil(),
            legacy_id: 0,
            name: String::new(),
            category: String::new(),
            size: Size { width: 1, height: 1 },
            amount: 1,
            stackable: false,
            loot_amount: Span { min: 1, max: 1 },
            loot_quality: Span { min: 10, max: 90 },
            loot_class: LootClass::Other,
            pro: false,
            slot: Slot::None,
            equippable: false,
            drops_on_death: true,
            manual_drop: true,
            skin_lookup: AssetId(0),
            clothing: None,
            gun: None,
            fuel_can: None,
            barricade: None,
            state: Vec::new(),
            admin_state: None,
        }
    }
}

/// Which of the map's settings roll an item's amount and quality (LOOT-11, LOOT-12).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LootClass {
    Food,
    Water,
    Clothing,
    Weapon,
    Magazine,
    #[default]
    Other,
}

/// Which holsters take an item (INV-2).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    #[default]
    None,
    Primary,
    Secondary,
    Tertiary,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Garment {
    Backpack,
    Vest,
    Shirt,
    Pants,
    Hat,
    Mask,
    Glasses,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clothing {
    pub garment: Garment,
    /// The page it gives. Hats, masks and glasses give none.
    pub page: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gun {
    /// Loaded rounds as loot; `max` is a full load (LOOT-13).
    pub rounds: Span,
}

impl Gun {
    /// Where a gun's state keeps its loaded rounds, as one byte.
    pub const ROUNDS_OFFSET: usize = 10;
}

/// A can keeps its fuel in its first two state bytes, little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FuelCan {
    pub capacity: u16,
    pub used_up_by_pouring: bool,
}

/// What an item becomes when it is built.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BarricadeKind {
    pub role: Role,
    /// The build number of the game's saves. Structures and a pack's barricades have none.
    pub build: Option<u8>,
    pub health: u32,
    /// The reach when placing it, in metres.
    pub range: f32,
    pub locked: bool,
    pub unsaveable: bool,
    pub needs_power: bool,
    /// Solid shapes, in the barricade's own frame.
    pub boxes: Vec<OrientedBox>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// No rule reads its state.
    #[default]
    Plain,
    /// A floor, wall or roof.
    Structure,
    Door,
    Storage(StorageKind),
    Generator(GeneratorKind),
    /// Keeps loot from spawning nearby while it has power.
    Radiator,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StorageKind {
    pub size: Size,
    pub display: bool,
    pub closes_out_of_range: bool,
    pub players_can_open: bool,
    pub deletes_items_on_destroy: bool,
    pub default_items: Vec<DefaultItem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DefaultItem {
    pub source: SpawnTarget,
    pub copies: u32,
    pub origin: Origin,
}

/// Where a new item comes from. Only `World` rolls its amount, rounds and quality (LOOT-13).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[default]
    World,
    Admin,
    Craft,
    Nature,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeneratorKind {
    pub capacity: u16,
    pub wire_range: f32,
    pub seconds_per_unit: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectKind {
    pub guid: Uuid,
    /// 0 if it has only a GUID.
    pub legacy_id: u16,
    pub name: String,
    pub needs_power: bool,
    pub palette: Option<Uuid>,
    /// Present if it owns a culling volume.
    pub cull_distance: Option<f32>,
    /// The lowest landmark quality, from 1 to 4, that shows its skybox copy. 0 if it has no copy.
    pub skybox_quality: u8,
    /// Solid shapes, in the object's own frame.
    pub boxes: Vec<OrientedBox>,
}
