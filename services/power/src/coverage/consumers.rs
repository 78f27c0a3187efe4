//! Consumers in a grid, so that those around a generator lie together in memory.

use std::{collections::BTreeMap, time::Duration};

use glam::Vec3;
use worldkeep_world::space::{RegionId, Sphere, WORLD_HALF_METRES};

use super::{Key, reaches};

const CELL_METRES: f32 = 32.0;
const CELLS_PER_SIDE: usize = (2.0 * WORLD_HALF_METRES / CELL_METRES) as usize;

pub struct Consumer {
    pub key: Key,
    pub position: Vec3,
    /// How many live generators reach it.
    pub generators: u32,
    /// Whether its shard shows it as covered.
    pub shown: bool,
    /// When it is to be corrected.
    pub due: Option<Duration>,
}

pub struct Consumers {
    positions: BTreeMap<Key, Vec3>,
    /// Each is in order of key.
    cells: Vec<Vec<Consumer>>,
}

impl Default for Consumers {
    fn default() -> Self {
        let cells = std::iter::repeat_with(Vec::new).take(CELLS_PER_SIDE * CELLS_PER_SIDE);
        Self { positions: BTreeMap::new(), cells: cells.collect() }
    }
}

/// The row or column of a coordinate. The outermost take all that lies beyond, which bounds any search.
fn line(metres: f32) -> usize {
    (((metres + WORLD_HALF_METRES) / CELL_METRES) as usize).min(CELLS_PER_SIDE - 1)
}

fn cell_of(position: Vec3) -> usize {
    line(position.x) * CELLS_PER_SIDE + line(position.z)
}

fn find(cell: &mut [Consumer], key: Key) -> Option<&mut Consumer> {
    let index = cell.binary_search_by_key(&key, |consumer| consumer.key).ok()?;
    Some(&mut cell[index])
}

impl Consumers {
    /// Adds a consumer whose key is new.
    pub fn insert(&mut self, consumer: Consumer) {
        self.positions.insert(consumer.key, consumer.position);
        let cell = &mut self.cells[cell_of(consumer.position)];
        cell.insert(cell.partition_point(|other| other.key < consumer.key), consumer);
    }

    pub fn remove(&mut self, key: Key) -> Option<Consumer> {
        let cell = &mut self.cells[cell_of(self.positions.remove(&key)?)];
        Some(cell.remove(cell.partition_point(|other| other.key < key)))
    }

    /// A consumer, if it is in the cell of `position`.
    pub fn at(&mut self, key: Key, position: Vec3) -> Option<&mut Consumer> {
        find(&mut self.cells[cell_of(position)], key)
    }

    pub fn first(&self) -> Option<Key> {
        self.positions.keys().next().copied()
    }

    pub fn in_region(&self, region: RegionId) -> impl Iterator<Item = Key> {
        self.positions.range(Key::all_in(region)).map(|(&key, _)| key)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Consumer> {
        self.cells.iter_mut().flatten()
    }

    /// Visits the consumers that a generator reaches.
    pub fn visit(&mut self, reach: Sphere, mut visit: impl FnMut(&mut Consumer)) {
        let (low, high) = (reach.centre - reach.radius, reach.centre + reach.radius);
        for row in (line(low.x)..=line(high.x)).map(|x| x * CELLS_PER_SIDE) {
            let near = self.cells[row + line(low.z)..=row + line(high.z)].iter_mut().flatten();
            near.filter(|consumer| reaches(reach, consumer.position)).for_each(&mut visit);
        }
    }

    /// Visits up to `limit` consumers in order of key, and returns where to go on.
    pub fn visit_from(
        &mut self,
        from: Key,
        limit: usize,
        mut visit: impl FnMut(&mut Consumer),
    ) -> Option<Key> {
        let mut rest = self.positions.range(from..);
        for (&key, &position) in rest.by_ref().take(limit) {
            visit(find(&mut self.cells[cell_of(position)], key).expect("a consumer is in its cell"));
        }
        rest.next().map(|(&key, _)| key)
    }
}
