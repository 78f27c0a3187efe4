//! What a game and the driver say to each other.

use crate::v1;

/// The game's side of a [`Driver`](super::Driver). Each model that it builds is destroyed exactly once.
pub trait Scene {
    /// The game's handle of a model.
    type Model;

    /// Makes a visible model, or `None` to draw nothing.
    fn build(&mut self, blueprint: Blueprint<'_>) -> Option<Self::Model>;

    /// Changes a model.
    fn change(&mut self, model: &mut Self::Model, change: Change<'_>);

    /// Destroys a model. `sound` is set for an item that was picked up (CLIENT-5).
    fn destroy(&mut self, model: Self::Model, sound: bool);

    /// Where physics has taken a ground item's model; `None` if the engine no longer has it.
    fn position(&self, model: &Self::Model) -> Option<v1::Vector>;

    /// Called after a ground item's model is built (HOOK-3).
    fn item_built(&mut self, _model: &mut Self::Model, _ground: &v1::GroundItem) {}

    /// Called before a ground item's model is destroyed (HOOK-4).
    fn before_item_destroyed(&mut self, _model: &mut Self::Model, _ground: &v1::GroundItem) {}
}

/// What to build. Return `None` for a kind that you do not know.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Blueprint<'a> {
    /// A ground item.
    #[non_exhaustive]
    Item {
        /// The item. Its position is the model's anchor.
        ground: &'a v1::GroundItem,
        /// Its kind.
        asset: &'a v1::Asset,
        /// Where the model starts (CLIENT-4).
        start: v1::Transform,
        /// Whether it falls now. If not, it is frozen until [`Change::Physics`] (CLIENT-9).
        physics: bool,
        /// Whether to play the sound of a drop.
        sound: bool,
    },
    /// A barricade, structure or vehicle. A vehicle is built before what it carries.
    #[non_exhaustive]
    Entity {
        /// The entity.
        entity: &'a v1::Entity,
        /// Its kind; `None` for a vehicle, or if the catalogue lacks it.
        asset: Option<&'a v1::Asset>,
    },
    /// A level object. Its `appearance` has its name and material.
    Object(&'a v1::LevelObject),
    /// The cheap copy of a level object that stands in for it from afar.
    SkyboxCopy(&'a v1::LevelObject),
}

/// What to do to a model. Ignore a kind that you do not know.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Change<'a> {
    /// Show or hide a level object or its skybox copy.
    Visible(bool),
    /// Start or stop a ground item's physics.
    Physics(bool),
    /// Put a ground item's model back at this point (CLIENT-8).
    PutBack(v1::Vector),
    /// A level object, or its skybox copy, now has this position, rotation and scale (OBJ-9).
    Moved(&'a v1::LevelObject),
    /// An entity is now like this: it has moved, opened, been damaged, or gained or lost power.
    Entity(&'a v1::Entity),
    /// Show or hide a generator's `Engine` part (CLIENT-17).
    Engine(bool),
    /// Show this on a display in place of what it showed, or nothing (CLIENT-15).
    Display(Option<Mounted<'a>>),
}

/// The item on a display.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Mounted<'a> {
    /// The item.
    pub item: &'a v1::Item,
    /// Its kind.
    pub asset: &'a v1::Asset,
    /// How it is dressed.
    pub skin: Option<&'a v1::Skin>,
    /// Where on the display it goes.
    pub mount: Mount,
    /// Degrees about each axis of the mount.
    pub rotation: v1::Vector,
}

/// A place on a display's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mount {
    /// `Gun_Large`, for a gun that only the first holster takes.
    GunLarge,
    /// `Gun_Small`, for any other gun.
    GunSmall,
    /// `Melee`.
    Melee,
    /// `Item`, for all the rest.
    Item,
}

/// What to tell a player who aims at a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// They can open it.
    Storage,
    /// They cannot.
    Locked,
}

/// Where a frame is seen from, and with which settings.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct View {
    /// The camera, which orders the building of items and decides culling.
    pub camera: v1::Vector,
    /// The player, around whom regions are active.
    pub player: v1::Vector,
    /// From 0, for no skybox copies, to 4, the default, for all.
    pub landmark_quality: u32,
    /// How many regions away level objects are active: at least 1, and 3 by default.
    pub active_range: u32,
    /// How many regions away skybox copies are shown: by default, as far as objects are streamed.
    pub skybox_range: u32,
    /// How many level objects or entities each kind of work may touch in a frame: at least 1, and 64 by default.
    pub objects_per_frame: usize,
}

impl View {
    /// The default settings.
    pub fn new(camera: v1::Vector, player: v1::Vector) -> Self {
        Self { camera, player, landmark_quality: 4, active_range: 3, skybox_range: 16, objects_per_frame: 64 }
    }

    pub(super) fn budget(&self) -> usize {
        self.objects_per_frame.max(1)
    }
}
