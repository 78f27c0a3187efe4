//! Identifiers.

use std::{collections::VecDeque, fmt, ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

/// One item, wherever it is. Cluster-wide, below 2^63 and never reused (ITEM-2).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId(pub u64);

/// One barricade, structure or vehicle. It comes from the same counter as item ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(pub u64);

/// A kind of item in a map's catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AssetId(pub u32);

/// A player, named by the subject of their token.
pub type PlayerId = Arc<str>;

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Ids that the database has set aside for one shard.
#[derive(Clone, Debug, Default)]
pub struct IdPool {
    blocks: VecDeque<Range<u64>>,
}

impl IdPool {
    pub fn add_block(&mut self, block: Range<u64>) {
        if !block.is_empty() {
            self.blocks.push_back(block);
        }
    }

    pub fn remaining(&self) -> u64 {
        self.blocks.iter().map(|block| block.end - block.start).sum()
    }

    /// The id that is `skip` places from the front, without using it up: a refused action uses none.
    ///
    /// # Panics
    /// If the pool is too small. Callers check [`Self::remaining`] before they run a rule.
    pub fn peek(&self, mut skip: u64) -> ItemId {
        for block in &self.blocks {
            if skip < block.end - block.start {
                return ItemId(block.start + skip);
            }
            skip -= block.end - block.start;
        }
        panic!("a rule ran without enough item ids");
    }

    /// Uses up the first `count` ids.
    pub fn consume(&mut self, mut count: u64) {
        while count > 0 {
            let block = self.blocks.front_mut().expect("only peeked ids are consumed");
            let step = count.min(block.end - block.start);
            block.start += step;
            count -= step;
            if block.is_empty() {
                self.blocks.pop_front();
            }
        }
    }
}
