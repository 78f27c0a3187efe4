//! Whether a player can see a container (STORE-4), a door or a spot.

use glam::{DVec3, Vec3, Vec3Swizzles};

use super::{Map, solids::Solid};
use crate::{
    content::{HeightGrid, Role},
    entities::Entities,
    ids::EntityId,
    space::REACH_METRES,
};

/// A container with no box is looked for this far above its position, which is often on the floor.
const LIFT: f64 = 0.2;
/// How deep in a wall or floor a point may be, and still be seen from the nearest side.
const DEEPEST_IN_SOLID: f64 = 0.3;
/// Likewise in terrain, whose grid is coarse.
const DEEPEST_IN_TERRAIN: f64 = 1.0;
/// Only so many of a container's own boxes are looked for.
const MAX_BOXES_AIMED_AT: usize = 4;

impl Map {
    /// Whether the middle or the top of one of the target's boxes is in view. `eyes` are near the target.
    pub(crate) fn can_see(&self, entities: &Entities, eyes: Vec3, target: EntityId) -> bool {
        let Some(position) = entities.position_of(target) else { return false };
        let (eyes, position) = (eyes.as_dvec3(), position.as_dvec3());
        let own = entities.space().solids_of(target).iter().take(MAX_BOXES_AIMED_AT);
        own.flat_map(Solid::middle_and_top)
            .filter(|aim| aim.distance(position) <= REACH_METRES.into())
            .chain([position + DVec3::Y * LIFT])
            .any(|aim| {
                let built = entities.space().solids_within(eyes, aim).filter(|&(id, _)| id != target);
                self.is_clear(eyes, aim, built.map(|(_, solid)| *solid))
            })
    }

    /// Whether a spot on the floor is in view.
    pub(crate) fn can_see_spot(&self, entities: &Entities, eyes: Vec3, spot: Vec3) -> bool {
        let (eyes, aim) = (eyes.as_dvec3(), spot.as_dvec3() + DVec3::Y * LIFT);
        self.is_clear(eyes, aim, entities.space().solids_within(eyes, aim).map(|(_, solid)| *solid))
    }

    /// Like [`Self::can_see_spot`], where the entities may be unknown to this shard. Only the map decides, with
    /// all its own doors taken for shut, so every shard gives the same answer.
    pub(crate) fn can_see_distant_spot(&self, eyes: Vec3, spot: Vec3) -> bool {
        let doors = self.level.models().filter_map(|model| {
            let kind = self.catalogue().barricade(model.asset?).filter(|kind| kind.role == Role::Door)?;
            Some(kind.boxes.iter().map(|shape| Solid::new(shape, model.transform.frame())))
        });
        self.is_clear(eyes.as_dvec3(), spot.as_dvec3() + DVec3::Y * LIFT, doors.flatten())
    }

    /// Whether neither the map nor any of `built` is in the way.
    fn is_clear(&self, eyes: DVec3, aim: DVec3, built: impl Iterator<Item = Solid>) -> bool {
        let objects = self.level.solids_within(self.catalogue(), eyes.min(aim).xz(), eyes.max(aim).xz());
        let mut solids = built.chain(self.solids.between(eyes, aim).copied()).chain(objects);
        !solids.any(|solid| solid_hides(&solid, eyes, aim)) && !self.terrain_hides(eyes, aim)
    }

    /// Terrain hides nothing from eyes that are under it, as in a cave.
    fn terrain_hides(&self, eyes: DVec3, mut aim: DVec3) -> bool {
        let terrain = &self.content.terrain;
        let ground_at = |point: DVec3| terrain.height_at(point.x as f32, point.z as f32).map(f64::from);
        if ground_at(eyes).is_some_and(|ground| eyes.y < ground) {
            return false;
        }
        if let Some(ground) = ground_at(aim) {
            if ground - aim.y > DEEPEST_IN_TERRAIN {
                return true;
            }
            aim.y = aim.y.max(ground + LIFT);
        }
        terrain.grids.iter().any(|grid| grid_hides(grid, eyes, aim))
    }
}

fn solid_hides(solid: &Solid, eyes: DVec3, aim: DVec3) -> bool {
    let Some(to_cube) = solid.to_cube() else { return false };
    let (from, to) = (to_cube.transform_point3(eyes), to_cube.transform_point3(aim));
    if from.abs().max_element() <= 1.0 {
        return false;
    }
    if to.abs().max_element() <= 1.0 {
        let depths = DVec3::from(std::array::from_fn(|axis| {
            (1.0 - to[axis].abs()) / to_cube.matrix3.row(axis).length()
        }));
        let nearest = depths.min_position();
        return depths[nearest] > DEEPEST_IN_SOLID || from[nearest] * to[nearest].signum() < 1.0;
    }
    // The shares of the way at which the line crosses each pair of faces.
    let (low, high) = ((-1.0 - from) / (to - from), (1.0 - from) / (to - from));
    low.min(high).max_element().max(0.0) < low.max(high).min_element().min(1.0)
}

/// Between the edges of its triangles the ground is flat, so the line is tested where it crosses them.
fn grid_hides(grid: &HeightGrid, eyes: DVec3, aim: DVec3) -> bool {
    let corner = glam::Vec2::new(grid.min_x, grid.min_z).as_dvec2();
    let [from, to] = [eyes, aim].map(|point| (point.xz() - corner) / f64::from(grid.spacing));
    let last = glam::UVec2::new(grid.columns - 1, grid.rows - 1).as_dvec2();
    if from.max(to).min_element() < 0.0 || from.min(to).cmpgt(last).any() {
        return false;
    }
    let crossings = |from: f64, to: f64| {
        let edges = from.min(to).floor() as i64 + 1..from.max(to).ceil() as i64;
        edges.map(move |edge| (edge as f64 - from) / (to - from))
    };
    crossings(from.x, to.x)
        .chain(crossings(from.y, to.y))
        .chain(crossings(from.x - from.y, to.x - to.y))
        .map(|share| eyes.lerp(aim, share).as_vec3())
        .any(|point| grid.height_at(point.x, point.z).is_some_and(|ground| point.y < ground))
}
