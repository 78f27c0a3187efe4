//! What each layer holds of a region.

use std::collections::{BTreeMap, VecDeque};

use super::layer::Contents;
use crate::v1;

/// More sounds than this in one region and frame would not be heard.
const EFFECTS_KEPT: usize = 64;

/// All of a region's ground items at one version.
#[derive(Clone, Debug)]
pub struct ItemRegion {
    at: v1::RegionVersion,
    items: BTreeMap<u64, v1::GroundItem>,
    sent_whole_at: u64,
    /// The version and item of the last changes that play a sound.
    effects: VecDeque<(u64, u64)>,
}

/// However each came to be as it is.
impl PartialEq for ItemRegion {
    fn eq(&self, other: &Self) -> bool {
        (self.at, &self.items) == (other.at, &other.items)
    }
}

impl ItemRegion {
    /// Which region this is, and its version.
    pub fn at(&self) -> v1::RegionVersion {
        self.at
    }

    /// What lies on its ground, in order of id.
    pub fn items(&self) -> impl ExactSizeIterator<Item = &v1::GroundItem> {
        self.items.values()
    }

    /// The ground item with this id.
    pub fn item(&self, id: u64) -> Option<&v1::GroundItem> {
        self.items.get(&id)
    }

    /// The version of its last snapshot.
    pub(crate) fn sent_whole_at(&self) -> u64 {
        self.sent_whole_at
    }

    /// Whether an item came or went with a sound after this version.
    pub(crate) fn had_effect(&self, id: u64, after: u64) -> bool {
        self.effects.iter().any(|&(version, item)| item == id && version > after)
    }

    /// Whether the item was new.
    fn add(&mut self, ground: v1::GroundItem) -> bool {
        let id = ground.item.as_ref().map(|item| item.id);
        id.is_some_and(|id| self.items.insert(id, ground).is_none())
    }
}

impl Contents for ItemRegion {
    fn empty(at: v1::RegionVersion) -> Self {
        Self { at, items: BTreeMap::new(), sent_whole_at: at.version, effects: VecDeque::new() }
    }

    fn version(&self) -> v1::RegionVersion {
        self.at
    }

    fn set_version(&mut self, at: v1::RegionVersion) {
        self.at = at;
    }

    fn fill(&mut self, piece: v1::RegionSnapshot) -> bool {
        piece.items.into_iter().all(|item| self.add(item))
    }

    fn change(&mut self, change: v1::RegionChange) -> bool {
        let removed = change.removed.iter().filter(|removed| removed.play_effect).map(|removed| removed.item);
        let added = change.added.iter().filter(|added| added.play_effect);
        let added = added.filter_map(|added| Some(added.item.as_ref()?.item.as_ref()?.id));
        self.effects.extend(removed.chain(added).map(|id| (self.at.version, id)));
        self.effects.drain(..self.effects.len().saturating_sub(EFFECTS_KEPT));
        if change.cleared {
            self.items.clear();
        }
        change.removed.iter().all(|removed| self.items.remove(&removed.item).is_some())
            && change.added.into_iter().all(|added| added.item.is_some_and(|item| self.add(item)))
    }
}

/// All of a region's barricades, structures and vehicles at one version.
#[derive(Clone, Debug, PartialEq)]
pub struct EntityRegion {
    at: v1::RegionVersion,
    entities: BTreeMap<u64, v1::Entity>,
}

impl EntityRegion {
    /// Which region this is, and its version.
    pub fn at(&self) -> v1::RegionVersion {
        self.at
    }

    /// What stands in it, in order of id.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = &v1::Entity> {
        self.entities.values()
    }

    /// The entity with this id.
    pub fn entity(&self, id: u64) -> Option<&v1::Entity> {
        self.entities.get(&id)
    }
}

impl Contents for EntityRegion {
    fn empty(at: v1::RegionVersion) -> Self {
        Self { at, entities: BTreeMap::new() }
    }

    fn version(&self) -> v1::RegionVersion {
        self.at
    }

    fn set_version(&mut self, at: v1::RegionVersion) {
        self.at = at;
    }

    fn fill(&mut self, piece: v1::RegionSnapshot) -> bool {
        piece.entities.into_iter().all(|entity| self.entities.insert(entity.id, entity).is_none())
    }

    fn change(&mut self, change: v1::RegionChange) -> bool {
        let were_held = change.removed_entities.iter().all(|id| self.entities.remove(id).is_some());
        self.entities.extend(change.entities.into_iter().map(|entity| (entity.id, entity)));
        were_held
    }
}
