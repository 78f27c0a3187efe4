//! Which cells of a page an item covers, and where another fits (INV-3 to INV-5).

use std::ops::Range;

use crate::{
    content::{Catalogue, MAX_PAGE_SIDE, Size},
    ids::{AssetId, ItemId},
    inventory::{Cell, Page, Placed},
};

/// The cells that an item covers.
#[derive(Clone, Debug)]
pub(crate) struct Footprint {
    columns: Range<usize>,
    rows: Range<usize>,
}

impl Footprint {
    pub fn new(size: Size, cell: Cell) -> Self {
        let (width, height) =
            if cell.rotation % 2 == 1 { (size.height, size.width) } else { (size.width, size.height) };
        let span =
            |start: u16, length: u16| usize::from(start)..usize::from(start) + usize::from(length.max(1));
        Self { columns: span(cell.x, width), rows: span(cell.y, height) }
    }

    pub fn of(placed: &Placed, catalogue: &Catalogue) -> Self {
        Self::new(catalogue.size_of(placed.item.asset), placed.cell)
    }

    pub fn is_inside(&self, page: Size) -> bool {
        self.columns.end <= page.width.into() && self.rows.end <= page.height.into()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
        meet(&self.columns, &other.columns) && meet(&self.rows, &other.rows)
    }
}

impl Catalogue {
    /// An asset that has left the catalogue counts as one cell.
    pub(crate) fn size_of(&self, asset: AssetId) -> Size {
        self.items.get(&asset).map_or(Size { width: 1, height: 1 }, |kind| kind.size)
    }
}

impl Page {
    /// INV-4, with the cells of `leaving` counted as free.
    pub(crate) fn has_room(
        &self,
        catalogue: &Catalogue,
        wanted: &Footprint,
        leaving: Option<ItemId>,
    ) -> bool {
        let in_the_way = |placed: &Placed| {
            Some(placed.item.id) != leaving && Footprint::of(placed, catalogue).overlaps(wanted)
        };
        wanted.is_inside(self.size) && !self.items.iter().any(in_the_way)
    }

    /// INV-5.
    pub(crate) fn search(&self, catalogue: &Catalogue, size: Size) -> Option<Cell> {
        let width = usize::from(self.size.width.min(MAX_PAGE_SIDE));
        let mut rows = vec![Row::default(); self.size.height.min(MAX_PAGE_SIDE).into()];
        for placed in &self.items {
            let covered = Footprint::of(placed, catalogue);
            let cells = Row::covering(&covered.columns);
            for row in rows.iter_mut().take(covered.rows.end).skip(covered.rows.start) {
                *row = row.union(&cells);
            }
        }
        [0, 1].into_iter().find_map(|rotation| {
            let wanted = Footprint::new(size, Cell { x: 0, y: 0, rotation });
            rows.windows(wanted.rows.len()).zip(0..).find_map(|(band, y)| {
                let x =
                    band.iter().fold(Row::default(), Row::union).first_gap(wanted.columns.len(), width)?;
                Some(Cell { x: x as u16, y, rotation })
            })
        })
    }
}

/// One bit for each taken cell of a row.
#[derive(Clone, Copy, Default)]
struct Row([u64; MAX_PAGE_SIDE as usize / 64]);

impl Row {
    fn covering(columns: &Range<usize>) -> Self {
        Self(std::array::from_fn(|word| {
            let below = |column: usize| !u64::MAX.unbounded_shl(column.saturating_sub(word * 64) as u32);
            below(columns.end) & !below(columns.start)
        }))
    }

    fn union(self, other: &Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Where the first `length` free cells in a run begin, among the first `width`.
    fn first_gap(self, length: usize, width: usize) -> Option<usize> {
        let taken: u32 = self.0.iter().map(|word| word.count_ones()).sum();
        if usize::from(MAX_PAGE_SIDE) < taken as usize + length {
            return None;
        }
        let mut start = 0;
        for column in 0..width {
            if (self.0[column / 64] >> (column % 64)) & 1 == 1 {
                start = column + 1;
            } else if column + 1 - start == length {
                return Some(start);
            }
        }
        None
    }
}
