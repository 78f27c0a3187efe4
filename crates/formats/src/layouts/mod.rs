//! The level generator's input: folders of the game's layout tables, and the short TOML form.
//!
//! A fault becomes a [`Finding`], and stops only the expeditions that it touches.

mod join;
mod optional;
mod plan;
mod rundown;
mod short;
mod sources;
mod tables;
mod value;
mod zones;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde::Serialize;
use worldkeep_levelgen::layout::{Code, Expedition, Finding};

use self::{sources::Sources, tables::Tables};
use crate::{Error, Place};

/// The built-in layout, in the TOML form.
pub const EXAMPLE: &str = include_str!("../../layouts/pumpworks.toml");
const EXAMPLE_FILE: &str = "pumpworks.toml";

/// Expeditions in one load, and their zones together.
const MAX_EXPEDITIONS: usize = 4096;
const MAX_ZONES: usize = 65_536;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layouts {
    /// In the order of the files. Ids are unique.
    pub entries: Vec<Entry>,
    /// Every finding once, those of blocks that no expedition uses included.
    pub findings: Vec<Finding>,
    pub files: Vec<FileReport>,
    pub totals: Totals,
}

/// An expedition that the files list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Such as `31/C3`, or the name of a TOML file without its extension.
    pub id: String,
    pub enabled: bool,
    /// It has passed its check. `None` if one of the findings is an error.
    pub expedition: Option<Expedition>,
    /// The findings that touch it.
    pub findings: Vec<Finding>,
}

impl Entry {
    /// The expedition, or the first error that stops it.
    pub fn result(&self) -> Result<&Expedition, &Finding> {
        self.expedition.as_ref().ok_or_else(|| {
            self.findings
                .iter()
                .find(|finding| finding.is_error())
                .expect("only an error stops an expedition")
        })
    }
}

/// Disabled entries and faulty blocks count too, except as `buildable`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    #[serde(flatten)]
    pub counts: Counts,
    pub buildable: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub layouts: usize,
    pub zones: usize,
    pub rundowns: usize,
    pub expeditions: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FileReport {
    /// The path within the folder that was given.
    #[serde(skip)]
    pub name: String,
    pub bytes: usize,
    /// Any of `bom`, `utf-16`, `crlf`, `comments` and `trailing-commas`.
    pub dialect: Vec<&'static str>,
    /// For a file with layouts or rundowns.
    #[serde(flatten)]
    pub counts: Option<Counts>,
    /// For a file with other blocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocks: Option<usize>,
}

impl Layouts {
    /// Reads folders of tables, TOML files and folders of those; later paths win. With no path it gives the
    /// built-in layout.
    ///
    /// Fails only if a path is of no use, or a file is unreadable and nothing at all can be built.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let Some(first) = paths.first().map(AsRef::as_ref) else { return Ok(Self::example()) };
        let sources = Sources::read(paths)?;
        let mut layouts = Self::default();
        let mut faults: Vec<Error> = Vec::new();

        let tables = Tables::gather(&sources.json, &mut layouts);
        faults.extend(sources.json.iter().filter_map(|file| file.root.as_ref().err().cloned()));
        let too_many = |cause| Error::new(first, Place::Whole, cause);
        rundown::read_all(&tables, &mut layouts).map_err(too_many)?;
        for path in &sources.toml {
            faults.extend(short::read(path, &mut layouts).err());
        }
        layouts.finish();
        match faults.into_iter().next() {
            Some(fault) if layouts.totals.buildable == 0 => Err(fault),
            _ => Ok(layouts),
        }
    }

    /// The built-in layout.
    pub fn example() -> Self {
        Self::from_toml(EXAMPLE_FILE, EXAMPLE).expect("the built-in layout is valid")
    }

    /// The one layout in the text of a TOML file, which `file_name` gives its id.
    pub fn from_toml(file_name: &str, text: &str) -> Result<Self, Error> {
        let mut layouts = Self::default();
        short::add(Path::new(file_name), text, &mut layouts)?;
        layouts.finish();
        Ok(layouts)
    }

    /// Finds an id in any letter case, preferring the exact spelling.
    pub fn get(&self, id: &str) -> Option<&Entry> {
        let exact = self.entries.iter().find(|entry| entry.id == id);
        exact.or_else(|| self.entries.iter().find(|entry| entry.id.eq_ignore_ascii_case(id)))
    }

    /// The enabled expeditions that have no error.
    pub fn buildable(&self) -> impl Iterator<Item = &Expedition> {
        self.entries.iter().filter(|entry| entry.enabled).filter_map(|entry| entry.expedition.as_ref())
    }

    fn finish(&mut self) {
        let keep_first = |findings: &mut Vec<Finding>| {
            let mut seen = BTreeSet::new();
            findings.retain(|finding| seen.insert(finding.clone()));
        };
        for entry in &mut self.entries {
            keep_first(&mut entry.findings);
            self.findings.extend(entry.findings.iter().cloned());
        }
        keep_first(&mut self.findings);
        self.totals.counts.expeditions = self.entries.len();
        self.totals.buildable = self.buildable().count();
    }
}

/// The file and block that something was read from.
#[derive(Clone, Debug, Default)]
struct Origin {
    path: PathBuf,
    /// The path within the folder that was given. An expedition keeps this one, so that it is the same
    /// wherever its files lie.
    name: String,
    block: Option<String>,
}

impl Origin {
    fn finding(&self, code: Code, message: impl Into<String>) -> Finding {
        let file = Some(self.path.display().to_string());
        Finding { file, block: self.block.clone(), ..Finding::new(code, message) }
    }
}

fn bad_file(error: &Error) -> Finding {
    let line = if let Place::Line(line) = error.place { Some(line) } else { None };
    Finding {
        file: Some(error.file.display().to_string()),
        line,
        ..Finding::new(Code::BadFile, &error.cause)
    }
}
