//! What a rule changed, for the ledger, the database and the watchers.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::{
    ids::{AssetId, EntityId, ItemId, PlayerId},
    item::{GroundItem, Item},
    space::RegionId,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effects {
    /// Every item that was made, destroyed, moved or changed, in order.
    pub moves: Vec<ItemMove>,
    /// What happened on the ground of the one region that the rule ran in, in order.
    pub ground: Vec<GroundChange>,
    /// The items to name in the reply: the one acted on (the new one, after a split), or one for each
    /// spawn and grant.
    pub subjects: Vec<ItemId>,
    /// Whether the pickup gesture plays (ITEM-10).
    pub pickup_gesture: bool,
    /// Each entity that changed, once.
    pub entities: Vec<EntityChange>,
    /// The entity that the action made or was about.
    pub entity: Option<EntityId>,
    /// Locks that the action or timer ended.
    pub closed: Vec<Closed>,
}

/// An entity was made, changed, moved or destroyed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EntityChange {
    pub id: EntityId,
    /// Its region before; `None` if it is new.
    pub from: Option<RegionId>,
    /// Its region now; `None` if it is gone.
    pub to: Option<RegionId>,
    /// Whether onlookers would see a difference. They never see contents.
    pub visible: bool,
}

/// A player no longer has a container open.
#[derive(Clone, Debug, PartialEq)]
pub struct Closed {
    pub container: EntityId,
    pub player: PlayerId,
    pub reason: CloseReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CloseReason {
    /// They closed it, opened another, died or left.
    Released,
    OutOfRange,
    /// Nobody renewed the lock.
    Lapsed,
    Destroyed,
}

impl Effects {
    /// Whether no item was touched.
    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    /// Adds what a later piece of upkeep did. [`Self::fold_entities`] must follow the last.
    pub(crate) fn append(&mut self, later: Self) {
        self.moves.extend(later.moves);
        self.ground.extend(later.ground);
        self.entities.extend(later.entities);
        self.closed.extend(later.closed);
    }

    /// Leaves one change for each entity, by rising id.
    pub(crate) fn fold_entities(&mut self) {
        let mut folded = BTreeMap::new();
        for change in self.entities.drain(..) {
            let first = folded.entry(change.id).or_insert(change);
            first.to = change.to;
            first.visible |= change.visible;
        }
        self.entities.extend(folded.into_values());
    }

    /// Counts a move of `item`, which already has its new amount.
    pub(crate) fn record(
        &mut self,
        item: &mut Item,
        amount_before: u32,
        from: Place,
        to: Place,
        cause: Cause,
    ) {
        item.moves = item.moves.saturating_add(1);
        let amount = if to == Place::Nowhere { 0 } else { item.amount };
        let (number, asset) = (item.moves, item.asset);
        self.moves.push(ItemMove { item: item.id, number, asset, amount_before, amount, from, to, cause });
    }
}

/// One line of the ledger.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ItemMove {
    pub item: ItemId,
    /// Counts up per item, from 1. The item's `moves` equals its last number.
    pub number: u32,
    pub asset: AssetId,
    /// The amount before; 0 for a new item.
    pub amount_before: u32,
    /// The amount after; 0 for a destroyed item.
    pub amount: u32,
    pub from: Place,
    pub to: Place,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// Not made yet, or destroyed.
    Nowhere,
    Ground(Vec3),
    /// Carried or worn by the player of the action.
    Player,
    /// In a container or a trunk. A player's virtual storage counts as `Player`.
    Container(EntityId),
    /// Kept out of play by an operator.
    Confiscated,
}

/// Why an item moved. Within one action, the amounts of all `Split` and `Merged` moves balance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Loot,
    Spawned,
    Granted,
    Taken,
    Dropped,
    Moved,
    Split,
    Merged,
    Changed,
    Consumed,
    Death,
    Despawned,
    Cleared,
    /// Used up by being built.
    Built,
    Salvaged,
    /// Its container was destroyed.
    Spilled,
    /// A new container's default item.
    Stocked,
    /// Made by the import of a save.
    Imported,
    /// Its map was wiped or deleted.
    MapEnded,
    Confiscated,
    /// An operator gave a confiscated item to a player.
    Returned,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroundChange {
    Added {
        item: GroundItem,
        play_effect: bool,
    },
    Removed {
        item: ItemId,
        play_effect: bool,
    },
    /// The whole region was emptied of these items, which is announced as one event (ITEM-15).
    Cleared {
        items: Vec<ItemId>,
    },
}
