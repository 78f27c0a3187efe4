//! One zone: where it hangs, how it grows and what stands in it.

use serde::{Deserialize, Serialize};

use super::{LayerKind, Milli, PerResource, ZoneId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Zone {
    pub layer: LayerKind,
    /// Its id within the layer. Random streams use this, never the [`ZoneId`].
    pub index: u32,
    /// Only the elevator's zone has none.
    pub parent: Option<ZoneId>,
    /// The number that players see. It need not be unique.
    pub alias: i32,

    /// The door from the parent. The elevator's zone has no door, and so no lock or scan either.
    pub door: DoorKind,
    pub lock: Lock,
    /// The text on the lock.
    pub lock_text: Option<String>,
    pub scan: Option<Scan>,
    pub checkpoint: bool,

    pub sub_seed: i32,
    pub marker_sub_seed: i32,
    pub lights_sub_seed: i32,

    pub coverage: Coverage,
    pub start_position: StartPosition,
    /// The way that the door should face; `None` is any.
    pub start_direction: Option<Direction>,
    pub expansion: Expansion,
    pub subcomplex: SubComplex,
    pub custom_tile: Option<CustomTile>,
    /// Take the first rotation of a tile that fits.
    pub fixed_rotation: bool,
    pub altitude: Altitude,
    pub altitude_change_chance: Milli,

    pub terminals: Vec<Spot>,
    /// Generators besides those that the cell locks of this zone's children bring.
    pub generators: Vec<Spot>,
    /// Bulkhead controllers. One serves every bulkhead that leads out of this zone.
    pub controllers: Vec<Spot>,
    /// Disinfection stations.
    pub stations: Vec<Spot>,
    pub counts: Counts,
    pub resources: PerResource<Supply>,
    /// Power cells that lie here under every seed.
    pub sure_cells: u32,
}

impl Zone {
    /// Such as `main:3`.
    pub fn label(&self) -> String {
        format!("{}:{}", self.layer.name(), self.index)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DoorKind {
    #[default]
    Security,
    Apex,
    Bulkhead,
}

impl DoorKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Security => "security",
            Self::Apex => "apex",
            Self::Bulkhead => "bulkhead",
        }
    }
}

/// The lock on the door into a zone (GEN-30).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Lock {
    #[default]
    None,
    /// One keycard, in one of the candidates. There is at least one, and none is behind this door.
    Keycard { candidates: Vec<Candidate> },
    /// A generator in the parent zone, which takes one cell. The lock brings `cells` cells into the level,
    /// each in one of the candidates; with 0, its cell comes from elsewhere.
    Cell { cells: u32, candidates: Vec<Candidate> },
    /// Opened by a game server's event.
    Event,
}

impl Lock {
    /// The name in layout files.
    pub fn puzzle_type(&self) -> &'static str {
        match self {
            Self::None => "None",
            Self::Keycard { .. } => "Keycard_SecurityBox",
            Self::Cell { .. } => "PowerGenerator_And_PowerCell",
            Self::Event => "Locked_No_Key",
        }
    }
}

/// A scan at a door. It never blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scan {
    pub name: String,
    pub alarm: bool,
    pub steps: u32,
}

/// The size of a zone, summed over its areas. `min` is at most `max`, and may be 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Coverage {
    pub min: u32,
    pub max: u32,
}

/// Where in the parent the door goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StartPosition {
    #[default]
    Random,
    Start,
    Center,
    Furthest,
    /// Between the start and the furthest area.
    Between,
    /// This far along the parent's list of areas, from 0 to 1000.
    Along(Milli),
}

/// A direction in the world. Forward is the view from the elevator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Forward,
    Backward,
    Right,
    Left,
}

/// How a zone grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expansion {
    #[default]
    Random,
    /// Packed around its door.
    Collapsed,
    /// Away from its door.
    Spread,
    Forward,
    Backward,
    Right,
    Left,
    /// In one direction, drawn at random.
    AnyDirection,
}

/// The theme of a tile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubComplex {
    DigSite,
    Refinery,
    Storage,
    DataCenter,
    Lab,
    #[default]
    All,
    Floodways,
    MiningReactor,
    Transition,
    TechReactor,
    TechPortal,
    Gardens,
    MiningPortal,
}

/// Which of the three heights a zone may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Altitude {
    #[default]
    Any,
    Low,
    High,
    Mid,
    LowMid,
    MidHigh,
    LowHigh,
    Ascending,
    Descending,
    Unchanged,
}

/// A tile that the zone must have (GEN-26).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CustomTile {
    pub path: String,
    /// `None` if the files do not say, so that words in the path decide.
    pub role: Option<TileRole>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TileRole {
    Exit,
    Objective,
}

/// Favours the thirds of a zone, by depth from its door. All 0 is no preference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    pub start: Milli,
    pub middle: Milli,
    pub end: Milli,
}

/// The wish for where one object stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spot {
    pub weights: Weights,
    pub area_seed_offset: i32,
    pub marker_seed_offset: i32,
}

/// A zone in which a key may lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Candidate {
    pub zone: ZoneId,
    pub weights: Weights,
}

/// How much of a resource a zone has, and where.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Supply {
    pub multiplier: Milli,
    pub weights: Weights,
}

/// Objects that have a number but no wish for a place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Counts {
    /// Spawn points of loose items.
    pub ground_spawners: u32,
    pub generator_clusters: u32,
    pub stasis_units: u32,
    pub stasis_clusters: u32,
    pub corpses: u32,
    pub corpse_clusters: u32,
}
