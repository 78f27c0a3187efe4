//! The records of `[layout]` and of a prefab, and the frame that they are written in.

use std::fmt;

use glam::{Vec3, Vec3Swizzles};
use serde::Deserialize;
use toml::Spanned;
use worldkeep_world::{
    content::Terrain,
    space::{OrientedBox, RegionId, Sphere, Volume, WORLD_HALF_METRES, rotation_of},
};

use super::values::{MAX_METRES, Numbers, Position, Text, Whole};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of lists such as `boxes` and `loot_points`")]
pub struct Layout {
    pub boxes: Vec<Spanned<Solid>>,
    pub loot_points: Vec<Spanned<LootRow>>,
    pub objects: Vec<Spanned<Standing>>,
    pub buildables: Vec<Spanned<Built>>,
    pub player_spawns: Vec<Spanned<Spawn>>,
    pub places: Vec<Spanned<Landmark>>,
    pub safezones: Vec<Spanned<Safezone>>,
    pub prefabs: Vec<Spanned<Placement>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { at = [0, 0, 0], size = [2, 1, 2] }")]
pub struct Solid {
    /// The middle of its underside, about which it turns.
    at: Position,
    size: Numbers<3>,
    #[serde(default)]
    yaw: f32,
    #[serde(default)]
    pitch: f32,
    #[serde(default)]
    roll: f32,
}

/// One loot point, or `count` of them evenly spaced from `at` to `to`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { at = [0, 0], loot = \"kitchen\" }")]
pub struct LootRow {
    pub at: Position,
    pub to: Option<Position>,
    pub count: Option<Whole<2, 10_000>>,
    pub loot: Option<Text>,
}

/// A level object.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { object = \"house\", at = [0, 0] }")]
pub struct Standing {
    pub object: Text,
    pub at: Position,
    #[serde(default)]
    pub yaw: f32,
    #[serde(default)]
    pub pitch: f32,
    #[serde(default)]
    pub roll: f32,
    pub scale: Option<Numbers<3>>,
    pub material: Option<Whole<0, 65_534>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { item = \"crate\", at = [0, 0] }")]
pub struct Built {
    pub item: Text,
    pub at: Position,
    #[serde(default)]
    pub yaw: f32,
    #[serde(default)]
    pub pitch: f32,
    #[serde(default)]
    pub roll: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { at = [0, 0], yaw = 90 }")]
pub struct Spawn {
    pub at: Position,
    #[serde(default)]
    pub yaw: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { name = \"Harbour\", at = [0, 0] }")]
pub struct Landmark {
    pub name: Text,
    pub at: Position,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { at = [0, 0], radius = 20 }")]
pub struct Safezone {
    at: Position,
    radius: Option<f32>,
    size: Option<Numbers<3>>,
    #[serde(default)]
    yaw: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { prefab = \"house\", at = [0, 0] }")]
pub struct Placement {
    pub prefab: Spanned<Text>,
    pub at: Position,
    #[serde(default)]
    pub yaw: f32,
    /// For the loot points inside that state none.
    pub loot: Option<Text>,
}

/// Where the origin of a layout is, and how it is turned.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    origin: Vec3,
    yaw: f32,
    /// None in the frame of a barricade or an object, whose ground is its own y = 0.
    terrain: Option<&'a Terrain>,
}

impl<'a> Frame<'a> {
    pub const OWN: Self = Self { origin: Vec3::ZERO, yaw: 0.0, terrain: None };

    pub fn world(terrain: &'a Terrain) -> Self {
        Self { terrain: Some(terrain), ..Self::OWN }
    }

    pub fn inside(self, placement: &Placement) -> Result<Self, String> {
        Ok(Self { origin: self.point(placement.at)?, yaw: self.angles(placement.yaw, 0.0, 0.0)?.y, ..self })
    }

    pub fn point(self, position: Position) -> Result<Vec3, String> {
        let local = match position {
            Position::OnGround(point) => point.extend(0.0).xzy(),
            Position::Exact(point) => point,
        };
        if !local.is_finite() {
            return Err("its position is not a finite number".into());
        }
        let mut point = self.origin + rotation_of(Vec3::Y * self.yaw) * local;
        if RegionId::containing(point).is_none() || point.y.abs() > MAX_METRES {
            return Err(format!("it is outside the world, whose x and z end at ±{WORLD_HALF_METRES}"));
        }
        if let (Position::OnGround(_), Some(terrain)) = (position, self.terrain) {
            point.y = terrain.height_at(point.x, point.z).ok_or("there is no ground under it")?;
        }
        Ok(point)
    }

    /// Euler angles in degrees. Yaw is the last turn to apply, so the frame's simply adds.
    pub fn angles(self, yaw: f32, pitch: f32, roll: f32) -> Result<Vec3, String> {
        let angles = Vec3::new(pitch, (self.yaw + yaw).rem_euclid(360.0), roll);
        if angles.is_finite() { Ok(angles) } else { Err("its angle is not a finite number".into()) }
    }
}

fn length(key: &str, metres: f32) -> Result<f32, String> {
    if metres > 0.0 && metres <= MAX_METRES {
        Ok(metres)
    } else {
        Err(format!("its {key} must be above 0 and at most {MAX_METRES}, not {metres}"))
    }
}

impl Solid {
    pub fn shape(&self, frame: Frame) -> Result<OrientedBox, String> {
        let [x, y, z] = self.size.0.map(|metres| length("size", metres));
        let size = Vec3::new(x?, y?, z?);
        let rotation = rotation_of(frame.angles(self.yaw, self.pitch, self.roll)?);
        let centre = frame.point(self.at)? + rotation * Vec3::Y * size.y / 2.0;
        Ok(OrientedBox { centre, size, rotation })
    }
}

impl Safezone {
    pub fn volume(&self, frame: Frame) -> Result<Volume, String> {
        match (self.radius, self.size) {
            (Some(radius), None) => Ok(Volume::Sphere(Sphere {
                centre: frame.point(self.at)?,
                radius: length("radius", radius)?,
            })),
            (None, Some(size)) => {
                let shape = Solid { at: self.at, size, yaw: self.yaw, pitch: 0.0, roll: 0.0 }.shape(frame)?;
                // Centred like the sphere, since what lay on its very floor would be outside it.
                Ok(Volume::Box(OrientedBox { centre: frame.point(self.at)?, ..shape }))
            }
            _ => Err("it needs either a `radius` or a `size`".into()),
        }
    }
}

impl LootRow {
    pub fn len(&self) -> u32 {
        self.count.map_or(1, |count| count.0)
    }

    pub fn position(&self, index: u32) -> Result<Position, String> {
        let share = || index as f32 / (self.len() - 1) as f32;
        match (self.at, self.to, self.count) {
            (at, None, None) => Ok(at),
            (Position::OnGround(at), Some(Position::OnGround(to)), Some(_)) => {
                Ok(Position::OnGround(at.lerp(to, share())))
            }
            (Position::Exact(at), Some(Position::Exact(to)), Some(_)) => {
                Ok(Position::Exact(at.lerp(to, share())))
            }
            _ => Err("a row needs a `count`, and a `to` with as many numbers as its `at`".into()),
        }
    }
}

/// Says which record was set aside.
macro_rules! describe {
    ($($kind:ty: |$record:ident| ($($words:tt)*);)*) => {
        $(impl fmt::Display for $kind {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $record = self;
                write!(out, $($words)*)?;
                write!(out, " at {}", $record.at)
            }
        })*
    };
}

describe! {
    Solid: |solid| ("box of {}", Vec3::from(solid.size.0));
    LootRow: |row| ("loot point");
    Standing: |standing| ("object `{}`", standing.object);
    Built: |built| ("buildable `{}`", built.item);
    Spawn: |spawn| ("player spawn");
    Landmark: |place| ("place `{}`", place.name);
    Safezone: |zone| ("safezone");
    Placement: |placement| ("prefab `{}`", placement.prefab);
}
