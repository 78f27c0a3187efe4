//! The tile kit: the rooms that levels are put together from. `docs/tile-kits.md` describes its file.
//!
//! Walls are not drawn by hand. Each area is walled along the edge of its floors, and the generator cuts an
//! opening for each gate and plug that it uses.

mod check;
mod file;
mod ground;
mod resolve;
mod space;
#[cfg(test)]
mod tests;
mod tile;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub use space::{Frame, Point, Rect, Segment, Side, outline};
pub use tile::{Area, AreaSize, Floor, Gate, GateSize, Holds, Marker, MarkerClass, Plug, Role, Tile};

/// The version of the kit's file.
pub const KIT_FORMAT: u32 = 1;

/// The largest file that is read.
pub const MAX_KIT_BYTES: usize = 2 << 20;

/// Metres of floor on each side of a gate or plug that nothing stands on.
pub const DOORWAY_DEPTH: i32 = 2;

/// A kit that has passed its checks. It has an elevator with four player starts, a connector with four plugs,
/// an exit, an objective, and rooms for every subcomplex.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Kit {
    pub name: String,
    /// The side of a cell, in metres.
    pub cell_size: i32,
    /// Metres between one of a level's three heights and the next.
    pub height_step: i32,
    pub pieces: Pieces,
    /// Stand-ins for `CustomGeomorph` paths. The first that matches counts.
    pub custom: Vec<Custom>,
    pub tiles: Vec<Tile>,
    #[serde(skip)]
    hash: u64,
}

impl Kit {
    /// Reads and checks a kit's JSON, which may have a BOM, comments and trailing commas.
    pub fn parse(text: &str) -> Result<Self, KitError> {
        let mut kit = file::read(text).and_then(resolve::kit).map_err(KitError::new)?;
        check::kit(&kit).map_err(KitError::new)?;
        let canonical = serde_json::to_vec(&kit).expect("a kit is plain data");
        // FNV-1a.
        kit.hash = canonical.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        Ok(kit)
    }

    /// The kit that comes with Worldkeep.
    pub fn built_in() -> &'static Self {
        static KIT: LazyLock<Kit> = LazyLock::new(|| {
            Kit::parse(include_str!("../../kit.jsonc")).expect("a test checks the built-in kit")
        });
        &KIT
    }

    /// Tells kits apart by what they mean: spacing, comments and the order of keys do not count.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// The stand-in for a `CustomGeomorph` path, if a pattern matches it (GEN-26).
    pub fn stand_in(&self, path: &str) -> Option<StandIn> {
        let path = path.to_lowercase();
        self.custom.iter().find(|custom| path.contains(&custom.pattern)).map(|custom| custom.stand_in)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Custom {
    /// Lower-case text to look for in the path.
    pub pattern: String,
    pub stand_in: StandIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum StandIn {
    /// An index into [`Kit::tiles`].
    Tile(usize),
    /// Any tile of this role.
    Role(Role),
}

/// The names of the models that a game draws in and over doorways.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pieces {
    pub weak_door: BySize<String>,
    pub security_door: BySize<String>,
    pub apex_door: BySize<String>,
    pub bulkhead_door: BySize<String>,
    /// Closes a gate that is not used.
    pub wall_cap: BySize<String>,
    /// Closes a plug that is not used.
    pub plug_cap: String,
    /// Joins two tiles that are 0, 1 or 2 height steps apart.
    pub plugs: [String; 3],
}

/// One value for each size of gate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BySize<T> {
    pub small: T,
    pub medium: T,
    pub large: T,
}

impl<T> BySize<T> {
    pub fn get(&self, size: GateSize) -> &T {
        match size {
            GateSize::Small => &self.small,
            GateSize::Medium => &self.medium,
            GateSize::Large => &self.large,
        }
    }
}

/// Why a kit was refused: where the fault is, and what it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct KitError(String);

impl KitError {
    /// The message may quote the file, so it is cut short and made safe for a terminal.
    fn new(message: String) -> Self {
        let mut safe = String::new();
        for c in message.chars().take(600) {
            if c.is_control() { safe.extend(c.escape_default()) } else { safe.push(c) }
        }
        Self(safe)
    }
}

/// What the steps of loading return. Each caller puts its own place before the message.
type Checked<T = ()> = Result<T, String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(fault()) }
}

/// Puts a place, such as ``tile `hall` ``, before a fault.
fn within<'a>(part: &'a str, id: &'a str) -> impl Fn(String) -> String + 'a {
    move |fault| format!("{part} `{id}`: {fault}")
}
