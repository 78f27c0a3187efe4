//! Points, boxes and directions, in centimetres.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point {
    pub x: i32,
    pub y: i32,
    pub z: i32,
}

/// An axis-aligned box. It holds `min` but not `max`, so boxes that only touch do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    /// The middle of the box's underside.
    pub fn base(&self) -> Point {
        Point { x: self.min.x.midpoint(self.max.x), y: self.min.y, z: self.min.z.midpoint(self.max.z) }
    }

    /// Whether the box covers the point when seen from above.
    pub fn covers(&self, x: i32, z: i32) -> bool {
        (self.min.x..self.max.x).contains(&x) && (self.min.z..self.max.z).contains(&z)
    }
}

/// A direction on the ground. Forward is the view from the elevator (GEN-13).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Facing {
    /// Towards `+z`.
    #[default]
    Forward,
    /// Towards `+x`.
    Right,
    Back,
    Left,
}

impl Facing {
    /// Clockwise, seen from above.
    pub const ALL: [Facing; 4] = [Facing::Forward, Facing::Right, Facing::Back, Facing::Left];

    /// Degrees clockwise from forward.
    pub fn yaw(self) -> i32 {
        self as i32 * 90
    }

    /// One step this way, as `[x, z]`.
    pub fn step(self) -> [i32; 2] {
        [[0, 1], [1, 0], [0, -1], [-1, 0]][self as usize]
    }

    /// This direction after some clockwise quarter turns.
    pub fn turned(self, quarters: u8) -> Facing {
        Facing::ALL[(self as usize + usize::from(quarters)) % 4]
    }

    pub fn opposite(self) -> Facing {
        self.turned(2)
    }
}
