//! An inventory becomes a player.

use worldkeep_formats::save;
use worldkeep_world::{
    Vec3,
    content::{Size, placeholder_garment},
    inventory::{Inventory, PageId, Worn},
    player::{Player, Pose},
};

use super::Import;
use crate::{Error, File, POCKETED};

const CROWDED: &str = "inventories whose items overlap or stick out, kept as they are";

impl Import<'_> {
    pub(super) fn inventory(&mut self, file: &File, player: String) -> Result<(), Error> {
        let saved = self.sound(file, save::Inventory::salvage(&file.bytes))?;
        self.keep_unread(file, &saved.unread);
        if saved.pages.is_empty() {
            return Ok(());
        }
        let (mut inventory, mut is_crowded) = (Inventory::default(), false);
        for (id, saved) in PageId::ALL.into_iter().zip(&saved.pages) {
            let page = inventory.page_mut(id);
            // A dead character's hands are saved with no cells.
            if saved.width > 0 || saved.height > 0 {
                page.size = Size { width: saved.width.into(), height: saved.height.into() };
            }
            page.items = self.items(&saved.items);
            is_crowded |= if id.is_holster() {
                page.items.len() > 1
            } else {
                self.overlap(&page.items) || self.covering(page.size, &page.items) != page.size
            };
        }
        if is_crowded {
            self.save.notes.add(CROWDED, &player);
        }
        inventory.worn = self.garments(&saved.pages);
        let pose = self.spawn();
        self.save.players.push(Player { id: player.into(), pose, inventory, ..Player::default() });
        self.save.counts.players += 1;
        Ok(())
    }

    fn garments(&mut self, pages: &[save::Page]) -> Vec<Worn> {
        let wear = |garment| {
            let page = pages.get(PageId::of_garment(garment)? as usize)?;
            let size = Some([page.width, page.height]).filter(|&size| size != [0, 0])?;
            Some(Worn { garment, item: self.new_item(placeholder_garment(garment)?, 1, 100, &size) })
        };
        POCKETED.into_iter().filter_map(wear).collect()
    }

    /// The map's spawns in turn, or else the ground at its middle.
    fn spawn(&self) -> Pose {
        let spawns = &self.content.player_spawns;
        match self.save.players.len().checked_rem(spawns.len()).map(|index| spawns[index]) {
            Some(spawn) => Pose { position: spawn.position, yaw: spawn.yaw },
            None => {
                Pose { position: Vec3::Y * self.content.terrain.height_at(0.0, 0.0).unwrap_or(0.0), yaw: 0.0 }
            }
        }
    }
}
