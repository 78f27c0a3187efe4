//! A culling volume, placed in the world (CLIENT-14).

use glam::{Quat, Vec3};
use worldkeep_world::space::rotation_of;

use crate::v1;

pub struct Volume {
    centre: Vec3,
    /// From the world's axes to the box's.
    unturn: Quat,
    half_size: Vec3,
    distance: f32,
}

impl Volume {
    /// The box moves, turns and scales with its object (OBJ-9). The distance stays in metres.
    pub fn of(object: &v1::LevelObject) -> Option<Self> {
        let volume = object.appearance.as_ref()?.culling?;
        let vector = |vector: Option<v1::Vector>| Vec3::from(vector.unwrap_or_default());
        let transform = object.transform.unwrap_or_default();
        let (turn, scale) =
            (rotation_of(vector(transform.rotation)), object.scale.map_or(Vec3::ONE, Vec3::from));
        Some(Self {
            centre: vector(transform.position) + turn * (vector(volume.centre) * scale),
            unturn: turn.conjugate(),
            half_size: (vector(volume.size) * scale).abs() / 2.0,
            distance: volume.distance,
        })
    }

    pub fn shows_to(&self, camera: Vec3) -> bool {
        let offset = camera - self.centre;
        offset.length() < self.distance || (self.unturn * offset).abs().cmplt(self.half_size).all()
    }
}
