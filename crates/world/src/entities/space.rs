//! The boxes and radiators of entities, found by place across all regions.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3};
use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};

use crate::{
    content::{BarricadeKind, Role},
    entity::{Body, Entity},
    ids::EntityId,
    map::solids::Solid,
};

/// A powered radiator keeps loot from spawning closer than this (LOOT-3).
const RADIATOR_METRES: f64 = 24.0;

/// What an entity means to the things around it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Presence {
    solids: Vec<Solid>,
    radiates_from: Option<DVec3>,
}

impl Presence {
    /// `None` if it means nothing to them.
    pub fn of(entity: &Entity, kind: &BarricadeKind, frame: DAffine3) -> Option<Self> {
        let boxes = if entity.body == (Body::Door { open: true }) { &[] } else { kind.boxes.as_slice() };
        let radiates = kind.role == Role::Radiator && entity.is_powered();
        // A save may hold any bits, and the trees cannot order what is not a number.
        (frame.is_finite() && (radiates || !boxes.is_empty())).then(|| Self {
            solids: boxes.iter().map(|shape| Solid::new(shape, frame)).collect(),
            radiates_from: radiates.then_some(frame.translation),
        })
    }

    fn bounds(&self, id: EntityId) -> Option<Bounds> {
        let (least, most) =
            self.solids.iter().map(Solid::bounds).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(Bounds::new(Rectangle::from_corners(least.into(), most.into()), id))
    }

    fn radiator(&self, id: EntityId) -> Option<Radiator> {
        self.radiates_from.map(|point| Radiator::new(point.into(), id))
    }
}

type Bounds = GeomWithData<Rectangle<[f64; 3]>, EntityId>;
type Radiator = GeomWithData<[f64; 3], EntityId>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Space {
    present: BTreeMap<EntityId, Presence>,
    bounds: RTree<Bounds>,
    radiators: RTree<Radiator>,
}

impl Space {
    /// The boxes of every entity that may reach between two corners.
    pub fn solids_within(&self, a: DVec3, b: DVec3) -> impl Iterator<Item = (EntityId, &Solid)> {
        self.bounds
            .locate_in_envelope_intersecting(&AABB::from_corners(a.into(), b.into()))
            .flat_map(|bounds| self.solids_of(bounds.data).iter().map(|solid| (bounds.data, solid)))
    }

    pub fn solids_of(&self, id: EntityId) -> &[Solid] {
        self.present.get(&id).map_or(&[], |presence| &presence.solids)
    }

    pub fn blocks_loot_at(&self, point: Vec3) -> bool {
        let (point, reach) = (point.as_dvec3(), RADIATOR_METRES * RADIATOR_METRES);
        self.radiators
            .locate_within_distance(point.into(), reach)
            .any(|radiator| point.distance_squared((*radiator.geom()).into()) < reach)
    }

    pub(super) fn set(&mut self, id: EntityId, presence: Option<Presence>) {
        if self.present.get(&id) == presence.as_ref() {
            return;
        }
        if let Some(old) = self.present.remove(&id) {
            if let Some(bounds) = old.bounds(id) {
                self.bounds.remove(&bounds);
            }
            if let Some(radiator) = old.radiator(id) {
                self.radiators.remove(&radiator);
            }
        }
        if let Some(new) = presence {
            new.bounds(id).into_iter().for_each(|bounds| self.bounds.insert(bounds));
            new.radiator(id).into_iter().for_each(|radiator| self.radiators.insert(radiator));
            self.present.insert(id, new);
        }
    }
}
