//! What a bot can tell about its inventory, so that it asks for what will succeed.

use std::collections::BTreeMap;

use worldkeep_client::v1;

pub(crate) type Catalogue = BTreeMap<u32, v1::Asset>;

/// An item on one of the pages.
pub(crate) struct Carried {
    pub id: u64,
    pub asset: u32,
    pub page: v1::Page,
    pub cell: v1::Cell,
    /// Before it is turned.
    pub size: v1::Size,
    pub is_clothing: bool,
    /// Set if it is a can.
    pub fuel: Option<u16>,
}

impl Carried {
    /// Those of `items` that are not worn.
    pub fn all(items: &[v1::HeldItem], catalogue: &Catalogue) -> Vec<Self> {
        let carried = |held: &v1::HeldItem| {
            let item = held.item.as_ref().filter(|_| held.worn() == v1::Garment::Unspecified)?;
            let asset = catalogue.get(&item.asset)?;
            let fuel = item.state.first_chunk().copied().map_or(0, u16::from_le_bytes);
            Some(Self {
                id: item.id,
                asset: item.asset,
                page: held.page(),
                cell: held.cell.unwrap_or_default(),
                size: asset.size?,
                is_clothing: asset.garment() != v1::Garment::Unspecified,
                fuel: (asset.fuel_capacity > 0).then_some(fuel),
            })
        };
        items.iter().filter_map(carried).collect()
    }

    pub fn is_holstered(&self) -> bool {
        is_holster(self.page)
    }

    /// The swap of two items that cover the same cells, if they do.
    pub fn swap_with(&self, other: &Self) -> Option<v1::Swap> {
        Some(v1::Swap {
            first: self.id,
            first_rotation: self.rotation_in_place_of(other)?,
            second: other.id,
            second_rotation: other.rotation_in_place_of(self)?,
        })
    }

    /// The quarter turns with which this item covers just the cells of `other`.
    fn rotation_in_place_of(&self, other: &Self) -> Option<u32> {
        (0..2).find(|&rotation| turned(self.size, rotation) == turned(other.size, other.cell.rotation))
    }

    fn overlaps(&self, cell: v1::Cell, size: v1::Size) -> bool {
        let own = turned(self.size, self.cell.rotation);
        let meet = |a: u32, a_length, b: u32, b_length| {
            a < b.saturating_add(b_length) && b < a.saturating_add(a_length)
        };
        meet(self.cell.x, own.width, cell.x, size.width) && meet(self.cell.y, own.height, cell.y, size.height)
    }
}

pub(crate) struct Bag<'a> {
    pub player: &'a v1::Player,
    pub carried: Vec<Carried>,
    pub catalogue: &'a Catalogue,
}

impl<'a> Bag<'a> {
    pub fn of(player: &'a v1::Player, catalogue: &'a Catalogue) -> Self {
        Self { player, carried: Carried::all(&player.items, catalogue), catalogue }
    }

    pub fn holds(&self, id: u64) -> bool {
        self.player.items.iter().any(|held| held.item.as_ref().is_some_and(|item| item.id == id))
    }

    pub fn has_room_for(&self, asset: u32) -> bool {
        let size = self.catalogue.get(&asset).and_then(|asset| asset.size);
        size.is_some_and(|size| self.free_places(size).next().is_some())
    }

    /// Every place where an item of this size fits beside what is carried.
    pub fn free_places(&self, size: v1::Size) -> impl Iterator<Item = v1::Destination> {
        let grids = self.player.pages.iter().filter(|page| !is_holster(page.page()));
        grids.flat_map(move |page| {
            free_places(page.page(), page.size.unwrap_or_default(), &self.carried, size)
        })
    }
}

/// Every place on a page of `room` cells where an item of this size fits beside `items`.
pub(crate) fn free_places(
    page: v1::Page,
    room: v1::Size,
    items: &[Carried],
    size: v1::Size,
) -> impl Iterator<Item = v1::Destination> {
    (0..2).flat_map(move |rotation| {
        let size = turned(size, rotation);
        let starts = |room: u32, length: u32| 0..room.saturating_add(1).saturating_sub(length);
        let row = move |y| starts(room.width, size.width).map(move |x| v1::Cell { x, y, rotation });
        let is_free =
            move |cell: &v1::Cell| !items.iter().any(|item| item.page == page && item.overlaps(*cell, size));
        let cells = starts(room.height, size.height).flat_map(row).filter(is_free);
        cells.map(move |cell| v1::Destination { page: page.into(), cell: Some(cell) })
    })
}

fn is_holster(page: v1::Page) -> bool {
    matches!(page, v1::Page::Primary | v1::Page::Secondary)
}

fn turned(size: v1::Size, rotation: u32) -> v1::Size {
    if rotation % 2 == 1 { v1::Size { width: size.height, height: size.width } } else { size }
}
