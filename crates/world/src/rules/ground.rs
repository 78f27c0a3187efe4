//! Taking from the ground and dropping on it (ITEM-3 to ITEM-11, INV-10).

use glam::Vec3;
use rand::Rng as _;

use super::draft::{Draft, Loose};
use crate::{
    action::{Destination, Placement},
    effects::{Cause, GroundChange, Place},
    hooks::{self, End, Veto},
    ids::ItemId,
    item::GroundItem,
    refusal::Refusal,
    space::is_in_reach,
};

const DROP_AHEAD_METRES: f32 = 0.5;
const NARROW_SHIFT_METRES: f32 = 0.125;
const WIDE_SHIFT_METRES: f32 = 0.75;

impl Draft<'_> {
    pub fn take(&mut self, id: ItemId, to: Destination) -> Result<(), Refusal> {
        self.require_free()?;
        let region = self.region();
        let ground = region.get(id).ok_or(Refusal::NoSuchItem)?;
        if !is_in_reach(ground.position, self.player.pose.position) {
            return Err(Refusal::TooFar);
        }
        let eyes = self.player.pose.eyes();
        if self.map.content().settings.indoors && !self.map.can_see_spot(self.entities, eyes, ground.position)
        {
            return Err(Refusal::NoLineOfSight);
        }
        self.ask(|hooks, scene| hooks.before_take(scene, &ground.item, region.id(), to))?;
        let kind = self.map.tangible_kind(ground.item.asset)?;
        let topped_up = self.page_to_top_up(&ground.item, kind).filter(|_| to == Destination::Automatic);
        // Topping up frees no cell, so the place of what is left can be found first.
        let spot = self.find_spot(kind, to);
        let end = match topped_up {
            Some(page) => End::Page(page),
            None => self.end_of_spot(spot?),
        };
        self.ask_to_move(&ground.item, &End::Ground(ground.position), &end)?;

        self.effects.ground.push(GroundChange::Removed { item: id, play_effect: true });
        let loose = Loose::new(ground.item.clone(), Place::Ground(ground.position), Cause::Taken);
        let left = if topped_up.is_some() { self.top_up(loose, kind) } else { Some(loose) };
        if let Some(left) = left {
            self.put(left, spot?);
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
        let from = self.end_of_item(id)?;
        let loose = self.lift_amount(id, amount)?;
        let allowed = self.map.tangible_kind(loose.item.asset)?.manual_drop;
        if !self.ask(|hooks, scene| hooks.before_drop(scene, &loose.item, allowed))? {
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
        let landed = self.settle(point, placement);
        let position = self.ask_to_spawn(&loose, landed)?;
        self.ask_to_move(&loose.item, &from, &End::Ground(position))?;
        self.put_on_ground(loose, position, true);
        Ok(())
    }

    /// Drops at the player's feet what has nowhere else to go.
    pub fn spill(&mut self, loose: Loose) {
        self.spill_at(loose, Some(self.player.pose.position));
    }

    /// Never refuses, whatever hooks say, so nothing is lost.
    pub fn spill_at(&mut self, loose: Loose, point: Option<Vec3>) {
        // A player, or a barricade whose vehicle is missing, can be nowhere.
        let point = point.filter(|point| point.is_finite()).unwrap_or_else(|| {
            let centre = self.region().id().centre();
            centre.with_y(self.map.content().terrain.height_at(centre.x, centre.z).unwrap_or(0.0))
        });
        let landed = self.settle(point, Placement::Wide);
        let position = self.ask_to_spawn(&loose, landed).unwrap_or(landed);
        self.put_on_ground(loose, position, false);
    }

    /// Where an item that is let go at `point` comes to rest, in the region of the action.
    pub fn settle(&mut self, point: Vec3, placement: Placement) -> Vec3 {
        match placement {
            Placement::Narrow => self.scatter(point, NARROW_SHIFT_METRES),
            Placement::Wide => self.scatter(point, WIDE_SHIFT_METRES),
            Placement::Exact => self.region().id().clamp(point),
        }
    }

    /// HOOK-1.
    pub fn ask_to_spawn(&mut self, loose: &Loose, position: Vec3) -> Result<Vec3, Veto> {
        let (cause, region) = (cause_on_ground(loose), self.region().id());
        self.ask(|hooks, scene| hooks::ask_to_spawn(hooks, scene, &loose.item, cause, position, region))
    }

    pub fn put_on_ground(&mut self, loose: Loose, position: Vec3, play_effect: bool) {
        let item = self.arrive(Loose { cause: cause_on_ground(&loose), ..loose }, Place::Ground(position));
        let item = GroundItem { item, position, since: self.now, dropped: true };
        self.effects.ground.push(GroundChange::Added { item, play_effect });
    }

    /// ITEM-3, ITEM-5. Landing on a slope or an edge shifts the item again, so it is clamped twice.
    fn scatter(&mut self, point: Vec3, metres: f32) -> Vec3 {
        let region = self.region().id();
        let mut shift = || self.rng.random_range(-metres..=metres);
        let shifted = region.clamp(point + Vec3::new(shift(), 0.0, shift()));
        region.clamp(self.map.land(shifted, self.entities, &self.staged.destroyed))
    }
}

fn cause_on_ground(loose: &Loose) -> Cause {
    if loose.cause == Cause::Moved { Cause::Dropped } else { loose.cause }
}
