//! Taking from the ground and dropping on it (ITEM-3 to ITEM-11, INV-10).

use glam::Vec3;
use rand::Rng as _;

use super::draft::{Draft, Loose};
use crate::{
    action::{Destination, Placement},
    effects::{Cause, GroundChange, Place},
    ids::ItemId,
    item::GroundItem,
    refusal::Refusal,
};

const REACH_METRES: f32 = 20.0;
const DROP_AHEAD_METRES: f32 = 0.5;
const NARROW_SHIFT_METRES: f32 = 0.125;
const WIDE_SHIFT_METRES: f32 = 0.75;

impl Draft<'_> {
    pub fn take(&mut self, id: ItemId, to: Destination) -> Result<(), Refusal> {
        self.require_alive()?;
        if self.player.arrested {
            return Err(Refusal::Arrested);
        }
        let ground = self.region().get(id).ok_or(Refusal::NoSuchItem)?;
        let in_reach =
            ground.position.distance_squared(self.player.pose.position) <= REACH_METRES * REACH_METRES;
        if !in_reach {
            return Err(Refusal::TooFar);
        }
        let kind = self.map.tangible_kind(ground.item.asset)?;

        self.effects.ground.push(GroundChange::Removed { item: id, play_effect: true });
        let loose = Loose::new(ground.item.clone(), Place::Ground(ground.position), Cause::Taken);
        let left = if to == Destination::Automatic { self.top_up(loose, kind) } else { Some(loose) };
        if let Some(left) = left {
            self.place(left, to)?;
        }
        self.player.items_found = self.player.items_found.saturating_add(1);
        self.effects.pickup_gesture = !self.player.hands_busy;
        self.effects.subjects.push(id);
        Ok(())
    }

    pub fn drop_by_hand(
        &mut self,
        id: ItemId,
        amount: Option<u32>,
        landing: Option<Vec3>,
    ) -> Result<(), Refusal> {
        self.require_alive()?;
        let loose = self.lift_amount(id, amount)?;
        if !self.map.tangible_kind(loose.item.asset)?.manual_drop {
            return Err(Refusal::DropForbidden);
        }
        self.effects.subjects.push(loose.item.id);
        let (point, placement) = match landing {
            Some(point) => (point, Placement::Exact),
            None => {
                let (east, north) = self.player.pose.yaw.to_radians().sin_cos();
                let ahead = Vec3::new(east, 0.0, north).normalize_or_zero() * DROP_AHEAD_METRES;
                (self.player.pose.position + ahead, Placement::Narrow)
            }
        };
        self.put_on_ground(loose, point, placement, true);
        Ok(())
    }

    /// Drops at the player's feet what has nowhere else to go. It never refuses, so nothing is lost.
    pub fn spill(&mut self, loose: Loose) {
        // A game server can act on a region while the player is nowhere.
        let feet = Some(self.player.pose.position).filter(|feet| feet.is_finite());
        self.put_on_ground(loose, feet.unwrap_or(self.region().id().centre()), Placement::Wide, false);
    }

    pub fn put_on_ground(&mut self, mut loose: Loose, point: Vec3, placement: Placement, play_effect: bool) {
        let position = match placement {
            Placement::Narrow => self.scatter(point, NARROW_SHIFT_METRES),
            Placement::Wide => self.scatter(point, WIDE_SHIFT_METRES),
            Placement::Exact => point,
        };
        if loose.cause == Cause::Moved {
            loose.cause = Cause::Dropped;
        }
        let item = self.arrive(loose, Place::Ground(position));
        let item = GroundItem { item, position, since: self.now, dropped: true };
        self.effects.ground.push(GroundChange::Added { item, play_effect });
    }

    /// ITEM-3, ITEM-5. Landing on a slope or an edge shifts the item again, so it is clamped twice.
    fn scatter(&mut self, point: Vec3, metres: f32) -> Vec3 {
        let region = self.region().id();
        let mut shift = || self.rng.random_range(-metres..=metres);
        let shifted = region.clamp(point + Vec3::new(shift(), 0.0, shift()));
        region.clamp(self.map.land(shifted))
    }
}
