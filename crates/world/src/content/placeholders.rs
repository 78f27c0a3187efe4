//! Assets that no map defines, for what an imported save holds.

use super::{Catalogue, Clothing, Garment, ItemKind, LevelItem, LootClass, Size};
use crate::{ids::AssetId, item::Item};

/// This plus an item's id in the game is its asset on a map that came from a pack.
pub const FOREIGN_ASSET_BASE: u32 = 1 << 29;

const PLACEHOLDERS: [(Garment, AssetId, &str); 4] = [
    (Garment::Backpack, AssetId(u32::MAX - 4), "Imported backpack"),
    (Garment::Vest, AssetId(u32::MAX - 3), "Imported vest"),
    (Garment::Shirt, AssetId(u32::MAX - 2), "Imported shirt"),
    (Garment::Pants, AssetId(u32::MAX - 1), "Imported pants"),
];

/// What stands in for a garment of which a save knows only the page. The item's first two state bytes are
/// that page's width and height.
pub fn placeholder_garment(garment: Garment) -> Option<AssetId> {
    PLACEHOLDERS.iter().find(|placeholder| placeholder.0 == garment).map(|placeholder| placeholder.1)
}

impl Catalogue {
    /// Adds these, and the items of generated levels.
    pub fn add_placeholders(&mut self) {
        self.items.extend(LevelItem::ALL.map(|item| (item.asset(), item.kind())));
        for (garment, asset, name) in PLACEHOLDERS {
            let kind = ItemKind {
                name: name.into(),
                category: "placeholder".into(),
                loot_class: LootClass::Clothing,
                skin_lookup: asset,
                clothing: Some(Clothing { garment, page: Size::default() }),
                state: vec![0, 0],
                ..ItemKind::default()
            };
            self.items.insert(asset, kind);
        }
    }
}

impl Clothing {
    /// The page that `item`, which is of this kind, gives.
    pub(crate) fn page_of(&self, item: &Item) -> Size {
        match *item.state {
            [width, height, ..] if placeholder_garment(self.garment) == Some(item.asset) => {
                Size { width: width.into(), height: height.into() }
            }
            _ => self.page,
        }
    }
}
