//! What players find in generated levels. Every map knows these, so one that is carried out of its instance
//! can still be dropped, stored and taken back in.

use super::{ItemKind, Size, Span};
use crate::ids::AssetId;

/// The ids from here on are Worldkeep's own: no world pack or game file can have one. The first 256 are for
/// [`LevelItem`], and the next for what an instance defines itself.
pub const LEVEL_ASSET_BASE: u32 = 0xffff_0000;

/// The discriminants make the ids, and so are a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelItem {
    Keycard = 0,
    Cell = 1,
    BulkheadKey = 2,
    Health = 3,
    WeaponAmmo = 4,
    ToolAmmo = 5,
    Disinfection = 6,
}

impl LevelItem {
    pub const ALL: [Self; 7] = [
        Self::Keycard,
        Self::Cell,
        Self::BulkheadKey,
        Self::Health,
        Self::WeaponAmmo,
        Self::ToolAmmo,
        Self::Disinfection,
    ];

    pub fn asset(self) -> AssetId {
        AssetId(LEVEL_ASSET_BASE + self as u32)
    }

    pub fn kind(self) -> ItemKind {
        let (name, category, side) = match self {
            Self::Keycard => ("Keycard", "key", 1),
            Self::Cell => ("Power cell", "key", 2),
            Self::BulkheadKey => ("Bulkhead key", "key", 1),
            Self::Health => ("Health pack", "resource", 1),
            Self::WeaponAmmo => ("Ammunition pack", "resource", 1),
            Self::ToolAmmo => ("Tool refill", "resource", 1),
            Self::Disinfection => ("Disinfection pack", "resource", 1),
        };
        ItemKind {
            name: name.into(),
            category: category.into(),
            size: Size { width: side, height: side },
            loot_quality: Span { min: 100, max: 100 },
            skin_lookup: self.asset(),
            ..ItemKind::default()
        }
    }
}
