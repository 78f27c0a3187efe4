//! Death, respawning and status (INV-12, INV-13).

use std::mem;

use super::draft::{Draft, Loose};
use crate::{
    content::Size,
    effects::{Cause, Place},
    inventory::{Inventory, PageId},
    item::Item,
    loot,
    player::Pose,
    refusal::Refusal,
};

impl Draft<'_> {
    pub fn die(&mut self, pvp: bool) -> Result<(), Refusal> {
        self.require_alive()?;
        if self.player.open.is_some() {
            return Err(Refusal::CloseFirst);
        }
        self.player.dead = true;
        let settings = &self.map.content().settings;
        let loss = if pvp { settings.death_pvp } else { settings.death_pve };
        for page in PageId::ALL {
            let is_lost = |_: &mut _| match page.is_holster() {
                true => loss.weapons,
                false => loss.clothes || loot::happens(loss.item_chance, &mut self.rng),
            };
            let lost: Vec<_> = self.player.inventory.page_mut(page).items.extract_if(.., is_lost).collect();
            lost.into_iter().for_each(|placed| self.lose(placed.item));
        }
        if loss.clothes {
            for worn in mem::take(&mut self.player.inventory.worn) {
                self.resize_page(worn.garment, Size::default());
                self.lose(worn.item);
            }
        }
        Ok(())
    }

    pub fn respawn(&mut self, at: Option<Pose>) -> Result<(), Refusal> {
        if !self.player.dead {
            return Err(Refusal::NotDead);
        }
        self.player.dead = false;
        self.player.pose = at.unwrap_or_else(|| self.map.spawn_pose(&mut self.rng));
        // Pages only grow here, so whatever the player kept stays inside them.
        for (page, fresh) in self.player.inventory.pages.iter_mut().zip(Inventory::default().pages) {
            page.size.width = page.size.width.max(fresh.size.width);
            page.size.height = page.size.height.max(fresh.size.height);
        }
        Ok(())
    }

    pub fn set_status(&mut self, arrested: Option<bool>, hands_busy: Option<bool>, group: Option<u64>) {
        let player = &mut self.player;
        player.arrested = arrested.unwrap_or(player.arrested);
        player.hands_busy = hands_busy.unwrap_or(player.hands_busy);
        player.group = group.unwrap_or(player.group);
    }

    fn lose(&mut self, item: Item) {
        let drops = self.map.catalogue().items.get(&item.asset).is_none_or(|kind| kind.drops_on_death);
        let loose = Loose::new(item, Place::Player, Cause::Death);
        if drops { self.spill(loose) } else { self.destroy(loose) }
    }
}
