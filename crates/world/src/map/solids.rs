//! The solid boxes of a map, by region.

use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};

use super::landing::RADIUS;
use crate::{
    content::{Content, LevelObject, ObjectIndex},
    space::{
        OrientedBox, REGION_COUNT, REGION_METRES, REGIONS_PER_SIDE, RegionId, WORLD_HALF_METRES, rotation_of,
    },
};

/// A box in the world. An object's uneven scale may shear it, so it is kept as a transform of the cube
/// from -1 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Solid(DAffine3);

impl Solid {
    pub fn new(shape: &OrientedBox, frame: DAffine3) -> Self {
        let (half, rotation) = (shape.size.as_dvec3() / 2.0, shape.rotation.as_dquat().normalize());
        Self(frame * DAffine3::from_scale_rotation_translation(half, rotation, shape.centre.as_dvec3()))
    }

    /// The least and greatest corners of the upright box around it.
    pub fn bounds(&self) -> (DVec3, DVec3) {
        let reach = self.0.matrix3.abs() * DVec3::ONE;
        (self.0.translation - reach, self.0.translation + reach)
    }

    /// The transform that makes it the cube from -1 to 1, unless it is flat.
    pub fn to_cube(self) -> Option<DAffine3> {
        Some(self.0.inverse()).filter(DAffine3::is_finite)
    }

    /// Its middle, and a point just under the middle of its top face.
    pub fn middle_and_top(&self) -> [DVec3; 2] {
        let up = self.0.matrix3.col(self.0.matrix3.row(1).abs().max_position());
        [self.0.translation, self.0.translation + up * up.y.signum() * 0.9]
    }

    /// The least and greatest x and z at which a falling item can touch it.
    pub fn shadow(&self) -> (DVec2, DVec2) {
        let (least, most) = self.bounds();
        (least.xz() - RADIUS, most.xz() + RADIUS)
    }

    pub fn regions(&self) -> impl Iterator<Item = RegionId> + use<> {
        let (least, most) = self.shadow();
        regions_between(least, most)
    }

    /// Its six faces, as two triangles each.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> + use<> {
        let (centre, axes) = (self.0.translation, self.0.matrix3);
        (0..3).flat_map(move |axis| {
            let (out, u, v) = (axes.col(axis), axes.col((axis + 1) % 3), axes.col((axis + 2) % 3));
            [centre + out, centre - out].into_iter().flat_map(move |middle| {
                [u - v, v - u].map(|corner| [middle - u - v, middle + u + v, middle + corner])
            })
        })
    }
}

pub(crate) fn regions_between(least: DVec2, most: DVec2) -> impl Iterator<Item = RegionId> {
    let cells = |least: f64, most: f64| {
        let cell = |metres: f64| ((metres + f64::from(WORLD_HALF_METRES)) / f64::from(REGION_METRES)).floor();
        cell(least) as u32..(cell(most) + 1.0).min(REGIONS_PER_SIDE.into()) as u32
    };
    cells(least.x, most.x).flat_map(move |x| cells(least.y, most.y).filter_map(move |z| RegionId::new(x, z)))
}

/// Each level object with the boxes of its kind, which is found by GUID, else by legacy id.
pub(crate) fn boxes_of_objects(content: &Content) -> impl Iterator<Item = (&LevelObject, &[OrientedBox])> {
    let (catalogue, kinds) = (&content.catalogue, ObjectIndex::new(&content.catalogue));
    let with_boxes = move |object| Some((object, kinds.kind_of(catalogue, object)?.boxes.as_slice()));
    content.objects.iter().filter_map(with_boxes)
}

/// From an object's own frame to the world's.
pub(crate) fn frame_of(object: &LevelObject) -> DAffine3 {
    let (scale, rotation) = (object.scale.as_dvec3(), rotation_of(object.rotation).as_dquat().normalize());
    DAffine3::from_scale_rotation_translation(scale, rotation, object.position.as_dvec3())
}

fn own_solids(content: &Content) -> impl Iterator<Item = Solid> {
    content.boxes.iter().map(|shape| Solid::new(shape, DAffine3::IDENTITY))
}

/// The map's own boxes, then those of its objects.
pub(crate) fn solids_of(content: &Content) -> impl Iterator<Item = Solid> {
    let of_objects = boxes_of_objects(content).flat_map(|(object, boxes)| {
        let frame = frame_of(object);
        boxes.iter().map(move |shape| Solid::new(shape, frame))
    });
    own_solids(content).chain(of_objects)
}

/// The map's own boxes. Those of objects change, and are kept with the level.
#[derive(Debug)]
pub(super) struct Solids {
    all: Vec<Solid>,
    by_region: Vec<Vec<Shadow>>,
}

/// Enough of a solid to pass over it quickly.
#[derive(Clone, Debug)]
struct Shadow {
    least: Vec2,
    most: Vec2,
    solid: u32,
}

impl Solids {
    pub fn new(content: &Content) -> Self {
        let all: Vec<_> = own_solids(content).collect();
        let mut by_region = vec![Vec::new(); REGION_COUNT.into()];
        for (solid, index) in all.iter().zip(0..) {
            let (least, most) = solid.shadow();
            let shadow = Shadow { least: least.as_vec2(), most: most.as_vec2(), solid: index };
            for region in solid.regions() {
                by_region[region.index() as usize].push(shadow.clone());
            }
        }
        Self { all, by_region }
    }

    /// The solids that a line between two points may touch, some more than once.
    pub fn between(&self, a: DVec3, b: DVec3) -> impl Iterator<Item = &Solid> {
        let (least, most) = (a.min(b).xz(), a.max(b).xz());
        regions_between(least, most)
            .flat_map(|region| &self.by_region[region.index() as usize])
            .filter(move |shadow| {
                shadow.least.cmple(most.as_vec2()).all() && least.as_vec2().cmple(shadow.most).all()
            })
            .map(|shadow| &self.all[shadow.solid as usize])
    }

    /// The solids that an item falling through `point` may touch.
    pub fn in_line_with(&self, point: Vec3) -> impl Iterator<Item = &Solid> {
        RegionId::containing(point)
            .into_iter()
            .flat_map(|region| &self.by_region[region.index() as usize])
            .filter(move |shadow| shadow.least.cmple(point.xz()).all() && point.xz().cmple(shadow.most).all())
            .map(|shadow| &self.all[shadow.solid as usize])
    }
}
