//! Writes a map's objects and buildables as the game's files (OBJ-13). Nothing here does I/O.

mod buildables;
mod hierarchy;
mod objects;

use std::fmt;

use glam::Vec3;
use worldkeep_world::{
    content::{Catalogue, FileSlot, LevelFiles, MapObject},
    space::RegionId,
};

use crate::{
    import::some_of,
    map::{BUILDABLES, OBJECTS},
};

/// One snapshot of a map's objects.
#[derive(Clone, Copy, Debug)]
pub struct Level<'a> {
    pub files: &'a LevelFiles,
    pub catalogue: &'a Catalogue,
    /// The id counter (OBJ-4). `None` writes the imported one.
    pub counter: Option<u32>,
    /// In any order: their slots say where they go.
    pub objects: &'a [MapObject],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Write version 12, even if the imported version can hold everything.
    pub newest_version: bool,
    /// Write a blank in place of each object whose asset is missing (OBJ-14).
    pub drop_missing: bool,
    /// Leave out what the files cannot hold, instead of failing.
    pub keep_going: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Export {
    pub files: Vec<File>,
    /// One for each object that is left out, wholly or in part. There may be as many as objects.
    pub warnings: Vec<String>,
    /// How many the files hold, without blanks and records that were set aside.
    pub objects: u64,
    pub buildables: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub path: &'static str,
    pub bytes: Vec<u8>,
}

/// What the files cannot hold. Each entry names its region.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfit(pub Vec<String>);

impl fmt::Display for Unfit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults = some_of(self.0.iter());
        write!(out, "the game's files cannot hold {faults}; --keep-going leaves that out")
    }
}

impl std::error::Error for Unfit {}

/// With no edits and default options, the files are those that were imported, byte for byte.
pub fn write(level: Level<'_>, options: Options) -> Result<Export, Unfit> {
    let mut writer = Writer { level, options, export: Export::default(), unfit: Vec::new() };
    let files = [(OBJECTS, writer.objects_file()), (BUILDABLES, writer.buildables_file())];
    writer.check_hierarchy();
    let Writer { mut export, unfit, .. } = writer;
    if !unfit.is_empty() && !options.keep_going {
        return Err(Unfit(unfit));
    }
    export.warnings.extend(unfit.iter().map(|fault| format!("left out {fault}")));
    export.files.extend(files.into_iter().filter_map(|(path, bytes)| Some(File { path, bytes: bytes? })));
    Ok(export)
}

struct Writer<'a> {
    level: Level<'a>,
    options: Options,
    export: Export,
    unfit: Vec<String>,
}

/// A record on its way into a grid.
struct Entry<R> {
    slot: FileSlot,
    cell: RegionId,
    /// `None` for a blank, or a record that was set aside.
    id: Option<u64>,
    record: R,
}

impl<R> Entry<R> {
    fn place(&self) -> (RegionId, u64, Option<u64>) {
        (self.cell, self.slot.order, self.id)
    }
}

impl Writer<'_> {
    /// Appends the grid of `entries`, and says how many objects or buildables it holds.
    fn put_grid<R>(
        &mut self,
        out: &mut Vec<u8>,
        noun: &str,
        mut entries: Vec<Entry<R>>,
        put: impl Fn(&R, &mut Vec<u8>),
    ) -> u64 {
        entries.sort_by_key(Entry::place);
        let (mut rest, mut written) = (entries.as_slice(), 0);
        for cell in RegionId::all() {
            let (own, later) = rest.split_at(rest.partition_point(|entry| entry.cell == cell));
            let (fitting, surplus) = own.split_at(own.len().min(u16::MAX.into()));
            out.extend((fitting.len() as u16).to_le_bytes());
            for entry in fitting {
                put(&entry.record, out);
                written += u64::from(entry.id.is_some());
            }
            for entry in surplus {
                let what = entry.id.map_or("an unused record".into(), |id| format!("{noun} {id}"));
                let count = own.len();
                self.unfit
                    .push(format!("{what} in region {cell} (it has {count} records, and room for 65535)"));
            }
            rest = later;
        }
        written
    }

    /// The cell of a record. One without is reported.
    fn cell_of(&mut self, what: fmt::Arguments<'_>, slot: FileSlot, position: Vec3) -> Option<RegionId> {
        let cell = slot.cell_at(position);
        if cell.is_none() {
            self.unfit.push(format!("{what} at {position} (it is outside the world)"));
        }
        cell
    }
}
