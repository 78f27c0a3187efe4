//! The items of a container or a page, as far as the files have room.

use std::fmt::Display;

use worldkeep_formats::save::GridItem;
use worldkeep_world::inventory::{Page, Placed};

use super::Writer;
use crate::is_placeholder;

const MAX: usize = u8::MAX as usize;

impl Writer<'_> {
    pub(super) fn items(&mut self, page: &Page, holder: impl Display) -> Vec<GridItem> {
        let mut items = Vec::new();
        for placed in page.items.iter().filter(|placed| !is_placeholder(placed.item.asset)) {
            let item = &placed.item;
            let name = format_args!("item {} of asset {} in {holder}", item.id, item.asset);
            match self.item(placed) {
                Err(topic) => self.losses.add(topic, name),
                Ok(_) if items.len() == MAX => self.losses.add("items after the 255th of a page", name),
                Ok(written) => {
                    if item.amount > written.amount.into() {
                        self.losses.add("amounts above 255", format_args!("{} of {name}", item.amount - 255));
                    }
                    items.push(written);
                }
            }
        }
        items
    }

    fn item(&self, Placed { item, cell }: &Placed) -> Result<GridItem, &'static str> {
        let id = self.directory.legacy_id(item.asset).ok_or("items that have no id in the game")?;
        let (Ok(x), Ok(y), ..=MAX) = (cell.x.try_into(), cell.y.try_into(), item.state.len()) else {
            return Err("items with a state or a cell beyond 255");
        };
        let amount = item.amount.try_into().unwrap_or(u8::MAX);
        Ok(GridItem {
            x,
            y,
            rotation: cell.rotation,
            id,
            amount,
            quality: item.quality,
            state: item.state.to_vec(),
        })
    }
}
