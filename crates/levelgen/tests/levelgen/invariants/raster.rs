//! A level as a walker meets it: a point in the middle of each square metre, and a step between each two
//! neighbours. A step is barred by whatever box it passes through.

use std::ops::Range;

use worldkeep_levelgen::level::{Bounds, Level, WallKind};

const SPACING: i32 = 100;

/// What one point has beneath it.
#[derive(Clone, Copy, Default)]
pub struct Square {
    /// How many floors cover it.
    pub floors: u8,
    pub area: u32,
    pub height: i32,
    pub stairs: bool,
    /// It is inside a wall or an obstacle.
    pub solid: bool,
    /// The steps to the right and forward.
    steps: [Step; 2],
}

#[derive(Clone, Copy, Default)]
pub struct Step {
    pub walled: bool,
    pub capped: bool,
    pub door: Option<u32>,
}

pub struct Raster {
    /// The first point, counted in squares from the origin.
    first: [i32; 2],
    width: usize,
    /// For each point, its entry in `squares`. Most are rock, and share entry 0.
    entries: Vec<u32>,
    squares: Vec<Square>,
    /// The points that have floor and are not solid.
    pub open: Vec<usize>,
}

/// The squares whose middles lie in `from..to`.
fn middles(from: i32, to: i32) -> Range<i32> {
    let first_from = |at: i32| (at + SPACING / 2 - 1).div_euclid(SPACING);
    first_from(from)..first_from(to)
}

impl Raster {
    pub fn of(level: &Level) -> Self {
        let floors = level.floors.iter().map(|floor| floor.bounds);
        let walls = level.walls.iter().map(|wall| wall.bounds);
        let corners = floors.chain(walls).flat_map(|bounds| [bounds.min, bounds.max]);
        let (xs, zs): (Vec<_>, Vec<_>) = corners.map(|at| (at.x / SPACING, at.z / SPACING)).unzip();
        let span = |all: &[i32]| (all.iter().min().unwrap() - 4, all.iter().max().unwrap() + 4);
        let ((left, right), (back, front)) = (span(&xs), span(&zs));
        let (width, depth) = ((right - left) as usize, (front - back) as usize);
        let (entries, squares) = (vec![0; width * depth], vec![Square::default()]);
        let mut raster = Self { first: [left, back], width, entries, squares, open: Vec::new() };

        let mut floored = Vec::new();
        for floor in &level.floors {
            for at in raster.under(floor.bounds) {
                let square = raster.square_mut(at);
                (square.area, square.height) = (floor.area, floor.bounds.max.y);
                square.floors += 1;
                floored.push(at);
            }
        }
        for wall in &level.walls {
            for at in raster.under(wall.bounds) {
                raster.square_mut(at).solid = true;
            }
            for (at, axis) in raster.crossings(wall.bounds) {
                let step = &mut raster.square_mut(at).steps[axis];
                step.walled = true;
                step.capped |= wall.kind == WallKind::Cap;
            }
        }
        for door in &level.doors {
            for (at, axis) in raster.crossings(door.bounds) {
                raster.square_mut(at).steps[axis].door = Some(door.id);
            }
        }
        for stairs in &level.stairs {
            for at in raster.under(stairs.bounds) {
                raster.square_mut(at).stairs = true;
            }
        }
        floored.retain(|&at| !raster.square(at).solid);
        raster.open = floored;
        raster
    }

    pub fn points(&self) -> usize {
        self.entries.len()
    }

    pub fn square(&self, at: usize) -> &Square {
        &self.squares[self.entries[at] as usize]
    }

    fn square_mut(&mut self, at: usize) -> &mut Square {
        if self.entries[at] == 0 {
            self.entries[at] = self.squares.len() as u32;
            self.squares.push(Square::default());
        }
        &mut self.squares[self.entries[at] as usize]
    }

    fn block(&self, xs: Range<i32>, zs: Range<i32>) -> Vec<usize> {
        let [left, back] = self.first;
        let (right, front) = (left + self.width as i32, back + (self.points() / self.width) as i32);
        let mut points = Vec::new();
        for z in zs.start.max(back + 1)..zs.end.min(front - 1) {
            for x in xs.start.max(left + 1)..xs.end.min(right - 1) {
                points.push((z - back) as usize * self.width + (x - left) as usize);
            }
        }
        points
    }

    /// The points that a box covers.
    pub fn under(&self, Bounds { min, max }: Bounds) -> Vec<usize> {
        self.block(middles(min.x, max.x), middles(min.z, max.z))
    }

    /// The steps that pass through a box, each as its first point and its axis.
    fn crossings(&self, Bounds { min, max }: Bounds) -> Vec<(usize, usize)> {
        let right = self.block(middles(min.x - SPACING, max.x), middles(min.z, max.z));
        let forward = self.block(middles(min.x, max.x), middles(min.z - SPACING, max.z));
        right.into_iter().map(|at| (at, 0)).chain(forward.into_iter().map(|at| (at, 1))).collect()
    }

    /// The point of the square that holds this place, given in centimetres.
    pub fn point(&self, x: i32, z: i32) -> Option<usize> {
        let [x, z] = [x, z].map(|at| at.div_euclid(SPACING));
        self.block(x..x + 1, z..z + 1).pop()
    }

    /// A point in metres, for messages.
    pub fn place(&self, at: usize) -> String {
        format!(
            "({}, {})",
            self.first[0] + (at % self.width) as i32,
            self.first[1] + (at / self.width) as i32
        )
    }

    /// The four neighbours of a point, each with the step that leads to it.
    pub fn around(&self, at: usize) -> [(usize, Step); 4] {
        let (left, back, own) = (at - 1, at - self.width, self.square(at).steps);
        let (from_left, from_back) = (self.square(left).steps[0], self.square(back).steps[1]);
        [(at + 1, own[0]), (at + self.width, own[1]), (left, from_left), (back, from_back)]
    }

    /// Spreads over the floor from a point. `enter` is asked about each step that no wall bars, and must
    /// agree at most once for each point.
    pub fn flood(&self, from: usize, mut enter: impl FnMut(usize, usize, Step) -> bool) {
        let mut frontier = vec![from];
        while let Some(at) = frontier.pop() {
            for (next, step) in self.around(at) {
                if !step.walled && self.square(next).floors > 0 && enter(at, next, step) {
                    frontier.push(next);
                }
            }
        }
    }
}
