//! The catalogue, as clients see it.

use worldkeep_world::{
    content::{BarricadeKind, ItemKind, NamedPlace, Role, Slot},
    ids::AssetId,
};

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
            guid: if kind.guid.is_nil() { String::new() } else { kind.guid.simple().to_string() },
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

impl From<&NamedPlace> for v1::NamedPlace {
    fn from(place: &NamedPlace) -> Self {
        Self { name: place.name.clone(), position: Some(place.position.into()) }
    }
}
