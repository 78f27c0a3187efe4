//! Live generators in an R-tree, where a long range costs no more than a short one.

use std::collections::BTreeMap;

use glam::Vec3;
use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};
use worldkeep_world::space::{RegionId, Sphere, WORLD_HALF_METRES};

use super::{Key, reaches};

type Footprint = GeomWithData<Rectangle<[f32; 2]>, (Key, Sphere)>;

#[derive(Default)]
pub struct Generators {
    reaches: BTreeMap<Key, Sphere>,
    tree: RTree<Footprint>,
}

/// A point seen from above, and drawn into the world so that the tree's areas stay finite.
fn flat(point: Vec3) -> [f32; 2] {
    [point.x, point.z].map(|metres| metres.clamp(-WORLD_HALF_METRES, WORLD_HALF_METRES))
}

fn footprint(key: Key, reach: Sphere) -> Footprint {
    let square =
        Rectangle::from_corners(flat(reach.centre - reach.radius), flat(reach.centre + reach.radius));
    Footprint::new(square, (key, reach))
}

impl Generators {
    pub fn get(&self, key: Key) -> Option<Sphere> {
        self.reaches.get(&key).copied()
    }

    /// Adds a generator whose key is new, whose centre is finite, and whose range is above 0.
    pub fn insert(&mut self, key: Key, reach: Sphere) {
        self.reaches.insert(key, reach);
        self.tree.insert(footprint(key, reach));
    }

    pub fn remove(&mut self, key: Key) -> Option<Sphere> {
        let reach = self.reaches.remove(&key)?;
        self.tree.remove(&footprint(key, reach)).expect("a generator is in the tree");
        Some(reach)
    }

    pub fn in_region(&self, region: RegionId) -> impl Iterator<Item = Key> {
        self.reaches.range(Key::all_in(region)).map(|(&key, _)| key)
    }

    pub fn reaches(&self) -> impl Iterator<Item = Sphere> {
        self.reaches.values().copied()
    }

    pub fn reaching(&self, point: Vec3) -> impl Iterator<Item = (Key, Sphere)> {
        let near = self.tree.locate_in_envelope_intersecting(&AABB::from_point(flat(point)));
        near.map(|footprint| footprint.data).filter(move |&(_, reach)| reaches(reach, point))
    }
}
