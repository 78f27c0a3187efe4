//! The catalogue, as clients see it.

use worldkeep_world::{
    content::{BarricadeKind, Catalogue, ItemKind, NamedPlace, ObjectKind, Picture, Role, Slot, UprightBox},
    ids::AssetId,
};

use super::guid_text;
use crate::v1;

impl v1::Asset {
    pub fn new(id: AssetId, kind: &ItemKind) -> Self {
        let slot = match kind.slot {
            Slot::None | Slot::Tertiary => v1::Slot::Unspecified,
            Slot::Primary => v1::Slot::Primary,
            Slot::Secondary | Slot::Any => v1::Slot::Secondary,
        };
        Self {
            id: id.0,
            name: kind.name.clone(),
            category: kind.category.clone(),
            guid: guid_text(kind.guid),
            size: Some(kind.size.into()),
            amount: kind.amount,
            stackable: kind.stackable,
            cosmetic: kind.pro,
            slot: slot.into(),
            garment: kind
                .clothing
                .map_or(v1::Garment::Unspecified, |clothing| clothing.garment.into())
                .into(),
            page: kind.clothing.map(|clothing| clothing.page.into()),
            skin_asset: kind.skin_lookup.0,
            fuel_capacity: kind.fuel_can.map_or(0, |can| can.capacity.into()),
            buildable: kind.barricade.as_ref().map(Into::into),
        }
    }
}

impl From<&BarricadeKind> for v1::Buildable {
    fn from(kind: &BarricadeKind) -> Self {
        let BarricadeKind { health, locked, needs_power, .. } = *kind;
        let plain = Self { health, locked, needs_power, ..Default::default() };
        match &kind.role {
            Role::Storage(storage) => Self { storage: Some(storage.size.into()), ..plain },
            Role::Generator(generator) => Self {
                fuel_capacity: generator.capacity.into(),
                seconds_per_unit: generator.seconds_per_unit,
                ..plain
            },
            _ => plain,
        }
    }
}

impl v1::ObjectKind {
    pub fn new(kind: &ObjectKind, catalogue: &Catalogue) -> Self {
        let palette = kind.palette.unwrap_or_default();
        Self {
            guid: guid_text(kind.guid),
            id: kind.legacy_id.into(),
            name: kind.name.clone(),
            needs_power: kind.needs_power,
            palette: guid_text(palette),
            materials: catalogue.palettes.get(&palette).copied().unwrap_or(0),
        }
    }
}

impl From<UprightBox> for v1::Footprint {
    fn from(UprightBox { centre, size, yaw }: UprightBox) -> Self {
        Self { centre: Some(centre.into()), size: Some(size.into()), yaw }
    }
}

impl From<Picture> for v1::Picture {
    fn from(picture: Picture) -> Self {
        Self { png: picture.png.into(), area: Some(picture.area.into()) }
    }
}

impl From<&NamedPlace> for v1::NamedPlace {
    fn from(place: &NamedPlace) -> Self {
        Self { name: place.name.clone(), position: Some(place.position.into()) }
    }
}
