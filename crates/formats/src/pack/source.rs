//! The text of a pack, and what is odd in it.

use std::{collections::BTreeMap, path::Path};

use toml::Spanned;
use worldkeep_world::content::SetAside;

use crate::{Error, Loaded, Place, Warning};

pub struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    /// By byte offset and cause, so that a record in a prefab is reported once however often it is placed.
    odd: BTreeMap<(usize, String), Odd>,
}

struct Odd {
    record: String,
    copies: usize,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        Self { path, text, odd: BTreeMap::new() }
    }

    pub fn error<T>(&self, at: &Spanned<T>, cause: impl ToString) -> Error {
        self.error_at(Some(at.span().start), cause)
    }

    pub fn error_at(&self, offset: Option<usize>, cause: impl ToString) -> Error {
        Error::new(self.path, offset.map_or(Place::Whole, |offset| Place::line_at(self.text, offset)), cause)
    }

    pub fn set_aside<T>(&mut self, at: &Spanned<T>, record: impl ToString, cause: impl ToString) {
        let key = (at.span().start, cause.to_string());
        self.odd.entry(key).or_insert_with(|| Odd { record: record.to_string(), copies: 0 }).copies += 1;
    }

    /// Adds each odd record to the content's `set_aside` and to the warnings, in the order of the text.
    pub fn report(self, loaded: &mut Loaded) {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        let (mut line, mut counted) = (1, 0);
        for ((offset, cause), Odd { mut record, copies }) in self.odd {
            line += self.text.as_bytes()[counted..offset].iter().filter(|&&byte| byte == b'\n').count();
            counted = offset;
            if copies > 1 {
                record += &format!(" ({copies} copies)");
            }
            let warning = format!("{record} is set aside: {cause}");
            loaded.warnings.push(Warning::new(self.path, Place::Line(line), warning));
            let record = format!("line {line}: {record}");
            loaded.content.set_aside.push(SetAside { file: file.to_string(), record, cause });
        }
    }
}
