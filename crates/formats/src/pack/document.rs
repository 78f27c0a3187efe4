//! The top level of `world.toml`.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use toml::{Spanned, de::Deserializer};

use super::{
    ground::Ground,
    items::Item,
    layout::{Layout, Solid},
    loot::Table,
    objects::Kind,
    settings::SettingsPatch,
    source::Source,
    values::{Guid, Text, Whole},
};
use crate::{
    Error,
    text::toml::{located, versioned},
};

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
    pub objects: Keyed<Kind>,
    /// How many materials each has.
    pub palettes: BTreeMap<Guid, Whole<1, 65_535>>,
    pub prefabs: Keyed<Layout>,
    pub layout: Layout,
    pub object_boxes: Keyed<Vec<Spanned<Solid>>>,
    pub barricade_boxes: Keyed<Vec<Spanned<Solid>>>,
}

impl Document {
    pub fn parse(source: &Source) -> Result<Self, Error> {
        let root = versioned(source.path, source.text, "a world pack", FORMAT)?;
        for section in ["items", "loot", "objects", "palettes", "prefabs", "object_boxes", "barricade_boxes"]
        {
            if let Some(table) = root.get_ref().get(section)
                && table.get_ref().as_table().is_some_and(|table| table.len() > MAX_DEFINITIONS)
            {
                let cause = format!("`{section}` has more than the limit of {MAX_DEFINITIONS} entries");
                return Err(source.error(table, cause));
            }
        }
        Self::deserialize(Deserializer::from(root)).map_err(|error| located(source.path, source.text, &error))
    }
}
