//! What stands and lies in the rooms.

use serde::{Deserialize, Serialize};

use super::{Bounds, Point};

/// A fixed object, or a marked spot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thing {
    pub id: u32,
    /// Such as `TERMINAL_412` (GEN-34). Spots, props and lights have no name.
    pub name: Option<String>,
    pub kind: ThingKind,
    /// The kit's name for a prop or a light.
    pub model: Option<String>,
    pub zone: u32,
    pub area: u32,
    /// The middle of its footprint, on the floor. A light's is under the ceiling.
    pub position: Point,
    /// Degrees clockwise from forward.
    pub yaw: i32,
    /// Its size along the world's `x` and `z`, so with `yaw` already applied.
    pub footprint: [i32; 2],
    /// Which of its kind's models or tints a client shows.
    pub look: u8,
}

impl Thing {
    /// The ground that it covers, as a box of no height.
    pub fn bounds(&self) -> Bounds {
        let Point { x, y, z } = self.position;
        let [width, depth] = self.footprint;
        let min = Point { x: x - width / 2, y, z: z - depth / 2 };
        Bounds { min, max: Point { x: min.x + width, y, z: min.z + depth } }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThingKind {
    PlayerStart,
    /// With its uplink address and its code word (GEN-12).
    Terminal {
        address: String,
        code: String,
    },
    /// Takes a cell. A door may name it as its `generator`.
    Generator,
    GeneratorCluster,
    /// Takes bulkhead keys.
    Controller,
    /// A disinfection station.
    Station,
    Container {
        latch: Latch,
    },
    /// Where a game may spawn a loose item.
    SmallItemSpawn,
    /// Where a cell or another big item can lie.
    BigItemSpawn,
    Prop,
    Light,
}

/// What a game may ask of a player before a container or a weak door opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Latch {
    None,
    Melee,
    Hack,
}

/// Something to carry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub id: u32,
    /// Such as `KEY_731` (GEN-34).
    pub name: String,
    pub kind: ItemKind,
    /// The uses in a resource pack (GEN-33); 1 for anything else.
    pub uses: u32,
    /// The door that a keycard fits.
    pub opens: Option<u32>,
    /// The thing that holds it: a big item spawn for a cell, else a container.
    pub container: u32,
    pub zone: u32,
    pub area: u32,
    pub position: Point,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Keycard,
    Cell,
    BulkheadKey,
    Health,
    WeaponAmmo,
    ToolAmmo,
    Disinfection,
}
