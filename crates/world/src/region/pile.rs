//! Ground items, found by id, by age or by place without looking at the rest.

use std::collections::BTreeSet;

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::{
    ids::ItemId,
    item::GroundItem,
    space::{REGION_METRES, RegionId, Sphere},
    time::MapTime,
};

const CUBE_METRES: f32 = 2.0;

/// A cube of space. The order of the fields keeps each upright column together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Cube {
    x: u8,
    z: u8,
    y: i32,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pile {
    corner: Vec3,
    /// Boxed, because up to half of the table is empty.
    by_id: FxHashMap<ItemId, Box<GroundItem>>,
    /// Natural items, then dropped ones. The key is arrival and not expiry, so that new settings apply.
    by_age: [BTreeSet<(MapTime, ItemId)>; 2],
    by_place: BTreeSet<(Cube, ItemId)>,
}

impl Pile {
    pub fn new(region: RegionId) -> Self {
        let corner = region.centre() - Vec3::new(REGION_METRES, 0.0, REGION_METRES) / 2.0;
        Self { corner, by_id: FxHashMap::default(), by_age: Default::default(), by_place: BTreeSet::new() }
    }

    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn get(&self, id: ItemId) -> Option<&GroundItem> {
        self.by_id.get(&id).map(Box::as_ref)
    }

    /// By rising id.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &GroundItem> {
        let mut items = Vec::from_iter(self.by_id.iter().map(|(&id, ground)| (id, ground.as_ref())));
        items.sort_unstable_by_key(|&(id, _)| id);
        items.into_iter().map(|(_, ground)| ground)
    }

    /// Replaces any item with the same id.
    pub fn insert(&mut self, ground: GroundItem) {
        let id = ground.item.id;
        self.remove(id);
        self.by_age[usize::from(ground.dropped)].insert((ground.since, id));
        self.by_place.insert((self.cube(ground.position), id));
        self.by_id.insert(id, Box::new(ground));
    }

    pub fn remove(&mut self, id: ItemId) -> Option<GroundItem> {
        let ground = *self.by_id.remove(&id)?;
        self.by_age[usize::from(ground.dropped)].remove(&(ground.since, id));
        self.by_place.remove(&(self.cube(ground.position), id));
        Some(ground)
    }

    /// The dropped or natural item that has lain longest, and since when.
    pub fn oldest(&self, dropped: bool) -> Option<(MapTime, ItemId)> {
        self.by_age[usize::from(dropped)].first().copied()
    }

    /// The items in the sphere, and some that are just outside it.
    pub fn near(&self, sphere: Sphere) -> impl Iterator<Item = &GroundItem> {
        // A centimetre more covers rounding at the surface.
        let reach = sphere.radius.max(0.0) + 0.01;
        let (least, most) = (self.cube(sphere.centre - reach), self.cube(sphere.centre + reach));
        let columns = (least.x..=most.x).flat_map(move |x| (least.z..=most.z).map(move |z| (x, z)));
        columns
            .flat_map(move |(x, z)| {
                let (bottom, top) = (Cube { x, z, y: least.y }, Cube { x, z, y: most.y.max(least.y) });
                self.by_place.range((bottom, ItemId(0))..=(top, ItemId(u64::MAX)))
            })
            .filter_map(|&(_, id)| self.get(id))
    }

    /// A point beyond the region's border counts to the nearest cube inside.
    fn cube(&self, point: Vec3) -> Cube {
        let last = (REGION_METRES / CUBE_METRES) as u8 - 1;
        let at = ((point - self.corner) / CUBE_METRES).floor();
        Cube { x: (at.x as u8).min(last), z: (at.z as u8).min(last), y: at.y as i32 }
    }
}
