//! The objects that have boxes, found by place. Adding or removing one touches only its own entries.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec2, Vec2};
use uuid::Uuid;

use crate::{
    content::LevelObject,
    map::solids::{Solid, frame_of, regions_between},
    space::{OrientedBox, RegionId},
};

/// One that reaches more regions than this is filed once, under no region, and looked at everywhere.
const MAX_REGIONS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Obstacles {
    by_id: BTreeMap<u64, Obstacle>,
    /// The least and greatest x and z of each.
    by_region: BTreeMap<(Option<RegionId>, u64), (Vec2, Vec2)>,
}

/// Its boxes are its kind's, and are placed only when something comes near.
#[derive(Debug)]
pub(super) struct Obstacle {
    pub guid: Uuid,
    pub legacy_id: u16,
    pub frame: DAffine3,
    shadow: (DVec2, DVec2),
}

impl Obstacle {
    fn regions(&self) -> Vec<Option<RegionId>> {
        let (least, most) = self.shadow;
        let regions: Vec<_> = regions_between(least, most).map(Some).take(MAX_REGIONS + 1).collect();
        if regions.len() > MAX_REGIONS { vec![None] } else { regions }
    }
}

impl Obstacles {
    pub fn add(&mut self, object: &LevelObject, boxes: &[OrientedBox]) {
        let (id, frame) = (u64::from(object.id), frame_of(object));
        let shadows = boxes.iter().map(|shape| Solid::new(shape, frame).shadow());
        let Some(shadow) = shadows.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else { return };
        let obstacle = Obstacle { guid: object.guid, legacy_id: object.legacy_id, frame, shadow };
        for region in obstacle.regions() {
            self.by_region.insert((region, id), (shadow.0.as_vec2(), shadow.1.as_vec2()));
        }
        self.by_id.insert(id, obstacle);
    }

    pub fn remove(&mut self, id: u64) {
        for region in self.by_id.remove(&id).iter().flat_map(Obstacle::regions) {
            self.by_region.remove(&(region, id));
        }
    }

    pub fn within(&self, least: DVec2, most: DVec2) -> impl Iterator<Item = &Obstacle> {
        let regions = regions_between(least, most).map(Some).chain([None]);
        let (least, most) = (least.as_vec2(), most.as_vec2());
        regions
            .flat_map(|region| self.by_region.range((region, 0)..=(region, u64::MAX)))
            .filter(move |(_, shadow)| shadow.0.cmple(most).all() && least.cmple(shadow.1).all())
            .map(|((_, id), _)| &self.by_id[id])
    }
}
