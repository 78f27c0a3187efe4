//! The objects of `Level.hierarchy` stay in that file, which is never written. So none may differ.

use std::collections::BTreeMap;

use worldkeep_world::{
    content::{LevelObject, MapObject},
    space::RegionId,
};

use super::Writer;
use crate::map::HIERARCHY;

impl Writer<'_> {
    pub(super) fn check_hierarchy(&mut self) {
        let level = self.level;
        let present = level.objects.iter().filter_map(|object| match object {
            MapObject::Object(object) if object.as_read.from_hierarchy => Some((object.id, object)),
            _ => None,
        });
        let present: BTreeMap<_, _> = present.collect();
        for imported in &level.files.hierarchy {
            let (edit, position) = match present.get(&imported.id) {
                None => ("removal of", imported.position),
                Some(&now) if (LevelObject { slot: imported.slot, ..now.clone() }) == *imported => continue,
                Some(now) => ("change to", now.position),
            };
            let region =
                RegionId::containing(position).map_or(String::new(), |it| format!(" in region {it}"));
            self.unfit.push(format!("the {edit} object {}{region} (it is kept in {HIERARCHY})", imported.id));
        }
    }
}
