//! The angles of barricades in old files, which tell how a thing was placed and not how it is turned.

use glam::{DQuat, EulerRot, Vec3};

/// The first version of `Barricades.dat` whose angles are rotations.
pub const FIRST_TRUE_ANGLES: u8 = 10;

/// All but doors were tipped upright after their placement.
fn tilt(is_door: bool) -> f32 {
    if is_door { 0.0 } else { 90.0 }
}

/// The Euler angles of a thing that was placed with these.
pub fn true_angles(placement: Vec3, is_door: bool) -> Vec3 {
    convert(placement - Vec3::X * tilt(is_door), EulerRot::YXY, EulerRot::YXZ)
}

/// The inverse of [`true_angles`].
pub fn placement_angles(rotation: Vec3, is_door: bool) -> Vec3 {
    wrap(convert(rotation, EulerRot::YXZ, EulerRot::YXY) + Vec3::X * tilt(is_door))
}

fn convert(degrees: Vec3, from: EulerRot, to: EulerRot) -> Vec3 {
    // The two orders differ only in their last turn.
    if degrees.z == 0.0 {
        return wrap(degrees);
    }
    let radians = degrees.as_dvec3().map(f64::to_radians);
    let (y, x, z) = DQuat::from_euler(from, radians.y, radians.x, radians.z).to_euler(to);
    wrap(Vec3::from_array([x, y, z].map(|angle| angle.to_degrees() as f32)))
}

fn wrap(degrees: Vec3) -> Vec3 {
    // A hair below zero rounds up to a whole turn.
    degrees.map(|angle| angle.rem_euclid(360.0) % 360.0)
}
