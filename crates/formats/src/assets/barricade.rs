//! What barricades and structures become when they are built.

use worldkeep_world::content::{BarricadeKind, GeneratorKind, ItemKind, Origin, Role, Size, StorageKind};

use super::{file::Fields, item::at_least_one, shapes, spawn::Reference};
use crate::{Error, Place, text::Dict};

/// In the order of the numbers that saves use.
#[rustfmt::skip]
const BUILDS: [&str; 40] = [
    "fortification", "barricade", "door", "gate", "bed", "ladder", "storage", "farm", "torch", "campfire",
    "spike", "wire", "generator", "spot", "safezone", "freeform", "sign", "vehicle", "claim", "beacon",
    "storage_wall", "barrel_rain", "oil", "cage", "shutter", "tank", "charge", "sentry", "sentry_freeform", "oven",
    "library", "oxygenator", "glass", "note", "hatch", "mannequin", "stereo", "sign_wall", "clock", "barricade_wall",
];
const MAX_WIRE_METRES: f32 = 256.0;

/// Items that a new container holds.
pub struct Stock {
    pub source: Reference,
    pub copies: u32,
    pub origin: Origin,
}

pub fn structure(fields: &mut Fields<'_>) -> BarricadeKind {
    let boxes = shapes::structure(&fields.keys.word("Construct").unwrap_or_default(), &fields.own_name());
    BarricadeKind { role: Role::Structure, boxes, ..common(fields) }
}

/// Makes `kind` a barricade, and gives its stock.
pub fn read_into(kind: &mut ItemKind, fields: &mut Fields<'_>) -> Result<Vec<Stock>, Error> {
    let keys = fields.keys;
    let build = keys.word("Build").unwrap_or_default();
    let Some(number) = BUILDS.iter().position(|known| *known == build) else {
        return Err(Error::new(fields.file, Place::Named("Build".into()), "is missing or not a known word"));
    };
    let role = match build.as_str() {
        "door" | "gate" | "shutter" | "hatch" => Role::Door,
        "storage" | "storage_wall" | "sentry" | "sentry_freeform" => Role::Storage(storage(keys)),
        "generator" => Role::Generator(generator(fields)),
        "safezone" => Role::Radiator,
        _ => Role::Plain,
    };
    let needs_power = match build.as_str() {
        "spot" | "safezone" | "oil" | "cage" | "oven" | "oxygenator" | "clock" => true,
        "sentry" | "sentry_freeform" => keys.bool("Requires_Power").unwrap_or(true),
        "spike" | "wire" => keys.bool("Requires_Power").unwrap_or(false),
        _ => false,
    };
    kind.state = vec![0; state_length(&build, &role)];
    kind.admin_state =
        keys.integer::<u16>("Resource").filter(|_| build == "tank").map(|full| full.to_le_bytes().into());
    let stock = if matches!(role, Role::Storage(_)) { stock(keys) } else { Vec::new() };
    let boxes = shapes::barricade(&build);
    kind.barricade =
        Some(BarricadeKind { role, build: Some(number as u8), needs_power, boxes, ..common(fields) });
    Ok(stock)
}

fn common(fields: &mut Fields<'_>) -> BarricadeKind {
    BarricadeKind {
        health: fields.keys.integer::<u16>("Health").unwrap_or(0).into(),
        range: fields.measure("Range", 0.0),
        locked: fields.keys.has("Locked"),
        unsaveable: fields.keys.has("Unsaveable"),
        ..BarricadeKind::default()
    }
}

fn storage(keys: &Dict) -> StorageKind {
    StorageKind {
        size: Size { width: at_least_one(keys, "Storage_X"), height: at_least_one(keys, "Storage_Y") },
        display: keys.has("Display"),
        closes_out_of_range: keys.bool("Should_Close_When_Outside_Range").unwrap_or(false),
        players_can_open: keys.bool("Can_Players_Open").unwrap_or(true),
        deletes_items_on_destroy: keys.bool("Delete_Contained_Items_On_Destroy").unwrap_or(false),
        default_items: Vec::new(),
    }
}

fn stock(keys: &Dict) -> Vec<Stock> {
    let read = |entry: &Dict| {
        Some(Stock {
            source: Reference::first_of(None, entry.integer("Asset"), entry.guid("Asset"))?,
            copies: entry
                .integer::<i32>("Amount")
                .unwrap_or(1)
                .try_into()
                .ok()
                .filter(|&copies| copies > 0)?,
            origin: match entry.word("Origin").as_deref() {
                Some("admin") => Origin::Admin,
                Some("craft") => Origin::Craft,
                Some("nature") => Origin::Nature,
                _ => Origin::World,
            },
        })
    };
    keys.dicts("Default_Contained_Items").filter_map(read).collect()
}

fn generator(fields: &mut Fields<'_>) -> GeneratorKind {
    let wire_range = fields.measure("Wirerange", 0.0);
    if wire_range > MAX_WIRE_METRES {
        fields.warn(
            "Wirerange",
            format!("{wire_range} m is more than the {MAX_WIRE_METRES} m that the game advises"),
        );
    }
    GeneratorKind {
        capacity: fields.keys.integer("Capacity").unwrap_or(0),
        wire_range,
        seconds_per_unit: fields.measure("Burn", 0.0),
    }
}

/// A new barricade's state is this many zeros.
fn state_length(build: &str, role: &Role) -> usize {
    match (build, role) {
        ("mannequin", _) => 73,
        (_, Role::Storage(StorageKind { display: true, .. })) => 21,
        ("library", _) => 20,
        ("sign" | "sign_wall" | "note" | "stereo", _) | (_, Role::Storage(_) | Role::Door) => 17,
        ("bed", _) => 8,
        ("farm", _) => 4,
        ("generator", _) => 3,
        ("oil" | "tank", _) => 2,
        ("torch" | "campfire" | "oven" | "spot" | "cage" | "safezone" | "oxygenator" | "barrel_rain", _) => 1,
        _ => 0,
    }
}
