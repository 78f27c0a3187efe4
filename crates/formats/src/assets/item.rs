//! Items, and the state bytes that new ones start with.

use uuid::Uuid;
use worldkeep_world::{
    content::{Clothing, FuelCan, Garment, Gun, ItemKind, LootClass, Size, Slot, Span},
    ids::AssetId,
};

use super::{
    barricade::{self, Stock},
    file::Fields,
};
use crate::{Error, text::Dict};

const BARRICADES: [&str; 11] = [
    "barricade",
    "beacon",
    "charge",
    "farm",
    "generator",
    "library",
    "oil_pump",
    "sentry",
    "storage",
    "tank",
    "trap",
];
#[rustfmt::skip]
const OTHERS: [&str; 39] = [
    "arrest_end", "arrest_start", "backpack", "barrel", "box", "cloud", "compass", "detonator", "filter", "fisher",
    "food", "fuel", "glasses", "grip", "grower", "gun", "hat", "key", "magazine", "map", "mask", "medical", "melee",
    "optic", "pants", "refill", "shirt", "sight", "structure", "supply", "tactical", "throwable", "tire", "tool",
    "vehicle_lockpick_tool", "vehicle_paint_tool", "vehicle_repair_tool", "vest", "water",
];
/// Where a gun's state keeps the id of its magazine, as two bytes.
pub const MAGAZINE_OFFSET: usize = 8;

/// An item whose references to other assets are still to be resolved.
pub struct Item {
    pub kind: ItemKind,
    pub has_display_name: bool,
    pub magazine: Option<Uuid>,
    pub stock: Vec<Stock>,
}

impl Item {
    /// The `Type` word, given that word or a class name such as `itemgunasset`.
    pub fn category(class: &str, keys: &Dict) -> Option<&'static str> {
        let known = |word: &str| {
            let letters = || word.bytes().filter(|&byte| byte != b'_');
            BARRICADES
                .into_iter()
                .chain(OTHERS)
                .find(|known| known.bytes().filter(|&byte| byte != b'_').eq(letters()))
        };
        match class.strip_prefix("item").and_then(|rest| rest.strip_suffix("asset")) {
            Some(inner) => keys.word("Type").and_then(|word| known(&word)).or_else(|| known(inner)),
            None => known(class),
        }
    }

    pub fn read(fields: &mut Fields<'_>, category: &str, name: Option<String>) -> Result<Self, Error> {
        let keys = fields.keys;
        let has_display_name = name.is_some();
        let mut kind = common(keys, category, name.unwrap_or_else(|| fields.own_name()));
        let (mut magazine, mut stock) = (None, Vec::new());
        match category {
            "gun" => {
                let rounds = |key| keys.integer::<u8>(key).unwrap_or(0);
                kind.gun = Some(Gun {
                    rounds: Span { min: rounds("Ammo_Min").into(), max: rounds("Ammo_Max").into() },
                });
                kind.state = gun_state(keys, rounds("Ammo_Max"));
                magazine = keys.guid("Magazine");
            }
            "fuel" => {
                let capacity: u16 = keys.integer("Fuel").unwrap_or(0);
                let used_up_by_pouring = keys.bool("Delete_After_Filling_Target").unwrap_or(false);
                kind.fuel_can = Some(FuelCan { capacity, used_up_by_pouring });
                let full = capacity.to_le_bytes().to_vec();
                (kind.state, kind.admin_state) = if keys.bool("Always_Spawn_Full") == Some(true) {
                    (full, None)
                } else {
                    (vec![0; 2], Some(full))
                };
            }
            "refill" => (kind.state, kind.admin_state) = (vec![0], Some(vec![1])),
            "melee" if keys.has("Light") => kind.state = vec![1],
            "glasses" if keys.word("Vision").is_some() => kind.state = vec![1],
            "structure" => kind.barricade = Some(barricade::structure(fields)),
            _ if BARRICADES.contains(&category) => stock = barricade::read_into(&mut kind, fields)?,
            _ => {}
        }
        Ok(Self { kind, has_display_name, magazine, stock })
    }
}

fn common(keys: &Dict, category: &str, name: String) -> ItemKind {
    let count = |key| u32::from(at_least_one(keys, key));
    let quality =
        |key, default| if keys.has(key) { keys.integer::<u8>(key).unwrap_or(0).into() } else { default };
    let clothing = clothing(keys, category);
    ItemKind {
        name,
        category: category.to_owned(),
        size: Size { width: at_least_one(keys, "Size_X"), height: at_least_one(keys, "Size_Y") },
        amount: count("Amount"),
        loot_amount: Span { min: count("Count_Min"), max: count("Count_Max") },
        loot_quality: Span { min: quality("Quality_Min", 10), max: quality("Quality_Max", 90) },
        loot_class: match category {
            "food" => LootClass::Food,
            "water" => LootClass::Water,
            "gun" | "melee" => LootClass::Weapon,
            "magazine" => LootClass::Magazine,
            _ if clothing.is_some() => LootClass::Clothing,
            _ => LootClass::Other,
        },
        pro: keys.has("Pro"),
        slot: match keys.word("Slot").as_deref() {
            Some("primary") => Slot::Primary,
            Some("secondary") => Slot::Secondary,
            Some("tertiary") => Slot::Tertiary,
            Some("any") => Slot::Any,
            _ => Slot::None,
        },
        equippable: keys.bool("Can_Player_Equip").unwrap_or(keys.word("Useable").is_some()),
        drops_on_death: keys.bool("Should_Drop_On_Death").unwrap_or(true),
        manual_drop: keys.bool("Allow_Manual_Drop").unwrap_or(true),
        skin_lookup: AssetId(
            keys.integer::<u16>("Shared_Skin_Lookup_ID").or(keys.integer("ID")).unwrap_or(0).into(),
        ),
        clothing,
        ..ItemKind::default()
    }
}

pub fn at_least_one(keys: &Dict, key: &str) -> u16 {
    keys.integer::<u8>(key).unwrap_or(1).max(1).into()
}

fn clothing(keys: &Dict, category: &str) -> Option<Clothing> {
    let (garment, has_pockets) = match category {
        "backpack" => (Garment::Backpack, true),
        "vest" => (Garment::Vest, true),
        "shirt" => (Garment::Shirt, true),
        "pants" => (Garment::Pants, true),
        "hat" => (Garment::Hat, false),
        "mask" => (Garment::Mask, false),
        "glasses" => (Garment::Glasses, false),
        _ => return None,
    };
    let cells = |key| keys.integer::<u8>(key).filter(|_| has_pockets && !keys.has("Pro")).unwrap_or(0).into();
    Some(Clothing { garment, page: Size { width: cells("Width"), height: cells("Height") } })
}

fn gun_state(keys: &Dict, rounds: u8) -> Vec<u8> {
    let fitted =
        ["Sight", "Tactical", "Grip", "Barrel", "Magazine"].map(|key| keys.integer::<u16>(key).unwrap_or(0));
    let modes = [(keys.has("Auto"), 2), (keys.has("Semi"), 1), (keys.integer::<i32>("Bursts") > Some(0), 3)];
    let mode = modes.into_iter().find_map(|(present, mode)| present.then_some(mode)).unwrap_or(0);
    fitted.into_iter().flat_map(u16::to_le_bytes).chain([rounds, mode, 1]).chain([100; 5]).collect()
}
