//! The top level of `world.toml`.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use toml::{
    Spanned,
    de::{DeTable, Deserializer, ValueDeserializer},
};

use super::{
    ground::Ground,
    items::Item,
    layout::{Layout, Solid},
    loot::Table,
    settings::SettingsPatch,
    source::Source,
    values::Text,
};
use crate::{Error, Place};

const FORMAT: i64 = 1;
const MAX_DEFINITIONS: usize = 65_536;

/// A TOML table whose keys are the author's own.
pub type Keyed<T> = BTreeMap<Spanned<Text>, T>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Document {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    pub settings: SettingsPatch,
    pub ground: Option<Spanned<Ground>>,
    pub items: Keyed<Item>,
    pub loot: Keyed<Table>,
    pub prefabs: Keyed<Layout>,
    pub layout: Layout,
    pub object_boxes: Keyed<Vec<Spanned<Solid>>>,
    pub barricade_boxes: Keyed<Vec<Spanned<Solid>>>,
}

impl Document {
    pub fn parse(source: &Source) -> Result<Self, Error> {
        let located = |error: toml::de::Error| {
            let cause = error.message().trim().replacen(" field `", " key `", 1);
            source.error_at(error.span().map(|span| span.start), cause)
        };
        let root = DeTable::parse(source.text).map_err(|error| with_hint(located(error), source.text))?;
        // Before any other key, since those of a newer format would only be "unknown".
        check_format(root.get_ref(), source)?;
        for section in ["items", "loot", "prefabs", "object_boxes", "barricade_boxes"] {
            if let Some(table) = root.get_ref().get(section)
                && table.get_ref().as_table().is_some_and(|table| table.len() > MAX_DEFINITIONS)
            {
                let cause = format!("`{section}` has more than the limit of {MAX_DEFINITIONS} entries");
                return Err(source.error(table, cause));
            }
        }
        Self::deserialize(Deserializer::from(root)).map_err(located)
    }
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

fn check_format(root: &DeTable, source: &Source) -> Result<(), Error> {
    let Some(value) = root.get("format") else {
        return Err(source.error_at(Some(0), format!("a world pack must begin with `format = {FORMAT}`")));
    };
    let cause = match i64::deserialize(ValueDeserializer::from(value.clone())) {
        Ok(FORMAT) => return Ok(()),
        Ok(newer) if newer > FORMAT => {
            format!("format {newer} is newer than this Worldkeep, which reads format {FORMAT}; upgrade it")
        }
        _ => format!("`format` must be the whole number {FORMAT}"),
    };
    Err(source.error(value, cause))
}
