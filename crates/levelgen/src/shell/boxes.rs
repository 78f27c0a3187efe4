//! From the kit's lines and rectangles in metres to the level's boxes in centimetres.

use crate::{
    kit::{self, DOORWAY_DEPTH, Kit, Rect, Segment, Side},
    level::{Bounds, Facing, METRE, Point},
    rooms::{Plan, RoomId},
};

/// The thickness of a wall, and of the lowest floor.
pub(crate) const WALL: i32 = 25;
/// From a room's highest floor to the top of its walls.
pub(crate) const ROOM_HEIGHT: i32 = 4 * METRE;

/// The height of a room's doorways.
pub(crate) fn ground(plan: &Plan, kit: &Kit, room: RoomId) -> i32 {
    plan.tile_of(room).height * kit.height_step * METRE
}

pub(crate) fn facing(side: Side) -> Facing {
    Facing::ALL[side as usize]
}

pub(super) fn point(at: kit::Point, y: i32) -> Point {
    Point { x: at.x * METRE, y, z: at.z * METRE }
}

pub(super) fn solid(rect: Rect, bottom: i32, top: i32) -> Bounds {
    Bounds { min: point(rect.min, bottom), max: point(rect.max, top) }
}

/// A line, made thick by so much on its lesser side and on its greater side.
pub(super) fn slab(line: Segment, [lesser, greater]: [i32; 2], bottom: i32, top: i32) -> Bounds {
    let Bounds { mut min, mut max } = solid(Rect::between(line.from, line.to), bottom, top);
    if line.from.x == line.to.x {
        (min.x, max.x) = (min.x - lesser, max.x + greater);
    } else {
        (min.z, max.z) = (min.z - lesser, max.z + greater);
    }
    Bounds { min, max }
}

/// A wall on whichever sides of the line the room has floor, so that it never reaches into a neighbour.
pub(super) fn wall(line: Segment, floors: &[Rect], bottom: i32, top: i32) -> Bounds {
    let lesser = line.from.step(if line.from.x == line.to.x { Side::Left } else { Side::Back }, 1);
    let thickness = [lesser, line.from].map(|corner| {
        let square = Rect { min: corner, max: kit::Point::new(corner.x + 1, corner.z + 1) };
        if floors.iter().any(|floor| floor.contains(square)) { WALL } else { 0 }
    });
    slab(line, thickness, bottom, top)
}

/// Steps that fill the free floor before a doorway, and lead `up` to it.
pub(super) fn stairs(opening: Segment, up: Side, bottom: i32, top: i32) -> Bounds {
    let depth = DOORWAY_DEPTH * METRE;
    let sides = if matches!(up, Side::Forward | Side::Right) { [depth, 0] } else { [0, depth] };
    slab(opening, sides, bottom, top)
}
