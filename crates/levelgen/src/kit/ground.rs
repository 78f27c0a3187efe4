//! An area's floor by the square metre, to see what stands where and what can be walked to.

use super::{DOORWAY_DEPTH, Floor, Point, Rect, Segment, Side};

/// The most metres that one climbs from a floor to the next.
const STEP_HEIGHT: i32 = 1;

/// The floor that one crosses just before leaving through an opening.
pub fn doorway(at: Point, way_out: Side, width: i32) -> Rect {
    let opening = Segment::across(at, way_out, width);
    Rect::between(opening.from, opening.to.step(way_out, -DOORWAY_DEPTH))
}

/// Whether `floors`, which do not overlap, cover all of `rect`.
pub fn covered<'a>(rect: Rect, floors: impl Iterator<Item = &'a Floor>) -> bool {
    let size = |rect: Rect| i64::from(rect.width().max(0)) * i64::from(rect.depth().max(0));
    let shared = |floor: &Floor| Rect {
        min: Point::new(rect.min.x.max(floor.rect.min.x), rect.min.z.max(floor.rect.min.z)),
        max: Point::new(rect.max.x.min(floor.rect.max.x), rect.max.z.min(floor.rect.max.z)),
    };
    floors.map(shared).map(size).sum::<i64>() >= size(rect)
}

#[derive(Clone, Copy, Default)]
struct Square {
    free: bool,
    reached: bool,
    height: i32,
    /// By [`Side`].
    walled: [bool; 4],
}

#[derive(Clone)]
pub struct Ground {
    bounds: Rect,
    squares: Vec<Square>,
}

impl Ground {
    /// The floors must lie inside their tile, which keeps the raster small.
    pub fn new(floors: &[Floor], walls: &[Segment]) -> Self {
        let bounds = floors.iter().fold(floors[0].rect, |all, Floor { rect, .. }| Rect {
            min: Point::new(all.min.x.min(rect.min.x), all.min.z.min(rect.min.z)),
            max: Point::new(all.max.x.max(rect.max.x), all.max.z.max(rect.max.z)),
        });
        let squares = vec![Square::default(); (bounds.width() * bounds.depth()) as usize];
        let mut ground = Self { bounds, squares };
        for floor in floors {
            ground.change(floor.rect, |square| (square.free, square.height) = (true, floor.height));
        }
        for wall in walls {
            let across = if wall.from.x == wall.to.x { Side::Right } else { Side::Forward };
            for side in [across, across.opposite()] {
                let before = Rect::between(wall.from, wall.to.step(side, -1));
                ground.change(before, |square| square.walled[side as usize] = true);
            }
        }
        ground
    }

    fn index(&self, at: Point) -> Option<usize> {
        let (x, z, width) = (at.x - self.bounds.min.x, at.z - self.bounds.min.z, self.bounds.width());
        (x >= 0 && x < width && z >= 0 && at.z < self.bounds.max.z).then(|| (z * width + x) as usize)
    }

    fn square(&self, at: Point) -> Square {
        self.index(at).map_or_else(Square::default, |index| self.squares[index])
    }

    fn change(&mut self, rect: Rect, change: impl Fn(&mut Square)) {
        for at in rect.squares() {
            if let Some(index) = self.index(at) {
                change(&mut self.squares[index]);
            }
        }
    }

    pub fn block(&mut self, rect: Rect) {
        self.change(rect, |square| square.free = false);
    }

    /// Whether all of `rect` is floor, with nothing on it and no wall through it.
    pub fn is_clear(&self, rect: Rect) -> bool {
        rect.squares().all(|at| {
            let Square { free, walled, .. } = self.square(at);
            let cut_right = walled[Side::Right as usize] && at.x + 1 < rect.max.x;
            let cut_ahead = walled[Side::Forward as usize] && at.z + 1 < rect.max.z;
            free && !cut_right && !cut_ahead
        })
    }

    /// The squares beside this one that no wall or ledge parts from it.
    fn neighbours(&self, at: Point) -> impl Iterator<Item = Point> {
        let here = self.square(at);
        let open = Side::ALL.into_iter().filter(move |&side| !here.walled[side as usize]);
        let beside = open.map(move |side| at.step(side, 1));
        beside.filter(move |&next| (self.square(next).height - here.height).abs() <= STEP_HEIGHT)
    }

    /// Marks all that can be walked to from a free square.
    pub fn flooded(mut self, from: Point) -> Self {
        let mut frontier = vec![from];
        while let Some(at) = frontier.pop() {
            let Some(index) = self.index(at) else { continue };
            let square = &mut self.squares[index];
            if square.free && !square.reached {
                square.reached = true;
                frontier.extend(self.neighbours(at));
            }
        }
        self
    }

    /// A free square that the flood has not come to.
    pub fn cut_off(&self) -> Option<Point> {
        let index = self.squares.iter().position(|square| square.free && !square.reached)? as i32;
        let (min, width) = (self.bounds.min, self.bounds.width());
        Some(Point::new(min.x + index % width, min.z + index / width))
    }

    /// Whether the flood has come into `rect`, or up to it.
    pub fn reaches(&self, rect: Rect) -> bool {
        rect.squares().any(|at| self.neighbours(at).any(|next| self.square(next).reached))
    }
}
