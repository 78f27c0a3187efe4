//! Objects and buildables, with all that an export needs to write their files again.

use std::collections::BTreeSet;

use glam::{EulerRot, Vec3};
use worldkeep_world::{
    content::{
        AsRead, Buildable, Culling, FileSlot, KeptRecord, LevelFile, LevelObject, Material, ObjectIndex,
        ObjectOrigin,
    },
    ids::AssetId,
    space::RegionId,
};

use super::{Import, placement_fault, some_of};
use crate::map::{BUILDABLES, HIERARCHY, OBJECTS, ObjectRecord, ObjectsFile, Placed};

impl Import<'_> {
    pub(super) fn objects(&mut self) {
        let map = self.map;
        self.content.level_files.objects = map.objects.as_ref().map(|file| self.objects_file(file));
        for object in &map.hierarchy.objects {
            let (y, x, z) = object.rotation.to_euler(EulerRot::YXZ);
            let object = LevelObject {
                guid: object.guid,
                position: object.position,
                rotation: Vec3::new(x, y, z).map(f32::to_degrees),
                scale: object.scale,
                as_read: AsRead { from_hierarchy: true, ..AsRead::default() },
                ..LevelObject::default()
            };
            self.add_object(HIERARCHY, object);
        }
        self.make_object_ids_unique();
        let from_hierarchy = self.content.objects.iter().filter(|object| object.as_read.from_hierarchy);
        self.content.level_files.hierarchy = from_hierarchy.cloned().collect();
        self.list_unknown_objects();
    }

    fn objects_file(&mut self, file: &ObjectsFile) -> LevelFile {
        let mut kept = Vec::new();
        for (index, Placed { cell, record }) in (0..).zip(&file.records) {
            let (id, slot) = (record.instance_id.unwrap_or(index + 1), slot(*cell, index));
            if record.is_blank() || !self.add_object(OBJECTS, object_of(record, id, slot)) {
                let mut bytes = Vec::new();
                record.write(&mut bytes, file.version);
                kept.push(KeptRecord { slot, id: (!record.is_blank()).then_some(id), bytes });
            }
        }
        LevelFile {
            version: file.version,
            owner: file.owner.unwrap_or_default(),
            counter: file.next_instance_id.unwrap_or(file.records.len() as u32 + 1),
            kept,
            unread: file.unread.clone(),
        }
    }

    /// Whether the object is sound. If it has a fault, it is set aside.
    fn add_object(&mut self, file: &str, object: LevelObject) -> bool {
        let LevelObject { id, guid, legacy_id, position, rotation, scale, .. } = object;
        let record = || {
            format!(
                "object {id} at {position}, rotation {rotation}, scale {scale}, asset {legacy_id} {}",
                guid.simple()
            )
        };
        let is_sound = self.admit(file, placement_fault(position, &[rotation, scale]), record);
        self.content.objects.extend(is_sound.then_some(object));
        is_sound
    }

    /// Gives new ids to repeats, and to the objects of the hierarchy.
    fn make_object_ids_unique(&mut self) {
        let objects = &mut self.content.objects;
        let taken: BTreeSet<u32> =
            objects.iter().map(|object| object.id).chain(self.content.level_files.reserved_ids()).collect();
        let counter = self.map.objects.as_ref().and_then(|file| file.next_instance_id);
        let highest = taken.last().copied().max(counter).unwrap_or(0);
        let mut fresh = (highest..=u32::MAX).skip(1).chain(1..highest).filter(|id| !taken.contains(id));
        let (mut seen, mut repeated) = (BTreeSet::new(), BTreeSet::new());
        for object in objects {
            if !object.as_read.from_hierarchy {
                if seen.insert(object.id) {
                    continue;
                }
                repeated.insert(object.id);
                object.as_read.repeated_id = Some(object.id);
            }
            object.id = fresh
                .next()
                .expect("a file within the size limit holds far fewer objects than there are ids");
        }
        if !repeated.is_empty() {
            let ids = some_of(repeated.iter());
            self.warn(OBJECTS, format!("repeated instance ids, whose later objects get new ones: {ids}"));
        }
    }

    fn list_unknown_objects(&mut self) {
        let catalogue = &self.content.catalogue;
        let index = ObjectIndex::new(catalogue);
        let named: BTreeSet<_> =
            self.content.objects.iter().map(|object| (object.guid, object.legacy_id)).collect();
        let unknown = named.into_iter().filter(|&(guid, id)| index.find(catalogue, guid, id).is_none());
        self.unknown.objects.extend(
            unknown.map(|(guid, id)| if guid.is_nil() { id.to_string() } else { guid.simple().to_string() }),
        );
    }

    pub(super) fn buildables(&mut self) {
        let map = self.map;
        let Some(file) = &map.buildables else { return };
        let mut kept = Vec::new();
        for (index, Placed { cell, record }) in (0..).zip(&file.records) {
            let (asset, position, rotation) =
                (AssetId(record.item_id.into()), record.position, record.rotation);
            let slot = slot(*cell, index);
            let describe = || format!("buildable {index} at {position}, rotation {rotation}, item {asset}");
            if !record.is_blank() && self.admit(BUILDABLES, placement_fault(position, &[rotation]), describe)
            {
                if self.content.catalogue.barricade(asset).is_none() {
                    self.unknown.buildables.insert(asset.to_string());
                }
                self.content.buildables.push(Buildable { slot, ..Buildable::new(asset, position, rotation) });
            } else {
                let mut bytes = Vec::new();
                record.write(&mut bytes);
                kept.push(KeptRecord { slot, id: None, bytes });
            }
        }
        self.content.level_files.buildables =
            Some(LevelFile { version: file.version, kept, ..LevelFile::default() });
    }
}

fn slot(cell: RegionId, index: u32) -> FileSlot {
    FileSlot { cell: Some(cell.index() as u16), order: index.into() }
}

fn object_of(record: &ObjectRecord, id: u32, slot: FileSlot) -> LevelObject {
    let no_override = Material::default();
    LevelObject {
        id,
        guid: record.guid.unwrap_or_default(),
        legacy_id: record.legacy_id,
        position: record.position,
        rotation: record.rotation,
        scale: record.scale.unwrap_or(Vec3::ONE),
        origin: match record.origin {
            Some(1) => ObjectOrigin::Automatic,
            Some(2) => ObjectOrigin::Paint,
            _ => ObjectOrigin::Manual,
        },
        material: Material {
            palette: record.palette.unwrap_or(no_override.palette),
            index: record.material_index.unwrap_or(no_override.index),
        },
        culling: Culling { ignore_asset: record.culling_allowed == Some(0), volume: None },
        slot,
        as_read: AsRead {
            name: record.name.clone().unwrap_or_default(),
            odd_origin: record.origin.filter(|&byte| byte > 2),
            odd_culling: record.culling_allowed.filter(|&byte| byte > 1),
            ..AsRead::default()
        },
    }
}
