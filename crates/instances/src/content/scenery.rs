//! What never changes in play, as level objects: floors, walls and stairs, machines, props and lights.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};
use worldkeep_levelgen::level::{Bounds, Level, Thing, ThingKind, WallKind};
use worldkeep_world::{
    Quat, Uuid, Vec3,
    content::{Content, LevelObject, Material, ObjectKind, ObjectOrigin},
    space::OrientedBox,
};

use super::{base_of, metres, size_of, turned};

const STEPS: u8 = 8;

struct Scenery<'a> {
    content: &'a mut Content,
    kinds: BTreeSet<Uuid>,
}

pub(super) fn add(level: &Level, content: &mut Content) {
    let mut scenery = Scenery { content, kinds: BTreeSet::new() };
    let cube = [block(Vec3::Y / 2.0, Vec3::ONE)];
    for floor in &level.floors {
        scenery.add_solid("Floor", &cube, floor.bounds, 0);
    }
    for wall in &level.walls {
        let name = match wall.kind {
            WallKind::Wall => "Wall",
            WallKind::Cap => "Cap",
            WallKind::Obstacle => "Obstacle",
        };
        scenery.add_solid(name, &cube, wall.bounds, 0);
    }
    let steps = Vec::from_iter((0..STEPS).map(step));
    for stairs in &level.stairs {
        scenery.add_solid("Stairs", &steps, stairs.bounds, stairs.facing.yaw());
    }
    for (thing, name) in level.things.iter().filter_map(|thing| Some((thing, kind_name(thing)?))) {
        let material = Material { index: thing.look.into(), ..Material::default() };
        let (position, rotation) = (metres(thing.position), turned(thing.yaw));
        scenery.add(name, &[], LevelObject { position, rotation, material, ..LevelObject::default() });
    }
}

impl Scenery<'_> {
    /// `boxes` lie within a metre cube that stands on the origin, and are scaled to fill `bounds`.
    fn add_solid(&mut self, name: &str, boxes: &[OrientedBox], bounds: Bounds, yaw: i32) {
        let (position, rotation, scale) = (base_of(bounds), turned(yaw), size_of(bounds, yaw));
        self.add(name, boxes, LevelObject { position, rotation, scale, ..LevelObject::default() });
    }

    /// A kind's GUID follows from its name, so a client can know it beforehand.
    fn add(&mut self, name: &str, boxes: &[OrientedBox], object: LevelObject) {
        let sort = if boxes.is_empty() { "thing" } else { "solid" };
        let digest = Sha256::digest(format!("worldkeep level {sort} {name}"));
        let guid = Uuid::from_bytes(std::array::from_fn(|index| digest[index]));
        if self.kinds.insert(guid) {
            let kind = ObjectKind { guid, name: name.into(), boxes: boxes.to_vec(), ..ObjectKind::default() };
            self.content.catalogue.objects.push(kind);
        }
        let id = self.content.objects.len() as u32 + 1;
        self.content.objects.push(LevelObject { id, guid, origin: ObjectOrigin::Automatic, ..object });
    }
}

/// `None` for what is not an object.
fn kind_name(thing: &Thing) -> Option<&str> {
    Some(match thing.kind {
        ThingKind::Terminal { .. } => "Terminal",
        ThingKind::Generator => "Generator",
        ThingKind::GeneratorCluster => "Generator cluster",
        ThingKind::Controller => "Controller",
        ThingKind::Station => "Station",
        ThingKind::SmallItemSpawn => "Small item spawn",
        ThingKind::BigItemSpawn => "Big item spawn",
        ThingKind::Prop => thing.model.as_deref().unwrap_or("Prop"),
        ThingKind::Light => thing.model.as_deref().unwrap_or("Light"),
        ThingKind::PlayerStart | ThingKind::Container { .. } => return None,
    })
}

/// Stairs rise towards +z.
fn step(index: u8) -> OrientedBox {
    let (depth, height) = (1.0 / f32::from(STEPS), f32::from(index + 1) / f32::from(STEPS));
    block(Vec3::new(0.0, height / 2.0, height - depth / 2.0 - 0.5), Vec3::new(1.0, height, depth))
}

pub(super) fn block(centre: Vec3, size: Vec3) -> OrientedBox {
    OrientedBox { centre, size, rotation: Quat::IDENTITY }
}
