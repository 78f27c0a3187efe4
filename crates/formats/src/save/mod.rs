//! A server's save files. What is read is written back byte for byte. `docs/saves.md` describes them.

mod angles;
mod buildings;
mod directory;
mod folder;
mod inventory;
mod report;
mod state;
mod wire;

use std::fmt;

pub use angles::{FIRST_TRUE_ANGLES, placement_angles, true_angles};
pub use buildings::{AssetRef, Buildings, Layer, Layout, Record, Spot, VehicleEntry, may_list};
pub use directory::Directory;
pub use folder::{SaveFile, find_files};
pub use inventory::{GridItem, Inventory, Page};
pub use report::{BuildingCounts, Counts, InventoryCounts, SaveReport};
pub use state::{Container, Door, Generator, Shown, same_container_form};

use crate::files::MIB;

/// The most that one file, or all files of a save together, may hold.
pub const MAX_SAVE_BYTES: u64 = 256 * MIB;
pub const INVENTORY_FILE: &str = "Inventory.dat";
/// The last-active time of what never decays.
pub const NEVER_DECAYS: u32 = u32::MAX;

/// Where a file stops making sense.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Damage {
    /// Bytes from the start of the file.
    pub offset: usize,
    /// What was being read, such as `record 3 of region (24, 31)`.
    pub record: String,
    pub cause: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "offset {}: {}: {}", self.offset, self.record, self.cause)
    }
}

/// What came before any damage, and the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Salvaged<'a, T> {
    pub sound: T,
    pub damage: Option<Damage>,
    /// The end of the file, from the first byte that `sound` does not account for.
    pub rest: &'a [u8],
}

impl<T> Salvaged<'_, T> {
    fn whole(self) -> Result<T, Damage> {
        self.damage.map_or(Ok(self.sound), Err)
    }
}

/// A value for which the format has no room.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unwritable(String);
