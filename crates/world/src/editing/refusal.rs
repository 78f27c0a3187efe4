//! Why a step, an undo or a redo does nothing.

use std::fmt;

use glam::Vec3;

use super::{Direction, MAX_OBJECTS};
use crate::{
    ids::AssetId,
    space::{RegionId, WORLD_HALF_METRES},
};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("the {0} is not finite")]
    NotFinite(&'static str),
    #[error("{0} is outside the world (-{WORLD_HALF_METRES} <= x, z < {WORLD_HALF_METRES})")]
    OutsideWorld(Vec3),
    #[error("{0} is outside the regions of this instance")]
    OutsideInstance(Vec3),
    #[error("the map has no object {0}")]
    UnknownObject(u64),
    #[error("region {region} has no structure {entity}")]
    UnknownStructure { entity: u64, region: RegionId },
    #[error("object {id} has version {version}, not {expected}: {} changed it", who(.editor))]
    StaleVersion { id: u64, version: u64, expected: u64, editor: String },
    #[error("{} has since {} object {id}", who(.editor), what(*.removed))]
    ChangedByAnother { id: u64, editor: String, removed: bool },
    #[error("there is no step to {0}")]
    NoStep(Direction),
    #[error("an object needs an asset's GUID or id")]
    NoAsset,
    #[error("item {0} is not a barricade or structure of this map")]
    NotBuildable(AssetId),
    #[error("{0}")]
    BadProperty(&'static str),
    #[error("entity {0} is not a structure")]
    NotAStructure(u64),
    #[error("structure {0} is part of the map already")]
    AlreadyConverted(u64),
    #[error("a map holds at most {MAX_OBJECTS} objects and buildables")]
    TooManyObjects,
    #[error("the map has used every object id")]
    NoIdLeft,
}

fn who(editor: &str) -> &str {
    if editor.is_empty() { "an import" } else { editor }
}

fn what(removed: bool) -> &'static str {
    if removed { "removed" } else { "changed" }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub fault: Fault,
    /// The edit at fault, counting from 0. An undo or redo has none.
    pub edit: Option<usize>,
    /// The object or structure at fault.
    pub id: Option<u64>,
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self { fault, edit: None, id: None }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.edit {
            Some(edit @ 1..) => write!(f, "edit {edit}, counting from 0: {}", self.fault),
            _ => self.fault.fmt(f),
        }
    }
}
