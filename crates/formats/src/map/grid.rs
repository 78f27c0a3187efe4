//! Records stored region by region.

use worldkeep_world::space::RegionId;

use crate::{Error, cursor::Cursor};

/// A record and the cell it was stored in, which need not be the region of its position.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed<R> {
    pub cell: RegionId,
    pub record: R,
}

/// Counts reserve no memory, so a false one costs no more than the file's size.
pub(super) fn read_grid<R>(
    cursor: &mut Cursor<'_>,
    mut read: impl FnMut(&mut Cursor<'_>) -> Result<R, Error>,
) -> Result<Vec<Placed<R>>, Error> {
    let mut records = Vec::new();
    for cell in RegionId::all() {
        for _ in 0..cursor.u16("a region's record count")? {
            records.push(Placed { cell, record: read(cursor)? });
        }
    }
    Ok(records)
}
