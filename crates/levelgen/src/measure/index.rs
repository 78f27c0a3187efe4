//! Finds which floors touch with nothing between them.

use std::ops::Range;

use crate::level::{Bounds, Level, METRE};

/// A box from above: its span along `x`, and along `z`.
type Spans = [[i32; 2]; 2];

fn spans(bounds: &Bounds) -> Spans {
    [[bounds.min.x, bounds.max.x], [bounds.min.z, bounds.max.z]]
}

#[derive(Clone, Default)]
struct Bucket {
    floors: Vec<(usize, Spans)>,
    barriers: Vec<Spans>,
}

/// Floors and barriers by each cell that they touch, which keeps the work linear.
pub(super) struct Index {
    cell_size: i32,
    /// The cells that floors touch, along `x` and along `z`.
    cells: [Range<i32>; 2],
    buckets: Vec<Bucket>,
}

impl Index {
    pub fn new(level: &Level) -> Self {
        let mut index =
            Self { cell_size: level.cell_size.max(METRE), cells: [0..1, 0..1], buckets: Vec::new() };
        for floor in &level.floors {
            for (axis, [from, to]) in spans(&floor.bounds).into_iter().enumerate() {
                let Range { start, end } = index.cells[axis];
                index.cells[axis] = start.min(index.cell(from))..end.max(index.cell(to) + 1);
            }
        }
        index.buckets = vec![Bucket::default(); index.cells[0].len() * index.cells[1].len()];
        for (id, floor) in level.floors.iter().enumerate() {
            let spans = spans(&floor.bounds);
            index.add(spans, |bucket| bucket.floors.push((id, spans)));
        }
        let doors = level.doors.iter().filter(|door| door.kind.separates_zones()).map(|door| &door.bounds);
        for spans in level.walls.iter().map(|wall| &wall.bounds).chain(doors).map(spans) {
            index.add(spans, |bucket| bucket.barriers.push(spans));
        }
        index
    }

    fn cell(&self, coordinate: i32) -> i32 {
        (coordinate + self.cell_size / 2).div_euclid(self.cell_size)
    }

    fn position(&self, x: i32, z: i32) -> Option<usize> {
        let [xs, zs] = &self.cells;
        let is_inside = xs.start <= x && x < xs.end && zs.start <= z && z < zs.end;
        is_inside.then(|| ((z - zs.start) * (xs.end - xs.start) + x - xs.start) as usize)
    }

    fn add(&mut self, [along_x, along_z]: Spans, mut add: impl FnMut(&mut Bucket)) {
        for x in self.cell(along_x[0])..=self.cell(along_x[1]) {
            for z in self.cell(along_z[0])..=self.cell(along_z[1]) {
                if let Some(position) = self.position(x, z) {
                    add(&mut self.buckets[position]);
                }
            }
        }
    }

    pub fn floor_at(&self, x: i32, z: i32) -> Option<usize> {
        let covers = |[xs, zs]: &Spans| (xs[0]..xs[1]).contains(&x) && (zs[0]..zs[1]).contains(&z);
        let floors = &self.buckets[self.position(self.cell(x), self.cell(z))?].floors;
        floors.iter().find(|(_, spans)| covers(spans)).map(|&(floor, _)| floor)
    }

    /// The pairs of floors that share an edge with a gap in its barriers.
    pub fn joined_floors(&self) -> Vec<(usize, usize)> {
        let mut joined = Vec::new();
        let cells = self.cells[1].clone().flat_map(|z| self.cells[0].clone().map(move |x| [x, z]));
        for (cell, bucket) in cells.zip(&self.buckets).filter(|(_, bucket)| !bucket.floors.is_empty()) {
            let [x, z] = cell.map(|cell| cell * self.cell_size - self.cell_size / 2);
            let within = [[x, x + self.cell_size], [z, z + self.cell_size]];
            bucket.join_floors(0, within, &mut joined);
            bucket.join_floors(1, within, &mut joined);
        }
        joined
    }
}

impl Bucket {
    /// Finds the floors that are joined along one axis, by an edge that lies `within` this bucket's cell.
    fn join_floors(&self, across: usize, within: Spans, joined: &mut Vec<(usize, usize)>) {
        let along = 1 - across;
        let mut by_start = self.floors.clone();
        by_start.sort_unstable_by_key(|(_, spans)| spans[across][0]);
        for &(a, near) in &self.floors {
            let line = near[across][1];
            let first = by_start.partition_point(|(_, spans)| spans[across][0] < line);
            for &(b, far) in by_start[first..].iter().take_while(|(_, spans)| spans[across][0] == line) {
                let from = near[along][0].max(far[along][0]).max(within[along][0]);
                let to = near[along][1].min(far[along][1]).min(within[along][1]);
                let on_line = |spans: &&Spans| spans[across][0] <= line && line <= spans[across][1];
                let barriers = self.barriers.iter().filter(on_line).map(|spans| spans[along]);
                if line < within[across][1] && from < to && has_gap(from, to, barriers.collect()) {
                    joined.push((a, b));
                }
            }
        }
    }
}

fn has_gap(from: i32, to: i32, mut barriers: Vec<[i32; 2]>) -> bool {
    barriers.sort_unstable();
    barriers.into_iter().fold(from, |shut, [start, end]| if start <= shut { shut.max(end) } else { shut })
        < to
}
