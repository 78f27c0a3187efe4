//! TOML documents that begin with a format version.

use std::path::Path;

use serde::Deserialize;
use toml::{
    Spanned,
    de::{DeTable, ValueDeserializer},
};

use crate::{Error, Place};

/// Parses `what`, and checks its version before any other key, since those of a newer format would only be
/// "unknown".
pub fn versioned<'a>(
    file: &Path,
    text: &'a str,
    what: &str,
    format: i64,
) -> Result<Spanned<DeTable<'a>>, Error> {
    let root = DeTable::parse(text).map_err(|error| with_hint(located(file, text, &error), text))?;
    let Some(value) = root.get_ref().get("format") else {
        return Err(Error::new(file, Place::Line(1), format!("{what} must begin with `format = {format}`")));
    };
    let cause = match i64::deserialize(ValueDeserializer::from(value.clone())) {
        Ok(same) if same == format => return Ok(root),
        Ok(newer) if newer > format => {
            format!("format {newer} is newer than this Worldkeep, which reads format {format}; upgrade it")
        }
        _ => format!("`format` must be the whole number {format}"),
    };
    Err(Error::new(file, Place::line_at(text, value.span().start), cause))
}

pub fn located(file: &Path, text: &str, error: &toml::de::Error) -> Error {
    let place = error.span().map_or(Place::Whole, |span| Place::line_at(text, span.start));
    Error::new(file, place, error.message().trim().replacen(" field `", " key `", 1))
}

/// Text pasted from a web page or a word processor brings characters that only look like TOML's own.
fn with_hint(mut error: Error, text: &str) -> Error {
    let Place::Line(number) = error.place else { return error };
    let line = text.lines().nth(number - 1).unwrap_or_default();
    if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        error.cause += " (the line has a non-breaking or other special space; type a plain one)";
    } else if line.contains(['‘', '’', '“', '”']) {
        error.cause += " (the line has curly quotes; type straight ones)";
    }
    error
}
