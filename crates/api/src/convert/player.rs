//! Items, inventories and players.

use bytes::Bytes;
use worldkeep_world::{
    content::{Garment, Size},
    inventory::{Cell, Inventory, PageId},
    item::{GroundItem, Item},
    player::Player,
};

use super::{Invalid, known};
use crate::v1;

/// Everything carried, page by page, and then everything worn.
pub fn held_items(inventory: &Inventory) -> impl Iterator<Item = (&Item, impl FnOnce() -> v1::HeldItem)> {
    let carried = PageId::ALL.into_iter().zip(&inventory.pages).flat_map(|(id, page)| {
        page.items
            .iter()
            .map(move |placed| (&placed.item, id.into(), Some(placed.cell.into()), v1::Garment::Unspecified))
    });
    let worn =
        inventory.worn.iter().map(|worn| (&worn.item, v1::Page::Unspecified, None, worn.garment.into()));
    carried.chain(worn).map(|(item, page, cell, worn)| {
        (item, move || v1::HeldItem { item: Some(item.into()), page: page.into(), cell, worn: worn.into() })
    })
}

/// The pages that have cells.
pub fn page_sizes(inventory: &Inventory) -> Vec<v1::PageSize> {
    let pages =
        PageId::ALL.into_iter().zip(&inventory.pages).filter(|(_, page)| page.size != Size::default());
    pages
        .map(|(id, page)| v1::PageSize { page: v1::Page::from(id).into(), size: Some(page.size.into()) })
        .collect()
}

pub(crate) fn page(number: i32) -> Result<Option<PageId>, Invalid> {
    let page: v1::Page = known("page", number)?;
    Ok(PageId::ALL.into_iter().find(|id| v1::Page::from(*id) == page))
}

pub(crate) fn size(size: Option<v1::Size>) -> Result<Size, Invalid> {
    let v1::Size { width, height } = size.unwrap_or_default();
    Ok(Size { width: cells("width", width)?, height: cells("height", height)? })
}

pub(crate) fn garment(number: i32) -> Result<Garment, Invalid> {
    Ok(match known("garment", number)? {
        v1::Garment::Unspecified => return Err(Invalid::new("garment is missing")),
        v1::Garment::Backpack => Garment::Backpack,
        v1::Garment::Vest => Garment::Vest,
        v1::Garment::Shirt => Garment::Shirt,
        v1::Garment::Pants => Garment::Pants,
        v1::Garment::Hat => Garment::Hat,
        v1::Garment::Mask => Garment::Mask,
        v1::Garment::Glasses => Garment::Glasses,
    })
}

pub(crate) fn cell(cell: v1::Cell) -> Result<Cell, Invalid> {
    Ok(Cell { x: cells("cell.x", cell.x)?, y: cells("cell.y", cell.y)?, rotation: rotation(cell.rotation)? })
}

pub(crate) fn rotation(turns: u32) -> Result<u8, Invalid> {
    if turns < 4 {
        Ok(turns as u8)
    } else {
        Err(Invalid(format!("a rotation must be 0 to 3 quarter turns, not {turns}")))
    }
}

fn cells(field: &str, count: u32) -> Result<u16, Invalid> {
    count.try_into().map_err(|_| Invalid(format!("{field} must be at most {}, not {count}", u16::MAX)))
}

impl From<&Player> for v1::PlayerStatus {
    fn from(player: &Player) -> Self {
        let Player { dead, arrested, hands_busy, group, items_found, .. } = *player;
        Self { dead, arrested, hands_busy, group, items_found }
    }
}

impl From<&Item> for v1::Item {
    fn from(item: &Item) -> Self {
        Self {
            id: item.id.0,
            asset: item.asset.0,
            amount: item.amount,
            quality: item.quality.into(),
            state: Bytes::copy_from_slice(&item.state),
        }
    }
}

impl From<&GroundItem> for v1::GroundItem {
    fn from(ground: &GroundItem) -> Self {
        Self {
            item: Some((&ground.item).into()),
            position: Some(ground.position.into()),
            dropped: ground.dropped,
            since_ms: ground.since.0,
        }
    }
}

impl From<Size> for v1::Size {
    fn from(size: Size) -> Self {
        Self { width: size.width.into(), height: size.height.into() }
    }
}

impl From<Cell> for v1::Cell {
    fn from(cell: Cell) -> Self {
        Self { x: cell.x.into(), y: cell.y.into(), rotation: cell.rotation.into() }
    }
}

impl From<PageId> for v1::Page {
    fn from(page: PageId) -> Self {
        match page {
            PageId::Primary => Self::Primary,
            PageId::Secondary => Self::Secondary,
            PageId::Hands => Self::Hands,
            PageId::Backpack => Self::Backpack,
            PageId::Vest => Self::Vest,
            PageId::Shirt => Self::Shirt,
            PageId::Pants => Self::Pants,
        }
    }
}

impl From<Garment> for v1::Garment {
    fn from(garment: Garment) -> Self {
        match garment {
            Garment::Backpack => Self::Backpack,
            Garment::Vest => Self::Vest,
            Garment::Shirt => Self::Shirt,
            Garment::Pants => Self::Pants,
            Garment::Hat => Self::Hat,
            Garment::Mask => Self::Mask,
            Garment::Glasses => Self::Glasses,
        }
    }
}
