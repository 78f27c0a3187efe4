//! What a pack's keys refer to. Items and loot tables share one set of names.

use std::collections::BTreeMap;

use toml::Spanned;
use worldkeep_world::{
    content::{Catalogue, SpawnTarget},
    ids::AssetId,
};

use super::{document::Document, loot, source::Source, values::Text};
use crate::Error;

/// The entry of a loot table that gives no item.
pub const NOTHING: &str = "nothing";

/// Keys, and the digits of every item's id. An empty loot table is [`SpawnTarget::Nothing`].
pub struct Names(BTreeMap<String, SpawnTarget>);

impl Names {
    /// Tables are numbered in the order in which [`loot::add_tables`] adds them.
    pub fn declare(document: &Document, catalogue: &Catalogue, source: &Source) -> Result<Self, Error> {
        let known = catalogue.items.keys().map(|&id| (id.to_string(), SpawnTarget::Item(id)));
        let mut names = Self(known.collect());
        let mut owners = BTreeMap::new();
        for (key, item) in &document.items {
            let id = AssetId(item.id.get_ref().0);
            if let Some(kind) = catalogue.items.get(&id) {
                return Err(source.error(&item.id, format!("id {id} is already the map's {:?}", kind.name)));
            }
            if let Some(other) = owners.insert(id, key.get_ref()) {
                return Err(source.error(&item.id, format!("`{key}` and `{other}` both have id {id}")));
            }
            names.0.insert(id.to_string(), SpawnTarget::Item(id));
            names.add(key, SpawnTarget::Item(id), source)?;
        }
        let mut next_table = catalogue.spawn_tables.len() as u32;
        for (key, table) in &document.loot {
            if loot::is_empty(table) {
                names.add(key, SpawnTarget::Nothing, source)?;
            } else {
                names.add(key, SpawnTarget::Table(next_table), source)?;
                next_table += 1;
            }
        }
        Ok(names)
    }

    fn add(&mut self, key: &Spanned<Text>, target: SpawnTarget, source: &Source) -> Result<(), Error> {
        let name: &str = key.get_ref();
        let cause = if !name.starts_with(char::is_alphabetic) {
            "must start with a letter, since a number refers to an item's id"
        } else if name == NOTHING {
            "is kept for the entry of a loot table that gives no item"
        } else if self.0.insert(name.to_owned(), target).is_some() {
            "names both an item and a loot table"
        } else {
            return Ok(());
        };
        Err(source.error(key, format!("the key `{name}` {cause}")))
    }

    /// The item or table of that name, or why there is none.
    pub fn find(&self, name: &str) -> Result<SpawnTarget, String> {
        match self.0.get(name) {
            Some(SpawnTarget::Nothing) => Err(format!("the loot table `{name}` is empty")),
            Some(&target) => Ok(target),
            None => Err(format!("no item or loot table is called `{name}`")),
        }
    }
}
