//! The part of a record that the rules know.

use worldkeep_world::{
    inventory::{Inventory, Placed, Worn},
    player::{Open, Player},
};

use super::{RECORD_FORMAT, stored_item};
use crate::{
    convert::{
        Invalid,
        entity::{skins, target},
        held_items, page_sizes,
        player::{cell, garment, page, size},
        pose, required,
    },
    internal, v1,
};

/// The fields that a shard keeps beside the player are left at their defaults.
impl From<&Player> for internal::StoredRecord {
    fn from(player: &Player) -> Self {
        let items = held_items(&player.inventory);
        let open = |open: &Open| internal::StoredOpen {
            target: Some(open.target.into()),
            trunk: open.is_trunk,
            virtual_storage: open.virtual_storage.clone().unwrap_or_default(),
        };
        let storage = player.virtual_storage.iter();
        Self {
            format: RECORD_FORMAT,
            pose: Some(player.pose.into()),
            status: Some(player.into()),
            pages: page_sizes(&player.inventory),
            items: items
                .map(|(item, held)| internal::StoredItem { held: Some(held()), moves: item.moves })
                .collect(),
            open: player.open.as_ref().map(open),
            skins: player
                .skins
                .iter()
                .map(|(asset, skin)| v1::AssetSkin { asset: asset.0, skin: Some(skin.into()) })
                .collect(),
            virtual_storage: storage
                .map(|(name, page)| internal::VirtualStorage { name: name.clone(), block: Some(page.into()) })
                .collect(),
            hook_data: player.hook_data.clone().into(),
            ..Default::default()
        }
    }
}

impl internal::StoredRecord {
    pub fn player(&self, id: &str) -> Result<Player, Invalid> {
        let v1::PlayerStatus { dead, arrested, hands_busy, group, items_found } =
            self.status.unwrap_or_default();
        let open = |open: &internal::StoredOpen| {
            let virtual_storage = Some(open.virtual_storage.clone()).filter(|name| !name.is_empty());
            Ok(Open { target: target(open.target)?, is_trunk: open.trunk, virtual_storage })
        };
        let storage = |storage: &internal::VirtualStorage| {
            Ok((storage.name.clone(), required("block", storage.block.as_ref())?.try_into()?))
        };
        Ok(Player {
            id: id.into(),
            pose: pose(self.pose)?,
            dead,
            arrested,
            hands_busy,
            group,
            items_found,
            inventory: self.inventory()?,
            open: self.open.as_ref().map(open).transpose()?,
            skins: skins(&self.skins)?.into_iter().collect(),
            virtual_storage: self.virtual_storage.iter().map(storage).collect::<Result<_, Invalid>>()?,
            hook_data: self.hook_data.to_vec(),
        })
    }

    fn inventory(&self) -> Result<Inventory, Invalid> {
        let mut inventory = Inventory::default();
        for stored in &self.pages {
            inventory.page_mut(required("page", page(stored.page)?)?).size = size(stored.size)?;
        }
        for stored in &self.items {
            let held = required("held", stored.held.as_ref())?;
            let item = stored_item(held.item.clone(), stored.moves)?;
            match page(held.page)? {
                Some(page) => inventory
                    .page_mut(page)
                    .items
                    .push(Placed { item, cell: cell(held.cell.unwrap_or_default())? }),
                None => inventory.worn.push(Worn { garment: garment(held.worn)?, item }),
            }
        }
        Ok(inventory)
    }
}
