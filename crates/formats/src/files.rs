//! Finding and reading files that were made on another machine.

use std::{
    fs,
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use crate::{Error, Place};

pub const MIB: u64 = 1 << 20;
const MAX_FOLDER_ENTRIES: usize = 100_000;

/// The entries of a folder, in code point order.
pub fn list(dir: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(dir).map_err(|error| unreadable(dir, &error))?;
    let paths =
        entries.take(MAX_FOLDER_ENTRIES + 1).map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = paths.map_err(|error| unreadable(dir, &error))?;
    if paths.len() > MAX_FOLDER_ENTRIES {
        return Err(Error::new(
            dir,
            Place::Whole,
            format!("holds more than the limit of {MAX_FOLDER_ENTRIES} entries"),
        ));
    }
    paths.sort();
    Ok(paths)
}

/// Finds `relative` under `dir` in any letter case, preferring the exact spelling. `..` and absolute paths find nothing.
pub fn find(dir: &Path, relative: impl AsRef<Path>) -> Result<Option<PathBuf>, Error> {
    let mut found = dir.to_owned();
    for component in relative.as_ref().components() {
        let name = match component {
            Component::CurDir => continue,
            Component::Normal(name) if found.is_dir() => name,
            _ => return Ok(None),
        };
        let exact = found.join(name);
        found = if exact.symlink_metadata().is_ok() {
            exact
        } else {
            let Some(other) = named(&list(&found)?, &name.to_string_lossy()).cloned() else {
                return Ok(None);
            };
            other
        };
    }
    Ok(Some(found))
}

/// The path whose last part is `name` in any letter case, preferring the exact spelling.
pub fn named<'a>(paths: &'a [PathBuf], name: &str) -> Option<&'a PathBuf> {
    let lower = name.to_lowercase();
    let alike =
        |path: &&PathBuf| path.file_name().is_some_and(|own| own.to_string_lossy().to_lowercase() == lower);
    paths
        .iter()
        .find(|path| path.file_name().is_some_and(|own| own == name))
        .or_else(|| paths.iter().find(alike))
}

/// Reads a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let too_large = || Error::new(path, Place::Whole, format!("is larger than the limit of {limit} bytes"));
    let metadata = fs::metadata(path).map_err(|error| unreadable(path, &error))?;
    // Opening a pipe would block for ever.
    if !metadata.is_file() {
        return Err(Error::new(path, Place::Whole, "is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a text file of at most `limit` bytes, and refuses one that is not valid text.
pub fn read_text(path: &Path, limit: u64) -> Result<String, Error> {
    let Decoded { text, first_fault } = decode(&read(path, limit)?);
    match first_fault {
        None => Ok(text),
        Some(place) => Err(Error::new(path, place, "is not valid UTF-8, or UTF-16 with a byte order mark")),
    }
}

pub struct Decoded {
    /// Without its byte order mark, and with U+FFFD for bytes that are not text.
    pub text: String,
    /// The line of the first such bytes.
    pub first_fault: Option<Place>,
}

/// Decodes UTF-8, or UTF-16 where a byte order mark says so.
pub fn decode(bytes: &[u8]) -> Decoded {
    let (text, sound) = match bytes {
        [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            (String::from_utf8_lossy(rest).into_owned(), str::from_utf8(rest).is_ok())
        }
    };
    let first_fault =
        (!sound).then(|| Place::line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(text.len())));
    Decoded { text, first_fault }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let (pairs, odd) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    match String::from_utf16(&units) {
        Ok(text) => (text, odd.is_empty()),
        Err(_) => (String::from_utf16_lossy(&units), false),
    }
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::new(path, Place::Whole, format!("cannot be read: {error}"))
}
