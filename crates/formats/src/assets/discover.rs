//! Finds the asset files under a root.

use std::{
    collections::{BTreeSet, VecDeque},
    path::{Path, PathBuf},
};

use crate::{Error, Place, Warning, files};

const MAX_FOLDERS: usize = 200_000;
const MAX_ASSETS: usize = 200_000;

pub struct Found {
    pub file: PathBuf,
    /// From the root, and so the same on every machine.
    pub relative: PathBuf,
    pub english: Option<PathBuf>,
}

/// Breadth first, with names in code point order. Links are followed, and each folder is visited once.
pub fn discover(root: &Path, warnings: &mut Vec<Warning>) -> Result<Vec<Found>, Error> {
    let (mut found, mut visited, mut queue) =
        (Vec::new(), BTreeSet::new(), VecDeque::from([root.to_owned()]));
    while let Some(dir) = queue.pop_front() {
        let real = dir.canonicalize().unwrap_or_else(|_| dir.clone());
        let name = dir.file_name().or(real.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        if !visited.insert(real) {
            continue;
        }
        let (folders, entries): (Vec<_>, Vec<_>) = match files::list(&dir) {
            Ok(entries) => entries.into_iter().partition(|path| path.is_dir()),
            Err(error) if dir == root => return Err(error),
            Err(error) => {
                warnings.push(error.into());
                continue;
            }
        };
        queue.extend(folders);
        let english = files::named(&entries, "English.dat");
        found.extend(assets_among(&entries, &name).into_iter().map(|file| Found {
            file: file.clone(),
            relative: file.strip_prefix(root).unwrap_or(file).to_owned(),
            english: english.cloned(),
        }));
        if visited.len() + queue.len() > MAX_FOLDERS || found.len() > MAX_ASSETS {
            let cause = format!("holds more than the limit of {MAX_FOLDERS} folders or {MAX_ASSETS} assets");
            return Err(Error::new(root, Place::Whole, cause));
        }
    }
    Ok(found)
}

fn assets_among<'a>(entries: &'a [PathBuf], folder: &str) -> Vec<&'a PathBuf> {
    let names = [format!("{folder}.asset"), format!("{folder}.dat"), "Asset.dat".to_owned()];
    match names.iter().find_map(|name| files::named(entries, name)) {
        Some(only) => vec![only],
        None => entries
            .iter()
            .filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("asset")))
            .collect(),
    }
}
