//! The ground items of one region, and its timers.

mod modelling;
mod pile;
mod upkeep;

use self::pile::Pile;
use crate::{
    effects::{Cause, Effects, GroundChange, Place},
    ids::ItemId,
    item::GroundItem,
    level::Built,
    space::{RegionId, Sphere},
    time::MapTime,
};

/// What is stored of a region besides its items. It can change without any [`Effects`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timers {
    /// Whether it has had its first loot (LOOT-1).
    pub filled: bool,
    pub built: Built,
    pub last_respawn: MapTime,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    id: RegionId,
    timers: Timers,
    /// Holds off the next respawn after one whose attempts all failed. It is not worth a write.
    retry_at: MapTime,
    may_lack_fixtures: bool,
    /// Whether the last upkeep followed the level objects as far as one may.
    ran_out_of_budget: bool,
    pile: Pile,
}

impl Region {
    pub fn new(id: RegionId, timers: Timers, items: impl IntoIterator<Item = GroundItem>) -> Self {
        let mut pile = Pile::new(id);
        items.into_iter().for_each(|item| pile.insert(item));
        Self {
            id,
            timers,
            retry_at: MapTime::default(),
            may_lack_fixtures: false,
            ran_out_of_budget: false,
            pile,
        }
    }

    pub fn id(&self) -> RegionId {
        self.id
    }

    pub fn timers(&self) -> Timers {
        self.timers
    }

    /// By rising id.
    pub fn items(&self) -> impl ExactSizeIterator<Item = &GroundItem> {
        self.pile.iter()
    }

    pub fn get(&self, item: ItemId) -> Option<&GroundItem> {
        self.pile.get(item)
    }

    pub fn len(&self) -> usize {
        self.pile.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes the items in a sphere (ITEM-16), or else all of them (ITEM-15).
    pub fn clear(&mut self, sphere: Option<Sphere>) -> Effects {
        let items: Vec<_> = match sphere {
            None => self.items().map(|ground| ground.item.id).collect(),
            Some(sphere) => {
                let inside = |ground: &&GroundItem| {
                    ground.position.distance_squared(sphere.centre) <= sphere.radius * sphere.radius.abs()
                };
                self.pile.near(sphere).filter(inside).map(|ground| ground.item.id).collect()
            }
        };
        let mut effects = Effects::default();
        for &item in &items {
            self.destroy(item, Cause::Cleared, &mut effects);
        }
        if sphere.is_none() && !items.is_empty() {
            effects.ground = vec![GroundChange::Cleared { items }];
        }
        effects
    }

    /// Carries out a change that an action has staged.
    pub(crate) fn apply(&mut self, change: &GroundChange) {
        match change {
            GroundChange::Added { item, .. } => self.pile.insert(item.clone()),
            GroundChange::Removed { item, .. } => {
                self.pile.remove(*item);
            }
            GroundChange::Cleared { items } => {
                for item in items {
                    self.pile.remove(*item);
                }
            }
        }
    }

    fn destroy(&mut self, id: ItemId, cause: Cause, effects: &mut Effects) {
        let GroundItem { mut item, position, .. } = self.pile.remove(id).expect("the id came from this pile");
        let amount = item.amount;
        effects.record(&mut item, amount, Place::Ground(position), Place::Nowhere, cause);
        effects.ground.push(GroundChange::Removed { item: id, play_effect: false });
    }
}
