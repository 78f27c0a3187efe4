//! The game's items as guests in a pack's catalogue.

use worldkeep_world::{
    content::{Catalogue, FOREIGN_ASSET_BASE, Role, SpawnTarget},
    ids::AssetId,
};

/// Adds the items and spawn tables of `game` to `own`, with every id and reference moved clear of it.
pub fn add_foreign(own: &mut Catalogue, game: Catalogue) -> Result<(), String> {
    let first_table = own.spawn_tables.len() as u32;
    let moved = |id: AssetId| AssetId(FOREIGN_ASSET_BASE + id.0);
    let retarget = |target: &mut SpawnTarget| match target {
        SpawnTarget::Item(id) => *id = moved(*id),
        SpawnTarget::Table(index) => *index += first_table,
        SpawnTarget::Nothing => {}
    };
    for (id, mut kind) in game.items {
        if let Some(taken) = own.items.get(&moved(id)) {
            return Err(format!("{:?} has id {}, which the game's item {id} needs", taken.name, moved(id)));
        }
        if kind.skin_lookup != AssetId(0) {
            kind.skin_lookup = moved(kind.skin_lookup);
        }
        if let Some(Role::Storage(storage)) = kind.barricade.as_mut().map(|barricade| &mut barricade.role) {
            storage.default_items.iter_mut().for_each(|item| retarget(&mut item.source));
        }
        own.items.insert(moved(id), kind);
    }
    for mut table in game.spawn_tables {
        table.entries.iter_mut().for_each(|entry| retarget(&mut entry.target));
        own.spawn_tables.push(table);
    }
    Ok(())
}
