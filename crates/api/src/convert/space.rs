//! Points, poses and regions.

use glam::Vec3;
use worldkeep_world::{
    player::Pose,
    space::{REGIONS_PER_SIDE, RegionId, Sphere, WORLD_HALF_METRES},
};

use super::{Invalid, required};
use crate::v1;

/// A point that is present and finite.
pub fn vector(field: &str, vector: Option<v1::Vector>) -> Result<Vec3, Invalid> {
    let point = Vec3::from(required(field, vector)?);
    if point.is_finite() { Ok(point) } else { Err(Invalid(format!("{field} must be finite, not {point}"))) }
}

/// A pose that is present, finite and inside the world.
pub fn pose(pose: Option<v1::Pose>) -> Result<Pose, Invalid> {
    let pose = required("pose", pose)?;
    let position = vector("pose.position", pose.position)?;
    if RegionId::containing(position).is_none() {
        let half = WORLD_HALF_METRES;
        return Err(Invalid(format!(
            "pose.position {position} is outside the world (-{half} <= x, z < {half})"
        )));
    }
    if !pose.yaw.is_finite() {
        return Err(Invalid(format!("pose.yaw must be finite, not {}", pose.yaw)));
    }
    Ok(Pose { position, yaw: pose.yaw })
}

pub fn region(region: Option<v1::Region>) -> Result<RegionId, Invalid> {
    let v1::Region { x, z } = required("region", region)?;
    RegionId::new(x, z).ok_or_else(|| {
        Invalid(format!("region ({x}, {z}) is outside the grid: both must be below {REGIONS_PER_SIDE}"))
    })
}

pub fn sphere(sphere: v1::Sphere) -> Result<Sphere, Invalid> {
    if !(sphere.radius.is_finite() && sphere.radius >= 0.0) {
        return Err(Invalid(format!("sphere.radius must be finite and not negative, not {}", sphere.radius)));
    }
    Ok(Sphere { centre: vector("sphere.centre", sphere.centre)?, radius: sphere.radius })
}

impl From<Vec3> for v1::Vector {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<v1::Vector> for Vec3 {
    fn from(v1::Vector { x, y, z }: v1::Vector) -> Self {
        Self { x, y, z }
    }
}

impl From<Pose> for v1::Pose {
    fn from(pose: Pose) -> Self {
        Self { position: Some(pose.position.into()), yaw: pose.yaw }
    }
}

impl From<RegionId> for v1::Region {
    fn from(region: RegionId) -> Self {
        Self { x: region.x(), z: region.z() }
    }
}
