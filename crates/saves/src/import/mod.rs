//! Save files become entities and players.

mod buildings;
mod items;
mod players;
mod rows;

use std::collections::BTreeSet;

pub use rows::Rows;
use worldkeep_api::v1;
use worldkeep_formats::save::{Damage, Directory, INVENTORY_FILE, Layer, Salvaged};
use worldkeep_world::{content::Content, entity::Entity, player::Player};

use crate::{Aside, Error, File, character_of, notes::Notes, player_id};

/// The most entities and items in one save.
const MAX_IDS: u64 = 4_000_000;
const MAX_PLAYERS: u64 = 200_000;

/// A save that was read. Its ids count from 0 until [`Save::into_rows`].
#[derive(Debug, Default)]
pub struct Save {
    /// Each with its region.
    entities: Vec<(u32, Entity)>,
    players: Vec<Player>,
    ids: u64,
    fingerprints: Vec<(String, String)>,
    aside: Vec<Aside>,
    counts: v1::SaveCounts,
    notes: Notes,
}

struct Import<'a> {
    content: &'a Content,
    directory: Directory<'a>,
    keep_going: bool,
    save: Save,
}

/// Reads `Barricades.dat`, `Structures.dat` and `Players/<steam id>_<character>/Inventory.dat`. Damage is an
/// error, unless `keep_going` sets it aside.
pub fn read(mut files: Vec<File>, content: &Content, keep_going: bool) -> Result<Save, Error> {
    if files.is_empty() {
        return Err(Error::new("the save", "it has no files"));
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    let mut import =
        Import { content, directory: Directory::new(&content.catalogue), keep_going, save: Save::default() };
    let mut seen = BTreeSet::new();
    for file in files {
        if !seen.insert(file.path.clone()) {
            return Err(Error::new(&file.path, "it was sent twice"));
        }
        if let Some(layer) = Layer::BOTH.into_iter().find(|layer| layer.file_name() == file.path) {
            import.buildings(&file, layer)?;
        } else if let Some(player) = player_of(&file.path) {
            import.inventory(&file, player)?;
        } else {
            let known = "Barricades.dat, Structures.dat or Players/<steam id>_<character>/Inventory.dat";
            return Err(Error::new(&file.path, format_args!("a save's file must be {known}")));
        }
        import.check_limits(&file)?;
    }
    Ok(import.save)
}

fn player_of(path: &str) -> Option<String> {
    let folder = path.strip_prefix("Players/")?.strip_suffix(INVENTORY_FILE)?.strip_suffix('/')?;
    character_of(folder).map(|(account, character)| player_id(account, character))
}

impl Save {
    /// One for each entity and item.
    pub fn ids_needed(&self) -> u64 {
        self.ids
    }

    /// The path and the SHA-256, in hex, of each file of barricades or structures that holds any.
    pub fn fingerprints(&self) -> Vec<(String, String)> {
        self.fingerprints.clone()
    }

    fn next_id(&mut self) -> u64 {
        self.ids += 1;
        self.ids - 1
    }
}

impl Import<'_> {
    fn check_limits(&self, file: &File) -> Result<(), Error> {
        let limits = [
            (self.save.ids, MAX_IDS, "entities and items"),
            (self.save.counts.players, MAX_PLAYERS, "players"),
        ];
        match limits.into_iter().find(|(count, limit, _)| count > limit) {
            Some((_, limit, what)) => Err(Error::new(
                &file.path,
                format_args!("the save has more than the limit of {limit} {what}"),
            )),
            None => Ok(()),
        }
    }

    /// The sound part of a file, once any damage is dealt with.
    fn sound<T>(
        &mut self,
        file: &File,
        Salvaged { sound, damage, rest }: Salvaged<'_, T>,
    ) -> Result<T, Error> {
        if let Some(damage) = damage {
            self.set_aside(file, file.bytes.len() - rest.len(), rest, &damage)?;
        }
        Ok(sound)
    }

    fn set_aside(&mut self, file: &File, offset: usize, bytes: &[u8], damage: &Damage) -> Result<(), Error> {
        if !self.keep_going {
            return Err(Error::damaged(&file.path, damage));
        }
        let example = format_args!("{}: {damage} [{} bytes]", file.path, bytes.len());
        self.save.notes.add("damaged parts that were set aside", example);
        self.keep(file, offset, bytes, damage.to_string());
        Ok(())
    }

    /// Keeps what follows the version of a file that the game would not read either.
    fn keep_unread(&mut self, file: &File, unread: &[u8]) {
        if !unread.is_empty() {
            self.save.notes.add("files too old for the game to read, which were set aside", &file.path);
            self.keep(file, 0, &file.bytes, "its version is too old for the game to read".to_owned());
        }
    }

    fn keep(&mut self, file: &File, offset: usize, bytes: &[u8], cause: String) {
        self.save.aside.push(Aside {
            path: file.path.clone(),
            offset: offset as u64,
            bytes: bytes.to_vec(),
            cause,
        });
    }
}
