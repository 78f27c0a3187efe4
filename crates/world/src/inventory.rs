//! Pages of cells, and the garments that give them (INV-1).

use crate::{
    content::{Garment, Size},
    item::Item,
};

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
