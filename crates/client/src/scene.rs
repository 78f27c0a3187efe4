//! Keeps an engine's scene equal to a session's mirror, a little each frame.
//!
//! The game implements [`Scene`], and calls [`Driver::frame`] once a frame. Nothing here needs an async runtime.

mod culling;
mod engine;
mod entities;
mod items;
mod objects;
mod prop;
#[cfg(test)]
mod tests;
mod tracker;

use std::time::{Duration, Instant};

use glam::Vec3;
use worldkeep_world::space::{RegionId, WORLD_HALF_METRES};

pub use self::engine::{Blueprint, Change, Hint, Mount, Mounted, Scene, View};
use self::{entities::Entities, items::Items, objects::Objects};
use crate::{Session, v1};

/// Decides which models a [`Scene`] has, and what they do. `M` is the scene's handle of a model.
pub struct Driver<M> {
    clock: Box<dyn FnMut() -> Duration + Send>,
    random: Box<dyn FnMut() -> f32 + Send>,
    /// The map and timeline that the models are of.
    world: Option<(u32, u64)>,
    /// The catalogue that items and entities were built with.
    catalogue: Option<v1::MapInfo>,
    items: Items<M>,
    entities: Entities<M>,
    objects: Objects<M>,
}

/// What one frame goes by.
struct Frame<'a> {
    session: &'a Session,
    map_id: u32,
    view: &'a View,
    camera: Vec3,
    player: Vec3,
    /// The player's, or the nearest.
    region: RegionId,
}

impl Frame<'_> {
    /// How many regions away from the player's a region is, on the farther axis.
    fn reach(&self, region: RegionId) -> u32 {
        region.x().abs_diff(self.region.x()).max(region.z().abs_diff(self.region.z()))
    }

    /// The horizontal distance² from the player to a region's centre.
    fn distance_squared(&self, region: RegionId) -> f32 {
        region.centre().distance_squared(self.player.with_y(0.0))
    }

    /// The region of this frame's map that `at` names.
    fn region_of(&self, at: v1::RegionVersion) -> Option<RegionId> {
        at.region.filter(|_| at.map_id == self.map_id).and_then(|region| RegionId::new(region.x, region.z))
    }
}

impl<M> Default for Driver<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> Driver<M> {
    /// A driver on the system's clock and randomness.
    pub fn new() -> Self {
        let start = Instant::now();
        Self::with(move || start.elapsed(), rand::random)
    }

    /// A driver on the game's own. `clock` must advance within a frame, and `random` gives 0 up to 1.
    pub fn with(
        clock: impl FnMut() -> Duration + Send + 'static,
        random: impl FnMut() -> f32 + Send + 'static,
    ) -> Self {
        Self {
            clock: Box::new(clock),
            random: Box::new(random),
            world: None,
            catalogue: None,
            items: Items::default(),
            entities: Entities::default(),
            objects: Objects::default(),
        }
    }

    /// Does one frame's work. Call it after [`Session::try_next`] has given `None`. While the session
    /// reconnects, the scene stays as it is, and afterwards only what has changed is built again.
    pub fn frame(&mut self, session: &Session, view: &View, scene: &mut impl Scene<Model = M>) {
        let Some(map_id) = session.map_id() else { return };
        let timeline = session.mirror().timeline();
        if timeline != 0
            && self.world.replace((map_id, timeline)).is_some_and(|world| world != (map_id, timeline))
        {
            self.clear(scene);
        }
        if session.catalogue().is_some_and(|catalogue| Some(catalogue) != self.catalogue.as_ref()) {
            self.catalogue = session.catalogue().cloned();
            self.items.clear(scene);
            self.entities.clear(scene);
        }
        let (camera, player) = (Vec3::from(view.camera), Vec3::from(view.player));
        let frame = Frame { session, map_id, view, camera, player, region: nearest_region(player) };
        self.objects.frame(&frame, scene);
        if session.catalogue().is_some() {
            self.entities.frame(&frame, scene);
            let is_active = |region| session.object_range() == 0 || self.objects.is_active(region);
            self.items.follow(&frame, scene);
            self.items.wake(is_active, scene);
            self.items.destroy_some(&mut self.clock, scene);
            self.items.build_some(&frame, &mut self.clock, &mut self.random, scene);
            self.items.check_drift(scene);
        }
    }

    /// Destroys every model at once.
    pub fn clear(&mut self, scene: &mut impl Scene<Model = M>) {
        self.items.clear(scene);
        self.entities.clear(scene);
        self.objects.clear(scene);
    }

    /// The ground items whose models are at most √`radius_squared` from `centre` (CLIENT-10).
    pub fn nearby<'a>(
        &'a self,
        scene: &'a impl Scene<Model = M>,
        centre: v1::Vector,
        radius_squared: f32,
    ) -> impl Iterator<Item = (&'a v1::GroundItem, &'a M)> {
        let is_near = move |at: v1::Vector| Vec3::from(at).distance_squared(centre.into()) <= radius_squared;
        let near = self.items.built().filter(move |built| scene.position(&built.model).is_some_and(is_near));
        near.map(|built| (&built.ground, &built.model))
    }

    /// The action that picks up the ground item with this model, wherever that has rolled (CLIENT-11).
    pub fn take(&self, model: &M) -> Option<v1::Action>
    where
        M: PartialEq,
    {
        let built = self.items.built().find(|built| built.model == *model)?;
        let take =
            v1::Take { region: Some(built.region.into()), item: built.ground.item.as_ref()?.id, to: None };
        Some(v1::Action { kind: Some(v1::action::Kind::Take(take)), container: None })
    }

    /// What to show for the container with this id. `cursor` says whether a cursor is showing (CLIENT-16).
    pub fn hint(&self, session: &Session, container: u64, cursor: bool) -> Option<Hint> {
        let (_, entity) =
            self.entities.get(container).filter(|(_, entity)| entities::is_container(entity))?;
        Some(if !cursor && entities::has_access(session, entity) { Hint::Storage } else { Hint::Locked })
    }

    /// The action that uses the container with this id. With the "other" key it is a quick grab (CLIENT-16).
    pub fn open(&self, container: u64, other_key: bool) -> Option<v1::Action> {
        let (target, _) =
            self.entities.get(container).filter(|(_, entity)| entities::is_container(entity))?;
        Some(using(target, v1::r#use::Verb::Open(v1::Open { quick_grab: other_key })))
    }

    /// The action that switches the generator with this id to the opposite of what is seen (CLIENT-17).
    pub fn toggle(&self, generator: u64) -> Option<v1::Action> {
        let (target, entity) = self.entities.get(generator)?;
        let Some(v1::entity::Kind::Generator(seen)) = &entity.kind else { return None };
        Some(using(target, v1::r#use::Verb::SetGeneratorOn(!seen.on)))
    }
}

fn using(target: v1::Target, verb: v1::r#use::Verb) -> v1::Action {
    let kind = v1::action::Kind::Use(v1::Use { target: Some(target), verb: Some(verb) });
    v1::Action { kind: Some(kind), container: None }
}

fn nearest_region(point: Vec3) -> RegionId {
    let edge = WORLD_HALF_METRES - 1.0;
    // Unlike `clamp`, these turn NaN into a number.
    let [x, z] = [point.x, point.z].map(|metres| metres.max(-edge).min(edge));
    RegionId::containing(Vec3::new(x, 0.0, z)).expect("the point is inside the world")
}
