//! An entity's state as the game's own saves hold it (STORE-2, POWER-1). All numbers are little-endian.

use crate::{
    content::{Catalogue, FOREIGN_ASSET_BASE},
    entity::{Body, Display, Entity},
    ids::{AssetId, ItemId},
    inventory::{Page, Placed},
    time::MapTime,
};

/// What the game's form has no room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PackError {
    #[error("it holds {0} items, and the game's form has room for 255")]
    TooManyItems(usize),
    #[error("item {item} is of asset {asset}, which has no id in the game")]
    NoLegacyId { item: ItemId, asset: AssetId },
    #[error("the {field} of item {item} is {value}, and the game's form has room for 255")]
    ItemField { item: ItemId, field: &'static str, value: u64 },
    #[error("the display's {field} are {bytes} bytes long, and the game's form has room for 255")]
    SkinText { field: &'static str, bytes: usize },
    #[error("its state is {0} bytes long, and the game's form has room for 65,535")]
    TooLong(usize),
}

/// A structure has no state, and a trunk is packed like a container.
pub fn pack_state(entity: &Entity, catalogue: &Catalogue, now: MapTime) -> Result<Vec<u8>, PackError> {
    let lock = || [owner_number(&entity.owner), entity.group].map(u64::to_le_bytes).concat();
    let bytes = match &entity.body {
        Body::Plain { state } => state.clone(),
        Body::Structure | Body::Fixture => Vec::new(),
        Body::Door { open } => [lock(), vec![u8::from(*open)]].concat(),
        Body::Generator(stored) => {
            let generator = catalogue.generator(entity.asset).map_or(*stored, |kind| stored.at(kind, now));
            let [low, high] = generator.fuel.to_le_bytes();
            vec![generator.on.into(), low, high]
        }
        Body::Storage(storage) => {
            let mut bytes = lock();
            pack_page(&storage.page, catalogue, &mut bytes)?;
            if let Some(display) = &storage.display {
                pack_display(display, &mut bytes)?;
            }
            bytes
        }
        Body::Vehicle(vehicle) => {
            let mut bytes = lock();
            pack_page(&vehicle.trunk, catalogue, &mut bytes)?;
            bytes
        }
    };
    if bytes.len() > u16::MAX.into() { Err(PackError::TooLong(bytes.len())) } else { Ok(bytes) }
}

/// The number by which the game knows an asset.
pub fn legacy_id(asset: AssetId, catalogue: &Catalogue) -> Option<u16> {
    let own = catalogue.items.get(&asset).map(|kind| kind.legacy_id).filter(|&id| id != 0);
    own.or_else(|| u16::try_from(asset.0.checked_sub(FOREIGN_ASSET_BASE).unwrap_or(asset.0)).ok())
}

/// The account in a player's id: 123 for `123`, and for its character `123_2`. Any other id is nobody, 0.
pub fn owner_number(player: &str) -> u64 {
    let (account, character) = player.split_once('_').unwrap_or((player, "0"));
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if is_number(account) && is_number(character) { account.parse().unwrap_or(0) } else { 0 }
}

fn pack_page(page: &Page, catalogue: &Catalogue, bytes: &mut Vec<u8>) -> Result<(), PackError> {
    bytes.push(u8::try_from(page.items.len()).map_err(|_| PackError::TooManyItems(page.items.len()))?);
    for Placed { item, cell } in &page.items {
        let byte = |field, value: u64| {
            u8::try_from(value).map_err(|_| PackError::ItemField { item: item.id, field, value })
        };
        let id = legacy_id(item.asset, catalogue)
            .ok_or(PackError::NoLegacyId { item: item.id, asset: item.asset })?;
        bytes.extend([byte("column", cell.x.into())?, byte("row", cell.y.into())?, cell.rotation]);
        bytes.extend(id.to_le_bytes());
        bytes.extend([byte("amount", item.amount.into())?, item.quality]);
        bytes.push(byte("length of state", item.state.len() as u64)?);
        bytes.extend_from_slice(&item.state);
    }
    Ok(())
}

fn pack_display(Display { skin, rotation }: &Display, bytes: &mut Vec<u8>) -> Result<(), PackError> {
    bytes.extend([skin.id, skin.mythic].into_iter().flat_map(u16::to_le_bytes));
    for (field, text) in [("tags", &skin.tags), ("properties", &skin.properties)] {
        bytes.push(u8::try_from(text.len()).map_err(|_| PackError::SkinText { field, bytes: text.len() })?);
        bytes.extend(text.bytes());
    }
    bytes.push(*rotation);
    Ok(())
}
