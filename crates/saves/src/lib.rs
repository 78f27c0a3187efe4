//! Turns a server's save files into a world's rows, and back. Nothing here does I/O.

mod export;
mod import;
mod notes;
mod provenance;

use std::fmt;

pub use export::{Export, write};
pub use import::{Rows, Save, read};
use worldkeep_formats::save::Damage;
use worldkeep_world::{
    content::Garment::{self, Backpack, Pants, Shirt, Vest},
    content::placeholder_garment,
    ids::AssetId,
};

/// The garments that give a page.
const POCKETED: [Garment; 4] = [Backpack, Vest, Shirt, Pants];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// With `/` between the parts.
    pub path: String,
    pub bytes: Vec<u8>,
}

/// Bytes of a file that could not be imported, kept so that nothing is lost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Aside {
    pub path: String,
    /// Where `bytes` began in the file.
    pub offset: u64,
    pub bytes: Vec<u8>,
    pub cause: String,
}

/// Why a save cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    file: String,
    cause: String,
}

impl Error {
    fn new(file: &str, cause: impl ToString) -> Self {
        const MAX_PATH_CHARS: usize = 200;
        let shown: String = file.chars().take(MAX_PATH_CHARS).collect();
        Self { file: shown.escape_debug().to_string(), cause: cause.to_string() }
    }

    fn damaged(file: &str, damage: &Damage) -> Self {
        Self::new(file, format_args!("{damage}; --keep-going sets the damaged part aside"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.file, self.cause)
    }
}

impl std::error::Error for Error {}

fn is_placeholder(asset: AssetId) -> bool {
    POCKETED.into_iter().any(|garment| placeholder_garment(garment) == Some(asset))
}

/// The player that a character of a Steam account is.
fn player_id(account: u64, character: u8) -> String {
    if character == 0 { account.to_string() } else { format!("{account}_{character}") }
}

/// The account and character of a folder's name, `<steam id>_<character>`, spelt as the game spells it.
fn character_of(folder: &str) -> Option<(u64, u8)> {
    let (account, character) = folder.split_once('_')?;
    let (account, character) = (account.parse().ok()?, character.parse().ok()?);
    (account != 0 && folder == format!("{account}_{character}")).then_some((account, character))
}
