//! Where a falling item comes to rest (ITEM-5): a small sphere is cast straight down.
//!
//! The direction is fixed, so each shape only has to say how high the sphere is when it rests on it.

use std::collections::BTreeSet;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::Map;
use crate::{content::HeightGrid, entities::Entities, ids::EntityId};

pub(super) const RADIUS: f64 = 0.1;
const START_ABOVE: f64 = 1.0;
const LONGEST_FALL: f64 = 2048.0;

/// The sphere resting on something.
#[derive(Clone, Copy)]
struct Rest {
    centre_height: f64,
    contact: DVec3,
}

impl Map {
    /// Where the sphere first touches terrain or a box, or `point` itself if it touches nothing.
    /// The boxes of entities count too, but for those that are `gone`.
    pub(crate) fn land(&self, point: Vec3, entities: &Entities, gone: &BTreeSet<EntityId>) -> Vec3 {
        if point.y <= 0.0 && !self.content.settings.indoors {
            return point;
        }
        let line = point.xz().as_dvec2();
        let start = f64::from(point.y) + START_ABOVE;
        let terrain = self.content.terrain.grids.iter().flat_map(|grid| triangles_near(grid, line));
        let top = point.as_dvec3().with_y(start);
        let built = entities.space().solids_within(top + RADIUS, top - DVec3::Y * LONGEST_FALL - RADIUS);
        let built = built.filter(|(id, _)| !gone.contains(id)).map(|(_, solid)| solid);
        let on_solids = self
            .solids
            .in_line_with(point)
            .chain(built)
            .copied()
            .chain(self.level.solids_within(self.catalogue(), line, line))
            .filter_map(|solid| rest_on_shape(solid.triangles(), line));
        // A shape whose top is above the start is overhead, or the sphere starts inside it.
        let below = on_solids
            .chain(rest_on_shape(terrain, line))
            .filter(|rest| (start - LONGEST_FALL..=start).contains(&rest.centre_height));
        highest(below)
            .map(|rest| rest.contact.as_vec3())
            .filter(|contact| contact.is_finite())
            .unwrap_or(point)
    }
}

fn highest(rests: impl Iterator<Item = Rest>) -> Option<Rest> {
    rests.reduce(|best, rest| if rest.centre_height > best.centre_height { rest } else { best })
}

fn rest_on_shape(triangles: impl Iterator<Item = [DVec3; 3]>, line: DVec2) -> Option<Rest> {
    highest(triangles.filter_map(|[a, b, c]| {
        rest_on_face(a, b, c, line).or_else(|| {
            let rim = [(a, b), (b, c), (c, a)].into_iter();
            highest(
                rim.flat_map(|(from, to)| [rest_on_edge(from, to, line), rest_on_corner(from, line)])
                    .flatten(),
            )
        })
    }))
}

fn rest_on_face(a: DVec3, b: DVec3, c: DVec3, line: DVec2) -> Option<Rest> {
    let (ab, ac) = (b - a, c - a);
    let normal = ab.cross(ac).try_normalize()?;
    let up = normal * normal.y.signum();
    let touch = line - up.xz() * RADIUS;
    // An upright face has no area from above. Its shares are then not finite, and fail the test below.
    let area = ab.xz().perp_dot(ac.xz());
    let offset = touch - a.xz();
    let (along_b, along_c) = (offset.perp_dot(ac.xz()) / area, ab.xz().perp_dot(offset) / area);
    (along_b >= 0.0 && along_c >= 0.0 && along_b + along_c <= 1.0).then(|| {
        let height = a.y + ab.y * along_b + ac.y * along_c;
        Rest { centre_height: height + up.y * RADIUS, contact: DVec3::new(touch.x, height, touch.y) }
    })
}

fn rest_on_edge(from: DVec3, to: DVec3, line: DVec2) -> Option<Rest> {
    let edge = to - from;
    let (heading, run) = (edge.xz().try_normalize()?, edge.xz().length());
    let offset = line - from.xz();
    // The upright plane through the edge cuts a circle from the sphere, which rests on the edge's slope.
    let circle = half_chord(heading.perp_dot(offset))?;
    let share = (heading.dot(offset) + circle * edge.y / edge.length()) / run;
    (0.0..=1.0).contains(&share).then(|| {
        let contact = from + edge * share;
        Rest { centre_height: contact.y + circle * run / edge.length(), contact }
    })
}

fn rest_on_corner(corner: DVec3, line: DVec2) -> Option<Rest> {
    Some(Rest { centre_height: corner.y + half_chord(line.distance(corner.xz()))?, contact: corner })
}

/// Half the sphere's thickness at `distance` from its centre.
fn half_chord(distance: f64) -> Option<f64> {
    (distance.abs() <= RADIUS).then(|| (RADIUS * RADIUS - distance * distance).sqrt())
}

/// The triangles of the cells that the sphere passes through, split as in [`HeightGrid::height_at`].
fn triangles_near(grid: &HeightGrid, line: DVec2) -> impl Iterator<Item = [DVec3; 3]> {
    let (min_x, min_z, spacing) = (f64::from(grid.min_x), f64::from(grid.min_z), f64::from(grid.spacing));
    let cells = move |metres: f64, samples: u32| {
        let cell = |metres: f64| (metres / spacing).floor();
        cell(metres - RADIUS) as u32..((cell(metres + RADIUS) + 1.0) as u32).min(samples - 1)
    };
    let sample = move |column: u32, row: u32| {
        let height = grid.heights[(row * grid.columns + column) as usize];
        DVec3::new(min_x + f64::from(column) * spacing, height.into(), min_z + f64::from(row) * spacing)
    };
    cells(line.x - min_x, grid.columns).flat_map(move |column| {
        cells(line.y - min_z, grid.rows).flat_map(move |row| {
            let (near, far) = (sample(column, row), sample(column + 1, row + 1));
            [[near, sample(column + 1, row), far], [near, far, sample(column, row + 1)]]
        })
    })
}
