//! The items of a container or a page.

use std::ops::Range;

use worldkeep_formats::save::{AssetRef, GridItem};
use worldkeep_world::{
    content::{MAX_PAGE_SIDE, Size},
    ids::{AssetId, ItemId},
    inventory::{Cell, Placed},
    item::Item,
};

use super::Import;

const UNKNOWN: &str =
    "items of unknown assets, kept as one cell each; load their assets (--assets) to play with them";

impl Import<'_> {
    pub(super) fn new_item(&mut self, asset: AssetId, amount: u8, quality: u8, state: &[u8]) -> Item {
        Item {
            id: ItemId(self.save.next_id()),
            asset,
            amount: amount.into(),
            quality,
            state: state.into(),
            moves: 1,
        }
    }

    pub(super) fn items(&mut self, items: &[GridItem]) -> Vec<Placed> {
        self.save.counts.items += items.len() as u64;
        let place = |&GridItem { x, y, rotation, id, amount, quality, ref state }| {
            if self.directory.find(AssetRef::Id(id)).is_none() {
                self.save.notes.add(UNKNOWN, id);
            }
            let item = self.new_item(self.directory.id_of(AssetRef::Id(id)), amount, quality, state);
            Placed { item, cell: Cell { x: x.into(), y: y.into(), rotation: rotation % 4 } }
        };
        items.iter().map(place).collect()
    }

    /// The least size that covers both `size` and the items.
    pub(super) fn covering(&self, size: Size, items: &[Placed]) -> Size {
        items.iter().map(|placed| self.cells(placed)).fold(size, |size, [columns, rows]| Size {
            width: size.width.max(columns.end.min(MAX_PAGE_SIDE)),
            height: size.height.max(rows.end.min(MAX_PAGE_SIDE)),
        })
    }

    pub(super) fn overlap(&self, items: &[Placed]) -> bool {
        let cells: Vec<_> = items.iter().map(|placed| self.cells(placed)).collect();
        let meet = |(one, other): (&Range<u16>, &Range<u16>)| one.start < other.end && other.start < one.end;
        (0..cells.len())
            .any(|index| cells[..index].iter().any(|other| cells[index].iter().zip(other).all(meet)))
    }

    /// The columns and rows that an item covers.
    fn cells(&self, Placed { item, cell }: &Placed) -> [Range<u16>; 2] {
        let size = self.content.catalogue.items.get(&item.asset).map_or(Size::default(), |kind| kind.size);
        let (width, height) =
            if cell.rotation % 2 == 1 { (size.height, size.width) } else { (size.width, size.height) };
        [(cell.x, width), (cell.y, height)].map(|(start, length)| start..start.saturating_add(length.max(1)))
    }
}
