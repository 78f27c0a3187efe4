//! `[objects]` and `[palettes]`: the kinds of level object, and the placing of one.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::Deserialize;
use toml::Spanned;
use uuid::Uuid;
use worldkeep_world::content::{Catalogue, Content, FileSlot, LevelObject, Material, ObjectKind};

use super::{
    barricades::own_boxes,
    document::Document,
    layout::{Frame, Solid, Standing},
    source::Source,
    values::{Guid, Text, UpTo, Whole},
};
use crate::Error;

/// After all that a map's files hold, and before all that editors add.
pub const PACK_SLOT: FileSlot = FileSlot { cell: None, order: FileSlot::FIRST_NEW_ORDER - 1 };

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table that describes a kind of object")]
pub struct Kind {
    id: Option<Whole<1, 65_535>>,
    guid: Option<Guid>,
    name: Option<Text>,
    #[serde(default)]
    needs_power: bool,
    palette: Option<Spanned<Guid>>,
    cull_distance: Option<UpTo<100_000>>,
    skybox: Option<Quality>,
    #[serde(default)]
    boxes: Vec<Spanned<Solid>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Quality {
    Low = 1,
    Medium,
    High,
    Ultra,
}

/// Places objects of the kinds that a pack can name.
pub struct Objects {
    /// By key, by legacy id and by GUID.
    kinds: BTreeMap<String, (Uuid, u16)>,
    /// Above every id in use.
    next_id: u64,
}

impl Objects {
    /// Adds the pack's palettes and kinds to the catalogue.
    pub fn declare(document: &Document, content: &mut Content, source: &mut Source) -> Result<Self, Error> {
        let catalogue = &mut content.catalogue;
        catalogue.palettes.extend(document.palettes.iter().map(|(guid, materials)| (guid.0, materials.0)));
        let ids = content.objects.iter().map(|object| object.id).chain(content.level_files.reserved_ids());
        let next_id = ids.map(|id| u64::from(id) + 1).fold(content.level_files.counter().into(), u64::max);
        // Reversed, so that the first of two kinds with one name wins.
        let mut kinds: BTreeMap<_, _> = catalogue.objects.iter().rev().flat_map(own_names).collect();
        for (key, kind) in &document.objects {
            let name: &str = key.get_ref();
            if !name.starts_with(char::is_alphabetic) || Uuid::try_parse(name).is_ok() {
                return Err(
                    source.error(key, format!("the key `{name}` must start with a letter, and be no GUID"))
                );
            }
            let kind = kind.read(key, catalogue, source)?;
            for (own, asset) in own_names(&kind) {
                if kinds.insert(own.clone(), asset).is_some() {
                    return Err(
                        source.error(key, format!("`{name}` is object {own}, and so is another kind"))
                    );
                }
            }
            kinds.insert(name.to_owned(), (kind.guid, kind.legacy_id));
            catalogue.objects.push(kind);
        }
        Ok(Self { kinds, next_id })
    }

    pub fn place(&mut self, standing: &Standing, frame: Frame, content: &mut Content) -> Result<(), String> {
        let name: &str = &standing.object;
        let spelt = Uuid::try_parse(name).map_or_else(|_| name.to_owned(), |guid| guid.simple().to_string());
        let &(guid, legacy_id) =
            self.kinds.get(&spelt).ok_or_else(|| format!("no object is called `{name}`"))?;
        let scale = standing.scale.map_or(Vec3::ONE, |scale| scale.0.into());
        if !scale.is_finite() {
            return Err("its scale is not a finite number".into());
        }
        let counter = u32::try_from(self.next_id + 1).map_err(|_| "the map has no object id left")?;
        content.objects.push(LevelObject {
            id: counter - 1,
            guid,
            legacy_id,
            position: frame.point(standing.at)?,
            rotation: frame.angles(standing.yaw, standing.pitch, standing.roll)?,
            scale,
            material: Material {
                palette: Uuid::nil(),
                index: standing.material.map_or(-1, |it| it.0 as i32),
            },
            slot: PACK_SLOT,
            ..LevelObject::default()
        });
        (self.next_id, content.level_files.counter_of_pack) = (counter.into(), counter);
        Ok(())
    }
}

/// The names that a kind has without a key, each with its GUID and legacy id.
fn own_names(kind: &ObjectKind) -> impl Iterator<Item = (String, (Uuid, u16))> + use<> {
    let asset @ (guid, id) = (kind.guid, kind.legacy_id);
    let names = [(!guid.is_nil()).then(|| guid.simple().to_string()), (id != 0).then(|| id.to_string())];
    names.into_iter().flatten().map(move |name| (name, asset))
}

impl Kind {
    fn read(
        &self,
        key: &Spanned<Text>,
        catalogue: &Catalogue,
        source: &mut Source,
    ) -> Result<ObjectKind, Error> {
        if self.id.is_none() && self.guid.is_none() {
            return Err(source.error(key, format!("`{key}` needs an `id` or a `guid`")));
        }
        if let Some(palette) = &self.palette
            && !catalogue.palettes.contains_key(&palette.get_ref().0)
        {
            return Err(source.error(palette, "there is no such palette: state it under `[palettes]`"));
        }
        Ok(ObjectKind {
            guid: self.guid.map(|guid| guid.0).unwrap_or_default(),
            legacy_id: self.id.map_or(0, |id| id.0 as u16),
            name: self.name.as_ref().unwrap_or(key.get_ref()).to_string(),
            needs_power: self.needs_power,
            palette: self.palette.as_ref().map(|palette| palette.get_ref().0),
            cull_distance: self.cull_distance.map(Into::into),
            skybox_quality: self.skybox.map_or(0, |quality| quality as u8),
            boxes: own_boxes(&self.boxes, source)?,
        })
    }
}
