//! Pages of cells, and the garments that give them (INV-1).

use crate::{
    content::{Garment, Size, Slot},
    ids::ItemId,
    item::Item,
};

/// No action grows a player's items, or a container's, beyond this many estimated bytes.
pub const MAX_INVENTORY_BYTES: usize = 1 << 20;

/// A page of a player's own inventory. The discriminants are the page numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PageId {
    Primary,
    Secondary,
    Hands,
    Backpack,
    Vest,
    Shirt,
    Pants,
}

impl PageId {
    pub const ALL: [Self; 7] =
        [Self::Primary, Self::Secondary, Self::Hands, Self::Backpack, Self::Vest, Self::Shirt, Self::Pants];
    /// The pages that have cells, in the order in which they are searched (INV-6).
    pub const GRIDS: [Self; 5] = [Self::Hands, Self::Backpack, Self::Vest, Self::Shirt, Self::Pants];

    /// The page that a garment gives, if any.
    pub fn of_garment(garment: Garment) -> Option<Self> {
        match garment {
            Garment::Backpack => Some(Self::Backpack),
            Garment::Vest => Some(Self::Vest),
            Garment::Shirt => Some(Self::Shirt),
            Garment::Pants => Some(Self::Pants),
            Garment::Hat | Garment::Mask | Garment::Glasses => None,
        }
    }

    /// A holster holds one item of any size (INV-2).
    pub fn is_holster(self) -> bool {
        matches!(self, Self::Primary | Self::Secondary)
    }

    /// INV-2.
    pub fn accepts(self, slot: Slot) -> bool {
        match self {
            Self::Primary => matches!(slot, Slot::Primary | Slot::Secondary | Slot::Any),
            Self::Secondary => matches!(slot, Slot::Secondary | Slot::Any),
            _ => true,
        }
    }
}

/// Where an item's top left corner is, and its quarter turns (INV-3).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub x: u16,
    pub y: u16,
    pub rotation: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    pub item: Item,
    pub cell: Cell,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    pub size: Size,
    /// In order of arrival (INV-8).
    pub items: Vec<Placed>,
}

impl Page {
    /// About how large its items are when encoded.
    pub fn estimated_bytes(&self) -> usize {
        self.items.iter().map(|placed| placed.item.estimated_bytes()).sum()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Worn {
    pub garment: Garment,
    pub item: Item,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inventory {
    /// Indexed by [`PageId`].
    pub pages: [Page; 7],
    /// At most one of each garment.
    pub worn: Vec<Worn>,
}

impl Default for Inventory {
    /// Two holsters and a pair of hands.
    fn default() -> Self {
        let size = |page| match page {
            PageId::Primary | PageId::Secondary => Size { width: 1, height: 1 },
            PageId::Hands => Size { width: 5, height: 3 },
            _ => Size::default(),
        };
        Self { pages: PageId::ALL.map(|page| Page { size: size(page), items: Vec::new() }), worn: Vec::new() }
    }
}

impl Inventory {
    pub fn page(&self, page: PageId) -> &Page {
        &self.pages[page as usize]
    }

    pub fn page_mut(&mut self, page: PageId) -> &mut Page {
        &mut self.pages[page as usize]
    }

    /// Everything carried, page by page, and then everything worn.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        let carried = self.pages.iter().flat_map(|page| &page.items).map(|placed| &placed.item);
        carried.chain(self.worn.iter().map(|worn| &worn.item))
    }

    /// The page of a carried item, and its index in that page's list.
    pub fn locate(&self, item: ItemId) -> Option<(PageId, usize)> {
        PageId::ALL.into_iter().find_map(|page| {
            let index = self.page(page).items.iter().position(|placed| placed.item.id == item)?;
            Some((page, index))
        })
    }

    /// About how large the inventory is when encoded.
    pub fn estimated_bytes(&self) -> usize {
        self.items().map(Item::estimated_bytes).sum()
    }
}
