//! Plane geometry in whole metres: x runs to the right and z forward. (y is up.)

use std::fmt;

use serde::{Deserialize, Serialize};

/// A point of the plan, written `[x, z]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[i32; 2]", into = "[i32; 2]")]
pub struct Point {
    pub x: i32,
    pub z: i32,
}

impl Point {
    pub const fn new(x: i32, z: i32) -> Self {
        Self { x, z }
    }

    /// The point `distance` further towards `side`.
    pub fn step(self, side: Side, distance: i32) -> Self {
        match side {
            Side::Forward => Self::new(self.x, self.z + distance),
            Side::Right => Self::new(self.x + distance, self.z),
            Side::Back => Self::new(self.x, self.z - distance),
            Side::Left => Self::new(self.x - distance, self.z),
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {}]", self.x, self.z)
    }
}

impl From<[i32; 2]> for Point {
    fn from([x, z]: [i32; 2]) -> Self {
        Self { x, z }
    }
}

impl From<Point> for [i32; 2] {
    fn from(point: Point) -> Self {
        [point.x, point.z]
    }
}

/// A direction, or the side of a cell that lies that way. They are listed clockwise, seen from above.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Forward,
    Right,
    Back,
    Left,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::Forward, Self::Right, Self::Back, Self::Left];

    /// This side after so many clockwise quarter turns.
    pub fn turned(self, turns: u8) -> Self {
        Self::ALL[(self as usize + usize::from(turns)) % 4]
    }

    pub fn opposite(self) -> Self {
        self.turned(2)
    }

    /// The clockwise quarter turns that take this side to `other`.
    pub fn turns_to(self, other: Self) -> u8 {
        (other as u8 + 4 - self as u8) % 4
    }

    /// Degrees clockwise from forward.
    pub fn yaw(self) -> u16 {
        self as u16 * 90
    }
}

/// An axis-aligned rectangle, written `[min x, min z, max x, max z]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[i32; 4]", into = "[i32; 4]")]
pub struct Rect {
    pub min: Point,
    pub max: Point,
}

impl Rect {
    /// The rectangle with these opposite corners, in either order.
    pub fn between(a: Point, b: Point) -> Self {
        Self { min: Point::new(a.x.min(b.x), a.z.min(b.z)), max: Point::new(a.x.max(b.x), a.z.max(b.z)) }
    }

    pub fn width(self) -> i32 {
        self.max.x - self.min.x
    }

    pub fn depth(self) -> i32 {
        self.max.z - self.min.z
    }

    pub fn centre(self) -> Point {
        Point::new((self.min.x + self.max.x).div_euclid(2), (self.min.z + self.max.z).div_euclid(2))
    }

    /// Whether the insides meet. Rectangles that only touch do not overlap.
    pub fn overlaps(self, other: Self) -> bool {
        self.min.x < other.max.x
            && other.min.x < self.max.x
            && self.min.z < other.max.z
            && other.min.z < self.max.z
    }

    pub fn contains(self, other: Self) -> bool {
        self.min.x <= other.min.x
            && other.max.x <= self.max.x
            && self.min.z <= other.min.z
            && other.max.z <= self.max.z
    }

    /// The square metres inside, each named by its least corner.
    pub fn squares(self) -> impl Iterator<Item = Point> {
        (self.min.z..self.max.z).flat_map(move |z| (self.min.x..self.max.x).map(move |x| Point::new(x, z)))
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", <[i32; 4]>::from(*self))
    }
}

impl From<[i32; 4]> for Rect {
    fn from([x0, z0, x1, z1]: [i32; 4]) -> Self {
        Self::between(Point::new(x0, z0), Point::new(x1, z1))
    }
}

impl From<Rect> for [i32; 4] {
    fn from(rect: Rect) -> Self {
        [rect.min.x, rect.min.z, rect.max.x, rect.max.z]
    }
}

/// A wall or an opening: a line along one axis, without thickness. `from` is the lesser end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[i32; 4]", into = "[i32; 4]")]
pub struct Segment {
    pub from: Point,
    pub to: Point,
}

impl Segment {
    pub fn between(a: Point, b: Point) -> Self {
        Self { from: a.min(b), to: a.max(b) }
    }

    /// The opening of this (even) width that someone at `centre` passes by walking towards `facing`.
    pub fn across(centre: Point, facing: Side, width: i32) -> Self {
        Self::between(centre.step(facing.turned(1), width / 2), centre.step(facing.turned(3), width / 2))
    }

    /// What is left of this segment without the `openings` that lie on its line, in order.
    pub fn without(self, openings: &[Self]) -> Vec<Self> {
        let in_line = |point: Point| {
            if self.from.x == self.to.x { point.x == self.from.x } else { point.z == self.from.z }
        };
        let mut cuts: Vec<_> = openings.iter().filter(|cut| in_line(cut.from) && in_line(cut.to)).collect();
        cuts.sort_unstable();
        let (mut rest, mut from) = (Vec::new(), self.from);
        for cut in cuts.into_iter().take_while(|cut| cut.from < self.to) {
            if from < cut.from {
                rest.push(Self { from, to: cut.from });
            }
            from = from.max(cut.to);
        }
        if from < self.to {
            rest.push(Self { from, to: self.to });
        }
        rest
    }
}

impl From<[i32; 4]> for Segment {
    fn from([x0, z0, x1, z1]: [i32; 4]) -> Self {
        Self::between(Point::new(x0, z0), Point::new(x1, z1))
    }
}

impl From<Segment> for [i32; 4] {
    fn from(segment: Segment) -> Self {
        [segment.from.x, segment.from.z, segment.to.x, segment.to.z]
    }
}

/// Takes a tile's own coordinates to the level's: the tile is turned, then its least corner is put at `origin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The least corner of the tile as it is placed.
    pub origin: Point,
    /// The tile's width and depth before it is turned.
    pub extent: Point,
    /// Clockwise quarter turns, seen from above.
    pub turns: u8,
}

impl Frame {
    pub fn point(self, Point { x, z }: Point) -> Point {
        let (x, z) = match self.turns % 4 {
            0 => (x, z),
            1 => (z, self.extent.x - x),
            2 => (self.extent.x - x, self.extent.z - z),
            _ => (self.extent.z - z, x),
        };
        Point::new(self.origin.x + x, self.origin.z + z)
    }

    pub fn rect(self, rect: Rect) -> Rect {
        Rect::between(self.point(rect.min), self.point(rect.max))
    }

    pub fn segment(self, segment: Segment) -> Segment {
        Segment::between(self.point(segment.from), self.point(segment.to))
    }

    pub fn side(self, side: Side) -> Side {
        side.turned(self.turns)
    }

    /// Where one cell of the tile goes. For this, give `origin` and `extent` in cells.
    pub fn cell(self, cell: Point) -> Point {
        self.rect(Rect { min: cell, max: Point::new(cell.x + 1, cell.z + 1) }).min
    }
}

/// The edge of the union of `rects`, which must not overlap, in the longest segments possible.
pub fn outline(rects: &[Rect]) -> Vec<Segment> {
    let edge = |rect: &Rect, side| {
        let (across, ahead) = (Point::new(rect.max.x, rect.min.z), Point::new(rect.min.x, rect.max.z));
        match side {
            Side::Forward => Segment::between(ahead, rect.max),
            Side::Right => Segment::between(across, rect.max),
            Side::Back => Segment::between(rect.min, across),
            Side::Left => Segment::between(rect.min, ahead),
        }
    };
    let mut outline = Vec::new();
    for side in Side::ALL {
        let shared: Vec<_> = rects.iter().map(|rect| edge(rect, side.opposite())).collect();
        let mut pieces: Vec<_> = rects.iter().flat_map(|rect| edge(rect, side).without(&shared)).collect();
        if matches!(side, Side::Forward | Side::Back) {
            pieces.sort_unstable_by_key(|piece| (piece.from.z, piece.from.x));
        } else {
            pieces.sort_unstable();
        }
        pieces.dedup_by(|next, kept| {
            let joined = kept.to == next.from;
            if joined {
                kept.to = next.to;
            }
            joined
        });
        outline.append(&mut pieces);
    }
    outline
}
