//! Finds the files of one level's save in a server's folder, or in a flat one.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use super::{INVENTORY_FILE, Layer, MAX_SAVE_BYTES};
use crate::{Error, Place, Warning, files};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaveFile {
    /// `Barricades.dat`, `Structures.dat` or `Players/<steam id>_<character>/Inventory.dat`.
    pub name: String,
    pub path: PathBuf,
    pub bytes: u64,
}

/// By level; the files of a flat folder belong to the level with no name.
type Levels = BTreeMap<String, Vec<(String, PathBuf)>>;

/// Of several levels it takes `level`, else the one named like `map`. Nothing is read, but sizes are checked.
pub fn find_files(
    dir: &Path,
    level: Option<&str>,
    map: &str,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<SaveFile>, Error> {
    let fault = |cause: String| Error::new(dir, Place::Whole, cause);
    // A folder that is missing or unreadable is not an empty one.
    files::list(dir)?;
    let mut levels = Levels::new();
    add_buildings(&mut levels, dir, "", warnings)?;
    for folder in folders(dir, "Level")? {
        add_buildings(&mut levels, &folder, &name_of(&folder), warnings)?;
    }
    for folder in folders(dir, "Players")? {
        add_player(&mut levels, &folder, warnings)?;
    }
    let mut found = levels.remove("").unwrap_or_default();
    found.extend(choose(levels, level, map).map_err(fault)?);
    if found.is_empty() {
        let wanted = "Barricades.dat, Structures.dat, Level/<map>/ or Players/<steam id>_<character>/";
        return Err(fault(format!("holds no save: expected {wanted} in it")));
    }
    found.sort();
    if let Some([(_, one), (_, other)]) = found.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(fault(format!("holds both {} and {}; remove one", one.display(), other.display())));
    }
    let found = found.into_iter().map(measure).collect::<Result<Vec<_>, _>>()?;
    match found.iter().fold(0_u64, |sum, file| sum.saturating_add(file.bytes)) {
        ..=MAX_SAVE_BYTES => Ok(found),
        total => Err(fault(format!("the save has {total} bytes, and the limit is {MAX_SAVE_BYTES}"))),
    }
}

fn add_buildings(
    levels: &mut Levels,
    dir: &Path,
    level: &str,
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    for name in Layer::BOTH.map(Layer::file_name) {
        if let Some(path) = find_current(dir, name, warnings)? {
            add(levels, level, name.to_owned(), path);
        }
    }
    Ok(())
}

fn add_player(levels: &mut Levels, dir: &Path, warnings: &mut Vec<Warning>) -> Result<(), Error> {
    let player = name_of(dir);
    let numbers =
        player.split_once('_').and_then(|(id, n)| Some((id.parse::<u64>().ok()?, n.parse::<u8>().ok()?)));
    let Some((id @ 1.., character)) = numbers else {
        warnings.push(Warning::new(
            dir,
            Place::Whole,
            "is not named <steam id>_<character>, and is not read",
        ));
        return Ok(());
    };
    let mut places = vec![(String::new(), dir.to_owned())];
    for folder in folders(dir, ".")? {
        places.extend(files::find(&folder, "Player")?.map(|inner| (name_of(&folder), inner)));
    }
    for (level, folder) in places {
        if let Some(path) = find_current(&folder, INVENTORY_FILE, warnings)? {
            add(levels, &level, format!("Players/{id}_{character}/{INVENTORY_FILE}"), path);
        }
    }
    Ok(())
}

/// A backup is never read, which is worth saying when it is all there is.
fn find_current(dir: &Path, name: &str, warnings: &mut Vec<Warning>) -> Result<Option<PathBuf>, Error> {
    let found = files::find(dir, name)?;
    if found.is_none()
        && let Some(backup) = files::find(dir, format!("{name}~"))?
    {
        warnings.push(Warning::new(
            backup,
            Place::Whole,
            format!("is a backup: rename it {name} to have it read"),
        ));
    }
    Ok(found)
}

fn add(levels: &mut Levels, level: &str, name: String, path: PathBuf) {
    let spelt = levels.keys().find(|known| known.to_lowercase() == level.to_lowercase()).cloned();
    levels.entry(spelt.unwrap_or_else(|| level.to_owned())).or_default().push((name, path));
}

fn choose(mut levels: Levels, level: Option<&str>, map: &str) -> Result<Vec<(String, PathBuf)>, String> {
    if levels.len() <= usize::from(level.is_none()) {
        return Ok(levels.into_values().next().unwrap_or_default());
    }
    // A map's name cannot have the spaces and apostrophes that a level's may.
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let wanted = level.unwrap_or(map);
    let alike: Vec<_> = levels.keys().filter(|name| letters(name) == letters(wanted)).cloned().collect();
    let names = levels.keys().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    levels.remove(if let [only] = &alike[..] { only.as_str() } else { wanted }).ok_or_else(|| match level {
        Some(level) => format!("has no level {level:?}, only {names}"),
        None => format!("holds several levels ({names}): choose one with --level"),
    })
}

fn folders(dir: &Path, name: &str) -> Result<Vec<PathBuf>, Error> {
    let Some(parent) = files::find(dir, name)?.filter(|parent| parent.is_dir()) else {
        return Ok(Vec::new());
    };
    Ok(files::list(&parent)?.into_iter().filter(|path| path.is_dir()).collect())
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn measure((name, path): (String, PathBuf)) -> Result<SaveFile, Error> {
    let metadata = fs::metadata(&path).map_err(|error| files::unreadable(&path, &error))?;
    Ok(SaveFile { name, path, bytes: metadata.len() })
}
