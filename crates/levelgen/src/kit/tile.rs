//! A tile and its parts. Coordinates are metres from the tile's back left corner, before it is turned.

use serde::{Deserialize, Serialize};

use super::space::{Point, Rect, Segment, Side};
use crate::layout::SubComplex;

/// A geomorph (GEN-2): areas on one or more cells, joined to each other by gates and to other tiles by plugs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tile {
    pub id: String,
    /// Width and depth in cells.
    pub cells: Point,
    pub role: Role,
    /// The themes that it belongs to. With none, it suits them all.
    pub subcomplexes: Vec<SubComplex>,
    /// How often it is drawn, relative to others. At least 1.
    pub weight: u32,
    /// The clockwise quarter turns that it may be placed at: some of 0 to 3.
    pub turns: Vec<u8>,
    pub areas: Vec<Area>,
    /// Of each list of areas, exactly one is built (GEN-18). A gate to one that is not built is wall.
    pub selectors: Vec<Vec<usize>>,
    pub gates: Vec<Gate>,
    pub plugs: Vec<Plug>,
}

impl Tile {
    /// Whether it may stand in a zone of this theme.
    pub fn suits(&self, theme: SubComplex) -> bool {
        theme == SubComplex::All || self.subcomplexes.is_empty() || self.subcomplexes.contains(&theme)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Elevator,
    Room,
    Connector,
    Exit,
    Objective,
}

/// One room (GEN-1). Its floor is in one piece, and all of it that no obstacle covers can be walked to.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Area {
    pub id: String,
    pub size: AreaSize,
    /// Its entry in [`Tile::selectors`]. Only the areas of one selector may overlap, and they have no plugs.
    pub selector: Option<usize>,
    /// They do not overlap. One can step up or down 1 m between them.
    pub floors: Vec<Floor>,
    /// The edge of the floors, unbroken by gates and plugs, and then the inner walls.
    pub walls: Vec<Segment>,
    /// Pillars and machines: solid, and standing on the floor.
    pub obstacles: Vec<Rect>,
    /// No two footprints overlap, and none overlaps an obstacle or a doorway.
    pub markers: Vec<Marker>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AreaSize {
    Tiny,
    Small,
    Medium,
    Large,
    Huge,
}

impl AreaSize {
    /// What an area of this size adds to its zone's coverage (GEN-25).
    pub fn coverage(self) -> u32 {
        match self {
            Self::Tiny | Self::Small => 3,
            Self::Medium => 10,
            Self::Large => 20,
            Self::Huge => 32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Floor {
    pub rect: Rect,
    /// Metres above the tile's base. It is 0 at every gate and plug.
    pub height: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateSize {
    Small,
    Medium,
    Large,
}

/// A doorway between two areas of a tile (GEN-3).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Gate {
    /// Indexes into [`Tile::areas`].
    pub areas: [usize; 2],
    /// The middle of the opening.
    pub at: Point,
    /// The way from the first area to the second.
    pub facing: Side,
    pub size: GateSize,
    /// Even, and the same for every gate and plug of this size.
    pub width: i32,
    /// Whether it can hold a door between zones.
    pub security: bool,
}

impl Gate {
    pub fn opening(&self) -> Segment {
        Segment::across(self.at, self.facing, self.width)
    }
}

/// A doorway to the next tile, in the middle of a cell's outer side (GEN-3). It can hold any door.
/// Where two of different widths meet, the opening is the narrower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Plug {
    /// An index into [`Tile::areas`].
    pub area: usize,
    /// The cell of the tile, from `[0, 0]`.
    pub cell: Point,
    /// The side of that cell, and so the way out.
    pub side: Side,
    /// The middle of the opening.
    pub at: Point,
    pub size: GateSize,
    pub width: i32,
}

impl Plug {
    pub fn opening(&self) -> Segment {
        Segment::across(self.at, self.side, self.width)
    }
}

/// A place where one thing may stand (GEN-32).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Marker {
    /// The name of its type. For a standard marker or a light, this says what stands there.
    pub name: String,
    pub class: MarkerClass,
    /// Empty, unless it is a function marker.
    pub holds: Vec<Holds>,
    pub at: Point,
    pub facing: Side,
    /// The floor that it takes, centred on `at`. A light's is empty.
    pub footprint: Rect,
    /// That of the floor beneath it.
    pub height: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MarkerClass {
    /// Something that players use.
    Function,
    /// A prop.
    Standard,
    Light,
}

/// What a function marker can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holds {
    Terminal,
    Generator,
    Controller,
    Station,
    Container,
    SmallItem,
    BigItem,
    PlayerStart,
}
