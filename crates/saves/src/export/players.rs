//! A player as an `Inventory.dat`.

use worldkeep_api::{
    internal::RecordRow,
    names::SERVER_RECORD_PREFIX,
    stored::{StoredError, decode_record},
};
use worldkeep_formats::save::{self, INVENTORY_FILE};
use worldkeep_world::{inventory::Page, player::Player};

use super::Writer;
use crate::{Error, File, character_of, is_placeholder, player_id};

impl Writer<'_> {
    pub(super) fn player(&mut self, row: &RecordRow) -> Result<(), Error> {
        let name = format!("player {:?}", row.player);
        let decoded = decode(row)
            .inspect_err(|cause| self.losses.add("damaged players", format_args!("{name} ({cause})")));
        let Ok(Some(Player { inventory, virtual_storage, .. })) = decoded else { return Ok(()) };
        if inventory.worn.iter().any(|worn| !is_placeholder(worn.item.asset)) {
            self.notes.add("players' worn garments, which these files have no place for", &name);
        }
        if virtual_storage.values().any(|page| !page.items.is_empty()) {
            self.notes.add("players' virtual storage, which these files have no place for", &name);
        }
        let Some(folder) = folder_of(&row.player) else {
            if inventory.pages.iter().all(|page| page.items.is_empty()) {
                self.notes.add("players who have no Steam id and carry nothing, and get no file", name);
            } else {
                self.losses.add("the inventories of players who have no Steam id", name);
            }
            return Ok(());
        };
        let side = |cells: u16| cells.try_into().unwrap_or(u8::MAX);
        let page = |page: &Page| save::Page {
            width: side(page.size.width),
            height: side(page.size.height),
            items: self.items(page, &name),
        };
        let pages: Vec<_> = inventory.pages.iter().map(page).collect();
        self.counts.items += pages.iter().map(|page| page.items.len() as u64).sum::<u64>();
        self.counts.players += 1;
        let path = format!("Players/{folder}/{}/Player/{INVENTORY_FILE}", self.map_name);
        let saved = save::Inventory { version: save::Inventory::NEWEST, pages, unread: Vec::new() };
        let bytes = saved.write().map_err(|cause| Error::new(&path, cause))?;
        self.files.push(File { path, bytes });
        Ok(())
    }
}

/// `None` for a row that stands for no player.
fn decode(row: &RecordRow) -> Result<Option<Player>, StoredError> {
    if row.player.starts_with(SERVER_RECORD_PREFIX) {
        return Ok(None);
    }
    Ok(decode_record(row.record.clone())?.map(|stored| stored.player(&row.player)).transpose()?)
}

fn folder_of(player: &str) -> Option<String> {
    let folder = if player.contains('_') { player.to_owned() } else { format!("{player}_0") };
    let (account, character) = character_of(&folder)?;
    (player_id(account, character) == player).then_some(folder)
}
