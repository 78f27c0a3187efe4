//! What an editor can ask for.

use glam::Vec3;
use uuid::Uuid;

use crate::{
    content::{Culling, Material, ObjectOrigin},
    entity::Target,
    ids::AssetId,
};

pub const MAX_EDITS_PER_STEP: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Add {
        asset: Asset,
        position: Vec3,
        origin: ObjectOrigin,
        properties: Properties,
    },
    Remove(Expected),
    Change {
        object: Expected,
        position: Option<Vec3>,
        properties: Properties,
    },
    /// Makes a player's structure into a buildable.
    Convert(Target),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asset {
    /// It need not be in the catalogue (OBJ-14).
    Object {
        guid: Uuid,
        legacy_id: u16,
    },
    Buildable(AssetId),
}

/// An object as the editor last saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expected {
    pub id: u64,
    /// The version that it must have had before the step, if any.
    pub version: Option<u64>,
}

/// `None` leaves a property as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Properties {
    pub rotation: Option<Vec3>,
    pub scale: Option<Vec3>,
    pub material: Option<Material>,
    pub culling: Option<Culling>,
}
