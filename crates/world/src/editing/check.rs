//! The values that an edit may set. Imported ones are kept as they are.

use glam::Vec3;

use super::{Fault, Properties};
use crate::{
    content::{Culling, Material},
    space::{Extent, RegionId},
};

/// Enough to stretch a metre across the world.
const MAX_SCALE: f32 = 10_000.0;

/// OBJ-6
pub fn position(position: Vec3, extent: Extent) -> Result<RegionId, Fault> {
    require(position.is_finite(), Fault::NotFinite("position"))?;
    let region = RegionId::containing(position).ok_or(Fault::OutsideWorld(position))?;
    // No shard holds such a region, so a barricade that went there could never come back.
    require(extent.contains(region), Fault::OutsideInstance(position)).map(|()| region)
}

pub fn properties(properties: &Properties, of_buildable: bool) -> Result<(), Fault> {
    let (scale, material, culling) = (
        properties.scale.unwrap_or(Vec3::ONE),
        properties.material.unwrap_or_default(),
        properties.culling.unwrap_or_default(),
    );
    let volume = culling.volume.unwrap_or_default();
    require(properties.rotation.is_none_or(Vec3::is_finite), Fault::NotFinite("rotation"))?;
    require(scale.is_finite(), Fault::NotFinite("scale"))?;
    require(volume.is_finite(), Fault::NotFinite("culling volume"))?;
    let plain = scale == Vec3::ONE && material == Material::default() && culling == Culling::default();
    [
        (plain || !of_buildable, "a buildable has no scale, material or culling"),
        (scale.abs().max_element() <= MAX_SCALE, "a scale must be from -10000 to 10000"),
        (material.index >= -1, "a material's index must be -1 or more"),
        (
            volume.size.min_element().min(volume.distance) >= 0.0,
            "a culling volume's size and distance must not be negative",
        ),
    ]
    .into_iter()
    .try_for_each(|(holds, rule)| require(holds, Fault::BadProperty(rule)))
}

pub fn require(holds: bool, fault: Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault) }
}
