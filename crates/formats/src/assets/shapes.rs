//! Default boxes for structures and doors, whose real colliders are not in text files.
//!
//! Pivots and the 6 m by 4.25 m building grid were measured from real saves; the sizes of openings are estimates.
//! Structures are modelled z-up and stored with x = 270. Doors are modelled y-up and stored with x = 0.

use glam::{Quat, Vec2, Vec3};
use worldkeep_world::space::OrientedBox;

const WIDTH: f32 = 6.0;
const STOREY: f32 = 4.25;
const LOW_WALL: f32 = 1.8;
const THICKNESS: f32 = 0.5;
const LEAF_THICKNESS: f32 = 0.2;

/// A hole in a wall or roof, and the leaf that fills it.
struct Opening {
    size: Vec2,
    /// From the middle of the wall up to the middle of the hole.
    rise: f32,
}

const DOORWAY: Opening = Opening { size: Vec2::new(2.0, 2.4), rise: -0.675 };
const GARAGE: Opening = Opening { size: Vec2::new(4.0, 3.4), rise: -0.175 };
const WINDOW: Opening = Opening { size: Vec2::new(3.0, 1.5), rise: 0.0 };
const HOLE: Opening = Opening { size: Vec2::new(3.0, 3.0), rise: 0.0 };

/// Only its name tells a doorway from a wall, or stairs from a roof.
pub fn structure(construct: &str, name: &str) -> Vec<OrientedBox> {
    let name = name.to_lowercase();
    let named = |word: &str| name.split(|c: char| !c.is_alphabetic()).any(|part| part == word);
    let wall = |(centre, size): (Vec2, Vec2)| block([centre.x, 0.0, centre.y], [size.x, THICKNESS, size.y]);
    let slab = |(centre, size): (Vec2, Vec2)| block([centre.x, centre.y, 0.0], [size.x, size.y, THICKNESS]);
    let (upright, level) = (Vec2::new(WIDTH, STOREY), Vec2::splat(WIDTH));
    match construct {
        // A box would block the open half of a slope.
        _ if named("ramp") || named("stairs") => Vec::new(),
        "wall" if named("doorway") => frame(upright, &DOORWAY).map(wall).into(),
        "wall" if named("garage") => frame(upright, &GARAGE).map(wall).into(),
        "wall" if named("window") => frame(upright, &WINDOW).map(wall).into(),
        "wall" => vec![wall((Vec2::ZERO, upright))],
        "rampart" => vec![wall((Vec2::ZERO, Vec2::new(WIDTH, LOW_WALL)))],
        "pillar" => vec![wall((Vec2::ZERO, Vec2::new(THICKNESS, STOREY)))],
        "post" => vec![wall((Vec2::ZERO, Vec2::new(THICKNESS, LOW_WALL)))],
        "floor" | "roof" if named("hole") => frame(level, &HOLE).map(slab).into(),
        "floor" | "roof" => vec![slab((Vec2::ZERO, level))],
        "floor_poly" | "roof_poly" if !named("hole") => triangle().map(slab).into(),
        _ => Vec::new(),
    }
}

pub fn barricade(build: &str) -> Vec<OrientedBox> {
    let leaf = |opening: &Opening| vec![block([0.0; 3], [opening.size.x, opening.size.y, LEAF_THICKNESS])];
    match build {
        "door" => leaf(&DOORWAY),
        "gate" => leaf(&GARAGE),
        "shutter" => leaf(&WINDOW),
        "hatch" => vec![block([0.0; 3], [HOLE.size.x, LEAF_THICKNESS, HOLE.size.y])],
        _ => Vec::new(),
    }
}

/// The centres and sizes of the four rectangles around an opening.
fn frame(outer: Vec2, opening: &Opening) -> [(Vec2, Vec2); 4] {
    let (edge, centre) = (outer / 2.0, Vec2::new(0.0, opening.rise));
    let (low, high) = (centre - opening.size / 2.0, centre + opening.size / 2.0);
    let between = |min: Vec2, max: Vec2| ((min + max) / 2.0, max - min);
    [
        between(-edge, Vec2::new(low.x, edge.y)),
        between(Vec2::new(high.x, -edge.y), edge),
        between(Vec2::new(low.x, -edge.y), Vec2::new(high.x, low.y)),
        between(Vec2::new(low.x, high.y), Vec2::new(high.x, edge.y)),
    ]
}

/// Three steps that follow an equilateral triangle, whose base is where a square's edge would be.
fn triangle() -> [(Vec2, Vec2); 3] {
    let depth = WIDTH * 3.0_f32.sqrt() / 2.0;
    [1.0 / 6.0, 0.5, 5.0 / 6.0].map(|along: f32| {
        (Vec2::new(0.0, WIDTH / 2.0 - depth * along), Vec2::new(WIDTH * (1.0 - along), depth / 3.0))
    })
}

fn block(centre: [f32; 3], size: [f32; 3]) -> OrientedBox {
    OrientedBox { centre: centre.into(), size: Vec3::from(size), rotation: Quat::IDENTITY }
}
