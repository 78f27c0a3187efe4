//! Barricades, structures and vehicles, and what can be asked of them.

use worldkeep_world::{
    action::{Action, NewEntity, NewKind, Verb},
    content::{Catalogue, Role, Size},
    effects::{CloseReason, Closed},
    entity::{Body, Display, Entity, MAX_ENTITY_STATE_BYTES, Skin, Storage, Target, Transform, Vehicle},
    ids::{AssetId, EntityId, ItemId, PlayerId},
    inventory::{Page, Placed},
};

use super::{Invalid, known, player::size, region, required, vector};
use crate::{
    names,
    v1::{self, entity::Kind, r#use},
};

const MAX_SKINS: usize = 256;
const MAX_SKIN_TEXT_BYTES: usize = 255;
const MAX_TRUNK_SIDE: u16 = 255;
const DISPLAY_ROTATIONS: u32 = 64;

pub fn target(target: Option<v1::Target>) -> Result<Target, Invalid> {
    let target = required("target", target)?;
    Ok(Target { region: region(target.region)?, id: EntityId(target.id) })
}

fn vehicle(vehicle: Option<v1::Target>) -> Result<Option<Target>, Invalid> {
    vehicle.map(|vehicle| target(Some(vehicle))).transpose()
}

fn transform(transform: Option<v1::Transform>) -> Result<Transform, Invalid> {
    let v1::Transform { position, rotation } = required("transform", transform)?;
    let rotation = vector("transform.rotation", Some(rotation.unwrap_or_default()))?;
    Ok(Transform { position: vector("transform.position", position)?, rotation })
}

fn ownership(ownership: Option<&v1::Ownership>) -> Result<(PlayerId, u64), Invalid> {
    let Some(v1::Ownership { owner, group }) = ownership else { return Ok(Default::default()) };
    if !owner.is_empty() {
        names::check_text("owner", owner)?;
    }
    Ok((owner.as_str().into(), *group))
}

pub(crate) fn power_override(number: i32) -> Result<Option<bool>, Invalid> {
    Ok(match known("power override", number)? {
        v1::PowerOverride::Unspecified => None,
        v1::PowerOverride::On => Some(true),
        v1::PowerOverride::Off => Some(false),
    })
}

pub(crate) fn skin(skin: Option<&v1::Skin>) -> Result<Skin, Invalid> {
    let Some(v1::Skin { id, mythic, tags, properties }) = skin.cloned() else { return Ok(Skin::default()) };
    match (id.try_into(), mythic.try_into()) {
        (Ok(id), Ok(mythic)) if tags.len().max(properties.len()) <= MAX_SKIN_TEXT_BYTES => {
            Ok(Skin { id, mythic, tags, properties })
        }
        _ => Err(Invalid(format!(
            "a skin's ids go up to {}, and its texts to {MAX_SKIN_TEXT_BYTES} bytes",
            u16::MAX
        ))),
    }
}

pub(crate) fn skins(skins: &[v1::AssetSkin]) -> Result<Vec<(AssetId, Skin)>, Invalid> {
    if skins.len() > MAX_SKINS {
        return Err(Invalid(format!("a player may have {MAX_SKINS} skins, not {}", skins.len())));
    }
    skins.iter().map(|each| Ok((AssetId(each.asset), skin(each.skin.as_ref())?))).collect()
}

pub(super) fn place(place: &v1::Place) -> Result<Action, Invalid> {
    Ok(Action::Place {
        item: ItemId(place.item),
        transform: transform(place.transform)?,
        vehicle: vehicle(place.vehicle)?,
    })
}

pub(super) fn new_barricade(create: &v1::CreateBarricade) -> Result<NewEntity, Invalid> {
    let (kind, (owner, group)) =
        (NewKind::Barricade { vehicle: vehicle(create.vehicle)? }, ownership(create.ownership.as_ref())?);
    Ok(NewEntity {
        kind,
        asset: AssetId(create.asset),
        transform: transform(create.transform)?,
        owner,
        group,
    })
}

pub(super) fn new_vehicle(create: &v1::CreateVehicle) -> Result<NewEntity, Invalid> {
    let trunk @ Size { width, height } = size(create.trunk)?;
    if width.max(height) > MAX_TRUNK_SIDE {
        return Err(Invalid(format!(
            "a trunk may have {MAX_TRUNK_SIDE} cells a side, not {width} x {height}"
        )));
    }
    let kind = NewKind::Vehicle { trunk, health: create.health, locked: create.locked };
    let (owner, group) = ownership(create.ownership.as_ref())?;
    Ok(NewEntity {
        kind,
        asset: AssetId(create.asset),
        transform: transform(create.transform)?,
        owner,
        group,
    })
}

pub(super) fn verb(verb: Option<&r#use::Verb>) -> Result<Verb, Invalid> {
    use r#use::Verb as Asked;
    Ok(match required("verb", verb)? {
        Asked::Open(open) => Verb::Open { quick_grab: open.quick_grab },
        &Asked::RotateDisplay(rotation @ ..DISPLAY_ROTATIONS) => {
            Verb::RotateDisplay { rotation: rotation as u8 }
        }
        Asked::RotateDisplay(rotation) => {
            return Err(Invalid(format!(
                "a display's rotation must be below {DISPLAY_ROTATIONS}, not {rotation}"
            )));
        }
        &Asked::SetDoorOpen(open) => Verb::SetDoor { open },
        &Asked::UnlockWith(key) => Verb::Unlock { key: ItemId(key) },
        Asked::ReleaseLock(_) => Verb::ReleaseLock,
        &Asked::SetGeneratorOn(on) => Verb::SetGenerator { on },
        &Asked::PourFrom(can) => Verb::Pour { can: ItemId(can) },
        &Asked::SiphonInto(can) => Verb::Siphon { can: ItemId(can) },
        Asked::Salvage(_) => Verb::Salvage,
        &Asked::Damage(amount) => Verb::Damage { amount },
        &Asked::Repair(amount) => Verb::Repair { amount },
        Asked::Destroy(_) => Verb::Destroy,
        Asked::SetState(state) if state.len() > MAX_ENTITY_STATE_BYTES => {
            return Err(Invalid(format!(
                "state must be at most {MAX_ENTITY_STATE_BYTES} bytes, not {}",
                state.len()
            )));
        }
        Asked::SetState(state) => Verb::SetState { state: state.to_vec() },
        Asked::SetOwnership(new) => {
            ownership(Some(new)).map(|(owner, group)| Verb::SetOwner { owner, group })?
        }
        &Asked::SetPowerOverride(number) => Verb::SetPowerOverride { powered: power_override(number)? },
        &Asked::MoveVehicle(to) => Verb::MoveVehicle { transform: transform(Some(to))? },
    })
}

impl v1::Entity {
    /// As onlookers see it (STORE-9).
    pub fn new(entity: &Entity, catalogue: &Catalogue) -> Self {
        let built = catalogue
            .items
            .get(&entity.asset)
            .filter(|_| entity.is_built())
            .and_then(|kind| kind.barricade.as_ref());
        let kind = match &entity.body {
            Body::Plain { state } => Kind::Plain(v1::Plain { state: state.clone().into() }),
            Body::Structure => Kind::Structure(v1::Structure {}),
            Body::Door { open } => Kind::Door(v1::Door { open: *open }),
            Body::Storage(Storage { page, display }) => {
                let item = || page.items.first().map(|shown| v1::Item { id: 0, ..(&shown.item).into() });
                Kind::Storage(v1::Storage {
                    display: display.as_ref().map(|display| v1::Display { item: item(), ..display.into() }),
                })
            }
            Body::Generator(generator) => Kind::Generator(v1::Generator {
                on: generator.on,
                fuel: generator.fuel.into(),
                as_of_ms: generator.as_of.0,
                range: match built.map(|built| &built.role) {
                    Some(Role::Generator(kind)) => kind.wire_range,
                    _ => 0.0,
                },
            }),
            Body::Vehicle(vehicle) => Kind::VehicleBody(v1::Vehicle { locked: vehicle.locked }),
            Body::Fixture => Kind::Fixture(v1::Fixture { object: entity.link.map_or(0, |link| link.object) }),
        };
        let power = || v1::Power {
            powered: entity.is_powered(),
            covered: entity.covered,
            r#override: v1::PowerOverride::from(entity.power_override).into(),
        };
        Self {
            id: entity.id.0,
            asset: entity.asset.0,
            transform: Some(entity.transform.into()),
            vehicle: entity.vehicle.map_or(0, |id| id.0),
            health: entity.health,
            ownership: Some(v1::Ownership { owner: entity.owner.to_string(), group: entity.group }),
            power: (entity.is_fixture() || built.is_some_and(|built| built.needs_power)).then(power),
            buildable: entity.buildable().unwrap_or(0),
            fitting: entity.fitting.as_deref().map(|fitting| Box::new(fitting.into())),
            kind: Some(kind),
        }
    }

    /// As much of it as a neighbouring shard's rules look at: its shape, and whether it has power.
    pub fn outline(&self) -> Result<Entity, Invalid> {
        let body = match &self.kind {
            Some(Kind::Structure(_)) => Body::Structure,
            Some(Kind::Door(door)) => Body::Door { open: door.open },
            Some(Kind::VehicleBody(_)) => Body::Vehicle(Vehicle::default()),
            Some(Kind::Fixture(_)) => Body::Fixture,
            _ => Body::Plain { state: Vec::new() },
        };
        Ok(Entity {
            vehicle: (self.vehicle != 0).then_some(EntityId(self.vehicle)),
            covered: self.power.is_some_and(|power| power.powered),
            ..Entity::new(EntityId(self.id), AssetId(self.asset), transform(self.transform)?, body)
        })
    }
}

impl v1::Container {
    pub fn new(player: &str, target: Target, page: &Page) -> Self {
        Self {
            player: player.to_owned(),
            target: Some(target.into()),
            size: Some(page.size.into()),
            items: page.items.iter().map(container_item).collect(),
            virtual_storage: String::new(),
        }
    }
}

pub(crate) fn container_item(placed: &Placed) -> v1::HeldItem {
    let (item, cell) = (Some((&placed.item).into()), Some(placed.cell.into()));
    v1::HeldItem { item, page: v1::Page::Container.into(), cell, ..Default::default() }
}

impl From<&Closed> for v1::ContainerClosed {
    fn from(closed: &Closed) -> Self {
        let reason = match closed.reason {
            CloseReason::Released => v1::CloseReason::Released,
            CloseReason::OutOfRange => v1::CloseReason::OutOfRange,
            CloseReason::Lapsed => v1::CloseReason::Lapsed,
            CloseReason::Destroyed => v1::CloseReason::Destroyed,
        };
        Self { player: closed.player.to_string(), container: closed.container.0, reason: reason.into() }
    }
}

impl From<&Display> for v1::Display {
    fn from(display: &Display) -> Self {
        Self { item: None, skin: Some((&display.skin).into()), rotation: display.rotation.into() }
    }
}

impl From<&Skin> for v1::Skin {
    fn from(skin: &Skin) -> Self {
        Self {
            id: skin.id.into(),
            mythic: skin.mythic.into(),
            tags: skin.tags.clone(),
            properties: skin.properties.clone(),
        }
    }
}

impl From<Target> for v1::Target {
    fn from(target: Target) -> Self {
        Self { region: Some(target.region.into()), id: target.id.0 }
    }
}

impl From<Transform> for v1::Transform {
    fn from(transform: Transform) -> Self {
        Self { position: Some(transform.position.into()), rotation: Some(transform.rotation.into()) }
    }
}

impl From<Option<bool>> for v1::PowerOverride {
    fn from(powered: Option<bool>) -> Self {
        powered.map_or(Self::Unspecified, |on| if on { Self::On } else { Self::Off })
    }
}
