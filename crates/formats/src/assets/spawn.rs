//! Spawn tables as their files state them, before linking.

use uuid::Uuid;

use super::file::Fields;
use crate::text::Dict;

/// A count may promise this many numbered entries, or one for each key of the file if that is more.
const MAX_UNWRITTEN_ENTRIES: usize = 256;

/// How one asset names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    Table(u16),
    Item(u16),
    Guid(Uuid),
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub target: Option<Reference>,
    pub weight: u32,
    pub is_override: bool,
}

pub struct Table {
    pub children: Vec<Entry>,
    /// The tables that this one adds itself to.
    pub roots: Vec<Entry>,
}

impl Reference {
    pub fn first_of(table: Option<u16>, item: Option<u16>, guid: Option<Uuid>) -> Option<Self> {
        let set = |id: Option<u16>| id.filter(|&id| id != 0);
        set(table).map(Self::Table).or(set(item).map(Self::Item)).or(guid.map(Self::Guid))
    }
}

impl Table {
    pub fn read(fields: &mut Fields<'_>) -> Self {
        Self { children: entries(fields, "Table"), roots: entries(fields, "Root") }
    }
}

/// `noun` is `Table` or `Root`.
fn entries(fields: &mut Fields<'_>, noun: &str) -> Vec<Entry> {
    let (keys, plural) = (fields.keys, format!("{noun}s"));
    if keys.list(&plural).is_some() {
        return keys.dicts(&plural).filter_map(listed).collect();
    }
    let count = keys.integer::<i32>(&plural).unwrap_or(0).max(0) as usize;
    let limit = keys.key_count().max(MAX_UNWRITTEN_ENTRIES);
    if count > limit {
        fields.warn(
            &plural,
            format!("{count} is more entries than the file holds; the first {limit} are read"),
        );
    }
    (0..count.min(limit)).map(|index| numbered(fields, noun, index)).collect()
}

fn listed(keys: &Dict) -> Option<Entry> {
    let target =
        Reference::first_of(keys.integer("LegacySpawnId"), keys.integer("LegacyAssetId"), keys.guid("Guid"))?;
    let is_override = keys.bool("IsOverride").unwrap_or(false);
    let weight = keys.integer::<i32>("Weight").unwrap_or(is_override.into());
    (weight > 0).then_some(Entry { target: Some(target), weight: weight as u32, is_override })
}

fn numbered(fields: &mut Fields<'_>, noun: &str, index: usize) -> Entry {
    let (keys, is_root) = (fields.keys, noun == "Root");
    let key = |field: &str| format!("{noun}_{index}_{field}");
    let item = keys.integer(&key("Asset_ID")).filter(|_| !is_root);
    let is_override = is_root && keys.has(&key("Override"));
    let weight = keys.integer::<i32>(&key("Weight")).unwrap_or(is_override.into());
    if weight < 0 {
        fields.warn(&key("Weight"), format!("{weight} is negative, and is taken as 0"));
    }
    let target = Reference::first_of(keys.integer(&key("Spawn_ID")), item, keys.guid(&key("GUID")));
    Entry { target, weight: weight.max(0) as u32, is_override }
}
