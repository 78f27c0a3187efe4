//! Level objects and buildables (OBJ-1 to OBJ-3).

use glam::Vec3;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{AsRead, Content, FileSlot};
use crate::{ids::AssetId, space::RegionId};

/// Objects have the ids below this, and buildables the rest.
pub const FIRST_BUILDABLE_ID: u64 = 1 << 32;

/// A building or prop. Its kind is found by GUID, else by legacy id, and may be unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LevelObject {
    pub id: u32,
    pub guid: Uuid,
    pub legacy_id: u16,
    pub position: Vec3,
    /// Euler angles in degrees.
    pub rotation: Vec3,
    pub scale: Vec3,
    #[serde(skip_serializing_if = "is_default")]
    pub origin: ObjectOrigin,
    #[serde(skip_serializing_if = "is_default")]
    pub material: Material,
    #[serde(skip_serializing_if = "is_default")]
    pub culling: Culling,
    pub slot: FileSlot,
    #[serde(skip_serializing_if = "is_default")]
    pub as_read: AsRead,
}

impl Default for LevelObject {
    fn default() -> Self {
        Self {
            id: 0,
            guid: Uuid::nil(),
            legacy_id: 0,
            position: Vec3::ZERO,
            rotation: Vec3::ZERO,
            scale: Vec3::ONE,
            origin: ObjectOrigin::Manual,
            material: Material::default(),
            culling: Culling::default(),
            slot: FileSlot::default(),
            as_read: AsRead::default(),
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A barricade or structure that belongs to the map, and to no player.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buildable {
    pub asset: AssetId,
    pub position: Vec3,
    /// Euler angles in degrees.
    pub rotation: Vec3,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: ObjectOrigin,
    #[serde(default)]
    pub slot: FileSlot,
}

impl Buildable {
    pub fn new(asset: AssetId, position: Vec3, rotation: Vec3) -> Self {
        Self { asset, position, rotation, origin: ObjectOrigin::Manual, slot: FileSlot::default() }
    }
}

/// An entry of either list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MapObject {
    Object(LevelObject),
    /// The id is [`FIRST_BUILDABLE_ID`] or more.
    Buildable {
        id: u64,
        buildable: Buildable,
    },
}

impl MapObject {
    pub fn id(&self) -> u64 {
        match self {
            Self::Object(object) => object.id.into(),
            Self::Buildable { id, .. } => *id,
        }
    }

    pub fn position(&self) -> Vec3 {
        match self {
            Self::Object(object) => object.position,
            Self::Buildable { buildable, .. } => buildable.position,
        }
    }

    /// `None` outside the world.
    pub fn region(&self) -> Option<RegionId> {
        RegionId::containing(self.position())
    }
}

impl Content {
    /// The objects, then the buildables, which are numbered in order.
    pub fn map_objects(&self) -> impl Iterator<Item = MapObject> {
        let numbered = (FIRST_BUILDABLE_ID..).zip(self.buildables.iter().copied());
        let objects = self.objects.iter().cloned().map(MapObject::Object);
        objects.chain(numbered.map(|(id, buildable)| MapObject::Buildable { id, buildable }))
    }
}

/// How an object came to be (OBJ-3).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObjectOrigin {
    #[default]
    Manual,
    Paint,
    Automatic,
    Buildable,
    Migration,
}

/// A material of a palette. The default overrides nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Material {
    /// Nil for the asset's own palette.
    pub palette: Uuid,
    /// -1 for one that the object's id picks.
    pub index: i32,
}

impl Default for Material {
    fn default() -> Self {
        Self { palette: Uuid::nil(), index: -1 }
    }
}

/// When an object is drawn. The default overrides nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Culling {
    /// Its asset's own volume does not apply.
    pub ignore_asset: bool,
    /// A volume of its own, which always applies.
    pub volume: Option<CullingVolume>,
}

/// A box in an object's frame, so that it moves with the object (OBJ-9). The object is drawn while the
/// camera is inside the box, or nearer to its centre than `distance`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CullingVolume {
    pub centre: Vec3,
    pub size: Vec3,
    pub distance: f32,
}

impl CullingVolume {
    pub fn is_finite(&self) -> bool {
        self.centre.is_finite() && self.size.is_finite() && self.distance.is_finite()
    }
}
