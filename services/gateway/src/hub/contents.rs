//! What a mirror holds of one layer of a region.

use std::collections::BTreeMap;

use bytes::Bytes;
use worldkeep_api::v1::{self, entity, event};

use super::frames;

/// By id. One of the two is always empty.
#[derive(Default)]
pub struct Contents {
    pub items: BTreeMap<u64, v1::GroundItem>,
    pub entities: BTreeMap<u64, v1::Entity>,
}

impl Contents {
    pub fn extend(&mut self, items: impl IntoIterator<Item = v1::GroundItem>, entities: Vec<v1::Entity>) {
        for mut ground in items {
            if let Some(item) = &mut ground.item {
                detach(&mut item.state);
                self.items.insert(item.id, ground);
            }
        }
        for mut entity in entities {
            match &mut entity.kind {
                Some(entity::Kind::Plain(v1::Plain { state }))
                | Some(entity::Kind::Storage(v1::Storage {
                    display: Some(v1::Display { item: Some(v1::Item { state, .. }), .. }),
                })) => detach(state),
                _ => {}
            }
            self.entities.insert(entity.id, entity);
        }
    }

    pub fn apply(&mut self, change: v1::RegionChange) {
        if change.cleared {
            self.items.clear();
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
        let pieces = v1::RegionSnapshot::in_pieces(
            at,
            self.items.values().cloned().collect(),
            self.entities.values().cloned().collect(),
        );
        pieces.into_iter().map(|piece| frames::event(event::Kind::RegionSnapshot(piece))).collect()
    }
}

/// A slice of the link's buffer would keep all of that alive.
fn detach(bytes: &mut Bytes) {
    *bytes = Bytes::copy_from_slice(bytes);
}
