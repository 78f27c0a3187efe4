//! What a map's author placed: spawns, names, safezones, objects and buildables.

use std::collections::BTreeSet;

use glam::{EulerRot, Vec3};
use worldkeep_world::{
    content::{Buildable, LevelObject, NamedPlace, PlayerSpawn},
    ids::AssetId,
    space::Volume,
};

use super::{Import, NOT_FINITE, placement_fault, some_of};
use crate::map::{BUILDABLES, HIERARCHY, NODES, NodeKind, OBJECTS, PLAYERS, Placed};

impl Import<'_> {
    pub(super) fn player_spawns(&mut self) {
        for (index, spawn) in self.map.player_records().iter().enumerate() {
            let (position, yaw) = (spawn.position, f32::from(spawn.yaw % 360));
            if self.admit(PLAYERS, placement_fault(position, &[]), || {
                format!("spawn {index} at {position}, yaw {yaw}")
            }) {
                self.content.player_spawns.push(PlayerSpawn { position, yaw });
            }
        }
    }

    /// An editor that keeps names in the hierarchy has copied those of the nodes there.
    pub(super) fn places(&mut self) {
        let (mut file, mut places) = (HIERARCHY, self.map.hierarchy.places.clone());
        if places.is_empty() {
            file = NODES;
            places.extend(self.map.node_records().iter().filter_map(|node| match &node.kind {
                NodeKind::Place(name) => Some(NamedPlace { name: name.clone(), position: node.position }),
                _ => None,
            }));
        }
        for NamedPlace { name, position } in places {
            let name = name.trim().to_owned();
            if !name.is_empty()
                && self
                    .admit(file, placement_fault(position, &[]), || format!("place `{name}` at {position}"))
            {
                self.content.places.push(NamedPlace { name, position });
            }
        }
    }

    pub(super) fn safezones(&mut self) {
        for (index, (file, volume)) in self.map.safezones().enumerate() {
            let is_finite = match volume {
                Volume::Sphere(sphere) => sphere.centre.is_finite() && sphere.radius.is_finite(),
                Volume::Box(shape) => {
                    shape.centre.is_finite() && shape.size.is_finite() && shape.rotation.is_finite()
                }
            };
            if self
                .admit(file, (!is_finite).then_some(NOT_FINITE), || format!("safezone {index}, {volume:?}"))
            {
                self.content.safezones.push(volume);
            }
        }
    }

    pub(super) fn objects(&mut self) {
        for (number, Placed { record, .. }) in (1..).zip(self.map.object_records()) {
            if !record.is_blank() {
                let object = LevelObject {
                    id: record.instance_id.unwrap_or(number),
                    guid: record.guid.unwrap_or_default(),
                    legacy_id: record.legacy_id,
                    position: record.position,
                    rotation: record.rotation,
                    scale: record.scale.unwrap_or(Vec3::ONE),
                    ..LevelObject::default()
                };
                self.add_object(OBJECTS, object);
            }
        }
        let from_objects_file = self.content.objects.len();
        for object in &self.map.hierarchy.objects {
            let (y, x, z) = object.rotation.to_euler(EulerRot::YXZ);
            let (guid, position, scale) = (object.guid, object.position, object.scale);
            let rotation = Vec3::new(x, y, z).map(f32::to_degrees);
            self.add_object(
                HIERARCHY,
                LevelObject { guid, position, rotation, scale, ..LevelObject::default() },
            );
        }
        self.make_object_ids_unique(from_objects_file);
        self.list_unknown_objects();
    }

    fn add_object(&mut self, file: &str, object: LevelObject) {
        let LevelObject { id, guid, legacy_id, position, rotation, scale, .. } = object;
        let record = || {
            format!(
                "object {id} at {position}, rotation {rotation}, scale {scale}, asset {legacy_id} {}",
                guid.simple()
            )
        };
        if self.admit(file, placement_fault(position, &[rotation, scale]), record) {
            self.content.objects.push(object);
        }
    }

    /// Gives new ids to repeats among the first `numbered` objects, and to all after them.
    fn make_object_ids_unique(&mut self, numbered: usize) {
        let objects = &mut self.content.objects;
        let taken: BTreeSet<u32> = objects.iter().map(|object| object.id).collect();
        let counter = self.map.objects.as_ref().and_then(|file| file.next_instance_id);
        let highest = taken.last().copied().max(counter).unwrap_or(0);
        let mut fresh = (highest..=u32::MAX).skip(1).chain(1..highest).filter(|id| !taken.contains(id));
        let (mut seen, mut repeated) = (BTreeSet::new(), BTreeSet::new());
        for (index, object) in objects.iter_mut().enumerate() {
            if index < numbered && seen.insert(object.id) {
                continue;
            }
            repeated.extend((index < numbered).then_some(object.id));
            object.id = fresh
                .next()
                .expect("a file within the size limit holds far fewer objects than there are ids");
        }
        if !repeated.is_empty() {
            self.warn(
                OBJECTS,
                format!(
                    "repeated instance ids, whose later objects get new ones: {}",
                    some_of(repeated.iter())
                ),
            );
        }
    }

    fn list_unknown_objects(&mut self) {
        let kinds = &self.content.catalogue.objects;
        let guids: BTreeSet<_> = kinds.iter().map(|kind| kind.guid).filter(|guid| !guid.is_nil()).collect();
        let ids: BTreeSet<_> = kinds.iter().map(|kind| kind.legacy_id).filter(|&id| id != 0).collect();
        let named: BTreeSet<_> =
            self.content.objects.iter().map(|object| (object.guid, object.legacy_id)).collect();
        for (guid, id) in named.into_iter().filter(|(guid, id)| !guids.contains(guid) && !ids.contains(id)) {
            self.unknown.objects.insert(if guid.is_nil() {
                id.to_string()
            } else {
                guid.simple().to_string()
            });
        }
    }

    pub(super) fn buildables(&mut self) {
        for (index, Placed { record, .. }) in self.map.buildable_records().iter().enumerate() {
            let (asset, position, rotation) =
                (AssetId(record.item_id.into()), record.position, record.rotation);
            let describe = || format!("buildable {index} at {position}, rotation {rotation}, item {asset}");
            if !record.is_blank() && self.admit(BUILDABLES, placement_fault(position, &[rotation]), describe)
            {
                if self.content.catalogue.items.get(&asset).is_none_or(|kind| kind.barricade.is_none()) {
                    self.unknown.buildables.insert(asset.to_string());
                }
                self.content.buildables.push(Buildable::new(asset, position, rotation));
            }
        }
    }
}
