//! Cuts a layer of a region into pieces.

use crate::v1;

/// Even with the largest states, a piece stays far below the 4 MiB that gRPC clients accept.
const PER_PIECE: usize = 200;

impl v1::RegionSnapshot {
    /// An empty layer is one empty piece.
    pub fn in_pieces(
        at: v1::RegionVersion,
        items: Vec<v1::GroundItem>,
        entities: Vec<v1::Entity>,
    ) -> Vec<Self> {
        let pieces = items.len().max(entities.len()).div_ceil(PER_PIECE).max(1) as u32;
        let (mut items, mut entities) = (items.into_iter(), entities.into_iter());
        let piece = |piece| Self {
            at: Some(at),
            piece,
            pieces,
            items: items.by_ref().take(PER_PIECE).collect(),
            entities: entities.by_ref().take(PER_PIECE).collect(),
            objects: Vec::new(),
        };
        (0..pieces).map(piece).collect()
    }
}
