//! `Buildables.dat`, whose layout is the same in every version.

use std::{collections::BTreeSet, path::Path};

use glam::Vec3;
use worldkeep_world::{
    content::{Buildable, ItemKind, LevelFile, MapObject},
    packed::legacy_id,
};

use super::{Entry, Writer};
use crate::{
    cursor::Cursor,
    import::some_of,
    map::{BUILDABLES, BuildableRecord, NEWEST_VERSION},
};

const BLANK: BuildableRecord = BuildableRecord { position: Vec3::ZERO, rotation: Vec3::ZERO, item_id: 0 };

impl Writer<'_> {
    /// `None` if the map lacked the file, and still needs none.
    pub(super) fn buildables_file(&mut self) -> Option<Vec<u8>> {
        let level = self.level;
        let file = level.files.buildables.as_ref();
        let mut entries = file.map(|file| self.kept_buildables(file)).unwrap_or_default();
        let mut of_a_pack = BTreeSet::new();
        for object in level.objects {
            if let MapObject::Buildable { id, buildable } = object {
                entries.extend(self.buildable_entry(*id, buildable));
                let is_own = |kind: &ItemKind| kind.legacy_id == 0 && buildable.asset.0 <= u16::MAX.into();
                of_a_pack.extend(
                    level
                        .catalogue
                        .items
                        .get(&buildable.asset)
                        .is_some_and(is_own)
                        .then_some(buildable.asset),
                );
            }
        }
        if !of_a_pack.is_empty() {
            let items = some_of(of_a_pack.iter());
            self.export
                .warnings
                .push(format!("the game has other items under these numbers of the pack's: {items}"));
        }
        if file.is_none() && entries.iter().all(|entry| entry.id.is_none()) {
            return None;
        }
        let imported = file.filter(|_| !self.options.newest_version).map(|file| file.version);
        let mut out = vec![imported.unwrap_or(NEWEST_VERSION)];
        self.export.buildables = self.put_grid(&mut out, "buildable", entries, BuildableRecord::write);
        Some(out)
    }

    fn kept_buildables(&mut self, file: &LevelFile) -> Vec<Entry<BuildableRecord>> {
        let mut entries = Vec::new();
        for kept in &file.kept {
            let record = Cursor::read_all(Path::new(BUILDABLES), &kept.bytes, BuildableRecord::read);
            match (record, kept.slot.cell_at(Vec3::NAN)) {
                (Ok(record), Some(cell)) => entries.push(Entry { slot: kept.slot, cell, id: None, record }),
                _ => self.unfit.push(format!("record {} of {BUILDABLES} (it is damaged)", kept.slot.order)),
            }
        }
        entries
    }

    fn buildable_entry(&mut self, id: u64, buildable: &Buildable) -> Option<Entry<BuildableRecord>> {
        let Buildable { asset, position, rotation, slot, .. } = *buildable;
        let cell = self.cell_of(format_args!("buildable {id}"), slot, position)?;
        let catalogue = self.level.catalogue;
        if self.options.drop_missing && catalogue.barricade(asset).is_none() {
            self.export
                .warnings
                .push(format!("dropped buildable {id} in region {cell}: item {asset} is missing"));
            return Some(Entry { slot, cell, id: None, record: BLANK });
        }
        let Some(item_id) = legacy_id(asset, catalogue).filter(|&id| id != 0) else {
            self.unfit
                .push(format!("buildable {id} in region {cell} (its item, {asset}, is not 1 to 65535)"));
            return None;
        };
        Some(Entry { slot, cell, id: Some(id), record: BuildableRecord { position, rotation, item_id } })
    }
}
