//! `Objects.dat`, in the imported version if that holds everything.

use std::path::Path;

use glam::Vec3;
use uuid::Uuid;
use worldkeep_world::content::{LevelFile, LevelObject, MapObject, Material, ObjectIndex, ObjectOrigin};

use super::{Entry, Writer};
use crate::{
    cursor::Cursor,
    map::{FIRST_VERSION_WITH_IDS, NEWEST_VERSION, OBJECTS, ObjectRecord},
};

impl Writer<'_> {
    /// `None` if the map lacked the file, and still needs none.
    pub(super) fn objects_file(&mut self) -> Option<Vec<u8>> {
        let level = self.level;
        let (index, file) = (ObjectIndex::new(level.catalogue), level.files.objects.as_ref());
        let mut entries = file.map(|file| self.kept_objects(file)).unwrap_or_default();
        let imported = file.map_or(NEWEST_VERSION, |file| file.version.min(NEWEST_VERSION));
        let mut version = if self.options.newest_version { NEWEST_VERSION } else { imported };
        for object in level.objects {
            let MapObject::Object(object) = object else { continue };
            let Some(entry) = self.object_entry(object, &index) else { continue };
            if entry.id.is_some() && !self.holds(version, object, &index) {
                version = NEWEST_VERSION;
                self.export.warnings.push(format!(
                    "{OBJECTS} has version {version}, since version {imported} cannot hold object {}",
                    object.id
                ));
            }
            entries.push(entry);
        }
        if file.is_none() && entries.iter().all(|entry| entry.id.is_none()) {
            return None;
        }
        let mut out = vec![version];
        match (version, file) {
            (0, Some(file)) => return Some([&out[..], &file.unread[..]].concat()),
            (2, Some(file)) => out.extend(file.owner.to_le_bytes()),
            (FIRST_VERSION_WITH_IDS.., _) => {
                out.extend(level.counter.unwrap_or(level.files.counter()).to_le_bytes());
            }
            _ => {}
        }
        if version < FIRST_VERSION_WITH_IDS {
            self.warn_of_lost_ids(version, &mut entries);
        }
        self.export.objects = self.put_grid(&mut out, "object", entries, |it, out| it.write(out, version));
        Some(out)
    }

    fn kept_objects(&mut self, file: &LevelFile) -> Vec<Entry<ObjectRecord>> {
        let mut entries = Vec::new();
        for kept in &file.kept {
            let read = |cursor: &mut Cursor<'_>| ObjectRecord::read(cursor, file.version);
            match (Cursor::read_all(Path::new(OBJECTS), &kept.bytes, read), kept.slot.cell_at(Vec3::NAN)) {
                (Ok(mut record), Some(cell)) => {
                    record.instance_id = record.instance_id.or(kept.id);
                    entries.push(Entry { slot: kept.slot, cell, id: None, record });
                }
                _ => self.unfit.push(format!("record {} of {OBJECTS} (it is damaged)", kept.slot.order)),
            }
        }
        entries
    }

    fn object_entry(&mut self, object: &LevelObject, index: &ObjectIndex) -> Option<Entry<ObjectRecord>> {
        let LevelObject { id, guid, legacy_id, slot, .. } = *object;
        if object.as_read.from_hierarchy {
            return None;
        }
        let cell = self.cell_of(format_args!("object {id}"), slot, object.position)?;
        if self.options.drop_missing && index.kind_of(self.level.catalogue, object).is_none() {
            let asset = if guid.is_nil() { legacy_id.to_string() } else { guid.simple().to_string() };
            self.export
                .warnings
                .push(format!("dropped object {id} in region {cell}: asset {asset} is missing"));
            return Some(Entry { slot, cell, id: None, record: record_of(&LevelObject::default()) });
        }
        let record = record_of(object);
        if record.is_blank() {
            self.unfit.push(format!("object {id} in region {cell} (it names no asset)"));
            return None;
        }
        if object.culling.volume.is_some() {
            self.unfit.push(format!("the culling volume of object {id} in region {cell}"));
        }
        Some(Entry { slot, cell, id: Some(id.into()), record })
    }

    /// Whether `version` has a place for each field that is not at its default. The id does not count, or no
    /// object of an old map could cross a border without a new version.
    fn holds(&self, version: u8, object: &LevelObject, index: &ObjectIndex) -> bool {
        let by_legacy_id = || index.find(self.level.catalogue, Uuid::nil(), object.legacy_id);
        version >= 1
            && (version >= 4 || object.scale == Vec3::ONE)
            && (version >= 7 || origin_byte(object) == 0)
            && (version >= 8
                || object.guid.is_nil()
                || by_legacy_id().is_some_and(|it| it.guid == object.guid))
            && (version >= 11 || object.material == Material::default())
            && (version >= 12 || !object.culling.ignore_asset)
    }

    /// Without ids in the file, an object's is its place in it.
    fn warn_of_lost_ids(&mut self, version: u8, entries: &mut [Entry<ObjectRecord>]) {
        entries.sort_by_key(Entry::place);
        if entries.iter().zip(1..).any(|(entry, place)| entry.id.is_some_and(|id| id != place)) {
            self.export.warnings.push(format!(
                "version {version} of {OBJECTS} stores no ids, so an import of it numbers the objects afresh; \
                 --newest-version keeps them"
            ));
        }
    }
}

fn record_of(object: &LevelObject) -> ObjectRecord {
    let culling_allowed =
        if object.culling.ignore_asset { 0 } else { object.as_read.odd_culling.unwrap_or(1) };
    ObjectRecord {
        position: object.position,
        rotation: object.rotation,
        scale: Some(object.scale),
        legacy_id: object.legacy_id,
        name: Some(object.as_read.name.clone()),
        guid: Some(object.guid),
        origin: Some(origin_byte(object)),
        instance_id: Some(object.as_read.repeated_id.unwrap_or(object.id)),
        palette: Some(object.material.palette),
        material_index: Some(object.material.index),
        culling_allowed: Some(culling_allowed),
    }
}

/// The file has three origins for our five (OBJ-3).
fn origin_byte(object: &LevelObject) -> u8 {
    object.as_read.odd_origin.unwrap_or(match object.origin {
        ObjectOrigin::Manual | ObjectOrigin::Buildable => 0,
        ObjectOrigin::Automatic | ObjectOrigin::Migration => 1,
        ObjectOrigin::Paint => 2,
    })
}
