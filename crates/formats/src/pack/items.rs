//! `[items]`: the kinds of item.

use serde::Deserialize;
use toml::Spanned;
use worldkeep_world::{
    content::{Catalogue, Clothing, FuelCan, Garment, Gun, ItemKind, LootClass, Slot, Span},
    ids::AssetId,
};

use super::{
    barricades::Barricade,
    document::Keyed,
    names::Names,
    source::Source,
    values::{Between, Cells, Text, Whole},
};
use crate::Error;

const MAX_AMOUNT: u32 = 1_000_000;
const MAX_STATE_BYTES: usize = 255;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table that describes an item")]
pub struct Item {
    pub id: Spanned<Whole<1, { worldkeep_world::content::LEVEL_ASSET_BASE - 1 }>>,
    name: Option<Text>,
    category: Option<Text>,
    size: Option<Cells>,
    amount: Option<Whole<1, MAX_AMOUNT>>,
    #[serde(default)]
    stackable: bool,
    loot_amount: Option<Between<1, MAX_AMOUNT>>,
    loot_quality: Option<Between<0, 100>>,
    loot_class: Option<LootClass>,
    #[serde(default)]
    slot: Slot,
    drops_on_death: Option<bool>,
    manual_drop: Option<bool>,
    clothing: Option<Worn>,
    gun: Option<Loadable>,
    fuel_can: Option<Can>,
    barricade: Option<Barricade>,
    #[serde(default)]
    state: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { garment = \"vest\", page = [4, 3] }")]
struct Worn {
    garment: Garment,
    page: Option<Cells>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { rounds = [2, 8] }")]
struct Loadable {
    rounds: Between<0, 255>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { capacity = 500 }")]
struct Can {
    capacity: u16,
    fuel: Option<u16>,
    #[serde(default)]
    used_up_by_pouring: bool,
}

pub fn add(
    items: &Keyed<Item>,
    names: &Names,
    catalogue: &mut Catalogue,
    source: &mut Source,
) -> Result<(), Error> {
    for (key, item) in items {
        let mut kind = item.kind(key.get_ref());
        if let Some(cause) = item.contradiction(&kind) {
            return Err(source.error(key, format!("item `{key}`: {cause}")));
        }
        kind.barricade =
            item.barricade.as_ref().map(|barricade| barricade.kind(names, source)).transpose()?;
        catalogue.items.insert(AssetId(item.id.get_ref().0), kind);
    }
    Ok(())
}

impl Item {
    fn kind(&self, key: &str) -> ItemKind {
        let usual = ItemKind::default();
        let amount = self.amount.map_or(usual.amount, |amount| amount.0);
        let can = self.fuel_can.as_ref();
        let state = self.state_with(can.map(|can| can.fuel.unwrap_or(can.capacity)));
        let admin_state = Some(self.state_with(can.map(|can| can.capacity))).filter(|full| *full != state);
        ItemKind {
            name: self.name.as_deref().unwrap_or(key).to_owned(),
            category: self.category.as_deref().unwrap_or_default().to_lowercase(),
            size: self.size.map_or(usual.size, |cells| cells.0),
            amount,
            stackable: self.stackable,
            loot_amount: self.loot_amount.map_or(Span { min: 1, max: amount }, |range| range.0),
            loot_quality: self.loot_quality.map_or(usual.loot_quality, |range| range.0),
            loot_class: self.loot_class.unwrap_or_else(|| self.evident_class()),
            slot: self.slot,
            equippable: self.slot != Slot::None,
            drops_on_death: self.drops_on_death.unwrap_or(usual.drops_on_death),
            manual_drop: self.manual_drop.unwrap_or(usual.manual_drop),
            skin_lookup: AssetId(self.id.get_ref().0),
            clothing: self.clothing.as_ref().map(|worn| Clothing {
                garment: worn.garment,
                page: worn.page.map(|cells| cells.0).unwrap_or_default(),
            }),
            gun: self.gun.as_ref().map(|gun| Gun { rounds: gun.rounds.0 }),
            fuel_can: can
                .map(|can| FuelCan { capacity: can.capacity, used_up_by_pouring: can.used_up_by_pouring }),
            state,
            admin_state,
            ..usual
        }
    }

    fn evident_class(&self) -> LootClass {
        if self.clothing.is_some() {
            LootClass::Clothing
        } else if self.gun.is_some() {
            LootClass::Weapon
        } else {
            LootClass::Other
        }
    }

    /// The stated bytes, with a full load of rounds and `fuel` where the rules look for them.
    fn state_with(&self, fuel: Option<u16>) -> Vec<u8> {
        let mut state = self.state.clone();
        let mut write = |offset: usize, bytes: &[u8]| {
            state.resize(state.len().max(offset + bytes.len()), 0);
            state[offset..][..bytes.len()].copy_from_slice(bytes);
        };
        if let Some(gun) = &self.gun {
            write(Gun::ROUNDS_OFFSET, &[gun.rounds.0.max as u8]);
        }
        if let Some(fuel) = fuel {
            write(0, &fuel.to_le_bytes());
        }
        state
    }

    fn contradiction(&self, kind: &ItemKind) -> Option<String> {
        let worn_on_head =
            |worn: &Worn| matches!(worn.garment, Garment::Hat | Garment::Mask | Garment::Glasses);
        if self.state.len() > MAX_STATE_BYTES {
            Some(format!("`state` is longer than the limit of {MAX_STATE_BYTES} bytes"))
        } else if kind.stackable && kind.amount < 2 {
            Some("a stackable item needs an `amount` of 2 or more, the most that a stack holds".into())
        } else if kind.loot_amount.max > kind.amount {
            Some(format!("`loot_amount` goes above its `amount` of {}", kind.amount))
        } else if self.clothing.as_ref().is_some_and(|worn| worn.page.is_some() && worn_on_head(worn)) {
            Some("hats, masks and glasses have no `page`".into())
        } else if self.fuel_can.as_ref().is_some_and(|can| can.fuel > Some(can.capacity)) {
            Some("its `fuel` is more than its `capacity`".into())
        } else {
            None
        }
    }
}
