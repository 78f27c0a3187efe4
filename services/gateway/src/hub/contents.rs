//! What a mirror holds of one layer of a region.

use std::collections::BTreeMap;

use bytes::Bytes;
use rustc_hash::FxHashMap;
use worldkeep_api::v1::{self, event};

use super::frames;

/// By id. One of the two is always empty.
#[derive(Default)]
pub struct Contents {
    pub items: FxHashMap<u64, Lying>,
    pub entities: BTreeMap<u64, v1::Entity>,
}

/// A `GroundItem` without its id, in little more than half the memory.
pub struct Lying {
    pub position: v1::Vector,
    asset: u32,
    amount: u32,
    quality: u8,
    dropped: bool,
    since_ms: u64,
    state: Box<[u8]>,
}

impl Lying {
    pub fn show(&self, id: u64) -> v1::GroundItem {
        let &Self { position, asset, amount, quality, dropped, since_ms, .. } = self;
        let state = Bytes::copy_from_slice(&self.state);
        let item = v1::Item { id, asset, amount, quality: quality.into(), state };
        v1::GroundItem { item: Some(item), position: Some(position), dropped, since_ms }
    }
}

impl Contents {
    pub fn extend(&mut self, items: impl IntoIterator<Item = v1::GroundItem>, entities: Vec<v1::Entity>) {
        for v1::GroundItem { item, position, dropped, since_ms } in items {
            if let Some((v1::Item { id, asset, amount, quality, state }, position)) = item.zip(position) {
                let (quality, state) = (quality.try_into().unwrap_or(u8::MAX), state[..].into());
                self.items.insert(id, Lying { position, asset, amount, quality, dropped, since_ms, state });
            }
        }
        self.entities.extend(entities.into_iter().map(|entity| (entity.id, entity)));
    }

    pub fn apply(&mut self, change: v1::RegionChange) {
        if change.cleared {
            self.items = FxHashMap::default();
        }
        for removed in change.removed {
            self.items.remove(&removed.item);
        }
        for removed in change.removed_entities {
            self.entities.remove(&removed);
        }
        self.extend(change.added.into_iter().filter_map(|added| added.item), change.entities);
    }

    /// The events of a snapshot.
    pub fn encode(&self, at: v1::RegionVersion) -> Vec<Bytes> {
        let mut items = Vec::from_iter(&self.items);
        items.sort_unstable_by_key(|&(&id, _)| id);
        let pieces = v1::RegionSnapshot::in_pieces(
            at,
            items.into_iter().map(|(&id, lying)| lying.show(id)).collect(),
            self.entities.values().cloned().collect(),
        );
        pieces.into_iter().map(|piece| frames::event(event::Kind::RegionSnapshot(piece))).collect()
    }
}
