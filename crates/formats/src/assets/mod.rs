//! Text assets: items, spawn tables, objects and palettes.

mod barricade;
mod counts;
mod discover;
mod file;
mod foreign;
mod item;
mod library;
mod shapes;
mod spawn;

use std::{collections::BTreeMap, path::PathBuf};

pub use counts::AssetCounts;
pub(crate) use foreign::add_foreign;
pub(crate) use library::derived_ids;
pub use spawn::Reference;
use worldkeep_world::content::Catalogue;

use self::library::Library;
use crate::{Error, Place, Warning};

const MAX_WARNINGS: usize = 100;

/// What a list of asset folders holds, once linked.
#[derive(Clone, Debug)]
pub struct Assets {
    pub catalogue: Catalogue,
    /// By the id that maps know a spawn table by.
    pub tables: BTreeMap<u16, u32>,
    /// For each spawn table of the catalogue, the targets that no asset answers to.
    pub missing_targets: Vec<Vec<Reference>>,
    pub counts: AssetCounts,
    pub warnings: Vec<Warning>,
}

impl Assets {
    /// Reads the roots in order. A faulty asset is skipped with a warning; only an unreadable root is an error.
    pub fn load(roots: &[PathBuf]) -> Result<Self, Error> {
        let mut library = Library::default();
        for root in roots {
            let found = discover::discover(root, &mut library.warnings)?;
            if found.is_empty() {
                library.warnings.push(Warning::new(root, Place::Whole, "holds no text assets"));
            }
            for asset in &found {
                library.add(asset);
            }
        }
        let mut assets = library.link();
        if let Some(next) = assets.warnings.get(MAX_WARNINGS) {
            let cause = format!(
                "{} more warnings about assets, from this file on",
                assets.warnings.len() - MAX_WARNINGS
            );
            let summary = Warning::new(&next.file, Place::Whole, cause);
            assets.warnings.splice(MAX_WARNINGS.., [summary]);
        }
        Ok(assets)
    }
}
