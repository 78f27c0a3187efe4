//! A level object that an entity follows.

use super::Conversion;
use crate::{
    entity::{Entity, Link, Transform},
    ids::AssetId,
    space::RegionId,
};

#[derive(Debug)]
pub(crate) struct Model {
    pub id: u64,
    /// A buildable's item. An object that needs power has none, and its entity is a fixture.
    pub asset: Option<AssetId>,
    pub transform: Transform,
    pub region: RegionId,
    pub version: u64,
    pub born_revision: u64,
    pub born_region: RegionId,
    pub conversion: Option<Box<Conversion>>,
    pub dormant: bool,
}

/// What becomes of an entity that no longer matches its model.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    Follow(&'a Model),
    /// It is a player's structure again.
    GiveBack(&'a Model),
    Remove,
}

impl Model {
    /// Whether the entity is of its sort. An import may give an id to something else.
    pub fn fits(&self, entity: &Entity) -> bool {
        self.asset == (!entity.is_fixture()).then_some(entity.asset)
    }

    pub fn adopts_only(&self) -> bool {
        self.conversion.as_ref().is_some_and(|conversion| conversion.adopt_only)
    }

    /// A model that was removed and put back gets a new entity. The old one must go, even if its shard never
    /// saw the removal. One that only adopts never gets a second, so the first stays.
    pub fn is_same_life(&self, link: Link) -> bool {
        self.born_revision <= link.revision || self.adopts_only()
    }
}
