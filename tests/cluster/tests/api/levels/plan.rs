//! Where one can walk, worked out from a map's level objects on a grid of square metres.

use std::collections::BTreeSet;

use worldkeep_client::v1;

use crate::yard::region;

/// A square's middle or a point between squares, in half metres. A middle has two odd numbers.
type Spot = [i32; 2];

/// How far the grid goes from the origin, in half metres.
const EDGE: i32 = 2048;
const SIDE: usize = 2 * EDGE as usize;

pub struct Plan {
    /// By [`index`], like `walls`.
    floors: Vec<bool>,
    heights: Vec<f32>,
    walls: Vec<bool>,
}

/// The squares that can be walked to.
#[derive(Default)]
pub struct Reach {
    squares: Vec<bool>,
    /// One in each region, nearest first.
    pub lookouts: Vec<v1::Vector>,
}

impl Reach {
    pub fn has(&self, at: v1::Vector) -> bool {
        self.squares[index(square(at))]
    }
}

impl Plan {
    pub fn new(objects: &[v1::LevelObject]) -> Self {
        let spots = SIDE * SIDE;
        let mut plan =
            Self { floors: vec![false; spots], heights: vec![0.0; spots], walls: vec![false; spots] };
        // Stairs come after the floors that they stand on.
        for object in objects {
            let (transform, scale) = (object.transform.unwrap(), object.scale.unwrap());
            let base = transform.position.unwrap();
            let [width, depth] =
                if faces_along_z(transform) { [scale.x, scale.z] } else { [scale.z, scale.x] };
            let span = |middle: f32, size: f32| {
                (2.0 * middle - size).ceil() as i32..=(2.0 * middle + size).floor() as i32
            };
            let spots = span(base.x, width).flat_map(|x| span(base.z, depth).map(move |z| index([x, z])));
            match object.appearance.as_ref().unwrap().name.as_str() {
                "Floor" | "Stairs" => {
                    spots.for_each(|at| (plan.floors[at], plan.heights[at]) = (true, base.y + scale.y));
                }
                "Wall" | "Cap" | "Obstacle" => spots.for_each(|at| plan.walls[at] = true),
                _ => {}
            }
        }
        plan
    }

    /// A shut door reaches from wall to wall.
    pub fn reach(&self, from: v1::Vector, shut: impl Iterator<Item = v1::Transform>) -> Reach {
        let mut barred = self.walls.clone();
        for door in shut {
            let at = door.position.unwrap();
            let [x, z] = [at.x, at.z].map(|metres| (2.0 * metres).round() as i32);
            let along = |step: i32| index(if faces_along_z(door) { [x + step, z] } else { [x, z + step] });
            for way in [-1, 1] {
                let gap = (0..64).map(|step| along(step * way)).take_while(|&at| !self.walls[at]);
                gap.for_each(|at| barred[at] = true);
            }
        }
        let mut reach = Reach { squares: vec![false; barred.len()], lookouts: Vec::new() };
        reach.squares[index(square(from))] = true;
        let (mut found, mut done, mut regions) = (vec![square(from)], 0, BTreeSet::new());
        while let Some(&[x, z]) = found.get(done) {
            done += 1;
            let here = self.middle_of([x, z]);
            let v1::Region { x: column, z: row } = region(here);
            if regions.insert(column * 64 + row) {
                reach.lookouts.push(here);
            }
            for [east, north] in [[1, 0], [-1, 0], [0, 1], [0, -1]] {
                let next = [x + 2 * east, z + 2 * north];
                if !barred[index([x + east, z + north])]
                    && !barred[index(next)]
                    && !reach.squares[index(next)]
                {
                    reach.squares[index(next)] = true;
                    found.push(next);
                }
            }
        }
        reach
    }

    /// Where to stand to be nearest to a point, if one can get within so many metres of it along x and z.
    pub fn nearest(&self, reach: &Reach, to: v1::Vector, metres: i32) -> Option<v1::Vector> {
        let around = |middle: i32| (-metres..=metres).map(move |step| middle + 2 * step);
        let [x, z] = square(to);
        let spots = around(x).flat_map(|x| around(z).map(move |z| [x, z]));
        let places = spots.filter(|&spot| reach.squares[index(spot)]).map(|spot| self.middle_of(spot));
        places.min_by(|&a, &b| distance(a, to).total_cmp(&distance(b, to)))
    }

    pub fn stand_at(&self, at: v1::Vector) -> v1::Vector {
        self.middle_of(square(at))
    }

    fn middle_of(&self, spot: Spot) -> v1::Vector {
        assert!(self.floors[index(spot)], "a way leads off the floor at {spot:?}");
        v1::Vector { x: spot[0] as f32 / 2.0, y: self.heights[index(spot)], z: spot[1] as f32 / 2.0 }
    }
}

pub fn distance(a: v1::Vector, b: v1::Vector) -> f32 {
    (a.x - b.x).hypot(a.z - b.z).hypot(a.y - b.y)
}

fn square(at: v1::Vector) -> Spot {
    [2 * at.x.floor() as i32 + 1, 2 * at.z.floor() as i32 + 1]
}

fn index([x, z]: Spot) -> usize {
    assert!(x.abs() < EDGE && z.abs() < EDGE, "the level is too large for the grid");
    (x + EDGE) as usize * SIDE + (z + EDGE) as usize
}

fn faces_along_z(transform: v1::Transform) -> bool {
    transform.rotation.unwrap_or_default().y % 180.0 == 0.0
}
