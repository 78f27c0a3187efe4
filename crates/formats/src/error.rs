//! What went wrong, in which file and where.

use std::{
    fmt::{self, Write},
    path::{Path, PathBuf},
};

/// A fault that stops a load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub file: PathBuf,
    pub place: Place,
    pub cause: String,
}

/// Something odd that a load went past.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub file: PathBuf,
    pub place: Place,
    pub cause: String,
}

/// Where in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// The file or folder as a whole.
    Whole,
    /// Bytes from the start.
    Offset(usize),
    /// Counted from 1.
    Line(usize),
    /// A key or a record, such as `items.axe.size` or `loot table 3`.
    Named(String),
}

impl Place {
    /// The line of `text` that holds the byte at `offset`.
    pub fn line_at(text: &str, offset: usize) -> Self {
        Self::Line(1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    }
}

impl Error {
    pub fn new(file: impl Into<PathBuf>, place: Place, cause: impl ToString) -> Self {
        Self { file: file.into(), place, cause: cause.to_string() }
    }
}

impl Warning {
    pub fn new(file: impl Into<PathBuf>, place: Place, cause: impl ToString) -> Self {
        Self { file: file.into(), place, cause: cause.to_string() }
    }
}

impl From<Error> for Warning {
    fn from(Error { file, place, cause }: Error) -> Self {
        Self { file, place, cause }
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(out, &self.file, &self.place, &self.cause)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(out, &self.file, &self.place, &self.cause)
    }
}

fn describe(out: &mut fmt::Formatter<'_>, file: &Path, place: &Place, cause: &str) -> fmt::Result {
    let file = file.display();
    let text = match place {
        Place::Whole => format!("{file}: {cause}"),
        Place::Offset(offset) => format!("{file}: offset {offset}: {cause}"),
        Place::Line(line) => format!("{file}: line {line}: {cause}"),
        Place::Named(name) => format!("{file}: {name}: {cause}"),
    };
    // Names and causes quote the input, which must not drive a terminal.
    text.chars().try_for_each(|c| {
        if c.is_control() { write!(out, "{}", c.escape_default()) } else { out.write_char(c) }
    })
}
