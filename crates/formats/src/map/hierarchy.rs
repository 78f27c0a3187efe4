//! `Level.hierarchy`: volumes, terrain tiles, and what newer editors keep there.

use std::{collections::BTreeSet, path::Path};

use glam::{Quat, Vec3, Vec4};
use uuid::Uuid;
use worldkeep_world::{
    content::NamedPlace,
    space::{OrientedBox, Sphere, Volume},
};

use super::HIERARCHY;
use crate::{
    Error, Place, Warning,
    files::{self, MIB},
    text::{Dict, quoted},
};

const MAX_BYTES: u64 = 128 * MIB;

/// A number that cannot be read is NaN here, so that the import sets its record aside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hierarchy {
    pub safezones: Vec<Volume>,
    pub culling_volumes: usize,
    /// The first cartography volume: what the map's pictures show.
    pub cartography: Option<OrientedBox>,
    pub places: Vec<NamedPlace>,
    pub objects: Vec<HierarchyObject>,
    /// The tiles of the first landscape, as (x, z).
    pub tiles: BTreeSet<(i32, i32)>,
}

/// A level object from the retired devkit editor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HierarchyObject {
    pub guid: Uuid,
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Hierarchy {
    pub(super) fn read(dir: &Path, warnings: &mut Vec<Warning>) -> Result<Self, Error> {
        let Some(file) = files::find(dir, HIERARCHY)? else { return Ok(Self::default()) };
        let root = quoted::parse(&file, &files::read_text(&file, MAX_BYTES)?)?;
        if root.list("Items").is_none() {
            return Err(Error::new(
                file,
                Place::Line(1),
                "the file is truncated or garbled: it has no list `Items`",
            ));
        }
        let (mut hierarchy, mut landscape, no_keys) = (Self::default(), None, Dict::default());
        for entry in root.dicts("Items") {
            let item = entry.dict("Item").unwrap_or(&no_keys);
            match entry.class("Type").unwrap_or_default().as_str() {
                "safezonevolume" => hierarchy.safezones.push(volume(item)),
                "cullingvolume" => hierarchy.culling_volumes += 1,
                "cartographyvolume" if hierarchy.cartography.is_none() => {
                    let (centre, size) = (position(item), scale(item).abs());
                    hierarchy.cartography = Some(OrientedBox { centre, size, rotation: rotation(item) });
                }
                "landscape" => landscape = landscape.or(Some(item)),
                "locationdevkitnode" => hierarchy.places.push(NamedPlace {
                    name: item.text("LocationName").unwrap_or_default().to_owned(),
                    position: position(item),
                }),
                "devkithierarchyworldobject" => hierarchy.objects.push(HierarchyObject {
                    guid: item.guid("GUID").or_else(|| item.dict("GUID")?.guid("GUID")).unwrap_or_default(),
                    position: position(item),
                    rotation: rotation(item),
                    scale: scale(item),
                }),
                _ => {}
            }
        }
        let tiles: Vec<_> = landscape.unwrap_or(&no_keys).dicts("Tiles").map(tile).collect();
        if let Some(index) = tiles.iter().position(Option::is_none) {
            let cause = "its `Coord` is not two whole numbers, so it and any like it have no ground";
            warnings.push(Warning::new(file, Place::Named(format!("tile {index}")), cause));
        }
        hierarchy.tiles = tiles.into_iter().flatten().collect();
        Ok(hierarchy)
    }
}

fn tile(tile: &Dict) -> Option<(i32, i32)> {
    let coord = tile.dict("Coord")?;
    Some((coord.integer("X")?, coord.integer("Y")?))
}

fn volume(item: &Dict) -> Volume {
    let (centre, size) = (position(item), scale(item).abs());
    if item.word("Shape").as_deref() == Some("sphere") {
        let diameter = if size.is_nan() { f32::NAN } else { size.max_element() };
        Volume::Sphere(Sphere { centre, radius: diameter / 2.0 })
    } else {
        Volume::Box(OrientedBox { centre, size, rotation: rotation(item) })
    }
}

fn position(item: &Dict) -> Vec3 {
    numbers(item, "Position", ["X", "Y", "Z"]).map_or(Vec3::ZERO, Vec3::from)
}

fn scale(item: &Dict) -> Vec3 {
    numbers(item, "Scale", ["X", "Y", "Z"]).map_or(Vec3::ONE, Vec3::from)
}

fn rotation(item: &Dict) -> Quat {
    let stored = numbers(item, "Rotation", ["X", "Y", "Z", "W"]).map_or(Vec4::ZERO, Vec4::from);
    if stored.is_finite() {
        stored.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
    } else {
        Quat::NAN
    }
}

fn numbers<const N: usize>(item: &Dict, key: &str, axes: [&str; N]) -> Option<[f32; N]> {
    let parts = item.dict(key)?;
    Some(axes.map(|axis| parts.text(axis).map_or(0.0, |text| text.trim().parse().unwrap_or(f32::NAN))))
}
