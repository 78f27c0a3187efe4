//! What an item becomes when it is built.

use serde::Deserialize;
use toml::Spanned;
use worldkeep_world::{
    content::{BarricadeKind, DefaultItem, GeneratorKind, Origin, Role, StorageKind},
    space::OrientedBox,
};

use super::{
    layout::{Frame, Solid},
    names::Names,
    source::Source,
    values::{Cells, Seconds, Text, UpTo, Whole},
};
use crate::Error;

const MAX_BOXES_OF_A_KIND: usize = 1024;
const MAX_DEFAULT_ITEMS: usize = 255;
const USUAL_HEALTH: u32 = 100;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table that describes a barricade")]
pub struct Barricade {
    role: StatedRole,
    health: Option<Whole<1, { u32::MAX }>>,
    locked: bool,
    needs_power: Option<bool>,
    boxes: Vec<Spanned<Solid>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StatedRole {
    #[default]
    Plain,
    Structure,
    Door,
    Radiator,
    Storage(Storage),
    Generator(Generator),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { size = [4, 3] }")]
struct Storage {
    size: Cells,
    #[serde(default)]
    display: bool,
    closes_out_of_range: Option<bool>,
    players_can_open: Option<bool>,
    #[serde(default)]
    deletes_items_on_destroy: bool,
    #[serde(default)]
    default_items: Vec<Spanned<Stock>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { loot = \"medkit\", copies = 2 }")]
struct Stock {
    loot: Text,
    copies: Option<Whole<1, 255>>,
    #[serde(default)]
    full: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with capacity, wire_range and seconds_per_unit")]
struct Generator {
    capacity: u16,
    wire_range: UpTo<256>,
    seconds_per_unit: Spanned<Seconds>,
}

impl Barricade {
    pub fn kind(&self, names: &Names, source: &mut Source) -> Result<BarricadeKind, Error> {
        let role = match &self.role {
            StatedRole::Plain => Role::Plain,
            StatedRole::Structure => Role::Structure,
            StatedRole::Door => Role::Door,
            StatedRole::Radiator => Role::Radiator,
            StatedRole::Storage(storage) => Role::Storage(storage.kind(names, source)?),
            StatedRole::Generator(generator) => Role::Generator(generator.kind(source)?),
        };
        Ok(BarricadeKind {
            health: self.health.map_or(USUAL_HEALTH, |health| health.0),
            locked: self.locked,
            needs_power: self.needs_power.unwrap_or(role == Role::Radiator),
            boxes: own_boxes(&self.boxes, source)?,
            role,
            ..BarricadeKind::default()
        })
    }
}

impl Storage {
    fn kind(&self, names: &Names, source: &mut Source) -> Result<StorageKind, Error> {
        if let Some(extra) = self.default_items.get(MAX_DEFAULT_ITEMS) {
            return Err(
                source.error(extra, format!("more than the limit of {MAX_DEFAULT_ITEMS} default items"))
            );
        }
        let mut default_items = Vec::new();
        for stock in &self.default_items {
            let Stock { loot, copies, full } = stock.get_ref();
            match names.find(loot) {
                Ok(target) => default_items.push(DefaultItem {
                    source: target,
                    copies: copies.map_or(1, |copies| copies.0),
                    origin: if *full { Origin::Admin } else { Origin::World },
                }),
                Err(cause) => source.set_aside(stock, format!("default item `{loot}`"), cause),
            }
        }
        Ok(StorageKind {
            size: self.size.0,
            display: self.display,
            closes_out_of_range: self.closes_out_of_range.unwrap_or(true),
            players_can_open: self.players_can_open.unwrap_or(true),
            deletes_items_on_destroy: self.deletes_items_on_destroy,
            default_items,
        })
    }
}

impl Generator {
    fn kind(&self, source: &Source) -> Result<GeneratorKind, Error> {
        let seconds_per_unit = self.seconds_per_unit.get_ref().0;
        if seconds_per_unit < 0.001 {
            return Err(source.error(&self.seconds_per_unit, "`seconds_per_unit` must be 0.001 or more"));
        }
        Ok(GeneratorKind { capacity: self.capacity, wire_range: self.wire_range.0, seconds_per_unit })
    }
}

/// The boxes of a barricade or an object, in its own frame.
pub fn own_boxes(solids: &[Spanned<Solid>], source: &mut Source) -> Result<Vec<OrientedBox>, Error> {
    if let Some(extra) = solids.get(MAX_BOXES_OF_A_KIND) {
        return Err(source.error(extra, format!("more than the limit of {MAX_BOXES_OF_A_KIND} boxes")));
    }
    let shaped = solids.iter().filter_map(|solid| {
        let shape = solid.get_ref().shape(Frame::OWN);
        shape.map_err(|cause| source.set_aside(solid, solid, cause)).ok()
    });
    Ok(shaped.collect())
}
