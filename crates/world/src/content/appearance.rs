//! An object's kind, and how it is drawn.

use std::collections::BTreeMap;

use uuid::Uuid;

use super::{Catalogue, CullingVolume, LevelObject, MapObject, Material, ObjectKind};

/// Finds the kinds of one catalogue, which each call must be given again.
#[derive(Clone, Debug, Default)]
pub struct ObjectIndex {
    by_guid: BTreeMap<Uuid, usize>,
    by_legacy_id: BTreeMap<u16, usize>,
}

/// What a client needs to draw an object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Appearance<'a> {
    /// The name of its asset, or `None` for a placeholder (OBJ-14).
    pub name: Option<&'a str>,
    /// A known palette and an index within it, unless the asset's own materials stay.
    pub material: Option<Material>,
    /// `None` if it is always drawn.
    pub culling: Option<CullingVolume>,
    pub skybox_quality: u8,
}

impl ObjectIndex {
    pub fn new(catalogue: &Catalogue) -> Self {
        // Reversed, so that the first of two kinds with one name wins.
        let kinds = || catalogue.objects.iter().zip(0..catalogue.objects.len()).rev();
        let guids = kinds().map(|(kind, at)| (kind.guid, at));
        let legacy_ids = kinds().map(|(kind, at)| (kind.legacy_id, at));
        Self {
            by_guid: guids.filter(|(guid, _)| !guid.is_nil()).collect(),
            by_legacy_id: legacy_ids.filter(|&(id, _)| id != 0).collect(),
        }
    }

    /// The kind with this GUID, else the one with this legacy id.
    pub fn find<'a>(&self, catalogue: &'a Catalogue, guid: Uuid, legacy_id: u16) -> Option<&'a ObjectKind> {
        catalogue.objects.get(*self.by_guid.get(&guid).or_else(|| self.by_legacy_id.get(&legacy_id))?)
    }

    pub fn kind_of<'a>(&self, catalogue: &'a Catalogue, object: &LevelObject) -> Option<&'a ObjectKind> {
        self.find(catalogue, object.guid, object.legacy_id)
    }

    pub fn appearance<'a>(&self, catalogue: &'a Catalogue, object: &MapObject) -> Appearance<'a> {
        match object {
            MapObject::Object(object) => self.appearance_of(catalogue, object),
            MapObject::Buildable { buildable, .. } => {
                let item = catalogue.items.get(&buildable.asset).filter(|item| item.barricade.is_some());
                Appearance { name: item.map(|item| item.name.as_str()), ..Appearance::default() }
            }
        }
    }

    pub fn appearance_of<'a>(&self, catalogue: &'a Catalogue, object: &LevelObject) -> Appearance<'a> {
        let kind = self.kind_of(catalogue, object);
        let distance = kind.and_then(|kind| kind.cull_distance).filter(|_| !object.culling.ignore_asset);
        let of_asset = distance.map(|distance| CullingVolume { distance, ..CullingVolume::default() });
        Appearance {
            name: kind.map(|kind| kind.name.as_str()),
            material: material(catalogue, object, kind),
            culling: object.culling.volume.or(of_asset),
            skybox_quality: kind.map_or(0, |kind| kind.skybox_quality),
        }
    }
}

/// OBJ-12: the object's palette, else its asset's. An index is clamped, and -1 picks by the object's id.
fn material(catalogue: &Catalogue, object: &LevelObject, kind: Option<&ObjectKind>) -> Option<Material> {
    let Material { palette, index } = object.material;
    let palette = if palette.is_nil() { kind?.palette? } else { palette };
    let length = i32::try_from(*catalogue.palettes.get(&palette)?).ok().filter(|&length| length > 0)?;
    let index = if index == -1 {
        // Multiplying by the golden ratio spreads neighbouring ids over the palette.
        ((i64::from(object.id.wrapping_mul(0x9e37_79b9)) * i64::from(length)) >> 32) as i32
    } else {
        index.clamp(0, length - 1)
    };
    Some(Material { palette, index })
}
