//! A map as it is seen from above. No rule reads any of this.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::Content;
use crate::{
    map::solids::boxes_of_objects,
    space::{OrientedBox, rotation_of},
};

/// With this much, a picture still fits in one message to a client.
pub const MAX_PICTURE_BYTES: usize = 3 << 20;
/// At most one point in this many, at each side, is taken for a stray.
const POINTS_PER_STRAY: usize = 100;
/// With fewer points, none can be told to be a stray.
const MIN_POINTS_WITH_STRAYS: usize = 10;
/// A stray lies further from the others than this share of their spread.
const STRAY_GAP: f32 = 0.25;
const MIN_FRAME_METRES: f32 = 64.0;

/// The map's own picture, with north up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    #[serde(with = "serde_bytes")]
    pub png: Vec<u8>,
    /// What it shows.
    pub area: UprightBox,
}

/// A box that is turned about the up axis only.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UprightBox {
    pub centre: Vec3,
    pub size: Vec3,
    /// Degrees: at 90, its z axis points along +x.
    pub yaw: f32,
}

impl UprightBox {
    pub fn is_finite(&self) -> bool {
        self.centre.is_finite() && self.size.is_finite() && self.yaw.is_finite()
    }

    /// The one that encloses `shape`, once `place` has turned and scaled its edges.
    fn enclosing(shape: &OrientedBox, centre: Vec3, place: impl Fn(Vec3) -> Vec3) -> Self {
        let axes = Vec3::AXES.map(|axis| place(shape.rotation * axis));
        let is_level = |axis: Vec3| axis.xz().length() > axis.y.abs();
        let yaw = if is_level(axes[2]) { axes[2].x.atan2(axes[2].z) } else { (-axes[0].z).atan2(axes[0].x) };
        let back = Quat::from_rotation_y(-yaw);
        let size = (0..3).map(|axis| (back * axes[axis] * shape.size[axis]).abs()).sum();
        Self { centre, size, yaw: yaw.to_degrees() }
    }

    /// The smallest with no yaw that has these points, at height 0.
    fn around(points: impl Iterator<Item = Vec2>) -> Option<Self> {
        let (least, most) = points.map(|point| (point, point)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let flat = |point: Vec2| Vec3::new(point.x, 0.0, point.y);
        let size = (most - least).max(Vec2::splat(MIN_FRAME_METRES));
        Some(Self { centre: flat(least.midpoint(most)), size: flat(size), yaw: 0.0 })
    }

    fn corners(self) -> [Vec2; 4] {
        let (turn, half) = (Quat::from_rotation_y(self.yaw.to_radians()), self.size / 2.0);
        [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)]
            .map(|(x, z)| (self.centre + turn * (half * Vec3::new(x, 0.0, z))).xz())
    }
}

impl From<&OrientedBox> for UprightBox {
    fn from(shape: &OrientedBox) -> Self {
        Self::enclosing(shape, shape.centre, |edge| edge)
    }
}

impl Content {
    /// The boxes of its objects, where those stand.
    pub fn object_outlines(&self) -> impl Iterator<Item = UprightBox> {
        boxes_of_objects(self).flat_map(|(object, boxes)| {
            let rotation = rotation_of(object.rotation);
            let place = move |edge: Vec3| rotation * (object.scale * edge);
            boxes
                .iter()
                .map(move |shape| UprightBox::enclosing(shape, object.position + place(shape.centre), place))
        })
    }

    /// Where the play is: around its loot, player spawns and objects, but for a few strays.
    pub fn frame(&self) -> UprightBox {
        // A generated level ends at its walls, and has no strays.
        let walls = self.object_outlines().filter(|_| self.settings.indoors).flat_map(UprightBox::corners);
        let points = (self.loot_points.iter().map(|point| point.position))
            .chain(self.player_spawns.iter().map(|spawn| spawn.position))
            .chain(self.loose_items.iter().map(|loose| loose.position))
            .chain(self.objects.iter().map(|object| object.position));
        UprightBox::around(walls.chain(without_strays(points.map(Vec3Swizzles::xz).collect())))
            .or_else(|| self.picture.as_ref().map(|picture| picture.area))
            .unwrap_or(UprightBox {
                centre: Vec3::ZERO,
                size: Vec3::new(1.0, 0.0, 1.0) * MIN_FRAME_METRES,
                yaw: 0.0,
            })
    }
}

fn without_strays(mut points: Vec<Vec2>) -> Vec<Vec2> {
    let count = points.len();
    if count < MIN_POINTS_WITH_STRAYS {
        return points;
    }
    let strays = count.div_ceil(POINTS_PER_STRAY);
    let [least, most] = [strays, count - 1 - strays].map(|rank| {
        Vec2::from(
            [0, 1]
                .map(|axis| points.select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis])).1[axis]),
        )
    });
    let gap = ((most - least).max_element() * STRAY_GAP).max(MIN_FRAME_METRES);
    points.retain(|point| point.cmpge(least - gap).all() && point.cmple(most + gap).all());
    points
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::content::LootPoint;

    #[test]
    fn the_frame_keeps_the_outskirts_and_leaves_out_a_stray() {
        let town = (0..=20).map(|step| Vec3::new(step as f32 * 20.0, 5.0, step as f32 * 10.0));
        let others = [Vec3::new(-50.0, 0.0, 0.0), Vec3::new(4000.0, 0.0, 100.0)];
        let loot_points = town.chain(others).map(|position| LootPoint { position, table: 0 }).collect();
        let frame = Content { loot_points, ..Content::default() }.frame();
        assert_eq!((frame.centre, frame.size), (Vec3::new(175.0, 0.0, 100.0), Vec3::new(450.0, 0.0, 200.0)));
        assert_eq!(Content::default().frame().size.x, MIN_FRAME_METRES);
    }

    #[test]
    fn a_box_that_lies_on_its_side_keeps_its_outline() {
        let size = Vec3::new(1.0, 2.0, 3.0);
        for (pitch, upright) in [(0.0, size), (270.0, size.xzy())] {
            let rotation = rotation_of(Vec3::new(pitch, 30.0, 0.0));
            let outline = UprightBox::from(&OrientedBox { centre: Vec3::ZERO, size, rotation });
            assert!(
                outline.size.abs_diff_eq(upright, 0.001) && (outline.yaw - 30.0).abs() < 0.01,
                "{outline:?}"
            );
        }
    }
}
