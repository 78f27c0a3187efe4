//! The grid of regions (WORLD-1), and shapes in it. Metres: +x east, +y up, +z north.

use std::fmt;

use glam::{EulerRot, Quat, Vec3};
use serde::{Deserialize, Serialize};

pub const REGION_METRES: f32 = 128.0;
pub const REGIONS_PER_SIDE: u16 = 64;
pub const REGION_COUNT: u16 = REGIONS_PER_SIDE * REGIONS_PER_SIDE;
/// The world covers `-WORLD_HALF_METRES <= x, z < WORLD_HALF_METRES`.
pub const WORLD_HALF_METRES: f32 = 4096.0;
/// Ground items stream to players this many regions away (WORLD-2).
pub const ITEM_RANGE_REGIONS: u16 = 1;
/// Barricades, structures and vehicles stream to players this many regions away (WORLD-3).
pub const ENTITY_RANGE_REGIONS: u16 = 2;
/// How far a player reaches (ITEM-8, STORE-4).
pub const REACH_METRES: f32 = 20.0;

/// False if either point is not a number.
pub fn is_in_reach(a: Vec3, b: Vec3) -> bool {
    a.distance_squared(b) <= REACH_METRES * REACH_METRES
}

/// One cell of the grid. Its index is `x * 64 + z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegionId(u16);

impl RegionId {
    pub fn new(x: u32, z: u32) -> Option<Self> {
        let side = u32::from(REGIONS_PER_SIDE);
        (x < side && z < side).then(|| Self((x * side + z) as u16))
    }

    pub fn from_index(index: u32) -> Option<Self> {
        (index < u32::from(REGION_COUNT)).then_some(Self(index as u16))
    }

    /// The region of a point, if the point is finite and inside the world.
    pub fn containing(point: Vec3) -> Option<Self> {
        // The sum is rounded to f32 as in map files, which can give 64 at the last border.
        let cell = |metres: f32| {
            (-WORLD_HALF_METRES..WORLD_HALF_METRES).contains(&metres).then(|| {
                (((metres + WORLD_HALF_METRES) / REGION_METRES) as u32).min(u32::from(REGIONS_PER_SIDE) - 1)
            })
        };
        Self::new(cell(point.x)?, cell(point.z)?).filter(|_| point.y.is_finite())
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..REGION_COUNT).map(Self)
    }

    pub fn index(self) -> u32 {
        self.0.into()
    }

    pub fn x(self) -> u32 {
        (self.0 / REGIONS_PER_SIDE).into()
    }

    pub fn z(self) -> u32 {
        (self.0 % REGIONS_PER_SIDE).into()
    }

    /// The middle of the region, at height 0.
    pub fn centre(self) -> Vec3 {
        let middle = |cell: u32| (cell as f32 + 0.5) * REGION_METRES - WORLD_HALF_METRES;
        Vec3::new(middle(self.x()), 0.0, middle(self.z()))
    }

    /// The square of regions at most `range` away on both axes, cut at the edge of the world.
    pub fn around(self, range: u16) -> impl Iterator<Item = Self> {
        let span = move |cell: u32| cell.saturating_sub(range.into())..=cell + u32::from(range);
        span(self.x()).flat_map(move |x| span(self.z()).filter_map(move |z| Self::new(x, z)))
    }

    /// `point` if it is in this region, else the nearest point that is.
    pub fn clamp(self, point: Vec3) -> Vec3 {
        if Self::containing(point) == Some(self) {
            return point;
        }
        // A millimetre is more than the rounding of `containing`.
        let reach = Vec3::new(REGION_METRES / 2.0 - 0.001, f32::MAX, REGION_METRES / 2.0 - 0.001);
        point.clamp(self.centre() - reach, self.centre() + reach)
    }
}

impl fmt::Display for RegionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x(), self.z())
    }
}

/// The rectangle of regions that a map has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    first: RegionId,
    last: RegionId,
}

impl Extent {
    pub const WORLD: Self = Self { first: RegionId(0), last: RegionId(REGION_COUNT - 1) };

    /// The smallest that has all of these, if there are any.
    pub fn covering(regions: impl IntoIterator<Item = RegionId>) -> Option<Self> {
        let corner = |a: RegionId, b: RegionId, pick: fn(u32, u32) -> u32| {
            RegionId::new(pick(a.x(), b.x()), pick(a.z(), b.z())).expect("both are in the grid")
        };
        regions.into_iter().map(|region| Self { first: region, last: region }).reduce(|a, b| Self {
            first: corner(a.first, b.first, u32::min),
            last: corner(a.last, b.last, u32::max),
        })
    }

    /// The regions with the lowest and the highest x and z.
    pub fn corners(self) -> [RegionId; 2] {
        [self.first, self.last]
    }

    pub fn contains(self, region: RegionId) -> bool {
        (self.first.x()..=self.last.x()).contains(&region.x())
            && (self.first.z()..=self.last.z()).contains(&region.z())
    }

    pub fn count(self) -> u32 {
        (self.last.x() - self.first.x() + 1) * (self.last.z() - self.first.z() + 1)
    }

    /// In order of index.
    pub fn regions(self) -> impl Iterator<Item = RegionId> {
        let column = move |x| (self.first.z()..=self.last.z()).filter_map(move |z| RegionId::new(x, z));
        (self.first.x()..=self.last.x()).flat_map(column)
    }
}

impl Default for Extent {
    fn default() -> Self {
        Self::WORLD
    }
}

/// The rotation of Euler angles in degrees, which turn about z, then x, then y.
pub fn rotation_of(degrees: Vec3) -> Quat {
    Quat::from_euler(EulerRot::YXZ, degrees.y.to_radians(), degrees.x.to_radians(), degrees.z.to_radians())
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
}

impl Sphere {
    /// Every region that may hold a point of the sphere.
    pub fn regions(self) -> impl Iterator<Item = RegionId> {
        // The last centimetre covers rounding at a border.
        let cells = |middle: f32| {
            let cell = |metres: f32| ((metres + WORLD_HALF_METRES) / REGION_METRES) as u32;
            let reach = self.radius + 0.02;
            cell(middle - reach)..=cell(middle + reach).min(u32::from(REGIONS_PER_SIDE) - 1)
        };
        let along_z = cells(self.centre.z);
        cells(self.centre.x)
            .flat_map(move |x| along_z.clone().filter_map(move |z| RegionId::new(x, z)))
            .filter(move |&region| region.clamp(self.centre).distance(self.centre) <= self.radius + 0.01)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrientedBox {
    pub centre: Vec3,
    /// The full extent along each of the box's own axes.
    pub size: Vec3,
    pub rotation: Quat,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Volume {
    Sphere(Sphere),
    Box(OrientedBox),
}

impl Volume {
    /// The surface itself is outside (LOOT-3).
    pub fn contains(&self, point: Vec3) -> bool {
        match self {
            Self::Sphere(sphere) => point.distance_squared(sphere.centre) < sphere.radius * sphere.radius,
            Self::Box(shape) => {
                (shape.rotation.inverse() * (point - shape.centre)).abs().cmplt(shape.size.abs() / 2.0).all()
            }
        }
    }
}
