//! An entity's row. Its body and its storage block have a checksum each, so damage to one spares the other.

use bytes::Bytes;
use prost::Message;
use worldkeep_world::{
    Vec3,
    entity::{Body, Display, Entity, Generator, Link, Storage, Transform, Vehicle},
    ids::{AssetId, EntityId},
    inventory::{Page, Placed},
    space::REGION_COUNT,
    time::MapTime,
};

use super::{StoredError, check_format, stored_item};
use crate::{
    convert::{
        Invalid,
        entity::{container_item, power_override, skin},
        player::{cell, size},
        required,
    },
    internal::{self, stored_entity::Kind},
    routes::MapId,
    v1,
};

const ENTITY_FORMAT: u32 = 1;
const STORAGE_FORMAT: u32 = 1;

/// The `region` of an imported vehicle with no known place, and of what it carries.
pub const PLACELESS: u32 = REGION_COUNT as u32;

fn seal(message: &impl Message) -> Bytes {
    let mut bytes = message.encode_to_vec();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes.into()
}

fn unseal<M: Message + Default>(bytes: &[u8]) -> Result<M, StoredError> {
    match bytes.split_last_chunk() {
        Some((message, sum)) if crc32fast::hash(message) == u32::from_le_bytes(*sum) => {
            Ok(M::decode(message)?)
        }
        _ => Err(StoredError::Checksum),
    }
}

/// Reads the `storage` column of a container or vehicle.
pub fn decode_storage(bytes: &[u8]) -> Result<Page, StoredError> {
    let block: internal::StorageBlock = unseal(bytes)?;
    check_format(block.format, STORAGE_FORMAT)?;
    Ok((&block).try_into()?)
}

impl internal::EntityRow {
    pub fn new(map_id: MapId, region: u32, arriving: bool, entity: &Entity) -> Self {
        Self {
            id: entity.id.0,
            map_id,
            region,
            arriving,
            asset: entity.asset.0,
            vehicle: entity.vehicle.map_or(0, |id| id.0),
            owner: entity.owner.to_string(),
            position: Some(entity.transform.position.into()),
            body: seal(&internal::StoredEntity::from(entity)),
            storage: entity
                .contents()
                .map(|page| seal(&internal::StorageBlock::from(page)))
                .unwrap_or_default(),
        }
    }

    /// The entity with its contents.
    pub fn decode(&self) -> Result<Entity, StoredError> {
        let mut entity = self.decode_body()?;
        if let Some(page) = entity.contents_mut() {
            *page = decode_storage(&self.storage)?;
        }
        Ok(entity)
    }

    /// The entity, with no cells for its contents.
    pub fn decode_body(&self) -> Result<Entity, StoredError> {
        let stored: internal::StoredEntity = unseal(&self.body)?;
        check_format(stored.format, ENTITY_FORMAT)?;
        let [x, y, z, about_x, about_y, about_z] = stored.transform[..] else {
            return Err(Invalid::new("a transform has six numbers").into());
        };
        let ownership = stored.ownership.unwrap_or_default();
        Ok(Entity {
            id: EntityId(self.id),
            asset: AssetId(stored.asset),
            vehicle: (stored.vehicle != 0).then_some(EntityId(stored.vehicle)),
            transform: Transform {
                position: Vec3::new(x, y, z),
                rotation: Vec3::new(about_x, about_y, about_z),
            },
            health: stored.health,
            owner: ownership.owner.into(),
            group: ownership.group,
            active: stored.decays.then_some(MapTime(stored.active_ms)),
            body: body(required("kind", stored.kind)?)?,
            covered: stored.covered,
            power_override: power_override(stored.power_override)?,
            hook_data: stored.hook_data.to_vec(),
            provenance: stored.provenance.to_vec(),
            fitting: stored.fitting.map(|fitting| Box::new(fitting.into())),
            link: stored.link.map(|internal::StoredLink { object, revision, changed }| Link {
                object,
                revision,
                changed,
            }),
        })
    }
}

fn body(kind: Kind) -> Result<Body, Invalid> {
    Ok(match kind {
        Kind::Plain(plain) => Body::Plain { state: plain.state.to_vec() },
        Kind::Structure(_) => Body::Structure,
        Kind::Fixture(_) => Body::Fixture,
        Kind::Door(door) => Body::Door { open: door.open },
        Kind::Storage(storage) => {
            let display = |display: v1::Display| {
                Ok(Display { skin: skin(display.skin.as_ref())?, rotation: display.rotation as u8 })
            };
            Body::Storage(Storage {
                page: Page::default(),
                display: storage.display.map(display).transpose()?,
            })
        }
        Kind::Generator(internal::StoredGenerator { on, fuel, burned_ms, as_of_ms }) => {
            Body::Generator(Generator { on, fuel: fuel as u16, burned_ms, as_of: MapTime(as_of_ms) })
        }
        Kind::VehicleBody(vehicle) => {
            Body::Vehicle(Vehicle { trunk: Page::default(), locked: vehicle.locked })
        }
    })
}

impl From<&Entity> for internal::StoredEntity {
    fn from(entity: &Entity) -> Self {
        let kind = match &entity.body {
            Body::Plain { state } => Kind::Plain(v1::Plain { state: state.clone().into() }),
            Body::Structure => Kind::Structure(v1::Structure {}),
            Body::Fixture => Kind::Fixture(v1::Fixture::default()),
            Body::Door { open } => Kind::Door(v1::Door { open: *open }),
            Body::Storage(storage) => {
                Kind::Storage(v1::Storage { display: storage.display.as_ref().map(Into::into) })
            }
            &Body::Generator(Generator { on, fuel, burned_ms, as_of }) => {
                Kind::Generator(internal::StoredGenerator {
                    on,
                    fuel: fuel.into(),
                    burned_ms,
                    as_of_ms: as_of.0,
                })
            }
            Body::Vehicle(vehicle) => Kind::VehicleBody(v1::Vehicle { locked: vehicle.locked }),
        };
        Self {
            format: ENTITY_FORMAT,
            asset: entity.asset.0,
            vehicle: entity.vehicle.map_or(0, |id| id.0),
            transform: [entity.transform.position.to_array(), entity.transform.rotation.to_array()].concat(),
            health: entity.health,
            ownership: Some(v1::Ownership { owner: entity.owner.to_string(), group: entity.group }),
            decays: entity.active.is_some(),
            active_ms: entity.active.unwrap_or_default().0,
            covered: entity.covered,
            power_override: v1::PowerOverride::from(entity.power_override).into(),
            hook_data: entity.hook_data.clone().into(),
            provenance: entity.provenance.clone().into(),
            kind: Some(kind),
            fitting: entity.fitting.as_deref().map(Into::into),
            link: entity.link.map(|Link { object, revision, changed }| internal::StoredLink {
                object,
                revision,
                changed,
            }),
        }
    }
}

impl From<&Page> for internal::StorageBlock {
    fn from(page: &Page) -> Self {
        let item = |placed: &Placed| internal::StoredItem {
            held: Some(container_item(placed)),
            moves: placed.item.moves,
        };
        Self {
            format: STORAGE_FORMAT,
            size: Some(page.size.into()),
            items: page.items.iter().map(item).collect(),
        }
    }
}

impl TryFrom<&internal::StorageBlock> for Page {
    type Error = Invalid;

    fn try_from(block: &internal::StorageBlock) -> Result<Self, Invalid> {
        let placed = |stored: &internal::StoredItem| {
            let held = required("held", stored.held.as_ref())?;
            Ok(Placed {
                item: stored_item(held.item.clone(), stored.moves)?,
                cell: cell(held.cell.unwrap_or_default())?,
            })
        };
        Ok(Self {
            size: size(block.size)?,
            items: block.items.iter().map(placed).collect::<Result<_, Invalid>>()?,
        })
    }
}
