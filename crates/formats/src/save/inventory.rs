//! `Inventory.dat`, and the items that it shares with containers.

use super::{
    Damage, Salvaged, Unwritable,
    wire::{Reader, put_blob8, put_count8},
};
use crate::{Error, cursor::Cursor};

const PAGES: usize = 7;
const OLDEST_READ: u8 = 4;
const FIRST_ROTATIONS: u8 = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    pub version: u8,
    /// Seven, unless the file is damaged or of a version that the game ignores.
    pub pages: Vec<Page>,
    /// What follows a version that the game ignores.
    pub unread: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    pub width: u8,
    pub height: u8,
    pub items: Vec<GridItem>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GridItem {
    pub x: u8,
    pub y: u8,
    /// Quarter turns.
    pub rotation: u8,
    pub id: u16,
    pub amount: u8,
    pub quality: u8,
    pub state: Vec<u8>,
}

impl Inventory {
    pub const NEWEST: u8 = 5;

    pub fn read(bytes: &[u8]) -> Result<Self, Damage> {
        Self::salvage(bytes).whole()
    }

    pub fn salvage(bytes: &[u8]) -> Salvaged<'_, Self> {
        Reader::salvage(bytes, Self::default(), Self::fill)
    }

    fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Damage> {
        self.version = reader.part("the header", |cursor| cursor.version(1..=Self::NEWEST))?;
        if self.version < OLDEST_READ {
            self.unread = reader.unread()?;
            return Ok(());
        }
        let rotates = self.version >= FIRST_ROTATIONS;
        for page in 0..PAGES {
            let [width, height, count] =
                reader.part(format_args!("page {page}"), |cursor| cursor.array("the size and count"))?;
            self.pages.push(Page { width, height, items: Vec::new() });
            for index in 0..count {
                let item = reader
                    .part(format_args!("item {index} of page {page}"), |at| GridItem::read(at, rotates))?;
                self.pages[page].items.push(item);
            }
        }
        Ok(())
    }

    pub fn write(&self) -> Result<Vec<u8>, Unwritable> {
        let mut out = vec![self.version];
        if self.version < OLDEST_READ {
            return Ok([&out[..], &self.unread].concat());
        }
        if self.pages.len() != PAGES {
            return Err(Unwritable(format!("an inventory has {PAGES} pages, not {}", self.pages.len())));
        }
        for page in &self.pages {
            out.extend([page.width, page.height]);
            GridItem::write_all(&page.items, self.version >= FIRST_ROTATIONS, &mut out)?;
        }
        Ok(out)
    }
}

impl GridItem {
    fn read(cursor: &mut Cursor<'_>, rotates: bool) -> Result<Self, Error> {
        Ok(Self {
            x: cursor.u8("the column")?,
            y: cursor.u8("the row")?,
            rotation: if rotates { cursor.u8("the rotation")? } else { 0 },
            id: cursor.u16("the item's id")?,
            amount: cursor.u8("the amount")?,
            quality: cursor.u8("the quality")?,
            state: cursor.blob("the item's state")?.to_vec(),
        })
    }

    pub(super) fn write_all(items: &[Self], rotates: bool, out: &mut Vec<u8>) -> Result<(), Unwritable> {
        put_count8(out, items.len(), "items")?;
        for item in items {
            out.extend([item.x, item.y]);
            out.extend(rotates.then_some(item.rotation));
            out.extend(item.id.to_le_bytes());
            out.extend([item.amount, item.quality]);
            put_blob8(out, &item.state, "an item's state")?;
        }
        Ok(())
    }
}
