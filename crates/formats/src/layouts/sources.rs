//! Finds the files that the given paths hold, and parses those that are JSON.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use super::{FileReport, MAX_EXPEDITIONS, tables::Table};
use crate::{
    Error, Place,
    files::{self, MIB},
    text::{Node, json},
};

const MAX_FILE: u64 = 64 * MIB;
const MAX_ALL_FILES: usize = 256 * MIB as usize;
/// Files and folders under one `PartialData`.
const MAX_PARTIAL_ENTRIES: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Table(Table),
    Partial,
    /// A file of partial data whose name starts with `_`. It holds no blocks.
    Numbering,
}

pub struct JsonFile {
    pub path: PathBuf,
    pub role: Role,
    pub report: FileReport,
    pub root: Result<Node, Error>,
}

/// Files in the order that they apply.
pub struct Sources {
    pub json: Vec<JsonFile>,
    pub toml: Vec<PathBuf>,
}

impl Sources {
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let mut wanted: Vec<(&Path, PathBuf, Role)> = Vec::new();
        let mut toml: Vec<PathBuf> = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let refuse = |cause: &str| Err(Error::new(path, Place::Whole, cause));
            let listed = if path.is_file() { vec![path.to_owned()] } else { files::list(path)? };
            let found = if path.is_file() { Vec::new() } else { json_files(&listed)? };
            // Beside tables, a TOML file is some tool's settings.
            if found.is_empty() {
                let own = |file: &PathBuf| has_extension(file, "toml") && (file == path || !is_hidden(file));
                let own: Vec<PathBuf> = listed.into_iter().filter(own).collect();
                if own.is_empty() && path.is_file() {
                    return refuse("is neither a folder nor a .toml file; for a table, give its folder");
                }
                let stems: BTreeSet<_> = own.iter().map(|file| file.file_stem()).collect();
                toml.retain(|earlier| !stems.contains(&earlier.file_stem()));
                toml.extend(own);
                toml.dedup_by(|a, b| a.file_stem() == b.file_stem());
            }
            if toml.len() > MAX_EXPEDITIONS {
                return refuse(&format!("holds more than the limit of {MAX_EXPEDITIONS} layouts"));
            }
            for (file, role) in found {
                if let Role::Table(_) = role {
                    wanted.retain(|(_, _, earlier)| *earlier != role);
                }
                wanted.push((path, file, role));
            }
        }
        if let Some(first) = paths.first().filter(|_| wanted.is_empty() && toml.is_empty()) {
            let cause = "holds no layouts: no RundownDataBlock or LevelLayoutDataBlock table, no PartialData \
                         folder and no .toml file";
            return Err(Error::new(first.as_ref(), Place::Whole, cause));
        }

        let (mut json, mut bytes) = (Vec::new(), 0);
        for (folder, path, role) in wanted {
            let file = JsonFile::read(folder, path, role);
            bytes += file.report.bytes;
            if bytes > MAX_ALL_FILES {
                let cause = format!("the files are larger than the limit of {MAX_ALL_FILES} bytes together");
                return Err(Error::new(folder, Place::Whole, cause));
            }
            json.push(file);
        }
        Ok(Self { json, toml })
    }
}

impl JsonFile {
    fn read(folder: &Path, path: PathBuf, role: Role) -> Self {
        let mut report = FileReport { name: name_within(folder, &path), ..FileReport::default() };
        let root = files::read(&path, MAX_FILE).and_then(|bytes| {
            report.bytes = bytes.len();
            // Bytes that are not text can only spoil a label or a comment.
            let text = files::decode(&bytes).text;
            let (root, extras) = json::parse_any(&path, &text)?;
            let traits = [
                ("bom", bytes.starts_with(b"\xef\xbb\xbf")),
                ("utf-16", bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff")),
                ("crlf", text.contains("\r\n")),
                ("comments", extras.comments),
                ("trailing-commas", extras.trailing_commas),
            ];
            report.dialect = traits.into_iter().filter_map(|(name, has)| has.then_some(name)).collect();
            let cause = match (role, &root) {
                (Role::Table(_), Node::Dict(table)) => match table.get("Blocks") {
                    None | Some(Node::Empty | Node::List(_)) => return Ok(root),
                    Some(_) => "is not a table: `Blocks` must be a list",
                },
                (Role::Table(_), Node::Empty) => "is empty; an empty table is written {}",
                (Role::Table(_), _) => "is not a table: it must be an object with a list of `Blocks`",
                (_, Node::Empty) if text.trim().is_empty() => "is empty",
                (_, Node::Text(_)) => "is neither a block nor a list of blocks",
                _ => return Ok(root),
            };
            Err(Error::new(&path, Place::Whole, cause))
        });
        let root = if role == Role::Numbering { Ok(Node::Empty) } else { root };
        Self { path, role, report, root }
    }
}

/// The tables among a folder's entries, and then its partial data.
fn json_files(entries: &[PathBuf]) -> Result<Vec<(PathBuf, Role)>, Error> {
    let mut found = Vec::new();
    for table in Table::ALL {
        let name = table.name();
        let file = files::named(entries, &format!("GameData_{name}DataBlock_bin.json"))
            .or_else(|| files::named(entries, &format!("{name}DataBlock.json")));
        found.extend(file.map(|file| (file.clone(), Role::Table(table))));
    }
    if let Some(partial) = files::named(entries, "PartialData").filter(|path| path.is_dir()) {
        found.extend(partial_files(partial)?.into_iter().map(|file| {
            let role = if starts_with(&file, b'_') { Role::Numbering } else { Role::Partial };
            (file, role)
        }));
    }
    Ok(found)
}

fn partial_files(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let (mut found, mut folders, mut visited, mut entries) =
        (Vec::new(), vec![root.to_owned()], BTreeSet::new(), 0);
    while let Some(folder) = folders.pop() {
        // Links may lead in a circle.
        if !visited.insert(folder.canonicalize().map_err(|error| files::unreadable(&folder, &error))?) {
            continue;
        }
        let listed = files::list(&folder)?;
        entries += listed.len();
        if entries > MAX_PARTIAL_ENTRIES {
            let cause = format!("holds more than the limit of {MAX_PARTIAL_ENTRIES} entries");
            return Err(Error::new(root, Place::Whole, cause));
        }
        for path in listed.into_iter().filter(|path| !is_hidden(path)) {
            if path.is_dir() {
                folders.push(path);
            } else if has_extension(&path, "json") {
                found.push(path);
            }
        }
    }
    found.sort_by_cached_key(|path| name_within(root, path));
    Ok(found)
}

/// With `/` between its parts on every platform.
fn name_within(folder: &Path, path: &Path) -> String {
    let parts: Vec<_> =
        path.strip_prefix(folder).unwrap_or(path).iter().map(OsStr::to_string_lossy).collect();
    parts.join("/")
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

fn starts_with(path: &Path, first: u8) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().first() == Some(&first))
}

/// Such as an editor's settings, or the `._` files of an archive made on a Mac.
fn is_hidden(path: &Path) -> bool {
    starts_with(path, b'.')
}
