//! Edits of level objects, and what comes of them. The rules judge the numbers, so that each refusal is typed.

use worldkeep_world::{
    editing::{Asset, Edit, Expected, Fault, MAX_EDITS_PER_STEP, Properties, Refusal, Row},
    ids::AssetId,
};

use super::{Invalid, material, object_asset, object_origin, required, target};
use crate::{
    internal,
    v1::{self, EditFault, edit::Kind},
};

pub fn read_edits(edits: &[v1::Edit]) -> Result<Vec<Edit>, Invalid> {
    if !(1..=MAX_EDITS_PER_STEP).contains(&edits.len()) {
        return Err(Invalid(format!(
            "a step must have 1 to {MAX_EDITS_PER_STEP} edits, not {}",
            edits.len()
        )));
    }
    let read =
        |(index, edit)| read_edit(edit).map_err(|invalid| Invalid(format!("edits[{index}]: {invalid}")));
    edits.iter().enumerate().map(read).collect()
}

pub fn read_asset(asset: &v1::ObjectAsset) -> Result<Asset, Invalid> {
    if asset.buildable {
        return Ok(Asset::Buildable(AssetId(asset.id)));
    }
    object_asset(asset).map(|(guid, legacy_id)| Asset::Object { guid, legacy_id })
}

fn read_edit(edit: &v1::Edit) -> Result<Edit, Invalid> {
    let expected = |id, version| Expected { id, version: (version != 0).then_some(version) };
    Ok(match required("kind", edit.kind.as_ref())? {
        Kind::Add(add) => {
            let transform = required("transform", add.transform)?;
            Edit::Add {
                asset: read_asset(required("asset", add.asset.as_ref())?)?,
                position: required("transform.position", transform.position)?.into(),
                origin: object_origin(add.origin)?,
                properties: properties(transform.rotation, add.scale, add.material.as_ref(), add.culling)?,
            }
        }
        Kind::Remove(remove) => Edit::Remove(expected(remove.id, remove.version)),
        Kind::Change(change) => Edit::Change {
            object: expected(change.id, change.version),
            position: change.position.map(Into::into),
            properties: properties(change.rotation, change.scale, change.material.as_ref(), change.culling)?,
        },
        Kind::Convert(convert) => Edit::Convert(target(convert.target)?),
    })
}

fn properties(
    rotation: Option<v1::Vector>,
    scale: Option<v1::Vector>,
    palette: Option<&v1::Material>,
    culling: Option<v1::Culling>,
) -> Result<Properties, Invalid> {
    Ok(Properties {
        rotation: rotation.map(Into::into),
        scale: scale.map(Into::into),
        material: palette.map(material).transpose()?,
        culling: culling.map(Into::into),
    })
}

impl From<Refusal> for v1::EditRefusal {
    fn from(refusal: Refusal) -> Self {
        let message = refusal.to_string();
        let (fault, editor) = match refusal.fault {
            Fault::StaleVersion { editor, .. } => (EditFault::StaleVersion, Some(editor)),
            Fault::ChangedByAnother { editor, .. } => (EditFault::ChangedByAnother, Some(editor)),
            Fault::NotFinite(_) => (EditFault::NotFinite, None),
            Fault::OutsideWorld(_) | Fault::OutsideInstance(_) => (EditFault::OutsideWorld, None),
            Fault::UnknownObject(_) | Fault::UnknownStructure { .. } => (EditFault::UnknownId, None),
            Fault::NoStep(_) => (EditFault::NoStep, None),
            Fault::NoAsset | Fault::NotBuildable(_) => (EditFault::UnknownAsset, None),
            Fault::BadProperty(_) => (EditFault::BadProperty, None),
            Fault::NotAStructure(_) | Fault::AlreadyConverted(_) => (EditFault::NotConvertible, None),
            Fault::TooManyObjects | Fault::NoIdLeft => (EditFault::Full, None),
        };
        Self {
            fault: fault.into(),
            edit: refusal.edit.unwrap_or(0) as u32,
            id: refusal.id.unwrap_or(0),
            editor: editor.unwrap_or_default(),
            message,
        }
    }
}

impl internal::ObjectRow {
    /// `None` for what no follower has: a removed object, or one that was imported outside the world.
    pub fn of(row: &Row) -> Option<Self> {
        let entry = row.entry.as_ref()?;
        let region = entry.object.region()?;
        let conversion = entry.conversion.as_ref().map(|conversion| internal::Conversion {
            entity: conversion.entity,
            ownership: Some(v1::Ownership { owner: conversion.owner.clone(), group: conversion.group }),
            adopt_only: row.birth.adopt_only,
        });
        Some(Self {
            object: Some(v1::LevelObject::new(&entry.object, row.version)),
            region: region.index(),
            born_revision: row.birth.revision,
            born_region: row.birth.region.unwrap_or(region).index(),
            conversion,
            dormant: entry.dormant,
        })
    }
}
