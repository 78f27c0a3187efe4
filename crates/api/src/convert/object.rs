//! Level objects and buildables. A message carries no file slot and no -0.0, so it is not a stored form.

use glam::Vec3;
use worldkeep_world::{
    Uuid,
    content::{
        Appearance, Buildable, Catalogue, Culling, CullingVolume, FIRST_BUILDABLE_ID, LevelObject, MapObject,
        Material, ObjectIndex, ObjectOrigin,
    },
    ids::AssetId,
};

use super::{Invalid, known, required, vector};
use crate::v1;

/// 32 hex digits, with or without hyphens. Empty is nil.
pub fn guid(field: &str, text: &str) -> Result<Uuid, Invalid> {
    if text.is_empty() {
        return Ok(Uuid::nil());
    }
    Uuid::try_parse(text).map_err(|_| Invalid(format!("{field} must be 32 hex digits, or empty")))
}

/// Nil is empty.
pub fn guid_text(guid: Uuid) -> String {
    if guid.is_nil() { String::new() } else { guid.simple().to_string() }
}

/// The GUID and legacy id that name an object's kind.
pub fn object_asset(asset: &v1::ObjectAsset) -> Result<(Uuid, u16), Invalid> {
    let legacy_id = u16::try_from(asset.id)
        .map_err(|_| Invalid(format!("an object's asset.id must be at most 65535, not {}", asset.id)))?;
    Ok((guid("asset.guid", &asset.guid)?, legacy_id))
}

pub fn object_origin(number: i32) -> Result<ObjectOrigin, Invalid> {
    Ok(match known::<v1::ObjectOrigin>("origin", number)? {
        v1::ObjectOrigin::Unspecified => ObjectOrigin::Manual,
        v1::ObjectOrigin::Paint => ObjectOrigin::Paint,
        v1::ObjectOrigin::Automatic => ObjectOrigin::Automatic,
        v1::ObjectOrigin::Buildable => ObjectOrigin::Buildable,
        v1::ObjectOrigin::Migration => ObjectOrigin::Migration,
    })
}

pub fn material(material: &v1::Material) -> Result<Material, Invalid> {
    Ok(Material { palette: guid("material.palette", &material.palette)?, index: material.index })
}

/// Its numbers are finite, and its id is of its sort. It may be outside the world.
pub fn map_object(object: &v1::LevelObject) -> Result<MapObject, Invalid> {
    let (id, asset) = (object.id, required("asset", object.asset.as_ref())?);
    let transform = required("transform", object.transform)?;
    let position = vector("transform.position", transform.position)?;
    let rotation = vector("transform.rotation", Some(transform.rotation.unwrap_or_default()))?;
    let origin = object_origin(object.origin)?;
    if asset.buildable != (id >= FIRST_BUILDABLE_ID) {
        return Err(Invalid(format!("id {id} is wrong: only a buildable's is 2^32 or more")));
    }
    if asset.buildable {
        let buildable = Buildable { origin, ..Buildable::new(AssetId(asset.id), position, rotation) };
        return Ok(MapObject::Buildable { id, buildable });
    }
    let (guid, legacy_id) = object_asset(asset)?;
    let culling = object.culling.map(Culling::from).unwrap_or_default();
    if culling.volume.is_some_and(|volume| !volume.is_finite()) {
        return Err(Invalid::new("culling.volume must be finite"));
    }
    Ok(MapObject::Object(LevelObject {
        id: id as u32,
        guid,
        legacy_id,
        position,
        rotation,
        scale: vector("scale", object.scale.or(Some(Vec3::ONE.into())))?,
        origin,
        material: object.material.as_ref().map(material).transpose()?.unwrap_or_default(),
        culling,
        ..LevelObject::default()
    }))
}

impl v1::LevelObject {
    /// With no `appearance`.
    pub fn new(object: &MapObject, version: u64) -> Self {
        let placed = |position: Vec3, rotation: Vec3, scale: Vec3, origin: ObjectOrigin| Self {
            id: object.id(),
            version,
            transform: Some(v1::Transform {
                position: Some(position.into()),
                rotation: Some(rotation.into()),
            }),
            scale: Some(scale.into()),
            origin: v1::ObjectOrigin::from(origin).into(),
            ..Self::default()
        };
        match object {
            MapObject::Object(it) => Self {
                asset: Some(v1::ObjectAsset {
                    guid: guid_text(it.guid),
                    id: it.legacy_id.into(),
                    buildable: false,
                }),
                material: (it.material != Material::default()).then(|| it.material.into()),
                culling: (it.culling != Culling::default()).then(|| it.culling.into()),
                ..placed(it.position, it.rotation, it.scale, it.origin)
            },
            MapObject::Buildable { buildable: it, .. } => Self {
                asset: Some(v1::ObjectAsset { guid: String::new(), id: it.asset.0, buildable: true }),
                ..placed(it.position, it.rotation, Vec3::ONE, it.origin)
            },
        }
    }

    /// Works out `appearance`. A message that [`map_object`] refuses is a placeholder.
    pub fn fill_appearance(&mut self, catalogue: &Catalogue, index: &ObjectIndex) {
        let appearance = map_object(self).map(|object| index.appearance(catalogue, &object));
        self.appearance = Some(appearance.unwrap_or_default().into());
    }
}

impl From<Appearance<'_>> for v1::Appearance {
    fn from(appearance: Appearance<'_>) -> Self {
        Self {
            name: appearance.name.unwrap_or_default().to_owned(),
            missing: appearance.name.is_none(),
            material: appearance.material.map(Into::into),
            culling: appearance.culling.map(Into::into),
            skybox_quality: appearance.skybox_quality.into(),
        }
    }
}

impl From<ObjectOrigin> for v1::ObjectOrigin {
    fn from(origin: ObjectOrigin) -> Self {
        match origin {
            ObjectOrigin::Manual => Self::Unspecified,
            ObjectOrigin::Paint => Self::Paint,
            ObjectOrigin::Automatic => Self::Automatic,
            ObjectOrigin::Buildable => Self::Buildable,
            ObjectOrigin::Migration => Self::Migration,
        }
    }
}

impl From<Material> for v1::Material {
    fn from(material: Material) -> Self {
        Self { palette: guid_text(material.palette), index: material.index }
    }
}

impl From<Culling> for v1::Culling {
    fn from(culling: Culling) -> Self {
        Self { ignore_asset: culling.ignore_asset, volume: culling.volume.map(Into::into) }
    }
}

/// Its numbers are not checked.
impl From<v1::Culling> for Culling {
    fn from(culling: v1::Culling) -> Self {
        let volume = culling.volume.map(|volume| CullingVolume {
            centre: volume.centre.unwrap_or_default().into(),
            size: volume.size.unwrap_or_default().into(),
            distance: volume.distance,
        });
        Self { ignore_asset: culling.ignore_asset, volume }
    }
}

impl From<CullingVolume> for v1::CullingVolume {
    fn from(CullingVolume { centre, size, distance }: CullingVolume) -> Self {
        Self { centre: Some(centre.into()), size: Some(size.into()), distance }
    }
}
