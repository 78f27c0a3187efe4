//! A stage: a session that a test feeds, a fake clock, and an engine that writes down what it is told.

mod entities;
mod items;
mod objects;

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use super::*;
use crate::{
    session::fake::{Fake, MAP},
    v1::{Layer, event::Kind},
};

/// An asset of the catalogue.
const CAN: u32 = 1;

/// What a model shows, by id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Model {
    Item(u64),
    Entity(u64),
    Object(u64),
    Copy(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Build(Model),
    Built(Model),
    Destroying(Model),
    Destroy(Model, bool),
}

#[derive(Default)]
struct Drawn {
    transform: v1::Transform,
    scale: Option<v1::Vector>,
    is_hidden: bool,
    has_physics: bool,
    made_sound: bool,
    engine: Option<bool>,
    display: Option<(Mount, v1::Vector)>,
}

#[derive(Default)]
struct Engine {
    models: BTreeMap<Model, Drawn>,
    /// Those of the last frame.
    calls: Vec<Call>,
    /// Building or destroying a model takes `cost` of these microseconds.
    clock: Arc<AtomicU64>,
    cost: u64,
}

impl Scene for Engine {
    type Model = Model;

    fn build(&mut self, blueprint: Blueprint<'_>) -> Option<Model> {
        let placed = |object: &v1::LevelObject| Drawn {
            transform: object.transform.unwrap(),
            scale: object.scale,
            ..Drawn::default()
        };
        let (model, drawn) = match blueprint {
            Blueprint::Item { ground, start, physics, sound, .. } => (
                Model::Item(ground.item.as_ref()?.id),
                Drawn { transform: start, has_physics: physics, made_sound: sound, ..Drawn::default() },
            ),
            Blueprint::Entity { entity, .. } => (Model::Entity(entity.id), Drawn::default()),
            Blueprint::Object(object) => (Model::Object(object.id), placed(object)),
            Blueprint::SkyboxCopy(object) => (Model::Copy(object.id), placed(object)),
        };
        assert!(self.models.insert(model, drawn).is_none(), "{model:?} is shown twice");
        self.clock.fetch_add(self.cost, Ordering::Relaxed);
        self.calls.push(Call::Build(model));
        Some(model)
    }

    fn change(&mut self, model: &mut Model, change: Change<'_>) {
        let drawn = self.models.get_mut(model).unwrap();
        match change {
            Change::Visible(visible) => drawn.is_hidden = !visible,
            Change::Physics(physics) => drawn.has_physics = physics,
            Change::PutBack(position) => drawn.transform.position = Some(position),
            Change::Moved(object) => {
                (drawn.transform, drawn.scale) = (object.transform.unwrap(), object.scale)
            }
            Change::Entity(entity) => drawn.transform = entity.transform.unwrap_or_default(),
            Change::Engine(live) => drawn.engine = Some(live),
            Change::Display(shown) => drawn.display = shown.map(|shown| (shown.mount, shown.rotation)),
        }
    }

    fn destroy(&mut self, model: Model, sound: bool) {
        assert!(self.models.remove(&model).is_some(), "{model:?} is destroyed twice");
        self.clock.fetch_add(self.cost, Ordering::Relaxed);
        self.calls.push(Call::Destroy(model, sound));
    }

    fn position(&self, model: &Model) -> Option<v1::Vector> {
        self.models[model].transform.position
    }

    fn item_built(&mut self, model: &mut Model, _: &v1::GroundItem) {
        self.calls.push(Call::Built(*model));
    }

    fn before_item_destroyed(&mut self, model: &mut Model, _: &v1::GroundItem) {
        self.calls.push(Call::Destroying(*model));
    }
}

struct Stage {
    fake: Fake,
    driver: Driver<Model>,
    engine: Engine,
    view: View,
    versions: BTreeMap<(Layer, u32), u64>,
}

/// A point `x` regions east of the middle of the player's, and `east` metres more.
fn point(x: u32, east: f32) -> v1::Vector {
    v1::Vector { x: 64.0 + 128.0 * x as f32 + east, y: 0.0, z: 64.0 }
}

impl Stage {
    fn new(object_range: u32) -> Self {
        let (engine, mut fake) = (Engine::default(), Fake::new(object_range));
        fake.stock(1, [v1::Asset { id: CAN, ..Default::default() }]);
        let (clock, mut random) = (engine.clock.clone(), [0.0, 0.5, 1.0, 1.0, 0.25, 0.0].into_iter().cycle());
        let driver = Driver::with(
            move || Duration::from_micros(clock.load(Ordering::Relaxed)),
            move || random.next().unwrap(),
        );
        Self {
            fake,
            driver,
            engine,
            view: View::new(point(0, 0.0), point(0, 0.0)),
            versions: BTreeMap::new(),
        }
    }

    /// The present version of the region `x` east of the player's, after `step` more.
    fn at(&mut self, layer: Layer, x: u32, step: u64) -> v1::RegionVersion {
        let version = self.versions.entry((layer, x)).or_default();
        *version += step;
        let region = Some(v1::Region { x: 32 + x, z: 32 });
        v1::RegionVersion { map_id: MAP, region, version: *version, epoch: 1, layer: layer.into() }
    }

    fn snapshot(&mut self, layer: Layer, x: u32, piece: v1::RegionSnapshot) {
        let at = Some(self.at(layer, x, 1));
        self.fake.send([Kind::RegionSnapshot(v1::RegionSnapshot { at, pieces: 1, ..piece })]);
    }

    fn change(&mut self, layer: Layer, x: u32, change: v1::RegionChange) {
        let at = Some(self.at(layer, x, 1));
        self.fake.send([Kind::RegionChange(v1::RegionChange { at, ..change })]);
    }

    fn leave(&mut self, layer: Layer, x: u32) {
        let at = self.at(layer, x, 0);
        self.fake.send([Kind::RegionLeft(at)]);
    }

    fn frame(&mut self) -> &[Call] {
        self.engine.calls.clear();
        self.driver.frame(&self.fake.session, &self.view, &mut self.engine);
        &self.engine.calls
    }

    fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.frame();
        }
    }

    fn visible(&self) -> Vec<Model> {
        self.engine.models.iter().filter(|(_, drawn)| !drawn.is_hidden).map(|(&model, _)| model).collect()
    }

    fn drawn(&mut self, model: Model) -> &mut Drawn {
        self.engine.models.get_mut(&model).unwrap()
    }
}
