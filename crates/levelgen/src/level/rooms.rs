//! The built space: zones, tiles, areas, floors, walls and doors.

use serde::{Deserialize, Serialize};

use super::{Bounds, Facing, Latch, Point};

/// GEN-4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Main,
    Secondary,
    Third,
}

/// Areas behind one security door (GEN-1). Its parent is not recorded: the doors say what leads where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Zone {
    pub id: u32,
    /// Layer and `LocalIndex`, such as `main:3`.
    pub key: String,
    pub layer: Layer,
    /// The number that players see.
    pub alias: i64,
    /// The sum over its areas.
    pub coverage: u32,
    /// The `CustomGeomorph` path that one of its tiles stands in for (GEN-26).
    pub custom_tile: Option<String>,
}

/// A tile of the kit, placed on the grid (GEN-2). It may serve several zones.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tile {
    pub id: u32,
    /// The tile's id in the kit.
    pub kit_tile: String,
    /// The cells that it fills, as `[x, z]`.
    pub cells: Vec<[i32; 2]>,
    /// Its middle, at the height of its ground.
    pub position: Point,
    /// Degrees clockwise from forward.
    pub yaw: i32,
}

/// One room (GEN-1).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    pub id: u32,
    pub zone: u32,
    pub tile: u32,
    /// `A` to `Z`. A zone is entered through its area `A`.
    pub letter: char,
    /// The area's id in its kit tile.
    pub kit_area: String,
    /// What it adds to its zone's coverage: 0 if it only makes room for a child zone (GEN-27).
    pub coverage: u32,
    /// The middle of its largest floor.
    pub position: Point,
}

/// A slab, whose top (`bounds.max.y`) one walks on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Floor {
    pub area: u32,
    pub bounds: Bounds,
}

/// A solid box that stands on its area's floor. Two neighbouring areas have a wall each, back to back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wall {
    pub area: u32,
    pub kind: WallKind,
    pub bounds: Bounds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WallKind {
    Wall,
    /// Fills a gate or plug that leads nowhere (GEN-29).
    Cap,
    /// A pillar, a machine or the like, inside a room.
    Obstacle,
}

/// A gap in the walls between two areas, and what closes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Door {
    pub id: u32,
    /// Such as `SEC_DOOR_412`. An opening has no name.
    pub name: Option<String>,
    pub kind: DoorKind,
    /// The kit's name for its model. An opening has none.
    pub model: Option<String>,
    pub lock: Lock,
    /// Only a weak door can have one.
    pub latch: Latch,
    /// Whether it also takes a bulkhead key, at its `controller`.
    pub bulkhead_key: bool,
    /// The near area and the far one. A zone's entrance leads from its parent.
    pub areas: [u32; 2],
    /// The zones of `areas`.
    pub zones: [u32; 2],
    /// The box that fills the gap while the door is shut.
    pub bounds: Bounds,
    /// From the near area to the far one.
    pub facing: Facing,
    /// The thing that takes the cell of a [`Lock::Cell`].
    pub generator: Option<u32>,
    /// The thing that takes the bulkhead key.
    pub controller: Option<u32>,
    /// Whether it starts a scan, which never blocks (GEN-30).
    pub scan: bool,
    pub checkpoint: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DoorKind {
    /// An arch inside a zone: nothing closes it.
    Opening,
    /// A door inside a zone, which anyone can open.
    Weak,
    Security,
    Apex,
    Bulkhead,
}

impl DoorKind {
    /// Whether doors of this kind separate zones.
    pub fn separates_zones(self) -> bool {
        !matches!(self, DoorKind::Opening | DoorKind::Weak)
    }
}

/// What opens a door (GEN-30).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lock {
    None,
    /// The keycard whose `opens` is this door.
    Keycard,
    /// Any cell, in the door's generator.
    Cell,
    /// An event from the game server.
    Event,
}

/// Steps up to a doorway between floors of different heights. They stand on the lower floor, and can be
/// walked on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stairs {
    pub door: u32,
    pub area: u32,
    pub bounds: Bounds,
    /// The way up.
    pub facing: Facing,
}
