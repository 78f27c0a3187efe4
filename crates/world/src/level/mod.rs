//! What the rules know of a map's level objects, which editors change during play.
//!
//! Only three sorts matter here. Objects with boxes are obstacles. Buildables, and objects that need power,
//! are *models*: each has an entity that follows it.

mod model;
mod obstacles;

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec2;

pub(crate) use self::model::{Model, Step};
use self::obstacles::Obstacles;
use crate::{
    content::{Catalogue, MapObject, ObjectIndex},
    entity::{Entity, Transform},
    ids::{EntityId, PlayerId},
    map::solids::Solid,
    space::RegionId,
};

/// An object or buildable, with its history.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub object: MapObject,
    /// The revision in which it last changed.
    pub version: u64,
    /// The revision in which it was added or put back.
    pub born_revision: u64,
    /// Where it was then. That region makes its entity, wherever it has moved since.
    pub born_region: RegionId,
    pub conversion: Option<Conversion>,
    /// Its conversion was undone.
    pub dormant: bool,
}

/// The player's structure that a buildable was made from.
#[derive(Clone, Debug, PartialEq)]
pub struct Conversion {
    pub entity: EntityId,
    pub owner: PlayerId,
    pub group: u64,
    /// If the structure is gone, none is made in its place.
    pub adopt_only: bool,
}

/// What brings the objects to a revision. The first one has all of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revision {
    pub number: u64,
    /// New or changed.
    pub pieces: Vec<Piece>,
    pub removed: Vec<u64>,
}

/// How far a region has come with the models born in it, which it takes by revision and then by id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Built {
    /// The newest revision that the region reflects.
    pub revision: u64,
    /// The first id of that revision that it has yet to take, or 0 if it has taken all.
    pub next_id: u64,
}

#[derive(Debug)]
pub(crate) struct Level {
    revision: u64,
    kinds: ObjectIndex,
    obstacles: Obstacles,
    models: BTreeMap<u64, Model>,
    /// Each model's region and revision of birth, and its id.
    births: BTreeSet<(RegionId, u64, u64)>,
    /// The models that are objects, by the region that they are in.
    consumers: BTreeSet<(RegionId, u64)>,
}

impl Level {
    pub fn new(catalogue: &Catalogue) -> Self {
        Self {
            revision: 0,
            kinds: ObjectIndex::new(catalogue),
            obstacles: Obstacles::default(),
            models: BTreeMap::new(),
            births: BTreeSet::new(),
            consumers: BTreeSet::new(),
        }
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn apply(&mut self, catalogue: &Catalogue, revision: &Revision) {
        self.revision = revision.number;
        revision.removed.iter().for_each(|&id| self.remove(id));
        for piece in &revision.pieces {
            self.remove(piece.object.id());
            self.add(catalogue, piece);
        }
    }

    pub fn model(&self, id: u64) -> Option<&Model> {
        self.models.get(&id)
    }

    pub fn models(&self) -> impl Iterator<Item = &Model> {
        self.models.values()
    }

    /// The next model for a region to take.
    pub fn next_birth(&self, region: RegionId, built: Built) -> Option<&Model> {
        let first = (region, built.revision + u64::from(built.next_id == 0), built.next_id);
        let (.., id) = self.births.range(first..).next().filter(|(born_in, ..)| *born_in == region)?;
        self.model(*id)
    }

    /// The objects in a region that need power (POWER-12).
    pub fn consumers_in(&self, region: RegionId) -> impl Iterator<Item = &Model> {
        self.consumers.range((region, 0)..=(region, u64::MAX)).filter_map(|&(_, id)| self.model(id))
    }

    /// What must happen to an entity for it to match its model. Nothing does while this copy of the
    /// objects is older than the one that the entity last followed.
    pub fn step_for(&self, entity: &Entity) -> Option<Step<'_>> {
        let link = entity.link.filter(|link| link.revision <= self.revision)?;
        match self.model(link.object).filter(|model| model.fits(entity) && model.is_same_life(link)) {
            Some(model) if model.dormant => Some(Step::GiveBack(model)),
            _ if link.changed => None,
            Some(model) => (model.version > link.revision).then_some(Step::Follow(model)),
            None => Some(Step::Remove),
        }
    }

    /// The boxes of objects that may reach between two corners, seen from above. Some come more than once.
    pub fn solids_within<'a>(
        &'a self,
        catalogue: &'a Catalogue,
        least: DVec2,
        most: DVec2,
    ) -> impl Iterator<Item = Solid> {
        let near = self.obstacles.within(least, most).filter_map(|obstacle| {
            let kind = self.kinds.find(catalogue, obstacle.guid, obstacle.legacy_id)?;
            Some(kind.boxes.iter().map(|shape| Solid::new(shape, obstacle.frame)))
        });
        near.flatten().filter(move |solid| {
            let shadow = solid.shadow();
            shadow.0.cmple(most).all() && least.cmple(shadow.1).all()
        })
    }

    fn remove(&mut self, id: u64) {
        self.obstacles.remove(id);
        if let Some(model) = self.models.remove(&id) {
            self.births.remove(&(model.born_region, model.born_revision, id));
            self.consumers.remove(&(model.region, id));
        }
    }

    fn add(&mut self, catalogue: &Catalogue, piece: &Piece) {
        let (asset, position, rotation) = match &piece.object {
            MapObject::Buildable { buildable: it, .. } => (Some(it.asset), it.position, it.rotation),
            MapObject::Object(object) => {
                let Some(kind) = self.kinds.kind_of(catalogue, object) else { return };
                self.obstacles.add(object, &kind.boxes);
                if !kind.needs_power {
                    return;
                }
                (None, object.position, object.rotation)
            }
        };
        let Some(region) = piece.object.region() else { return };
        let Piece { version, born_revision, born_region, dormant, .. } = *piece;
        let (id, conversion) = (piece.object.id(), piece.conversion.clone().map(Box::new));
        let transform = Transform { position, rotation };
        self.births.insert((born_region, born_revision, id));
        self.consumers.extend(asset.is_none().then_some((region, id)));
        self.models.insert(
            id,
            Model { id, asset, transform, region, version, born_revision, born_region, conversion, dormant },
        );
    }
}
